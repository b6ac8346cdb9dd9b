package store

import (
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"arrayd/internal/storage/storeerr"
)

// load builds the catalogue by applying all the stored entries to an empty one, and hands the
// janitor the segments that it does not use.
func (db *DB) load() error {
	const thing = "the catalogue"
	entries, err := pebbleOf(db).NewIter(&pebble.IterOptions{UpperBound: []byte{recordPrefix + 1}})
	if err != nil {
		return storeerr.IO("read", thing, err)
	}
	loaded, err := db.apply(0, func(yield func(change) bool) {
		for ok := entries.First(); ok; ok = entries.Next() {
			// The value is copied, since a record keeps it, and is never nil, which would delete the entry.
			if !yield(change{key: entries.Key(), value: append([]byte{}, entries.Value()...)}) {
				return
			}
		}
	})
	if err := entries.Close(); err != nil {
		return storeerr.IO("read", thing, err)
	}
	if err != nil {
		return storeerr.Damaged(thing, err)
	}
	db.makeCurrent(loaded)
	return db.findStrayColumns(loaded.segments)
}

// findStrayColumns discards the columns in Pebble that no entry accounts for: those of segments
// that were never committed, and those that segments left behind when they moved to the bucket.
func (db *DB) findStrayColumns(segments []*segment) error {
	byID := make(map[uint64]*segment, len(segments))
	for _, s := range segments {
		byID[s.id] = s
	}
	found := func(id uint64, inline bool) {
		raise(&db.space.lastSegment, id)
		if s := byID[id]; s == nil {
			db.janitor.discard([]*segment{{id: id, inline: inline}})
		} else if s.pack.Load() != nil {
			db.janitor.discard([]*segment{s.leftBehind(inline)})
		}
	}
	files, err := db.tableFiles()
	if err != nil {
		return storeerr.IO("open", db.dir, err)
	}
	for id := range filesBySegment(files) {
		found(id, false)
	}
	// Inline columns are written with their entry, so they can be stray only after a move.
	if !slices.ContainsFunc(segments, func(s *segment) bool { return s.pack.Load() != nil }) {
		return nil
	}
	inline, err := db.inlineSegments()
	// Garbage in a damaged file can stay. Reads and [DB.Check] report the damage.
	if err != nil && !pebble.IsCorruptionError(err) {
		return storeerr.IO("open", db.dir, err)
	}
	for _, id := range inline {
		found(id, true)
	}
	return nil
}
