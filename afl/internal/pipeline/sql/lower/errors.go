package lower

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"arrayd/internal/lazyregexp"
	"arrayd/internal/sqlerr"
)

// hiddenOperators are those that the lowering chooses, so that the writer of the SQL has never heard of them.
var hiddenOperators = []string{
	"columns", "filter", "apply", "join_on", "grouped_aggregate", "aggregate", "sort", "over", "limit", "rows", "union_all",
	"insert_rows", "create_array", "store", "remove",
}

// sqlWords has SQL's words for those of AFL that messages about names and types use.
var sqlWords = map[string]string{
	"strict_sum": "sum", "strict_min": "min", "attribute": "column",
	"int16": "smallint", "int32": "integer", "int64": "bigint", "float": "real", "double": "double precision",
	"string": "text", "bool": "boolean", "binary": "bytea", "datetime": "timestamp", "datetimetz": "timestamptz",
}

// wordOrQuotation matches a word that is not part of a qualified name, or anything in quotes, which is the user's own.
var wordOrQuotation = lazyregexp.New(`'[^']*'|"[^"]*"|[\w.]+`)

// reword makes the binder's error about the AFL of a statement one about its SQL.
func reword(err error) error {
	e, ok := errors.AsType[*sqlerr.Error](err)
	if !ok || e.Position == 0 {
		return err
	}
	if operator, rest, ok := strings.Cut(e.Message, ": "); ok && slices.Contains(hiddenOperators, operator) {
		e.Message = rest
	}
	if strings.Contains(e.Hint, "Usage: ") {
		e.Hint = ""
	}
	e.Message = pgCall().ReplaceAllString(e.Message, "(")
	if slices.Contains([]string{sqlerr.NoSuchFunction, sqlerr.TypeMismatch, sqlerr.CannotCast, sqlerr.Syntax}, e.Code) {
		e.Message = wordOrQuotation().ReplaceAllStringFunc(e.Message, func(word string) string { return cmp.Or(sqlWords[word], word) })
	}
	return err
}

var pgCall = lazyregexp.New(`\bpg\(`)
