package genomics

import (
	"fmt"
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_union(first, second)",
		Help: "Gives the samples of both, with the first's attributes. The second's attributes match by name: missing ones are null, and " +
			"extra ones are dropped. If the two have a sid in common, the second's sids are raised by the first's highest, with a notice. " +
			"Each sample keeps its metadata.",
		Example: "region_union(example(peaks), example(genes))",
		Traits:  traits.Whole,
		Bind:    bindUnion,
	})
}

type union struct {
	shape plan.Shape
	a, b  operand
	// sources has, for each column, the column of B that matches it, or -1.
	sources []int
	notify  func(string)
	// conditions apply after the samples have been numbered, which they must not affect.
	conditions []where.Condition
	// draws means that an operand has random values, and so would have other samples if it were run again.
	draws bool
}

func bindUnion(c *bind.Call) (plan.Node, error) {
	a, b, err := bindTwo(c, 2)
	if err != nil {
		return nil, err
	}
	n := union{shape: a.resultShape(a.shape().Attrs()), a: a, b: b, sources: plan.Span(0, region.Rank), notify: c.Notices.Inform}
	n.draws = slices.ContainsFunc(c.Operands(), func(operand *bind.Tree) bool { return operand.Purity() == traits.Volatile })
	c.SetSamples(func() (bind.Samples, error) {
		metadata := callOf(c, "union_meta", c.Written().Args...)
		return bind.Samples{Metadata: metadata, Roster: metadata}, nil
	})
	for d := range byChromosome {
		n.shape.Columns[d].Low = min(n.shape.Columns[d].Low, b.column(d).Low)
	}
	for i, ours := range a.shape().Attrs() {
		nullable := &n.shape.Columns[region.Rank+i].Nullable
		match := slices.IndexFunc(b.shape().Attrs(), func(theirs plan.Column) bool { return theirs.Name == ours.Name })
		if match < 0 {
			n.sources, *nullable = append(n.sources, -1), true
			continue
		}
		theirs := b.column(region.Rank + match)
		if theirs.Type != ours.Type {
			return nil, c.Errorf(c.Args[1], sqlerr.TypeMismatch, "%s is a %s in %s, but a %s in %s", ours.Name, ours.Type, a.text, theirs.Type, b.text).
				WithHint("Convert one with cast, or leave it out with project.")
		}
		c.DoubtLabels(ours, theirs)
		n.sources, *nullable = append(n.sources, region.Rank+match), ours.Nullable || theirs.Nullable
	}
	return n, nil
}

func (n union) Shape() plan.Shape { return n.shape }

// CanOrder relies on the second's samples coming after the first's, as they mostly do. Where they do not, the result is sorted.
func (n union) CanOrder(order exec.Order) bool {
	return isRowMajor(order) && len(order.Keys) <= region.Rank && plan.CanOrder(n.a.node, order) && plan.CanOrder(n.b.node, order)
}

func (n union) Push(c where.Condition) (plan.Node, bool) {
	if c.Column == region.Sid || c.Column >= region.Rank || n.draws {
		return nil, false
	}
	n.conditions = append(slices.Clip(n.conditions), c)
	return n, true
}

func (n union) Plan(want plan.Request) *plan.Step {
	reads := n.b.shape().Set()
	for _, c := range want.Columns.List() {
		if n.sources[c] >= 0 {
			reads.Add(n.sources[c])
		}
	}
	step := &plan.Step{Label: "region_union", Inputs: []*plan.Step{
		n.a.where(n.conditions...).input(want.Columns, want.Order), n.b.where(n.conditions...).input(reads, want.Order),
	}}
	switch {
	case !want.Columns[region.Sid]:
	case n.draws:
		step.Inputs = append(step.Inputs, nil, nil)
		for i := range 2 {
			step.Inputs[i], step.Inputs[2+i] = plan.Twice(step.Inputs[i])
		}
	default:
		step.Inputs = append(step.Inputs, planSids(n.a.node), planSids(n.b.node))
	}
	step.Start = func(r *exec.Run) (exec.Stream, error) {
		raise, follows, err := n.sidRaise(r, step.Inputs[2:])
		if err != nil {
			return exec.Stream{}, err
		}
		first, err := step.Inputs[0].Open(r)
		if err != nil {
			return exec.Stream{}, err
		}
		second, err := step.Inputs[1].Open(r)
		if raise != 0 {
			second = withSid(second, func(in *chunk.Batch, sids *chunk.Vector) {
				old := &in.Cols[region.Sid]
				sids.Reset(array.Int64, len(old.Ints))
				sids.Const = old.Const
				kernel.AddIntConst(sids.Ints, old.Ints, raise)
			})
		}
		// Keeping batches together, as a sort does, needs them to have the same columns.
		both := plan.Only(exec.Concat(first, second.Through(n.newMatcher)), want.Columns)
		if err == nil && !follows && len(want.Order.Keys) > 0 {
			return r.Sort(both, want.Order)
		}
		return both, err
	}
	return step
}

// sidRaise returns what to add to B's sids, given the steps that list A's and B's, if any. Follows means that B's then all come after A's.
func (n union) sidRaise(r *exec.Run, steps []*plan.Step) (raise int64, follows bool, err error) {
	if len(steps) == 0 {
		return 0, false, nil
	}
	ours, err := sidsOf(r, steps[0])
	if err != nil {
		return 0, false, err
	}
	theirs, err := sidsOf(r, steps[1])
	if err != nil {
		return 0, false, err
	}
	if raise, err = unionRaise(ours, theirs, n.a, n.b); raise != 0 {
		n.notify(fmt.Sprintf("region_union: %s and %s have a sid in common, so those of the second are raised by %d", n.a.text, n.b.text, raise))
	}
	return raise, len(ours) == 0 || len(theirs) == 0 || ours[len(ours)-1] < theirs[0]+raise, err
}

// unionRaise returns what to add to the sids of b, which are theirs, so that they differ from those of a. Both lists are in order.
func unionRaise(ours, theirs []int64, a, b operand) (int64, error) {
	if !slices.ContainsFunc(theirs, sidSet{sids: ours}.has) {
		return 0, nil
	}
	raise := ours[len(ours)-1] + 1 - min(theirs[0], 1)
	if theirs[len(theirs)-1] > array.MaxCoordinate-raise {
		return 0, sqlerr.New(sqlerr.OutOfRange, "%s: the sids of %s do not fit after those of %s", a.operator, b.text, a.text)
	}
	return raise, nil
}

// newMatcher returns a stage that gives B's cells A's columns.
func (n union) newMatcher() exec.Stage {
	out := chunk.Batch{Cols: make([]chunk.Vector, len(n.sources))}
	for c, column := range n.shape.Columns {
		out.Cols[c].SetConst(array.Value{Type: column.Type, Null: 1})
	}
	return func(in *chunk.Batch, emit exec.Emit) error {
		out.Len = in.Len
		for c, source := range n.sources {
			if source >= 0 {
				out.Cols[c] = in.Cols[source]
			}
		}
		return emit(&out)
	}
}
