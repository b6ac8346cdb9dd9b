package plot

import (
	"bytes"
	"image/color"
	"io"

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

// WriteSVG draws a chart for a web page.
func WriteSVG(out io.Writer, chart Chart, page Page) error { return writeSVG(out, chart, page) }

// pixel is the length of a web page's pixel.
const pixel = vg.Inch / 96

func writeSVG(out io.Writer, chart composer, page Page) error {
	image := vgsvg.New(vg.Length(page.Width)*pixel, vg.Length(page.Height)*pixel)
	canvas := draw.New(themedCanvas{image, page.Theme == "dark"})
	if page.Theme == "" {
		canvas = whitePaper(image)
	}
	if err := paint(chart, canvas); err != nil {
		return err
	}
	var text bytes.Buffer
	if _, err := image.WriteTo(&text); err != nil {
		return err
	}
	// Few machines have the font in which the text was measured, but Arial and Helvetica have its widths.
	const fonts = `<style>text{font-family:"Liberation Sans",Arial,Helvetica,sans-serif !important}</style>`
	_, err := out.Write(bytes.Replace(text.Bytes(), []byte("</svg>"), []byte(fonts+"</svg>"), 1))
	return err
}

// themedCanvas turns the colours of paper into those of a page, so that no chart needs to know of themes.
type themedCanvas struct {
	vg.CanvasSizer
	isDark bool
}

func (c themedCanvas) SetColor(colour color.Color) {
	if colour != nil {
		colour = c.themed(color.NRGBAModel.Convert(colour).(color.NRGBA))
	}
	c.CanvasSizer.SetColor(colour)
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
		text.A = uint8(darkness * darkness * darkness * float64(colour.A)) // cubed, so that grid lines stay faint
		return text
	case c.isDark && color.RGBA(colour) == ink:
		return color.NRGBA{R: 0x6c, G: 0xa9, B: 0xf0, A: 0xff}
	}
	return colour
}
