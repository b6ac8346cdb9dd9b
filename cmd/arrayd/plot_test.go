package main

import (
	"strings"
	"testing"
)

func TestPlotsKnowTheirSamplesLocusAndGenes(t *testing.T) {
	d := newDesk(t)
	d.loadPeaks()
	d.write("genes.bed12", tabbed("chr10 0 1000 ABC 0 - 0 1000 0 2 10,10, 0,990,"))
	d.do("load", "GENES", "genes.bed12")
	plot := func(argument string) string { return d.do("shell", "-c", `\plot `+argument) }
	d.contains(plot("genes:GENES_RD locus(DS_RD, 'chr10:21-500')"), "regions by sample", "a ┤▆▆\n", "b ┤▆▆▆\n", "c ┤\n", "genes ┤───", "< ABC", " 21 ", " 500\n")
	d.contains(plot("region_histogram(locus(DS_RD, 'chr10:21-500'))"), "accumulation\n", " 21 ", " 500\n")
	d.contains(plot("locus(DS_RD, 'chr10:9,001-9,500')"), "a ┤\n", "9,001")
	d.contains(plot("genes:GENES_RD locus(DS_RD, 'ABC', genes:GENES_RD)"), "a ┤▆", " 1 ", " 1,000\n")
	d.contains(plot("genes:GENES_RD locus(filter(DS_RD, left > 5000), 'ABC', genes:GENES_RD)"), "< ABC", " 1 ", " 1,000\n")
	d.contains(plot("region_jaccard(DS_RD, REF_RD)"), "a ┤", "b ┤")
	d.contains(plot("a.svg region_jaccard(DS_RD, DS_RD)"), "Wrote")
	if got := strings.Count(d.read("a.svg"), ">b"); got != 2 {
		t.Errorf("the sample b is named %d times; want it on both axes", got)
	}
	d.contains(plot("a.pdf genes:GENES_RD locus(DS_RD, 'chr10')"), "Wrote a.pdf")
	d.contains(d.read("a.pdf")[:5], "%PDF-")
	d.refuses(1, "genes:NONE", "shell", "-c", `\plot genes:NONE locus(DS_RD, 'chr10')`)
	d.refuses(1, "not regions", "shell", "-c", `\plot genes:GENES_RD aggregate(DS_RD, count(*), sid)`)
}
