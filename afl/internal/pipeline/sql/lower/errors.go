package lower

import (
	"errors"
	"slices"
	"strings"

	"arrayd/internal/sqlerr"
)

// hiddenOperators are those that the lowering chooses, so that the writer of the SQL has never heard of them.
var hiddenOperators = []string{
	"columns", "filter", "apply", "join_on", "grouped_aggregate", "aggregate", "sort", "over", "limit", "rows", "union_all",
	"insert_rows", "create_array", "store", "remove",
}

// sqlWords puts SQL's words in the place of those that the lowering brought in.
var sqlWords = strings.NewReplacer("strict_sum", "sum", "strict_min", "min", "the predicate", "the condition")

// reword makes the binder's error about the AFL of a statement one about its SQL.
func reword(err error) error {
	e, ok := errors.AsType[*sqlerr.Error](err)
	if !ok || e.Position == 0 {
		return err
	}
	if operator, rest, ok := strings.Cut(e.Message, ": "); ok && slices.Contains(hiddenOperators, operator) {
		e.Message = rest
		if strings.HasPrefix(e.Hint, "Usage: ") {
			e.Hint = ""
		}
	}
	e.Message = sqlWords.Replace(e.Message)
	return err
}
