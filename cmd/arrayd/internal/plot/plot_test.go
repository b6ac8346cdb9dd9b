package plot

import (
	"bytes"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/connect"
)

func chartOf(rank int, text string) (Chart, error) { return newChart(subjectOf(rank, text)) }

// subjectOf reads lines of words: the columns' names, with ' after those of text, then the rows.
func subjectOf(rank int, text string) subject {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	var columns []connect.Column
	for _, word := range strings.Fields(lines[0]) {
		column := connect.Column{Name: word, Type: array.Double}
		if name, isText := strings.CutSuffix(word, "'"); isText {
			column = connect.Column{Name: name, Type: array.String}
		}
		columns = append(columns, column)
	}
	return subject{columns: columns, rank: rank, rows: func(visit func(connect.Row) error) error {
		for _, line := range lines[1:] {
			if err := visit(bytes.Fields([]byte(line))); err != nil {
				return err
			}
		}
		return nil
	}}
}

func TestCharts(t *testing.T) {
	wave := "i v\n"
	for i := range 40 {
		wave += fmt.Sprintln(i, math.Abs(float64(i-20)))
	}
	for _, c := range []struct {
		name       string
		rank       int
		rows, want string
	}{
		{"bars", 1, "chr' count\nchr1 8\nchr2 -2\nchrX NaN", `
      count by chr
chr1 ┤  ▇▇▇▇▇▇▇▇ 8
chr2 ┤▇▇ -2
chrX ┤
     └──────────
      -2       8`},
		{"lines", 1, wave, `
    v
20 ┤⠉⠢⢄⡀                  ⣀⡠⠊
   │   ⠈⠒⢄⣀            ⣀⡠⠊
   │       ⠑⢄⣀      ⣀⠔⠊
 0 ┤          ⠑⠢⣀⣀⠔⠉
   └─────────────────────────
    0          i           39`},
		{"heat map", 3, "i k j v\n0 7 0 0\n0 7 1 4\n1 7 0 8\n1 7 2 2", `
   v by i (down) and j
0 ┤....++++
1 ┤@@@@    ----
  └────────────
   0    j     2
   0 ..::--==++**##%%@@ 8`},
		{"lanes", 4, "sid chr' left right name'\n1 chr7 0 10 a\n1 chr7 20 20 b\n2 chr7 5 26 c", `
   regions by sid
1 ┤▆▆▆▆▆▆▆▆▆▆          ▆
2 ┤     ▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆
  └──────────────────────────
   0         chr7          26`},
		{"profile", 4, "sid chr' left right depth\n1 chr7 0 13 1\n1 chr7 13 26 2", `
   depth
2 ┤             ⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿
  │⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿
  │⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿
0 ┤⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿
  └──────────────────────────
   0         chr7          26`},
	} {
		t.Run(c.name, func(t *testing.T) {
			chart, err := chartOf(c.rank, c.rows)
			if err != nil {
				t.Fatal(err)
			}
			var out strings.Builder
			chart.Print(&out, Screen{Width: 30, Height: 11})
			if got := "\n" + strings.TrimSuffix(out.String(), "\n"); got != c.want {
				t.Errorf("got%s\nwant%s", got, c.want)
			}
			checkPictures(t, chart, strings.Fields(c.rows)[0])
		})
	}
}

func checkPictures(t *testing.T, chart Chart, firstColumn string) {
	t.Helper()
	saved := map[string][]byte{}
	for _, name := range []string{"chart.png", "chart.svg", "chart.pdf"} {
		path := filepath.Join(t.TempDir(), name)
		if err := Save(chart, path); err != nil {
			t.Fatal(err)
		}
		saved[name], _ = os.ReadFile(path)
	}
	if _, err := png.Decode(bytes.NewReader(saved["chart.png"])); err != nil {
		t.Error(err)
	}
	svg := string(saved["chart.svg"])
	if !strings.Contains(svg, ">"+strings.TrimSuffix(firstColumn, "'")+"</text>") && !strings.Contains(svg, ">chr7</text>") {
		t.Errorf("no axis is named for %s", firstColumn)
	}
}

func TestExtremeValuesAreDrawn(t *testing.T) {
	for rank, results := range map[int][]string{
		0: {"v\n1", "x y\n1 2\n3 NaN"},
		1: {"i v\n0 0", "i v w\n0 1e308 1\n1 -1e308 Infinity", "i v w\n5 1 1"},
		2: {"i j v\n0 0 1\n4611686018427387903 -4611686018427387903 1", "i j v\n0 0 1e308\n1 1 -1e308"},
		3: {"chr' left right v\nc 5 5 0"},
	} {
		for _, rows := range results {
			chart, err := chartOf(rank, rows)
			if err != nil {
				t.Fatalf("%q: %v", rows, err)
			}
			var out strings.Builder
			chart.Print(&out, Screen{Width: 1, Height: 1, Colour: true})
			if err := Save(chart, filepath.Join(t.TempDir(), "chart.svg")); err != nil || strings.Contains(out.String(), "NaN") {
				t.Errorf("%q: %v\n%s", rows, err, &out)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		rank       int
		rows, want string
	}{
		{1, "i v", "the result is empty"},
		{1, "i s'\n0 a", "no attribute of the result holds numbers"},
		{3, "i j k v\n0 0 0 1\n1 1 1 1", "varies along 3 dimensions"},
		{3, "chr' left right v\nchr1 0 5 1\nchr2 0 5 1", "filter on chr = 'chr1'"},
	} {
		if _, err := chartOf(c.rank, c.rows); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.rows, err, c.want)
		}
	}
}
