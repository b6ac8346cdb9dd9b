// Package window aggregates, for each cell, the cells around it.
//
// Cells come sorted by their coordinates, and a worker holds a band of them with a halo before
// and after: all that lie, in that order, between the corners of the band's windows. A dense
// band is laid on a grid and slid along one dimension after another. A sparse one is searched
// as a range tree. Either way a cell costs the logarithm of the window's size, and states are
// only ever merged: nothing is subtracted, so a huge or infinite value spoils only its own windows.
//
// Aggregates that are not [agg.Aggregate.Simple] walk along each row of the window instead.
//
// [Over] builds SQL's window functions on these.
package window

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/internal/chunk/where"
)

// Reach is how far a window goes on each side of its cell, along one dimension.
type Reach struct{ Before, After int64 }

// IsZero reports whether the window takes in only the cell's own coordinate.
func (r Reach) IsZero() bool { return r == Reach{} }

// running is the reach of a running total: a cell and all before it.
var running = Reach{Before: math.MaxInt64}

// around returns the first and last coordinate of a cell's window, short of overflow.
func (r Reach) around(coordinate int64) (low, high int64) {
	return coordinate - min(r.Before, coordinate+array.MaxCoordinate), coordinate + min(r.After, array.MaxCoordinate-coordinate)
}

// Box is the node whose windows are boxes of coordinates.
type Box struct {
	Input plan.Node
	// Reach has an entry for each dimension.
	Reach      []Reach
	Aggregates agg.List
	// Result has the input's dimensions, then a column for each aggregate.
	Result plan.Shape
}

// Shape returns Result.
func (n Box) Shape() plan.Shape { return n.Result }

// CanOrder accepts the order in which cells are worked on.
func (n Box) CanOrder(order exec.Order) bool { return follows(order, n.dimensionOrder(), 0) }

// follows reports whether cells sorted by all their dimensions are in the order wanted, if parts
// keep together those that agree in the first whole.
func follows(want exec.Order, dims []int, whole int) bool {
	n := min(len(want.Keys), len(dims))
	return slices.Equal(want.Keys[:n], exec.By(dims...).Keys[:n]) &&
		(want.Whole == 0 || want.Whole >= len(dims) || whole > 0 && want.Whole >= whole)
}

// Push takes a condition on a dimension along which windows do not reach.
func (n Box) Push(c where.Condition) (plan.Node, bool) {
	if c.Column >= n.Result.Rank || !n.Reach[c.Column].IsZero() {
		return nil, false
	}
	n.Input = plan.Where(n.Input, c)
	return n, true
}

// dimensionOrder returns the order to sort cells in. It is row-major, unless that could
// make a halo huge and another would not.
func (n Box) dimensionOrder() []int {
	const hugeHalo, clearGain = 1 << 21, 4
	rowMajor := plan.Span(0, n.Result.Rank)
	// The halo is one window long in the first dimension that has any reach, and whole in the later ones.
	best := slices.SortedStableFunc(slices.Values(rowMajor), func(a, b int) int { return cmp.Compare(n.share(a), n.share(b)) })
	if held := n.haloVolume(rowMajor); n.Aggregates.Ordered() || held < hugeHalo || held <= clearGain*n.haloVolume(best) {
		return rowMajor
	}
	return best
}

// share returns the part of a dimension that a window reaches over.
func (n Box) share(d int) float64 {
	return min(1, (float64(n.Reach[d].Before)+float64(n.Reach[d].After))/float64(max(1, n.Result.Columns[d].Length())))
}

// haloVolume returns the most cells that a halo can hold when they are in the given order. Some dimension must have a reach.
func (n Box) haloVolume(dims []int) float64 {
	first := slices.IndexFunc(dims, func(d int) bool { return !n.Reach[d].IsZero() })
	volume := n.share(dims[first])
	for _, d := range dims[first:] {
		volume *= float64(n.Result.Columns[d].Length())
	}
	return volume
}

// Plan implements [plan.Node].
func (n Box) Plan(want plan.Request) *plan.Step {
	wanted, sources := n.Aggregates.Wanted(want.Columns, n.Result.Rank)
	s := &spec{rank: n.Result.Rank, keys: n.dimensionOrder(), aggregates: wanted}
	for _, d := range s.keys {
		s.reach = append(s.reach, n.Reach[d])
	}
	reads := n.Input.Shape().Set(s.keys...).With(s.aggregates.Inputs()...)
	input := plan.Input(n.Input, plan.Request{Columns: reads, Order: exec.By(s.keys...)})
	label := fmt.Sprint("window ", n.Reach, " ", s.aggregates)
	return plan.Picked(plan.Rereading(label, input, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		return s.withHalos(r, plan.Only(in, reads)), nil
	}), sources)
}

// spec is what to compute over a sorted stream. The result has the stream's first rank
// columns, and then the aggregates.
type spec struct {
	rank int
	// keys is the columns by which the stream is sorted, and reach the window along each.
	keys       []int
	reach      []Reach
	aggregates agg.List
}
