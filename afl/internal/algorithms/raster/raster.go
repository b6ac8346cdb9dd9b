// Package raster sums regions into a row of equal bins, as a genome browser sums them into pixels.
//
// Regions may come in any order. Each adds itself to every bin that it touches, so the work is that of reading the
// regions and, where they are longer than a bin, the depth of each bin. A bitmap marks the touched bins, so
// emptying a row costs little if few regions fell into it.
package raster

import (
	"iter"
	"math"
	"math/bits"
)

// Grid cuts the bases from Left to Right-1 into bins of Width. The last bin may be shorter.
type Grid struct{ Left, Right, Width int64 }

// Bins returns the number of bins.
func (g Grid) Bins() int64 { return (g.Right-g.Left-1)/g.Width + 1 }

// Bounds returns a bin's first base, and the base after its last.
func (g Grid) Bounds(bin int64) (left, right int64) {
	left = g.Left + bin*g.Width
	return left, left + min(g.Width, g.Right-left)
}

// Bin is what the regions that touch one bin add up to.
type Bin struct {
	Count int64
	// Bases sums the bases that each region has in the bin, and Sum those bases times the region's value.
	Bases, Sum float64
	// Min is greater than Max while no region has had a value.
	Min, Max float64
}

// BinBytes is the memory that a [Row] takes for each bin.
const BinBytes = 5*8 + 1

var emptyBin = Bin{Min: math.Inf(1), Max: math.Inf(-1)}

// Row is the bins of one sample. It belongs to one goroutine.
type Row struct {
	grid    Grid
	bins    []Bin
	touched []uint64
}

// NewRow returns an empty row.
func NewRow(grid Grid) *Row {
	r := &Row{grid: grid, bins: make([]Bin, grid.Bins()), touched: make([]uint64, (grid.Bins()+63)/64)}
	for i := range r.bins {
		r.bins[i] = emptyBin
	}
	return r
}

// Add adds regions. A value that is NaN stands for none, and values may be nil. A region of length 0 touches the
// bin of the base after it.
func (r *Row) Add(lefts, rights []int64, values []float64) {
	g, value := r.grid, math.NaN()
	for i, left := range lefts {
		right := rights[i]
		if left >= g.Right || left < g.Left && right <= g.Left {
			continue
		}
		if values != nil {
			value = values[i]
		}
		// From here on positions count from the grid's left.
		from, to := max(left, g.Left)-g.Left, min(right, g.Right)-g.Left
		place := uint64(from) / uint64(g.Width)
		for end := int64(place+1) * g.Width; ; place, from, end = place+1, end, end+g.Width {
			r.touched[place/64] |= 1 << (place % 64)
			r.bins[place].add(float64(min(to, end)-from), value)
			if to <= end {
				break
			}
		}
	}
}

func (b *Bin) add(bases, value float64) {
	b.Count++
	b.Bases += bases
	if math.IsNaN(value) {
		return
	}
	if bases > 0 { // An infinite value times no bases would be NaN.
		b.Sum += float64(bases * value) // The conversion forbids a fused multiply-add.
	}
	// The built-in min and max take several times as long, to care for NaN.
	if value < b.Min {
		b.Min = value
	}
	if value > b.Max {
		b.Max = value
	}
}

// Drain yields the touched bins from left to right with their numbers, and empties each of them after it is yielded.
func (r *Row) Drain() iter.Seq2[int64, *Bin] {
	return func(yield func(int64, *Bin) bool) {
		for w := range r.touched {
			for r.touched[w] != 0 {
				place := w*64 + bits.TrailingZeros64(r.touched[w])
				more := yield(int64(place), &r.bins[place])
				r.bins[place] = emptyBin
				r.touched[w] &= r.touched[w] - 1
				if !more {
					return
				}
			}
		}
	}
}
