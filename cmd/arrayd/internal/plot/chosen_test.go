package plot

import (
	"encoding/xml"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/plotter"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/connect"
)

// tableOf makes a subject of a header and rows, separated by commas. Names that end in $ hold text.
func tableOf(rank int, header string, rows ...string) subject {
	s := subject{rank: rank}
	for name := range strings.SplitSeq(header, ",") {
		column := connect.Column{Name: name, Type: array.Double}
		if plain, isText := strings.CutSuffix(name, "$"); isText {
			column = connect.Column{Name: plain, Type: array.String}
		}
		s.columns = append(s.columns, column)
	}
	s.rows = func(visit func(connect.Row) error) error {
		for _, text := range rows {
			var row connect.Row
			for value := range strings.SplitSeq(text, ",") {
				row = append(row, []byte(value))
			}
			if err := visit(row); err != nil {
				return err
			}
		}
		return nil
	}
	return s
}

// textsIn parses a picture, so it also fails if a label has broken the XML.
func textsIn(t *testing.T, picture string) (texts []string) {
	for decoder := xml.NewDecoder(strings.NewReader(picture)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return texts
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, strings.TrimSpace(string(text)))
		}
	}
}

func TestChosenCharts(t *testing.T) {
	const markup = "</text><image <script>"
	labelled := tableOf(1, "i,name$,v,w", "0,"+markup+",1,5", "1,b,2,", "2,c,4,7")
	for _, test := range []struct {
		choice  Choice
		subject subject
		// want is a text of the picture, or the start of the error.
		want string
	}{
		{Choice{Kind: "bar"}, labelled, markup},
		{Choice{Kind: "bar", X: "i", Y: "w"}, labelled, "w by i"},
		{Choice{Kind: "line", X: "name"}, labelled, markup},
		{Choice{Kind: "scatter", X: "v", Y: "w"}, labelled, "w"},
		{Choice{Kind: "bar"}, tableOf(1, "$n,quality,n", "0,30,5", "1,40,6"), "n by quality"},
		{Choice{Kind: "line"}, tableOf(1, "t$,v", "2020-01-01 00:00:00,1", "2020-01-06 00:00:00,2"), "2020-01-03"},
		{Choice{Kind: "heatmap", Upward: true}, tableOf(2, "lat,lon,v", "-0.5,1,1", "0.25,2,2"), "0.25"},
		{Choice{Kind: "heatmap", Y: "name", X: "v", Value: "w"}, labelled, markup},
		{Choice{Kind: "line"}, tableOf(1, "i,s$", "0,a"), "i"},
		{Choice{Kind: "heatmap", Y: "w", X: "i", Value: "v"}, labelled, "w or i has a null"},
		{Choice{Kind: "heatmap"}, tableOf(1, "i,v", "0,1"), "a heat map needs two columns"},
		{Choice{Kind: "line", Y: "name"}, labelled, "name holds no numbers"},
		{Choice{Kind: "line", X: "absent"}, labelled, `the result has no column "absent"`},
		{Choice{Kind: "pie"}, labelled, `there is no chart "pie"`},
		{Choice{Kind: "line"}, tableOf(1, "i,v"), "there is nothing to draw"},
		{Choice{Kind: "bar"}, tableOf(0, "s$", "a"), "there is nothing to draw"},
	} {
		var picture strings.Builder
		chart, err := test.choice.chartOf(test.subject)
		if err == nil {
			err = WriteSVG(&picture, chart, Page{Width: 900, Height: 500, Theme: "dark"})
		}
		if texts := textsIn(t, picture.String()); err != nil && !strings.HasPrefix(err.Error(), test.want) || err == nil && !slices.Contains(texts, test.want) {
			t.Errorf("%+v: got %q, %v; want %q", test.choice, texts, err, test.want)
		}
		if strings.Count(picture.String(), "<image ") != strings.Count(picture.String(), `preserveAspectRatio="none"`) {
			t.Errorf("%+v: an image would not stretch to its axes", test.choice)
		}
	}
}

func TestLongSeriesAreThinnedButKeepTheirExtremes(t *testing.T) {
	random, points := rand.New(rand.NewPCG(1, 2)), make(plotter.XYs, 200_000)
	for i := range points {
		points[i] = plotter.XY{X: float64(i), Y: random.NormFloat64()}
	}
	spikes := plotter.XYs{{X: 1234, Y: 900}, {X: 150_001, Y: -700}}
	for _, spike := range spikes {
		points[int(spike.X)] = spike
	}
	for name, kept := range map[string]plotter.XYs{"line": outline(points), "dots": distinctDots(points)} {
		if len(kept) > len(points)/10 || !slices.Contains(kept, spikes[0]) || !slices.Contains(kept, spikes[1]) {
			t.Errorf("%s: kept %d points, which are too many or lack a spike", name, len(kept))
		}
	}
}
