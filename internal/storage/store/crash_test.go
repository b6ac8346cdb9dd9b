package store

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

var crashRounds = flag.Int("crash-rounds", 3, "workloads for TestPowerLoss, each cut at every sync")

// smallSizes makes a few hundred cells into many blocks, and both kinds of segment.
func smallSizes(disk vfs.FS) Options {
	return Options{FS: disk, BlockCells: 32, SegmentBytes: 2000, ManualTidy: true}
}

// workload returns steps that each commit once at most. A write covers two arrays and a record.
func workload(t *testing.T, seed uint64) []func(*DB) error {
	random := rand.New(rand.NewPCG(seed, 2))
	update := func(change func(*Txn) error) func(*DB) error {
		return func(db *DB) error { return db.Update(t.Context(), []string{"A", "B"}, change) }
	}
	write := func(mode Mode, cells int64) func(*DB) error {
		from, salt := random.Int64N(400), random.Int64N(1000)
		return update(func(txn *Txn) error {
			txn.SetRecord("salt", fmt.Append(nil, salt))
			if err := writeRows(txn, "A", line, mode, lineRows(from, from+cells, salt)); err != nil {
				return err
			}
			return writeRows(txn, "B", line, Overwrite, lineRows(salt, salt+1, salt))
		})
	}
	steps := []func(*DB) error{
		write(Overwrite, 3), write(Overwrite, 5), write(Overwrite, 60), write(Replace, 100),
		update(func(txn *Txn) error {
			return deleteWhere(txn, func(i int64) bool { return i%50 == 0 })
		}),
		update(func(txn *Txn) error { return txn.RemoveVersions("A", txn.lookUp("A").Latest()) }),
		update(func(txn *Txn) error { return txn.Remove("B") }),
		func(db *DB) error { return db.Tidy(t.Context()) },
		func(db *DB) error { return pebbleOf(db).Flush() },
	}
	random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	return slices.Concat([]func(*DB) error{write(Replace, 400)}, steps, []func(*DB) error{
		write(Overwrite, 2), func(db *DB) error { return db.Tidy(t.Context()) },
	})
}

func mustDump(t *testing.T, db *DB) string {
	t.Helper()
	text, err := dump(db)
	check(t, err)
	return text
}

func isSync(op errorfs.Op) bool {
	return op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData || op.Kind == errorfs.OpFileSyncTo
}

// TestPowerLoss cuts the power before every sync of a workload, keeping none, some or all
// of what was not synced. What is left must be the last acknowledged state or the next.
func TestPowerLoss(t *testing.T) {
	type crash struct {
		disk         *vfs.MemFS
		acknowledged int64
	}
	for seed := range uint64(*crashRounds) {
		var mu sync.Mutex
		var crashes []crash
		var acknowledged atomic.Int64
		disk, random := vfs.NewCrashableMem(), rand.New(rand.NewPCG(seed, 3))
		cut := func(op errorfs.Op) error {
			if isSync(op) {
				mu.Lock()
				defer mu.Unlock()
				done := acknowledged.Load()
				crashes = append(crashes, crash{disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: pick(random, 0, 50, 100), RNG: random}), done})
			}
			return nil
		}
		db := open(t, smallSizes(errorfs.Wrap(disk, errorfs.InjectorFunc(cut))))
		states := []string{mustDump(t, db)}
		for _, step := range workload(t, seed) {
			check(t, step(db))
			acknowledged.Add(1)
			states = append(states, mustDump(t, db))
		}
		check(t, db.Close())

		for i, c := range crashes {
			t.Run(fmt.Sprintf("seed=%d/sync=%d", seed, i), func(t *testing.T) {
				db := open(t, smallSizes(c.disk))
				allowed := states[c.acknowledged:min(int(c.acknowledged)+2, len(states))]
				if !slices.Contains(allowed, mustDump(t, db)) {
					t.Fatalf("the state is neither that after %d steps nor the next", c.acknowledged)
				}
				wantSound(t, db)
				check(t, put(t, db, "C", line, Replace, lineRows(0, 50, 0)))
				wantNoGarbage(t, db)
			})
		}
	}
}
