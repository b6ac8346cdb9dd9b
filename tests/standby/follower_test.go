package standby

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"arrayd/internal/account"
	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testenv"
)

// pair is a primary and another server of its bucket. The lease never runs out.
type pair struct {
	bucket         string
	primary, other *testenv.Server
	primaryDir     string
}

func newPair(t *testing.T, role string) pair {
	t.Parallel()
	p := pair{bucket: "file://" + t.TempDir(), primaryDir: t.TempDir()}
	p.primary = testenv.Serve(t, p.primaryDir, "--bucket", p.bucket, "--durable", "bucket", "--lease", "1h")
	p.other = testenv.Serve(t, t.TempDir(), "--bucket", p.bucket, role, "--metrics", "127.0.0.1:0")
	return p
}

// client is a connection that lasts until the test ends.
type client struct {
	*pgconn.PgConn
	t *testing.T
}

func connect(t *testing.T, settings string) client {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), settings)
	testenv.Check(t, err)
	t.Cleanup(func() { _ = conn.Conn().Close() })
	return client{conn, t}
}

func (c client) try(script string) (string, error) {
	ctx, cancel := context.WithTimeout(c.t.Context(), testenv.Patience)
	defer cancel()
	return testenv.Ask(ctx, c.PgConn, script)
}

func (c client) must(script string) string {
	c.t.Helper()
	rows, err := c.try(script)
	testenv.Check(c.t, err)
	return rows
}

func (c client) await(script, want string) {
	c.t.Helper()
	testenv.Eventually(c.t, func() error {
		got, err := c.try(script)
		if err == nil && got != want {
			return fmt.Errorf("%s gave %q; want %q", script, got, want)
		}
		return err
	})
}

func (c client) refuses(script, code string) {
	c.t.Helper()
	if _, err := c.try(script); testenv.SQLState(err) != code {
		c.t.Errorf("%s gave %v; want %s", script, err, code)
	}
}

func arrayd(t *testing.T, args ...string) (string, error) {
	out, err := exec.CommandContext(t.Context(), testenv.Binary(t), args...).CombinedOutput()
	return string(out), err
}

func wantOutput(t *testing.T, want string, succeeds bool, args ...string) {
	t.Helper()
	if out, err := arrayd(t, args...); (err == nil) != succeeds || !strings.Contains(out, want) {
		t.Errorf("arrayd %q gave %v and\n%s\nwant %q", args, err, out, want)
	}
}

const createView = "create stream S <k:int64, v:int64, ts:int64> with (time = ts); create continuous view V as grouped_aggregate(S, sum(v) as s, k);"

func TestFollowerReadsAndRefusesWrites(t *testing.T) {
	p := newPair(t, "--follow")
	writer, reader := connect(t, p.primary.URL()), connect(t, p.other.URL())
	writer.must("store(build(<v:int64>[i=1:400000], random()), A);" + createView + "insert into S values (1, 5, 1), (1, 2, 2)")
	const digest = "aggregate(apply(A, w, -v), count(*), sum(w)); select k, s from V"
	reader.await(digest, writer.must(digest))
	writer.must("drop stream S cascade;" + createView + "insert into S values (2, 9, 1)")
	reader.await(digest, writer.must(digest))

	for _, write := range []string{
		"remove(A)", "store(A, B)", "create temp array T <v:int64>[i]", "insert into S values (1, 1, 3)", "copy S from stdin", "copy A from stdin",
		"drop continuous view V", "drop user ann", "set default_transaction_read_only = off; remove(A)", "begin read write; remove(A)",
		"begin isolation level serializable; remove(A)",
	} {
		reader.refuses(write, sqlerr.ReadOnly)
		reader.must("rollback")
	}
	before := reader.must("begin isolation level serializable;" + digest)
	writer.must("remove(A)")
	connect(t, p.other.URL()).await("select count(*) from pg_tables where tablename = 'A'", "0")
	reader.await(digest+"; commit", before)
	reader.refuses("promote", sqlerr.NotInState)
	const role = "show in_hot_standby; show transaction_read_only; select pg_is_in_recovery()"
	reader.await(role, "on\non\nt")
	writer.await(role, "off\noff\nf")

	url := regexp.MustCompile(`http://\S+/metrics`).FindString(p.other.Log())
	found, err := metrics(url)
	testenv.Check(t, err)
	if found["arrayd_primary"] != 0 || found["arrayd_log_position"] < 5 || found["arrayd_follower_lag_seconds"] <= 0 {
		t.Errorf("the metrics are %v", found)
	}
}

func TestAFollowersDirectoryTakesOverOnlyIfAskedTo(t *testing.T) {
	bucket, dir := "file://"+t.TempDir(), t.TempDir()
	primary := testenv.Serve(t, t.TempDir(), "--bucket", bucket, "--durable", "bucket")
	testenv.Serve(t, dir, "--bucket", bucket, "--follow").Stop()
	primary.Stop() // it resigns, so any directory could take over at once

	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	for _, args := range [][]string{{"serve", "--listen", "127.0.0.1:0"}, {"shell", "-c", "list()"}} {
		told, err := exec.CommandContext(ctx, testenv.Binary(t), append(args, "--data", dir)...).CombinedOutput()
		if err == nil || !strings.Contains(string(told), "is a follower's directory") || !strings.Contains(string(told), "--standby") {
			t.Errorf("%s without --follow gave %v: %s", args[0], err, told)
		}
	}
	for _, flags := range [][]string{{"--standby"}, nil} {
		server := testenv.Serve(t, dir, flags...)
		connect(t, server.URL()).await("select pg_is_in_recovery()", "f")
		server.Stop()
	}
}

func TestFollowerHasTheAccounts(t *testing.T) {
	p := newPair(t, "--standby")
	admin := connect(t, p.primary.URL())
	verifier, err := account.NewVerifier("secret")
	testenv.Check(t, err)
	admin.must(fmt.Sprintf("create user root role admin password '%s'; create user ann role read password '%[1]s'", verifier))
	as := func(user, password string) string {
		return settings("any", p.other.Port) + " require_auth=scram-sha-256 user=" + user + " password=" + password
	}
	testenv.Eventually(t, func() error {
		conn, err := pgconn.Connect(t.Context(), as("ann", "secret"))
		if err == nil {
			_ = conn.Close(t.Context())
		}
		return err
	})
	if _, err := pgconn.Connect(t.Context(), as("ann", "wrong")); testenv.SQLState(err) != "28P01" {
		t.Errorf("a wrong password gave %v", err)
	}
	ann := connect(t, as("ann", "secret"))
	ann.refuses("promote", sqlerr.NotAllowed)
	admin.must("drop user ann")
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	if _, err := ann.ReceiveMessage(ctx); testenv.SQLState(err) != "28000" {
		t.Errorf("the idle session of a dropped user got %v", err)
	}
}

// outputOf returns what a client printed. The test is skipped if that includes absent.
func outputOf(t *testing.T, absent, program string, args ...string) string {
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, program), args...).CombinedOutput()
	if strings.Contains(string(out), absent) {
		testenv.Missing(t, "a client is missing; tests/clients/install installs it:\n%s", out)
	}
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestClientsFindThePrimary(t *testing.T) {
	p := newPair(t, "--standby")
	ports := []string{p.other.Port, p.primary.Port}
	// Each client says whether the server that it chose is a follower.
	wantRoles := func(t *testing.T) {
		for wanted, isFollower := range map[string]string{"primary": "f", "read-write": "f", "standby": "t", "read-only": "t", "prefer-standby": "t"} {
			connect(t, settings(wanted, ports...)).await("select pg_is_in_recovery()", isFollower)
			t.Run("libpq "+wanted, func(t *testing.T) {
				if got := outputOf(t, "not installed", "psql", settings(wanted, ports...), "-XAtc", "select pg_is_in_recovery()"); got != isFollower {
					t.Errorf("got %q", got)
				}
			})
		}
		t.Run("JDBC", func(t *testing.T) {
			hosts := "127.0.0.1:" + ports[0] + ",127.0.0.1:" + ports[1]
			const want = "primary false, secondary true, preferSecondary true, preferPrimary false"
			if got := outputOf(t, "No suitable driver", "java", "-cp", "/usr/share/java/postgresql.jar", "testdata/Roles.java", hosts); got != want {
				t.Errorf("got %q", got)
			}
		})
	}
	both := []string{"-h", "127.0.0.1,127.0.0.1", "-p", strings.Join(ports, ",")}
	wantOutput(t, "", true, append(both, "shell", "-c", "store(build(<v:int64>[i=1:3], i), A)")...)
	wantOutput(t, "give -h HOST", false, append(both, "promote")...)
	stays, deposed := connect(t, p.other.URL()), connect(t, p.primary.URL())

	wantOutput(t, "is the primary", true, "promote", "-h", "127.0.0.1", "-p", p.other.Port)
	stays.must("insert(build(<v:int64>[i=1:3], 7), A)")
	if got := stays.ParameterStatus("in_hot_standby"); got != "off" {
		t.Errorf("after the takeover in_hot_standby is reported as %q", got)
	}
	if rows, err := deposed.try("scan(A)"); err == nil {
		t.Errorf("the old primary answered %q", rows)
	}
	testenv.Eventually(t, func() error {
		conn, err := pgconn.Connect(t.Context(), settings("standby", p.primary.Port))
		if err == nil {
			_ = conn.Close(t.Context())
		}
		return err
	})
	connect(t, p.primary.URL()).await("op_sum(A, v)", "0|21")
	wantRoles(t)
	ports[0], ports[1] = ports[1], ports[0]
	connect(t, settings("primary", ports...)).must("remove(A)")

	// The clean stop of the primary hands the log back, with no wait for the lease.
	p.other.Stop()
	testenv.Eventually(t, func() error {
		_, err := arrayd(t, append(both, "shell", "-c", "create array A <v:int64>[i]")...)
		return err
	})
}

func TestSecondPrimaryBecomesAStandby(t *testing.T) {
	t.Parallel()
	bucket, dir := "file://"+t.TempDir(), t.TempDir()
	flags := []string{"--bucket", bucket, "--durable", "bucket", "--lease", "1h"}
	writer := connect(t, testenv.Serve(t, t.TempDir(), flags...).URL())
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() { // the commits show that the primary is alive, sooner than its lease would
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			_, _ = testenv.Ask(ctx, writer.PgConn, "store(build(<v:int64>[i=1:3], i), A)")
		}
	}()
	second := testenv.Serve(t, dir, flags...)
	connect(t, second.URL()).await("select pg_is_in_recovery(), count(*) from A", "t|3")
	second.Stop()
	wantOutput(t, "another server is the primary", false, "shell", "--data", dir, "-c", "remove(A)")
}

func TestRebuildUndoesARemove(t *testing.T) {
	p := newPair(t, "--follow")
	c, dir := connect(t, p.primary.URL()), t.TempDir()
	const digest = "select sum(-v) from A"
	want := c.must("store(build(<v:int64>[i=1:400000], random()), A);" + digest)
	before := time.Now().Format(time.RFC3339Nano)
	c.must("remove(A); create array B <v:int64>[i]")

	rebuild := []string{"rebuild", "--bucket", p.bucket, "--data", filepath.Join(dir, "past"), "--at"}
	wantOutput(t, "expected a time with its zone", false, append(rebuild, "2020-01-01 10:00:00")...)
	wantOutput(t, "has not yet come", false, append(rebuild, "2999-01-01 10:00:00+02")...)
	wantOutput(t, "goes back only to", false, append(rebuild, "100h")...)
	wantOutput(t, "Rebuilt", true, append(rebuild, before)...)
	file := filepath.Join(dir, "A.parquet")
	wantOutput(t, "", true, "export", "--data", filepath.Join(dir, "past"), "-o", file, "A")
	wantOutput(t, "", true, "load", "-h", "127.0.0.1", "-p", p.primary.Port, "A", file)
	c.await(digest, want)

	p.primary.Stop()
	testenv.Check(t, os.RemoveAll(p.primaryDir))
	wantOutput(t, "Rebuilt", true, "rebuild", "--bucket", p.bucket, "--data", p.primaryDir)
	connect(t, testenv.Serve(t, p.primaryDir).URL()).await("store(A, C);"+digest, want)
}
