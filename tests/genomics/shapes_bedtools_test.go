package genomics_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"arrayd/internal/testing/testenv"
)

// loadForShapes gives real files to a server, and to bedtools under the same names in lower case.
func loadForShapes(t *testing.T, files map[string]string) (server, bedtools) {
	testenv.Program(t, "bedtools")
	s, b := serve(t), bedtools{t.TempDir(), realFile(t, ".")}
	for name, path := range files {
		s.load(t, strings.ToUpper(name), realFile(t, path))
		b.run(t, fmt.Sprintf(`gzip -dcf "$REAL"/%s | grep . > %s`, path, name))
	}
	return s, b
}

func TestShapesAgainstBedtools(t *testing.T) {
	s, b := loadForShapes(t, map[string]string{
		"sizes": "reference/hg19.chrom.sizes", "genes": "reference/genes_chr22.bed.gz", "refgene": "reference/refgene_chr22.bed12.gz",
		"peaks": "narrowpeak/HeLa-S3.REST.narrowPeak.gz", "gapped": "formats/macs_ctcf_chr22.gappedPeak",
	})
	const stranded, ofGenes = ends + " strand", " -i genes -g sizes | cut -f1-3,6"
	for _, c := range [][3]string{
		{"region_slop(GENES_RD, -500, -3000, SIZES_RD)", stranded, "bedtools slop -s -l -500 -r -3000" + ofGenes},
		{"region_slop(GENES_RD, -20000000, 25000000, SIZES_RD)", stranded, "bedtools slop -s -l -20000000 -r 25000000" + ofGenes},
		{"region_slop(GENES_RD, 0.53, -0.29, SIZES_RD, pct:true)", stranded, "bedtools slop -s -pct -l 0.53 -r -0.29" + ofGenes},
		{"region_slop(PEAKS_RD, -0.5, -0.5, SIZES_RD, pct:true)", ends, "bedtools slop -pct -b -0.5 -i peaks -g sizes | cut -f1-3"},
		{"region_slop(PEAKS_RD, 0.1, 0.7, SIZES_RD, pct:true)", ends, "bedtools slop -pct -l 0.1 -r 0.7 -i peaks -g sizes | cut -f1-3"},
		{"region_flank(GENES_RD, 0.35, 2.2, SIZES_RD, pct:true)", stranded, "bedtools flank -s -pct -l 0.35 -r 2.2" + ofGenes},
		{"region_shift(PEAKS_RD, -77, SIZES_RD)", ends, "bedtools shift -s -77 -i peaks -g sizes | cut -f1-3"},
		{"region_shift(PEAKS_RD, 0.35, SIZES_RD, pct:true)", ends, "bedtools shift -pct -s 0.35 -i peaks -g sizes | cut -f1-3"},
		{"region_shift(GENES_RD, 16000000, SIZES_RD, minus:-20000000)", stranded, "bedtools shift -p 16000000 -m -20000000" + ofGenes},
		{"region_shift(GENES_RD, -0.3, SIZES_RD, minus:1.1, pct:true)", stranded, "bedtools shift -pct -p -0.3 -m 1.1" + ofGenes},
		{"region_shift(REFGENE_RD, 4, minus:-5)", ends + " blockSizes blockStarts", "bedtools shift -p 4 -m -5 -i refgene -g sizes | cut -f1-3,11,12"},
		{"region_resize(PEAKS_RD, 501, SIZES_RD, anchor:'summit')", ends + " peak",
			`awk -v OFS='\t' '{print $1, $2 + $10, $2 + $10 + 1, 250}' peaks | bedtools slop -b 250 -g sizes`},
		{"region_resize(GENES_RD, 20000001, SIZES_RD, anchor:'start')", stranded,
			`awk -v OFS='\t' '{if ($6 == "-") $2 = $3 - 1; else $3 = $2 + 1; print}' genes | bedtools slop -s -l 0 -r 20000000 -g sizes | cut -f1-3,6`},
		{"region_move(GENES_RD, left - 17000000, right + 9, SIZES_RD)", stranded, "bedtools slop -l 17000000 -r 9" + ofGenes},
		{"region_bins(SIZES_RD, 1000000)", ends, "bedtools makewindows -g sizes -w 1000000"},
		{"region_bins(SIZES_RD, 1000000, step:300000)", ends + " bin", "bedtools makewindows -g sizes -w 1000000 -s 300000 -i winnum"},
		{"region_bins(GENES_RD, 5000, step:7000)", ends + " name", "bedtools makewindows -b genes -w 5000 -s 7000 -i src"},
		{"region_blocks(REFGENE_RD)", ends + " name block strand", "bedtools bed12tobed6 -n -i refgene"},
		{"region_blocks(GAPPED_RD)", ends + " name score", "cut -f1-12 gapped | bedtools bed12tobed6 | cut -f1-5"},
	} {
		t.Run(c[0], func(t *testing.T) { s.expect(t, c[0], c[1], b.run(t, c[2])) })
	}
}

// Each script writes an annotation's transcripts as BED6, and its exons.
var annotationScripts = map[string]string{
	"refgene": "cut -f1-6 refgene > transcripts; bedtools bed12tobed6 -i refgene > exons",
	"genes":   "cp genes transcripts; cp genes exons",
	"gff":     `awk -v OFS='\t' '{gsub(/ID=|;/, "", $9); print $1, $4 - 1, $5, $9, 0, $7}' gff | tee exons > transcripts`,
	"gtf": `awk -v OFS='\t' '$3 == "exon" {gsub(/[";]/, ""); print $1, $4 - 1, $5, $10, $12, $7}' gtf | sort -k5,6 > exons
		bedtools groupby -i exons -g 1,4,5,6 -c 2,3 -o min,max | awk -v OFS='\t' '{print $1, $5, $6, $2, 0, $4}' > transcripts`,
}

// annotateScript prints each peak with the name of its nearest start, the distance and its class. It chooses among ties as the help says.
const annotateScript = `
	awk -v OFS='\t' '{if ($6 == "-") $2 = $3 - 1; else $3 = $2 + 1; print}' transcripts | sort -k1,1 -k2,2n -k6,6 -k4,4 > starts
	bedtools slop -s -l 1500 -r 300 -i starts -g sizes > promoters
	grep -wE 'chr(1|20|21|22)' peaks | cut -f1-3 | sort -k1,1 -k2,2n | bedtools closest -D b -a - -b starts |
		sort -k1,1 -k2,2n -k3,3n -k5,5n -k9,9 -k7,7 | awk '!seen[$1, $2, $3]++' |
		awk -v OFS='\t' '{if ($5 < 0) $7 = $10 = "NULL"; print $1, $2, $3, $7, $7, $10}' |
		bedtools intersect -c -a - -b promoters | bedtools intersect -c -a - -b <(cut -f1-3 exons) | bedtools intersect -c -a - -b transcripts |
		awk '{print $1, $2, $3, $4, $5, $6, $7 ? "promoter" : $8 ? "exon" : $9 ? "intron" : "intergenic"}'`

func TestAnnotationsAgainstBedtools(t *testing.T) {
	s, b := loadForShapes(t, map[string]string{
		"sizes": "reference/hg19.chrom.sizes", "peaks": "reference/cpg_islands.bed.gz",
		"genes": "reference/genes_chr22.bed.gz", "refgene": "reference/refgene_chr22.bed12.gz",
		"gtf": "formats/refseq_chr21.gtf.gz", "gff": "formats/refseq_hg19.gff.gz",
	})
	for name, script := range annotationScripts {
		t.Run(name, func(t *testing.T) {
			genes := strings.ToUpper(name) + "_RD"
			peaks := "filter(PEAKS_RD, chr = 'chr1' or chr = 'chr20' or chr = 'chr21' or chr = 'chr22')"
			s.expect(t, call("region_annotate", peaks, genes, "promoter:(1500, 300)"), ends+" gene_name gene_id tss_distance class", b.run(t, script+annotateScript))

			// The gene is the one with the most peaks.
			gene := b.run(t, "bedtools intersect -c -a transcripts -b peaks | sort -k7,7n -k4,4 | tail -n 1")[0][3]
			want := b.run(t, fmt.Sprintf(`awk '$4 == "%s"' transcripts | bedtools intersect -u -a peaks -b -`, gene))
			s.expect(t, call("locus", "PEAKS_RD", "'"+gene+"'", "genes:"+genes), ends, want)
		})
	}
	t.Run("a gene's place goes to the scan", func(t *testing.T) {
		plan := s.query(t, `explain('locus(PEAKS_RD, \'LINC00516\', genes:GENES_RD)', analyze:true)`, "plan")
		if !regexp.MustCompile(`scan PEAKS_RD.*16172264.*16162066`).MatchString(fmt.Sprint(plan)) {
			t.Errorf("the plan is %v", plan)
		}
	})
}

// The lines are in the manner of each source.
func TestAnnotationsOfEachSource(t *testing.T) {
	s := serve(t)
	s.loadText(t, "P", "a.bed", "chr1\t1005\t1006\nchr1\t1050\t1060\nchr1\t1500\t1510\nchr1\t5000\t5001\n")
	row := func(feature string, first, last int, attributes string) string {
		return fmt.Sprintf("chr1\t.\t%s\t%d\t%d\t.\t+\t.\t%s\n", feature, first, last, attributes)
	}
	model := func(gene, transcript, exon string) string {
		return row("gene", 1001, 2000, gene) + row("mRNA", 1001, 2000, transcript) + row("exon", 1001, 1100, exon) + row("exon", 1901, 2000, exon)
	}
	for i, c := range [][3]string{
		{"gencode.gff3", "E1", model("ID=E1;gene_id=E1;gene_name=A%2CB", "ID=T1;Parent=E1;gene_id=E1;gene_name=A%2CB", "ID=exon:T1;Parent=T1;gene_name=A%2CB")},
		{"ensembl.gff3", "E1", row("chromosome", 1, 9000, "ID=chromosome:1") + model("ID=gene:E1;Name=A%2CB;gene_id=E1", "ID=transcript:T1;Parent=gene:E1;Name=A-201", "Parent=transcript:T1;Name=X1")},
		{"ncbi.gff", "gene-A", row("region", 1, 9000, "ID=r;Name=1") + model("ID=gene-A;Name=A%2CB", "ID=rna-1;Parent=gene-A;Name=NM_1", "ID=exon-1;Parent=rna-1")},
		{"named once.gtf", "E1", model(`gene_id "E1"; gene_name "A,B";`, `gene_id "E1"; transcript_id "T1";`, `gene_id "E1"; transcript_id "T1";`)},
	} {
		genes := fmt.Sprint("G", i)
		s.loadText(t, genes, c[0], c[2])
		want := fmt.Sprintf("A,B %[1]s 5 promoter\nA,B %[1]s 50 exon\nA,B %[1]s 500 intron\nA,B %[1]s 4000 intergenic", c[1])
		s.expect(t, "region_annotate(P_RD, "+genes+"_RD, promoter:(10, 10))", "gene_name gene_id tss_distance class", fields(want))
		for _, name := range []string{"A,B", c[1]} {
			s.expect(t, "locus(P_RD, '"+name+"', genes:"+genes+"_RD)", "left", fields("1005\n1050\n1500"))
		}
	}
}
