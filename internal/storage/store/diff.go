package store

import (
	"bytes"
	"maps"
	"slices"
)

// changeList gathers the changes of a commit.
type changeList []change

func (c *changeList) set(key, value []byte) { *c = append(*c, change{key: key, value: value}) }

// setCells is for the entry of a version or a block, which a temporary array does not store.
func (c *changeList) setCells(t *Table, key, value []byte) {
	*c = append(*c, change{key: key, value: value, volatile: t.Temp})
}

// changes returns the entries in which the transaction's drafts differ from its snapshot, in key order.
func (txn *Txn) changes() []change {
	if len(txn.tables)+len(txn.records) == 0 {
		return nil
	}
	c := txn.adopted
	for _, w := range txn.segmentWriters {
		w.finish(&c)
	}
	c.diffTables(txn)
	for key, value := range txn.records {
		c.set(recordKey(key), value)
	}
	slices.SortFunc(c, compareKeys)
	return c
}

// diffTables writes the entries in which the drafts differ from the tables they came from.
func (c *changeList) diffTables(txn *Txn) {
	originals := map[int64]*Table{}
	for name := range txn.tables {
		if t, ok := txn.snapshot.Table(name); ok {
			originals[t.ID] = t
		}
	}
	for _, draft := range txn.tables {
		if draft == nil {
			continue
		}
		original, existed := originals[draft.ID]
		delete(originals, draft.ID)
		if entry := encodeTable(draft); !existed || !bytes.Equal(entry, encodeTable(original)) {
			c.set(tableKey(draft), entry)
		}
		if !existed {
			original = &Table{}
		}
		c.diffVersions(draft, original.versions, draft.versions)
		c.diffChunks(draft, original.chunks, draft.chunks)
	}
	for _, removed := range originals {
		c.set(tableKey(removed), nil)
		c.diffVersions(removed, removed.versions, nil)
		c.diffChunks(removed, removed.chunks, nil)
	}
}

// diffVersions relies on versions leaving only at the front and coming only at the back.
func (c *changeList) diffVersions(t *Table, before, after []Version) {
	for len(before) > 0 && (len(after) == 0 || before[0].Number < after[0].Number) {
		c.setCells(t, versionKey(t, before[0].Number), nil)
		before = before[1:]
	}
	for _, v := range after[len(before):] {
		c.setCells(t, versionKey(t, v.Number), encodeVersion(v))
	}
}

func (c *changeList) diffChunks(t *Table, before, after []*gridChunk) {
	for len(before)+len(after) > 0 {
		switch order := compareHeads(before, after); {
		case order < 0:
			c.diffExtents(t, before[0], &gridChunk{})
			before = before[1:]
		case order > 0:
			c.diffExtents(t, &gridChunk{}, after[0])
			after = after[1:]
		default:
			if before[0] != after[0] {
				c.diffExtents(t, before[0], after[0])
			}
			before, after = before[1:], after[1:]
		}
	}
}

// compareHeads orders the first chunks of two lists. An empty list comes last.
func compareHeads(a, b []*gridChunk) int {
	switch {
	case len(a) == 0:
		return 1
	case len(b) == 0:
		return -1
	case a[0] == b[0]:
		return 0
	}
	return slices.Compare(a[0].position, b[0].position)
}

// diffExtents rewrites the entry of each block whose extents have changed.
func (c *changeList) diffExtents(t *Table, before, after *gridChunk) {
	touched := map[*storedBlock]bool{}
	for _, e := range slices.Concat(before.changesTo(after)) {
		touched[e.block] = true
	}
	remaining := after.extentsOf(slices.Collect(maps.Keys(touched)))
	for b := range touched {
		if extents := remaining[b]; len(extents) == 0 {
			c.setCells(t, blockKey(t, b), nil)
		} else {
			c.setCells(t, blockKey(t, b), encodeBlock(b, extents))
		}
	}
}
