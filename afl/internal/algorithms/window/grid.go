package window

import (
	"math"
	"sort"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

const (
	// A grid may have this many places for each cell.
	mostPlacesPerCell = 4
	// Cells in runs this long, on average, move to and from the grid a run at a time.
	longRun = 128
	// Up to this many states are merged directly, and more by doubling.
	fewStates = 4
	// A piece of a grid this long stays in the fastest cache while states are merged into it.
	pieceLength = 1024
)

// grid solves dense tasks. It gives each place in a box a state, in row-major order, with a
// margin wide enough that no window leaves the box. Moving along a dimension is then a fixed
// stride, and sliding is a few merges of all the states with their own shifted copies.
type grid struct {
	run    *exec.Run
	axes   []axis
	volume int
	// coordinates is the task's.
	coordinates [][]int64
	ends        []int
	ids         []int32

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

func newGrid(r *exec.Run, aggregates agg.List) grid {
	return grid{
		run: r, states: aggregates.NewSet(), doubled: aggregates.NewSet(), slid: aggregates.NewSet(),
		whole: make([]chunk.Vector, aggregates.Width()), shifted: make([]chunk.Vector, aggregates.Width()),
		finished: make([]chunk.Vector, len(aggregates)), results: make([]chunk.Vector, len(aggregates)),
	}
}

// solve lends the task's results, or reports that its cells are too sparse.
func (g *grid) solve(t task, results []chunk.Vector) (isSolved bool, err error) {
	if !g.measure(t) {
		return false, nil
	}
	g.coordinates = t.coordinates
	g.states.Reset(g.volume)
	g.eachStretch(0, t.cells.Len, 0, func(from int, to agg.Groups) {
		g.view.View(t.cells, from, from+to.N)
		g.states.Add(to, g.view.Cols)
	})
	corner := 0
	for _, a := range g.axes {
		if err := g.slide(a.before+1+a.after, a.stride); err != nil {
			return false, err
		}
		corner += a.before * a.stride
	}
	// Each window's state is now at its first corner.
	if g.states.Finish(g.finished) != nil {
		return false, nil //nolint:nilerr // the fault may be in a place that has no cell, so the tree must decide
	}
	for i := range g.results {
		g.results[i].Reset(g.finished[i].Type, 0)
	}
	g.eachStretch(t.from, t.to, corner, func(_ int, at agg.Groups) {
		for i := range g.results {
			if at.IDs != nil {
				g.results[i].Gather(&g.finished[i], at.IDs)
			} else {
				g.results[i].Append(&g.finished[i], at.First, at.First+at.N)
			}
		}
	})
	copy(results, g.results)
	return true, nil
}

// measure chooses the box, and reports whether it is small enough.
func (g *grid) measure(t task) bool {
	most := int64(min(mostPlacesPerCell*t.cells.Len, math.MaxInt32))
	g.axes, g.volume = reuse.Resized(g.axes, len(t.reach)), 1
	for d := len(g.axes) - 1; d >= 0; d-- {
		coordinates := t.coordinates[d]
		low, high, first, last := coordinates[0], coordinates[t.cells.Len-1], coordinates[t.from], coordinates[t.to-1]
		if d > 0 {
			first, last = kernel.MinMaxInts(coordinates[t.from:t.to])
			lowBefore, highBefore := kernel.MinMaxInts(coordinates[:t.from])
			lowAfter, highAfter := kernel.MinMaxInts(coordinates[t.to:])
			low, high = min(lowBefore, first, lowAfter), max(highBefore, last, highAfter)
		}
		if high-low >= most {
			return false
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

func (g *grid) place(cell int) int {
	place := 0
	for d := range g.axes {
		place += int(g.coordinates[d][cell]-g.axes[d].low) * g.axes[d].stride
	}
	return place
}

// eachStretch calls f for each run of consecutive places among cells from to to-1, or once for
// all if runs are short. It is given the first of the cells, and their places moved back by shift.
func (g *grid) eachStretch(from, to, shift int, f func(from int, at agg.Groups)) {
	g.ends = g.ends[:0]
	for end := from; end < to; {
		if len(g.ends) > 1+(end-from)/longRun {
			f(from, agg.ByID(g.placesOf(from, to, shift)))
			return
		}
		// Places rise, so a run is known by its ends.
		start, first := end, g.place(end)
		end += sort.Search(to-start, func(n int) bool { return g.place(start+n)-first > n })
		g.ends = append(g.ends, end)
	}
	for _, end := range g.ends {
		f(from, agg.Each(g.place(from)-shift, end-from))
		from = end
	}
}

func (g *grid) placesOf(from, to, shift int) []int32 {
	g.ids = reuse.Resized(g.ids, to-from)
	for i := range g.ids {
		g.ids[i] = int32(g.place(from+i) - shift)
	}
	return g.ids
}

// slide makes each state the merge of width states, starting with its own and stride apart.
// It drops those that would run off the end.
func (g *grid) slide(width, stride int) error {
	if width == 1 {
		return nil
	}
	n := g.states.Len() - (width-1)*stride
	g.slid.Reset(0)
	// Each round takes states that are twice as wide as the last round's.
	for offset := 0; ; stride *= 2 {
		if err := g.run.Err(); err != nil {
			return err
		}
		taken := width
		if width > fewStates {
			taken = width % 2
		}
		g.mergeShifted(g.slid, n, offset, taken, stride)
		offset, width = offset+taken*stride, (width-taken)/2
		if width == 0 {
			break
		}
		g.doubled.Reset(0)
		g.mergeShifted(g.doubled, g.states.Len()-stride, 0, 2, stride)
		g.states, g.doubled = g.doubled, g.states
	}
	g.states, g.slid = g.slid, g.states
	return nil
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
