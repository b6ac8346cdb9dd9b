package store

import (
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// notes keeps a directory's dealings with its bucket in Pebble. It implements [remote.Notes].
type notes struct{ db *DB }

func noteKey(kind byte, key string) []byte { return append([]byte{kind}, key...) }

// ReadNotes has bounds, unlike Pebble's Get. So the search for a note that is absent does not open the next
// sstable, which may be a damaged segment.
func (n notes) ReadNotes(kind byte) (map[string][]byte, error) {
	entries, err := pebbleOf(n.db).NewIter(&pebble.IterOptions{LowerBound: []byte{kind}, UpperBound: []byte{kind + 1}})
	if err != nil {
		return nil, err
	}
	found := map[string][]byte{}
	for ok := entries.First(); ok; ok = entries.Next() {
		found[string(entries.Key()[1:])] = slices.Clone(entries.Value())
	}
	return found, entries.Close()
}

func (n notes) SetNote(kind byte, key string, value []byte) error {
	return n.db.wrote(pebbleOf(n.db).Set(noteKey(kind, key), value, pebble.Sync))
}

func (n notes) DeleteNote(kind byte, key string) error {
	return n.db.wrote(pebbleOf(n.db).Delete(noteKey(kind, key), pebble.NoSync))
}
