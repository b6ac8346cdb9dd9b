package store

import (
	"time"

	"arrayd/internal/budget"
)

// branchWrite is what one statement has done in a branch, apart from the tables that it left.
type branchWrite struct {
	names   []string
	records map[string][]byte
	// entries is what a commit needs in order to adopt the segments.
	entries  changeList
	segments []*segment
	// overlay is set if the statement only laid these cells over one array. Any other write conflicts
	// with every other change to its arrays.
	overlay *Cells
	// time is that of its last version of each array.
	time     time.Time
	ifUndone func()

	inlineBytes, overlayBytes int64
}

// statementTick is the time between the versions of one statement and those of the next. A branch's versions are all of
// one moment, but a dataset's regions still find the metadata that was written with them by the nearest time.
const statementTick = 8 * time.Nanosecond

// keep finishes a statement's changes, and makes them the branch's.
func (b *Branch) keep(txn *Txn) error {
	if err := txn.FinishWrites(); err != nil {
		return err
	}
	w := &branchWrite{
		names: txn.locked, records: txn.records, overlay: txn.overlay(), ifUndone: txn.ifUndone,
		time: b.began.Add(time.Duration(len(b.writes)+1) * statementTick),
	}
	if err := b.checkWrite(txn.ctx, w); err != nil {
		return err
	}
	for _, t := range txn.tables {
		if err := txn.mergeIfDue(t); err != nil {
			return err
		}
	}
	if err := b.takeSegments(txn, w); err != nil {
		return err
	}
	b.advance(txn, w)
	return nil
}

// takeSegments moves a statement's segments to its write. Their blocks never change afterwards, since
// a cursor may be reading them at any moment.
func (b *Branch) takeSegments(txn *Txn, w *branchWrite) error {
	var small int64
	for _, s := range txn.segmentWriters {
		small += s.bytes
	}
	if b.tryToKeep(b.inlineMemory, small) {
		w.inlineBytes = small
	} else if err := storeAll(txn.segmentWriters); err != nil {
		return err
	}
	for _, s := range txn.segmentWriters {
		s.finishReadable(&w.entries)
		w.segments = append(w.segments, s.written...)
	}
	txn.segmentWriters = nil
	if w.overlay == nil {
		return nil
	}
	if unstored := w.overlay.unstoredBytes(); b.tryToKeep(b.overlayMemory, unstored) {
		w.overlayBytes = unstored
	} else {
		w.overlay = nil
	}
	return nil
}

func storeAll(writers []*segmentWriter) error {
	for _, s := range writers {
		if err := s.storeAll(); err != nil {
			return err
		}
	}
	return nil
}

// tryToKeep reports whether the branch may keep more bytes in memory, and takes them if so. A little is granted
// even beyond the budget, or a large query would make each small write of every branch a file.
func (b *Branch) tryToKeep(memory *budget.Budget, bytes int64) bool {
	const little = 64 << 10
	switch total := memory.Used() + bytes; {
	case total > int64(b.db.space.segmentBytes):
		return false
	case total > little && bytes > 0:
		return memory.TryTake(bytes)
	}
	memory.Take(bytes)
	return true
}

// finishReadable is [segmentWriter.finish] for blocks that are read before their commit.
func (s *segmentWriter) finishReadable(changes *changeList) {
	columns := make(map[*storedBlock][][]byte, len(s.blocks))
	for _, b := range s.blocks {
		columns[b] = b.buffered
	}
	s.finish(changes)
	for b := range columns {
		b.buffered = columns[b]
	}
}

// advance makes a statement's drafts and records the branch's.
func (b *Branch) advance(txn *Txn, w *branchWrite) {
	next := txn.Draft().state
	for _, t := range txn.tables {
		if t == nil {
			continue
		}
		b.ownsVersions[t.ID] = true
		made := t.versionsAfter(txn.snapshot.state.tableByID(t.ID))
		for i := range made {
			made[i].Time = w.time.Add(time.Duration(i + 1 - len(made)))
		}
	}
	if len(txn.records) > 0 {
		b.db.pipeline.mu.Lock() // cloning a tree writes to it, and the base's may be the head's
		next.records = next.records.clone()
		b.db.pipeline.mu.Unlock()
	}
	for key, value := range txn.records {
		next.records.set(key, value)
	}
	b.latest, b.writes = next, append(b.writes, w)
}

// versionsAfter returns the versions that t has gained since an earlier state, which is nil for a new table.
func (t *Table) versionsAfter(earlier *Table) []Version {
	if earlier == nil {
		return t.versions
	}
	return t.versions[max(0, len(t.versions)-int(t.Latest()-earlier.Latest())):]
}

// abandon gives up some writes. Their segments stay for as long as a snapshot of the branch may be reading them.
func (b *Branch) abandon(writes []*branchWrite) {
	for _, w := range writes {
		b.inlineMemory.Give(w.inlineBytes)
		b.overlayMemory.Give(w.overlayBytes)
		for _, s := range w.segments {
			if !s.inline {
				b.epoch.garbage = append(b.epoch.garbage, s)
			}
		}
	}
}
