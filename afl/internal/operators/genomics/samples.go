package genomics

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/chunk/where"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "samples(array [, metadata], predicate)",
		Help: "Keeps the cells of the samples whose metadata satisfy the predicate. Names with spaces go in double quotes. " +
			"A comparison holds if any of a name's values does, and against a number it is numeric. " +
			"A sample without the name fails every comparison, and passes 'name is null'. " + ownMetadataHelp,
		Example: "samples(example(peaks), cell = 'HepG2')",
		Traits:  traits.Divided(traits.CellByCell{ProbesOthers: true}, traits.Cost{Nanos: 2}).WithSamples(traits.First),
		Bind:    bindSamples,
	})
}

type samples struct {
	label     string
	input     plan.Node
	sid       int
	criterion *criterion
}

func bindSamples(c *bind.Call) (plan.Node, error) {
	if err := c.Arity(2, 3); err != nil {
		return nil, err
	}
	input, sid, all, err := bindSamplesOn(c, c.Args[0])
	if err != nil {
		return nil, err
	}
	md, err := bindSecondAsMetadata(c, input, all, len(c.Args) == 3)
	if err != nil {
		return nil, err
	}
	predicate := c.Args[len(c.Args)-1]
	c.SetSamples(func() (bind.Samples, error) {
		chosen, metadata := all, c.Written().Args[1]
		chosen.Roster = callOf(c, c.Syntax.Name, all.Roster, metadata, predicate)
		if chosen.Metadata == nil { // From here on it is known whose samples they are.
			chosen.Metadata = metadata
		}
		return chosen, nil
	})
	criterion, err := bindCriterion(c, md, predicate)
	return samples{label: "samples " + predicate.String(), input: input.Node, sid: sid, criterion: criterion}, err
}

func (n samples) Shape() plan.Shape { return n.input.Shape() }

func (n samples) CanOrder(order exec.Order) bool { return plan.CanOrder(n.input, order) }

func (n samples) Push(c where.Condition) (_ plan.Node, ok bool) {
	n.input, ok = plan.Push(n.input, c)
	return n, ok
}

// Plan plans the input again once the samples are known, so that storage skips the others.
func (n samples) Plan(want plan.Request) *plan.Step {
	lookups := n.criterion.plan()
	provisional := plan.Input(n.input, plan.Request{Columns: want.Columns.With(n.sid), Order: want.Order})
	step := &plan.Step{Label: n.label, Inputs: append([]*plan.Step{provisional}, lookups...)}
	step.Start = func(r *exec.Run) (exec.Stream, error) {
		chosen, err := n.criterion.evaluate(r, lookups)
		if err != nil {
			return exec.Stream{}, err
		}
		return step.Replan(0, plan.Input(plan.Where(n.input, chosen.condition(n.sid)), want)).Open(r)
	}
	return step
}
