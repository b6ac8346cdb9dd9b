package stages

import (
	"arrayd/afl/internal/bind"
	"arrayd/afl/internal/core"
	"arrayd/afl/internal/plan"
	"arrayd/afl/internal/syntax"
	"arrayd/internal/region"
)

// Scattered is a stand-in for cells that only the server has, and that it may send out for tasks to share.
type Scattered struct {
	plan.Node
	Cells int64
}

// PlaceStates is [bind.Placer] for the states of a view's core, which call makes. Unless the
// placement is staged, the caller is to make them itself. P may be nil.
func (p *Planner) PlaceStates(b *bind.Binder, engine string, call syntax.Node, c core.Core) (bind.Placement, error) {
	if _, err := p.Placer(engine); err != nil || p == nil {
		return bind.Placement{}, err
	}
	return placer{Planner: p, engine: engine, core: c}.Place(b, call)
}

// statesOf returns the states of a core that has been cut.
func (j *job) statesOf(o *operand, c core.Core) plan.Node {
	shape, head := plan.Rows{Result: c.Traits().Shape}, o.operands[0].piece
	if head == nil || c.Traits().Ordered {
		return shape // which has no stages, and so is not used
	}
	if c.Traits().Bulky { // to merge a histogram's states would cost as much as to make them, so each task makes all of a chromosome's
		p := byRegions(0, region.Chr)(cutter{j.sizing}, o)
		p.gives = viewStates
		return gathered{job: j, piece: p, model: shape}
	}
	p := head.under(o, lost)
	p.gives = viewStates
	return c.Merge(gathered{job: j, piece: p, model: shape})
}

func bindViewStates(b *bind.Binder, call *syntax.Call) (plan.Node, error) {
	head, err := b.Array(call.Args[0])
	if err != nil {
		return nil, err
	}
	c, err := core.Of(call.Name, head, func(input plan.Node) (plan.Node, error) {
		over := b.Fork()
		over.StandIn(call.Args[0], input)
		return over.Array(call)
	})
	if err != nil {
		return nil, err
	}
	return c.Partial(head)
}
