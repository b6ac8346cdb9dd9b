package main

import "testing"

// This file follows regions from a load, through a query, to an export.

// quietly runs a command that must succeed without a notice, and returns its output.
func (d desk) quietly(args ...string) string {
	d.Helper()
	status, stdout, stderr := d.try(args...)
	if status != 0 || stderr != "" {
		d.Errorf("arrayd %q: exit status %d\n%s", args, status, stderr)
	}
	return stdout
}

func (d desk) loadPeaksAndGenes() {
	d.put("a.bed", "chr1\t10\t30\tp1\nchr1\t20\t30\tp2\n", "b.bed", "chr1\t20\t30\tp3\n", "genes.bed", "chr1\t10\t90\tABC\t0\t.\t10\t90\t0\t1\t80\t0\n")
	d.do("load", "P", "a.bed", "b.bed")
	d.do("load", "G", "genes.bed")
}

func TestAProfileOfAHistogramIsTheDepth(t *testing.T) {
	d := newDesk(t)
	d.loadPeaksAndGenes()
	want := "sid,region,bin,value\n1,0,0,0.5\n1,0,1,1.5\n1,0,2,0\n"
	for _, signal := range []string{"region_histogram(P_RD)", "region_pool(P_RD)"} {
		d.equal(d.csv("project(region_profile(region_shift(G_RD, 10), "+signal+", 20, 40, bin:20), value)"), want)
	}
	d.typing("chr1 10 30 2.5\n").do("load", "--format", "bedGraph", "S", "-")
	d.contains(d.quietly("export", "--strict", "aggregate(region_profile(S_RD, S_RD, 0, 10), avg(value))"), "2.5")
	d.quietly("shell", "-c", `\plot region_profile(S_RD, S_RD, 10, 10)`)
}

func TestPeaksAreNotExportedAsTheirGenesUnawares(t *testing.T) {
	d := newDesk(t)
	d.loadPeaksAndGenes()
	const annotated = "region_annotate(P_RD, G_RD)"
	for _, c := range [][2]string{{"saf", annotated}, {"gtf", annotated}, {"saf", "project(" + annotated + ", name, gene_id)"}} {
		d.refuses(1, "would add up the regions that share a gene", "export", "--strict", "--format", c[0], c[1])
	}
	d.contains(d.quietly("export", "--format", "saf", "discard("+annotated+", gene_id)"), "\np1\tchr1\t11\t30")
	d.contains(d.quietly("export", "--format", "saf", "project("+annotated+", gene_id)"), "\nABC\tchr1\t11\t30")
}

func TestNoticesOfRegionQueries(t *testing.T) {
	d := newDesk(t)
	d.loadPeaksAndGenes()
	d.typing("chr2 1 5\nchrUn_1 1 5\n").do("load", "FAR", "-")
	d.csv("store(region_map(G_RD, P_RD), M)")
	d.refuses(0, "store_dataset", "export", "--strict", "--format", "matrix", "--value", "count", "M")
	d.contains(d.quietly("export", "--format", "matrix", "--value", "count", "--meta", "P_MD", "M"), "\ta\tb\n")
	for _, c := range []struct {
		query, notice string
		strictStatus  int
	}{
		{"region_annotate(FAR_RD, G_RD)", "on chromosomes where G_RD has no gene", 1},
		{"region_annotate(locus(FAR_RD, 'chrUn_1'), G_RD)", "on scaffolds", 0},
		{"region_consensus(G_RD)", "needs 2 samples and G_RD has regions of only 1", 0},
		{"region_consensus(apply(P_RD, peak, 5), min_samples:3, method:'summit')", "has regions of only 2", 0},
		{"region_consensus(P_RD, by:(sample))", "some groups of P_RD have fewer than 2", 0},
		{"locus(P_RD, 'ABC')", "genes:GENES_RD", 1},
		{"store_dataset(P_RD, Y_RD)", "has its regions in Y_RD_RD", 1},
	} {
		d.refuses(c.strictStatus, c.notice, "shell", "--strict", "-c", c.query)
	}
	d.refuses(1, "has its regions in Z_RD_RD", "load", "--strict", "Z_RD", "a.bed")
	d.quietly("export", "region_consensus(P_RD)")
}

func TestGenesOfABigGenePredAndOfACutGTF(t *testing.T) {
	d := newDesk(t)
	d.loadPeaksAndGenes()
	d.contains(d.csv("project(region_annotate(P_RD, apply(G_RD, geneName, 'BCR', geneId, 'E1')), gene_name, gene_id)"), ",BCR,E1\n")
	const start = "chr1\ts\texon\t1\t9\t.\t+\t.\tgene_id \"G\"; "
	d.put("cut.gtf", start+"\n"+start+`transcript_id "NR_03`, "inch.gtf", start+`note "a 5\" end"; size 5";`)
	d.refuses(1, "cut.gtf:2: the last attribute has no closing quote", "load", "CUT", "cut.gtf")
	d.do("load", "INCH", "inch.gtf")
}

func TestAChosenStyleDrawsNoDoubt(t *testing.T) {
	d := newDesk(t)
	d.put("fly.bed", "3R\t1\t2\n", "more.bed", "3R\t5\t6\n")
	d.do("load", "ENSEMBL", "fly.bed")
	d.do("load", "--strict", "--chr-style", "ucsc", "UCSC", "fly.bed")
	d.refuses(1, "where earlier loads have 3R", "load", "--strict", "--append", "--chr-style", "ucsc", "ENSEMBL", "more.bed")
}

func TestCellsAreDescribedAndUpdatedByBarcode(t *testing.T) {
	d := newDesk(t)
	const first, second = "chr1\t1\t9\tAAAA-1\t1\n", "chr1\t1\t9\tCCCC-1\t1\n"
	d.put("f.tsv", first+second, "g.tsv", first, "short/f.tsv", first,
		"clusters.csv", "Barcode,cluster\nAAAA-1,T\nCCCC-1,B\n", "files.csv", "sample,barcode,cluster\nf,AAAA-1,T\ng,AAAA-1,NK\n")
	load := func(args ...string) []string {
		return append([]string{"load", "--strict", "--sample-by", "barcode", "--format", "fragments"}, args...)
	}
	clusters := func(dataset string) string {
		return d.columnsOf("filter("+dataset+"_MD, name = 'cluster')", "sid,value")
	}
	d.do(load("--meta", "clusters.csv", "AT_ONCE", "f.tsv")...)
	d.equal(clusters("AT_ONCE"), "1|T;2|B")
	d.do(load("LATER", "f.tsv")...)
	d.do("load", "--strict", "--append", "--meta", "clusters.csv", "LATER")
	d.equal(clusters("LATER"), "1|T;2|B")
	d.refuses(1, "matches 2 cells", load("--meta", "clusters.csv", "BOTH", "f.tsv", "g.tsv")...)
	d.do(load("--meta", "files.csv", "BOTH", "f.tsv", "g.tsv")...)
	d.equal(clusters("BOTH"), "1|T;3|NK")

	d.write("doses.tsv", "barcode\tdose\nAAAA-1\t1,5\n")
	d.refuses(1, `doses.tsv:2: the metadata dose is "1,5"`, load("--meta", "doses.tsv", "DOSED", "f.tsv")...)

	d.do(load("--update", "LATER", "f.tsv")...)
	d.refuses(1, "--update keeps 1 of the samples from an earlier f.tsv", load("--update", "LATER", "short/f.tsv")...)
}
