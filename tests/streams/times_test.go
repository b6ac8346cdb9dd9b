package streams_test

import (
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"arrayd/internal/testing/testenv"
)

// TestATimestampKeepsItsMilliseconds sends one row in each way that a driver can, each to a window of its own.
func TestATimestampKeepsItsMilliseconds(t *testing.T) {
	server := testenv.Serve(t, t.TempDir())
	conn, err := pgx.Connect(t.Context(), server.URL())
	check(t, err)
	defer conn.Close(t.Context())
	c := client{conn.PgConn(), t}
	c.must(`create stream S <at:datetime, other:datetime> with (time = at, retain = 'forever');
		create continuous view V with (range = 1, slide = 1) as op_count(S); create continuous view H as closed(V)`)
	at := func(milliseconds int64) time.Time { return time.UnixMilli(milliseconds).UTC() }

	c.must("insert into S (at) values ('1969-12-31 23:59:59.9'), ('1970-01-01T00:00:01.020999'::timestamp)")
	_, err = conn.Exec(t.Context(), "insert into S (at) values ($1)", at(1030))
	check(t, err)
	_, err = conn.Exec(t.Context(), "insert into S (at) values ($1)", pgx.QueryExecModeExec, "1970-01-01 00:00:01.04")
	check(t, err)
	_, err = c.CopyFrom(t.Context(), strings.NewReader("1970-01-01 00:00:01.05,1970-01-01 00:00:07.7\n"), "COPY S FROM STDIN (format csv)")
	check(t, err)
	_, err = conn.CopyFrom(t.Context(), pgx.Identifier{"S"}, []string{"at"}, pgx.CopyFromRows([][]any{{at(1060)}}))
	check(t, err)
	c.must("advance(S, '1970-01-01 00:00:01.061')")

	for query, want := range map[string]string{
		"select window_end from H":                        "-100 1020 1030 1040 1050 1060",
		"select at, other from S where other is not null": "1970-01-01 00:00:01|1970-01-01 00:00:07",
		"create continuous view Later with (range = 25, slide = 1) as op_count(S); select count from Later": "3",
	} {
		if got := c.must(query); got != want {
			t.Errorf("%s gives %s; want %s", query, got, want)
		}
	}
}
