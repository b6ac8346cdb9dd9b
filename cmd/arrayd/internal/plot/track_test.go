package plot

import (
	"fmt"
	"strings"
	"testing"

	"arrayd/internal/description"
	"arrayd/internal/formats"
)

func TestTracks(t *testing.T) {
	named := map[string]formats.Samples{"sid": {"1": {Name: "K562"}, "2": {Name: "none"}, "3": {}}}
	for _, c := range []struct{ name, rows, want string }{
		{"a signal comes before a score, and has one scale", `
sid chr' left right strand' score signalValue
1 chr7 0 104 . 1 8
3 chr7 110 116 . 900 2
3 chr7 500 600 . 1 99`, `
      signalValue by sample, each from 0 to 8
K562 ┤⣿⣿⣿⣿
none ┤
   3 ┤          ⣤⣤⣤⣤⣤⣤
     └───────────────────────
      101      chr7       123`},
		{"lanes without a signal", `
sid chr' left right strand' name' score
1 chr7 102 104 . a 1
3 chr7 122 130 . b 2`, `
      regions by sample
K562 ┤  ▆▆
none ┤
   3 ┤                      ▆
     └───────────────────────
      101      chr7       123`},
	} {
		s := subjectOf(5, c.rows)
		s.samples, s.locus = named, &description.Locus{Chr: "chr7", Left: 100, Right: 123}
		chart, err := newChart(s)
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		chart.Print(&out, Screen{Width: 30, Height: 11})
		if got := "\n" + strings.TrimSuffix(out.String(), "\n"); got != c.want {
			t.Errorf("%s: got%s\nwant%s", c.name, got, c.want)
		}
		checkPictures(t, chart, "chr7")
	}
}

func TestEachFormatGivesTheSameGene(t *testing.T) {
	for format, rows := range map[string]string{
		"BED12": `
left right strand' name' thickStart thickEnd blockSizes' blockStarts'
10 50 - ABC 15 45 10,10, 0,30,
10 30 - ABC 30 30 8,5 0,15
900 950 + FAR 900 950 50 0`,
		"GTF": `
left right strand' feature' gene_id' transcript_id' gene_name'
10 20 - exon g t1 ABC
15 20 - CDS g t1 ABC
25 30 - exon g t2 ABC
40 45 - CDS g t1 ABC
40 50 - exon g t1 ABC`,
		"GFF3": `
left right strand' feature' ID' Parent' Name'
0 999 . chromosome c none c
10 50 - gene g none ABC
10 50 - mRNA t1 g ABC-1
10 20 - exon e1 t1 e1
15 20 - CDS p t1 p
25 30 - exon e2 t1,t2 e2
40 45 - CDS p t1 p
40 50 - exon e3 t1 e3`,
	} {
		columns, err := read(subjectOf(0, rows))
		if err != nil {
			t.Fatal(err)
		}
		extent := span{0, 60}
		lane := newGeneLane(columns, extent)
		if got, want := fmt.Sprint(len(lane.genes), *lane.genes[0]), "1 {ABC - {10 50} [{10 20} {25 30} {40 50}] {15 45}}"; got != want {
			t.Errorf("%s: got %s, want %s", format, got, want)
		}
		if got, want := strings.Join(lane.lines(extent, 12, 1), "|"), "  ██─█──██  |   < ABC"; got != want {
			t.Errorf("%s: got %q, want %q", format, got, want)
		}
	}
}
