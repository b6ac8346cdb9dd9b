package lower

import (
	"slices"

	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
)

// ordering is the keys of an ORDER BY, each with the output of the select list that it sorts by.
type ordering []placedKey

type placedKey struct {
	ast.SortKey
	place int
}

func (list *selectList) sortKeys(keys []ast.SortKey) (order ordering) {
	for _, key := range keys {
		place := list.place(key.X, "ORDER BY")
		if !slices.ContainsFunc(order, func(earlier placedKey) bool { return earlier.place == place }) {
			order = append(order, placedKey{key, place})
		}
	}
	return order
}

// over returns the keys for an array whose outputs have the given names.
func (o ordering) over(ids []syntax.Node) (keys sortKeys) {
	for _, key := range o {
		keys.add(ids[key.place], key.SortKey)
	}
	return keys
}

// sortKeys is an order as the operators sort and over take it.
type sortKeys struct {
	keys, nulls []syntax.Node
	// movesNulls says that some key does not have its nulls where they are by default.
	movesNulls bool
}

func (k *sortKeys) add(x syntax.Node, key ast.SortKey) {
	nulls := "last"
	if key.NullsFirst {
		nulls = "first"
	}
	k.keys = append(k.keys, &syntax.Ordered{X: x, Descending: key.Descending, At: x.Pos()})
	k.nulls, k.movesNulls = append(k.nulls, text(x, nulls)), k.movesNulls || key.NullsFirst != key.Descending
}

// placeNulls tells an operator where the nulls go, if it must be told.
func (k sortKeys) placeNulls(c *syntax.Call) *syntax.Call {
	if k.movesNulls {
		withKeyword(c, "nulls", list(k.nulls))
	}
	return c
}

// orderBy lowers the keys of a window or an aggregate, which are always expressions. A constant orders nothing.
func (s *scope) orderBy(keys []ast.SortKey) (lowered sortKeys) {
	for _, key := range keys {
		if x := s.expr(key.X); !s.isConstant(key.X) {
			lowered.add(pg(x), key)
		}
	}
	return lowered
}

// isConstant reports whether an expression is sure to be the same for all rows.
func (s *scope) isConstant(e ast.Expr) bool {
	return !contains(e, func(x ast.Expr) bool {
		_, isColumn := s.columnOf(x)
		return isColumn || isSublink(x) || isAggregate(x) || isVolatile(x)
	})
}

// sorted returns a dataframe in PostgreSQL's order.
func sorted(input syntax.Node, order sortKeys) syntax.Node {
	if order.keys == nil {
		return input
	}
	return order.placeNulls(withKeyword(operator("sort", input, order.keys...), "sql", truth(input)))
}
