package group

import (
	"cmp"
	"fmt"
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/chunk/rowmajor"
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
//
// A smaller box, such as one map for the mean over all days, is a single tile, and then it is the input that is cut.
type tiling struct {
	*job
	node plan.Node
	// axes has the keys' numbers in the order of the stored dimensions, so that a tile's cells lie together.
	// The box has a side for each, and columns the input's column.
	axes, columns []int
	box           rowmajor.Box
	// A tile has one value of each axis before the one that is cut, so many of that, and all of the later ones.
	cut    int
	length int64
	// isWhole says that the box is one tile, and followsRows that its last side is the stored array's last dimension.
	isWhole, followsRows bool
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
	const usualWidth = 2 // of an average's state
	mostInTile := max(1, blocksInTile*block*usualWidth/int64(max(usualWidth, j.all.Width())))
	t.followsRows = origins[t.columns[len(t.columns)-1]] == scan.Shape().Rank-1
	switch cells := scan.Cells.Count(); {
	case !ok || groups == 0 || groups/sparsest > cells:
		return nil
	case groups < blocksInTile*block:
		// Where a row's cells share a group, a table looks it up once, and the scan can give their total.
		if !t.followsRows || groups > mostInTile || groups*int64(j.spans()) > cells {
			return nil
		}
		t.isWhole = true
		return t
	}
	t.length = min(max(groups/enoughTiles, block), mostInTile)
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
func (t *tiling) at(tile int) rowmajor.Box {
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
	if t.isWhole {
		return t.planWhole(label, order)
	}
	label = fmt.Sprintf("%s, in %d tiles, each with its own %s", label, t.count(), plan.Input(t.node, t.request(t.node, t.keys)).Innermost().Label)
	return &plan.Step{Label: label, Start: func(r *exec.Run) (exec.Stream, error) {
		tiles := exec.Stream{Parts: t.count(), NewReader: func() exec.Reader {
			states := t.newStates()
			return func(tile int, emit exec.Emit) error { return t.read(r, tile, states, emit) }
		}}
		return t.inOrder(r, tiles, order)
	}}
}

// located returns a node whose cells [boxStates] can take.
func (t *tiling) located(input plan.Node) plan.Node {
	if !t.followsRows {
		return input
	}
	return plan.WithShortcuts(input, plan.Reading{LongBatches: true, Strided: plan.Except(t.keys, t.all.Inputs())})
}

// read groups the cells of one tile.
func (t *tiling) read(r *exec.Run, tile int, states *boxStates, emit exec.Emit) error {
	box, input := t.at(tile), t.node
	for axis := range t.cut + 1 {
		input = plan.Where(input, where.Between(t.columns[axis], box[axis].Low, box[axis].High))
	}
	cells, err := plan.Input(t.located(input), t.request(t.node, t.keys)).Open(r)
	if err != nil || cells.Parts == 0 {
		return err
	}
	defer cells.Close()
	defer states.start(r, box)()
	if err := cells.Coarsen(1).NewReader()(0, states.add); err != nil {
		return err
	}
	return states.emit(emit)
}

// planWhole returns the step for a box that is one tile. Workers fold spans of the input, each into a whole box, and those are merged in order.
func (t *tiling) planWhole(label string, order exec.Order) *plan.Step {
	return plan.Over(label, plan.Input(t.located(t.node), t.request(t.node, t.keys)), func(r *exec.Run, cells exec.Stream) (exec.Stream, error) {
		spans := cells.Coarsen(t.spans()).Wrap(func(read exec.Reader) exec.Reader {
			states := t.newStates()
			return func(span int, emit exec.Emit) error {
				defer states.start(r, t.box)()
				if err := read(span, states.add); err != nil {
					return err
				}
				return emit(states.partial())
			}
		})
		total := t.newStates()
		release := total.start(r, t.box)
		err := exec.InOrder(r, spans, func() func(*chunk.Batch) *chunk.Batch { return (*chunk.Batch).Clone }, total.merge)
		groups := exec.Stream{Parts: 1, Release: release, NewReader: func() exec.Reader {
			return func(_ int, emit exec.Emit) error { return total.emit(emit) }
		}}
		if err != nil {
			groups.Close()
			return exec.Stream{}, err
		}
		return t.inOrder(r, groups, order)
	})
}

func (t *tiling) inOrder(r *exec.Run, groups exec.Stream, order exec.Order) (exec.Stream, error) {
	if slices.Equal(order.Keys, exec.By(t.axes...).Keys) && order.Whole > t.cut {
		return groups, nil
	}
	return r.Sort(groups, order)
}
