package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/commitlog"
	"arrayd/internal/storage/pack"
	"arrayd/internal/storage/remote"
)

// withLog is [smallSizes] for a replica. Its lease never runs out, and it keeps no history that no follower needs.
func withLog(url string, role remote.Role) Options {
	options := smallSizes(vfs.NewMem())
	options.Bucket = url
	options.Log = remote.LogOptions{Durable: true, Role: role, Lease: time.Hour, Retention: time.Nanosecond}
	return options
}

func newLog(t *testing.T) (url string, primary *DB) {
	url = "file://" + t.TempDir()
	return url, open(t, withLog(url, remote.AsPrimary))
}

func wantSameState(t *testing.T, follower, primary *DB) {
	t.Helper()
	eventually(t, "the follower has the log", func() bool {
		check(t, follower.Life().Err())
		return follower.replica.Position().Number >= primary.replica.Position().Number
	})
	wantState(t, follower, mustDump(t, primary))
}

// report has a follower write its object soon, as it otherwise does at each interval.
func report(follower *DB) { follower.replica.Want("")() }

func remove(t *testing.T, db *DB, name string) {
	t.Helper()
	check(t, db.Update(t.Context(), []string{name}, func(txn *Txn) error { return txn.Remove(name) }))
}

func TestLogOutlivesTheDirectory(t *testing.T) {
	disk, random := vfs.NewCrashableMem(), rand.New(rand.NewPCG(1, 5))
	options := withLog("file://"+t.TempDir(), remote.AsPrimary)
	options.FS = disk
	db := open(t, options)
	for _, step := range workload(t, 1) {
		check(t, step(db))
		want := mustDump(t, db)
		// After a loss of power the directory takes its own term over at once, with no flag.
		crashed := smallSizes(disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: pick(random, 0, 50, 100), RNG: random}))
		crashed.Bucket = copyBucket(t, db)
		restarted := open(t, crashed)
		wantState(t, restarted, want)
		check(t, put(t, restarted, "C", line, Replace, lineRows(0, 3, 0)))
		wantState(t, open(t, withLog(copyBucket(t, db), remote.AsFollower)), want)
	}
}

// TestReplicasTakeTurns hands the log from one directory to the other after each step of a workload.
func TestReplicasTakeTurns(t *testing.T) {
	url := "file://" + t.TempDir()
	plain := open(t, smallSizes(vfs.NewMem()))
	first, second := withLog(url, remote.AsPrimary), withLog(url, remote.AsStandby)
	primary := open(t, first)
	first.Log.Role = remote.AsStandby
	watcher := open(t, withLog(url, remote.AsFollower))
	for i, step := range workload(t, 2) {
		standby := open(t, second)
		check(t, errors.Join(step(primary), step(plain)))
		wantCode(t, put(t, standby, "C", line, Replace, nil), sqlerr.ReadOnly)
		if i%2 == 0 {
			check(t, primary.Close()) // which resigns
			eventually(t, "the standby has taken over", func() bool { return !standby.IsFollower() })
		} else {
			check(t, standby.Promote(t.Context()))
			if put(t, primary, "C", line, Replace, lineRows(0, 600, 0)) == nil {
				t.Fatal("a deposed primary committed")
			}
			<-primary.Life().Done()
			check(t, primary.Close())
		}
		primary, first, second = standby, second, first
		wantState(t, primary, mustDump(t, plain))
		wantSameState(t, watcher, primary)
	}
	wantCode(t, watcher.Promote(t.Context()), sqlerr.NotInState)
	check(t, BackUp(watcher, "/backup"))
	restored, err := Open("/backup", smallSizes(watcher.disk))
	check(t, err)
	wantState(t, restored, mustDump(t, plain))
	check(t, errors.Join(put(t, restored, "C", line, Replace, nil), restored.Close()))
}

func TestCommitsShareAnObject(t *testing.T) {
	const writers = 8
	plain, server := inS3(t)
	db := open(t, withLog(plain.Bucket, remote.AsPrimary))
	before, held, release := db.replica.Position().Number, new(atomic.Bool), make(chan struct{})
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPut && !held.Swap(true) {
			<-release
		}
		return false
	})
	var commits sync.WaitGroup
	for i := range writers {
		commits.Go(func() {
			if err := put(t, db, fmt.Sprint("A", i), line, Replace, lineRows(0, 3, 0)); err != nil {
				t.Error(err)
			}
		})
		eventually(t, "the commit waits", func() bool { return held.Load() && db.Queued() == i })
	}
	if seen := mustDump(t, db); strings.Contains(seen, "A0") {
		t.Error("a commit is seen before it is in the bucket")
	}
	close(release)
	commits.Wait()
	if objects := db.replica.Position().Number - before; objects != 2 {
		t.Errorf("%d commits took %d objects; want 2", writers, objects)
	}
	wantSameState(t, open(t, withLog(plain.Bucket, remote.AsFollower)), db)
}

func TestCleanUpSparesWhatAFollowerReads(t *testing.T) {
	url, db := newLog(t)
	rows := lineRows(0, 2000, 1)
	check(t, put(t, db, "A", line, Replace, rows))
	follower := open(t, withLog(url, remote.AsFollower))
	query := follower.Snapshot()
	defer query.Release()
	remove(t, db, "A")
	tidyAll := func() {
		check(t, db.Update(t.Context(), nil, func(txn *Txn) error {
			txn.SetRecord("round", nil)
			return nil
		}))
		wantSameState(t, follower, db)
		report(follower)
		check(t, errors.Join(db.Tidy(t.Context()), follower.Tidy(t.Context())))
	}
	for range 3 {
		tidyAll()
	}
	if got, err := readRows(query, "A", 0); err != nil || !sameRows(got, rows) {
		t.Fatalf("the follower's query read %d cells, %v", len(got), err)
	}
	query.Release()
	eventually(t, "the packs are deleted", func() bool {
		tidyAll()
		return len(objects(t, db, pack.Prefix)) == 0
	})
	check(t, follower.Close())
	check(t, db.Tidy(t.Context()))
	// There are left the owner, the takeover, a floor and a checkpoint.
	if left := objects(t, db, ""); len(left) != 4 {
		t.Errorf("the bucket has %q", left)
	}
}

func TestFollowerThatWasLeftBehind(t *testing.T) {
	url, db := newLog(t)
	check(t, put(t, db, "gone", line, Replace, lineRows(0, 5, 0)))
	stopped := withLog(url, remote.AsFollower)
	check(t, tryOpen(stopped))
	remove(t, db, "gone")
	runWorkload(t, db, 3)
	if old, err := commitlog.Read(t.Context(), db.Bucket(), 3); old != nil || err != nil {
		t.Fatalf("the log was not trimmed: %v", err)
	}
	wantSameState(t, open(t, stopped), db)
}

// TestFloorRisesAsAReplicaJoins has the primary raise the floor after the replica has read it, as if it had not yet seen that replica.
func TestFloorRisesAsAReplicaJoins(t *testing.T) {
	plain, server := inS3(t)
	db, joining := open(t, withLog(plain.Bucket, remote.AsPrimary)), withLog(plain.Bucket, remote.AsFollower)
	check(t, put(t, db, "A", line, Replace, lineRows(0, 5, 0)))
	var raised atomic.Bool
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodGet && strings.Contains(r.URL.Path, remote.HistoryPrefix) && !raised.Swap(true) {
			err := db.Remote().CheckpointAndCollect(t.Context(), 0)
			if err := errors.Join(err, commitlog.RaiseFloor(t.Context(), db.Bucket(), db.replica.Position().Number)); err != nil {
				t.Error(err)
			}
		}
		return false
	})
	wantSameState(t, open(t, joining), db)
	if !raised.Load() {
		t.Error("the floor was not raised")
	}
}

func TestDeposedPrimaryDeletesNothing(t *testing.T) {
	url, old := newLog(t)
	runWorkload(t, old, 4)
	remove(t, old, "A")
	// A server that takes over by the lease sends the old one no word.
	_, err := commitlog.TakeOver(t.Context(), openBucket(t, url), old.replica.Position())
	check(t, err)
	before := objects(t, old, "")
	wantCode(t, old.Tidy(t.Context()), sqlerr.ReadOnly)
	wantCode(t, old.Confirm(t.Context(), old.Mark()), sqlerr.ReadOnly)
	if after := objects(t, old, ""); !slices.Equal(before, after) {
		t.Errorf("the bucket had %q, and has %q", before, after)
	}
}

// TestSegmentIDsAreNotUsedAgain restarts a primary whose highest segment has been dropped, while a follower still reads it.
func TestSegmentIDsAreNotUsedAgain(t *testing.T) {
	url := "file://" + t.TempDir()
	options := withLog(url, remote.AsPrimary)
	db := open(t, options)
	check(t, put(t, db, "A", line, Replace, lineRows(0, 5, 1)))
	follower := open(t, withLog(url, remote.AsFollower))
	query := follower.Snapshot()
	remove(t, db, "A")
	check(t, errors.Join(db.Tidy(t.Context()), db.Close()))
	db = open(t, options)
	check(t, put(t, db, "B", line, Replace, lineRows(0, 5, 2)))
	wantSameState(t, follower, db)
	if got, err := readRows(query, "A", 0); err != nil || !sameRows(got, lineRows(0, 5, 1)) {
		t.Fatalf("the follower's query read %v, %v", got, err)
	}
	query.Release()
	check(t, follower.Tidy(t.Context()))
	wantSameState(t, follower, db)
}

func TestTempArraysHaveNoCellsOnAFollower(t *testing.T) {
	url, db := newLog(t)
	follower := open(t, withLog(url, remote.AsFollower))
	check(t, db.Update(t.Context(), []string{"T"}, func(txn *Txn) error { return txn.Create("T", line, true) }))
	for _, cells := range []int64{5, 600} {
		check(t, put(t, db, "T", line, Overwrite, lineRows(0, cells, cells)))
	}
	eventually(t, "the follower has the log", func() bool { return follower.replica.Position() == db.replica.Position() })
	wantRows(t, follower, "T", 0, nil)
	remove(t, db, "T")
	wantSameState(t, follower, db)
}

func TestWhoMayJoinALog(t *testing.T) {
	wantRefusal(t, tryOpen(withLog("", remote.AsPrimary)), "needs a bucket")
	wantRefusal(t, tryOpen(withLog("file://"+t.TempDir(), remote.AsStandby)), "has no log")

	// A database without a bucket moves there before its log begins.
	own := withLog("file://"+t.TempDir(), remote.AsPrimary)
	db := open(t, smallSizes(own.FS))
	check(t, put(t, db, "A", line, Replace, lineRows(0, 600, 1)))
	want := mustDump(t, db)
	check(t, db.Close())
	db = open(t, own)
	early := copyBucket(t, db)
	wantState(t, open(t, withLog(own.Bucket, remote.AsFollower)), want)
	check(t, errors.Join(put(t, db, "B", line, Replace, nil), db.Close()))

	unasked := smallSizes(vfs.NewMem())
	unasked.Bucket = own.Bucket
	wantRefusal(t, tryOpen(unasked), "belongs to another data directory")
	other, _ := newLog(t)
	for url, want := range map[string]string{other: "belongs to another data directory", early: "has commits that", "file://" + t.TempDir(): "does not hold this database"} {
		own.Bucket = url
		wantRefusal(t, tryOpen(own), want)
	}
}

func TestSavedBucketsGainALog(t *testing.T) {
	for version := 1; version <= FormatVersion; version++ {
		saved := unzip(t, samplePath(version, "-bucket"))
		url := "file://" + filepath.Join(saved, "bucket")
		options := withLog(url, remote.AsPrimary)
		options.FS, options.Logger = nil, quiet
		db, err := Open(filepath.Join(saved, "data"), options)
		check(t, err)
		check(t, db.Tidy(t.Context()))
		if old := objects(t, db, remote.CheckpointsPrefix); len(old) > 0 {
			t.Errorf("the bucket still has %q", old)
		}
		follower := open(t, withLog(url, remote.AsFollower))
		check(t, db.Close())
		untouched := unzip(t, samplePath(version, "-bucket"))
		original, err := Open(filepath.Join(untouched, "data"), Options{Bucket: "file://" + filepath.Join(untouched, "bucket"), Logger: quiet, ManualTidy: true})
		check(t, err)
		wantState(t, follower, mustDump(t, original))
		check(t, original.Close())
	}
}

func TestRebuildAtATime(t *testing.T) {
	options := withLog("file://"+t.TempDir(), remote.AsPrimary)
	options.Log.Retention = time.Hour
	before := time.Now()
	db := open(t, options)
	states := map[time.Time]string{}
	for _, step := range workload(t, 5) {
		check(t, step(db))
		states[time.Now()] = mustDump(t, db)
	}
	rebuildAt := func(at time.Time) (*DB, error) {
		into := smallSizes(vfs.NewMem())
		_, err := RebuildFrom(t.Context(), testDir, Options{FS: into.FS, Bucket: options.Bucket, Logger: quiet, Log: remote.LogOptions{Until: at}})
		if left, _ := into.FS.List(testDir); err != nil {
			if len(left) > 0 {
				t.Errorf("a failed rebuild left %q", left)
			}
			return nil, err
		}
		return open(t, into), nil
	}
	for at, want := range states {
		past, err := rebuildAt(at)
		check(t, err)
		wantState(t, past, want)
		if past.Bucket() != nil {
			t.Fatal("the copy has a bucket")
		}
	}
	_, err := rebuildAt(before)
	wantRefusal(t, err, "goes back only to")

	check(t, put(t, db, "C", line, Replace, lineRows(0, 3, 0))) // the primary has lost nothing by all that
	want := mustDump(t, db)
	check(t, db.Close())
	rebuilt, err := rebuild(t, options.Bucket)
	check(t, err)
	wantState(t, rebuilt, want)
}
