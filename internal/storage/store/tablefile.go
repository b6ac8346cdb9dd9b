package store

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"arrayd/internal/storage/guardfs"
	"arrayd/internal/storage/storeerr"
)

// tableFile is one of Pebble's sstables. It holds either one ingested segment, or a share of
// all the rest: the catalogue and the inline segments.
type tableFile struct {
	segment uint64 // the id of the ingested segment, or [sharedFile]
	path    string
	size    uint64 // according to Pebble's manifest
	// missing is set, in place of path and size, if the file was gone when Pebble opened.
	missing error
}

// sharedFile is the id of no segment.
const sharedFile = 0

// sharedFileOwner is what a message calls the contents of a file that is not one segment.
const sharedFileOwner = "the catalogue or small writes"

// tableFiles returns the files that Pebble's manifest names.
func (db *DB) tableFiles() ([]tableFile, error) {
	shared, err := db.sharedFiles()
	if err != nil {
		return nil, err
	}
	segments, err := db.listSegmentFiles(1, math.MaxUint64)
	return append(shared, segments...), err
}

// sharedFiles returns the files that are not segments, or else just one that is missing.
func (db *DB) sharedFiles() ([]tableFile, error) {
	files, err := db.filesBetween([]byte{headerPrefix}, []byte{ingestedPrefix})
	if errors.Is(err, fs.ErrNotExist) {
		return []tableFile{{segment: sharedFile, missing: err}}, nil
	}
	return files, err
}

// listSegmentFiles returns the files of the ingested segments whose ids are at least from and less than to.
// Pebble refuses to list a range in which a file is missing, so such a range is halved until that
// file's segment is alone in it.
func (db *DB) listSegmentFiles(from, to uint64) ([]tableFile, error) {
	files, err := db.filesBetween(makeKey(ingestedPrefix, from), makeKey(ingestedPrefix, to))
	if !errors.Is(err, fs.ErrNotExist) {
		return files, err
	}
	if to-from == 1 {
		return []tableFile{{segment: from, missing: err}}, nil
	}
	middle := from + (to-from)/2
	lower, err := db.listSegmentFiles(from, middle)
	if err != nil {
		return nil, err
	}
	upper, err := db.listSegmentFiles(middle, to)
	return append(lower, upper...), err
}

// filesBetween returns the files that overlap a range of keys.
func (db *DB) filesBetween(start, end []byte) (files []tableFile, err error) {
	levels, err := pebbleOf(db).SSTables(pebble.WithKeyRangeFilter(start, end))
	for _, table := range slices.Concat(levels...) {
		file := tableFile{path: db.disk.PathJoin(db.pebblePath(), table.BackingSSTNum.String()+".sst"), size: table.Size}
		if key := table.Smallest.UserKey; key[0] == ingestedPrefix {
			file.segment = keyNumber(key, 0)
		}
		files = append(files, file)
	}
	return files, err
}

// filesBySegment returns the file of each ingested segment, by the segment's id.
func filesBySegment(files []tableFile) map[uint64]tableFile {
	segments := map[uint64]tableFile{}
	for _, file := range files {
		if file.segment != sharedFile {
			segments[file.segment] = file
		}
	}
	return segments
}

// stillUses tells a file that is lost from one that a compaction or a removal has just dropped.
func (db *DB) stillUses(file tableFile) bool {
	list := db.sharedFiles
	if file.segment != sharedFile {
		list = func() ([]tableFile, error) { return db.listSegmentFiles(file.segment, file.segment+1) }
	}
	files, err := list()
	return err != nil || slices.ContainsFunc(files, func(f tableFile) bool { return f.path == file.path })
}

// checkSize checks that a file exists and is as long as the manifest says.
func (db *DB) checkSize(file tableFile) error {
	if file.missing != nil {
		return &guardfs.DamageError{Path: db.pebblePath(), Fault: "lacks a table file (" + storeerr.FirstLine(file.missing) + ")"}
	}
	switch info, err := db.guard.Stat(file.path); {
	case errors.Is(err, fs.ErrNotExist):
		return &guardfs.DamageError{Path: file.path, Fault: "is missing"}
	case err != nil:
		return err
	case uint64(info.Size()) != file.size:
		return &guardfs.DamageError{Path: file.path, Fault: fmt.Sprintf("has %d bytes, where %d were written", info.Size(), file.size)}
	}
	return nil
}

// checkTableSizes returns an error for the first file that fails [DB.checkSize].
func (db *DB) checkTableSizes() error {
	files, err := db.tableFiles()
	if err != nil {
		return storeerr.IO("read", db.dir, err)
	}
	for _, file := range files {
		if err := db.checkSize(file); err != nil && db.stillUses(file) {
			return storeerr.IO("read", "the database's files", err)
		}
	}
	return nil
}
