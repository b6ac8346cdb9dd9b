package plot

import (
	"fmt"
	"io"
	"math"
	"strings"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	// fewBars is the most numbered cells that read better as bars than as a line.
	fewBars = 24
	maxBars = 200
)

// bars has a labelled bar for each cell.
type bars struct {
	name   string
	labels []string
	values *column
}

func newBars(axis, values *column) (Chart, error) {
	if n := len(values.numbers); n > maxBars {
		return nil, fmt.Errorf("%d bars are too many to draw, the most is %d: use sort and limit", n, maxBars)
	}
	b := &bars{name: axis.title(), values: values}
	for i := range values.numbers {
		b.labels = append(b.labels, axis.label(i))
	}
	return b, nil
}

func (b *bars) Print(out io.Writer, screen Screen) {
	const roomForValue = 14
	extent := spanOf(b.values.numbers).including(0)
	f := frame{title: b.values.name + " by " + b.name, rowLabels: b.labels, first: formatNumber(extent.low), last: formatNumber(extent.high)}
	width := max(f.room(screen)-roomForValue, 10)
	place := func(v float64) int { return int(math.Round(extent.fraction(v) * float64(width))) }
	rows := make([]string, len(b.labels))
	for i, v := range b.values.numbers {
		if !math.IsNaN(v) {
			from, to := place(min(v, 0)), place(max(v, 0))
			rows[i] = strings.Repeat(" ", from) + strings.Repeat("▇", to-from) + " " + formatNumber(v)
		}
	}
	f.print(out, rows, width)
}

// fittedBars makes its bars thinner if the picture has no room for them.
type fittedBars struct {
	gonum.DataRanger
	chart *plotter.BarChart
}

func (f fittedBars) Plot(c draw.Canvas, picture *gonum.Plot) {
	const filled = 0.75
	f.chart.Width = min(f.chart.Width, filled*c.Size().Y/vg.Length(f.chart.Len()))
	f.chart.Plot(c, picture)
}

func (b *bars) compose(picture *gonum.Plot) error {
	lengths := make(plotter.Values, len(b.labels))
	for i, v := range b.values.numbers {
		if !math.IsNaN(v) {
			lengths[i] = v
		}
	}
	chart, err := plotter.NewBarChart(lengths, vg.Inch/2)
	if err != nil {
		return err
	}
	chart.Horizontal, chart.Color, chart.LineStyle.Width = true, ink, 0
	picture.Add(fittedBars{chart, chart})
	picture.Title.Text = b.values.name + " by " + b.name
	picture.X.Label.Text, picture.Y.Label.Text = b.values.name, b.name
	picture.Y.Tick.Marker = labelTicks(b.labels)
	picture.Y.Min, picture.Y.Max = -0.5, float64(len(lengths))-0.5
	picture.Y.Scale = gonum.InvertedScale{Normalizer: gonum.LinearScale{}}
	return nil
}
