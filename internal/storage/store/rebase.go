package store

import (
	"maps"
	"slices"
	"time"

	"arrayd/chunk"
)

// overlay returns the cells that a finished transaction has laid over an array, if that is all it did. They are the
// blocks as the writer made them, before any was merged with the old cells around it.
func (txn *Txn) overlay() *Cells {
	if len(txn.locked) != 1 || len(txn.records) > 0 || txn.lastWriter == nil || txn.lastWriter.mode != Overwrite {
		return nil
	}
	before, after := txn.snapshot.state.tables[txn.locked[0]], txn.lastWriter.table
	if before == nil || before.ID != after.ID || before.Latest()+1 != after.Latest() || !sameSchema(before, after) {
		return nil
	}
	var edits chunkEdits
	for _, b := range txn.lastWriter.written {
		edits.of(after, b).add([]extent{{block: b, born: after.Latest(), died: never, footprint: b.whole()}})
	}
	only := *after
	only.versions, only.chunks = []Version{{Number: after.Latest()}}, edits.applyTo(nil)
	return only.latest()
}

// unstoredBytes returns the size of the blocks that are in no segment, and so only in memory.
func (c *Cells) unstoredBytes() (bytes int64) {
	for _, in := range c.table.chunks {
		for e := range in.all() {
			if e.block.segment == nil {
				bytes += e.block.storedBytes()
			}
		}
	}
	return bytes
}

// rebase gives the branch's writes to a transaction that holds their locks and has found no conflict.
func (b *Branch) rebase(txn *Txn) error {
	// Versions bear the time of their commit, or a query by time could find half a transaction.
	delay := time.Since(b.began)
	var adopted []*branchWrite
	for _, w := range b.writes {
		if w.overlay != nil && !b.canAdopt(w.names[0], txn.snapshot.state) { // an overlay is of one array
			if err := txn.writeAgain(w.names[0], w.overlay, w.time.Add(delay)); err != nil {
				return err
			}
			continue
		}
		adopted = append(adopted, w)
		txn.adopted = append(txn.adopted, w.entries...)
		maps.Copy(txn.records, w.records)
		for _, name := range w.names {
			if _, done := txn.tables[name]; !done {
				txn.tables[name] = b.rebased(b.latest.tables[name], txn.snapshot.state, delay)
			}
		}
	}
	txn.atEnd = append(txn.atEnd, func() {
		if !txn.sequenced {
			return
		}
		for _, w := range adopted {
			txn.db.releasePacks(w.segments) // the catalogue has references of its own
			w.segments = nil
		}
	})
	return nil
}

// canAdopt reports whether the branch's draft of a name can take the place of the latest table.
func (b *Branch) canAdopt(name string, latest *catalogue) bool {
	before := b.base.tables[name]
	return before == nil || sameVersions(before, latest.tables[name])
}

// rebased returns a draft of the branch, which may be nil, as a draft of the latest catalogue.
func (b *Branch) rebased(draft *Table, latest *catalogue, delay time.Duration) *Table {
	if draft == nil {
		return nil
	}
	t, before := draft.draft(), b.base.tableByID(draft.ID)
	made := draft.versionsAfter(before)
	t.versions = nil
	if before != nil {
		now := latest.tables[before.Name]
		t.followMerges(before, now)
		t.versions = now.versions[len(now.versions)-(len(draft.versions)-len(made)):]
	}
	for _, v := range made {
		t.versions = append(t.versions, v)
		t.setLatestTime(v.Time.Add(delay))
	}
	return t
}

// setLatestTime dates a draft's newest version, though never before the one that it follows.
func (t *Table) setLatestTime(at time.Time) {
	last := len(t.versions) - 1
	if last > 0 && at.Before(t.versions[last-1].Time) {
		at = t.versions[last-1].Time
	}
	t.versions[last].Time = at
}

// followMerges points a draft's extents at the blocks to which the janitor has moved them since the draft was made of before.
// An extent keeps its first cell and its birth wherever it lies, so those identify it.
func (t *Table) followMerges(before, now *Table) {
	if !slices.Equal(t.grid, before.grid) {
		return // the draft has written all cells anew
	}
	for _, merged := range now.chunks {
		original := before.chunkAt(merged.position)
		if original == merged {
			continue
		}
		var removed, added []extent
		mine := extentCursor{pages: t.chunkAt(merged.position).pages}
		_, moved := original.changesTo(merged)
		for _, e := range moved {
			mine.skipTo(e)
			if !mine.done() && compareExtents(mine.extent(), e) == 0 {
				e.died = mine.extent().died
				removed, added = append(removed, mine.extent()), append(added, e)
			}
		}
		if len(removed) > 0 {
			t.editChunk(merged.position, removed, added)
		}
	}
}

// writeAgain lays the cells of an overlay over an array, as a version of the given time.
func (txn *Txn) writeAgain(name string, overlay *Cells, at time.Time) error {
	earlier := len(txn.segmentWriters)
	w, err := txn.Write(name, Overwrite)
	if err != nil {
		return err
	}
	emit := w.NewAppender().Append
	if w.table.Schema.Dataframe {
		emit = afterLastRow(w.table, overlay, emit)
	}
	if err := overlay.each(ScanOptions{RowMajor: true, Context: txn.ctx}, emit); err != nil {
		return err
	}
	if err := txn.FinishWrites(); err != nil {
		return err
	}
	w.table.setLatestTime(at)
	if err := txn.mergeIfDue(w.table); err != nil || txn.memory.Used() <= int64(txn.space.segmentBytes) {
		return err
	}
	return storeAll(txn.segmentWriters[earlier:]) // the commit's batch is large enough
}

// afterLastRow returns emit for some rows of a dataframe, which it numbers so that they follow those of the table.
func afterLastRow(t *Table, rows *Cells, emit func(*chunk.Batch) error) func(*chunk.Batch) error {
	low, _, hasRows := rows.Bounds()
	high, isInUse := t.End()
	if !hasRows || !isInUse {
		return emit
	}
	along := t.rank() - 1
	shift := high[along] + 1 - low[along]
	var moved chunk.Batch
	var numbers chunk.Vector
	return func(b *chunk.Batch) error {
		numbers.Reset(b.Cols[along].Type, b.Len)
		for i := range numbers.Ints {
			numbers.Ints[i] = b.Cols[along].Int(i) + shift
		}
		moved.Len, moved.Cols = b.Len, append(moved.Cols[:0], b.Cols...)
		moved.Cols[along] = numbers
		return emit(&moved)
	}
}
