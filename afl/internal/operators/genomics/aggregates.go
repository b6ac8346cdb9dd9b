package genomics

import (
	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/chunk"
	"arrayd/internal/budget"
)

// bindAggregates binds aggregates over some regions, and returns the regions with all that the aggregates read.
func bindAggregates(c *bind.Call, a operand, calls []syntax.Node) (operand, agg.List, error) {
	a = a.forAggregates()
	cells := c.Extend(a.shape())
	aggregates, err := agg.BindAll(c, cells, calls)
	return a.over(cells.Over(a.node)), aggregates, err
}

// aggregator computes the wanted ones of some aggregates, within the budget, for one worker.
type aggregator struct {
	*agg.Set
	operator string
	memory   *budget.Budget
	// stateBytes is what a group takes if its state does not grow. The caller accounts for that.
	stateBytes int
	// places has each aggregate's place among the wanted, or -1.
	places  []int
	results []chunk.Vector
}

func newAggregator(r *exec.Run, operator string, all agg.List, wanted plan.ColumnSet) *aggregator {
	list, places := all.Wanted(wanted, 0)
	return &aggregator{
		Set: list.NewSet(), operator: operator, memory: r.Memory.Share(), stateBytes: 8 * list.Width(),
		places: places, results: make([]chunk.Vector, len(list)),
	}
}

func (a *aggregator) add(groups []int32, columns []chunk.Vector) error {
	a.Add(agg.ByID(groups), columns)
	return insistUpTo(a.memory, a.Bytes()-a.Len()*a.stateBytes, a.operator, "the values that its aggregates keep")
}

// finish sets dst[i] to the results of aggregate i, if it is wanted.
func (a *aggregator) finish(dst []chunk.Vector) error {
	err := a.Finish(a.results)
	for i, place := range a.places {
		if place >= 0 {
			dst[i] = a.results[place]
		}
	}
	return err
}
