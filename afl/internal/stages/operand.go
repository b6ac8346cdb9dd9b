package stages

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
)

// operand is a level of a bound statement, with what the planner has worked out about it.
// Its Node is how the server alone would compute it.
type operand struct {
	*bind.Tree
	operands []*operand
	// cells estimates how many cells it gives, and work the seconds that this operator alone takes on one core.
	cells, work float64

	// piece is set if tasks can compute the cells, and states if they can only compute its partial states.
	piece, states *piece
}

func newOperand(tree *bind.Tree) *operand {
	o := &operand{Tree: tree}
	for _, inner := range tree.Operands {
		o.operands = append(o.operands, newOperand(inner))
	}
	return o
}

func (o *operand) shape() plan.Shape { return o.Node.Shape() }

// scan returns what o reads if it is the name of a stored array or stands for a scan, or else nil.
func (o *operand) scan() *plan.Scan {
	if scan, ok := o.Node.(*plan.Scan); ok && len(o.operands) == 0 {
		return scan
	}
	return nil
}

// each calls f for o and all operands within it.
func (o *operand) each(f func(*operand)) {
	f(o)
	for _, inner := range o.operands {
		inner.each(f)
	}
}
