package store

import (
	"fmt"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/datadir"
)

func needsRoom(op errorfs.Op) bool {
	switch op.Kind {
	case errorfs.OpCreate, errorfs.OpLink, errorfs.OpRename, errorfs.OpFileWrite, errorfs.OpFileWriteAt:
		return true
	}
	return isSync(op)
}

// limitedDisk returns a disk on which the database's directory takes only so many more changes.
// Other directories stand for other disks.
func limitedDisk(disk vfs.FS, left *atomic.Int64) vfs.FS {
	return errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		makesTemp := op.Kind == errorfs.OpMkdirAll && strings.HasSuffix(op.Path, datadir.TempDir)
		if (needsRoom(op) || makesTemp) && strings.HasPrefix(op.Path, testDir) && left.Add(-1) < 0 {
			return syscall.ENOSPC
		}
		return nil
	}))
}

// wantCopy checks that a backup has everything. It does not write to the database.
func wantCopy(t *testing.T, db *DB) {
	t.Helper()
	check(t, BackUp(db, "/backup"))
	restored, err := Open("/backup", smallSizes(db.disk))
	check(t, err)
	defer func() { check(t, restored.Close()) }()
	wantState(t, restored, mustDump(t, db))
}

// TestOpenOnFullDisk fills the disk at each write that opening a killed database makes.
func TestOpenOnFullDisk(t *testing.T) {
	disk := vfs.NewCrashableMem()
	db := open(t, smallSizes(disk))
	for _, step := range workload(t, 1) {
		check(t, step(db))
	}
	want, killed := mustDump(t, db), afterKill(disk)
	for room, filled := int64(0), true; filled && !t.Failed(); room++ {
		t.Run(fmt.Sprint("writes=", room), func(t *testing.T) {
			var left atomic.Int64
			left.Store(room)
			disk := afterKill(killed)
			db := open(t, smallSizes(limitedDisk(disk, &left)))
			filled = left.Load() < 0
			if mustDump(t, db) != want {
				t.Fatal("the database gives a wrong answer")
			}
			wantSound(t, db)
			wantCopy(t, db)
			if filled {
				wantCode(t, put(t, db, "C", line, Replace, lineRows(0, 5, 0)), sqlerr.DiskFull)
			}
			check(t, db.Close())
			wantState(t, open(t, smallSizes(disk)), want)
		})
	}
}

func TestOpenOnFullDiskWithBucket(t *testing.T) {
	var left atomic.Int64
	left.Store(1 << 40)
	options := smallSizes(limitedDisk(vfs.NewMem(), &left))
	options.Bucket = "file://" + t.TempDir()
	db := open(t, options)
	check(t, put(t, db, "A", line, Replace, lineRows(0, 200, 0)))
	check(t, db.Close())
	for _, room := range []int64{0, 1 << 40} {
		left.Store(room)
		db = open(t, options)
		wantRows(t, db, "A", 0, lineRows(0, 200, 0))
		if room == 0 {
			wantCopy(t, db)
		}
		check(t, db.Close())
	}
}

func TestBackupAfterDiskFills(t *testing.T) {
	var left atomic.Int64
	left.Store(1 << 40)
	db := open(t, smallSizes(limitedDisk(vfs.NewMem(), &left)))
	check(t, put(t, db, "A", line, Replace, lineRows(0, 200, 0)))
	left.Store(1) // the commit reaches the log, but is not synced
	wantCode(t, put(t, db, "B", line, Replace, lineRows(0, 2, 0)), sqlerr.DiskFull)
	wantCopy(t, db)
}

func TestDiskWithoutHardLinks(t *testing.T) {
	disk, refusing := failing(syscall.EPERM, func(op errorfs.Op) bool { return op.Kind == errorfs.OpLink })
	refusing.Store(true)
	db := open(t, smallSizes(disk))
	check(t, put(t, db, "A", line, Replace, lineRows(0, 1000, 0)))
	wantRows(t, db, "A", 0, lineRows(0, 1000, 0))
	wantCopy(t, db)
}

// TestImageOutlivesItsFiles has Pebble drop every table and reuse every log before an image is copied.
func TestImageOutlivesItsFiles(t *testing.T) {
	db := open(t, smallSizes(nil))
	churn := func() {
		for salt := range int64(4) {
			check(t, put(t, db, "A", line, Replace, lineRows(0, 200, salt)))
			check(t, db.Update(t.Context(), []string{"A"}, func(txn *Txn) error { return txn.Remove("A") }))
			check(t, db.Tidy(t.Context()))
			check(t, pebbleOf(db).Flush())
		}
	}
	churn()
	check(t, put(t, db, "A", line, Replace, lineRows(0, 200, 9)))
	want := mustDump(t, db)
	image, err := db.guard.TakeImage()
	check(t, err)
	churn()
	check(t, db.Close()) // it waits for Pebble's removals
	check(t, image.CopyTo("/copy/"+datadir.PebbleDir))
	tables := len(pebbleFiles(t, db.disk, ".sst"))
	image.Release()
	if left := len(pebbleFiles(t, db.disk, ".sst")); left >= tables {
		t.Errorf("%d of %d tables are left after the image is released", left, tables)
	}
	check(t, datadir.WriteFormat(db.disk, "/copy"))
	copied, err := Open("/copy", smallSizes(db.disk))
	check(t, err)
	defer copied.Close()
	wantState(t, copied, want)
}
