package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"arrayd/afl"
	"arrayd/internal/account"
	"arrayd/internal/testing/testenv"
	"arrayd/storage"
)

// endless takes far longer than any test waits, and sends nothing meanwhile.
const endless = "filter(build(<v:int64>[i=0:999999999999], i*i), v % 7 = 3)"

// fixture is a server of an empty database, on a loopback port of its own.
type fixture struct {
	*Server
	t       testing.TB
	address string
	log     testenv.LogBuffer
}

func start(t testing.TB, options Options) *fixture {
	t.Helper()
	db, err := storage.Open(t.TempDir(), storage.Options{})
	check(t, err)
	f := &fixture{t: t}
	options.Logger = slog.New(slog.NewTextHandler(&f.log, nil))
	f.Server = New(db, afl.Open(db, afl.Options{Files: options.Files}), options)
	listener := listen(t)
	f.address = listener.Addr().String()
	served := make(chan error)
	go func() { served <- f.Serve(listener) }()
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
		defer cancel()
		check(t, f.Shutdown(ctx))
		check(t, errors.Join(<-served, db.Close()))
	})
	return f
}

func listen(t testing.TB) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	return listener
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

// running counts the sessions that are in a statement.
func (f *fixture) running() (count int) {
	for _, s := range f.connections.all() {
		if s.running.Load() != nil {
			count++
		}
	}
	return count
}

func (f *fixture) awaitRunning(count int) {
	f.t.Helper()
	eventually(f.t, fmt.Sprint(count, " statements run"), func() bool { return f.running() == count })
}

// code returns an error's SQLSTATE, or "" for none.
func code(err error) string {
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok {
		return cause.Code
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

type client struct {
	*pgx.Conn
	t       testing.TB
	notices []string
}

// dial takes settings as a connection string does.
func (f *fixture) dial(settings string) (*client, error) {
	host, port, _ := net.SplitHostPort(f.address)
	config, err := pgx.ParseConfig(fmt.Sprintf("host=%s port=%s user=ann dbname=any sslmode=prefer %s", host, port, settings))
	check(f.t, err)
	c := &client{t: f.t}
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { c.notices = append(c.notices, n.Code+" "+n.Message) }
	if c.Conn, err = pgx.ConnectConfig(f.t.Context(), config); err == nil {
		f.t.Cleanup(func() { _ = c.Close(context.Background()) })
	}
	return c, err
}

func (f *fixture) connect(settings ...string) *client {
	f.t.Helper()
	c, err := f.dial(strings.Join(settings, " "))
	check(f.t, err)
	return c
}

func (f *fixture) login(user string) *client {
	f.t.Helper()
	return f.connect("user=" + user + " password=secret-" + user)
}

func verifier(t testing.TB, password string) string {
	v, err := account.NewVerifier(password)
	check(t, err)
	return "'" + v + "'"
}

func (c *client) addUser(name, role string) {
	c.t.Helper()
	c.must("CREATE USER " + name + " ROLE " + role + " PASSWORD " + verifier(c.t, "secret-"+name))
}

// show gives rows as "1|a; 2|NULL", or else the tag.
func show(result *pgconn.Result) string {
	if len(result.Rows) == 0 {
		return result.CommandTag.String()
	}
	var rows []string
	for _, row := range result.Rows {
		for c := range row {
			if row[c] == nil {
				row[c] = []byte("NULL")
			}
		}
		rows = append(rows, string(bytes.Join(row, []byte("|"))))
	}
	return strings.Join(rows, "; ")
}

// simple runs text by the simple protocol, and shows the last result or gives the SQLSTATE.
func (c *client) simple(text string) string {
	results, err := c.PgConn().Exec(c.t.Context(), text).ReadAll()
	if err != nil || len(results) == 0 {
		return code(err)
	}
	return show(results[len(results)-1])
}

// extended is simple by the extended protocol.
func (c *client) extended(text string, args ...string) string {
	var values [][]byte
	for _, arg := range args {
		values = append(values, []byte(arg))
	}
	result := c.PgConn().ExecParams(c.t.Context(), text, values, nil, nil, nil).Read()
	if result.Err != nil {
		return code(result.Err)
	}
	return show(result)
}

func (c *client) must(text string) {
	c.t.Helper()
	_, err := c.PgConn().Exec(c.t.Context(), text).ReadAll()
	check(c.t, err)
}

func (c *client) copyIn(statement, data string) error {
	_, err := c.PgConn().CopyFrom(c.t.Context(), strings.NewReader(data), statement)
	return err
}

func (c *client) copyOut(statement string) string {
	c.t.Helper()
	var data strings.Builder
	_, err := c.PgConn().CopyTo(c.t.Context(), &data, statement)
	check(c.t, err)
	return data.String()
}

// script runs lines of "statement => what it shows" through each protocol, on a server of its own.
func script(t *testing.T, lines string) {
	for _, protocol := range []string{"simple", "extended"} {
		t.Run(protocol, func(t *testing.T) {
			c := start(t, Options{Version: "1.2"}).connect()
			for line := range strings.Lines(strings.TrimSpace(lines)) {
				text, want, _ := strings.Cut(line, "=>")
				run := c.simple
				if protocol == "extended" {
					run = func(text string) string { return c.extended(text) }
				}
				equal(t, strings.TrimSpace(text), run(text), strings.TrimSpace(want))
			}
		})
	}
}

func (t *connectionTable) all() []*pgSession {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.admitted))
}
