package plot

import (
	"bytes"
	"image/color"
	"io"
	"slices"
	"strings"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Page is the room that a chart has in a web page.
type Page struct {
	// Width and Height are in pixels.
	Width  int `json:"width"`
	Height int `json:"height"`
	// Theme is light or dark for a chart that takes the page's background. Without one the chart is on white paper.
	Theme string `json:"theme"`
}

// pixel is the length of a web page's pixel.
const pixel = vg.Inch / 96

func (p Page) size() vg.Point {
	return vg.Point{X: vg.Length(p.Width) * pixel, Y: vg.Length(p.Height) * pixel}
}

// WriteSVG draws a chart for a web page.
func WriteSVG(out io.Writer, chart Chart, page Page) error {
	return writeSVG(out, fitted{chart, page.size()}, page)
}

func writeSVG(out io.Writer, chart composer, page Page) error {
	image := svgCanvas{vgsvg.New(page.size().X, page.size().Y)}
	canvas := draw.New(themedCanvas{image, page.Theme == "dark"})
	if page.Theme == "" {
		canvas = whitePaper(image)
	}
	if err := paint(chart, canvas); err != nil {
		return err
	}
	_, err := image.WriteTo(out)
	return err
}

// svgCanvas mends what package vgsvg writes.
type svgCanvas struct{ vg.CanvasWriterTo }

// svgMends cannot match a label, in which < is escaped.
var svgMends = strings.NewReplacer(
	// A heat map's image must stretch to its axes.
	"<image ", `<image preserveAspectRatio="none" `,
	// Few machines have the font in which the text was measured, but Arial and Helvetica have its widths.
	"</svg>", `<style>text{font-family:"Liberation Sans",Arial,Helvetica,sans-serif !important}</style></svg>`,
)

func (c svgCanvas) WriteTo(out io.Writer) (int64, error) {
	var text bytes.Buffer
	if _, err := c.CanvasWriterTo.WriteTo(&text); err != nil {
		return 0, err
	}
	n, err := svgMends.WriteString(out, text.String())
	return int64(n), err
}

// fitted is a chart whose text is as small as a page's, with no more labels than it has room for.
type fitted struct {
	composer
	size vg.Point
}

func (f fitted) compose(picture *gonum.Plot) error {
	const textSize, tickSize, takenByTitles = 9.5, 8.5, vg.Inch
	picture.Title.TextStyle.Font.Size, picture.Legend.TextStyle.Font.Size = textSize, tickSize
	for _, axis := range []*gonum.Axis{&picture.X, &picture.Y} {
		axis.Label.TextStyle.Font.Size, axis.Tick.Label.Font.Size, axis.Tick.Length = textSize, tickSize, 4
	}
	if err := f.composer.compose(picture); err != nil {
		return err
	}
	x, y := largestLabel(picture.X), largestLabel(picture.Y)
	picture.X.Tick.Marker = thinned(picture.X.Tick.Marker, (f.size.X-y.X-takenByTitles)/(x.X+tickSize))
	picture.Y.Tick.Marker = thinned(picture.Y.Tick.Marker, (f.size.Y-x.Y-takenByTitles)/max(y.Y, 1))
	return nil
}

func largestLabel(axis gonum.Axis) (largest vg.Point) {
	if axis.Min > axis.Max { // nothing is drawn
		return largest
	}
	for _, tick := range axis.Tick.Marker.Ticks(axis.Min, axis.Max) {
		size := axis.Tick.Label.Rectangle(tick.Label).Size()
		largest = vg.Point{X: max(largest.X, size.X), Y: max(largest.Y, size.Y)}
	}
	return largest
}

// thinned keeps every second, third or later tick, if an axis has room for only so many.
func thinned(ticker gonum.Ticker, room vg.Length) gonum.Ticker {
	return gonum.TickerFunc(func(low, high float64) (kept []gonum.Tick) {
		ticks := ticker.Ticks(low, high)
		for group := range slices.Chunk(ticks, 1+int(vg.Length(len(ticks))/max(room, 1))) {
			kept = append(kept, group[0])
		}
		return kept
	})
}

// themedCanvas turns the colours of paper into those of a page, so that no chart needs to know of themes.
type themedCanvas struct {
	vg.CanvasSizer
	isDark bool
}

func (c themedCanvas) SetColor(colour color.Color) {
	if colour == nil {
		colour = color.Black // as a canvas takes it
	}
	c.CanvasSizer.SetColor(c.themed(color.NRGBAModel.Convert(colour).(color.NRGBA)))
}

// themed makes a grey a veil of the page's text colour: black covers the background, and white lets it all through.
func (c themedCanvas) themed(colour color.NRGBA) color.Color {
	text := color.NRGBA{R: 0x2b, G: 0x33, B: 0x3f}
	if c.isDark {
		text = color.NRGBA{R: 0xd5, G: 0xdb, B: 0xe4}
	}
	switch {
	case colour.R == colour.G && colour.G == colour.B:
		darkness := float64(0xff-colour.R) / 0xff
		text.A = uint8(darkness * darkness * float64(colour.A)) // squared, so that grid lines stay faint
		return text
	case c.isDark && color.RGBA(colour) == ink:
		return color.NRGBA{R: 0x6c, G: 0xa9, B: 0xf0, A: 0xff}
	}
	return colour
}
