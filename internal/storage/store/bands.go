package store

import (
	"slices"

	"arrayd/array"
	"arrayd/internal/coords"
)

// An array with coords is read in two opposite ways: one step of its first dimension, as a day's map, and all the steps
// at one place, as a point's series. Were a block a piece of one map, a series would read a block for each day. So each
// map is cut into bands of whole rows, and a block holds one band on several days. A series then reads one band's
// blocks, a map reads one block of each band, and rows stay long for whatever reads everything.
const (
	mostBands = 64
	// leastBandCells leaves a band long enough for [chooseGrid] to keep it.
	leastBandCells = 5 << 10
)

// isBanded reports whether the dimensions after the first all have some coords.
func isBanded(dims []array.Dimension) bool {
	return len(dims) > 1 && !slices.ContainsFunc(dims[1:], func(dim array.Dimension) bool { return dim.Coords == nil || dim.Coords.Len() == 0 })
}

// withBands returns dimensions whose chunk lengths after the first make bands, unless any of those is declared.
func withBands(dims []array.Dimension) []array.Dimension {
	if !isBanded(dims) || slices.ContainsFunc(dims[1:], func(dim array.Dimension) bool { return dim.Chunk != 0 }) {
		return dims
	}
	inMap := 1.0
	for _, dim := range dims[1:] {
		inMap *= float64(dim.Coords.Len())
	}
	dims = slices.Clone(dims)
	wanted := int64(min(max(inMap/mostBands, leastBandCells), array.MaxCoordinate))
	for d := len(dims) - 1; d > 0; d-- {
		length := int64(dims[d].Coords.Len())
		dims[d].Chunk = max(min(wanted, length), dims[d].Overlap)
		wanted = (wanted + length - 1) / length
	}
	return dims
}

// leaveRoom keeps a dimension in one chunk however far its coords are extended, if it is in one now or has times.
// An append would otherwise cut every row.
func (g grid) leaveRoom(dims []array.Dimension, d int) {
	if values := dims[d].Coords; values != nil && (g.across(dims, d) == 1 || values.Type == array.Datetime) {
		for g[d] < coords.Max {
			g[d] *= 2
		}
	}
}
