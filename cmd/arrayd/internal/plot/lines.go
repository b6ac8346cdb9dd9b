package plot

import (
	"cmp"
	"image/color"
	"io"
	"math"
	"slices"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
)

// lines has a line for each numeric attribute along one dimension.
type lines struct {
	x      *column
	series []*column
}

// points returns what can be drawn of a series, from left to right.
func (l *lines) points(series *column) plotter.XYs {
	var points plotter.XYs
	for i, y := range series.numbers {
		if x := l.x.numbers[i]; !math.IsNaN(x) && !math.IsNaN(y) {
			points = append(points, plotter.XY{X: x, Y: y})
		}
	}
	slices.SortStableFunc(points, func(a, b plotter.XY) int { return cmp.Compare(a.X, b.X) })
	return points
}

// Print gives each series a panel of its own, since characters have one colour.
func (l *lines) Print(out io.Writer, screen Screen) {
	height := max((screen.rows()+3)/len(l.series)-3, 4)
	across := spanOf(l.x.numbers)
	for _, series := range l.series {
		up := spanOf(series.numbers)
		f := frame{
			title: series.caption(), rowLabels: valueLabels(up, height),
			first: l.x.format(across.low), name: l.x.caption(), last: l.x.format(across.high),
		}
		width := f.room(screen)
		canvas := newDots(width, height)
		var last dot
		for i, point := range l.points(series) {
			next := dot{across.bin(point.X, 2*width), 4*height - 1 - up.bin(point.Y, 4*height)}
			if i == 0 {
				last = next
			}
			canvas.line(last, next)
			last = next
		}
		f.print(out, canvas.rows(), width)
	}
}

func (l *lines) compose(picture *gonum.Plot) error {
	picture.Add(plotter.NewGrid())
	for i, series := range l.series {
		line, err := plotter.NewLine(outline(l.points(series)))
		if err != nil {
			return err
		}
		line.Color, line.Width = seriesColour(i), vg.Points(1.5)
		picture.Add(line)
		l.nameSeries(picture, series, line)
	}
	return nil
}

func seriesColour(i int) color.Color {
	if i == 0 {
		return ink
	}
	return plotutil.DarkColors[(i-1)%len(plotutil.DarkColors)]
}

func (l *lines) nameSeries(picture *gonum.Plot, series *column, sample gonum.Thumbnailer) {
	picture.X.Label.Text = l.x.caption()
	if l.x.isTime() {
		picture.X.Tick.Marker = l.x.ticker()
	}
	if len(l.series) > 1 {
		picture.Legend.Add(series.caption()+" ", sample)
	} else {
		picture.Y.Label.Text = series.caption()
	}
}

// outline keeps the first, lowest, highest and last point in each column of pixels, which give the same line as all
// the points do. The points run from left to right.
func outline(points plotter.XYs) (kept plotter.XYs) {
	const pixels = 3000
	if len(points) <= 4*pixels {
		return points
	}
	across := span{points[0].X, points[len(points)-1].X}
	byHeight := func(a, b plotter.XY) int { return cmp.Compare(a.Y, b.Y) }
	for from, to := 0, 0; from < len(points); from = to {
		for to < len(points) && across.bin(points[to].X, pixels) == across.bin(points[from].X, pixels) {
			to++
		}
		kept = append(kept, points[from], slices.MinFunc(points[from:to], byHeight), slices.MaxFunc(points[from:to], byHeight), points[to-1])
	}
	return kept
}

// dots is a canvas of Braille characters, each of which is two dots wide and four high.
type dots [][]rune

type dot struct{ x, y int }

const blankBraille = 0x2800

var brailleBits = [4][2]rune{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}

func newDots(width, height int) dots {
	canvas := make(dots, height)
	for y := range canvas {
		canvas[y] = slices.Repeat([]rune{' '}, width)
	}
	return canvas
}

func (d dots) line(from, to dot) {
	dx, dy := to.x-from.x, to.y-from.y
	steps := max(dx, -dx, dy, -dy, 1)
	for step := range steps + 1 {
		x, y := from.x+dx*step/steps, from.y+dy*step/steps
		cell := &d[y/4][x/2]
		*cell = max(*cell, blankBraille) | brailleBits[y%4][x%2]
	}
}

func (d dots) rows() []string {
	rows := make([]string, len(d))
	for y, row := range d {
		rows[y] = string(row)
	}
	return rows
}
