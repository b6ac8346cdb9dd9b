package plot

import (
	"image"
	"image/color"
	"io"
	"testing"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"
)

// recording is a canvas that only notes what is drawn.
type recording struct {
	recorder.Canvas
	io.WriterTo
}

func (*recording) Size() (x, y vg.Length) { return 100, 100 }

func (r *recording) fills() (paths []vg.Path) {
	for _, action := range r.Actions {
		if fill, ok := action.(*recorder.Fill); ok {
			paths = append(paths, fill.Path)
		}
	}
	return paths
}

func TestAnImageStaysUprightInPDF(t *testing.T) {
	topLeft := image.NewNRGBA(image.Rect(0, 0, 4, 4))
	for i := range 4 {
		topLeft.Set(i%2, i/2, color.Black)
	}
	var r recording
	pdfCanvas{&r}.DrawImage(vg.Rectangle{Max: vg.Point{X: 100, Y: 100}}, topLeft)
	fills := r.fills()
	if len(fills) != 1 {
		t.Fatalf("got %d patches; want 1", len(fills))
	}
	for _, corner := range fills[0] {
		if corner.Type != vg.CloseComp && (corner.Pos.X > 51 || corner.Pos.Y < 49) {
			t.Errorf("the patch reaches %v, outside the top left quarter", corner.Pos)
		}
	}
}

func TestOnlyASCIIIsLeftToThePDFLibrary(t *testing.T) {
	face := font.DefaultCache.Lookup(newPicture().X.Tick.Label.Font, 10)
	for text, outlines := range map[string]int{"ER a": 0, "ER α": 3} {
		var r recording
		pdfCanvas{&r}.FillString(face, vg.Point{}, text)
		if got := len(r.fills()); got != outlines {
			t.Errorf("%s has %d outlines; want %d", text, got, outlines)
		}
	}
}
