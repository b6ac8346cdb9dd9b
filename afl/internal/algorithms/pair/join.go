package pair

import (
	"math"
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/reuse"
)

// Join pairs the cells of two arrays that are equal on their keys; with no keys, all of them.
// A key that is null or NaN equals nothing. Its batches have the left's columns and then the right's.
//
// If the right fits in memory it is indexed, and the left streams past it. Otherwise both
// are sorted by their keys and merged.
type Join struct {
	Left, Right Side
	// FirstOnly pairs a left cell with at most one right cell.
	FirstOnly bool

	// Overlap and Residual, if set, are further conditions on a pair. With either, the right cannot be outer.
	// The residual reads the columns of the join's batches.
	Overlap  *Overlap
	Residual *expr.Expr
	// Keeps, if set, gives some of the left's cells once each, in place of the pairs. Then no side is outer.
	Keeps Keeps
}

// Side is one input of a [Join].
type Side struct {
	Node plan.Node
	Keys []int
	// Outer keeps the cells that have no partner, beside nulls.
	Outer bool
}

// Width returns the number of columns in the join's batches.
func (j Join) Width() int {
	return len(j.Left.Node.Shape().Columns) + len(j.Right.Node.Shape().Columns)
}

// Plan returns the step that gives the wanted columns of the pairs. If want has an order,
// the left must be able to give leftOrder, and pairs that follow leftOrder and then the
// right's row-major order must be in want's.
func (j Join) Plan(label string, want plan.Request, leftOrder exec.Order) *plan.Step {
	split := len(j.Left.Node.Shape().Columns)
	left, right := j.Left.ready(want.Columns[:split]), j.Right.ready(want.Columns[split:])
	j.addConditions(&left, &right)
	rightWant := plan.Request{Columns: right.read}
	if len(want.Order.Keys) > len(leftOrder.Keys) || j.FirstOnly {
		rightWant.Order = exec.RowMajor(j.Right.Node.Shape().Rank)
	}
	inputs := []*plan.Step{plan.Input(j.Left.Node, plan.Request{Columns: left.read, Order: leftOrder}), plan.Input(j.Right.Node, rightWant)}
	method := "merge"
	step := plan.OverAll(label, inputs, func(r *exec.Run, in []exec.Stream) (exec.Stream, error) {
		job := joinJob{run: r, left: left, right: right, firstOnly: j.FirstOnly, overlap: j.Overlap, residual: j.Residual, keeps: j.Keeps}
		job.firstOnly = job.firstOnly || j.Keeps != Pairs && j.Overlap == nil && j.Residual == nil
		job.left.cells, job.right.cells = plan.Only(in[0], left.read), plan.Only(in[1], right.read)
		if !j.Right.Outer {
			buffered, err := r.Buffer(job.right.cells)
			if err != nil {
				return exec.Stream{}, err
			}
			all, err := buffered.Gather(r, indexBytesPerCell)
			if err != nil {
				return exec.Stream{}, err
			}
			if all != nil {
				method = "hash"
				return job.probe(all, leftOrder.Whole > 0)
			}
			job.right.cells = buffered.Stream()
		}
		merged, err := job.merge()
		if err != nil || len(want.Order.Keys) == 0 {
			return merged, err
		}
		return r.Sort(merged, want.Order)
	})
	step.Note = func() string { return "method=" + method }
	return step
}

// PlanUnordered is [Join.Plan] for a consumer that takes the pairs in any order, so that either
// side may be the one that is indexed.
func (j Join) PlanUnordered(label string, columns plan.ColumnSet) *plan.Step {
	if !j.isBetterSwapped() {
		return j.Plan(label, plan.Request{Columns: columns}, exec.Order{})
	}
	split := len(j.Left.Node.Shape().Columns)
	swapped := Join{Left: j.Right, Right: j.Left, Overlap: j.Overlap.swapped()}
	if j.Residual != nil {
		swapped.Residual = j.Residual.Remap(func(c int) int { return (c + len(columns) - split) % len(columns) })
	}
	step := swapped.Plan(label+", indexing the left", plan.Request{Columns: slices.Concat(columns[split:], columns[:split])}, exec.Order{})
	split = len(columns) - split
	return plan.Picked(step, slices.Concat(plan.Span(split, len(columns)), plan.Span(0, split)))
}

// isBetterSwapped reports whether the left is the side to index. An outer side cannot be indexed.
func (j Join) isBetterSwapped() bool {
	if j.FirstOnly || j.Keeps != Pairs || j.Left.Outer {
		return false
	}
	if j.Right.Outer {
		return true
	}
	mostLeft, _ := plan.Count(j.Left.Node)
	right, isExact := plan.Count(j.Right.Node)
	return isExact && mostLeft < right/2
}

// input is a side of a join that is planned.
type input struct {
	// order is the keys, and then the start of any range.
	keys, order []exec.Key
	outer       bool
	// read is the columns that the join reads, and wanted those that it gives.
	read   plan.ColumnSet
	wanted []int
	// nulls is one cell that stands in for a missing partner.
	nulls chunk.Batch
	cells exec.Stream
}

func (s Side) ready(wanted plan.ColumnSet) input {
	in := input{keys: exec.By(s.Keys...).Keys, outer: s.Outer, read: wanted.With(s.Keys...), wanted: wanted.List()}
	in.order = in.keys
	in.nulls = chunk.Batch{Len: 1, Cols: make([]chunk.Vector, len(wanted))}
	for _, c := range in.wanted {
		in.nulls.Cols[c].SetConst(array.Value{Type: s.Node.Shape().Columns[c].Type, Null: 1})
	}
	return in
}

// matchesNothing reports whether a key of cell i is null or NaN. Such keys sort together, but = holds for none.
func (in *input) matchesNothing(b *chunk.Batch, i int) bool {
	return slices.ContainsFunc(in.keys, func(key exec.Key) bool {
		v := &b.Cols[key.Column]
		return v.IsNull(i) || v.Type.Kind() == array.FloatKind && math.IsNaN(v.Float(i))
	})
}

// joinJob is one run of a [Join].
type joinJob struct {
	run         *exec.Run
	left, right input
	firstOnly   bool
	overlap     *Overlap
	residual    *expr.Expr
	keeps       Keeps
}

// pairs collects pairs of cells of two batches, and emits them in the order given.
type pairs struct {
	job         *joinJob
	left, right *chunk.Batch
	emit        exec.Emit

	// An index of -1 is a missing partner.
	fromLeft, fromRight []int32
	// The columns of gathered are the pairs' own memory, and those of out are views.
	gathered, out chunk.Batch
	present       []int32

	// judge is nil if equal keys are all that a pair needs, and the pairs are what the join gives.
	judge *judge
}

func (j *joinJob) newPairs() *pairs {
	width := len(j.left.read) + len(j.right.read)
	return &pairs{
		job: j, judge: j.newJudge(),
		gathered: chunk.Batch{Cols: make([]chunk.Vector, width)}, out: chunk.Batch{Cols: make([]chunk.Vector, width)},
	}
}

// add pairs left cell i with right cells from to to-1.
func (p *pairs) add(i, from, to int) error {
	const worthAView = 256
	if p.job.firstOnly {
		to = from + 1
	}
	if p.judge != nil {
		return p.propose(i, from, to)
	}
	if to-from >= worthAView {
		return p.emitViews(i, from, to)
	}
	for j := from; j < to; j++ {
		p.fromLeft, p.fromRight = append(p.fromLeft, int32(i)), append(p.fromRight, int32(j))
	}
	if len(p.fromLeft) >= chunk.BatchSize {
		return p.flush()
	}
	return nil
}

// leftAlone adds a left cell that has no partner, if those are kept.
func (p *pairs) leftAlone(i int) error {
	if !p.job.left.outer || p.judge != nil { // a judge finds them when it settles
		return nil
	}
	return p.add(i, -1, 0)
}

// rightAlone is leftAlone for right cells from to to-1.
func (p *pairs) rightAlone(from, to int) error {
	if !p.job.right.outer {
		return nil
	}
	return p.add(-1, from, to)
}

func (p *pairs) emitViews(i, from, to int) error {
	if err := p.flush(); err != nil {
		return err
	}
	left, split := p.left, len(p.job.left.read)
	if i < 0 {
		left, i = &p.job.left.nulls, 0
	}
	for _, c := range p.job.left.wanted {
		p.out.Cols[c] = left.Cols[c].Slice(i, i+1)
		p.out.Cols[c].Const = true
	}
	for ; from < to; from += chunk.BatchSize {
		p.out.Len = min(to-from, chunk.BatchSize)
		for _, c := range p.job.right.wanted {
			p.out.Cols[split+c] = p.right.Cols[c].Slice(from, from+p.out.Len)
		}
		if err := p.emit(&p.out); err != nil {
			return err
		}
	}
	return nil
}

// flush emits what has been added. Call it before either batch changes.
func (p *pairs) flush() error {
	if p.judge != nil {
		if err := p.sift(); err != nil {
			return err
		}
	}
	return p.emitAdded()
}

func (p *pairs) emitAdded() error {
	p.gathered.Len = len(p.fromLeft)
	if p.gathered.Len == 0 {
		return nil
	}
	split := len(p.job.left.read)
	p.gather(p.gathered.Cols[:split], p.left, p.fromLeft, &p.job.left, p.job.right.outer)
	p.gather(p.gathered.Cols[split:], p.right, p.fromRight, &p.job.right, p.job.left.outer || p.job.keeps != Pairs)
	p.fromLeft, p.fromRight = p.fromLeft[:0], p.fromRight[:0]
	return p.emit(&p.gathered)
}

// emitOneEach emits the left's cells, each with the one partner that partners names or with none
// for -1. If all are kept, their columns pass through without being copied. It may change partners.
func (p *pairs) emitOneEach(partners []int32) error {
	if !p.job.left.outer && slices.Contains(partners, -1) {
		p.fromLeft = reuse.Resized(p.fromLeft, len(partners))
		kept := 0
		for i, partner := range partners {
			p.fromLeft[kept], partners[kept] = int32(i), partner
			kept += int(^uint32(partner) >> 31) // 1 unless partner is negative, with no branch to mispredict
		}
		p.fromLeft, p.fromRight = p.fromLeft[:kept], append(p.fromRight, partners[:kept]...)
		return p.flush()
	}
	split := len(p.job.left.read)
	p.gather(p.gathered.Cols[split:], p.right, partners, &p.job.right, p.job.left.outer)
	p.out.Len = len(partners)
	copy(p.out.Cols[split:], p.gathered.Cols[split:])
	for _, c := range p.job.left.wanted {
		p.out.Cols[c] = p.left.Cols[c]
	}
	return p.emit(&p.out)
}

func (p *pairs) gather(dst []chunk.Vector, src *chunk.Batch, indexes []int32, side *input, mayBeMissing bool) {
	if !mayBeMissing || !slices.Contains(indexes, -1) {
		for _, c := range side.wanted {
			dst[c].Gather(&src.Cols[c], indexes)
		}
		return
	}
	standIn := slices.Max(indexes)
	p.present = p.present[:0]
	for _, i := range indexes {
		if i < 0 {
			i = standIn
		}
		p.present = append(p.present, i)
	}
	for _, c := range side.wanted {
		v := &dst[c]
		switch {
		case standIn < 0:
			v.SetConst(side.nulls.Cols[c].Value(0))
			continue
		case src.Cols[c].Const:
			v.Reset(src.Cols[c].Type, 0)
			v.Append(&src.Cols[c], 0, len(indexes))
		default:
			v.Gather(&src.Cols[c], p.present)
		}
		for k, i := range indexes {
			if i < 0 {
				dst[c].SetNull(k, 0)
			}
		}
	}
}
