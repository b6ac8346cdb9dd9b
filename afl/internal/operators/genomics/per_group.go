package genomics

import (
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

// This file gives by: to every operator that pools samples. None of them need know of groups, since all
// keep chromosomes apart. So each group gets chromosomes of its own: on the way in, the group's number is
// folded into the high bits of chr, and on the way out it becomes the sid. One pass then serves any number of groups.

// groupShift is the bits that a folded chr keeps for the chromosome.
const groupShift = 32

// pooler returns an operator's node over some regions, all of which it pools as sample 1.
// Groups is nil unless their chromosomes are folded.
type pooler func(a operand, groups *sampleGroups) plan.Node

// bindPooling binds by: for an operator that pools the samples of a, and returns the call's node.
func bindPooling(c *bind.Call, a operand, pool pooler) (plan.Node, error) {
	if c.Keyword("by") == nil {
		declareNewSamples(c, a, 1)
		return pool(a, nil), nil
	}
	samples, err := a.tree.Samples(bind.Sid)
	if err != nil {
		return nil, err
	}
	grouping, err := bindGroups(c, a.tree, samples)
	if err != nil {
		return nil, err
	}
	declareGroups(c, a)
	if _, sweeps := c.Traits.Division.(traits.Sweep); sweeps {
		c.Traits.Division = traits.ByKey{Keys: []int{region.Chr}}
	}
	c.Traits.Decomposes = false // A new sample may renumber the groups, so no state would stay true.
	return perGroup{a: a, grouping: grouping, pool: pool, shape: pool(a, nil).Shape()}, nil
}

// perGroup is the node of an operator that pools each group of samples apart.
type perGroup struct {
	shape    plan.Shape
	a        operand
	grouping grouping
	pool     pooler
}

func (n perGroup) Shape() plan.Shape { return n.shape }

func (n perGroup) CanOrder(order exec.Order) bool { return isRowMajor(order) }

func (n perGroup) Push(c where.Condition) (plan.Node, bool) {
	if c.Column != region.Chr {
		return nil, false
	}
	n.a = n.a.where(c)
	return n, true
}

func (n perGroup) Plan(want plan.Request) *plan.Step {
	// The groups are filled in as the step starts, which is before any cell is folded.
	groups := new(sampleGroups)
	folded := n.a.over(foldedGroups{n.a, groups})
	folded.labels, folded.saw = nil, nil

	inner := plan.Request{Columns: want.Columns.With(region.Chr), Order: want.Order}
	if len(want.Order.Keys) > 0 { // Within sample 1, the order of folded chromosomes is that of groups and then chromosomes.
		inner.Order = exec.RowMajor(max(len(want.Order.Keys), byChromosome)).Grouped(want.Order.Whole)
	}
	input := plan.Input(n.pool(folded, groups), inner)
	step := &plan.Step{Label: "by " + strings.Join(n.grouping.names, ", "), Inputs: append([]*plan.Step{input}, n.grouping.plan()...)}
	step.Start = func(r *exec.Run) (exec.Stream, error) {
		found, err := n.grouping.find(r, step.Inputs[1:])
		if err != nil {
			return exec.Stream{}, err
		}
		*groups = *found
		in, err := input.Open(r)
		return in.Through(newUnfolder), err
	}
	return step
}

// foldedGroups is the node of regions whose chr has their sample's group folded in.
type foldedGroups struct {
	a      operand
	groups *sampleGroups
}

func (n foldedGroups) Shape() plan.Shape {
	shape := n.a.shape().Clone()
	shape.Columns[region.Chr] = plan.Dimension(shape.Columns[region.Chr].Name, 0, array.MaxCoordinate)
	return shape
}

// CanOrder knows that all of a sample is in one group, so its regions stay in order.
func (n foldedGroups) CanOrder(order exec.Order) bool {
	return isRowMajor(order) && plan.CanOrder(n.a.node, order)
}

func (n foldedGroups) Plan(want plan.Request) *plan.Step {
	return plan.Streaming("give each group its own chromosomes", n.a.input(want.Columns.With(region.Sid), want.Order), func() exec.Stage {
		var out chunk.Batch
		var folded chunk.Vector
		return func(in *chunk.Batch, emit exec.Emit) error {
			sids, chrs := &in.Cols[region.Sid], &in.Cols[region.Chr]
			if !allWithin(chrs.Ints, 1<<groupShift-1) {
				return sqlerr.New(sqlerr.OutOfBounds, "%s: with by:, chromosomes must be numbered from 0 to %d", n.a.operator, 1<<groupShift-1)
			}
			folded.Reset(array.Int64, max(len(sids.Ints), len(chrs.Ints)))
			folded.Const = sids.Const && chrs.Const
			for from, to := range runsOf(in, region.Sid) {
				group := n.groups.groupOf(sids.Int(from)) << groupShift
				for i := from; i < min(to, len(folded.Ints)); i++ {
					folded.Ints[i] = group | chrs.Int(i)
				}
			}
			out.Len, out.Cols = in.Len, append(out.Cols[:0], in.Cols...)
			out.Cols[region.Chr] = folded
			return emit(&out)
		}
	})
}

func newUnfolder() exec.Stage {
	var out chunk.Batch
	var sids, chrs chunk.Vector
	return func(in *chunk.Batch, emit exec.Emit) error {
		folded := &in.Cols[region.Chr]
		sids.Reset(array.Int64, len(folded.Ints))
		chrs.Reset(array.Int64, len(folded.Ints))
		sids.Const, chrs.Const = folded.Const, folded.Const
		for i, both := range folded.Ints {
			sids.Ints[i], chrs.Ints[i] = both>>groupShift, both&(1<<groupShift-1)
		}
		out.Len, out.Cols = in.Len, append(out.Cols[:0], in.Cols...)
		out.Cols[region.Sid], out.Cols[region.Chr] = sids, chrs
		return emit(&out)
	}
}
