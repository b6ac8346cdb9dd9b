package pgcatalog

import (
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// SingleRow is the function with which a correlated subquery that stands for one value checks its number of rows.
// It reports whether there is a row, and fails if there are several.
const SingleRow = "single_row"

// RowCount is the function that checks a LIMIT or an OFFSET whose value comes from a subquery. It returns its
// first argument, and fails if that is negative. The second names the clause.
const RowCount = "checked_row_count"

func init() {
	defineFunction("int8 checked_row_count(int8, text)", 0, func(_ *Catalogue, args []array.Value) (any, error) {
		if args[0].Int < 0 {
			return nil, sqlerr.New(sqlerr.BadArgument, "%s must not be negative", args[1].Text)
		}
		return args[0].Int, nil
	})
	defineFunction("bool single_row(int8)", 0, func(_ *Catalogue, args []array.Value) (any, error) {
		if args[0].Int > 1 {
			return nil, sqlerr.New(sqlerr.TooManyRows, "a subquery that stands for one value gave more than one row")
		}
		return args[0].Int == 1, nil
	})
}
