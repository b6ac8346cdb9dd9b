package connect

import (
	"context"
	"fmt"
	"strings"

	"arrayd/internal/lex"
)

// Names returns the names in one of the server's lists, such as "arrays" or "operators".
func (c *Conn) Names(ctx context.Context, list string) ([]string, error) {
	records, err := c.Records(ctx, "list("+lex.QuoteString(list)+")")
	names := make([]string, len(records))
	for i, record := range records {
		names[i] = record["name"]
	}
	return names, err
}

// AsQuery returns the one query in a user's text, which may also be SQL or an array's name,
// in a form that can be an operand of another.
func AsQuery(text string) (string, error) {
	statements := lex.Split(text)
	if len(statements) != 1 {
		return "", fmt.Errorf("expected one query; got %d statements", len(statements))
	}
	query := statements[0].Text
	switch {
	case lex.IsSQL(query):
		query = "sql(" + lex.QuoteString(query) + ")"
	case !strings.Contains(query, "("):
		query = "scan(" + query + ")"
	}
	return query, nil
}
