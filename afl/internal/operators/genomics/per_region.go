package genomics

import (
	"cmp"
	"slices"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
)

// effect is what an operator does to a region.
type effect uint8

const (
	// keeps leaves it as it is, or drops it.
	keeps effect = iota
	// pairs repeats it, once for each of some regions of B, whose columns it gains.
	pairs
	// moves gives it other ends, perhaps several times.
	moves
)

// perRegion is the node of the operators that turn each region of A, by itself, into any
// number on the same chromosome. Their results start with A's columns.
type perRegion struct {
	label string
	shape plan.Shape
	a     operand
	// b is pooled. Its node is nil if there is none.
	b       operand
	options interval.Options
	effect  effect
	// rule says which overlaps count. The finder must apply it.
	rule overlapRule
	// orientation gives the distance of a pair its sign.
	orientation interval.Orientation
	// optional means that a pair may lack its partner.
	optional bool
	// reads is the columns of A that find needs, beyond the ends and what options implies.
	reads []int
	find  finder
	// newFind, if set, gives each worker a find of its own.
	newFind func() finder
	// makes is the columns of the result that find computes, in [found.made], and bReads the columns of B that it needs for them.
	makes, bReads []int
	// landmarks is the attributes of A that follow when a region moves.
	landmarks landmarks

	// margin is how far from a region of A those of B matter. It may be anyDistance.
	margin int64
	// growth is how far beyond a region's own ends it may move, or anyDistance.
	growth int64
	// late is conditions on attributes that an operand has too: see [planLate].
	late []where.Condition
}

// withLandmarks returns an operator that moves regions, with A's landmarks kept at their bases.
func (n perRegion) withLandmarks(c *bind.Call) perRegion {
	n.landmarks = findLandmarks(c, n.a, plan.Span(region.Rank, n.a.width()))
	n.shape = n.landmarks.adjust(n.shape)
	return n
}

// A finder adds to out what becomes of some regions of A, from the given one on. It stops
// once out is full, and returns the first region that it has not dealt with.
type finder func(a probes, from int, b *loaded, out *found) (next int, err error)

// probes is regions of A that lie within one pile of the pooled operand, or within none.
type probes struct {
	interval.Regions
	cells *chunk.Batch
	// onLine is the same regions as the pile's index must be asked for them: on its layout's line, and widened by any margin.
	onLine interval.Regions
	// bounds keeps a search at any distance to each region's own chromosome.
	bounds interval.Bounds
}

func (n perRegion) Shape() plan.Shape { return n.shape }

func (n perRegion) CanOrder(order exec.Order) bool {
	return isRowMajor(order) && (n.effect != keeps || plan.CanOrder(n.a.node, order))
}

func (n perRegion) stranded() bool {
	return n.options.Strands != interval.AnyStrand || slices.Contains(n.reads, region.Strand)
}

func (n perRegion) Plan(want plan.Request) *plan.Step {
	if late := n.late; late != nil {
		n.late = nil
		return planLate(want, late, n, n.withEarly(late))
	}
	if n.effect == keeps {
		return n.planRegions(want.Columns, want.Order, false)
	}
	after := arrange(want, n.effect == pairs)
	order := after.order
	if after.sort {
		order = exec.Order{}
		if after.order.Whole >= byChromosome && plan.CanOrder(n.a.node, wholeChromosomes) {
			order, after.runDims = wholeChromosomes, byChromosome
		}
	}
	return after.apply(n.planRegions(after.columns, order, after.number))
}

// planRegions plans the given columns in an order that A's cells can pass on. If numbered,
// regions at the same place come in the row-major order of those they were made from.
func (n perRegion) planRegions(columns plan.ColumnSet, order exec.Order, numbered bool) *plan.Step {
	reads := columns[:n.a.width()].With(n.reads...).With(n.rule.ownBlocks.columns...).With(n.landmarks.only(columns).columns()...)
	if n.stranded() {
		reads.Add(region.Strand)
	}
	inputOrder, chromosomeMajor := order, exec.By(region.Chr)
	switch {
	case numbered:
		inputOrder = exec.RowMajor(region.Rank).Grouped(order.Whole)
		chromosomeMajor = exec.By(region.Chr, region.Sid, region.Left, region.Right, region.Strand, region.X)
	case len(order.Keys) > 0:
		inputOrder.Keys = exec.RowMajor(min(max(len(order.Keys), byChromosome), region.Rank)).Keys
	}
	regroup := len(inputOrder.Keys) == 0
	// A's names can be judged only once all of B's are known, so the stage watches them, and not the input.
	a := n.a
	a.saw = nil
	input := a.input(reads, inputOrder)
	if n.b.node == nil {
		return plan.Over(n.label, input, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
			return in.Through(func() exec.Stage { return n.newStage(r, n.newFound(columns, numbered), nil, regroup) }), nil
		})
	}

	const foundBytes = 32
	b := pooling{operand: n.b, Options: n.options, columns: n.partnerColumns(columns).With(n.bReads...), scratch: foundBytes, blocks: n.rule.partnerBlocks}
	step := &plan.Step{Label: n.label, Inputs: []*plan.Step{input, b.plan()}}
	step.Start = func(r *exec.Run) (exec.Stream, error) {
		in, all, err := n.openOperands(r, step, b, func(order exec.Order) *plan.Step { return a.input(reads, order) }, inputOrder, chromosomeMajor)
		if err != nil {
			return exec.Stream{}, err
		}
		out := all.serving(in.Through(func() exec.Stage { return n.newStage(r, n.newFound(columns, numbered), all, regroup) }))
		if all.onDisk && len(order.Keys) > 0 {
			return r.Sort(out, order)
		}
		return out, nil
	}
	return step
}

// openOperands opens A and pools B. A comes first, since if it proves small, only B's regions near it are needed.
// Otherwise A may be holding memory that B needs more, and is then closed, and planned again afterwards.
// If B must stay on disk, A comes by chromosome, since two sorts cost less than loading B again for every sample.
func (n perRegion) openOperands(r *exec.Run, step *plan.Step, b pooling, planA func(exec.Order) *plan.Step, order, chromosomeMajor exec.Order) (in exec.Stream, all *pooled, err error) {
	if in, err = step.Inputs[0].Open(r); err != nil {
		return in, nil, err
	}
	in, few, err := peek(r, in, fewBeside(n.b))
	if err != nil {
		return in, nil, err
	}
	if few != nil {
		all, err = b.open(r, step.Replan(1, b.planSome(n.b.near(few, n.margin))), nil)
		if err == nil && all.onDisk {
			in, err = r.Sort(in, chromosomeMajor)
		}
		return in, all, err
	}
	closed := false
	all, err = b.open(r, step.Inputs[1], func() {
		in.Close()
		closed = true
	})
	if err != nil || !closed {
		return in, all, err
	}
	if all.onDisk {
		order = chromosomeMajor
	}
	in, err = step.Replan(0, planA(order)).Open(r)
	return in, all, err
}

// newStage returns one worker's stage. With regroup it may reorder a batch's cells, so that fewer runs are on one pile.
func (n perRegion) newStage(r *exec.Run, out *found, all *pooled, regroup bool) exec.Stage {
	load := func(int64) (*loaded, error) { return nil, nil }
	cuts := splitter{dims: []int{region.Chr}, regroup: regroup, end: func(b *chunk.Batch, _ int) int { return b.Len }}
	if all != nil {
		load, cuts.end = all.newLoader(), all.runEnd
	}
	if n.rule.judges() {
		out.matcher = n.rule.newMatcher(r)
	}
	if n.newFind != nil {
		n.find = n.newFind()
	}
	var flat flattener
	var placer placer
	stranded, watch := n.stranded(), n.a.newNameWatcher()
	onPile := func(in *chunk.Batch, emit exec.Emit) error {
		b, err := load(in.Cols[region.Chr].Int(0))
		a := probes{Regions: flat.regions(in, stranded), cells: in}
		switch {
		case b == nil:
		case n.margin == anyDistance:
			a.onLine, a.bounds = placer.place(&b.layout, a, 0), placer.bounds(&b.layout, in)
		default:
			a.onLine = placer.place(&b.layout, a, n.margin)
		}
		for from := 0; err == nil && from < in.Len; {
			if from, err = n.find(a, from, b, out); err == nil {
				err = cmp.Or(out.flush(a, b, emit), r.Err())
			}
		}
		return err
	}
	return func(in *chunk.Batch, emit exec.Emit) error {
		watch(in)
		return cuts.split(in, func(run *chunk.Batch) error { return onPile(run, emit) })
	}
}
