package plot

import (
	"image/color"
	"io"
	"path/filepath"
	"slices"
	"strings"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"arrayd/cmd/arrayd/internal/outfile"
)

// usualSize is that of a picture whose chart asks for no other.
var usualSize = vg.Point{X: 10 * vg.Inch, Y: 6 * vg.Inch}

// sized is a chart that knows how large its picture should be.
type sized interface{ size() vg.Point }

// IsPicture reports whether a path ends as the files do that [Save] writes.
func IsPicture(path string) bool {
	return slices.Contains([]string{"png", "svg", "pdf"}, pictureFormat(path))
}

func pictureFormat(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

// Save writes a chart as a PNG, SVG or PDF file.
func Save(chart Chart, path string) error {
	return outfile.Write(path, func(file io.Writer) error { return writePicture(file, chart, pictureFormat(path)) })
}

// composer is a chart, or anything else that can draw itself on a picture.
type composer interface {
	compose(picture *gonum.Plot) error
}

func writePicture(out io.Writer, chart composer, format string) error {
	size := usualSize
	if chart, ok := chart.(sized); ok {
		size = chart.size()
	}
	image, err := draw.NewFormattedCanvas(size.X, size.Y, format)
	if err != nil {
		return err
	}
	switch format {
	case "pdf":
		image = pdfCanvas{image}
	case "svg":
		image = svgCanvas{image}
	}
	if err := paint(chart, whitePaper(image)); err != nil {
		return err
	}
	_, err = image.WriteTo(out)
	return err
}

func whitePaper(image vg.CanvasSizer) draw.Canvas {
	page := draw.New(image)
	page.FillPolygon(color.White, []vg.Point{page.Min, {X: page.Max.X}, page.Max, {Y: page.Max.Y}})
	return page
}

// paint draws a chart over whatever the page has as its background.
func paint(chart composer, page draw.Canvas) error {
	picture := newPicture()
	picture.BackgroundColor = nil
	if err := chart.compose(picture); err != nil {
		return err
	}
	const margin = vg.Inch / 6
	page = draw.Crop(page, margin, -margin, margin, -margin)
	// Left to itself, the legend would cover the data.
	legend := picture.Legend
	picture.Legend = gonum.NewLegend()
	picture.Draw(draw.Crop(page, 0, -legend.Rectangle(page).Size().X-margin, 0, 0))
	legend.Draw(draw.Crop(page, 0, 0, 0, -2*margin))
	return nil
}
