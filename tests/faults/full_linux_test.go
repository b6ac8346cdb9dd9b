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
	"arrayd/internal/testenv"
)

var smallDisk = flag.String("small-disk", "", "a `directory` on a file system of some 32 MiB, for TestFullDisk to fill")

func setLimit(t *testing.T, server *testenv.Server, resource int, limit uint64) {
	t.Helper()
	check(t, unix.Prlimit(server.Process.Process.Pid, resource, &unix.Rlimit{Cur: limit, Max: limit}, nil))
}

// TestFailedWrites has the kernel refuse the server's writes, by a limit on the size of files.
func TestFailedWrites(t *testing.T) {
	testWithoutRoom(t, t.TempDir(), sqlerr.IO, func(server *testenv.Server) func() {
		setLimit(t, server, unix.RLIMIT_FSIZE, 100_000)
		return func() {} // the limit ends with the process
	})
}

func TestFullDisk(t *testing.T) {
	if *smallDisk == "" {
		t.Skip("this test needs -small-disk")
	}
	dir, err := os.MkdirTemp(*smallDisk, "")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	testWithoutRoom(t, filepath.Join(dir, "db"), sqlerr.DiskFull, func(*testenv.Server) func() {
		ballast := filepath.Join(dir, "ballast")
		if err := os.WriteFile(ballast, make([]byte, 64<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("filling %s gave %v", dir, err)
		}
		return func() { check(t, os.Remove(ballast)) }
	})
}

// testWithoutRoom makes a large write, a spill and the log fail, each with the given code.
func testWithoutRoom(t *testing.T, dir, code string, takeRoom func(*testenv.Server) (giveBack func())) {
	server := testenv.Serve(t, dir, "--memory", "64MiB")
	c := connect(t, server)
	sum := c.must("store(" + noisy(300_000) + ", KEPT); create array GROWING <v:int64>[i]; op_sum(KEPT, v)")
	wantRefusal := func(err error) {
		t.Helper()
		if sqlstate(err) != code {
			t.Fatalf("got %v, want SQLSTATE %s\n%s", err, code, server.Log())
		}
		t.Log(err)
		c.want("op_sum(KEPT, v)", sum)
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
	c.want("op_sum(KEPT, v)", sum)
	c.want("op_count(GROWING)", fmt.Sprint("0|", cells))
	c.want("store(KEPT, COPIED); CHECK DATABASE", "")
}
