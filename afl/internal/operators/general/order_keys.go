package general

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// bindWrittenKeys binds arguments of the form expression [asc | desc].
func bindWrittenKeys(cells *bind.Extension, args []syntax.Node) (keys []exec.Key, err error) {
	keys = make([]exec.Key, len(args))
	for k, arg := range args {
		if ordered, ok := arg.(*syntax.Ordered); ok {
			arg, keys[k].Descending = ordered.X, ordered.Descending
		}
		if keys[k].Column, err = cells.Column(arg); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// placeNulls returns keys by which the engine's one order, with nulls and NaNs first and labels by number, is the order
// that the call's nulls: asks for, and with sql PostgreSQL's. It returns the input with any further columns that those keys need.
func placeNulls(c *bind.Call, input plan.Node, written []exec.Key, sql bool) (_ plan.Node, keys []exec.Key, _ error) {
	derived := c.Extend(input.Shape())
	for k, key := range written {
		nullsHigh, err := bindNullsHigh(c, written, k, sql)
		if err != nil {
			return nil, nil, err
		}
		value, err := c.ColumnExpr(input.Shape(), key.Column)
		if err == nil && sql && value.LabelArray() != "" {
			value, err = expr.Convert(value, array.String, true)
		}
		if err != nil {
			return nil, nil, err
		}
		if nullsHigh && value.Nullable() || sql && value.Type().Kind() == array.FloatKind {
			keys = append(keys, exec.Key{Column: derived.ColumnOf(expr.Tier(value, nullsHigh, sql)), Descending: key.Descending})
		}
		keys = append(keys, exec.Key{Column: derived.ColumnOf(value), Descending: key.Descending})
	}
	return derived.Over(input), keys, nil
}

// bindNullsHigh reports whether the nulls of key k count as greater than its values.
func bindNullsHigh(c *bind.Call, keys []exec.Key, k int, otherwise bool) (bool, error) {
	keyword := c.Keyword("nulls")
	if keyword == nil {
		return otherwise, nil
	}
	places := bind.Items(keyword)
	if len(places) != 1 && len(places) != len(keys) {
		return false, c.Misuse(keyword, "nulls: takes one word, or one for each of the %d keys; got %d", len(keys), len(places))
	}
	item := places[min(k, len(places)-1)]
	place, err := c.Word(item)
	if err == nil && place != "first" && place != "last" {
		return false, c.Errorf(item, sqlerr.BadArgument, "nulls go 'first' or 'last'; got %s", bind.Excerpt(item))
	}
	return (place == "last") != keys[k].Descending, err
}
