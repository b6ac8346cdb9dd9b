// Package faults tests the promises of docs/operations.md and docs/limits.md from the
// outside, on the real binary. Each test is small by default, and flags make it large.
package faults

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"arrayd/internal/testing/testenv"
)

var seed = flag.Uint64("seed", 1, "the seed of all random choices")

func newRandom(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed, uint64(stream))) }

// client is a connection, for one goroutine at a time.
type client struct {
	*pgconn.PgConn
	t testing.TB
}

func dial(t testing.TB, server *testenv.Server) (*client, error) {
	conn, err := pgconn.Connect(t.Context(), server.URL())
	return &client{conn, t}, err
}

// connect returns a client that lasts until the test ends.
func connect(t testing.TB, server *testenv.Server) *client {
	t.Helper()
	c, err := dial(t, server)
	testenv.Check(t, err)
	t.Cleanup(c.hangUp)
	return c
}

// hangUp drops the socket without a goodbye.
func (c *client) hangUp() { _ = c.Conn().Close() }

// try runs statements and returns their rows, a line each, with bars between the values.
func (c *client) try(script string) (string, error) {
	ctx, cancel := context.WithTimeout(c.t.Context(), testenv.Patience)
	defer cancel()
	return testenv.Ask(ctx, c.PgConn, script)
}

func (c *client) must(script string) string {
	c.t.Helper()
	rows, err := c.try(script)
	if err != nil {
		c.t.Fatalf("%.200s: %v", script, err)
	}
	return rows
}

func (c *client) want(script, want string) {
	c.t.Helper()
	if got := c.must(script); got != want {
		c.t.Fatalf("%.200s gave\n%.2000s\nwant\n%.2000s", script, got, want)
	}
}

// arrayd runs a command against the server, and returns all that it printed.
func arrayd(t testing.TB, server *testenv.Server, args ...string) (string, error) {
	out, err := server.Command(testenv.Binary(t), args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("arrayd %q: %w\n%s", args, err, out)
	}
	return string(out), err
}

func mustRun(t testing.TB, server *testenv.Server, args ...string) string {
	t.Helper()
	out, err := arrayd(t, server, args...)
	testenv.Check(t, err)
	return out
}

func wantFailure(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "goroutine ") {
		t.Fatalf("got %.2000v; want a failure that says %q", err, words)
	}
}

// noise is an expression of i that takes about four bytes a cell to store.
const noise = "(i * i % 1000003 * 2654435761 + i) % 4294967291"

// noisy returns a query for that many cells of noise.
func noisy(cells int) string { return fmt.Sprintf("build(<v:int64>[i=0:%d], %s)", cells-1, noise) }

// bedText returns regions that take turns among the chromosomes, and all have one score.
func bedText(regions, score int, chromosomes ...string) []byte {
	var text []byte
	for i := range regions {
		left := i * 7919 % 1_000_003
		text = fmt.Appendf(text, "%s\t%d\t%d\t%[1]s\t%[4]d\n", chromosomes[i%len(chromosomes)], left, left+1+i%500, score)
	}
	return text
}

func writeFile(t testing.TB, dir, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	testenv.Check(t, os.WriteFile(path, content, 0o600))
	return path
}

// fileSizes returns the size of each file under dir, by its path from there.
func fileSizes(dir string) map[string]int64 {
	sizes := map[string]int64{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() { // files may go meanwhile
			if info, err := entry.Info(); err == nil {
				sizes[path] = info.Size()
			}
		}
		return nil
	})
	return sizes
}

// dataBytes returns the size of a database without its logs, which are of a fixed size and reused.
func dataBytes(dir string) (total int64) {
	for path, size := range fileSizes(dir) {
		if filepath.Ext(path) != ".log" {
			total += size
		}
	}
	return total
}

func waitToShrink(t testing.TB, dir string, most int64) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if size := dataBytes(dir); size > most {
			return fmt.Errorf("the database takes %d bytes; want at most %d: %v", size, most, fileSizes(dir))
		}
		return nil
	})
}
