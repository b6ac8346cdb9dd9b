package plot

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"
	"testing"

	"arrayd/internal/description"
)

func TestPanelsAreWellFormedWhateverTheirValues(t *testing.T) {
	none, infinite := float32(math.NaN()), float32(math.Inf(1))
	rows := []PanelRow{{Label: "<a>\x01", Series: 9, Group: "K562 & co"}, {Label: "b", Series: -1}}
	var figure bytes.Buffer
	err := WritePanels(&figure, description.Locus{Chr: "chr1", Left: 5, Right: 25}, []Panel{
		{Title: "shared", Rows: rows, Bins: 3, Width: 10, Highs: []float32{1, none, infinite, 0, -2, none}, Lows: []float32{1, none, -infinite, 0, -2, none}, Low: -2, High: 1},
		{Title: "own", Rows: rows, Bins: 3, Width: 10, Highs: []float32{7, infinite, 3, none, none, none}, High: 7, HasOwnScales: true},
		{Title: "heat", Rows: rows, Bins: 3, Width: 10, Shades: []int8{0, 1, FullShade, -FullShade, 0, 0}},
		{Title: "no samples", Bins: 3, Width: 10, Shades: []int8{}},
		{Title: "no genes", Genes: &Genes{&geneLane{}}},
	})
	var parsed struct {
		Texts []string `xml:"g>text"`
	}
	if err != nil || strings.Contains(figure.String(), "NaN,") || strings.Contains(figure.String(), "Inf,") {
		t.Fatalf("%v\n%s", err, &figure)
	}
	if err := xml.Unmarshal(figure.Bytes(), &parsed); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"chr1:6-25", "<a>", "K562 & co", "0 to 7", "no samples"} {
		if !slices.ContainsFunc(parsed.Texts, func(text string) bool { return strings.HasPrefix(text, want) }) {
			t.Errorf("%q is not among the texts %q", want, parsed.Texts)
		}
	}
}

func TestAColourInTheKeyMeansOneGroup(t *testing.T) {
	grouped := func(prefix string, groups int) (p Panel) {
		for series := range groups {
			p.Rows = append(p.Rows, PanelRow{Series: series, Group: fmt.Sprint(prefix, series)})
		}
		return p
	}
	plain := Panel{Rows: []PanelRow{{Series: 0}, {Series: -1}}}
	figure := []Panel{plain, grouped("cell", 10), grouped("donor", 6), grouped("cell", 2)}
	key, meanings := newPanelKey(figure), map[color.RGBA]string{}
	for _, panel := range figure {
		for _, row := range panel.Rows {
			if other, isTaken := meanings[key.inkOf(row)]; isTaken && other != row.Group {
				t.Errorf("%q and %q have one colour", other, row.Group)
			}
			meanings[key.inkOf(row)] = row.Group
		}
	}
	if len(key.groups) != 16 || !slices.Equal(key.inks[:len(seriesInks)], seriesInks) {
		t.Errorf("the key has %v in %v; want 16 groups, the first in the console's colours", key.groups, key.inks)
	}
	for _, keyless := range [][]Panel{{plain}, {plain, grouped("cell", 17)}} {
		if key := newPanelKey(keyless); key.groups != nil || key.inkOf(plain.Rows[0]) != seriesInks[0] {
			t.Errorf("got the key %v; want none, and the console's colours", key)
		}
	}
}

func TestOutlinesJoinExonsThatShareAPixel(t *testing.T) {
	exons := []span{{0, 10}, {100, 110}, {115, 130}, {150, 160}, {900, 1000}}
	genes := Genes{&geneLane{[]*gene{{extent: span{0, 1000}, exons: exons, coding: nowhere}}}}
	got := genes.Outlines(description.Locus{Left: 50, Right: 500}, 10)[0]
	if want := [][2]int64{{100, 130}, {150, 160}}; !slices.Equal(got.Exons, want) || got.Coding != nil {
		t.Errorf("got the exons %v and the coding part %v; want %v and none", got.Exons, got.Coding, want)
	}
}
