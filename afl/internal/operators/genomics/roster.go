package genomics

import (
	"maps"
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
)

// rosterHelp explains the keyword of the operators that have a roster.
const rosterHelp = "The samples are all those of the operand, even if a filter left them no region, or those that have a cell in " +
	"samples:ARRAY."

// roster lists the samples that an operand stands for, even those in which it has no region. A sample with regions
// and no metadata may be missing from it, so an operator adds those that it meets.
//
// It is one more operand of the call, after the positional ones. A view therefore follows its changes, and
// every task reads all of it: an operator that gives cells for absent samples cannot be divided by sid.
type roster struct {
	node plan.Node
	sid  int
}

// bindRoster binds the roster of an operand. The operator must list [bind.RosterKeyword] among its keywords.
func bindRoster(c *bind.Call, of operand) (roster, error) {
	node, sid, err := c.Roster(of.tree)
	return roster{node, sid}, err
}

// where returns the roster less the samples that fail a condition on sid.
func (ro roster) where(c where.Condition) roster {
	c.Column = ro.sid
	ro.node = plan.Where(ro.node, c)
	return ro
}

// plan returns the step that [roster.sids] reads. It belongs among the inputs of the operator's own.
func (ro roster) plan() *plan.Step {
	return plan.Input(ro.node, plan.Request{Columns: ro.node.Shape().Set(ro.sid)})
}

// sids runs the planned step, and returns the samples in order.
func (ro roster) sids(r *exec.Run, step *plan.Step) ([]int64, error) {
	sids := map[int64]bool{}
	err := readAll(r, step, func(b *chunk.Batch) error {
		column := &b.Cols[ro.sid]
		for from, to := range runsOf(b, ro.sid) {
			// A null holds 0, so it may share a run with sample 0.
			for from < to && column.IsNull(from) {
				from++
			}
			if from < to {
				sids[column.Int(from)] = true
			}
		}
		return nil
	})
	return slices.Sorted(maps.Keys(sids)), err
}

// sidsOf returns the samples that have a cell in an array of regions, in order.
func sidsOf(r *exec.Run, step *plan.Step) ([]int64, error) {
	return roster{sid: region.Sid}.sids(r, step)
}

// planSids plans what [sidsOf] reads.
func planSids(regions plan.Node) *plan.Step { return roster{regions, region.Sid}.plan() }

// declareNewSamples says that the call makes count samples of its own, numbered from 1, to which
// the metadata of the operand that they are made from do not apply.
func declareNewSamples(c *bind.Call, from operand, count int64) {
	c.SetSamples(func() (bind.Samples, error) {
		former, err := from.tree.Samples(bind.Sid)
		if err != nil {
			return former, err
		}
		numbers, err := syntax.Parse("build(<n:int64>[sid=1:" + integer(count).String() + "], 0)")
		return bind.Samples{Metadata: callOf(c, "metadata", numbers), Roster: numbers, Former: former.Superseded()}, err
	})
}

// callOf returns the syntax of another call, whose errors point at c.
func callOf(c *bind.Call, operator string, args ...syntax.Node) *syntax.Call {
	return &syntax.Call{Name: operator, Args: args, At: c.Syntax.At}
}
