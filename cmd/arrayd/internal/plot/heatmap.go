package plot

import (
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
	"slices"
	"strings"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// heatMap colours the cells of two dimensions. As in a matrix, the first runs downwards, unless it has coords that rise upwards.
type heatMap struct {
	down, across gridAxis
	values       *column
}

// gridAxis places cells along one side of a heat map. Labels take the places 0, 1, ...
type gridAxis struct {
	name   string
	places []float64
	labels []string
	extent span
	// values has the coords at the places 0, 1, ..., if the axis has coords, and ticker marks those.
	values []float64
	ticker gonum.Ticker
}

func newHeatMap(down, across, values *column) *heatMap {
	if down.isLongitude() {
		down, across = across, down
	}
	h := &heatMap{down: newGridAxis(down), across: newGridAxis(across), values: values}
	if down.risesUpward() {
		h.down = reversedAxis(down)
	}
	return h
}

// newRankedAxis gives a labelled place to each of some numbers, which include all those of a column.
func newRankedAxis(c *column, numbers []float64) gridAxis {
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	axis := gridAxis{name: c.title(), extent: span{0, float64(len(numbers) - 1)}}
	for _, number := range numbers {
		axis.labels = append(axis.labels, c.labelOf(number))
	}
	for _, number := range c.numbers {
		place, _ := slices.BinarySearch(numbers, number)
		axis.places = append(axis.places, float64(place))
	}
	return axis
}

func newGridAxis(c *column) gridAxis {
	if c.coords != nil {
		return newCoordsAxis(c)
	}
	if c.isNamed {
		return newRankedAxis(c, c.numbers)
	}
	axis := gridAxis{name: c.name, places: c.numbers}
	seen := map[string]int{}
	for _, label := range c.labels {
		if _, ok := seen[label]; !ok {
			seen[label] = len(axis.labels)
			axis.labels = append(axis.labels, label)
		}
		axis.places = append(axis.places, float64(seen[label]))
	}
	axis.extent = spanOf(axis.places)
	return axis
}

// edges returns the span that the axis's cells cover, each being one wide.
func (a gridAxis) edges() span { return span{a.extent.low - 0.5, a.extent.high + 0.5} }

// bins returns how many bins the axis needs, if it may have at most limit.
func (a gridAxis) bins(limit int) int { return int(min(a.extent.high-a.extent.low+1, float64(limit))) }

func (a gridAxis) label(place float64) string {
	if a.labels != nil {
		return a.labels[int(place)]
	}
	return formatNumber(place)
}

// means returns the mean value in each bin of a grid, with NaN for an empty bin, and their span.
func (h *heatMap) means(height, width int) ([]float64, span) {
	means, counts := make([]float64, height*width), make([]float64, height*width)
	for i, v := range h.values.numbers {
		if !math.IsNaN(v) {
			bin := h.down.edges().bin(h.down.places[i], height)*width + h.across.edges().bin(h.across.places[i], width)
			counts[bin]++
			means[bin] += v/counts[bin] - means[bin]/counts[bin]
		}
	}
	for bin, count := range counts {
		if count == 0 {
			means[bin] = math.NaN()
		}
	}
	return means, spanOf(means)
}

// heatColours brighten evenly, so that their order shows in grey too. The white end is left for empty cells.
var heatColours = moreland.Kindlmann().Palette(256).Colors()[20:236]

// divergingColours go from blue through grey to red.
var divergingColours = moreland.SmoothBlueRed().Palette(255).Colors()

// colourScale spreads colours over a span.
type colourScale struct {
	span
	colours []color.Color
}

// newColourScale returns the scale for values that fill a span. If they have both signs, as anomalies do, it puts zero in the middle.
func newColourScale(values span) colourScale {
	if values.low >= 0 || values.high <= 0 {
		return colourScale{values, heatColours}
	}
	reach := max(-values.low, values.high)
	return colourScale{span{-reach, reach}, divergingColours}
}

func (s colourScale) at(value float64) color.Color { return s.colours[s.bin(value, len(s.colours))] }

func (h *heatMap) Print(out io.Writer, screen Screen) {
	height, direction := h.down.bins(screen.rows()), " (down)"
	if h.down.values != nil {
		direction = ""
	}
	f := frame{
		title: h.values.caption() + " by " + h.down.name + direction + " and " + h.across.name, rowLabels: make([]string, height),
		first: h.across.label(h.across.extent.low), name: h.across.name, last: h.across.label(h.across.extent.high),
	}
	for y := range f.rowLabels {
		f.rowLabels[y] = h.down.label(h.down.extent.low + math.Floor(float64(y)*(h.down.extent.high-h.down.extent.low+1)/float64(height)))
	}
	width := h.across.bins(f.room(screen))
	stretch := min(f.room(screen)/width, 4)
	means, extent := h.means(height, width)
	rows := make([]string, height)
	for bin, mean := range means {
		rows[bin/width] += screen.shade(extent, mean, stretch)
	}
	f.print(out, rows, width*stretch)

	const keySteps = 18
	var key strings.Builder
	for step := range keySteps {
		along := float64(step) / (keySteps - 1)
		key.WriteString(screen.shade(extent, extent.clamp((1-along)*extent.low+along*extent.high), 1))
	}
	fmt.Fprintf(out, "%s%s %s %s\n", strings.Repeat(" ", f.margin()+2), formatNumber(extent.low), &key, formatNumber(extent.high))
}

// shade returns width characters that show where in extent a value lies.
func (s Screen) shade(extent span, value float64, width int) string {
	const ramp = ".:-=+*#%@"
	switch {
	case math.IsNaN(value):
		return strings.Repeat(" ", width)
	case !s.Colour:
		return strings.Repeat(string(ramp[extent.bin(value, len(ramp))]), width)
	}
	// The 6 by 6 by 6 colour cube works in more terminals than true colour does.
	level := func(channel uint32) uint32 { return (max(channel>>8, 55) - 35) / 40 }
	r, g, b, _ := newColourScale(extent).at(value).RGBA()
	return fmt.Sprintf("\x1b[48;5;%dm%s\x1b[0m", 16+36*level(r)+6*level(g)+level(b), strings.Repeat(" ", width))
}

func (h *heatMap) compose(picture *gonum.Plot) error {
	const pixels = 1024
	height, width := h.down.bins(pixels/2), h.across.bins(pixels/2)
	means, extent := h.means(height, width)
	// Each bin gets many pixels, or else scaling the image would blur it.
	tall, wide := pixels/height, pixels/width
	canvas := image.NewNRGBA(image.Rect(0, 0, width*wide, height*tall))
	for y := range height * tall {
		for x := range width * wide {
			if mean := means[y/tall*width+x/wide]; !math.IsNaN(mean) {
				canvas.Set(x, y, newColourScale(extent).at(mean))
			}
		}
	}
	picture.Add(wholeArea{canvas})
	h.across.mark(&picture.X)
	h.down.mark(&picture.Y)
	picture.Y.Scale = gonum.InvertedScale{Normalizer: gonum.LinearScale{}}
	if h.across.isLabelled() {
		turnLabels(&picture.X, labelTicks(h.across.labels))
	}
	picture.Title.Text = h.values.caption()
	addKey(picture, extent)
	return nil
}

// turnLabels marks a horizontal axis with upright names, which side by side would run into each other.
func turnLabels(axis *gonum.Axis, ticks gonum.ConstantTicks) {
	for i := range ticks {
		ticks[i].Label += " " // or else it touches its tick
	}
	axis.Tick.Marker = ticks
	axis.Tick.Label.Rotation, axis.Tick.Label.XAlign, axis.Tick.Label.YAlign = math.Pi/2, draw.XRight, draw.YCenter
}

// size leaves room for labels on both sides, and keeps the cells of a square about square.
func (h *heatMap) size() vg.Point {
	if h.down.isLabelled() && h.across.isLabelled() {
		return vg.Point{X: 9 * vg.Inch, Y: 8.5 * vg.Inch}
	}
	return usualSize
}

func (a gridAxis) mark(axis *gonum.Axis) {
	axis.Label.Text, axis.Min, axis.Max = a.name, a.edges().low, a.edges().high
	axis.Tick.Marker = roundTicks(1)
	if a.isLabelled() {
		axis.Tick.Marker = labelTicks(a.labels)
	} else if a.values != nil {
		axis.Tick.Marker = a.coordsTicks()
	}
}

// isLabelled reports whether a picture names each of the axis's places, rather than round values.
func (a gridAxis) isLabelled() bool { return a.labels != nil && a.values == nil }

// wholeArea fills the area between the axes with an image.
type wholeArea struct{ image.Image }

func (w wholeArea) Plot(c draw.Canvas, _ *gonum.Plot) { c.DrawImage(c.Rectangle, w.Image) }

// addKey lists some values with their colours.
func addKey(picture *gonum.Plot, extent span) {
	for _, tick := range slices.Backward(roundTicks(0).Ticks(extent.low, extent.high)) {
		picture.Legend.Add(tick.Label+" ", swatch(newColourScale(extent).at(tick.Value)))
	}
}

func swatch(colour color.Color) gonum.Thumbnailer { return &plotter.Polygon{Color: colour} }
