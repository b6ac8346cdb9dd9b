package store

import (
	"archive/zip"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"arrayd/array"
)

var writeSample = flag.Bool("write-sample", false, "save a database of the present format in testdata")

// fillSample writes what every saved database holds: both kinds of segment, merged blocks,
// dead extents and a record. It must never change.
func fillSample(t *testing.T, db *DB) {
	check(t, put(t, db, "A", line, Replace, lineRows(0, 200, 0)))
	check(t, put(t, db, "A", line, Overwrite, lineRows(50, 53, 1)))
	for sid := int64(1); sid <= 3; sid++ {
		check(t, put(t, db, "A_RD", regions, Overwrite, sampleRows(sid, sid+1, 2, 4)))
	}
	mixed := array.Schema{Dims: line.Dims, Attrs: []array.Attribute{{Name: "s", Type: array.String}, {Name: "d", Type: array.Double}}}
	check(t, db.Update(t.Context(), []string{"B"}, func(txn *Txn) error {
		txn.SetRecord("key", []byte("value"))
		return writeRows(txn, "B", mixed, Replace, []row{
			append(intRow(3), array.Value{Type: array.String, Text: "three"}, array.Value{Type: array.Double, Null: 1}),
			append(intRow(7), array.Value{Type: array.String, Text: "seven"}, array.Value{Type: array.Double, Float: 0.25}),
		})
	}))
	check(t, db.Tidy(t.Context()))
}

// TestSavedFormats opens a database saved in each format that was ever released.
func TestSavedFormats(t *testing.T) {
	path := func(version int) string { return filepath.Join("testdata", fmt.Sprintf("format-%d.zip", version)) }
	if *writeSample {
		saveSample(t, path(FormatVersion))
	}
	fresh := open(t, smallSizes(nil))
	fillSample(t, fresh)
	for version := 1; version <= FormatVersion; version++ {
		saved, err := zip.OpenReader(path(version))
		check(t, err)
		dir := t.TempDir()
		check(t, errors.Join(os.CopyFS(dir, saved), saved.Close()))
		db, err := Open(dir, Options{})
		check(t, err)
		if mustDump(t, db) != mustDump(t, fresh) {
			t.Errorf("format %d reads differently", version)
		}
		wantSound(t, db)
		check(t, db.Close())
	}
}

func saveSample(t *testing.T, path string) {
	dir := t.TempDir()
	db, err := Open(dir, smallSizes(nil))
	check(t, err)
	fillSample(t, db)
	check(t, db.Close())
	f, err := os.Create(path)
	check(t, err)
	archive := zip.NewWriter(f)
	check(t, errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), f.Close()))
}
