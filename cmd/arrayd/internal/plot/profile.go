package plot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/samples"
	"arrayd/internal/formats"
)

// A profile has far more cells than a picture has pixels, so neighbouring regions and bins are averaged as they arrive.
const (
	profileRows       = 512
	profileColumns    = 200
	maxProfileSamples = 16
)

// profile draws the result of region_profile: a line with each sample's mean, and under it a heat map
// with the samples side by side, whose regions are sorted by their mean over all samples.
type profile struct {
	means *lines
	heat  *heatMap
	// sampleTicks names each sample under the middle of its part of the heat map.
	sampleTicks gonum.ConstantTicks
}

func isProfile(s subject) bool {
	isNamed := func(c connect.Column, name string) bool { return c.Name == name }
	value := connect.Find(s.columns, "value")
	return slices.EqualFunc(s.columns[:s.rank], []string{"sid", "region", "bin"}, isNamed) && value >= 0 && s.columns[value].Type.IsNumeric()
}

// queryProfile runs the query twice: first for the order of the regions, and then for the cells.
func queryProfile(ctx context.Context, conn *connect.Conn, query string, s subject) (Chart, error) {
	along := "offset"
	if place := connect.Find(s.columns, along); place < 0 || !s.columns[place].Type.IsNumeric() {
		along = "bin"
	}
	survey, err := describe(ctx, conn, fmt.Sprintf("aggregate(apply(%s, plot_bin, bin, plot_x, %s), avg(value), min(plot_bin), max(plot_bin), min(plot_x), max(plot_x), region)", query, along))
	if err != nil {
		return nil, err
	}
	columns, err := read(survey)
	if err != nil {
		return nil, err
	}
	regions, means := columns[0], columns[1]
	if !means.hasNumbers() {
		return nil, errors.New("there is nothing to draw: no bin of the profile has a value")
	}
	extentOf := func(least, greatest *column) span { return spanOf(least.numbers).joined(spanOf(greatest.numbers)) }
	grid := newProfileGrid(regions.numbers, means.numbers, extentOf(columns[2], columns[3]))
	defer conn.Mute()() // the first run has given the notices
	cells := "project(apply(" + query + ", plot_value, double(value)), plot_value)"
	if err := conn.Receive(ctx, cells, func([]formats.Column) (formats.Sink, error) { return grid, nil }); err != nil {
		return nil, err
	}
	sids := new(column)
	sids.nameSamples(s.samples[samples.Own])
	return grid.chart(sids, along, extentOf(columns[4], columns[5])), nil
}

// profileGrid is the sink that averages a profile's cells, which come as sid, region, bin and value.
type profileGrid struct {
	// rowOf has each region's row, and bins the first and the last bin.
	rowOf         map[int64]int
	bins          span
	height, width int
	// totals has each sample's grid, row by row.
	totals map[int64][]total
}

type total struct{ sum, count float64 }

func (t *total) add(other total) { t.sum, t.count = t.sum+other.sum, t.count+other.count }

// mean is NaN if nothing has been added.
func (t *total) mean() float64 { return t.sum / t.count }

func newProfileGrid(regions, means []float64, bins span) *profileGrid {
	g := &profileGrid{
		rowOf: map[int64]int{}, bins: bins, totals: map[int64][]total{},
		height: min(len(regions), profileRows), width: int(min(bins.high-bins.low+1, profileColumns)),
	}
	order := make([]int, len(regions))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(means[b], means[a]) }) // a NaN is the least
	for rank, i := range order {
		g.rowOf[int64(regions[i])] = rank * g.height / len(regions)
	}
	return g
}

func (g *profileGrid) Write(cells *chunk.Batch) error {
	sids, regions, bins, values := &cells.Cols[0], &cells.Cols[1], &cells.Cols[2], &cells.Cols[3]
	if sids.Type != array.Int64 || regions.Type != array.Int64 || bins.Type != array.Int64 {
		return errors.New("the dimensions of a profile must be numbers")
	}
	var row []total
	for i := range cells.Len {
		if sid := sids.Int(i); i == 0 || sid != sids.Int(i-1) || regions.Int(i) != regions.Int(i-1) {
			if g.totals[sid] == nil && len(g.totals) == maxProfileSamples {
				return fmt.Errorf("the profile has over %d samples, too many to draw: choose some with samples", maxProfileSamples)
			}
			if g.totals[sid] == nil {
				g.totals[sid] = make([]total, g.height*g.width)
			}
			row = g.totals[sid][g.rowOf[regions.Int(i)]*g.width:][:g.width]
		}
		if value := values.Float(i); !values.IsNull(i) && !math.IsNaN(value) && !math.IsInf(value, 0) {
			// The data may have changed between the two runs.
			place := g.bins.clamp(float64(bins.Int(i))) - g.bins.low
			row[int(place*float64(g.width)/(g.bins.high-g.bins.low+1))].add(total{value, 1})
		}
	}
	return nil
}

func (g *profileGrid) Close() error { return nil }

// chart draws the grid, whose bins lie along an axis with the given name and extent.
func (g *profileGrid) chart(sids *column, along string, extent span) *profile {
	p := &profile{means: &lines{x: &column{name: along}}}
	for x := range g.width {
		p.means.x.numbers = append(p.means.x.numbers, extent.low+(extent.high-extent.low)*float64(x)/float64(max(g.width-1, 1)))
	}
	down := gridAxis{name: fmt.Sprintf("%s regions", formatNumber(float64(len(g.rowOf)))), extent: span{0, float64(g.height - 1)}}
	for y := range g.height {
		down.labels = append(down.labels, formatNumber(float64(1+(y*len(g.rowOf)+g.height-1)/g.height)))
	}
	across, values := gridAxis{name: "sample"}, &column{name: "value"}
	for _, sid := range slices.Sorted(maps.Keys(g.totals)) {
		name, left := sids.labelOf(float64(sid)), len(across.labels)
		if left > 0 { // a gap parts the samples
			left += g.width/20 + 1
		}
		across.labels = append(across.labels, slices.Repeat([]string{name}, left+g.width-len(across.labels))...)
		p.sampleTicks = append(p.sampleTicks, gonum.Tick{Value: float64(left) + float64(g.width-1)/2, Label: shortened(name)})
		byColumn, series := make([]total, g.width), &column{name: name}
		for i, t := range g.totals[sid] {
			byColumn[i%g.width].add(t)
			down.places, across.places = append(down.places, float64(i/g.width)), append(across.places, float64(left+i%g.width))
			values.numbers = append(values.numbers, t.mean())
		}
		for _, t := range byColumn {
			series.numbers = append(series.numbers, t.mean())
		}
		if series.hasNumbers() {
			p.means.series = append(p.means.series, series)
		}
	}
	across.extent = span{0, float64(len(across.labels) - 1)}
	capOutliers(values.numbers)
	p.heat = &heatMap{down: down, across: across, values: values}
	return p
}

// capOutliers lowers the highest fiftieth of the numbers to the next, or else a few peaks would take up all the colours.
func capOutliers(numbers []float64) {
	sorted := slices.DeleteFunc(slices.Sorted(slices.Values(numbers)), math.IsNaN)
	if len(sorted) == 0 {
		return
	}
	if highest := sorted[len(sorted)-1-len(sorted)/50]; highest > sorted[0] {
		for i := range numbers {
			numbers[i] = min(numbers[i], highest)
		}
	}
}

func (p *profile) Print(out io.Writer, screen Screen) {
	if len(p.means.series) > 0 {
		p.means.Print(out, Screen{Width: screen.Width, Height: screen.Height / 2, Colour: screen.Colour})
	}
	screen.Height -= screen.Height / 3
	p.heat.Print(out, screen)
}

func (p *profile) compose(picture *gonum.Plot) error {
	var parts stacked
	for i, chart := range []Chart{p.means, p.heat} {
		// Both add to the picture's legend, which stands beside them.
		parts[i] = newPicture()
		parts[i].Legend = picture.Legend
		if err := chart.compose(parts[i]); err != nil {
			return err
		}
		picture.Legend, parts[i].Legend = parts[i].Legend, gonum.NewLegend()
	}
	const fewNames, rowTicks = 4, 8
	heat := parts[1]
	heat.Title.Text, heat.X.Label.Text, heat.X.Tick.Marker = "", "", p.sampleTicks
	if len(p.sampleTicks) <= fewNames {
		heat.X.Tick.Label = parts[0].X.Tick.Label
	}
	var ranks gonum.ConstantTicks
	for y := 0; y < len(p.heat.down.labels); y += (len(p.heat.down.labels) + rowTicks - 1) / rowTicks {
		ranks = append(ranks, gonum.Tick{Value: float64(y), Label: p.heat.down.labels[y]})
	}
	heat.Y.Tick.Marker = ranks
	picture.HideAxes()
	picture.Add(parts)
	return nil
}

func (p *profile) size() vg.Point { return vg.Point{X: 10 * vg.Inch, Y: 11 * vg.Inch} }

// stacked draws one picture in the top third of the area, and another under it.
type stacked [2]*gonum.Plot

func (s stacked) Plot(c draw.Canvas, _ *gonum.Plot) {
	const gap = vg.Inch / 5
	third := c.Size().Y / 3
	areas := [...]draw.Canvas{draw.Crop(c, 0, 0, 2*third+gap, 0), draw.Crop(c, 0, 0, 0, -third)}
	// Their axes' labels differ in width, and their data should start at one line.
	left := max(s[0].DataCanvas(areas[0]).Min.X, s[1].DataCanvas(areas[1]).Min.X)
	for i, area := range areas {
		s[i].Draw(draw.Crop(area, left-s[i].DataCanvas(area).Min.X, 0, 0, 0))
	}
}
