package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAMatrixKeepsSamplesWithoutAHit(t *testing.T) {
	d := newDesk(t)
	d.loadPeaks()
	const onlyB = "region_map(locus(REF_RD, 'chr2'), filter(DS_RD, score = 3), avg(score) as mean)"
	matrix := func(args ...string) string { return d.do(append([]string{"export", "--format", "matrix"}, args...)...) }
	const header = "chr left right strand name a b c"
	d.equal(matrix("--value", "count", onlyB), tabbed(header, "chr2 0 9 . g1 0 0 0"))
	d.equal(matrix("--value", "mean", onlyB), tabbed(header, "chr2 0 9 . g1   "))
	d.equal(matrix("--value", "mean", "--fill", "NA", onlyB), tabbed(header, "chr2 0 9 . g1 NA NA NA"))
	d.refuses(0, `no cell of the sample "c", so its values are 0`, "export", "--format", "matrix", "region_map(REF_RD, DS_RD)")

	// Samples that were not chosen are not among those without a hit.
	for _, chosen := range []string{
		"region_map(REF_RD, samples(DS_RD, cell = 'k562'))",
		"samples(region_map(REF_RD, DS_RD), cell = 'k562')",
		"filter(region_map(REF_RD, DS_RD), sid = 1)",
		"region_map(REF_RD, filter(DS_RD, sid = 1))",
	} {
		d.contains(matrix(chosen), "\tname\ta\n")
	}
	// A sort is needed here, and a name that is null stays empty.
	d.equal(matrix("--fill", "-1", "--guard-formulas", "apply(project(DS_RD, score), name, iif(score = 2, null, 'n'))"),
		tabbed(header, "chr10 10 30 -  2 -1 -1", "chr10 25 40 . n -1 3 -1", "chr2 5 20 + n 1 -1 -1"))
	d.refuses(2, "--fill is for", "export", "--fill", "0", "DS_RD")
}

func TestColumnData(t *testing.T) {
	d := newDesk(t)
	d.loadPeaks()
	d.do("export", "--format", "matrix", "-o", "m.tsv", "--coldata", "c.csv", "region_map(REF_RD, DS_RD)")
	d.equal(d.read("c.csv"), "sample,sid,cell,file\na,1,\"hela s3,k562\",a.bed\nb,2,,b.bed\nc,3,,c.bed\n")
	d.do("export", "--format", "matrix", "-o", "m.tsv", "--coldata", "c.tsv", "region_map(REF_RD, region_pool(DS_RD))")
	d.equal(d.read("c.tsv"), tabbed("sample sid", "sample_1 1"))

	before := d.list(".")
	d.refuses(1, "cannot write", "export", "--format", "matrix", "-o", "n.tsv", "--coldata", "none/c.csv", "region_map(REF_RD, DS_RD)")
	d.refuses(2, "the same file", "export", "--format", "matrix", "-o", "n.tsv", "--coldata", "./n.tsv", "DS_RD")
	d.refuses(2, "--coldata describes", "export", "--coldata", "x.csv", "DS_RD")
	d.equal(d.list("."), before)
}

func TestGroupsAndViewsAreNamed(t *testing.T) {
	d := newDesk(t)
	d.loadPeaks()
	d.write("groups.csv", "file,group\na.bed,treated\nb.bed,control\nc.bed,control\n")
	d.do("load", "--append", "--meta", "groups.csv", "DS")
	d.do("export", "--per-sample", "-o", "out", "region_pool(DS_RD, by:(group))")
	d.equal(d.list("out"), "control.bed control.bed.meta treated.bed treated.bed.meta")
	d.equal(d.read("out/control.bed.meta"), tabbed("group control", "sample control"))
	d.do("shell", "-c", "create continuous view MAPPED as region_map(REF_RD, DS_RD)")
	d.contains(d.do("export", "--format", "matrix", "MAPPED"), "\ta\tb\tc\n")
}

func TestSquares(t *testing.T) {
	d := newDesk(t)
	d.loadPeaks()
	square := func(args ...string) string {
		return d.do(append([]string{"export", "--strict", "--format", "matrix"}, args...)...)
	}
	d.equal(square("region_jaccard(DS_RD, DS_RD)"), tabbed("sample a b c", "a 1 0.1111111111111111 0", "b 0.1111111111111111 1 0", "c 0 0 0"))
	d.equal(square("--value", "intersection", "region_jaccard(DS_RD, REF_RD)"), tabbed("sample ref", "a 24", "b 15", "c 0"))
	d.equal(square("--value", "intersection", "--fill", "NA", "--coldata", "c.tsv", "filter(region_jaccard(REF_RD, DS_RD), intersection < 20)"), tabbed("sample a b c", "ref NA 15 NA"))
	d.contains(d.read("c.tsv"), "\nc\t3\t")
	d.equal(square("build(<v:int64>[b_sid=1:3; sid=1:2], 10 * sid + b_sid)"), tabbed("sample sample_1 sample_2 sample_3", "sample_1 11 12 13", "sample_2 21 22 23"))
	d.equal(square("correlate(apply(region_map(REF_RD, DS_RD), v, iif(right > 50, 1, 0)), v)"), tabbed("sample a b c", "a 1 1 ", "b 1 1 ", "c   "))
	d.refuses(1, "two values for the samples", "export", "--format", "matrix", "build(<v:int64>[sid=1:2; b_sid=1:2; k=0:1], 1)")
}

func TestSciPyReadsTheSparseMatrix(t *testing.T) {
	d := newDesk(t)
	random := rand.New(rand.NewPCG(2, 2))
	for _, file := range []string{"ref.bed", "in/a.bed", "in/c.bed", "in/d.bed"} {
		var lines []string
		for i := range 3000 {
			left := random.IntN(20_000)
			lines = append(lines, fmt.Sprintf("chr%d %d %d r%d %d", 9+random.IntN(2), left, left+1+random.IntN(5), i, random.IntN(9)))
		}
		d.write(file, tabbed(lines...))
	}
	d.write("in/b.bed", "")
	d.do("load", "REF", "ref.bed")
	d.do("load", "DS", "in")
	for _, value := range []string{"count", "mean"} {
		const mapped = "region_map(REF_RD, DS_RD, avg(score) as mean)"
		d.do("export", "--value", value, "-o", value+".mtx.gz", mapped)
		d.do("export", "--value", value, "--format", "matrix", "--fill", "0", "-o", value+".tsv", mapped)
	}
	d.equal(d.outside("/usr/bin/python3", "-c", `
import pandas, scipy.io
read = lambda path: pandas.read_csv(path, sep="\t", float_precision="round_trip")
for value in "count", "mean":
    sparse, dense = scipy.io.mmread(value + ".mtx.gz"), read(value + ".tsv")
    assert read(value + ".rows.tsv.gz").equals(dense.iloc[:, :5])
    assert list(read(value + ".columns.tsv.gz")["sample"]) == list(dense.columns[5:])
    assert (sparse.toarray() == dense.iloc[:, 5:].to_numpy()).all() and sparse.data.all() and sparse.nnz > 1000
    print(sparse.shape, sparse.dtype)
`), "(3000, 4) int64\n(3000, 4) float64\n")
}

func TestSparseMatrix(t *testing.T) {
	d := newDesk(t)
	d.loadPeaks()
	d.do("export", "-o", "m.mtx", "filter(region_map(REF_RD, DS_RD), count > 0)")
	d.equal(d.read("m.mtx"), "%%MatrixMarket matrix coordinate integer general\n3 3 5\n1 1 1\n1 2 1\n2 1 1\n2 2 1\n3 1 1\n")
	d.equal(d.read("m.rows.tsv"), tabbed("chr left right strand name", "chr10 0 99 . g2", "chr10 0 99 . g3", "chr2 0 9 . g1"))
	before := d.list(".")
	d.refuses(2, "several files", "export", "--format", "mtx", "DS_RD")
	d.refuses(1, "two values", "export", "-o", "n.mtx", "apply(region_map(REF_RD, DS_RD), sid, 1)")
	d.equal(d.list("."), before)
}

func TestGTFAndSAF(t *testing.T) {
	d := newDesk(t)
	const gtf = "chr1\thavana\tCDS\t11\t20\t0.5\t-\t2\tgene_id \"g;1\"; transcript_id \"t1\"; level 2; tag \"a\"; tag \"b\";\n"
	d.write("a.gtf", gtf)
	d.write("a.gff3", tabbed("chr1 . exon 11 20 . + . Parent=t%2C1;Note=x"))
	d.write("a.bed", tabbed("chr1 0 5 p 7 +", "chr1 5 9 . . ."))
	d.write("a.bed12", tabbed("chr1 0 30 g 1 + 5 25 0 2 10,10, 0,20,"))
	for _, ending := range []string{"gtf", "gff3", "bed", "bed12"} {
		d.do("load", ending, "a."+ending)
	}
	as := func(format, query string) string { return d.do("export", "--format", format, query) }
	d.equal(as("gtf", "gtf_RD"), gtf)
	d.equal(as("gtf", "apply(discard(gtf_RD, gene_id), gene_id, 'new', n, 3)"), strings.NewReplacer("g;1", "new", "\n", " n \"3\";\n").Replace(gtf))
	d.equal(as("gtf", "gff3_RD"), "chr1\tarrayd\texon\t11\t20\t.\t+\t.\tgene_id \"t,1\"; transcript_id \"t,1\"; Parent \"t,1\"; Note \"x\";\n")
	d.equal(as("gtf", "bed_RD"), "chr1\tarrayd\texon\t1\t5\t7\t+\t.\tgene_id \"p\"; transcript_id \"p\"; name \"p\";\n"+
		"chr1\tarrayd\texon\t6\t9\t.\t.\t.\tgene_id \"chr1:6-9\"; transcript_id \"chr1:6-9\";\n")
	d.equal(as("saf", "bed_RD"), tabbed("GeneID Chr Start End Strand", "p chr1 1 5 +", "chr1:6-9 chr1 6 9 ."))
	for _, file := range []string{"out.gtf", "out.saf"} {
		d.do("export", "-o", file, "bed_RD")
		d.do("load", "--replace", "AGAIN", file)
		d.equal(as("bed3", "AGAIN_RD"), as("bed3", "bed_RD"))
		d.refuses(1, "0 <= left < right", "export", "-o", file, "apply(bed_RD, right, left)")
		d.refuses(1, "a tab", "export", "-o", file, `apply(project(bed_RD, score), name, 'a\tb')`)
		d.refuses(1, "region_blocks", "export", "--strict", "-o", file, "bed12_RD")
	}
	d.refuses(1, "holds a quote", "export", "--format", "gtf", `apply(bed_RD, note, '5"')`)
}
