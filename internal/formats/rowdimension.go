package formats

import (
	"slices"
	"strings"
)

// rowDimension names the dimension that only numbers the rows of a loaded table. A stored schema has no other mark
// of that dimension, so the loader and SQL's INSERT know it by its name, and the name can never change.
const rowDimension = "row"

// RowDimension returns the name of the dimension that numbers the rows of a table with the given columns: row, or else
// row_2 and so on. It differs from each column's in more than letter case, which a load ignores when it matches columns.
func RowDimension(columns []string) string {
	taken := make([]string, len(columns))
	for i, name := range columns {
		taken[i] = strings.ToLower(name)
	}
	return Names(slices.Concat(taken, []string{rowDimension}))[len(taken)]
}

// IsRowDimension reports whether a name is one that [RowDimension] gives.
func IsRowDimension(name string) bool {
	number, isNumbered := strings.CutPrefix(name, rowDimension+"_")
	return name == rowDimension || isNumbered && number != "" && strings.Trim(number, "0123456789") == ""
}
