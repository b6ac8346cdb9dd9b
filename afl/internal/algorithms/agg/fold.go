package agg

import (
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

// operation is an associative, commutative way to combine numbers, as a loop for each form of [Groups].
type operation[T kernel.Number] struct {
	identity T
	// reduce returns the state combined with all the values.
	reduce func(state T, values []T) T
	// repeat, if set, returns the state combined n times with one value.
	repeat func(state, value T, n int) T
	// zip combines each state with the value at its index.
	zip func(states, values []T)
	// scatter combines states[ids[i]] with values[i], for rising i.
	scatter func(states []T, ids []int32, values []T)
}

// fold is the accumulator whose state, and result, is its values combined by an operation.
type fold[T kernel.Number] struct {
	*operation[T]
	stateType array.Type
	states    []T
	scratch   []T
}

func newFold[T kernel.Number](op *operation[T], t array.Type) *fold[T] {
	return &fold[T]{operation: op, stateType: t}
}

// folding returns the aggregate that folds into a result of type t.
func folding[T kernel.Number](op *operation[T], t array.Type) Aggregate {
	return Aggregate{
		Result: plan.Column{Type: t}, States: []array.Type{t}, Commutative: t.IsInteger(),
		New: func() Accumulator { return newFold(op, t) },
	}
}

func (f *fold[T]) Reset(groups int) {
	f.states = f.states[:0]
	f.Grow(groups)
}

func (f *fold[T]) Grow(groups int) {
	old := len(f.states)
	f.states = grown(f.states, groups)
	if f.identity != 0 {
		kernel.Fill(f.states[old:], f.identity)
	}
}

func (f *fold[T]) Add(to Groups, inputs []chunk.Vector) {
	v := &inputs[0]
	values := valuesOf[T](v)
	switch {
	case v.Const && v.IsNull(0):
	case v.Const:
		f.addConstant(to, values[0])
	case len(v.Nulls) == 0 || f.identity == 0: // a null's place holds zero
		f.addValues(to, values[:to.N])
	default:
		f.scratch = append(f.scratch[:0], values[:to.N]...)
		for i, null := range v.Nulls[:to.N] {
			if null != 0 {
				f.scratch[i] = f.identity
			}
		}
		f.addValues(to, f.scratch)
	}
}

func (f *fold[T]) addConstant(to Groups, value T) {
	if to.isOne() && f.repeat != nil && to.N > 0 {
		f.states[to.First] = f.repeat(f.states[to.First], value, to.N)
		return
	}
	f.scratch = reuse.Resized(f.scratch, to.N)
	kernel.Fill(f.scratch, value)
	f.addValues(to, f.scratch)
}

func (f *fold[T]) addValues(to Groups, values []T) {
	switch {
	case to.IDs != nil:
		f.scatter(f.states, to.IDs, values)
	case to.Consecutive:
		f.zip(f.states[to.First:to.First+to.N], values)
	default:
		f.states[to.First] = f.reduce(f.states[to.First], values)
	}
}

func (f *fold[T]) Merge(to Groups, states []chunk.Vector) { f.Add(to, states) }

func (f *fold[T]) States(dst []chunk.Vector) { dst[0] = f.Finish() }

func (f *fold[T]) Finish() chunk.Vector { return vectorOf(f.stateType, f.states) }

func (f *fold[T]) Bytes() int { return 8 * len(f.states) }

// counted is a fold beside a count of its values, for a result that is null when there are none.
type counted[T kernel.Number] struct {
	values *fold[T]
	counts *counter
	// results and nulls are the memory of the finished vector.
	results []T
	nulls   []uint8
}

func newCounted[T kernel.Number](op *operation[T], t array.Type) counted[T] {
	return counted[T]{values: newFold(op, t), counts: newCounter()}
}

func (c *counted[T]) Reset(groups int) {
	c.values.Reset(groups)
	c.counts.Reset(groups)
}

func (c *counted[T]) Grow(groups int) {
	c.values.Grow(groups)
	c.counts.Grow(groups)
}

func (c *counted[T]) Add(to Groups, inputs []chunk.Vector) {
	c.values.Add(to, inputs)
	c.counts.Add(to, inputs)
}

func (c *counted[T]) Merge(to Groups, states []chunk.Vector) {
	c.values.Merge(to, states)
	c.counts.Merge(to, states[1:])
}

func (c *counted[T]) States(dst []chunk.Vector) {
	c.values.States(dst)
	c.counts.States(dst[1:])
}

func (c *counted[T]) Finish() chunk.Vector {
	c.results = append(c.results[:0], c.values.states...)
	return c.resultsOrNulls()
}

func (c *counted[T]) resultsOrNulls() chunk.Vector {
	c.nulls = nullsWhere(c.nulls, c.counts.settled(), 1)
	zeroNulls(c.results, c.nulls)
	v := vectorOf(c.values.stateType, c.results)
	v.Nulls = c.nulls
	return v
}

func (c *counted[T]) Bytes() int { return c.values.Bytes() + c.counts.Bytes() }
