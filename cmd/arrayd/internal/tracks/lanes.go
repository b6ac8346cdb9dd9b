package tracks

import (
	"context"
	"math"
	"slices"

	"arrayd/chunk"
)

// drawLanes gives each pixel the least and the greatest value in it, so that no peak is lost however far the view is zoomed out.
// A region whose value is null has the height 0.
func (t *Track) drawLanes(ctx context.Context, regions string, r Request) (*Picture, error) {
	none := float32(math.NaN())
	lows := slices.Repeat([]float32{none}, len(r.Rows)*r.bins())
	highs := slices.Clone(lows)
	include := func(pixel int, low, high float32) {
		if !math.IsNaN(float64(highs[pixel])) {
			low, high = min(low, lows[pixel]), max(high, highs[pixel])
		}
		lows[pixel], highs[pixel] = low, high
	}
	measure, columns := r.Attribute, "min, max"
	if r.Attribute == "" {
		measure, columns = "regions", "count"
	}
	p, err := t.raster(ctx, regions, r, columns, func(row int, bins []int64, measures []chunk.Vector) {
		first := row * r.bins()
		for i, bin := range bins {
			if r.Attribute == "" {
				include(first+int(bin), 0, float32(measures[0].Ints[i]))
			} else {
				include(first+int(bin), float32(measures[0].Floats[i]), float32(measures[1].Floats[i]))
			}
		}
	})
	if err != nil {
		return nil, err
	}
	p.Measure, p.Highs = measure, highs
	for pixel, high := range highs {
		if isFinite(float64(high)) {
			p.High = max(p.High, float64(high))
		}
		if low := float64(lows[pixel]); low < 0 {
			p.Lows = lows
			if isFinite(low) {
				p.Low = min(p.Low, low)
			}
		}
	}
	return p, nil
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
