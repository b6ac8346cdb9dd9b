package plot

import (
	"fmt"
	"io"
	"math"
	"slices"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const maxLanes = 200

// track shows regions along one chromosome. One sample's regions stand as high as their
// first numeric attribute; several samples, or one without numbers, get a lane each.
type track struct {
	chromosome    string
	lefts, rights []float64
	extent        span
	heights       *column // nil for lanes
	lanes         gridAxis
}

func newTrack(dims, values []*column) (Chart, error) {
	chr, left, right := find(dims, "chr"), find(dims, "left"), find(dims, "right")
	if !chr.isConstant() {
		return nil, fmt.Errorf("the regions lie on several chromosomes and a track shows one: use locus, or filter on chr = '%s'", chr.label(0))
	}
	if !left.isNumeric() || !right.isNumeric() {
		return nil, fmt.Errorf("a track needs numbers for %s and %s", left.name, right.name)
	}
	t := &track{chromosome: chr.label(0), lefts: left.numbers, rights: right.numbers}
	t.extent = spanOf(slices.Concat(t.lefts, t.rights))
	samples := &column{name: "sid", labels: make([]string, len(t.lefts))}
	if sid := find(dims, "sid"); sid != nil {
		for i := range samples.labels {
			samples.labels[i] = sid.label(i)
		}
	}
	t.lanes = newGridAxis(samples)
	if len(t.lanes.labels) > maxLanes {
		return nil, fmt.Errorf("%d samples are too many to draw, the most is %d: use samples or region_histogram", len(t.lanes.labels), maxLanes)
	}
	if len(t.lanes.labels) == 1 && len(values) > 0 {
		t.heights = values[0]
	}
	return t, nil
}

// eachBin calls visit for every region and every one of width bins that it touches.
func (t *track) eachBin(width int, visit func(region, bin int)) {
	for i, left := range t.lefts {
		last := max(left, math.Nextafter(t.rights[i], left))
		for bin := t.extent.bin(left, width); bin <= t.extent.bin(last, width); bin++ {
			visit(i, bin)
		}
	}
}

// profile returns, for each bin, the span from 0 to the heights of its regions.
func (t *track) profile(width int) []span {
	profile := make([]span, width)
	t.eachBin(width, func(region, bin int) {
		if height := t.heights.numbers[region]; !math.IsNaN(height) {
			profile[bin] = profile[bin].including(height)
		}
	})
	return profile
}

func (t *track) Print(out io.Writer, screen Screen) {
	f := frame{title: "regions by sid", rowLabels: t.lanes.labels, first: formatNumber(t.extent.low), name: t.chromosome, last: formatNumber(t.extent.high)}
	if t.heights != nil {
		t.printProfile(out, screen, f)
		return
	}
	width := f.room(screen)
	canvas := newDots(width, len(t.lanes.labels))
	t.eachBin(width, func(region, bin int) { canvas[int(t.lanes.places[region])][bin] = '▆' })
	f.print(out, canvas.rows(), width)
}

func (t *track) printProfile(out io.Writer, screen Screen, f frame) {
	height := min(screen.rows(), 12)
	up := spanOf(t.heights.numbers).including(0)
	f.title, f.rowLabels = t.heights.name, valueLabels(up, height)
	width := f.room(screen)
	canvas := newDots(width, height)
	for x, bar := range t.profile(2 * width) {
		if bar != (span{}) {
			canvas.line(dot{x, 4*height - 1 - up.bin(bar.low, 4*height)}, dot{x, 4*height - 1 - up.bin(bar.high, 4*height)})
		}
	}
	f.print(out, canvas.rows(), width)
}

func (t *track) compose(picture *gonum.Plot) error {
	picture.Add(t)
	picture.X.Label.Text, picture.X.Min, picture.X.Max = t.chromosome, t.extent.low, t.extent.high
	picture.X.Tick.Marker = roundTicks(1)
	if t.heights != nil {
		up := spanOf(t.heights.numbers).including(0)
		picture.Y.Label.Text, picture.Y.Min, picture.Y.Max = t.heights.name, up.low, up.high
		return nil
	}
	t.lanes.mark(&picture.Y)
	picture.Y.Scale = gonum.InvertedScale{Normalizer: gonum.LinearScale{}}
	return nil
}

// Plot draws the regions in bins of about a pixel, so that none is too thin to see and
// the size of a file does not follow their number.
func (t *track) Plot(c draw.Canvas, picture *gonum.Plot) {
	const bins = 900
	var rows [][]span
	if t.heights != nil {
		rows = append(rows, t.profile(bins))
	} else {
		for range t.lanes.labels {
			rows = append(rows, make([]span, bins))
		}
		t.eachBin(bins, func(region, bin int) {
			lane := t.lanes.places[region]
			rows[int(lane)][bin] = span{lane - 0.35, lane + 0.35}
		})
	}
	placeX, placeY := picture.Transforms(&c)
	edge := func(bin int) vg.Length {
		return placeX(t.extent.low + max(t.extent.high-t.extent.low, 1)*float64(bin)/bins)
	}
	for _, row := range rows {
		for from, to := 0, 0; from < bins; from = to {
			for to < bins && row[to] == row[from] {
				to++
			}
			if row[from] != (span{}) {
				left, right, low, high := edge(from), edge(to), placeY(row[from].low), placeY(row[from].high)
				c.FillPolygon(ink, []vg.Point{{X: left, Y: low}, {X: right, Y: low}, {X: right, Y: high}, {X: left, Y: high}})
			}
		}
	}
}
