package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"arrayd/internal/sqlerr"
)

func isLogSync(op errorfs.Op) bool { return isSync(op) && strings.HasSuffix(op.Path, ".log") }

// slowLog is a disk that counts the syncs of the log, and can keep one waiting.
type slowLog struct {
	vfs.FS
	syncs   atomic.Int64
	armed   atomic.Bool
	reached chan struct{}
	outcome chan error
}

func newSlowLog() *slowLog {
	l := &slowLog{reached: make(chan struct{}), outcome: make(chan error)}
	l.FS = errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if !isLogSync(op) {
			return nil
		}
		l.syncs.Add(1)
		if !l.armed.Swap(false) {
			return nil
		}
		l.reached <- struct{}{}
		return <-l.outcome
	}))
	return l
}

// stall starts a writer, and returns once that is in its sync. The sync ends with what is sent to l.outcome.
func (l *slowLog) stall(writers *sync.WaitGroup, write func()) {
	l.syncs.Store(0)
	l.armed.Store(true)
	writers.Go(write)
	<-l.reached
}

const tally = HiddenPrefix + "tally"

// readTally returns how many turns a snapshot shows, and checks that each left its cell and its mark in the record.
func readTally(s *Snapshot) (int64, error) {
	record, _ := s.Record("turns")
	turns := int64(len(record))
	if _, exists := s.Table(tally); !exists && turns == 0 {
		return 0, nil
	}
	rows, err := readRows(s, tally, 0)
	if err == nil && !sameRows(rows, lineRows(0, turns, 0)) {
		err = fmt.Errorf("%d turns left %d cells", turns, len(rows))
	}
	return turns, err
}

func awaitTurn(txn *Txn) error {
	return txn.TakeTurns(func(*Snapshot) []string { return []string{"turns"} })
}

// takeTurn builds on all earlier turns, as a step of a view does, and returns its own number.
func takeTurn(txn *Txn) (int64, error) {
	if err := awaitTurn(txn); err != nil {
		return 0, err
	}
	turns, err := readTally(txn.Snapshot())
	if err != nil {
		return 0, err
	}
	txn.SetRecord("turns", make([]byte, turns+1))
	return turns + 1, writeRows(txn, tally, line, Overwrite, lineRows(turns, turns+1, 0))
}

func wantTally(t *testing.T, db *DB, want int64) {
	t.Helper()
	s := db.Snapshot()
	defer s.Release()
	if got, err := readTally(s); err != nil || got != want {
		t.Errorf("readers see %d turns, %v; want %d", got, err, want)
	}
}

func TestCommitAndRollback(t *testing.T) {
	db := open(t, smallSizes(nil))
	begin := func() *Txn {
		txn, err := db.Begin(t.Context(), []string{"A"})
		check(t, err)
		txn.SetRecord("key", []byte("value"))
		check(t, errors.Join(writeRows(txn, "A", line, Replace, lineRows(0, 900, 0)), txn.FinishWrites()))
		return txn
	}
	empty := mustDump(t, db)
	txn := begin()
	check(t, txn.Rollback())
	wantCode(t, txn.Commit(), sqlerr.Internal)
	wantNoGarbage(t, db)

	txn = begin()
	wantState(t, db, empty)
	check(t, txn.Commit())
	check(t, txn.Rollback())
	wantRows(t, db, "A", 1, lineRows(0, 900, 0))
	wantNoGarbage(t, db)
}

func TestCommitsThatWaitTogetherShareASync(t *testing.T) {
	const each = 20
	disk := newSlowLog()
	db := open(t, smallSizes(disk))
	var writers sync.WaitGroup
	var acknowledged atomic.Int64
	var published []int64
	update := func(names []string, change func(*Txn) error) {
		if err := db.Update(t.Context(), names, change); err != nil {
			t.Error(err)
		}
		acknowledged.Add(1)
	}
	turn := func() {
		update(nil, func(txn *Txn) error {
			n, err := takeTurn(txn)
			txn.AfterCommit(func() { published = append(published, n) })
			return err
		})
	}
	empty := mustDump(t, db)
	disk.stall(&writers, turn)
	for i := range each {
		name := fmt.Sprint("A", i)
		writers.Go(turn)
		writers.Go(func() {
			update([]string{name}, func(txn *Txn) error { return writeRows(txn, name, line, Replace, lineRows(0, 3, 0)) })
		})
	}
	eventually(t, "all have had their turn", func() bool { return db.Queued() == 2*each })
	if mustDump(t, db) != empty || acknowledged.Load() > 0 || len(published) > 0 {
		t.Error("a commit was seen or acknowledged before its sync")
	}
	disk.outcome <- nil
	writers.Wait()

	if syncs := disk.syncs.Load(); syncs != 2 {
		t.Errorf("one commit and then %d together took %d syncs", 2*each, syncs)
	}
	if len(published) != each+1 || !slices.IsSorted(published) {
		t.Errorf("the turns were published in the order %v", published)
	}
	wantTally(t, db, each+1)
	wantNoGarbage(t, db)
}

func TestCommitFailsWithTheSyncThatItBuiltOn(t *testing.T) {
	disk := newSlowLog()
	db := open(t, smallSizes(disk))
	turn := func(txn *Txn) error {
		_, err := takeTurn(txn)
		return err
	}
	check(t, db.Update(t.Context(), nil, turn))
	var writers sync.WaitGroup
	failing := func(change func(*Txn) error) func() {
		return func() {
			err := db.Update(t.Context(), nil, func(txn *Txn) error {
				txn.AfterCommit(func() { t.Error("a commit that failed was published") })
				return change(txn)
			})
			if sqlerr.Code(err) != sqlerr.IO {
				t.Errorf("got %v, want the disk's failure", err)
			}
		}
	}
	disk.stall(&writers, failing(turn))
	writers.Go(failing(turn))
	writers.Go(failing(awaitTurn)) // it only reads
	writers.Go(failing(func(txn *Txn) error {
		return errors.Join(awaitTurn(txn), sqlerr.New(sqlerr.BadArgument, "a refusal that rests on what was read"))
	}))
	eventually(t, "all have had their turn", func() bool { return db.Queued() == 3 })
	disk.outcome <- syscall.EIO
	writers.Wait()
	wantTally(t, db, 1)
	wantRefusal(t, db.Update(t.Context(), nil, turn), "read-only")
}

func TestCommitOutlivesAnothersPanic(t *testing.T) {
	db := open(t, smallSizes(nil))
	wantCode(t, db.Update(t.Context(), nil, func(txn *Txn) error {
		txn.AfterCommit(func() { panic("a bug in a callback") })
		_, err := takeTurn(txn)
		return err
	}), sqlerr.Internal)
	func() {
		defer func() { _ = recover() }()
		_ = db.Update(t.Context(), []string{"A"}, func(txn *Txn) error {
			_, _ = takeTurn(txn)
			panic("a bug in a statement")
		})
	}()
	check(t, db.Update(t.Context(), []string{"A"}, func(txn *Txn) error {
		_, err := takeTurn(txn)
		return err
	}))
	wantTally(t, db, 2)
}

// TestCommitsOfAGroupSurviveInOrder cuts the power before every sync while writers take turns.
// Whatever is left must have every turn that was acknowledged, and all turns up to its last.
func TestCommitsOfAGroupSurviveInOrder(t *testing.T) {
	const writers, turnsEach = 6, 10
	var mu sync.Mutex
	var acknowledged int64
	crashes := map[*vfs.MemFS]int64{}
	disk, random := vfs.NewCrashableMem(), rand.New(rand.NewPCG(1, 6))
	db := open(t, smallSizes(errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if isLogSync(op) {
			mu.Lock()
			defer mu.Unlock()
			crashes[disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: pick(random, 0, 50, 100), RNG: random})] = acknowledged
		}
		return nil
	}))))
	var all sync.WaitGroup
	for range writers {
		all.Go(func() {
			for range turnsEach {
				var n int64
				err := db.Update(t.Context(), nil, func(txn *Txn) (err error) {
					n, err = takeTurn(txn)
					return err
				})
				if err != nil {
					t.Error(err)
				}
				mu.Lock()
				acknowledged = max(acknowledged, n)
				mu.Unlock()
			}
		})
	}
	all.Wait()
	wantTally(t, db, writers*turnsEach)
	check(t, db.Close())
	for disk, acknowledged := range crashes {
		db := open(t, smallSizes(disk))
		s := db.Snapshot()
		turns, err := readTally(s)
		s.Release()
		if err != nil || turns < acknowledged {
			t.Errorf("of %d turns that were acknowledged, %d are left: %v", acknowledged, turns, err)
		}
		check(t, db.Close())
	}
}

// TestCommitsMakeAFollowerEqual gives a second database nothing but the first one's commits. Every
// segment is inline here, since a follower would share the larger ones through a bucket.
func TestCommitsMakeAFollowerEqual(t *testing.T) {
	options := Options{BlockCells: 32, ManualTidy: true}
	for seed := range uint64(3) {
		db, follower := open(t, options), open(t, options)
		steps := append(workload(t, seed), func(db *DB) error {
			return db.Update(t.Context(), []string{"A", "B", "T"}, func(txn *Txn) error {
				txn.DeleteRecord("salt")
				return errors.Join(txn.Remove("B"), txn.Rename("A", "B"),
					txn.Create("T", line, true), writeRows(txn, "T", line, Replace, lineRows(0, 50, 0)))
			})
		})
		for _, step := range steps {
			check(t, db.SendCommits(follower, func() error { return step(db) }))
			wantState(t, follower, mustDump(t, db))
		}
	}
}
