package plot

import (
	"fmt"
	"image/color"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// ink is the colour of bars and regions.
var ink = color.RGBA{R: 0x1f, G: 0x5f, B: 0xa8, A: 0xff}

// span is a range of values. It includes both ends.
type span struct{ low, high float64 }

// nowhere holds no value, and adds none to a span that it is joined with.
var nowhere = span{math.Inf(1), math.Inf(-1)}

// spanOf returns the least span that holds the numbers, leaving out NaN.
func spanOf(numbers []float64) span {
	s := nowhere
	for _, v := range numbers {
		if !math.IsNaN(v) {
			s = s.including(v)
		}
	}
	return s
}

func (s span) including(v float64) span { return span{min(s.low, v), max(s.high, v)} }

func (s span) joined(other span) span { return span{min(s.low, other.low), max(s.high, other.high)} }

// overlaps takes spans as regions, which lack their high end unless they have no length.
func (s span) overlaps(other span) bool { return s.low <= other.last() && other.low <= s.last() }

// last returns the greatest position in a region.
func (s span) last() float64 { return max(s.low, math.Nextafter(s.high, s.low)) }

func (s span) clamp(v float64) float64 { return min(max(v, s.low), s.high) }

// bins returns the first and the last of n equal parts of s that a region touches, or else the nearest.
func (s span) bins(region span, n int) (first, last int) {
	// Dividing last keeps a region that ends where a part does out of the next one.
	place := func(v float64) float64 { return (s.clamp(v) - s.low) * float64(n) / max(s.high-s.low, 1) }
	first = min(int(place(region.low)), n-1)
	return first, min(max(int(math.Ceil(place(region.high)))-1, first), n-1)
}

// fraction returns how far along s a value lies, from 0 to 1.
func (s span) fraction(v float64) float64 {
	// Halving keeps the difference of two huge values finite.
	width := s.high/2 - s.low/2
	if width == 0 {
		return 0
	}
	return (v/2 - s.low/2) / width
}

// bin returns which of n equal parts of s holds v.
func (s span) bin(v float64, n int) int { return min(int(s.fraction(v)*float64(n)), n-1) }

// formatNumber writes whole numbers in full, with separators, and others to six digits.
func formatNumber(v float64) string {
	if v == math.Trunc(v) && math.Abs(v) < 1e15 {
		return humanize.Comma(int64(v))
	}
	return strconv.FormatFloat(v, 'g', 6, 64)
}

// roundTicks marks an axis at multiples of 1, 2 or 5 times a power of ten, in steps of at least its value.
type roundTicks float64

func (least roundTicks) Ticks(low, high float64) []gonum.Tick {
	return atMostTicks(10, low, high, float64(least))
}

// atMostTicks is [roundTicks] for an axis that has room for so many steps.
func atMostTicks(most int, low, high, least float64) []gonum.Tick {
	if low == high {
		return []gonum.Tick{{Value: low, Label: formatNumber(low)}}
	}
	rough := high/float64(most) - low/float64(most)
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor >= rough {
			step = max(step*factor, least)
			break
		}
	}
	var ticks []gonum.Tick
	for i := range most + 1 {
		if v := (math.Ceil(low/step) + float64(i)) * step; low <= v && v <= high {
			ticks = append(ticks, gonum.Tick{Value: v, Label: formatNumber(v)})
		}
	}
	return ticks
}

// labelTicks marks the places 0, 1, ... with labels, leaving some out if there are many.
func labelTicks(labels []string) gonum.ConstantTicks {
	const most = 40
	var ticks gonum.ConstantTicks
	for i := 0; i < len(labels); i += (len(labels) + most - 1) / most {
		ticks = append(ticks, gonum.Tick{Value: float64(i), Label: shortened(labels[i])})
	}
	return ticks
}

func newPicture() *gonum.Plot {
	picture := gonum.New()
	picture.Title.Padding = vg.Points(8)
	picture.Title.TextStyle.Font.Variant = "Sans"
	picture.Legend.Top, picture.Legend.Padding = true, vg.Points(3)
	picture.Legend.TextStyle.Font.Variant = "Sans"
	for _, axis := range []*gonum.Axis{&picture.X, &picture.Y} {
		axis.Label.TextStyle.Font.Variant = "Sans"
		axis.Tick.Label.Font.Variant = "Sans"
		axis.Tick.Marker = roundTicks(0)
	}
	return picture
}

const maxLabelWidth = 30

func shortened(label string) string { return runewidth.Truncate(label, maxLabelWidth, "…") }

// frame is the axes around a drawing in the terminal.
type frame struct {
	title string
	// rowLabels stand to the left of the drawing's rows. Most may be empty.
	rowLabels []string
	// Under the drawing stand its first and last value and, between them, its axis's name.
	first, name, last string
}

// valueLabels labels the top and bottom of n rows that cover a span.
func valueLabels(s span, n int) []string {
	labels := make([]string, n)
	labels[0], labels[n-1] = formatNumber(s.high), formatNumber(s.low)
	return labels
}

func (f frame) margin() int {
	margin := 0
	for _, label := range f.rowLabels {
		margin = max(margin, runewidth.StringWidth(label))
	}
	return min(margin, maxLabelWidth)
}

// room returns the width that is left for the drawing.
func (f frame) room(screen Screen) int { return max(screen.Width-f.margin()-3, 10) }

func (f frame) print(out io.Writer, rows []string, width int) {
	margin := f.margin()
	indent := strings.Repeat(" ", margin+1)
	fmt.Fprintf(out, "%s %s\n", indent, f.title)
	for i, row := range rows {
		label, edge := runewidth.Truncate(f.rowLabels[i], margin, "…"), "┤"
		if label == "" {
			edge = "│"
		}
		fmt.Fprintf(out, "%s %s%s\n", runewidth.FillLeft(label, margin), edge, strings.TrimRight(row, " "))
	}
	fmt.Fprintf(out, "%s└%s\n", indent, strings.Repeat("─", width))
	spare := max(width-runewidth.StringWidth(f.first+f.name+f.last), 2)
	under := f.first + strings.Repeat(" ", spare/2) + f.name + strings.Repeat(" ", spare-spare/2) + f.last
	fmt.Fprintf(out, "%s %s\n", indent, strings.TrimRight(under, " "))
}

// rows returns the height for a drawing, leaving room for its frame and the next prompt.
func (s Screen) rows() int { return min(max(s.Height-7, 4), 40) }
