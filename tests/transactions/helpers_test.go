// Package transactions_test tests the promises of docs/transactions.md as a client meets them. The test that kills
// the server is in tests/faults, and those of drivers in tests/clients.
package transactions_test

import (
	"bytes"
	"context"
	"errors"
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"arrayd/internal/testing/testdb"
	"arrayd/internal/testing/testenv"
	"arrayd/server"
)

const conflict = "40001"

// serve returns the address of a server with an empty database. At its end all memory must have been given back.
func serve(t *testing.T, config testdb.Config) string {
	db := testdb.Open(t, config)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Check(t, err)
	s := server.New(db.Storage, db.Engine, server.Options{Files: db.Files})
	served := make(chan error, 1)
	go func() { served <- s.Serve(listener) }()
	t.Cleanup(func() { testenv.Check(t, errors.Join(s.Shutdown(context.Background()), <-served)) })
	address := "postgres://ann@" + listener.Addr().String() + "/arrayd?sslmode=disable"
	if db.Cluster != nil {
		address += "&engine=cluster"
	}
	return address
}

// client is a connection, for one goroutine at a time.
type client struct {
	*pgconn.PgConn
	t *testing.T
	// extended has it use the extended protocol.
	extended bool
}

func connect(t *testing.T, address string) *client {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), address)
	testenv.Check(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return &client{PgConn: conn, t: t}
}

// try returns the rows of a statement, as "1|a; 2|b", or its tag if it has no columns.
func (c *client) try(statement string) (string, error) {
	var result *pgconn.Result
	switch command, data, isCopy := strings.Cut(statement, " <- "); {
	case isCopy:
		tag, err := c.CopyFrom(c.t.Context(), strings.NewReader(strings.ReplaceAll(data, "; ", "\n")), command)
		return tag.String(), err
	case c.extended:
		result = c.ExecParams(c.t.Context(), statement, nil, nil, nil, nil).Read()
	default:
		results, err := c.Exec(c.t.Context(), statement).ReadAll()
		if err != nil {
			return "", err
		}
		result = results[len(results)-1]
	}
	if len(result.Rows) == 0 {
		return result.CommandTag.String(), result.Err
	}
	var rows []string
	for _, row := range result.Rows {
		rows = append(rows, string(bytes.Join(row, []byte("|"))))
	}
	return strings.Join(rows, "; "), result.Err
}

func (c *client) must(statement string) string {
	c.t.Helper()
	shown, err := c.try(statement)
	if err != nil {
		c.t.Fatalf("%s: %v", statement, err)
	}
	return shown
}

// outcome is try with the SQLSTATE in place of an error.
func (c *client) outcome(statement string) string {
	shown, err := c.try(statement)
	if err != nil {
		return sqlstate(err)
	}
	return shown
}

func (c *client) want(statement, want string) {
	c.t.Helper()
	if got := c.outcome(statement); got != want {
		c.t.Errorf("%s\n got %s\nwant %s", statement, got, want)
	}
}

func sqlstate(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return err.Error()
}

// line is one of a script. It is written "a: statement", or "a: statement => outcome", where the letter names a connection.
// A COPY is followed by " <- " and its rows.
type line struct{ client, statement, want string }

func parseScript(script string) (lines []line) {
	for text := range strings.Lines(script) {
		name, rest, ok := strings.Cut(strings.TrimSpace(text), ": ")
		if ok && !strings.HasPrefix(name, "#") {
			statement, want, _ := strings.Cut(rest, " => ")
			lines = append(lines, line{name, statement, want})
		}
	}
	return lines
}

// clients connects to one server as names are asked for.
type clients struct {
	t        *testing.T
	address  string
	extended bool
	byName   map[string]*client
}

func newClients(t *testing.T, address string, extended bool) *clients {
	return &clients{t, address, extended, map[string]*client{}}
}

func (c *clients) named(name string) *client {
	if c.byName[name] == nil {
		c.byName[name] = connect(c.t, c.address)
		c.byName[name].extended = c.extended
	}
	return c.byName[name]
}
