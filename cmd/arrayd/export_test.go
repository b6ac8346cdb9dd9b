package main

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"arrayd/internal/testing/testenv"
)

// outside runs a program that we did not write, and returns its output.
func (d desk) outside(name string, args ...string) string {
	d.Helper()
	output, err := exec.Command(testenv.Program(d.T, name), args...).CombinedOutput()
	if err != nil {
		d.Fatalf("%s: %v\n%s", name, err, output)
	}
	return string(output)
}

func tabbed(lines ...string) string {
	return strings.ReplaceAll(strings.Join(lines, "\n"), " ", "\t") + "\n"
}

func TestLoadThenExportLosesNothing(t *testing.T) {
	d := newDesk(t)
	for ending, sorted := range map[string][]string{
		"bed":        {"chr1 9 9 . . .", "chr1 10 99 b 0.5 -", "chr1 10 99 a 1000 -", "chr10 5000000000 5000000001 c 1e-07 +", "chr2 0 5 d 0 +"},
		"bed12":      {"chr1 0 30 g 1 + 5 25 255,0,0 2 10,10, 0,20,", "chrX 0 9 h 2 - 0 9 0 1 9 0"},
		"narrowPeak": {"chr1 0 30 . 7 . 13.2158 -1 21.5 -1", "chrX 0 9 p 0 . -1 2 -1 4"},
		"broadPeak":  {"chr1 0 30 . 7 . 13.2158 -1 21.5", "chrX 0 9 p 0 . 0 2 -1"},
		"gappedPeak": {"chr1 0 30 p 110 . 0 0 0 1 30 0 8.2 -1 11", "chrX 0 9 q 1 . 0 0 0 1 9 0 1 2 3"},
		"bedGraph":   {"chr1 0 30 4.2e-07", "chrX 0 9 -1"},
	} {
		last := len(sorted) - 1
		d.write("in."+ending, tabbed(sorted[last])+tabbed(sorted[:last]...))
		d.do("load", ending, "in."+ending)
		d.do("export", "-o", "out."+ending, ending+"_RD")
		d.equal(d.read("out."+ending), tabbed(sorted...))

		d.do("export", "--format", "gmql", "-o", ending, ending+"_RD")
		d.do("load", "--replace", "AGAIN", ending)
		d.equal(d.do("export", "--format", ending, "AGAIN_RD"), tabbed(sorted...))
	}
}

func (d desk) loadPeaks() {
	d.write("in/a.bed", tabbed("chr2 5 20 x 1 +", "chr10 10 30 y 2 -"))
	d.write("in/a.bed.meta", "cell\tk562\ncell\thela s3\n")
	d.write("in/b.bed", tabbed("chr10 25 40 z 3 ."))
	d.write("in/c.bed", "")
	d.write("ref.bed", tabbed("chr2 0 9 g1", "chr10 0 99 g2", "chr10 0 99 g3"))
	d.do("load", "DS", "in")
	d.do("load", "REF", "ref.bed")
}

func TestAFilePerSample(t *testing.T) {
	d := newDesk(t)
	d.loadPeaks()
	d.do("export", "--per-sample", "-o", "out/", "DS_RD")
	d.equal(d.list("out"), "a.bed a.bed.meta b.bed b.bed.meta c.bed c.bed.meta")
	d.do("load", "AGAIN", "out")
	d.equal(d.csv("scan(AGAIN_RD); scan(AGAIN_MD)"), d.csv("scan(DS_RD); scan(DS_MD)"))

	d.do("export", "--per-sample", "-o", "some", "filter(DS_RD, score = 3); -- only b")
	d.equal(d.list("some"), "b.bed b.bed.meta")
	d.refuses(1, "is not an empty folder", "export", "--per-sample", "-o", "some", "DS_RD")
}

func TestAHeaderKeepsFurtherColumns(t *testing.T) {
	d := newDesk(t)
	d.write("a.gff3", tabbed("chr1 havana gene 11 20 0.5 - 2 ID=g1;Name=ABC"))
	d.write("a.vcf", tabbed("chr1 11 rs1 AC T 30 PASS AF=0.5"))
	for file, features := range map[string]string{"a.gff3": "source, feature, score, phase, attributes, ID, Name", "a.vcf": "id, ref, alt, qual, filter, info"} {
		d.do("load", "--replace", "A", file)
		for _, output := range [][]string{{"-o", file + ".bed"}, {"-o", file + ".d", "--per-sample"}} {
			d.do(append([]string{"export", "--header", "A_RD"}, output...)...)
			d.do("load", "--replace", "B", output[1])
			d.equal(d.csv("project(B_RD, "+features+")"), d.csv("project(A_RD, "+features+")"))
		}
	}
	d.refuses(2, "--header", "export", "--header", "A_RD")
}

func TestASheetNamesTheSamples(t *testing.T) {
	d := newDesk(t)
	d.loadPeaks()
	d.write("names.csv", "file,sample\na.bed,treated\nb.bed,Control\n")
	d.do("load", "--append", "--meta", "names.csv", "DS")
	d.contains(d.do("export", "--format", "matrix", "region_map(REF_RD, DS_RD)"), "\ttreated\tControl\tc\n")
	for query, want := range map[string]string{
		"region_filter(filter(DS_RD, iif(score = 2, false, true)), REF_RD)": "Control.bed Control.bed.meta treated.bed treated.bed.meta",
		"region_histogram(DS_RD)": "sample_1.bed sample_1.bed.meta",
	} {
		folder := t.TempDir()
		d.do("export", "--per-sample", "-o", folder, query)
		d.equal(d.list(folder), want)
	}
	d.contains(d.do("export", "--format", "matrix", "--value", "score", "region_union(REF_RD, DS_RD)"), "\tref\ttreated\tControl\n")
}

func TestAChromosomeThatOnlyAnotherDatasetSpellsSo(t *testing.T) {
	d := newDesk(t)
	d.typing("chr1 1 2\n").do("load", "UCSC", "-")
	d.typing("1 1 2\n").do("load", "ENSEMBL", "-")
	d.refuses(0, "was loaded as chr1", "export", "filter(UCSC_RD, chr = '1')")
	d.refuses(1, "was loaded as 1", "export", "--strict", "locus(ENSEMBL_RD, 'chr1')")
	for _, query := range []string{"locus(ENSEMBL_RD, '1')", "filter(region_merge(ENSEMBL_RD), chr = '1')", "filter(ENSEMBL_RD, chr in ('1'))"} {
		d.contains(d.do("export", "--strict", query), "1,1,1,2,")
	}
	_, _, notices := d.try("export", "filter(UCSC_RD, chr = 'chr1')")
	d.equal(notices, "")
}

func TestSampleNamesStayText(t *testing.T) {
	d := newDesk(t)
	d.loadPeaks()
	d.do("shell", "-c", `store(apply(build(<name:string>[sid=1:3], 'sample'), value, iif(sid = 3, '=1+1', '../x\'); remove(DS_RD);\n"')), NAMES)`)
	d.do("export", "--per-sample", "--meta", "NAMES", "-o", "out", "DS_RD")
	const safe = "_._x'); remove(DS_RD);__"
	d.equal(d.list("out"), safe+".bed "+safe+".bed.meta "+safe+"_2.bed "+safe+"_2.bed.meta")
	d.equal(d.read("out/"+safe+".bed.meta"), "sample\t../x'); remove(DS_RD); \"\n")
	d.equal(d.do("export", "--guard-formulas", "between(NAMES, 3, 3)"), "sid,name,value\n3,sample,'=1+1\n")
}

func TestMatrix(t *testing.T) {
	d := newDesk(t)
	d.loadPeaks()
	d.equal(d.do("export", "--format", "matrix", "region_map(REF_RD, DS_RD)"), d.do("export", "--format", "matrix", "--meta", "DS_MD", "region_map(REF_RD, DS_RD)"))
	d.equal(d.do("export", "--format", "matrix", "--meta", "DS_MD", "region_map(REF_RD, DS_RD)"),
		tabbed("chr left right strand name a b c", "chr10 0 99 . g2 1 1 0", "chr10 0 99 . g3 1 1 0", "chr2 0 9 . g1 1 0 0"))
	d.do("export", "--format", "matrix", "-o", "m.csv", "project(DS_RD, score)")
	d.equal(d.read("m.csv"), "chr,left,right,strand,a,b,c\nchr10,10,30,-,2,,\nchr10,25,40,.,,3,\nchr2,5,20,+,1,,\n")
}

func TestBedtoolsAndTabixTakeTheOutput(t *testing.T) {
	d := newDesk(t)
	d.loadPeaks()
	d.do("export", "-o", "all.bed.gz", "DS_RD")
	d.equal(d.outside("bedtools", "merge", "-i", "all.bed.gz"), tabbed("chr10 10 40", "chr2 5 20"))
	d.do("export", "-o", "depth.bedGraph.gz", "region_histogram(DS_RD)")
	d.outside("tabix", "-p", "bed", "depth.bedGraph.gz")
	d.equal(d.outside("tabix", "depth.bedGraph.gz", "chr10:27-28"), tabbed("chr10 25 30 2"))
}

func TestAFailedExportLeavesNoFile(t *testing.T) {
	d := newDesk(t)
	d.loadPeaks()
	before := d.list(".")
	d.refuses(1, "division by zero", "export", "-o", "a.csv", "build(<v:int64>[i=0:99999], 1 / (i - 99999))")
	d.refuses(1, "holds a tab", "export", "--per-sample", "-o", "out", `apply(DS_RD, note, iif(sid = 2, 'a\tb', 'c'))`)
	d.refuses(1, "needs the attribute signalValue", "export", "-o", "a.narrowPeak", "DS_RD")
	d.refuses(1, "the result has no chr", "export", "-o", "a.bed", "DS_MD")
	d.refuses(1, "was not run", "export", "-o", "a.csv", "remove(DS_RD)")
	d.refuses(1, "expected one query", "export", "-o", "a.csv", "scan(DS_RD); remove(DS_RD)")
	d.refuses(1, "has no NaN", "export", "-o", "a.npy", "filter(build(<v:int64>[i=0:9], i), v > 3)")
	d.refuses(1, "too few for npy", "export", "-o", "a.npy", "between(build(<v:double>[i=0:9999999999], i), 0, 9)")
	d.equal(d.list("."), before)
}

func TestTheDefaultValueIsTheOperatorsOwn(t *testing.T) {
	d := newDesk(t)
	d.write("in/a.bed", tabbed("chr1 100 200", "chr1 500 600"))
	d.write("in/b.bed", tabbed("chr1 150 250"))
	d.write("signal.bedGraph", tabbed("chr1 100 300 0.5"))
	d.do("load", "T", "in")
	d.do("load", "SIGNAL", "signal.bedGraph")
	const sites, mapped = "region_merge(region_pool(T_RD))", "region_map(region_merge(region_pool(T_RD)), T_RD)"
	d.do("shell", "-c", "create continuous view MAPPED as "+mapped)
	want := tabbed("chr left right strand a b", "chr1 100 250 . 1 1", "chr1 500 600 . 1 0")
	for _, query := range []string{mapped, "region_coverage(" + sites + ", T_RD)", "region_map(" + sites + ", T_RD, count:n)", "region_filter(" + mapped + ", T_RD)", "cast(" + mapped + ", (count, n))", "MAPPED"} {
		d.equal(d.do("export", "--format", "matrix", "--meta", "T_MD", query), want)
	}
	d.equal(d.do("export", "--format", "matrix", "--value", "x", "apply("+mapped+", x, count_2)"), want)
	d.refuses(1, "it takes count.", "export", "--strict", "--format", "matrix", "region_map(SIGNAL_RD, apply(T_RD, left, left), min(left))")
	d.refuses(1, "choose among", "export", "-o", "a.npy", "join(build(<v:int64>[i=0:1], 1), build(<v:int64>[i=0:1], 2))")
	d.refuses(0, "of count, count_2 it takes count_2", "export", "--strict", "--format", "matrix", mapped)
	d.equal(d.do("export", "--format", "matrix", "--meta", "T_MD", "apply("+mapped+", sid, 3 - sid)"), tabbed("chr left right strand a b", "chr1 100 250 . 1 1", "chr1 500 600 . 0 1"))

	for query, value := range map[string]string{
		"region_map(SIGNAL_RD, region_pool(T_RD))":                                        "0.5",
		"region_map(region_merge(SIGNAL_RD), region_pool(T_RD))":                          "2",
		"region_map(SIGNAL_RD, apply(region_pool(T_RD), left, left), min(left) as value)": "100",
		"apply(discard(region_map(SIGNAL_RD, region_pool(T_RD)), value), value, 7)":       "7",
	} {
		d.equal(d.do("export", "--format", "bedGraph", query), tabbed("chr1 100 300 "+value))
	}

	_, _, notices := d.try("export", "--format", "matrix", "filter("+mapped+", count > 0)")
	if n := strings.Count(notices, "became count_2"); n != 1 {
		t.Errorf("got the notice %d times; want it once:\n%s", n, notices)
	}

	d.do("shell", "-c", "store("+mapped+", KEPT)")
	d.equal(d.do("export", "--format", "matrix", "--meta", "T_MD", "KEPT"), want)

	// A stored array does not remember that a column of another name was the operator's count.
	d.do("shell", "-c", "store(region_map("+sites+", T_RD, count:n), STORED)")
	d.refuses(0, "of count, n it takes count.", "export", "--format", "matrix", "STORED")
	before := d.list(".")
	d.refuses(1, "--value", "export", "--strict", "--format", "matrix", "-o", "m.tsv", "STORED")
	d.refuses(1, "became count_2", "export", "--strict", "-o", "m.csv", "filter("+mapped+", count > 0)")
	d.equal(d.list("."), before)
}

func TestShadowedCoordinatesAreWritten(t *testing.T) {
	d := newDesk(t)
	d.write("a.narrowPeak", tabbed("chr1 100 200 p 0 . 1 2 3 30"))
	d.do("load", "P", "a.narrowPeak")
	for pairs, want := range map[string]string{
		"left, left + peak - 5, right, left + peak + 5": "chr1 125 135 p 0 . 1 2 3 5",
		"left, 150, chr, 'new', sid, 0":                 "new 150 200 p 0 . 1 2 3 -1",
		"left, left, right, 120":                        "chr1 100 120 p 0 . 1 2 3 -1",
		"strand, 2":                                     "chr1 100 200 p 0 - 1 2 3 30",
		"x, 9":                                          "chr1 100 200 p 0 . 1 2 3 30 9",
	} {
		d.equal(d.do("export", "--format", "narrowPeak", "apply(P_RD, "+pairs+")"), tabbed(want))
	}
	d.equal(d.do("export", "--format", "bed3", "apply(P_RD, left, left - 101)"), tabbed("chr1 -1 200"))
	d.refuses(1, "arrayd: the attribute left of", "export", "--format", "narrowPeak", "apply(P_RD, left, left - 101)")
}

func TestStrictKeepsToTheBEDSpecification(t *testing.T) {
	d := newDesk(t)
	d.write("in/a.bed", tabbed("chr1 10 20"))
	d.write("in/b.bed", tabbed("chr1 15 45 g 1200 + 0 0 255,0,0 2 10,10, 0,20,", "chr1 50 60 h 2.6 - 50 55 0 1 10 0", "chr1 70 80 i -3 - 70 70 0 1 10 0"))
	d.do("load", "A", "in")
	d.contains(d.do("export", "--format", "bed6", "A_RD"), tabbed("chr1 10 20 . . .", "chr1 15 45 g 1200 +"))
	d.equal(d.do("export", "--strict", "--format", "bed", "A_RD"), tabbed("chr1 10 20 . 0 . 10 20 0 1 10 0",
		"chr1 15 45 g 1000 + 15 15 255,0,0 2 10,10, 0,20,", "chr1 50 60 h 3 - 50 55 0 1 10 0", "chr1 70 80 i 0 - 70 70 0 1 10 0"))
	d.do("export", "--strict", "--per-sample", "-o", "out", "A_RD")
	d.equal(d.read("out/a.bed"), tabbed("chr1 10 20 . 0 . 10 20 0 1 10 0"))
	d.refuses(0, "-type=bed6+1", "export", "--strict", "--format", "bed", "region_merge(A_RD)")

	before := d.list(".")
	for query, message := range map[string]string{
		"region_slop(A_RD, 1, 0)":                           "from its first base to its last",
		"discard(A_RD, blockStarts)":                        "all or none",
		"apply(project(A_RD, score), name, 'é')":            "printable ASCII",
		"apply(project(A_RD, score), chr, 'a b')":           "without spaces",
		"apply(project(A_RD, score), strand, '*')":          "has the strand",
		"apply(project(A_RD, score), right, 5000000000)":    "4294967295",
		"apply(project(A_RD, score), thickStart, left - 1)": "left <= thickStart",
		"apply(discard(A_RD, itemRgb), itemRgb, '256,0,0')": "itemRgb",
	} {
		d.refuses(1, message, "export", "--strict", "-o", "a.bed", query)
	}
	d.refuses(1, "no finite number", "export", "--strict", "-o", "a.bedGraph", "project(A_RD, score)")
	d.refuses(1, "overlaps", "export", "--strict", "-o", "a.bedGraph", "region_merge(A_RD)")
	d.do("shell", "-c", `store(apply(build(<name:string>[sid=1:2], 'note'), value, 'a\tb'), NAMES)`)
	d.refuses(1, "line breaks", "export", "--strict", "--per-sample", "-o", "more", "--meta", "NAMES", "A_RD")
	d.equal(d.list("."), before)
}

func TestMessagesAboutRegions(t *testing.T) {
	d := newDesk(t)
	d.loadPeaks()
	d.refuses(1, "sort dropped the coordinates", "export", "--format", "bed", "sort(DS_RD, score)")
	d.equal(d.do("export", "--format", "bed6", "limit(sort(unpack(DS_RD, i), score desc), 1)"), tabbed("chr10 25 40 z 3 ."))
	for afl, message := range map[string]string{
		"region_slop(DS_RD, 0, right - left)":                  "takes a constant",
		"region_filter(DS_RD, DS_RD, strand:same)":             "single quotes",
		"between(DS_RD, sid, 0, 0, 0, 0, 0, 9, 9, 9, 9, 2, 9)": "takes a constant",
		"filter(DS_RD, cell = 'k562')":                         "samples(DS_RD, cell = ...)",
		"region_map(REF_RD, DS_RD, count:score)":               "cannot be named score",
		"region_merge(apply(DS_RD, left, 0.5))":                "must be an int64",
		"region_merge(apply(DS_RD, left, left - 100))":         "the attribute left",
		"region_merge(apply(DS_RD, left, right + 1))":          "0 <= left <= right",
		"region_merge(apply(DS_RD, chr, 'none'))":              "no loaded region has such a chr",
	} {
		d.refuses(1, message, "export", afl)
	}
}

func TestMatrixIsTheSameWithAndWithoutASort(t *testing.T) {
	d := newDesk(t)
	random := rand.New(rand.NewPCG(1, 1))
	for _, file := range []string{"ref.bed", "a.bed", "b.bed", "c.bed"} {
		var lines []string
		for i := range 9000 {
			left := random.IntN(2000)
			lines = append(lines, fmt.Sprintf("chr%d %d %d r%d 1 %c", 9+random.IntN(2), left, left+1+random.IntN(2), i, "+-."[random.IntN(3)]))
		}
		d.write(file, tabbed(lines...))
	}
	d.do("load", "REF", "ref.bed")
	d.do("load", "DS", "a.bed", "b.bed", "c.bed")
	matrix := func(query string) string {
		return d.do("export", "--format", "matrix", "--value", "count", "--meta", "DS_MD", query)
	}
	const (
		whole = "region_map(REF_RD, DS_RD)"
		// The samples still start alike, but one lacks a chromosome and another ends early.
		shortened = "filter(" + whole + ", not (sid = 1 and chr = 'chr9') and not (sid = 2 and left > 1500))"
	)
	for _, query := range []string{whole, shortened} {
		aligned := matrix(query)
		// A null value changes no line, but a sample without those cells no longer has the regions of the others.
		withNulls := "apply(cast(" + query + ", (count, n)), count, iif(sid = 2 and left % 2 = 0, null, n))"
		d.equal(matrix("filter("+withNulls+", count is not null)"), matrix(withNulls))
		if lines := strings.Count(aligned, "\n"); lines != 9001 {
			t.Errorf("%s gave %d lines", query, lines)
		}
	}
}

func TestExportToAFolderNeedsAFileForEachSample(t *testing.T) {
	d := newDesk(t)
	d.write("there/other", "")
	for _, flags := range []string{"-o new/", "-o there", "--format bed -o new/", "--format csv -o there", "--format mtx -o there"} {
		d.refuses(2, "is a folder: name a file in it, or give --per-sample", append([]string{"export", "A"}, strings.Fields(flags)...)...)
	}
	d.refuses(2, "--coldata there is a folder", "export", "--format", "matrix", "--coldata", "there", "A")
	d.equal(d.list("."), "there")
}

func TestAWholeDatasetHasItsEmptySamplesHoweverItIsWritten(t *testing.T) {
	d := newDesk(t)
	d.put("a.bed", "chr1\t1\t5\n", "empty.bed", "")
	d.do("load", "D", "a.bed", "empty.bed")
	for _, query := range []string{"D_RD", `"D_RD"`, "scan( D_RD );", "SCAN(D_RD)"} {
		folder := t.TempDir()
		d.do("export", "--per-sample", "-o", folder, query)
		d.equal(d.list(folder), "a.bed a.bed.meta empty.bed empty.bed.meta")
	}
}

func TestNPYEndsAtTheLastPositionOfAnUnboundedDimension(t *testing.T) {
	d := newDesk(t)
	d.write("t.csv", "v\n1.5\n2.5\n")
	d.do("load", "T", "t.csv")
	for _, query := range []string{"T", "apply(T, row, 7)"} {
		d.contains(d.do("export", "--format", "npy", "--value", "v", query), "'shape': (2,)")
	}
}
