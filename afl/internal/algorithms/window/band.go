package window

import (
	"slices"
	"sort"

	"github.com/dustin/go-humanize"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

// bandCells is how many results are worth computing at once.
const bandCells = 1 << 16

// band holds the stretch of a sorted stream that one worker is at. Its first cells may be
// halo, or have had their results; its last may be waiting for their windows to fill.
type band struct {
	*spec
	run *exec.Run

	cells, spare chunk.Batch
	// done is the first cell that still needs a result.
	done int
	// cellBytes is the memory that a cell takes while it is worked on, and taken what the budget has given.
	cellBytes, taken int64

	grid        grid
	tree        tree
	walker      walker
	simple      []chunk.Vector
	out         chunk.Batch
	view        chunk.Batch
	coordinates [][]int64
}

func newBand(r *exec.Run, s *spec) *band {
	simple := slices.DeleteFunc(slices.Clone(s.aggregates), func(a agg.Aggregate) bool { return !a.Simple() })
	return &band{
		spec: s, run: r, grid: newGrid(r, simple), tree: newTree(r, simple), walker: walker{run: r},
		simple: make([]chunk.Vector, len(simple)), out: chunk.Batch{Cols: make([]chunk.Vector, s.rank+len(s.aggregates))},
		coordinates: make([][]int64, len(s.keys)),
	}
}

func (b *band) reset() {
	b.cells.Reset(len(b.cells.Cols))
	b.run.Memory.Give(b.taken)
	b.done, b.taken = 0, 0
}

// isBehind reports whether cell i of some comes before the first corner of the window of cell j of others.
// Coordinates are subtracted, which cannot overflow as adding a reach could.
func (s *spec) isBehind(some *chunk.Batch, i int, others *chunk.Batch, j int) bool {
	for k, key := range s.keys {
		if gap := others.Cols[key].Int(j) - some.Cols[key].Int(i); gap != s.reach[k].Before {
			return gap > s.reach[k].Before
		}
	}
	return false
}

// isBeyond reports whether cell i of some comes after the last corner of the window of cell j of others.
func (s *spec) isBeyond(some *chunk.Batch, i int, others *chunk.Batch, j int) bool {
	for k, key := range s.keys {
		if gap := some.Cols[key].Int(i) - others.Cols[key].Int(j); gap != s.reach[k].After {
			return gap > s.reach[k].After
		}
	}
	return false
}

// countBehind returns how many of some are behind the window of cell j of others.
func (s *spec) countBehind(some, others *chunk.Batch, j int) int {
	return sort.Search(some.Len, func(i int) bool { return !s.isBehind(some, i, others, j) })
}

// countReached returns how many of some are not beyond the window of cell j of others.
func (s *spec) countReached(some, others *chunk.Batch, j int) int {
	return sort.Search(some.Len, func(i int) bool { return s.isBeyond(some, i, others, j) })
}

// hold appends cells from to to-1 of src.
func (b *band) hold(src *chunk.Batch, from, to int) error {
	const (
		// A band may always be this large, so that small windows work under any budget.
		leastLimit = 32 << 20
		// What the grid or the tree needs for a cell, roughly.
		bytesPerKey, bytesPerState = 48, 48
	)
	if b.cells.Len == 0 {
		b.cellBytes = int64(src.Bytes()/src.Len + bytesPerKey*len(b.keys) + bytesPerState*b.aggregates.Width())
	}
	size := int64(b.cells.Len+to-from) * b.cellBytes
	if more := size - int64(b.run.Allowance) - b.taken; more > 0 {
		if size <= leastLimit {
			b.run.Memory.Take(more)
		} else if !b.run.Memory.TryTake(more) {
			return sqlerr.New(sqlerr.OutOfMemory, "a window reaches over %d cells or more, and there is no room for the %s that they need",
				b.cells.Len, humanize.IBytes(uint64(size))).WithHint("Use a smaller window, or give the server more --memory.")
		}
		b.taken += more
	}
	b.cells.Append(src, from, to)
	return nil
}

// add holds more cells, and emits results once enough windows are full.
func (b *band) add(cells *chunk.Batch, emit exec.Emit) error {
	if err := b.hold(cells, 0, cells.Len); err != nil {
		return err
	}
	enough := min(bandCells, b.run.Allowance/int(b.cellBytes))
	if b.cells.Len-b.done < enough {
		return nil
	}
	last := b.cells.Len - 1
	ready := sort.Search(b.cells.Len, func(j int) bool { return !b.isBeyond(&b.cells, last, &b.cells, j) })
	// Halos are worked on too, so a band must outweigh them for the cost to stay linear.
	if ready-b.done < max(enough, b.cells.Len/2, 1) {
		return nil
	}
	if err := b.finish(ready, emit); err != nil {
		return err
	}
	spent := b.countBehind(&b.cells, &b.cells, ready)
	b.spare.Reset(len(b.cells.Cols))
	b.spare.Append(&b.cells, spent, b.cells.Len)
	b.cells, b.spare, b.done = b.spare, b.cells, ready-spent
	return nil
}

// finish emits the results of the waiting cells before end.
func (b *band) finish(end int, emit exec.Emit) error {
	if end == b.done {
		return nil
	}
	for k, key := range b.keys {
		b.coordinates[k] = b.cells.Cols[key].Ints
	}
	t := task{cells: &b.cells, coordinates: b.coordinates, reach: b.reach, from: b.done, to: end}
	if err := b.solveSimple(t); err != nil {
		return err
	}
	b.out.Len = end - b.done
	for d := range b.rank {
		b.out.Cols[d] = b.cells.Cols[d].Slice(b.done, end)
	}
	simple := b.simple
	for i, a := range b.aggregates {
		var err error
		switch result := &b.out.Cols[b.rank+i]; {
		case a.Simple():
			*result, simple = simple[0], simple[1:]
		case !a.JoinsTexts():
			*result, err = b.walker.solve(t, a)
		}
		if err != nil {
			return err
		}
	}
	if b.aggregates.JoinsTexts() {
		return b.emitWithTexts(t, emit)
	}
	return exec.EmitAll(&b.out, &b.view, emit)
}

// emitWithTexts emits b.out a piece at a time, with the results that it lacks: those of the aggregates that join strings.
func (b *band) emitWithTexts(t task, emit exec.Emit) error {
	var joining agg.List
	var columns []int
	for i, a := range b.aggregates {
		if a.JoinsTexts() {
			joining, columns = append(joining, a), append(columns, b.rank+i)
		}
	}
	var piece chunk.Batch
	emitted := 0
	return b.walker.joinTexts(t, joining, func(texts *chunk.Batch) error {
		piece.View(&b.out, emitted, emitted+texts.Len)
		emitted += texts.Len
		for i, column := range columns {
			piece.Cols[column] = texts.Cols[i]
		}
		return exec.EmitAll(&piece, &b.view, emit)
	})
}

// solveSimple sets b.simple: on a grid if the cells are dense enough, and otherwise by a tree.
func (b *band) solveSimple(t task) error {
	if len(b.simple) == 0 {
		return nil
	}
	if isSolved, err := b.grid.solve(t, b.simple); isSolved || err != nil {
		return err
	}
	return b.tree.solve(t, b.simple)
}

// task asks for the results of cells from to to-1, whose windows hold no cells but these.
type task struct {
	cells *chunk.Batch
	// coordinates has the cells' keys, by which they are sorted.
	coordinates [][]int64
	reach       []Reach
	from, to    int
}
