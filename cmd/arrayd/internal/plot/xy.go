package plot

import (
	"math"
	"time"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"arrayd/internal/dates"
)

// xyChart has lines or dots along any column: numbers, times or labels.
type xyChart struct {
	lines
	isScatter bool
	// ticks marks the axis if the column does not hold plain numbers.
	ticks gonum.Ticker
}

func newXYChart(x *column, series []*column, isScatter bool) *xyChart {
	chart := &xyChart{lines: lines{x: x, series: series}, isScatter: isScatter}
	if seconds, areTimes := asTimes(x.labels); areTimes {
		chart.x, chart.ticks = &column{name: x.name, numbers: seconds}, dateTicks(dates.Gregorian)
	} else if !x.isNumeric() || x.isNamed {
		axis := newGridAxis(x)
		chart.x, chart.ticks = &column{name: axis.name, numbers: axis.places}, labelTicks(axis.labels)
	}
	return chart
}

// asTimes returns labels as seconds since 1970, if they all are times or nulls.
func asTimes(labels []string) (seconds []float64, areTimes bool) {
	for _, label := range labels {
		t, err := time.Parse(time.DateTime, label)
		switch {
		case label == "":
			seconds = append(seconds, math.NaN())
		case err != nil:
			return nil, false
		default:
			seconds, areTimes = append(seconds, float64(t.Unix())), true
		}
	}
	return seconds, areTimes
}

func (c *xyChart) compose(picture *gonum.Plot) error {
	compose := c.lines.compose
	if c.isScatter {
		compose = c.composeDots
	}
	if labels, areLabels := c.ticks.(gonum.ConstantTicks); areLabels {
		turnLabels(&picture.X, labels)
	} else if c.ticks != nil {
		picture.X.Tick.Marker = c.ticks
	}
	return compose(picture)
}

func (c *xyChart) composeDots(picture *gonum.Plot) error {
	picture.Add(plotter.NewGrid())
	for i, series := range c.series {
		scatter, err := plotter.NewScatter(distinctDots(c.points(series)))
		if err != nil {
			return err
		}
		scatter.GlyphStyle = draw.GlyphStyle{Color: seriesColour(i), Radius: vg.Points(2), Shape: draw.CircleGlyph{}}
		picture.Add(scatter)
		c.nameSeries(picture, series, scatter)
	}
	return nil
}

// distinctDots leaves out the dots that would lie on top of another, so that a picture's size follows its pixels.
func distinctDots(points plotter.XYs) (kept plotter.XYs) {
	const columns, rows = 300, 180
	left, right, bottom, top := plotter.XYRange(points)
	isTaken := map[dot]bool{}
	for _, p := range points {
		if at := (dot{span{left, right}.bin(p.X, columns), span{bottom, top}.bin(p.Y, rows)}); !isTaken[at] {
			isTaken[at], kept = true, append(kept, p)
		}
	}
	return kept
}
