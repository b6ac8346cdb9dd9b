package faults

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testenv"
)

var smallDisk = flag.String("small-disk", "", "a `directory` on a file system of some 32 MiB, for the tests of a full disk to fill")

func setLimit(t *testing.T, server *testenv.Server, resource int, limit uint64) {
	t.Helper()
	testenv.Check(t, unix.Prlimit(server.Process.Process.Pid, resource, &unix.Rlimit{Cur: limit, Max: limit}, nil))
}

// TestFailedWrites has the kernel refuse the server's writes, by a limit on the size of files.
func TestFailedWrites(t *testing.T) {
	testWithoutRoom(t, t.TempDir(), sqlerr.IO, func(server *testenv.Server) func() {
		setLimit(t, server, unix.RLIMIT_FSIZE, 100_000)
		return func() {} // the limit ends with the process
	})
}

func dirOnSmallDisk(t *testing.T) string {
	if *smallDisk == "" {
		t.Skip("this test needs -small-disk")
	}
	dir, err := os.MkdirTemp(*smallDisk, "")
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, os.RemoveAll(dir)) })
	return dir
}

func fillDisk(t *testing.T, dir string) (giveBack func()) {
	ballast := filepath.Join(dir, "ballast")
	if err := os.WriteFile(ballast, make([]byte, 64<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling %s gave %v", dir, err)
	}
	return func() { testenv.Check(t, os.Remove(ballast)) }
}

func TestFullDisk(t *testing.T) {
	dir := dirOnSmallDisk(t)
	testWithoutRoom(t, filepath.Join(dir, "db"), sqlerr.DiskFull, func(*testenv.Server) func() { return fillDisk(t, dir) })
}

func TestOpenOnFullDisk(t *testing.T) {
	dir := dirOnSmallDisk(t)
	data := filepath.Join(dir, "db")
	server := testenv.Serve(t, data)
	connect(t, server).must("store(" + noisy(500_000) + ", LARGE); store(" + noisy(500) + ", RECENT);" +
		"create stream S <v:int64>; create continuous view V as op_sum(S, v); insert into S values (7)")
	const query = "op_sum(apply(LARGE, w, -v), w); op_sum(RECENT, v); scan(V)"
	want := connect(t, server).must(query)
	server.Kill()
	fillDisk(t, dir)

	backups := t.TempDir()
	server = testenv.Serve(t, data, "--files", backups)
	c := connect(t, server)
	c.want(query, want)
	if _, err := c.try("store(RECENT, REFUSED)"); testenv.SQLState(err) != sqlerr.DiskFull {
		t.Errorf("a write gave %v, want SQLSTATE %s", err, sqlerr.DiskFull)
	}
	mustRun(t, server, "check")
	mustRun(t, server, "backup", "served")
	server.Stop()
	_, err := offline(t, data, "backup", filepath.Join(backups, "offline"))
	testenv.Check(t, err)
	for _, name := range []string{"served", "offline"} {
		connect(t, testenv.Serve(t, filepath.Join(backups, name))).want(query, want)
	}
}

// testWithoutRoom makes a large write, a spill and the log fail, each with the given code.
func testWithoutRoom(t *testing.T, dir, code string, takeRoom func(*testenv.Server) (giveBack func())) {
	server := testenv.Serve(t, dir, "--memory", "64MiB")
	c := connect(t, server)
	sum := c.must("store(" + noisy(300_000) + ", KEPT); create array GROWING <v:int64>[i]; op_sum(apply(KEPT, w, -v), w)")
	wantRefusal := func(err error) {
		t.Helper()
		if testenv.SQLState(err) != code {
			t.Fatalf("got %v, want SQLSTATE %s\n%s", err, code, server.Log())
		}
		t.Log(err)
		c.want("op_sum(apply(KEPT, w, -v), w)", sum)
	}
	giveBack := takeRoom(server)
	for _, large := range []string{"store(" + noisy(300_000) + ", KEPT)", "op_count(uniq(sort(" + noisy(1e7) + ")))"} {
		_, err := c.try(large)
		wantRefusal(err)
	}
	const step = 500
	cells := 0
	for ; ; cells += step {
		if _, err := c.try(fmt.Sprintf("insert(redimension(build(<v:int64>[i=%d:%d], %s), GROWING), GROWING)", cells, cells+step-1, noise)); err != nil {
			wantRefusal(err)
			break
		}
	}
	c.want("op_count(GROWING)", fmt.Sprint("0|", cells))
	server.Stop()

	giveBack()
	c = connect(t, testenv.Serve(t, dir))
	c.want("op_sum(apply(KEPT, w, -v), w)", sum)
	c.want("op_count(GROWING)", fmt.Sprint("0|", cells))
	c.want("store(KEPT, COPIED); CHECK DATABASE", "")
}
