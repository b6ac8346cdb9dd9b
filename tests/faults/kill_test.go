package faults

import (
	"flag"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"arrayd/internal/testing/testenv"
)

var kills = flag.Int("kills", 24, "how often TestKill kills the server")

// TestKill kills a busy server again and again. After each restart every writer must find
// its last acknowledged state or, whole, the next.
func TestKill(t *testing.T) {
	const removeAll = "CHECK DATABASE; remove(STRIPES); remove(TRICKLE); remove(DS_RD); remove(DS_MD)"
	t.Run("alone", func(t *testing.T) {
		dir := t.TempDir()
		killRepeatedly(t, dir).want(removeAll, "")
		waitToShrink(t, dir, 2<<20)
	})
	t.Run("bucket", func(t *testing.T) {
		// With little memory, more of the writes are large enough for packs.
		dir, bucket := t.TempDir(), t.TempDir()
		c := killRepeatedly(t, dir, "--bucket", "file://"+bucket, "--bucket-cache", "1MiB", "--checkpoint-interval", "1s", "--memory", "64MiB")
		packs := filepath.Join(bucket, "packs")
		if dataBytes(packs) == 0 {
			t.Error("no write went to the bucket")
		}
		c.want(removeAll, "")
		waitToShrink(t, packs, 0)
		waitToShrink(t, dir, 3<<20)
	})
}

// killRepeatedly returns a client of the last server.
func killRepeatedly(t *testing.T, dir string, flags ...string) *client {
	// Long enough for the background to start merging.
	const longestLife = 500 * time.Millisecond
	random := newRandom(0)
	server := testenv.Serve(t, dir, flags...)
	writers := newWriters(t, server)
	unacknowledged, unfinished := 0, 0
	for round := range *kills {
		if round%8 == 0 { // so that even a slow machine gets somewhere
			for _, w := range writers {
				testenv.Check(t, w.step(server, connect(t, server)))
			}
		}
		killAfter(t, server, writers, time.Duration(random.Int64N(int64(longestLife))))
		unfinished += len(fileSizes(filepath.Join(dir, "tmp")))

		server = testenv.Serve(t, dir, flags...)
		c := connect(t, server)
		for _, w := range writers {
			if w.settle(c) {
				unacknowledged++
			}
		}
		if round%8 == 7 {
			c.want("CHECK DATABASE", "")
		}
		c.hangUp()
	}
	for _, w := range writers {
		t.Logf("%s: %d acknowledged commits", w.name, w.commits)
	}
	t.Logf("%d kills left %d temporary files, and %d commits that were not acknowledged", *kills, unfinished, unacknowledged)
	return connect(t, server)
}

func killAfter(t *testing.T, server *testenv.Server, writers []*writer, life time.Duration) {
	var killed atomic.Bool
	var busy sync.WaitGroup
	for _, w := range writers {
		c := connect(t, server)
		busy.Go(func() {
			defer c.hangUp()
			for !killed.Load() {
				if err := w.step(server, c); err != nil {
					if !killed.Load() {
						t.Errorf("%s: %v\n%s", w.name, err, server.Log())
					}
					return
				}
			}
		})
	}
	time.Sleep(life)
	killed.Store(true)
	server.Kill()
	busy.Wait()
	if t.Failed() {
		t.FailNow()
	}
}
