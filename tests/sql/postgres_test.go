package sql_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testdb"
	"arrayd/internal/testing/testpg"
)

var seeds = flag.Uint64("seeds", 40, "how many random databases to query")

const queriesPerSeed = 40

// TestRandomSelects runs the same statements here and in PostgreSQL. Replay a failure with -run 'TestRandomSelects/seed=N$'.
//
// SQL leaves open in which order a query is computed, so either side may meet an overflow or a zero divisor that the
// other avoids. Such queries prove nothing, and must stay few.
func TestRandomSelects(t *testing.T) {
	postgres := testpg.Start(t)
	var compared, skipped int
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			g := &generator{Rand: rand.New(rand.NewPCG(seed, 18))}
			config := testdb.RandomConfig(g.Rand)
			if seed%4 == 3 {
				config = inStages
			}
			db := testdb.Open(t, config)
			ours, theirs := g.createTables()
			db.Must(ours)
			if _, err := ask(t, postgres, "drop schema public cascade; create schema public;"+theirs); err != nil {
				t.Fatal(err)
			}
			for range queriesPerSeed {
				query, ordered := g.statement()
				want, theirErr := ask(t, postgres, query)
				got, ourErr := db.Try(query)
				switch {
				case isDataError(theirErr) && (ourErr == nil || isDataError(ourErr)), theirErr == nil && isDataError(ourErr):
					skipped++
					t.Logf("%s\nPostgreSQL: %v\narrayd: %v", query, theirErr, ourErr)
				case theirErr != nil || ourErr != nil:
					t.Errorf("%v: %s\nPostgreSQL: %v\narrayd: %s", config, query, theirErr, testdb.Describe(ourErr))
				default:
					compared++
					if fault := differ(got, want, ordered); fault != "" {
						t.Errorf("%v: %s\n%s", config, query, fault)
					}
				}
			}
		})
	}
	t.Logf("%d queries were compared, and %d skipped", compared, skipped)
	if compared > 10*queriesPerSeed && skipped > compared/5 {
		t.Error("too many were skipped")
	}
}

func isDataError(err error) bool {
	return slices.Contains([]string{sqlerr.OutOfRange, sqlerr.DivisionByZero}, codeOf(err))
}

func codeOf(err error) string {
	if theirs, ok := errors.AsType[*pgconn.PgError](err); ok {
		return theirs.Code
	}
	return sqlerr.Code(err)
}

// ask returns PostgreSQL's answer to the last of some statements.
func ask(t *testing.T, postgres *pgx.Conn, statements string) (table testdb.Table, err error) {
	results := postgres.PgConn().Exec(t.Context(), statements)
	for results.NextResult() {
		rows := results.ResultReader()
		table = testdb.Table{}
		for _, field := range rows.FieldDescriptions() {
			table.Names = append(table.Names, field.Name)
		}
		for rows.NextRow() {
			var row []string
			for _, value := range rows.Values() {
				if value == nil {
					value = []byte("NULL")
				}
				row = append(row, string(value))
			}
			table.Rows = append(table.Rows, row)
		}
		_, _ = rows.Close() // the error comes again below
	}
	return table, results.Close()
}

// differ says how two results differ, or returns "".
func differ(got, want testdb.Table, ordered bool) string {
	if !slices.Equal(got.Names, want.Names) {
		return fmt.Sprintf("got the columns %s; want %s", strings.Join(got.Names, "|"), strings.Join(want.Names, "|"))
	}
	fault := testdb.Diff(got.Rows, want.Rows)
	for i := 0; ordered && fault == "" && i < len(got.Rows); i++ {
		if testdb.Diff(got.Rows[i:i+1], want.Rows[i:i+1]) != "" {
			fault = fmt.Sprintf("row %d is %q; want %q", i, got.Rows[i], want.Rows[i])
		}
	}
	return fault
}
