package plot

import (
	"fmt"
	"image"
	"image/color"
	"io"
	"math"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"arrayd/cmd/arrayd/internal/printable"
	"arrayd/internal/description"
)

// Panel is one track of a genome browser, already summed into bins. It has bars, shades or genes.
type Panel struct {
	Title string
	Rows  []PanelRow
	// Each row has so many bins of so many bases, from Left on. The slices below have row after row.
	Bins        int
	Left, Width int64
	// A bar reaches from 0 to its high, and to its low unless Lows is nil. Both are NaN where there is no region.
	Lows, Highs []float32
	// Low and High are the scale of all the rows, unless each lane is scaled to its own bars.
	Low, High    float64
	HasOwnScales bool
	// A shade is 0 where there is no region, and else from 1 to FullShade, or as far below 0 for negative values.
	Shades []int8
	Genes  *Genes
}

// FullShade is the shade of the values at the end of the scale, and beyond.
const FullShade = math.MaxInt8

// PanelRow names a row. Series is its colour in the console, and is -1 for the grey of a row that pools all samples.
type PanelRow struct {
	Label  string `json:"label"`
	Series int    `json:"series"`
	// Group, if set, is what the key calls the colour.
	Group string `json:"group"`
}

var negativeInk = color.RGBA{R: 0x30, G: 0x30, B: 0x30, A: 0xff}

// panels is a picture of tracks above each other. As in a track's, its vertical axis counts points from the top.
type panels struct {
	locus description.Locus
	list  []Panel
	key   panelKey
}

// WritePanels writes a picture of some tracks as SVG.
func WritePanels(out io.Writer, locus description.Locus, list []Panel) error {
	figure := panels{locus, list, newPanelKey(list)}
	return writeSVG(out, figure, Page{Width: int(figure.size().X / pixel), Height: int(figure.size().Y / pixel)})
}

const (
	panelTitleHeight = vg.Length(22)
	// labelHeight is the least room for a row's label.
	labelHeight = vg.Length(11)
)

func (p Panel) rowHeight() vg.Length {
	const forAll, mostForBars, mostForShades = 4 * vg.Inch, 44, 16
	share := forAll / vg.Length(max(len(p.Rows), 1))
	if p.Shades != nil {
		return min(share, mostForShades)
	}
	return min(max(share, labelHeight), mostForBars)
}

func (p Panel) height(extent span) vg.Length {
	if p.Genes != nil {
		return p.Genes.lane.height(extent)
	}
	return p.rowHeight() * vg.Length(len(p.Rows))
}

// tops returns where each panel's title starts, and then where the last panel ends.
func (p panels) tops() []vg.Length {
	tops := []vg.Length{0}
	for i, panel := range p.list {
		tops = append(tops, tops[i]+panelTitleHeight+panel.height(spanOfLocus(p.locus)))
	}
	return tops
}

func (p panels) size() vg.Point { return trackPictureSize(p.tops()[len(p.list)]) }

func (p panels) compose(picture *gonum.Plot) error {
	extent, chromosome, tops := spanOfLocus(p.locus), printable.Line(p.locus.Chr), p.tops()
	var labels gonum.ConstantTicks
	for i, panel := range p.list {
		labels = append(labels, panel.sideLabels(tops[i]+panelTitleHeight)...)
	}
	picture.Add(p)
	p.key.addTo(&picture.Legend)
	picture.Title.Text = fmt.Sprintf("%s:%s-%s", chromosome, formatNumber(extent.low+1), formatNumber(extent.high))
	setTrackAxes(picture, chromosome, extent, tops[len(p.list)], labels)
	picture.Y.Padding = vg.Points(4)
	return nil
}

// sideLabels labels each run of rows that have one label, if the run has the room.
func (p Panel) sideLabels(top vg.Length) (ticks []gonum.Tick) {
	height := p.rowHeight()
	for from, to := 0, 1; from < len(p.Rows); from, to = to, to+1 {
		for height < labelHeight && to < len(p.Rows) && p.Rows[to] == p.Rows[from] {
			to++
		}
		if height*vg.Length(to-from) >= labelHeight {
			ticks = append(ticks, gonum.Tick{Value: float64(top + height*vg.Length(from+to)/2), Label: shortened(printable.Line(p.Rows[from].Label)) + "\u00a0"})
		}
	}
	return ticks
}

func (p panels) Plot(c draw.Canvas, picture *gonum.Plot) {
	placeX, placeY := picture.Transforms(&c)
	extent, tops := spanOfLocus(p.locus), p.tops()
	title := picture.X.Tick.Label
	title.Font.Size, title.XAlign, title.YAlign = 9, draw.XLeft, draw.YBottom
	small := title
	small.Font.Size = 8
	for i, panel := range p.list {
		area := c
		area.Max.Y, area.Min.Y = placeY(float64(tops[i]+panelTitleHeight)), placeY(float64(tops[i+1]))
		c.FillText(title, vg.Point{X: c.Min.X, Y: area.Max.Y + 3}, printable.Line(panel.Title))
		if panel.Genes != nil {
			panel.Genes.lane.plot(area, extent, small)
			continue
		}
		// The bins may reach a little beyond the locus.
		area.Min.X, area.Max.X = placeX(float64(panel.Left)), placeX(float64(panel.Left)+float64(panel.Bins)*float64(panel.Width))
		if panel.Shades != nil {
			panel.plotShades(area, p.key)
		} else {
			panel.plotBars(area, small, p.key)
		}
	}
}

func (p Panel) plotBars(c draw.Canvas, style draw.TextStyle, key panelKey) {
	height, scale := c.Size().Y/vg.Length(len(p.Rows)), span{p.Low, p.High}
	gap, lane := min(height/8, 4), make([]bar, p.Bins)
	style.YAlign = draw.YTop
	for r, row := range p.Rows {
		if p.HasOwnScales {
			scale = p.scaleOfRow(r)
			c.FillText(style, vg.Point{X: c.Min.X + 2, Y: c.Max.Y - height*vg.Length(r)}, fmt.Sprintf("%.4g to %.4g", scale.low, scale.high))
		}
		for b := range lane {
			high := float64(p.Highs[r*p.Bins+b])
			lane[b] = bar{span: span{}.including(scale.clamp(high)), hasRegion: !math.IsNaN(high)}
			if p.Lows != nil {
				lane[b].span = lane[b].including(scale.clamp(float64(p.Lows[r*p.Bins+b])))
			}
		}
		area := c
		area.Max.Y, area.Min.Y = c.Max.Y-height*vg.Length(r)-gap, c.Max.Y-height*vg.Length(r+1)+gap
		plotBaseline(area, scale.fraction(0))
		plotLane(area, lane, scale, key.inkOf(row))
	}
}

// scaleOfRow returns the span from 0 to a lane's finite values.
func (p Panel) scaleOfRow(row int) (scale span) {
	for _, values := range [][]float32{p.Lows, p.Highs} {
		for b := 0; values != nil && b < p.Bins; b++ {
			if v := float64(values[row*p.Bins+b]); math.Abs(v) <= math.MaxFloat64 {
				scale = scale.including(v)
			}
		}
	}
	return scale
}

func (p Panel) plotShades(c draw.Canvas, key panelKey) {
	const leastPixels, faintest = 1024, 0x28
	if len(p.Rows) == 0 {
		return
	}
	// Each bin gets several pixels, or else scaling the image would blur it.
	tall, wide := max(leastPixels/2/len(p.Rows), 1), max(leastPixels/p.Bins, 1)
	strip := image.NewNRGBA(image.Rect(0, 0, p.Bins*wide, len(p.Rows)*tall))
	for y := range strip.Rect.Dy() {
		ink := key.inkOf(p.Rows[y/tall])
		for x := range strip.Rect.Dx() {
			shade, colour := int(p.Shades[y/tall*p.Bins+x/wide]), ink
			if shade < 0 {
				shade, colour = -shade, negativeInk
			}
			if shade > 0 {
				strip.SetNRGBA(x, y, color.NRGBA{R: colour.R, G: colour.G, B: colour.B, A: uint8(faintest + (0xff-faintest)*shade/FullShade)})
			}
		}
	}
	c.DrawImage(c.Rectangle, strip)
}
