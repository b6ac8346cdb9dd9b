// Package group aggregates cells by key, on all cores and within the memory budget.
//
// Workers fold spans of the input into tables of partial states. A table that is full, or has
// reached the end of its span, gives up its rows. An unbounded aggregate, such as median, has no
// partial state worth keeping, so its values travel as further rows of their group.
//
// There are two ways to bring the rows of a group together, and both merge them in the order of the input.
//
//   - Sorting suits keys that are dimensions, which come nearly in order and are wanted in order.
//     It needs next to no memory, however large a group is. See job.go.
//   - Hashing suits keys that are attributes, and the values of unbounded aggregates. Rows are dealt into
//     partitions, each of which is merged in a table that fits the processor's cache. If a table
//     does not fit the budget, the rows are sorted after all. See hashed.go.
//
// An input that already comes in key order needs neither. Nor does a stored grid whose groups fill a large box: see tiles.go.
package group

import (
	"slices"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/internal/chunk/where"
)

// Node has a cell for each set of key values in its input. With no keys it has exactly one.
type Node struct {
	Input plan.Node
	// Keys is distinct columns of the input. A null is a key like any other, and so is each missing code.
	Keys       []int
	Aggregates agg.List
	// Result has a column for each key, then one for each aggregate. With no keys it starts
	// with a dimension that is 0.
	Result plan.Shape

	listing listing
}

// listing is what is known of a grouping whose groups are listed. It is zero for any other.
type listing struct {
	// scattered says that the keys are likely to repeat far apart, which suits hashing better than sorting.
	scattered bool
	// unsorted lets the groups come in any order, as long as it is the same each time.
	// keysUnread adds that nobody looks at their keys.
	unsorted, keysUnread bool
}

// Listed returns the groups as a list with the given dimensions, in the order of their keys.
func (n Node) Listed(dims []plan.Column) plan.Node {
	n.listing.scattered = true
	list := plan.List(dims, n)
	list.List = func(wanted plan.ColumnSet, ordered bool) *plan.Step {
		groups := n
		groups.listing.unsorted = !ordered
		groups.listing.keysUnread = !ordered && !slices.Contains(wanted[:len(n.Keys)], true)
		return groups.Plan(plan.Request{Columns: wanted})
	}
	return list
}

// Shape returns Result.
func (n Node) Shape() plan.Shape { return n.Result }

// CanOrder accepts any order on the keys, since they are sorted anyway.
func (n Node) CanOrder(order exec.Order) bool {
	_, ok := KeyOrder(order, len(n.Keys))
	return ok
}

// KeyOrder returns an order on the first keys columns, and on nothing else, that gives the order
// wanted if no two cells agree in them all. It keeps any that do in one part.
func KeyOrder(want exec.Order, keys int) (order exec.Order, ok bool) {
	has := func(column int) bool {
		return slices.ContainsFunc(order.Keys, func(key exec.Key) bool { return key.Column == column })
	}
	for k, key := range want.Keys {
		switch {
		case len(order.Keys) == keys: // no two cells tie any more
		case key.Column >= keys:
			return order, false
		case !has(key.Column):
			order.Keys = append(order.Keys, key)
		}
		if k < want.Whole {
			order.Whole = len(order.Keys)
		}
	}
	for column := range keys {
		if !has(column) {
			order.Keys = append(order.Keys, exec.Key{Column: column})
		}
	}
	if order.Whole == 0 {
		order.Whole = keys
	}
	return order, true
}

// Push applies a condition on a key to the input, where it drops whole groups.
func (n Node) Push(c where.Condition) (plan.Node, bool) {
	if c.Column >= len(n.Keys) {
		return nil, false
	}
	c.Column = n.Keys[c.Column]
	n.Input = plan.Where(n.Input, c)
	return n, true
}

// Plan implements [plan.Node].
func (n Node) Plan(want plan.Request) *plan.Step {
	wanted, sources := n.Aggregates.Wanted(want.Columns, max(1, len(n.Keys)))
	return plan.Picked(n.plan(wanted, want.Order, false), sources)
}

func (n Node) plan(aggregates agg.List, want exec.Order, unfinished bool) *plan.Step {
	order, _ := KeyOrder(want, len(n.Keys))
	j := newJob(n.Input.Shape(), n.Keys, aggregates, unfinished)
	j.listing, j.dims = n.listing, n.Result.Dims()
	return j.plan(n.Input, order)
}
