package group

import (
	"cmp"
	"fmt"
	"slices"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/algorithms/grid"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
)

// tiling groups a stored grid whose groups are many and fill a box, such as a mean for each month, latitude and
// longitude. Cutting the input into spans would give each span a state for nearly every group, all to be sorted and merged.
// So it cuts the box of groups instead, into tiles:
//
//	tile 0     January, rows 0 to 99       reads   time in {0..30, 365..395, ...} and lat in {0..99}
//	tile 1     January, rows 100 to 199            time in {0..30, 365..395, ...} and lat in {100..199}
//
// A worker scans just the cells of its tile, finds each one's state by arithmetic, and emits finished groups.
// Nothing is merged or kept, so the memory is one tile for each worker however many groups there are.
type tiling struct {
	*job
	node plan.Node
	// axes has the keys' numbers in the order of the stored dimensions, so that a tile's cells lie together.
	// The box has a side for each, and columns the input's column.
	axes, columns []int
	box           grid.Box
	// A tile has one value of each axis before the one that is cut, so many of that, and all of the later ones.
	cut    int
	length int64
}

// tile returns the tiling of a job, or nil if it does not suit one.
func (j *job) tile(input plan.Node) *tiling {
	// A tile reads enough of each step along the stored array's first dimension to waste little of the blocks at its edges.
	const blocksInTile, enoughTiles, sparsest = 4, 16, 4
	scan, origins := plan.ScanBeneath(input)
	if scan == nil || j.scattered || len(j.keys) == 0 || len(j.dims) < len(j.keys) || !j.all.Simple() ||
		slices.ContainsFunc(j.keys, func(key int) bool { return origins[key] < 0 }) {
		return nil
	}
	t := &tiling{job: j, node: input, axes: plan.Span(0, len(j.keys))}
	slices.SortStableFunc(t.axes, func(a, b int) int { return cmp.Compare(origins[j.keys[a]], origins[j.keys[b]]) })
	for _, k := range t.axes {
		t.columns, t.box = append(t.columns, j.keys[k]), append(t.box, where.Range[int64]{Low: j.dims[k].Low, High: j.dims[k].High})
	}
	block := int64(scan.Table.BlockCells())
	groups, ok := t.box.Volume()
	if !ok || groups < blocksInTile*block || groups/sparsest > scan.Cells.Count() {
		return nil
	}
	const usualWidth = 2 // of an average's state
	t.length = min(max(groups/enoughTiles, block), max(1, blocksInTile*block*usualWidth/int64(max(usualWidth, j.all.Width()))))
	for t.cut = len(t.box) - 1; t.cut > 0 && t.side(t.cut) <= t.length; t.cut-- {
		t.length /= t.side(t.cut)
	}
	if chunks, column := scan.Table.ChunkLengths(), t.columns[t.cut]; column < j.input.Rank && chunks != nil {
		if inChunk := chunks[origins[column]]; inChunk <= uint64(2*t.length) {
			t.length = max(1, t.length/int64(inChunk)) * int64(inChunk)
		}
	}
	return t
}

func (t *tiling) side(axis int) int64 { return t.box[axis].High - t.box[axis].Low + 1 }

// cuts returns the number of tiles along the axis that is cut.
func (t *tiling) cuts() int64 { return (t.side(t.cut) + t.length - 1) / t.length }

func (t *tiling) count() int {
	leading, _ := t.box[:t.cut].Volume()
	return int(leading * t.cuts())
}

// at returns the box of a tile.
func (t *tiling) at(tile int) grid.Box {
	box, rest := slices.Clone(t.box), int64(tile)/t.cuts()
	box[t.cut].Low += int64(tile) % t.cuts() * t.length
	box[t.cut].High = min(box[t.cut].High, box[t.cut].Low+t.length-1)
	for axis := t.cut - 1; axis >= 0; axis-- {
		box[axis].Low += rest % t.side(axis)
		box[axis].High, rest = box[axis].Low, rest/t.side(axis)
	}
	return box
}

// plan returns the step that gives the groups in an order on the keys.
func (t *tiling) plan(label string, order exec.Order) *plan.Step {
	want := t.request(t.node, t.keys)
	label = fmt.Sprintf("%s, in %d tiles, each with its own %s", label, t.count(), plan.Input(t.node, want).Innermost().Label)
	return &plan.Step{Label: label, Start: func(r *exec.Run) (exec.Stream, error) {
		tiles := exec.Stream{Parts: t.count(), NewReader: func() exec.Reader {
			return (&tileReader{tiling: t, run: r, want: want, states: t.all.NewSet()}).read
		}}
		if slices.Equal(order.Keys, exec.By(t.axes...).Keys) && order.Whole > t.cut {
			return tiles, nil
		}
		return r.Sort(tiles, order)
	}}
}

// tileReader is one worker's share of a tiling.
type tileReader struct {
	*tiling
	run  *exec.Run
	want plan.Request

	states *agg.Set
	// occupied has 1 for each of the tile's groups that has a cell.
	occupied []byte
	locator  grid.Locator
	ids      []int32
}

func (t *tileReader) read(tile int, emit exec.Emit) error {
	box, input := t.at(tile), t.node
	for axis := range t.cut + 1 {
		input = plan.Where(input, where.Between(t.columns[axis], box[axis].Low, box[axis].High))
	}
	cells, err := plan.Input(input, t.want).Open(t.run)
	if err != nil || cells.Parts == 0 {
		return err
	}
	defer cells.Close()
	groups, _ := box.Volume()
	t.states.Reset(int(groups))
	t.occupied = resized(t.occupied, int(groups))
	clear(t.occupied)
	bytes := int64(t.states.Bytes())
	t.run.Memory.Take(bytes)
	defer t.run.Memory.Give(bytes)

	if err := cells.Coarsen(1).NewReader()(0, func(b *chunk.Batch) error {
		t.states.Add(t.occupy(t.locator.Locate(box, t.columns, b), b.Len), b.Cols)
		return nil
	}); err != nil {
		return err
	}
	return t.emit(box, emit)
}

var ones = slices.Repeat([]byte{1}, chunk.BatchSize)

// occupy returns the groups of n cells, and notes that those are not empty.
func (t *tileReader) occupy(offsets grid.Offsets, n int) agg.Groups {
	first := int(offsets.First)
	switch {
	case offsets.Each != nil:
		t.ids = resized(t.ids, n)
		for i, offset := range offsets.Each {
			t.ids[i], t.occupied[offset] = int32(offset), 1
		}
		return agg.ByID(t.ids)
	case offsets.Consecutive:
		for rest := t.occupied[first : first+n]; len(rest) > 0; {
			rest = rest[copy(rest, ones):]
		}
		return agg.Each(first, n)
	}
	t.occupied[first] = 1
	return agg.One(first, n)
}

// emit gives the groups that are not empty.
func (t *tileReader) emit(box grid.Box, emit exec.Emit) error {
	results := make([]chunk.Vector, len(t.all))
	if t.unfinished {
		results = make([]chunk.Vector, t.all.Width())
		t.states.States(results)
	} else if err := t.states.Finish(results); err != nil {
		return err
	}
	sides := make([]grid.Axis, len(box))
	for axis, side := range box {
		sides[axis] = grid.Axis{side}
	}
	keys := len(box)
	out := chunk.Batch{Cols: make([]chunk.Vector, keys+len(results))}
	done := 0
	keep := plan.Keep(slices.Repeat([]bool{true}, len(out.Cols)), func(b *chunk.Batch) ([]int32, error) {
		t.ids = t.ids[:0]
		for i, isOccupied := range t.occupied[done : done+b.Len] {
			if isOccupied != 0 {
				t.ids = append(t.ids, int32(i))
			}
		}
		return t.ids, nil
	})
	return grid.Stream(sides, slices.Repeat([]bool{true}, keys), 0).Coarsen(1).NewReader()(0, func(places *chunk.Batch) error {
		defer func() { done += places.Len }()
		out.Len = places.Len
		for axis, key := range t.axes {
			out.Cols[key] = places.Cols[axis]
		}
		for i := range results {
			out.Cols[keys+i] = results[i].Slice(done, done+out.Len)
		}
		return keep(&out, emit)
	})
}
