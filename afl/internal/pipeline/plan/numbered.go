package plan

import (
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/where"
)

// ListChunk is the chunk length that a list shows unless it is given one.
const ListChunk = 1_000_000

// Numbered is the node of every operator whose result is a list: its last dimension counts
// the cells from 0, and any before that are 0.
type Numbered struct {
	Result Shape
	// List plans the cells. Its batches have a place for each attribute of Result and none
	// for the dimensions. Unless ordered is set nobody will see the cells' numbers, so they
	// may come in any order.
	List func(attrs ColumnSet, ordered bool) *Step
	// Of, if set, is the node whose cells are listed as they are.
	Of Node
	// First, if set, plans a list that starts as List's does in order, but may end after count cells.
	First func(attrs ColumnSet, count int64) *Step
	// Narrow, if set, returns the list of just the cells for which a condition holds, if that is
	// cheaper than to filter the whole list. The condition's column counts from the first attribute.
	Narrow func(where.Condition) (Numbered, bool)

	// limit, unless 0, is how many cells will be read.
	limit int64
}

// List returns the cells of a node as a list with the given dimensions.
func List(dims []Column, of Node) Numbered {
	list := func(wanted ColumnSet, _ bool) *Step { return of.Plan(Request{Columns: wanted}) }
	return Numbered{Result: NewShape(dims, of.Shape().Columns), List: list, Of: of}
}

// Decompose implements [Decomposable]: the states are those of the listed node.
func (n Numbered) Decompose(purpose Purpose) (Decomposition, bool) {
	d, ok := Decompose(n.Of, purpose)
	finish := d.Finish
	d.Finish = func(states Node) Node { return List(n.Result.Dims(), finish(states)) }
	return d, ok
}

// Shape returns Result.
func (n Numbered) Shape() Shape { return n.Result }

// CanOrder accepts row-major order, unless all cells are wanted in one part.
func (n Numbered) CanOrder(order exec.Order) bool {
	return order.IsUngroupedRowMajor(n.Result.Rank)
}

// Limit implements [Limiter].
func (n Numbered) Limit(count int64) Node {
	n.limit = max(count, 1)
	return n
}

// Push takes a bound on the cells' numbers as a limit, and a condition on an attribute to Narrow.
func (n Numbered) Push(c where.Condition) (Node, bool) {
	rank := n.Result.Rank
	if c.Column == rank-1 && n.First != nil && n.limit == 0 && len(c.Ints) > 0 {
		if last := c.Ints[len(c.Ints)-1].High; last < array.MaxCoordinate {
			return Filtered(n.Limit(last+1), c), true
		}
	}
	return narrowedList{whole: n, narrow: n}.Push(c)
}

// Plan implements [Node].
func (n Numbered) Plan(want Request) *Step {
	rank := n.Result.Rank
	counted := want.Columns[rank-1]
	var list *Step
	if attrs := slices.Clone(want.Columns[rank:]); n.limit > 0 && n.First != nil {
		list = n.First(attrs, n.limit)
	} else {
		list = n.List(attrs, counted || len(want.Order.Keys) > 0)
	}
	return Over("number as "+n.Result.Columns[rank-1].Name, list, func(r *exec.Run, in exec.Stream) (_ exec.Stream, err error) {
		if n.limit > 0 && in.Sizes == nil {
			in = in.Coarsen(1) // one reader numbers the cells as it goes, and can stop early
		}
		firsts := make([]int64, in.Parts)
		if counted {
			if in, firsts, err = withOffsets(r, in); err != nil {
				return exec.Stream{}, err
			}
		}
		numbered := in.Wrap(func(read exec.Reader) exec.Reader { return numberer(read, firsts, n.Result, counted) })
		numbered.Sizes = in.Sizes
		return numbered, nil
	})
}

// narrowedList is the cells of a list that meet some conditions. They keep their numbers in the
// whole list, so the narrow list, which numbers them afresh, serves only if nobody reads those.
type narrowedList struct {
	whole  Node
	narrow Numbered
}

func (n narrowedList) Shape() Shape { return n.narrow.Result }

func (n narrowedList) CanOrder(order exec.Order) bool { return n.narrow.CanOrder(order) }

func (n narrowedList) Push(c where.Condition) (_ Node, ok bool) {
	if n.narrow.Narrow == nil || c.Column < n.Shape().Rank {
		return nil, false
	}
	n.whole = Filtered(n.whole, c)
	c.Column -= n.Shape().Rank
	n.narrow, ok = n.narrow.Narrow(c)
	return n, ok
}

func (n narrowedList) Plan(want Request) *Step {
	if want.Columns[n.Shape().Rank-1] {
		return n.whole.Plan(want)
	}
	return n.narrow.Plan(want)
}

func numberer(read exec.Reader, firsts []int64, shape Shape, counted bool) exec.Reader {
	out := chunk.Batch{Cols: make([]chunk.Vector, len(shape.Columns))}
	for d := range shape.Rank - 1 {
		out.Cols[d].SetConst(array.Value{Type: array.Int64})
	}
	return func(part int, emit exec.Emit) error {
		next := firsts[part]
		return read(part, func(in *chunk.Batch) error {
			if counted {
				numbers := &out.Cols[shape.Rank-1]
				numbers.Reset(array.Int64, in.Len)
				kernel.Iota(numbers.Ints, next)
				next += int64(in.Len)
			}
			out.Len = in.Len
			copy(out.Cols[shape.Rank:], in.Cols)
			return emit(&out)
		})
	}
}

// withOffsets returns the cells of s and, for each part, how many come before it. Unless s
// knows its sizes, it is read and kept to find out.
func withOffsets(r *exec.Run, s exec.Stream) (exec.Stream, []int64, error) {
	if s.Parts <= 1 {
		return s, make([]int64, s.Parts), nil
	}
	if s.Sizes == nil {
		buffered, err := r.Buffer(s)
		if err != nil {
			return exec.Stream{}, nil, err
		}
		s = buffered.Stream()
	}
	sizes, err := s.Sizes()
	firsts := make([]int64, len(sizes))
	for part := 1; part < len(sizes); part++ {
		firsts[part] = firsts[part-1] + sizes[part-1]
	}
	return s, firsts, err
}
