package store

import (
	"bytes"
	"context"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"arrayd/array"
	"arrayd/internal/chunk/where"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/bucket"
	"arrayd/internal/storage/bucket/buckettest"
	"arrayd/internal/storage/pack"
	"arrayd/internal/storage/remote"
)

// inBucket is [smallSizes] with a new bucket in a directory.
func inBucket(t *testing.T, disk vfs.FS) Options {
	options := smallSizes(disk)
	options.Bucket = "file://" + t.TempDir()
	return options
}

// inS3 is [smallSizes] with a new bucket on a server.
func inS3(t *testing.T) (Options, *buckettest.Server) {
	options, server := smallSizes(vfs.NewMem()), buckettest.New(t)
	options.Bucket = server.URL
	return options, server
}

func openBucket(t *testing.T, url string) *bucket.Bucket {
	t.Helper()
	b, err := bucket.Open(t.Context(), url, bucket.Options{})
	check(t, err)
	t.Cleanup(func() { check(t, b.Close()) })
	return b
}

func bucketDir(url string) string { return strings.TrimPrefix(url, "file://") }

func copyDir(t *testing.T, url string) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(bucketDir(url))); err != nil {
		t.Error(err)
	}
	return "file://" + dir
}

func copyBucket(t *testing.T, db *DB) string { return copyDir(t, db.Bucket().URL()) }

func objects(t *testing.T, db *DB, prefix string) (keys []string) {
	t.Helper()
	check(t, db.Bucket().List(t.Context(), prefix, func(o bucket.Object) error {
		keys = append(keys, o.Key)
		return nil
	}))
	return keys
}

// onlyCheckpoint returns the key of the bucket's checkpoint, of which there must be one.
func onlyCheckpoint(t *testing.T, db *DB) string {
	t.Helper()
	keys := objects(t, db, remote.CheckpointsPrefix)
	if len(keys) != 1 {
		t.Fatalf("the bucket has the checkpoints %q", keys)
	}
	return keys[0]
}

// wantTidyBucket checks that the bucket has its owner, a checkpoint and the packs in use, and
// that Pebble has only a few small segments.
func wantTidyBucket(t *testing.T, db *DB) {
	t.Helper()
	want := []string{remote.OwnerKey, onlyCheckpoint(t, db)}
	for _, table := range db.current.Load().tables {
		for s := range packedBlocks(table) {
			want = append(want, s.pack.Load().Key)
		}
	}
	if got := objects(t, db, ""); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Fatalf("the bucket has %q, and should have %q", got, want)
	}
	files, err := db.listSegmentFiles(1, db.space.lastSegment.Load()+1)
	check(t, err)
	withColumns, err := db.inlineSegments()
	check(t, err)
	if _, inline := db.localSegments(); len(files) > 0 || len(withColumns) > len(inline) || bytesOf(inline) > int64(db.space.segmentBytes) {
		t.Fatalf("Pebble has %d large segments and %d small ones, of which %d with %d bytes are in use", len(files), len(withColumns), len(inline), bytesOf(inline))
	}
}

func wantState(t *testing.T, db *DB, want string) {
	t.Helper()
	if got := mustDump(t, db); got != want {
		t.Fatalf("the database holds\n%.300s\nand should hold\n%.300s", got, want)
	}
	wantSound(t, db)
}

// wantBackup checks that a backup has everything, and needs no bucket.
func wantBackup(t *testing.T, db *DB) {
	t.Helper()
	want := mustDump(t, db)
	check(t, BackUp(db, "/backup"))
	for _, table := range db.current.Load().tables {
		check(t, db.Update(t.Context(), []string{table.Name}, func(txn *Txn) error { return txn.Remove(table.Name) }))
	}
	wantNoGarbage(t, db)
	if packs := objects(t, db, pack.Prefix); len(packs) > 0 {
		t.Fatalf("with every array removed, the bucket has %q", packs)
	}
	restored, err := Open("/backup", smallSizes(db.disk))
	check(t, err)
	defer func() { check(t, restored.Close()) }()
	if restored.Bucket() != nil {
		t.Fatal("the backup has a bucket")
	}
	wantState(t, restored, want)
	wantNoGarbage(t, restored)
}

func runWorkload(t *testing.T, db *DB, seed uint64) {
	t.Helper()
	for _, step := range workload(t, seed) {
		check(t, step(db))
	}
}

func wantRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
}

func tryOpen(options Options) error {
	options.Logger = quiet
	db, err := Open(testDir, options)
	if err != nil {
		return err
	}
	return db.Close()
}

func rebuild(t *testing.T, url string) (*DB, error) {
	t.Helper()
	options := smallSizes(vfs.NewMem())
	if _, err := RebuildFrom(t.Context(), testDir, Options{FS: options.FS, Bucket: url, Logger: quiet}); err != nil {
		if left, _ := options.FS.List(testDir); len(left) > 0 {
			t.Errorf("a failed rebuild left %q", left)
		}
		return nil, err
	}
	return open(t, options), nil
}

func TestMoveToBucket(t *testing.T) {
	options := inBucket(t, vfs.NewMem())
	db := open(t, smallSizes(options.FS))
	runWorkload(t, db, 1)
	for i := range int64(40) { // small writes that cannot be merged
		check(t, put(t, db, fmt.Sprint("S", i), line, Replace, lineRows(0, 10, i)))
	}
	want := mustDump(t, db)
	check(t, db.Close())

	db = open(t, options)
	check(t, db.Remote().CheckpointAndCollect(t.Context(), 0))
	_, err := rebuild(t, options.Bucket)
	wantRefusal(t, err, "has no checkpoint")
	check(t, BackUp(db, "/early"))
	wantNoGarbage(t, db)
	check(t, db.Close())

	db = open(t, smallSizes(options.FS)) // it remembers its bucket
	wantState(t, db, want)
	wantBackup(t, db)
	early, err := Open("/early", smallSizes(options.FS))
	check(t, err)
	wantState(t, early, want)
	check(t, early.Close())
}

// TestPowerLossWithBucket cuts the power before every sync, while a database claims a bucket,
// moves there and is written. Both the directory and the checkpoint must be sound.
func TestPowerLossWithBucket(t *testing.T) {
	type crash struct {
		options      Options
		acknowledged int
	}
	disk, random := vfs.NewCrashableMem(), rand.New(rand.NewPCG(1, 4))
	db := open(t, smallSizes(disk))
	check(t, put(t, db, "C", line, Replace, lineRows(0, 600, 1)))
	states := []string{mustDump(t, db)}
	check(t, db.Close())

	var mu sync.Mutex
	var crashes []crash
	var acknowledged atomic.Int64
	options := inBucket(t, nil)
	options.FS = errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if isSync(op) && strings.HasSuffix(op.Path, ".log") { // the bucket is at rest during a commit
			mu.Lock()
			defer mu.Unlock()
			after := smallSizes(disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: pick(random, 0, 100), RNG: random}))
			after.Bucket = copyDir(t, options.Bucket)
			crashes = append(crashes, crash{after, int(acknowledged.Load())})
		}
		return nil
	}))
	db = open(t, options)
	for _, step := range workload(t, 0) {
		check(t, step(db))
		acknowledged.Add(1)
		states = append(states, mustDump(t, db))
	}
	check(t, db.Close())

	rebuilt := 0
	for i, c := range crashes {
		t.Run(fmt.Sprint("sync=", i), func(t *testing.T) {
			if db, err := rebuild(t, copyDir(t, c.options.Bucket)); sqlerr.Code(err) != sqlerr.NoSuchFile {
				check(t, err)
				rebuilt++
				if !slices.Contains(states[:c.acknowledged+1], mustDump(t, db)) {
					t.Fatal("the checkpoint is of no earlier state")
				}
			}
			db := open(t, c.options)
			wantNoGarbage(t, db)
			if !slices.Contains(states[c.acknowledged:min(c.acknowledged+2, len(states))], mustDump(t, db)) {
				t.Fatalf("the state is neither that after %d steps nor the next", c.acknowledged)
			}
			wantSound(t, db)
		})
	}
	if rebuilt == 0 {
		t.Error("no crash came after a checkpoint")
	}
}

func TestRebuild(t *testing.T) {
	options := inBucket(t, vfs.NewMem())
	old := open(t, options)
	runWorkload(t, old, 2)
	checkpointed := mustDump(t, old)
	// Neither of these is in the checkpoint, which must keep the packs that it names.
	check(t, put(t, old, "C", line, Replace, lineRows(0, 500, 1)))
	check(t, old.Update(t.Context(), []string{"A"}, func(txn *Txn) error { return txn.Remove("A") }))
	check(t, old.dropGarbage(t.Context()))
	check(t, old.Remote().Collect(t.Context(), 0))

	db, err := rebuild(t, options.Bucket)
	check(t, err)
	wantState(t, db, checkpointed)
	check(t, put(t, db, "D", line, Replace, lineRows(0, 500, 2)))

	const lost = "belongs to another data directory"
	wantRefusal(t, put(t, old, "C", line, Replace, lineRows(0, 500, 3)), lost)
	wantRefusal(t, put(t, old, "C", line, Replace, lineRows(0, 1, 3)), lost)
	wantRefusal(t, old.Tidy(t.Context()), lost)
	check(t, old.Close())
	wantRefusal(t, tryOpen(options), lost)
	wantNoGarbage(t, db)

	// Close leaves a checkpoint that has everything.
	check(t, put(t, db, "E", line, Replace, lineRows(0, 3, 2)))
	want := mustDump(t, db)
	check(t, db.Close())
	db, err = rebuild(t, options.Bucket)
	check(t, err)
	wantState(t, db, want)

	_, err = RebuildFrom(t.Context(), testDir, options)
	wantRefusal(t, err, "is not empty")
}

func TestBucketHasOneOwner(t *testing.T) {
	disk := vfs.NewCrashableMem()
	options := inBucket(t, disk)
	db := open(t, options)
	check(t, put(t, db, "A", line, Replace, lineRows(0, 500, 1)))
	copied := smallSizes(disk.CrashClone(vfs.CrashCloneCfg{}))
	check(t, put(t, db, "A", line, Overwrite, lineRows(500, 900, 1)))
	check(t, db.Tidy(t.Context()))
	want := mustDump(t, db)

	stranger := smallSizes(vfs.NewMem())
	stranger.Bucket = options.Bucket
	wantRefusal(t, tryOpen(stranger), "belongs to another data directory")
	wantRefusal(t, tryOpen(copied), "belongs to another data directory")
	if open(t, smallSizes(stranger.FS)).Bucket() != nil {
		t.Error("a refused directory remembers the bucket")
	}
	check(t, db.Close())
	wantRefusal(t, tryOpen(inBucket(t, disk)), "does not hold this database")

	moved := options
	moved.Bucket = copyDir(t, options.Bucket)
	check(t, os.Remove(filepath.Join(bucketDir(options.Bucket), remote.OwnerKey)))
	stranger.FS = vfs.NewMem()
	wantRefusal(t, tryOpen(stranger), "is in use")
	wantState(t, open(t, moved), want)
}

func TestCollectorSparesWhatIsNotItsOwn(t *testing.T) {
	t.Run("file", func(t *testing.T) { testCollector(t, inBucket(t, vfs.NewMem())) })
	t.Run("s3", func(t *testing.T) {
		options, _ := inS3(t)
		testCollector(t, options)
	})
}

func testCollector(t *testing.T, options Options) {
	db := open(t, options)
	foreign := []string{"catalogue/notes", "catalogue/2024.csv", "catalogue/7", "owner.txt", "packs/db/packs/" + cryptorand.Text(), "packs/notes", "queries/monday.afl"}
	unfinished := []string{"catalogue/00000000000000000007.1.tmp", "owner.1.tmp", pack.NewKey("") + ".1.tmp"}
	for _, key := range slices.Concat(foreign, unfinished) {
		check(t, db.Bucket().Put(t.Context(), key, nil))
	}
	check(t, db.Tidy(t.Context()))
	want := slices.Sorted(slices.Values(append(foreign, remote.OwnerKey, "catalogue/00000000000000000001")))
	if got := objects(t, db, ""); !slices.Equal(got, want) {
		t.Fatalf("the bucket has %q", got)
	}
}

func TestDamagedPacks(t *testing.T) {
	for name, damage := range map[string]func(path string){
		"flipped": func(path string) { flipBit(t, vfs.Default, path, 8*900) },
		"cut":     func(path string) { check(t, os.Truncate(path, 900)) },
		"missing": func(path string) { check(t, os.Remove(path)) },
	} {
		t.Run(name, func(t *testing.T) {
			options := inBucket(t, vfs.NewMem())
			db := open(t, options)
			check(t, put(t, db, "A", line, Replace, lineRows(0, 200, 1)))
			key := objects(t, db, pack.Prefix)[0]
			check(t, put(t, db, "B", line, Replace, lineRows(0, 200, 2)))
			wantRows(t, db, "A", 0, lineRows(0, 200, 1))
			damage(filepath.Join(bucketDir(options.Bucket), key))
			report, err := db.Check(t.Context()) // although the cache has all that it needs
			check(t, err)
			wantRefusal(t, errors.Join(report.Damage...), "damaged data in array A: "+options.Bucket+"/"+key)
			wantCode(t, BackUp(db, "/backup"), sqlerr.Corrupt)
			check(t, db.Close())

			db = open(t, options)
			if _, err := dump(db); !errors.Is(err, ErrCorrupt) || !strings.Contains(err.Error(), "array A") {
				t.Fatalf("reading gave %v", err)
			}
			wantRows(t, db, "B", 0, lineRows(0, 200, 2))
			check(t, db.Update(t.Context(), []string{"A"}, func(txn *Txn) error { return txn.Remove("A") }))
			wantNoGarbage(t, db)
			wantSound(t, db)
		})
	}
}

func TestMissingBucketIsNoDamage(t *testing.T) {
	options, server := inS3(t)
	db := open(t, options)
	check(t, put(t, db, "A", line, Replace, lineRows(0, 200, 1)))
	server.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		buckettest.Refuse(w, http.StatusNotFound, "NoSuchBucket")
		return true
	})
	_, read := dump(db)
	_, rebuilt := rebuild(t, options.Bucket)
	for _, err := range []error{read, rebuilt, db.Tidy(t.Context())} {
		wantCode(t, err, sqlerr.IO)
		wantRefusal(t, err, "the bucket does not exist")
	}
	server.Intercept(nil)
	wantRows(t, db, "A", 0, lineRows(0, 200, 1))
}

func TestDamagedCheckpoint(t *testing.T) {
	options := inBucket(t, vfs.NewMem())
	db := open(t, options)
	check(t, put(t, db, "A", line, Replace, lineRows(0, 20, 1)))
	check(t, db.Tidy(t.Context()))
	key := onlyCheckpoint(t, db)
	sound, err := db.Bucket().Get(t.Context(), key)
	check(t, err)
	for i := range sound {
		flipped := bytes.Clone(sound)
		flipped[i] ^= 1 << (i % 8)
		for _, content := range [][]byte{sound[:i], flipped} {
			check(t, db.Bucket().Put(t.Context(), key, content))
			err := db.Remote().VerifyCheckpoint(t.Context())
			if !errors.Is(err, ErrCorrupt) && sqlerr.Code(err) != sqlerr.Unsupported {
				t.Fatalf("damage at byte %d gave %v", i, err)
			}
		}
	}
	_, err = rebuild(t, options.Bucket)
	wantCode(t, err, sqlerr.Corrupt)
	report, err := db.Check(t.Context())
	check(t, err)
	wantRefusal(t, errors.Join(report.Damage...), key)
	wantNoGarbage(t, db) // so the failed rebuild took nothing over
	wantSound(t, db)
}

// TestFailedRequests fails each request that changes the bucket in turn, before or after it
// has had its effect.
func TestFailedRequests(t *testing.T) {
	for n, done := int64(2), false; !done; n++ {
		t.Run(fmt.Sprint("request=", n/2, "/applied=", n%2), func(t *testing.T) {
			options, server := inS3(t)
			db := open(t, smallSizes(options.FS))
			check(t, put(t, db, "A", line, Replace, lineRows(0, 200, 1)))
			check(t, db.Close())
			var changes atomic.Int64
			server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
				if r.Method != http.MethodPut && r.Method != http.MethodDelete || changes.Add(1) != n/2 {
					return false
				}
				if n%2 == 1 {
					server.Answer(w, r)
				}
				buckettest.Refuse(w, http.StatusForbidden, "AccessDenied")
				return true
			})
			failures := 0
			note := func(err error) bool {
				if err != nil {
					wantCode(t, err, sqlerr.IO)
					failures++
				}
				return err == nil
			}
			options.Logger = quiet
			db, err := Open(testDir, options)
			if note(err) {
				t.Cleanup(func() { check(t, db.Close()) })
			} else {
				db = open(t, options)
			}
			note(db.Tidy(t.Context()))
			want := lineRows(0, 200, 1)
			if note(put(t, db, "A", line, Replace, lineRows(0, 300, 2))) {
				want = lineRows(0, 300, 2)
			}
			check(t, db.Update(t.Context(), []string{"A"}, func(txn *Txn) error { return txn.RemoveVersions("A", txn.lookUp("A").Latest()) }))
			note(db.Tidy(t.Context()))
			server.Intercept(nil)
			if done = changes.Load() < n/2; !done && failures != 1 {
				t.Errorf("%d calls failed", failures)
			}
			wantNoGarbage(t, db)
			rebuilt, err := rebuild(t, options.Bucket)
			check(t, err)
			wantRows(t, rebuilt, "A", 0, want)
		})
		done = done || t.Failed()
	}
}

func TestReadsFromBucket(t *testing.T) {
	options, server := inS3(t)
	options.SegmentBytes = 64 << 10
	db, rows := open(t, options), lineRows(0, 4000, 1)
	wide := line
	wide.Dims = []array.Dimension{{Name: "i", High: array.MaxCoordinate, Chunk: 1000}}
	check(t, put(t, db, "A", wide, Replace, rows))
	var requests, fetched atomic.Int64
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		var first, last int64
		if _, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last); err == nil {
			requests.Add(1)
			fetched.Add(last + 1 - first)
		}
		return false
	})
	cells, one := latest(t, db, "A"), where.OneOf(0, []int64{700})
	_, err := scanParts(cells.Scan(ScanOptions{Columns: []bool{true, true}, Where: []*where.Condition{&one}}))
	check(t, err)
	if requests.Load() != 1 || fetched.Load() > 300 {
		t.Errorf("one cell took %d requests for %d bytes", requests.Load(), fetched.Load())
	}
	wantRows(t, db, "A", 0, rows)
	if stored := cells.Portion(nil).Bytes(nil); requests.Load() > 6 || fetched.Load() != stored {
		t.Errorf("%d blocks of %d bytes in 4 chunks took %d requests for %d", countBlocks(cells), stored, requests.Load(), fetched.Load())
	}

	check(t, put(t, db, "A", wide, Replace, rows))
	requests.Store(0)
	check(t, db.Update(t.Context(), []string{"A"}, func(txn *Txn) error {
		_, err := txn.Delete("A", DeleteOptions{Columns: []bool{false, true}, NewMatcher: matching(func(row) bool { return false })})
		return err
	}))
	if requests.Load() == 0 || requests.Load() > 4 {
		t.Errorf("looking for cells to delete in 4 chunks took %d requests", requests.Load())
	}

	check(t, put(t, db, "B", wide, Replace, rows))
	ctx, cancel := context.WithCancelCause(t.Context())
	cancelled := errors.New("cancelled")
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		cancel(cancelled)
		<-r.Context().Done()
		return true
	})
	defer server.Intercept(nil)
	if _, err := scanParts(latest(t, db, "B").Scan(ScanOptions{Columns: []bool{true, true}, Context: ctx})); !errors.Is(err, cancelled) {
		t.Errorf("a scan that waits for the bucket ended with %v", err)
	}
}

// TestCancelBehindHungUpkeep cancels statements that wait, not for the bucket, but for an upkeep that does.
func TestCancelBehindHungUpkeep(t *testing.T) {
	options, server := inS3(t)
	db := open(t, options)
	hung, resume := make(chan struct{}), make(chan struct{})
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPut { // of the new token
			server.Intercept(nil)
			close(hung)
			<-resume
		}
		return false
	})
	upkeep := make(chan error)
	go func() { upkeep <- db.Tidy(t.Context()) }()
	<-hung
	cancelled := errors.New("cancelled")
	ctx, cancel := context.WithTimeoutCause(t.Context(), time.Millisecond, cancelled)
	defer cancel()
	for i, err := range []error{db.Remote().ConfirmOwner(ctx), db.Remote().VerifyCheckpoint(ctx)} {
		if !errors.Is(err, cancelled) {
			t.Errorf("call %d gave %v", i, err)
		}
	}
	close(resume)
	check(t, <-upkeep)
}

// TestReadersOutliveCollector reads, with no cache to help, while the database moves to the
// bucket, is rewritten, and is collected as fast as can be.
func TestReadersOutliveCollector(t *testing.T) {
	const cells, rewrites = 300, 30
	options := inBucket(t, vfs.NewMem())
	db := open(t, smallSizes(options.FS))
	check(t, put(t, db, "A", line, Replace, lineRows(0, cells, 1)))
	check(t, put(t, db, "B", line, Replace, lineRows(0, 10*cells, 1)))
	check(t, db.Close())
	options.CacheBytes, options.ManualTidy, options.CheckpointInterval = 1, false, time.Nanosecond
	db = open(t, options)

	ctx, stop := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	repeat := func(work func() error) {
		workers.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
				if err := work(); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	repeat(func() error { return db.Tidy(t.Context()) })
	for name, cells := range map[string]int64{"A": cells, "B": 10 * cells} {
		repeat(func() error {
			s := db.Snapshot()
			defer s.Release()
			if name == "A" { // so that its version is gone from the catalogue, as a rule
				if err := db.Tidy(t.Context()); err != nil {
					return err
				}
			}
			table, _ := s.Table(name)
			got, err := readRows(s, name, 0)
			if err == nil && !sameRows(got, lineRows(0, cells, table.Latest())) {
				err = fmt.Errorf("%s@%d has other cells than were written", name, table.Latest())
			}
			return err
		})
	}
	for version := int64(2); version <= rewrites; version++ {
		check(t, db.Update(t.Context(), []string{"A"}, func(txn *Txn) error {
			return errors.Join(writeRows(txn, "A", line, Replace, lineRows(0, cells, version)), txn.RemoveVersions("A", version))
		}))
	}
	stop()
	workers.Wait()
	check(t, db.Close())
	options.ManualTidy = true
	wantNoGarbage(t, open(t, options))
}
