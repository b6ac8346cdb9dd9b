package testenv

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Ask runs statements and returns their rows, a line each, with bars between the values.
func Ask(ctx context.Context, conn *pgconn.PgConn, script string) (string, error) {
	results, err := conn.Exec(ctx, script).ReadAll()
	var lines []string
	for _, result := range results {
		for _, row := range result.Rows {
			lines = append(lines, string(bytes.Join(row, []byte("|"))))
		}
	}
	return strings.Join(lines, "\n"), err
}

// SQLState returns the code of an error from the server, or "".
func SQLState(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}
