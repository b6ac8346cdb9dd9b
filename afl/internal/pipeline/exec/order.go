package exec

import (
	"slices"

	"arrayd/chunk"
)

// Key is a column to order cells by. Rising order is that of [chunk.Vector.Compare].
type Key struct {
	Column     int
	Descending bool
}

// Order describes a stream whose parts, one after the other, are sorted by Keys.
// The zero Order is any order.
type Order struct {
	Keys []Key
	// Whole, if positive, adds that cells which are equal on that many leading keys lie
	// in one part, so that a worker sees such a group from start to end.
	Whole int
}

// By returns the rising order on the given columns.
func By(columns ...int) Order {
	keys := make([]Key, len(columns))
	for i, column := range columns {
		keys[i].Column = column
	}
	return Order{Keys: keys}
}

// RowMajor returns the rising order on the first n columns.
func RowMajor(n int) Order {
	keys := make([]Key, n)
	for i := range keys {
		keys[i].Column = i
	}
	return Order{Keys: keys}
}

// Columns returns the column of each key.
func (o Order) Columns() []int {
	columns := make([]int, len(o.Keys))
	for k, key := range o.Keys {
		columns[k] = key.Column
	}
	return columns
}

// Grouped returns o with Whole set.
func (o Order) Grouped(whole int) Order { return Order{Keys: o.Keys, Whole: whole} }

// IsRowMajor reports whether row-major order on rank dimensions is also in the order of o's keys.
func (o Order) IsRowMajor(rank int) bool {
	for i, key := range o.Keys[:min(rank, len(o.Keys))] {
		if key != (Key{Column: i}) {
			return false
		}
	}
	return true // no two cells share all coordinates, so further keys decide nothing
}

// IsUngroupedRowMajor is [Order.IsRowMajor] for a stream whose parts may end at any cell.
func (o Order) IsUngroupedRowMajor(rank int) bool {
	return o.IsRowMajor(rank) && (o.Whole == 0 || o.Whole >= rank)
}

// Renumbered returns o with each key's column c replaced by to[c]. It fails if one of
// them is negative or beyond to.
func (o Order) Renumbered(to []int) (Order, bool) {
	o.Keys = slices.Clone(o.Keys)
	for i, key := range o.Keys {
		if key.Column >= len(to) || to[key.Column] < 0 {
			return Order{}, false
		}
		o.Keys[i].Column = to[key.Column]
	}
	return o, true
}

// Compare orders cell i of a by aKeys and cell j of b by as many of bKeys.
func Compare(a *chunk.Batch, i int, aKeys []Key, b *chunk.Batch, j int, bKeys []Key) int {
	for k, key := range aKeys {
		if c := a.Cols[key.Column].Compare(i, &b.Cols[bKeys[k].Column], j); c != 0 {
			if key.Descending {
				return -c
			}
			return c
		}
	}
	return 0
}
