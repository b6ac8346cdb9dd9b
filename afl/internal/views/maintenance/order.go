package maintenance

import (
	"fmt"
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/internal/notice"
	"arrayd/internal/sqlerr"
)

// CheckOrder objects to a new view whose result depends on the order of its rows, if the stream is on the right of a join.
// A query takes all the rows that pair with the array's first cell before any other, while a view must take each step's
// rows after the last step's.
//
// An aggregate such as first is refused. A sum of strings and a redimension get only a notice: the first release accepted
// them, and their result is right wherever each group's rows pair with one cell of the array.
func (reader *Reader) CheckOrder(o *catalogue.Object, notices *notice.Log) error {
	if !o.Streamed {
		return nil
	}
	v, err := reader.bindView(o)
	if err != nil {
		return err
	}
	chain := v.boundHead.Chain(o.Levels[0])
	join := reorderingJoin(chain)
	// Rows that are kept with the coordinates of both sides, as cross_join gives them, are read in the query's order.
	keepsRows := !o.Core || o.Range > 0
	if join == nil || keepsRows && !slices.ContainsFunc(chain, numbersRows) {
		return nil
	}
	if depends, err := v.dependsOnOrder(); err != nil || !depends {
		return err
	}
	const advice = "Put the stream on the left of the join."
	needsOrder := fmt.Sprintf("needs the rows in their order of arrival, which a join loses when %s is on its right", o.Levels[0])
	if o.Core && v.core.States.Positional {
		return sqlerr.At(join.Syntax.Pos(), sqlerr.Unsupported, "an aggregate such as first, collapse or arg_max %s", needsOrder).WithHint(advice)
	}
	notices.Doubt(fmt.Sprintf("the view can differ from its query: a sum of strings, or a redimension that lets rows collide, %s. %s", needsOrder, advice))
	return nil
}

// dependsOnOrder reports whether the operator that follows the head chooses, joins or numbers a group's rows by their order.
func (v *boundView) dependsOnOrder() (bool, error) {
	o := v.o
	if o.Core {
		return v.core.States.Ordered && !v.core.States.Exclusive, nil // An exclusive group has only one row.
	}
	if !o.HasTail() {
		return false, nil
	}
	next, err := o.BindOver(v.reader.Binder(o), o.Head+1, o.Head, v.boundHead.Node)
	return err == nil && next.Traits.NumbersCollisions, err
}

// reorderingJoin returns the first operator in a head that lists its results in the order of another operand than the
// one that leads to the source, or nil. The chain starts at the source.
func reorderingJoin(chain []*bind.Tree) *bind.Tree {
	for level := 1; level < len(chain); level++ {
		if chain[level].Operands[0] != chain[level-1] {
			return chain[level]
		}
	}
	return nil
}

func numbersRows(level *bind.Tree) bool { return level.Traits.NumbersRows }
