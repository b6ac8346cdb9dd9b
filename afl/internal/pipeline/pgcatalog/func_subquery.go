package pgcatalog

import (
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// SingleRow is the function with which a correlated subquery that stands for one value checks its number of rows.
// It reports whether there is a row, and fails if there are several.
const SingleRow = "single_row"

func init() {
	defineFunction("bool single_row(int8)", 0, func(_ *Catalogue, args []array.Value) (any, error) {
		if args[0].Int > 1 {
			return nil, sqlerr.New(sqlerr.TooManyRows, "a subquery that stands for one value gave more than one row")
		}
		return args[0].Int == 1, nil
	})
}
