package store

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"arrayd/array"
	"arrayd/internal/block"
)

// loader builds the catalogue from its entries. Key order puts each after those it names.
type loader struct {
	db       *DB
	state    *catalogue
	tables   map[uint64]*Table
	segments map[uint64]*segment
	extents  map[*Table]map[string]*gridChunk
}

// load reads the catalogue, and hands the janitor the segments that it does not name.
func (db *DB) load() error {
	l := &loader{
		db:       db,
		state:    &catalogue{tables: map[string]*Table{}, records: map[string][]byte{}, epoch: newEpoch(1)},
		tables:   map[uint64]*Table{},
		segments: map[uint64]*segment{},
		extents:  map[*Table]map[string]*gridChunk{},
	}
	db.instances, db.segments = defaultInstances, map[*segment]usage{}
	if err := l.readEntries(); err != nil {
		return err
	}
	for t, chunks := range l.extents {
		for _, c := range chunks {
			t.chunks = append(t.chunks, newChunk(c.position, c.extents))
		}
		slices.SortFunc(t.chunks, func(a, b *gridChunk) int { return slices.Compare(a.position, b.position) })
	}
	db.current.Store(l.state)
	db.janitor.noteChanged(l.state.tables)
	return l.findGarbage()
}

func (l *loader) readEntries() error {
	const thing = "the catalogue"
	entries, err := l.db.kv.NewIter(&pebble.IterOptions{UpperBound: []byte{recordPrefix + 1}})
	if err != nil {
		return diskError("read", thing, err)
	}
	for ok := entries.First(); ok && err == nil; ok = entries.Next() {
		if err = l.readEntry(entries.Key(), entries.Value()); err != nil {
			err = fmt.Errorf("entry %x: %w", entries.Key(), err)
		}
	}
	if err := entries.Close(); err != nil {
		return diskError("read", thing, err)
	}
	if err != nil {
		return damaged(thing, err)
	}
	return nil
}

func (l *loader) readEntry(key, entry []byte) (err error) {
	id := keyNumber(key, 0)
	switch key[0] {
	case headPrefix:
		return l.db.decodeHead(entry)
	case tablePrefix:
		t, err := decodeTable(entry)
		t.db, t.ID = l.db, int64(id)
		l.tables[id], l.state.tables[t.Name], l.extents[t] = t, t, map[string]*gridChunk{}
		return err
	case segmentPrefix:
		l.segments[id], err = decodeSegment(id, entry)
		return err
	case recordPrefix:
		l.state.records[string(key[1:])] = append([]byte{}, entry...)
		return nil
	}
	switch t := l.tables[id]; {
	case t != nil && key[0] == versionPrefix:
		v, err := decodeVersion(keyNumber(key, 1), entry)
		t.versions = append(t.versions, v)
		return err
	case t != nil && key[0] == blockPrefix:
		return l.readBlock(t, &storedBlock{segment: l.segments[keyNumber(key, 1)], ordinal: int(keyNumber(key, 2))}, entry)
	}
	return errors.New("it belongs to no array")
}

func (l *loader) readBlock(t *Table, b *storedBlock, entry []byte) error {
	extents, err := decodeBlock(b, entry)
	if err != nil {
		return fmt.Errorf("%s: %w", t.label(), err)
	}
	sameTypes := slices.EqualFunc(b.info.Columns, t.Schema.Types(), func(c block.ColumnInfo, t array.Type) bool { return c.Type == t })
	if b.segment == nil || t.grid == nil || len(b.info.First) != t.rank() || !sameTypes {
		return fmt.Errorf("a block does not fit %s", t.label())
	}
	position := t.grid.position(nil, t.Schema.Dims, b.info.First)
	b.instance = l.db.instanceOf(position)
	key := string(appendPosition(nil, position))
	if l.extents[t][key] == nil {
		l.extents[t][key] = &gridChunk{position: position}
	}
	c := l.extents[t][key]
	c.extents = append(c.extents, extents...)
	for _, e := range extents {
		l.db.segments[b.segment] = usage{table: t.ID, weight: l.db.segments[b.segment].weight + e.weight()}
	}
	return nil
}

// findGarbage finds the segments that were never published, or not yet dropped.
func (l *loader) findGarbage() error {
	ingested, _, err := l.db.ingestedFiles()
	if err != nil {
		return diskError("open", l.db.dir, err)
	}
	for id := range ingested {
		if l.segments[id] == nil {
			l.segments[id] = &segment{id: id}
		}
	}
	for id, s := range l.segments {
		l.db.lastSegment.Store(max(l.db.lastSegment.Load(), id))
		if _, used := l.db.segments[s]; !used {
			l.db.janitor.discard([]*segment{s})
		}
	}
	return nil
}
