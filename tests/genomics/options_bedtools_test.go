package genomics_test

import (
	"fmt"
	"strings"
	"testing"

	"arrayd/internal/testing/testenv"
)

// loadWithBlocks gives regions of chr22 to a server and to bedtools. Those without blocks get one, so that all have 12 columns.
func loadWithBlocks(t *testing.T) (server, bedtools) {
	testenv.Program(t, "bedtools")
	s, b := serve(t), bedtools{t.TempDir(), realFile(t, ".")}
	script := `tidy() { gzip -dcf "$1" | awk -v OFS='\t' 'NF < 12 {$10 = 1; $11 = $3 - $2; $12 = 0}
			{print $1, $2, $3, ".", $5 + 0, $6, 0, 0, 0, $10, $11, $12}' | sort -k1,1 -k2,2n -k3,3n; }
		printf 'chr22\t51304566\n' > sizes
		`
	for name, path := range map[string]string{
		"refgene": "reference/refgene_chr22.bed12.gz", "gapped": "formats/macs_ctcf_chr22.gappedPeak",
		"genes": "reference/genes_chr22.bed.gz", "peaks": "formats/macs_ctcf_chr22.narrowPeak",
	} {
		s.load(t, strings.ToUpper(name), realFile(t, path))
		script += fmt.Sprintf("tidy \"$REAL\"/%s > %s\n", path, name)
	}
	b.run(t, script)
	return s, b
}

// signedColumns gives the partner's ends and the distance, or NULL where there is no partner.
const signedColumns = ` | awk '{if ($14 < 0) $14 = $15 = $25 = "NULL"; print $1, $2, $3, $6, $14, $15, $25}'`

// optionCases is as [bedtoolsCases], for the files of [loadWithBlocks].
func optionCases() (cases [][3]string) {
	for keywords, flags := range map[string]string{
		"fraction:0.3":                              "-f 0.3",
		"b_fraction:0.8":                            "-F 0.8",
		"fraction:0.1, b_fraction:0.9":              "-f 0.1 -F 0.9",
		"fraction:0.9, reciprocal:true":             "-f 0.9 -r",
		"fraction:0.9, b_fraction:0.5, either:true": "-f 0.9 -F 0.5 -e",
		"split:true":                                "-split",
	} {
		pairs := [][2]string{{"refgene", "genes"}}
		if flags == "-split" {
			pairs = [][2]string{{"gapped", "refgene"}, {"refgene", "refgene"}}
		}
		for _, pair := range pairs {
			operands, files := fmt.Sprintf("%s_RD, %s_RD", strings.ToUpper(pair[0]), strings.ToUpper(pair[1])), fmt.Sprintf(" %s -a %s -b %s", flags, pair[0], pair[1])
			add := func(call, columns, command, after string) {
				cases = append(cases, [3]string{fmt.Sprintf(call, operands, keywords), columns, "bedtools " + command + files + after})
			}
			add("region_filter(%s, %s)", ends, "intersect -u", " | cut -f1-3")
			add("region_intersect(%s, %s)", ends, "intersect", " | cut -f1-3")
			add("region_join(%s, %s)", partner, "intersect -wa -wb", " | cut -f1-3,6,14,15")
			add("region_map(%s, %s)", ends+" count", "intersect -c", " | cut -f1-3,13")
			add("region_map(%s, sum(score), sparse:true, %s)", ends+" count score_sum", "map -c 5 -o count,sum", " | awk '$13 > 0' | cut -f1-3,13,14")
			add("region_coverage(%s, %s)", ends+" count covered length", "coverage", " | cut -f1-3,13-15")
			cases = append(cases, [3]string{ // bedtools takes a step for each base, so it gets only the first of them.
				fmt.Sprintf("filter(region_coverage(%s, per:'depth', %s), left < 17700000)", operands, keywords), ends + " depth bases length",
				fmt.Sprintf("awk '$2 < 17700000' %s | bedtools coverage -hist %s -a - -b %s | grep -v ^all | cut -f1-3,13-15", pair[0], flags, pair[1]),
			})
			if pair[0] != pair[1] {
				add("region_subtract(%s, %s)", ends, "subtract", " | cut -f1-3")
			}
			if flags != "-split" {
				add("region_jaccard(%s, %s)", "intersection union pieces", "jaccard", " | tail -n 1 | cut -f1,2,4")
				add("region_closest(%s, signed:'ref', %s)", partner+" distance", "closest -D ref", signedColumns)
			}
		}
	}
	for keywords, flags := range map[string]string{
		"k:1": "", "overlaps:false": "-io", "ties:'first', k:2": "-t first -k 2", "ties:'last', k:2": "-t last -k 2",
		"side:'downstream'": "-iu", "side:'upstream', overlaps:false": "-id -io", "prefer:'upstream'": "-fu", "prefer:'downstream'": "-fd",
	} {
		for _, signed := range []string{"ref", "a", "b"} {
			if signed == "b" && strings.HasPrefix(keywords, "prefer") {
				continue // see below
			}
			cases = append(cases, [3]string{
				fmt.Sprintf("region_closest(GENES_RD, REFGENE_RD, signed:'%s', %s)", signed, keywords), partner + " distance",
				fmt.Sprintf("bedtools closest -a genes -b refgene -D %s %s%s", signed, flags, signedColumns),
			})
		}
	}
	// With -split, bedtools 2.30 adds up all of a region's partners before it tests a fraction. So awk tests each pair.
	const blockBases = `function bases(sizes,  n, size, sum) {for (n = split(sizes, size, ","); n > 0; n--) sum += size[n]; return sum}`
	return append(cases, [][3]string{
		{"region_join(REFGENE_RD, REFGENE_RD, split:true, fraction:0.9, b_fraction:0.5)", partner,
			"bedtools intersect -wo -split -a refgene -b refgene | awk '" + blockBases + " $25 / bases($11) >= 0.9 && $25 / bases($23) >= 0.5' | cut -f1-3,6,14,15"},
		{"region_map(PEAKS_RD, REFGENE_RD, sum(overlap), split:true, sparse:true)", ends + " overlap_sum",
			"bedtools intersect -wo -split -a peaks -b refgene | bedtools groupby -g 1-3 -c 25"},
		{"region_map(GENES_RD, PEAKS_RD, weighted_avg(score, overlap) as mean, sparse:true)", ends + " mean",
			`awk -v OFS='\t' '{$4 = NR; print}' genes | bedtools intersect -wo -a - -b peaks |
				awk '{k = $1 " " $2 " " $3 " " $4; sum[k] += $17 * $25; bases[k] += $25} END {for (k in sum) printf "%s %.17g\n", k, sum[k] / bases[k]}' | cut -d ' ' -f1-3,5`},
		{"region_coverage(GAPPED_RD, REFGENE_RD, per:'depth')", ends + " depth bases", "bedtools coverage -hist -a gapped -b refgene | grep -v ^all | cut -f1-3,13,14"},
		// With -D b, bedtools' -fu and -fd miss some partners that -id and -iu find.
		{"filter(region_closest(GENES_RD, REFGENE_RD, signed:'b', prefer:'upstream'), distance < 0)", partner + " distance",
			"bedtools closest -a genes -b refgene -D b -id -io" + signedColumns + " | grep -v NULL"},
		{"grouped_aggregate(region_coverage(PEAKS_RD, REFGENE_RD, per:'depth'), sum(bases), depth)", "depth bases_sum",
			"bedtools coverage -hist -a peaks -b refgene | grep ^all | cut -f2,3"},
		{"region_coverage(filter(PEAKS_RD, left < 20000000), REFGENE_RD, per:'base', split:true)", ends + " position depth",
			"awk '$2 < 20000000' peaks | bedtools coverage -d -split -a - -b refgene | cut -f1-3,13,14"},
		{"region_histogram(REFGENE_RD, split:true)", ends + " accumulation", "bedtools genomecov -bg -split -g sizes -i refgene"},
		// bedtools jaccard merges before it splits, and so loses the blocks of the regions that it merges.
		{"region_jaccard(GAPPED_RD, REFGENE_RD, split:true)", "intersection union pieces",
			"bedtools jaccard -a <(bedtools bed12tobed6 -i gapped | sort -k2,2n) -b <(bedtools bed12tobed6 -i refgene | sort -k2,2n) | tail -n 1 | cut -f1,2,4"},
	}...)
}

func TestOptionsAgainstBedtools(t *testing.T) {
	t.Parallel()
	s, b := loadWithBlocks(t)
	for _, c := range optionCases() {
		t.Run(c[0], func(t *testing.T) {
			want := b.run(t, c[2])
			if len(want) == 0 {
				t.Fatalf("%s printed nothing", c[2])
			}
			s.expect(t, c[0], c[1], want)
		})
	}
}
