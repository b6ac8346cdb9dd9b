package expr

import (
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

// selectTrue returns the cells of b where e is true. Each term of an and sees only the cells
// that passed those before it, except that light terms go with the one before.
func (ev *Evaluator) selectTrue(e *Expr, b *chunk.Batch) ([]int32, error) {
	terms := []*Expr{e}
	if e.is(andOp) {
		terms = e.args
	}
	in := cells{batch: b}
	var picked *[]int32
	for len(terms) > 0 {
		together := 1
		for together < len(terms) && ev.isLight(terms[together]) {
			together++
		}
		passed, err := ev.allTrue(terms[:together], in)
		if err != nil || passed != nil && passed.Const {
			return nil, err
		}
		if passed != nil {
			if picked = ev.pick(in, passed); len(*picked) == 0 {
				return nil, nil
			}
			if len(*picked) < b.Len {
				in.picked = *picked
			}
		}
		terms, ev.vectors.used = terms[together:], 0
		ev.indexes.freeFrom(0, picked)
	}
	return ev.indexesOf(in), nil
}

// pick returns the indexes in the batch of those of the cells where passed is true.
func (ev *Evaluator) pick(in cells, passed *chunk.Vector) *[]int32 {
	buffer := ev.indexes.take()
	picked := kernel.SelectNonZero(*buffer, passed.Ints)
	if in.picked != nil {
		for i, place := range picked {
			picked[i] = in.picked[place]
		}
	}
	*buffer = picked
	return buffer
}

// allTrue returns a vector that is 1 where all the terms are true. It is nil if that is so of
// every cell because the terms are constant, and constant only if it is so of none.
func (ev *Evaluator) allTrue(terms []*Expr, in cells) (passed *chunk.Vector, err error) {
	mark := ev.vectors.used
	for _, term := range terms {
		v, err := ev.eval(term, in)
		switch {
		case err != nil || v.Const && v.Ints[0] == 0:
			return v, err
		case v.Const:
		case passed == nil:
			passed = v
		default:
			both := ev.vector(array.Bool, in.len())
			kernel.Blend(both.Ints, passed.Ints, v.Ints, onlyFalse)
			passed = both
		}
		ev.vectors.freeFrom(mark, passed)
	}
	return passed, nil
}

func (ev *Evaluator) indexesOf(in cells) []int32 {
	if in.picked != nil {
		return in.picked
	}
	for i := len(ev.all); i < in.batch.Len; i++ {
		ev.all = append(ev.all, int32(i))
	}
	return ev.all[:in.batch.Len]
}
