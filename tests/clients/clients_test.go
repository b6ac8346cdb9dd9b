// Package clients_test drives a server with PostgreSQL's own drivers, which ./install installs.
package clients_test

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"arrayd/afl"
	"arrayd/internal/account"
	"arrayd/internal/testing/testenv"
	"arrayd/server"
	"arrayd/storage"
)

// serve starts a server that has an account, and returns the environment that reaches it.
func serve(t *testing.T) []string {
	db, err := storage.Open(t.TempDir(), storage.Options{})
	testenv.Check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Check(t, err)
	s := server.New(db, afl.Open(db, afl.Options{}), server.Options{})
	served := make(chan error, 1)
	go func() { served <- s.Serve(listener) }()
	t.Cleanup(func() { testenv.Check(t, errors.Join(s.Shutdown(context.Background()), <-served, db.Close())) })

	const user, password = "ann", "it's a secret"
	verifier, err := account.NewVerifier(password)
	testenv.Check(t, err)
	conn, err := pgconn.Connect(t.Context(), "postgres://"+user+"@"+listener.Addr().String()+"?sslmode=disable")
	testenv.Check(t, err)
	defer conn.Close(t.Context())
	testenv.Check(t, conn.Exec(t.Context(), "CREATE USER "+user+" ROLE admin PASSWORD '"+verifier+"'").Close())

	host, port, _ := net.SplitHostPort(listener.Addr().String())
	return append(os.Environ(), "PGHOST="+host, "PGPORT="+port, "PGUSER="+user, "PGPASSWORD="+password, "PGDATABASE=arrayd")
}

// run returns what a client printed. The test is skipped if that includes absent.
func run(t *testing.T, env []string, absent, program string, args ...string) string {
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, program), args...)
	cmd.Env = env
	output, err := cmd.CombinedOutput()
	if strings.Contains(string(output), absent) {
		testenv.Missing(t, "a client is missing; tests/clients/install installs it:\n%s", output)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

func TestSevenClients(t *testing.T) {
	output := run(t, serve(t), "client not installed", "sh", testenv.Shared(t, "checks", "clients", "run"))
	if !strings.Contains(output, "7 passed, 0 failed") {
		t.Error(output)
	}
}

// The scripts assert for themselves. Debian's drivers are for Debian's Python.
func TestPythonCursorsCopyAndPools(t *testing.T) {
	run(t, serve(t), "ModuleNotFoundError", "/usr/bin/python3", "-B", "testdata/features.py")
}

func TestR(t *testing.T) {
	run(t, serve(t), "there is no package called", "Rscript", "testdata/features.R")
}
