// Package plan is what a bound query is made of, and how it becomes steps to run.
//
// Binding gives a tree of [Node]s, each knowing the shape of its result. Planning then
// walks down from the root with a [Request] for the columns and the order that are
// needed, so nothing else is decoded, computed or sorted. It gives a tree of [Step]s,
// which explain prints. Only opening a step touches data.
package plan

import (
	"math"
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/internal/chunk/where"
)

// Node is an operator applied to its inputs. It never changes once it is made.
type Node interface {
	Shape() Shape
	// Plan returns the step that gives what is asked. Callers use [Input] instead, so a
	// node is asked only for an order that it says it can give as an [Orderer].
	Plan(Request) *Step
}

// Orderer is a node that can give its cells in some orders for less than a sort costs.
type Orderer interface {
	CanOrder(exec.Order) bool
}

// StableOrderer is a node that, when asked for some orders, gives ties in row-major order.
type StableOrderer interface {
	OrdersStably(exec.Order) bool
}

// Pusher is a node that can apply some conditions better than a filter above it would.
type Pusher interface {
	// Push returns a node of the same shape with exactly the cells for which c holds.
	Push(c where.Condition) (Node, bool)
}

// Limiter is a node that can do less work if only its first cells in row-major order are read.
type Limiter interface {
	// Limit returns a node of the same shape that starts with the same count cells. It may lack any later ones.
	Limit(count int64) Node
}

// Counter is a node that knows before it runs how many cells it has at most.
type Counter interface {
	// Count returns that bound or [Unbounded], and whether the node has exactly so many cells.
	Count() (most int64, exact bool)
}

// Unbounded is a number of cells that stands for all of them, however many.
const Unbounded = math.MaxInt64

// Request says what a node's consumer needs.
type Request struct {
	// Columns marks those that will be read. Batches have a place for every column,
	// but the others may be left out.
	Columns ColumnSet
	// Order has its keys among Columns by the time a node sees it.
	Order exec.Order
	// Aggregated says that the cells only feed aggregates. A client that asks for no order still sees one, which
	// a node keeps as it has always been. Nobody sees the order of aggregated cells, so it can be the cheapest.
	Aggregated bool
}

func (r Request) withKeys() Request {
	r.Columns = r.Columns.With()
	for _, key := range r.Order.Keys {
		r.Columns.Add(key.Column)
	}
	return r
}

// Through returns what to ask of an input with the given number of columns, when column i
// of the request is that input's column sources[i].
func (r Request) Through(sources []int, width int) Request {
	inner := Request{Columns: make(ColumnSet, width), Aggregated: r.Aggregated}
	for _, c := range r.Columns.List() {
		inner.Columns.Add(sources[c])
	}
	inner.Order, _ = r.Order.Renumbered(sources)
	return inner
}

// ColumnSet has an entry for each column of a shape.
type ColumnSet []bool

// With returns a copy of s that has the given columns too.
func (s ColumnSet) With(columns ...int) ColumnSet {
	s = slices.Clone(s)
	for _, c := range columns {
		s[c] = true
	}
	return s
}

// Add puts a column in s.
func (s ColumnSet) Add(column int) { s[column] = true }

// List returns the columns in s.
func (s ColumnSet) List() []int {
	var columns []int
	for c, in := range s {
		if in {
			columns = append(columns, c)
		}
	}
	return columns
}

// CanOrder reports whether n gives its cells in an order without being sorted.
func CanOrder(n Node, order exec.Order) bool {
	if len(order.Keys) == 0 {
		return true
	}
	orderer, ok := n.(Orderer)
	return ok && orderer.CanOrder(order)
}

// OrdersStably reports whether n gives its cells in an order, with ties in row-major order, without being sorted.
func OrdersStably(n Node, order exec.Order) bool {
	orderer, ok := n.(StableOrderer)
	return ok && orderer.OrdersStably(order)
}

// Input plans n, and sorts its cells if n cannot give the order itself. The order's keys
// come with the requested columns. Cells that tie come in some repeatable order.
func Input(n Node, want Request) *Step { return FirstInput(n, want, Unbounded) }

// ForClient plans the columns that users see of n. A dataframe that was sorted keeps its order.
func ForClient(n Node) *Step {
	shape := n.Shape()
	want := Request{Columns: shape.Set(shape.Shown()...)}
	if shape.Dataframe && shape.Columns[0].Sorted {
		want.Order = exec.By(0)
	}
	return Input(n, want)
}

// FirstInput is [Input] for a consumer that reads only the first count cells. The step may lack any later ones.
func FirstInput(n Node, want Request, count int64) *Step {
	want = want.withKeys()
	if CanOrder(n, want.Order) {
		return n.Plan(want)
	}
	return sorted(n.Plan(Request{Columns: want.Columns}), n.Shape(), want, count)
}

// StableInput is [Input] with ties in n's row-major order.
func StableInput(n Node, want Request) *Step { return FirstStableInput(n, want, Unbounded) }

// FirstStableInput is [FirstInput] with ties in n's row-major order.
func FirstStableInput(n Node, want Request, count int64) *Step {
	if OrdersStably(n, want.Order) {
		return Input(n, want)
	}
	shape := n.Shape()
	full := want
	full.Order.Keys = slices.Clone(want.Order.Keys)
	for d := range shape.Rank {
		if !slices.ContainsFunc(want.Order.Keys, func(key exec.Key) bool { return key.Column == d }) {
			full.Order.Keys = append(full.Order.Keys, exec.Key{Column: d})
		}
	}
	rowMajor := exec.RowMajor(shape.Rank)
	if CanOrder(n, full.Order) || !CanOrder(n, rowMajor) {
		return FirstInput(n, full, count)
	}
	// The sort is stable, so row-major input spares it carrying the coordinates.
	return sorted(Input(n, Request{Columns: want.withKeys().Columns, Order: rowMajor}), shape, want.withKeys(), count)
}

// Limit tells n that only its first count cells in row-major order will be read, if it can use that.
func Limit(n Node, count int64) Node {
	if limiter, ok := n.(Limiter); ok && count != Unbounded {
		return limiter.Limit(count)
	}
	return n
}

// Count returns what n knows of its number of cells, as a [Counter] does.
func Count(n Node) (most int64, exact bool) {
	if counter, ok := n.(Counter); ok {
		return counter.Count()
	}
	return Unbounded, false
}

// Push hands a condition to n, if n can do better with it than a filter would.
func Push(n Node, c where.Condition) (Node, bool) {
	if pusher, ok := n.(Pusher); ok {
		return pusher.Push(c)
	}
	return nil, false
}
