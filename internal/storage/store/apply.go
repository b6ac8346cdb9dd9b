package store

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"arrayd/array"
	"arrayd/internal/chunk/block"
)

// segmentIndex finds the segments and blocks that entries name by number. It has those that the
// head catalogue uses, and unlike a catalogue it changes in place, under [pipeline.mu].
type segmentIndex struct {
	segments map[uint64]segmentUse
	blocks   map[blockID]*storedBlock
}

type blockID struct {
	segment uint64
	ordinal int
}

// segmentUse is how much of a segment the head catalogue needs.
type segmentUse struct {
	*segment
	table  int64
	weight int64 // of the extents in the segment
}

// applied is the outcome of a commit.
type applied struct {
	catalogue *catalogue
	tables    []*Table   // those that it created or changed
	segments  []*segment // those that it added
}

// apply makes the catalogue that follows the head, and makes that the head. It changes nothing if
// any change makes no sense. It keeps the values of records, and no other part of the changes.
// The caller holds [pipeline.mu].
func (db *DB) apply(number uint64, changes iter.Seq[change]) (applied, error) {
	head := db.pipeline.head
	a := &applier{db: db, head: head, index: &db.pipeline.index, next: &catalogue{number: number, tables: head.tables, records: head.records}}
	for c := range changes {
		if err := a.read(c); err != nil {
			return applied{}, fmt.Errorf("entry %x: %w", c.key, err)
		}
	}
	result := applied{catalogue: a.next, segments: a.addSegments(), tables: a.buildTables()}
	a.next.epoch = head.epoch.succeed(a.collectGarbage())
	db.pipeline.head = a.next
	return result, nil
}

// applier first reads all the changes of a commit, which may fail, and only then builds on them.
type applier struct {
	db         *DB
	head, next *catalogue
	index      *segmentIndex

	tables   map[int64]*tableEdit
	segments map[uint64]*segment
	// touched is the segments that may have become garbage.
	touched map[uint64]bool
	garbage []*segment
}

// tableEdit is what a commit does to one table.
type tableEdit struct {
	before  *Table // nil for a new table
	after   *Table // it has the chunks of before until they are built
	removed bool
	chunks  chunkEdits
}

// setLazily sets a key in a map that is made when it is first needed. Most commits need few of an applier's.
func setLazily[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

func (a *applier) read(c change) error {
	id := keyNumber(c.key, 0)
	switch c.key[0] {
	case headerPrefix:
		return a.db.decodeHeader(c.value)
	case tablePrefix:
		return a.readTable(int64(id), c.value)
	case segmentPrefix:
		s, err := decodeSegment(id, c.value)
		setLazily(&a.segments, id, s)
		return err
	case recordPrefix:
		a.readRecord(string(c.key[1:]), c.value)
		return nil
	case inlinePrefix:
		return nil // columns are no part of the catalogue
	}
	edit := a.edit(int64(id))
	switch {
	case edit != nil && c.key[0] == versionPrefix:
		return edit.readVersion(keyNumber(c.key, 1), c.value)
	case edit != nil && c.key[0] == blockPrefix:
		return a.readBlock(edit, blockID{keyNumber(c.key, 1), int(keyNumber(c.key, 2))}, c.value)
	}
	return errors.New("it belongs to no array")
}

// edit returns the edit of a table, or nil if neither the head nor the commit has that table.
func (a *applier) edit(id int64) *tableEdit {
	if edit := a.tables[id]; edit != nil {
		return edit
	}
	before := a.head.tableByID(id)
	if before == nil {
		return nil
	}
	after := *before
	setLazily(&a.tables, id, &tableEdit{before: before, after: &after})
	return a.tables[id]
}

func (a *applier) readTable(id int64, entry []byte) error {
	edit := a.edit(id)
	if entry == nil {
		if edit == nil {
			return errors.New("there is no such array to remove")
		}
		edit.removed = true
		return nil
	}
	t, err := decodeTable(entry)
	t.ID, t.space, t.instances = id, a.db.space, a.db.instances
	if edit == nil {
		setLazily(&a.tables, id, &tableEdit{after: t})
		return err
	}
	t.versions, t.chunks = edit.after.versions, edit.after.chunks
	edit.after = t
	return err
}

// readVersion relies on versions leaving only at the front and coming only at the back.
func (edit *tableEdit) readVersion(number uint64, entry []byte) error {
	t := edit.after
	if entry == nil {
		if len(t.versions) == 0 || t.versions[0].Number != int64(number) {
			return errors.New("it is not the oldest version")
		}
		t.versions = t.versions[1:]
		return nil
	}
	v, err := decodeVersion(number, entry)
	// Appending in place is safe, because each earlier state of the table ends before this version.
	t.versions = append(t.versions, v)
	return err
}

func (a *applier) readRecord(key string, value []byte) {
	if a.next.records == a.head.records {
		a.next.records = a.head.records.clone()
	}
	a.next.records.set(key, value)
}

// readBlock notes the extents that a block now has, which is none if its entry is deleted.
func (a *applier) readBlock(edit *tableEdit, id blockID, entry []byte) error {
	t := edit.after
	// A block that is known stays the same object, and so keeps its cached columns.
	b, known := a.index.blocks[id]
	var extents []extent
	if entry != nil {
		decoded, decodedExtents, err := t.decodeBlock(entry)
		if err != nil {
			return err
		}
		if !known {
			b = decoded
			b.segment, b.ordinal = a.segment(id.segment), id.ordinal
		}
		extents = decodedExtents
		for i := range extents {
			extents[i].block = b
		}
	}
	if b == nil || b.segment == nil {
		return fmt.Errorf("a block of %s is in no segment", t.label())
	}
	if !known {
		edit.chunks.of(t, b).add(extents)
		return nil
	}
	if edit.before == nil {
		return fmt.Errorf("a block of %s is another array's", t.label())
	}
	// A commit that changes the grid deletes all the blocks that were placed by the old one.
	inChunk := edit.chunks.of(edit.before, b)
	inChunk.add(extents)
	inChunk.replaced = append(inChunk.replaced, b)
	return nil
}

func (a *applier) segment(id uint64) *segment {
	if use, known := a.index.segments[id]; known {
		return use.segment
	}
	return a.segments[id]
}

// addSegments puts the commit's new segments in the index, and returns them. The entry of a
// segment that is known says that it has moved to the bucket.
func (a *applier) addSegments() (added []*segment) {
	for id, s := range a.segments {
		p := s.pack.Load()
		if p != nil {
			a.db.packs.Hold(p.Key)
		}
		if old, known := a.index.segments[id]; known {
			old.pack.Store(p)
			a.garbage = append(a.garbage, old.leftBehind(old.inline))
			continue
		}
		raise(&a.db.space.lastSegment, id)
		a.index.segments[id] = segmentUse{segment: s}
		setLazily(&a.touched, id, true)
		added = append(added, s)
	}
	return added
}

// buildTables gives the next catalogue its tables, and returns those that are new or changed.
func (a *applier) buildTables() (changed []*Table) {
	if len(a.tables) == 0 {
		return nil
	}
	a.next.tables = maps.Clone(a.head.tables)
	// All old names go first, since one table may take the name that another gives up.
	for _, edit := range a.tables {
		if edit.before != nil {
			delete(a.next.tables, edit.before.Name)
		}
	}
	for _, edit := range a.tables {
		t := edit.after
		edit.chunks.findRemoved(t)
		a.reweigh(t, edit.chunks)
		if !edit.removed {
			t.chunks = edit.chunks.applyTo(t.chunks)
			a.next.tables[t.Name] = t
			changed = append(changed, t)
		}
	}
	return changed
}

// reweigh brings the index up to date with the edits of a table's chunks.
func (a *applier) reweigh(t *Table, edits chunkEdits) {
	add := func(s *segment, weight int64) {
		a.index.segments[s.id] = segmentUse{segment: s, table: t.ID, weight: a.index.segments[s.id].weight + weight}
		setLazily(&a.touched, s.id, true)
	}
	for _, edit := range edits {
		for _, e := range edit.removed {
			add(e.block.segment, -e.weight())
			delete(a.index.blocks, e.block.id())
		}
		for _, e := range edit.added {
			add(e.block.segment, e.weight())
			a.index.blocks[e.block.id()] = e.block
		}
	}
}

// collectGarbage takes the segments that the next catalogue does not need out of the index, and returns them.
func (a *applier) collectGarbage() []*segment {
	for id := range a.touched {
		if use := a.index.segments[id]; use.weight == 0 {
			delete(a.index.segments, id)
			a.garbage = append(a.garbage, use.segment)
		}
	}
	return a.garbage
}

// decodeBlock reads a block's entry, and checks that the block suits the table.
func (t *Table) decodeBlock(entry []byte) (*storedBlock, []extent, error) {
	b := new(storedBlock)
	extents, err := decodeBlock(b, entry)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", t.label(), err)
	}
	return b, extents, t.place(b)
}

// place checks that a block that was decoded suits the table, and gives it its instance.
func (t *Table) place(b *storedBlock) error {
	sameTypes := slices.EqualFunc(b.info.Columns, t.Schema.Types(), func(c block.ColumnInfo, t array.Type) bool { return c.Type == t })
	if t.grid == nil || len(b.info.First) != t.rank() || !sameTypes {
		return fmt.Errorf("a block does not fit %s", t.label())
	}
	b.instance = t.instanceOf(t.positionOf(b))
	return nil
}
