package transactions_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"

	"arrayd/internal/testing/testdb"
	"arrayd/internal/testing/testenv"
)

// The server's end checks that the transactions gave their memory back.
func TestALostOrIdleConnectionIsRolledBack(t *testing.T) {
	address := serve(t, testdb.Config{})
	lost, idle, other := connect(t, address), connect(t, address), connect(t, address)
	other.must("store(build(<v:int64>[i=0:9], 1), A)")
	lost.must("BEGIN ISOLATION LEVEL SERIALIZABLE; store(A, B); remove(A)")
	testenv.Check(t, lost.Conn().Close())

	idle.must("BEGIN ISOLATION LEVEL REPEATABLE READ; store(A, C); delete(A, true); SET idle_in_transaction_session_timeout = 1")
	if message, err := idle.ReceiveMessage(t.Context()); err == nil || sqlstate(err) != "25P03" {
		t.Errorf("the idle connection got %v and %v", message, err)
	}
	other.want("project(list('arrays'), name)", "0|A")
	other.want("op_sum(A, v)", "0|10")
}

// A portal that was bound before an error cannot be run after it, and nothing more of the batch is done.
func TestAnErrorInAPipeline(t *testing.T) {
	c := connect(t, serve(t, testdb.Config{}))
	c.must("store(build(<v:int64>[i=0:9], 1), A); BEGIN ISOLATION LEVEL SERIALIZABLE")
	for _, message := range []pgproto3.FrontendMessage{
		&pgproto3.Parse{Name: "s", Query: "remove(A)"}, &pgproto3.Bind{PreparedStatement: "s", DestinationPortal: "p"},
		&pgproto3.Parse{Query: "scan("}, &pgproto3.Execute{Portal: "p"}, &pgproto3.Sync{},
		&pgproto3.Execute{Portal: "p"}, &pgproto3.Sync{},
		&pgproto3.Bind{PreparedStatement: "s"}, &pgproto3.Sync{},
		&pgproto3.Query{String: "COMMIT"},
	} {
		c.Frontend().Send(message)
	}
	testenv.Check(t, c.Frontend().Flush())
	var got bytes.Buffer
	for c.TxStatus() != 'I' {
		message, err := c.ReceiveMessage(t.Context())
		testenv.Check(t, err)
		switch message := message.(type) {
		case *pgproto3.ErrorResponse:
			fmt.Fprint(&got, message.Code, " ")
		case *pgproto3.CommandComplete:
			fmt.Fprintf(&got, "%s ", message.CommandTag)
		case *pgproto3.ReadyForQuery:
			fmt.Fprintf(&got, "%c ", message.TxStatus)
		}
	}
	if want := "42601 E 25P02 E 25P02 E ROLLBACK I "; got.String() != want {
		t.Errorf("got %s; want %s", &got, want)
	}
}

func TestPgx(t *testing.T) {
	ctx, address := t.Context(), serve(t, testdb.Config{})
	conn, err := pgx.Connect(ctx, address)
	testenv.Check(t, err)
	defer conn.Close(ctx)
	other := connect(t, address)
	other.must("CREATE TABLE t (v bigint)")
	insert := func(tx pgx.Tx, v int) error {
		_, err := tx.Exec(ctx, "INSERT INTO t VALUES ($1)", v)
		return err
	}
	serializable := pgx.TxOptions{IsoLevel: pgx.Serializable}
	testenv.Check(t, pgx.BeginTxFunc(ctx, conn, serializable, func(tx pgx.Tx) error {
		testenv.Check(t, insert(tx, 1))
		nested, err := tx.Begin(ctx)
		testenv.Check(t, err)
		testenv.Check(t, insert(nested, 2))
		testenv.Check(t, nested.Rollback(ctx))
		_, err = tx.CopyFrom(ctx, pgx.Identifier{"t"}, []string{"v"}, pgx.CopyFromRows([][]any{{3}}))
		return err
	}))
	err = pgx.BeginTxFunc(ctx, conn, serializable, func(tx pgx.Tx) error {
		var sum int
		testenv.Check(t, tx.QueryRow(ctx, "SELECT max(v) FROM t").Scan(&sum))
		other.must("INSERT INTO t VALUES (4)")
		return insert(tx, sum+1)
	})
	if err == nil || sqlstate(err) != conflict {
		t.Errorf("the commit gave %v", err)
	}
	other.want("SELECT v FROM t ORDER BY v", "1; 3; 4")
}
