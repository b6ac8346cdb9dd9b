package store

import (
	"errors"
	"maps"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"arrayd/array"
)

// TestLargeColumnsAreReadFromTheirFiles has columns on both sides of the size from which they are, and a cache that holds few.
func TestLargeColumnsAreReadFromTheirFiles(t *testing.T) {
	const cells = 50_000
	schema := array.Schema{Dims: line.Dims, Attrs: []array.Attribute{{Name: "small", Type: array.Int64}, {Name: "large", Type: array.Int64}}}
	rows := lineRows(0, cells, 0)
	for i, r := range rows {
		rows[i] = intRow(r[0].Int, r[1].Int&1, r[1].Int)
	}
	disk := vfs.NewCrashableMem()
	options := Options{FS: disk, BlockCells: 4096, SegmentBytes: 128 << 10, CacheBytes: 100 << 10}
	db := open(t, options)
	check(t, put(t, db, "A", schema, Replace, rows))
	check(t, db.Tidy(t.Context()))
	for range 3 {
		wantRows(t, db, "A", 0, rows)
	}
	if len(db.space.files.listed) < 2 {
		t.Fatalf("%d files were listed", len(db.space.files.listed))
	}

	files, err := db.listSegmentFiles(1, db.space.lastSegment.Load()+1)
	check(t, err)
	path, faults := files[0].path, map[string]func(*testing.T, vfs.FS, string){"flipped": func(t *testing.T, disk vfs.FS, path string) {
		content := readFile(t, disk, path)
		content[len(content)/2] ^= 1
		replaceFile(t, disk, path, content)
	}}
	maps.Copy(faults, losses)
	for how, damage := range faults {
		for _, isIndexed := range []bool{false, true} {
			options.FS, options.CacheBytes = afterKill(disk), 1
			damaged := open(t, options)
			if isIndexed {
				wantRows(t, damaged, "A", 0, rows)
			}
			damage(t, options.FS, path)
			if _, err := dump(damaged); !errors.Is(err, ErrCorrupt) {
				t.Errorf("a file that was %s gave the error %v", how, err)
			}
		}
	}
}
