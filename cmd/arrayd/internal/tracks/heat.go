package tracks

import (
	"context"
	"math"
	"slices"

	"arrayd/chunk"
	"arrayd/cmd/arrayd/internal/plot"
)

// drawHeat shades each pixel by the mean over its bases and its row's samples, of the attribute or else of the depth.
func (t *Track) drawHeat(ctx context.Context, r Request) (*Picture, error) {
	measure, column := "mean "+r.Attribute, "mean"
	if r.Attribute == "" {
		measure, column = "mean depth", "depth"
	}
	width := r.bins()
	means, shades := make([]float64, len(r.Rows)*width), make([]int8, len(r.Rows)*width)
	p, err := t.raster(ctx, t.near(r.Locus), r, column, func(row int, bins []int64, measures []chunk.Vector) {
		means, shades := means[row*width:][:width], shades[row*width:][:width]
		share, values := 1/float64(len(r.Rows[row])), measures[0].Floats[:len(bins)]
		for i, bin := range bins {
			means[bin] += values[i] * share
			shades[bin] = 1 // the faintest, which stays if the mean is 0
		}
	})
	if err != nil {
		return nil, err
	}
	p.Measure, p.Shades, p.High = measure, shades, fullScale(means)
	for pixel, mean := range means {
		if mean == 0 || math.IsNaN(mean) {
			continue
		}
		shades[pixel] = int8(max(math.Ceil(plot.FullShade*min(math.Abs(mean)/p.High, 1)), 1))
		if mean < 0 {
			shades[pixel], p.Low = -shades[pixel], -p.High
		}
	}
	return p, nil
}

// fullScale returns the size of value that gets the full shade. The highest 2% share it, or else one outlier would leave the rest pale.
func fullScale(values []float64) float64 {
	const enough, percentile = 4096, 0.98
	// Only every so many sizes are kept. The step doubles whenever there are too many, so they stay evenly spread.
	sizes, step, seen := make([]float64, 0, 2*enough), 1, 0
	for _, v := range values {
		if v == 0 || !isFinite(v) {
			continue
		}
		if seen&(step-1) == 0 {
			sizes = append(sizes, math.Abs(v))
		}
		if seen++; len(sizes) == 2*enough {
			for i := range enough {
				sizes[i] = sizes[2*i]
			}
			sizes, step = sizes[:enough], 2*step
		}
	}
	if len(sizes) == 0 {
		return 0
	}
	slices.Sort(sizes)
	return sizes[int(percentile*float64(len(sizes)))]
}
