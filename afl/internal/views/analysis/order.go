package analysis

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/internal/sqlerr"
)

// ReorderingJoin returns the first operator in a head that lists its results in the order of another operand than the
// one that leads to the source, or nil. The chain starts at the source.
func ReorderingJoin(chain []*bind.Tree) *bind.Tree {
	for level := 1; level < len(chain); level++ {
		if chain[level].Operands[0] != chain[level-1] {
			return chain[level]
		}
	}
	return nil
}

// checkOrder refuses an aggregate such as first if the head reorders the stream's rows. A query would take all the rows
// that pair with the array's first cell before any other, while a view must take each step's rows after the last step's.
//
// A sum of strings and the last row that wins in a redimension depend on order too, but the first release accepted them.
func (a *analyser) checkOrder() error {
	join := ReorderingJoin(a.levels[:a.o.Head+1])
	if !a.o.Streamed || !a.o.Core || join == nil {
		return nil
	}
	if core, _ := a.levels[a.o.Head+1].Decompose(plan.Storage); core.States.Positional {
		return sqlerr.At(join.Syntax.Pos(), sqlerr.Unsupported,
			"an aggregate such as first, collapse or arg_max needs the rows in their order of arrival, which a join loses when %s is on its right", a.stream.Syntax).
			WithHint("Put the stream on the left of the join.")
	}
	return nil
}
