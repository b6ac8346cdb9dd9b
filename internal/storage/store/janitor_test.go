package store

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

func TestSmallWritesAreMerged(t *testing.T) {
	db := open(t, Options{})
	for sid := int64(1); sid <= 64; sid++ {
		check(t, put(t, db, "A", regions, Overwrite, sampleRows(sid, sid+1, 3, 10)))
	}
	const chunks = 6
	eventually(t, "the blocks are merged", func() bool { return countBlocks(latest(t, db, "A")) <= 3*chunks })
	if version := latest(t, db, "A").Version(); version != 64 {
		t.Errorf("the latest version is %d", version)
	}
	for version := int64(1); version <= 64; version += 9 {
		wantRows(t, db, "A", version, sampleRows(1, version+1, 3, 10))
	}
}

func TestMergingRewritesCellsRarely(t *testing.T) {
	const appends = 512
	db := open(t, Options{ManualTidy: true})
	seen, written := map[*storedBlock]bool{}, 0
	for i := range int64(appends) {
		check(t, put(t, db, "A", line, Overwrite, lineRows(i, i+1, 0)))
		check(t, db.Tidy(t.Context()))
		for _, b := range blocksOf(latest(t, db, "A")) {
			if !seen[b] {
				seen[b], written = true, written+b.info.Cells
			}
		}
	}
	if blocks := countBlocks(latest(t, db, "A")); blocks > 9 || written > 9*appends {
		t.Errorf("%d cells were written to end with %d blocks", written, blocks)
	}
}

// tableBytes returns the size of Pebble's sstables.
func tableBytes(t *testing.T, db *DB) (bytes int64) {
	names, err := db.disk.List(db.pebblePath())
	check(t, err)
	for _, name := range names {
		if info, err := db.disk.Stat(db.disk.PathJoin(db.pebblePath(), name)); err == nil && filepath.Ext(name) == ".sst" {
			bytes += info.Size()
		}
	}
	return bytes
}

func TestSpaceIsGivenBack(t *testing.T) {
	const cells, cellBytes = 50_000, 8
	db := open(t, Options{FS: vfs.NewMem(), BlockCells: 1000, SegmentBytes: 1 << 20})
	update := func(change func(*Txn) error) { check(t, db.Update(t.Context(), []string{"A"}, change)) }
	shrinksTo := func(cells int64) {
		t.Helper()
		eventually(t, "the space is back", func() bool { return tableBytes(t, db) < cells*cellBytes+40_000 })
	}
	check(t, put(t, db, "A", line, Replace, lineRows(0, cells, 1)))
	check(t, put(t, db, "A", line, Replace, lineRows(0, cells, 2)))

	pinned := db.Snapshot()
	update(func(txn *Txn) error { return txn.RemoveVersions("A", 2) })
	check(t, db.Tidy(t.Context()))
	if rows, err := readRows(pinned, "A", 1); err != nil || !sameRows(rows, lineRows(0, cells, 1)) {
		t.Fatalf("a snapshot lost its cells: %v", err)
	}
	pinned.Release()
	shrinksTo(cells)

	update(func(txn *Txn) error {
		err := deleteWhere(txn, func(i int64) bool { return i >= cells/4 })
		return errors.Join(err, txn.RemoveVersions("A", 3))
	})
	shrinksTo(cells / 4)
	wantRows(t, db, "A", 0, lineRows(0, cells/4, 2))

	for i := range int64(10) {
		check(t, put(t, db, "A", line, Replace, lineRows(0, cells/10, i))) // small enough to be inline
	}
	check(t, pebbleOf(db).Flush())
	update(func(txn *Txn) error { return txn.Remove("A") })
	shrinksTo(0)
}
