package plot

import (
	"image/color"
	"slices"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// The vertical axis of a track's picture counts points, from the top.

// laneHeight returns the room that each lane has.
func (t *track) laneHeight() vg.Length {
	const forAll, forText = 4.5 * vg.Inch, 14
	most := 2.5 * vg.Inch
	if t.heights == nil {
		most = 22
	}
	return min(max(forAll/vg.Length(max(len(t.laneNames), 1)), forText), most)
}

func (t *track) lanesHeight() vg.Length { return t.laneHeight() * vg.Length(len(t.laneNames)) }

func (t *track) drawingHeight() vg.Length {
	if t.genes == nil {
		return t.lanesHeight()
	}
	return t.lanesHeight() + t.genes.height(t.extent)
}

func (t *track) size() vg.Point { return trackPictureSize(t.drawingHeight()) }

// trackPictureSize returns the size of a picture whose lanes and genes take the given height.
func trackPictureSize(height vg.Length) vg.Point {
	const forTitleAndAxis = 1.25 * vg.Inch
	return vg.Point{X: usualSize.X, Y: height + forTitleAndAxis}
}

func (t *track) compose(picture *gonum.Plot) error {
	picture.Add(t)
	picture.Title.Text = t.title()
	setTrackAxes(picture, t.chromosome, t.extent, t.drawingHeight(), t.sideLabels())
	if len(t.laneNames) <= 1 {
		picture.Y.Padding = vg.Inch / 4 // for the half of the first position's label that reaches left
	}
	return nil
}

func setTrackAxes(picture *gonum.Plot, chromosome string, extent span, height vg.Length, sideLabels gonum.ConstantTicks) {
	picture.X.Label.Text, picture.X.Min, picture.X.Max = chromosome, extent.low, extent.high
	picture.X.Tick.Marker = gonum.TickerFunc(positionTicks)
	picture.Y.Min, picture.Y.Max = 0, float64(height)
	picture.Y.Scale = gonum.InvertedScale{Normalizer: gonum.LinearScale{}}
	picture.Y.Tick.Marker, picture.Y.Tick.Length = sideLabels, 0
	picture.Y.Color = color.Transparent
}

// positionTicks marks fewer places than other axes have, since a position may take eleven characters.
func positionTicks(low, high float64) []gonum.Tick { return atMostTicks(7, low, high, 1) }

// laneGap is left free above and below each lane.
func (t *track) laneGap() vg.Length { return min(t.laneHeight()/8, 4) }

// sideLabels returns the lanes' names, or the scale of a lone signal.
func (t *track) sideLabels() (ticks gonum.ConstantTicks) {
	height, gap := float64(t.laneHeight()), float64(t.laneGap())
	if t.isLoneSignal() {
		scale := t.scale()
		for _, tick := range roundTicks(0).Ticks(scale.low, scale.high) {
			ticks = append(ticks, gonum.Tick{Value: height - gap - scale.fraction(tick.Value)*(height-2*gap), Label: tick.Label})
		}
		return ticks
	}
	for lane, name := range t.laneNames {
		ticks = append(ticks, gonum.Tick{Value: (float64(lane) + 0.5) * height, Label: shortened(name)})
	}
	return ticks
}

// Plot draws the regions in bins of about a pixel, so that none is too thin to see and
// the size of a file does not follow their number.
func (t *track) Plot(c draw.Canvas, picture *gonum.Plot) {
	const bins = 900
	_, placeY := picture.Transforms(&c)
	between := func(top, bottom vg.Length) draw.Canvas {
		part := c
		part.Max.Y, part.Min.Y = placeY(float64(top)), placeY(float64(bottom))
		return part
	}
	scale, height, gap := t.scale(), t.laneHeight(), t.laneGap()
	for i, lane := range t.profiles(bins) {
		top := height * vg.Length(i)
		area := between(top+gap, top+height-gap)
		baseline := 0.5
		if t.heights != nil {
			baseline = scale.fraction(0)
		}
		plotBaseline(area, baseline)
		plotLane(area, lane, scale, ink)
	}
	if t.genes != nil {
		small := picture.X.Tick.Label
		small.Font.Size = 8
		t.genes.plot(between(t.lanesHeight(), t.drawingHeight()), t.extent, small)
	}
}

// plotBaseline draws a line across a lane, at a fraction of its height.
func plotBaseline(c draw.Canvas, fraction float64) {
	y := c.Min.Y + c.Size().Y*vg.Length(fraction)
	c.StrokeLine2(draw.LineStyle{Color: color.Gray{Y: 0xb0}, Width: 0.4}, c.Min.X, y, c.Max.X, y)
}

func plotLane(c draw.Canvas, lane []bar, scale span, colour color.Color) {
	const leastHeight = 1.2
	placeX := func(bin int) vg.Length { return c.Min.X + c.Size().X*vg.Length(bin)/vg.Length(len(lane)) }
	placeY := func(v float64) vg.Length { return c.Min.Y + c.Size().Y*vg.Length(scale.fraction(v)) }
	// Each run of bins that have regions is one shape, since shapes that touch are drawn with a seam.
	for bin := 0; bin < len(lane); bin++ {
		var upper, lower []vg.Point
		for ; bin < len(lane) && lane[bin].hasRegion; bin++ {
			bottom := placeY(lane[bin].low)
			top := max(placeY(lane[bin].high), bottom+leastHeight)
			upper, lower = appendStep(upper, placeX(bin), placeX(bin+1), top), appendStep(lower, placeX(bin), placeX(bin+1), bottom)
		}
		slices.Reverse(lower)
		c.FillPolygon(colour, append(upper, lower...))
	}
}

// appendStep continues an outline with a level stretch.
func appendStep(outline []vg.Point, left, right, y vg.Length) []vg.Point {
	if last := len(outline) - 1; last >= 0 && outline[last].Y == y {
		outline[last].X = right
		return outline
	}
	return append(outline, vg.Point{X: left, Y: y}, vg.Point{X: right, Y: y})
}

// placeOn returns where a position lies on a canvas whose width stands for extent, or else the nearer edge.
func placeOn(c draw.Canvas, extent span, position float64) vg.Length {
	return c.Min.X + c.Size().X*vg.Length(extent.fraction(extent.clamp(position)))
}

func fillBox(c draw.Canvas, colour color.Color, left, right, bottom, top vg.Length) {
	c.FillPolygon(colour, []vg.Point{{X: left, Y: bottom}, {X: right, Y: bottom}, {X: right, Y: top}, {X: left, Y: top}})
}
