package plot

import (
	"image"
	"strings"
	"unicode"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// pdfCanvas does for itself the two things that the library's PDF gets wrong. That draws an image upside
// down, and takes the bytes of UTF-8 for characters.
type pdfCanvas struct{ vg.CanvasWriterTo }

// DrawImage draws each patch of one colour as a rectangle, which also stays sharp in print.
func (c pdfCanvas) DrawImage(area vg.Rectangle, picture image.Image) {
	// A patch reaches this far under the next ones, or else a viewer shows seams between them.
	const overlap = 0.3
	bounds := picture.Bounds()
	place := func(x, y int) vg.Point {
		return vg.Point{
			X: area.Min.X + area.Size().X*vg.Length(x-bounds.Min.X)/vg.Length(bounds.Dx()),
			Y: area.Max.Y - area.Size().Y*vg.Length(y-bounds.Min.Y)/vg.Length(bounds.Dy()),
		}
	}
	var bottom, right int
	for top := bounds.Min.Y; top < bounds.Max.Y; top = bottom {
		bottom = top + 1
		for bottom < bounds.Max.Y && isSameRow(picture, top, bottom) {
			bottom++
		}
		for left := bounds.Min.X; left < bounds.Max.X; left = right {
			colour := picture.At(left, top)
			right = left + 1
			for right < bounds.Max.X && picture.At(right, top) == colour {
				right++
			}
			if _, _, _, opacity := colour.RGBA(); opacity > 0 {
				patch := vg.Rectangle{Min: place(left, bottom).Sub(vg.Point{Y: overlap}), Max: place(right, top).Add(vg.Point{X: overlap})}
				c.SetColor(colour)
				c.Fill(patch.Path())
			}
		}
	}
}

func isSameRow(picture image.Image, a, b int) bool {
	for x := picture.Bounds().Min.X; x < picture.Bounds().Max.X; x++ {
		if picture.At(x, a) != picture.At(x, b) {
			return false
		}
	}
	return true
}

// FillString draws a text that is not ASCII, such as ERα, by the outlines of its letters.
func (c pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		c.CanvasWriterTo.FillString(face, at, text)
		return
	}
	for i, r := range text {
		if outline := outlineOf(face, r, at.Add(vg.Point{X: face.Width(text[:i])})); len(outline) > 0 {
			c.Fill(outline)
		}
	}
}

// outlineOf returns the shape of a letter. For one that the font lacks, that is a box.
func outlineOf(face font.Face, letter rune, origin vg.Point) (outline vg.Path) {
	const unitsPerEm = 1024
	glyph, _ := face.Face.GlyphIndex(nil, letter)                            // the box is glyph 0
	segments, _ := face.Face.LoadGlyph(nil, glyph, fixed.I(unitsPerEm), nil) // the font is built in, and whole
	scale := face.Font.Size / vg.Length(fixed.I(unitsPerEm))
	for _, segment := range segments {
		point := func(i int) vg.Point {
			return origin.Add(vg.Point{X: scale * vg.Length(segment.Args[i].X), Y: -scale * vg.Length(segment.Args[i].Y)})
		}
		switch segment.Op {
		case sfnt.SegmentOpMoveTo:
			outline.Move(point(0))
		case sfnt.SegmentOpLineTo:
			outline.Line(point(0))
		case sfnt.SegmentOpQuadTo:
			outline.QuadTo(point(0), point(1))
		case sfnt.SegmentOpCubeTo:
			outline.CubeTo(point(0), point(1), point(2))
		}
	}
	return outline
}
