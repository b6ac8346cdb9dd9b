package window

import (
	"math"
	"sort"

	"arrayd/afl/internal/agg"
	"arrayd/chunk"
	"arrayd/internal/kernel"
)

const (
	// A grid may have this many places for each cell.
	mostPlacesPerCell = 4
	// Cells in runs this long, on average, move to and from the grid a run at a time.
	longRun = 32
	// Up to this many states are merged directly, and more by doubling.
	fewStates = 4
	// A piece of a grid this long stays in the fastest cache while states are merged into it.
	pieceLength = 1024
)

// grid solves dense tasks. It gives each place in a box a state, in row-major order, with a
// margin wide enough that no window leaves the box. Moving along a dimension is then a fixed
// stride, and sliding is a few merges of all the states with their own shifted copies.
type grid struct {
	axes   []axis
	volume int
	// places has the place of each cell.
	places, scratch []int64
	ids             []int32

	states, doubled, slid *agg.Set
	whole, shifted        []chunk.Vector
	finished, results     []chunk.Vector
	view                  chunk.Batch
}

// axis is a dimension of a grid.
type axis struct {
	low int64
	// before and after are the reach, less what can meet no cell.
	before, after, length, stride int
}

func newGrid(aggregates agg.List) grid {
	return grid{
		states: aggregates.NewSet(), doubled: aggregates.NewSet(), slid: aggregates.NewSet(),
		whole: make([]chunk.Vector, aggregates.Width()), shifted: make([]chunk.Vector, aggregates.Width()),
		finished: make([]chunk.Vector, len(aggregates)), results: make([]chunk.Vector, len(aggregates)),
	}
}

// solve lends the task's results, or reports that its cells are too sparse.
func (g *grid) solve(t task, results []chunk.Vector) bool {
	if !g.measure(t) {
		return false
	}
	g.locate(t)
	g.states.Reset(g.volume)
	g.eachStretch(g.places, 0, func(from int, to agg.Groups) {
		g.view.View(t.cells, from, from+to.N)
		g.states.Add(to, g.view.Cols)
	})
	corner := 0
	for _, a := range g.axes {
		g.slide(a.before+1+a.after, a.stride)
		corner += a.before * a.stride
	}
	// Each window's state is now at its first corner.
	g.states.Finish(g.finished)
	for i := range g.results {
		g.results[i].Reset(g.finished[i].Type, 0)
	}
	g.eachStretch(g.places[t.from:t.to], corner, func(_ int, at agg.Groups) {
		for i := range g.results {
			if at.IDs != nil {
				g.results[i].Gather(&g.finished[i], at.IDs)
			} else {
				g.results[i].Append(&g.finished[i], at.First, at.First+at.N)
			}
		}
	})
	copy(results, g.results)
	return true
}

// measure chooses the box, and reports whether it is small enough.
func (g *grid) measure(t task) bool {
	most := int64(min(mostPlacesPerCell*t.cells.Len, math.MaxInt32))
	g.axes, g.volume = resized(g.axes, len(t.reach)), 1
	for d := len(g.axes) - 1; d >= 0; d-- {
		coordinates := t.coordinates[d]
		low, high := kernel.MinMaxInts(coordinates)
		if high-low >= most {
			return false
		}
		first, last := coordinates[t.from], coordinates[t.to-1]
		if d > 0 {
			first, last = kernel.MinMaxInts(coordinates[t.from:t.to])
		}
		before, after := min(t.reach[d].Before, last-low), min(t.reach[d].After, high-first)
		low, high = min(low, first-before), max(high, last+after)
		if high-low >= most/int64(g.volume) {
			return false
		}
		g.axes[d] = axis{low: low, before: int(before), after: int(after), length: int(high - low + 1), stride: g.volume}
		g.volume *= g.axes[d].length
	}
	return true
}

// locate finds the cells' places. Sums may wrap round on the way, and still come right.
func (g *grid) locate(t task) {
	g.places, g.scratch = resized(g.places, t.cells.Len), resized(g.scratch, pieceLength)
	var origin int64
	for _, a := range g.axes {
		origin += a.low * int64(a.stride)
	}
	last := len(g.axes) - 1
	for from := 0; from < len(g.places); from += pieceLength {
		places := g.places[from:min(from+pieceLength, len(g.places))]
		kernel.AddIntConst(places, t.coordinates[last][from:], -origin)
		for d, a := range g.axes[:last] {
			kernel.MulIntConst(g.scratch[:len(places)], t.coordinates[d][from:], int64(a.stride))
			kernel.AddInts(places, places, g.scratch)
		}
	}
}

// eachStretch calls f for each run of consecutive places, or once for all if runs are short.
// It is given the first of the cells, and their places moved back by shift.
func (g *grid) eachStretch(places []int64, shift int, f func(from int, at agg.Groups)) {
	// Places rise, so a run is known by its ends.
	runEnd := func(from int) int {
		return from + sort.Search(len(places)-from, func(n int) bool { return places[from+n]-places[from] > int64(n) })
	}
	from, runs := 0, 0
	for ; from < len(places) && runs <= len(places)/longRun; runs++ {
		from = runEnd(from)
	}
	if from < len(places) {
		g.ids = resized(g.ids, len(places))
		for i, place := range places {
			g.ids[i] = int32(int(place) - shift)
		}
		f(0, agg.ByID(g.ids))
		return
	}
	for from := 0; from < len(places); {
		to := runEnd(from)
		f(from, agg.Each(int(places[from])-shift, to-from))
		from = to
	}
}

// slide makes each state the merge of width states, starting with its own and stride apart.
// It drops those that would run off the end.
func (g *grid) slide(width, stride int) {
	if width == 1 {
		return
	}
	n := g.states.Len() - (width-1)*stride
	g.slid.Reset(0)
	// Each round takes states that are twice as wide as the last round's.
	for offset := 0; ; stride *= 2 {
		taken := width
		if width > fewStates {
			taken = width % 2
		}
		g.mergeShifted(g.slid, n, offset, taken, stride)
		if offset, width = offset+taken*stride, (width-taken)/2; width == 0 {
			break
		}
		g.doubled.Reset(0)
		g.mergeShifted(g.doubled, g.states.Len()-stride, 0, 2, stride)
		g.states, g.doubled = g.doubled, g.states
	}
	g.states, g.slid = g.slid, g.states
}

// mergeShifted merges into each of the first n groups of dst some states, from offset places
// further on and stride apart.
func (g *grid) mergeShifted(dst *agg.Set, n, offset, states, stride int) {
	g.states.States(g.whole)
	for from := 0; from < n; from += pieceLength {
		length := min(pieceLength, n-from)
		dst.Grow(from + length)
		for i := range states {
			start := from + offset + i*stride
			for s := range g.whole {
				g.shifted[s] = g.whole[s].Slice(start, start+length)
			}
			dst.Merge(agg.Each(from, length), g.shifted)
		}
	}
}
