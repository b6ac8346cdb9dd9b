package faults

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testenv"
)

var soakTime = flag.Duration("soak", 4*time.Second, "how long TestSoak lasts")

const (
	connections = 200
	// smallMemory is the least --memory, in MiB.
	smallMemory = 64
)

func serveSmall(t *testing.T, dir string) *testenv.Server {
	return testenv.Serve(t, dir, "--memory", fmt.Sprint(smallMemory, "MiB"), "--threads", "2", "--metrics", "127.0.0.1:0", "--pprof", "--slow-query", "1h")
}

// usage is what a server holds.
type usage struct{ goroutines, files, heapMiB, statements int }

func measure(t *testing.T, server *testenv.Server) usage {
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(server.Log())
	get := func(path string) string {
		response, err := http.Get(address + path)
		testenv.Check(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		testenv.Check(t, err)
		return string(body)
	}
	for range 2 { // the second collection empties the pools
		get("/debug/pprof/heap?gc=1")
	}
	metrics := get("/metrics")
	value := func(name string) int { return numberAfter(t, metrics, "\n"+name+" ") }
	u := usage{goroutines: value("go_goroutines"), heapMiB: value("go_memstats_heap_alloc_bytes") >> 20, statements: value("arrayd_statements_running")}
	descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", server.Process.Process.Pid))
	testenv.Check(t, err)
	for _, descriptor := range descriptors {
		// Pebble keeps live tables open, however many there are. A deleted one would end otherwise.
		if target, _ := os.Readlink(descriptor); !strings.HasSuffix(target, ".sst") {
			u.files++
		}
	}
	return u
}

func numberAfter(t *testing.T, text, label string) int {
	_, rest, found := strings.Cut(text, label)
	if !found {
		t.Fatalf("there is no %q in\n%s", label, text)
	}
	number, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	testenv.Check(t, err)
	return int(number)
}

// peakMiB returns the most memory that the server has had resident.
func peakMiB(t *testing.T, server *testenv.Server) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.Process.Process.Pid))
	testenv.Check(t, err)
	return numberAfter(t, string(status), "VmHWM:") >> 10
}

const soakCells = 100_000

// chores are what the soak's clients do. One that drops its socket is given a new connection.
var chores = map[string]func(*client, *rand.Rand) error{
	"look up": func(c *client, random *rand.Rand) error {
		i := random.IntN(soakCells)
		return expect(c, fmt.Sprintf("op_count(filter(between(FIXED, %d, %[1]d), v = %s))", i, noise), "0|1")
	},
	"sort": func(c *client, _ *rand.Rand) error {
		return expect(c, "op_count(uniq(sort(project(apply(FIXED, k, v * 1000000 + i), k))))", fmt.Sprint("0|", soakCells))
	},
	"group": func(c *client, _ *rand.Rand) error {
		return expect(c, "op_sum(grouped_aggregate(FIXED, count(*) as n, v), n)", fmt.Sprint("0|", soakCells))
	},
	"insert": func(c *client, random *rand.Rand) error {
		i := random.IntN(10_000)
		return expect(c, fmt.Sprintf("insert(redimension(build(<v:int64>[i=%d:%d], i), SHARED), SHARED); remove_versions(SHARED, keep:5)", i, i+9), "")
	},
	"store and remove": func(c *client, _ *rand.Rand) error {
		return expect(c, fmt.Sprintf("store(FIXED, OWN%d); remove(OWN%[1]d)", c.PID()), "")
	},
	"fail": func(c *client, _ *rand.Rand) error {
		_, err := c.try("store(sort(apply(FIXED, q, 1 / (i - 70000))), NEVER)")
		return expectCode(err, sqlerr.DivisionByZero)
	},
	"cancel": func(c *client, random *rand.Rand) error {
		// A late cancel could hit the next statement.
		defer c.hangUp()
		return cancelAfter(c, "uniq(sort("+noisy(1e15)+"))", time.Duration(random.IntN(100))*time.Millisecond)
	},
	"drop in a result": func(c *client, _ *rand.Rand) error {
		defer c.hangUp()
		c.Exec(c.t.Context(), "sort(FIXED)")
		_, err := bufio.NewReader(c.Conn()).Discard(10_000)
		return err
	},
	"drop in a write": func(c *client, random *rand.Rand) error {
		defer c.hangUp()
		c.Exec(c.t.Context(), fmt.Sprintf("store(%s, OWN%d)", noisy(1e15), c.PID()))
		time.Sleep(time.Duration(random.IntN(100)) * time.Millisecond)
		return nil
	},
	"drop a cursor": func(c *client, _ *rand.Rand) error {
		defer c.hangUp()
		_, err := c.try("BEGIN; DECLARE paused CURSOR FOR sort(FIXED); FETCH 1 FROM paused")
		return err
	},
}

func expect(c *client, script, want string) error {
	got, err := c.try(script)
	if err == nil && got != want {
		return fmt.Errorf("%s gave %s, want %s", script, got, want)
	}
	return err
}

func expectCode(err error, code string) error {
	if testenv.SQLState(err) != code {
		return fmt.Errorf("want SQLSTATE %s, got: %w", code, err)
	}
	return nil
}

// cancelAfter runs an endless statement, and cancels it until it ends.
func cancelAfter(c *client, endless string, delay time.Duration) error {
	ctx, stop := context.WithCancel(c.t.Context())
	var canceller sync.WaitGroup
	canceller.Go(func() {
		for ; ; delay = 200 * time.Millisecond {
			select {
			case <-time.After(delay):
				_ = c.CancelRequest(ctx) // it fails once the statement has ended
			case <-ctx.Done():
				return
			}
		}
	})
	_, err := c.try(endless)
	stop()
	canceller.Wait()
	return expectCode(err, sqlerr.Cancelled)
}

// TestSoak has many clients read, write, cancel and vanish while memory is short. Then the
// server must hold no more than it did before.
func TestSoak(t *testing.T) {
	dir := t.TempDir()
	server := serveSmall(t, dir)
	c := connect(t, server)
	c.must("store(" + noisy(soakCells) + ", FIXED); create array SHARED <v:int64>[i]")
	before, deadline := measure(t, server), time.Now().Add(*soakTime)
	var done atomic.Int64
	var clients sync.WaitGroup
	for id := range connections {
		clients.Go(func() {
			for random := newRandom(id); time.Now().Before(deadline) && !t.Failed(); {
				if err := visit(t, server, random, deadline, &done); err != nil {
					t.Error(err)
				}
			}
		})
	}
	clients.Wait()
	if t.Failed() {
		t.Fatal(server.Log())
	}

	var after usage
	testenv.Eventually(t, func() error {
		// The heap may have gained a full cache, and Pebble starts some goroutines late.
		after = measure(t, server)
		if after.statements > 0 || after.files > before.files+2 || after.goroutines > before.goroutines+4 || after.heapMiB > before.heapMiB+smallMemory*2/3 {
			return fmt.Errorf("the server held %+v, and now holds %+v", before, after)
		}
		if left := fileSizes(filepath.Join(dir, "tmp")); len(left) > 0 {
			return fmt.Errorf("temporary files are left: %v", left)
		}
		return nil
	})
	c.want("op_count(list()); op_count(list('queries')); op_count(filter(SHARED, v <> i)); CHECK DATABASE", "0|2\n0|1\n0|0")
	waitToShrink(t, dir, 8<<20)
	t.Logf("%d chores; before %+v, after %+v; peak %d MiB", done.Load(), before, after, peakMiB(t, server))
}

// visit does chores on one connection until one of them drops it.
func visit(t *testing.T, server *testenv.Server, random *rand.Rand, deadline time.Time, done *atomic.Int64) error {
	c, err := dial(t, server)
	if err != nil {
		return err
	}
	defer c.hangUp()
	names := slices.Sorted(maps.Keys(chores))
	for open := true; open && time.Now().Before(deadline); done.Add(1) {
		name := names[random.IntN(len(names))]
		if err := chores[name](c, random); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		open = c.Conn().SetDeadline(time.Time{}) == nil
	}
	return nil
}

// TestCrowdKeepsToMemory runs far more large queries at once than memory has room for.
func TestCrowdKeepsToMemory(t *testing.T) {
	server := serveSmall(t, t.TempDir())
	connect(t, server).must("store(" + noisy(soakCells) + ", FIXED)")
	var clients sync.WaitGroup
	for id := range connections {
		c, name := connect(t, server), []string{"sort", "group"}[id%2]
		clients.Go(func() {
			if err := chores[name](c, nil); err != nil {
				t.Error(err)
			}
		})
	}
	clients.Wait()
	// The program's own code and each connection's buffers come on top.
	if peak := peakMiB(t, server); peak > 3*smallMemory {
		t.Errorf("the server took %d MiB with a --memory of %d", peak, smallMemory)
	} else {
		t.Logf("peak %d MiB", peak)
	}
}

// TestNobodyIsStarved does short and middling work while endless queries run and cursors lie paused.
func TestNobodyIsStarved(t *testing.T) {
	const hogs = 12
	server := serveSmall(t, t.TempDir())
	c := connect(t, server)
	c.must("store(" + noisy(soakCells) + ", FIXED); create array SHARED <v:int64>[i]")
	for range hogs {
		connect(t, server).must("BEGIN; DECLARE paused CURSOR FOR sort(FIXED); FETCH 1 FROM paused")
	}
	for range hogs {
		connect(t, server).Exec(t.Context(), "op_sum("+noisy(1e15)+", v)")
	}
	testenv.Eventually(t, func() error { return expect(c, "op_count(list('queries'))", fmt.Sprint("0|", 2*hogs+1)) })
	for _, name := range []string{"look up", "insert", "sort"} {
		testenv.Check(t, chores[name](c, newRandom(0)))
	}
}
