package store

import (
	"context"
	"iter"
	"maps"
	"slices"

	"arrayd/chunk"
)

// regrouping is extents of one chunk, disjoint and in order, that are to share a new block.
type regrouping struct {
	position []int64
	extents  []extent
	block    *storedBlock
}

// repack moves some of a table's extents into better blocks, and reports whether there were
// any to move. It writes with no lock held. Only then does it take the table's, to
// point the extents that are still there at their new blocks.
func (db *DB) repack(ctx context.Context, id int64) (more bool, err error) {
	if db.isReadOnly() {
		return false, nil
	}
	txn, err := db.Begin(ctx, nil)
	if err != nil {
		return false, err
	}
	defer txn.Rollback() //nolint:errcheck // it fails only after TakeTurns
	txn.keepsCells = true
	t := txn.snapshot.state.tableByID(id)
	if t == nil {
		return false, nil
	}
	plan := firstBatch(planMerges(t), db.space.segmentBytes)
	if len(plan) == 0 {
		plan = firstBatch(slices.Values(planRewrites(t, db.sparseSegments(id))), db.space.segmentBytes)
	}
	if len(plan) == 0 {
		return false, nil
	}
	if err := txn.regroup(t, plan); err != nil {
		return false, err
	}
	unlock, err := db.writers.acquire(ctx, []string{t.Name})
	if err != nil {
		return false, err
	}
	txn.atEnd = append(txn.atEnd, unlock)
	txn.advanceTo(db.Snapshot())
	txn.repoint(t, plan)
	err = txn.Commit()
	return err == nil, err
}

// firstBatch returns as much of a plan as fills about a segment, and asks for no more of it.
func firstBatch(plan iter.Seq[regrouping], bytes int) (batch []regrouping) {
	left := int64(bytes)
	for r := range plan {
		batch = append(batch, r)
		for _, e := range r.extents {
			left -= e.weight()
		}
		if left <= 0 {
			break
		}
	}
	return batch
}

// planMerges finds neighbouring spans of the latest version that fit in one block.
func planMerges(t *Table) iter.Seq[regrouping] {
	return func(yield func(regrouping) bool) {
		for _, c := range t.chunks {
			for spans := c.latest(); len(spans) > 1; {
				n := fittingSpans(spans, t.space.limits)
				if !worthMerging(spans[:n]) || isRepeatedBy(t, spans[0], spans[1]) {
					spans = spans[1:]
					continue
				}
				extents := c.live(spans[0].first, spans[n-1].last)
				if !mostlyRepeatsAMerge(spans[:n], len(extents)) && !yield(regrouping{position: c.position, extents: extents}) {
					return
				}
				spans = spans[n:]
			}
		}
	}
}

// fittingSpans returns how many of the first spans fit in one block.
func fittingSpans(spans []span, limits limits) int {
	var cells int
	var bytes int64
	for i, s := range spans {
		cells += s.cells()
		bytes += s.block.share(s.block.decodedBytes, s.cells())
		if cells > limits.blockCells || bytes > int64(limits.blockBytes) {
			return i
		}
	}
	return len(spans)
}

// worthMerging reports whether the largest of the spans would grow by at least a half.
// That bounds how often a cell is written again by the logarithm of a block's size.
func worthMerging(spans []span) bool {
	var largest, total int
	for _, s := range spans {
		largest, total = max(largest, s.cells()), total+s.cells()
	}
	return len(spans) > 1 && 2*total >= 3*largest
}

// mostlyRepeatsAMerge reports whether some spans are mostly one block of many extents, which a few later
// writes have fallen into. Such a block waits for more, since merging takes time for each of its extents.
func mostlyRepeatsAMerge(spans []span, extents int) bool {
	const mostExtentsPerSpan = 16
	cells, largest, total := map[*storedBlock]int{}, 0, 0
	for _, s := range spans {
		cells[s.block] += s.cells()
		largest, total = max(largest, cells[s.block]), total+s.cells()
	}
	return 2*total < 3*largest && extents > mostExtentsPerSpan*len(spans)
}

// sparseSegments returns a table's segments of which less than half is needed.
func (db *DB) sparseSegments(table int64) map[*segment]bool {
	db.pipeline.mu.Lock()
	defer db.pipeline.mu.Unlock()
	sparse := map[*segment]bool{}
	for _, used := range db.pipeline.index.segments {
		if used.table == table && 2*used.weight < used.bytes {
			sparse[used.segment] = true
		}
	}
	return sparse
}

// planRewrites moves all that is needed out of some segments, block by block.
func planRewrites(t *Table, segments map[*segment]bool) []regrouping {
	if len(segments) == 0 {
		return nil
	}
	var plan []regrouping
	index := map[*storedBlock]int{}
	for _, c := range t.chunks {
		for e := range c.all() {
			if !segments[e.block.segment] {
				continue
			}
			if _, ok := index[e.block]; !ok {
				index[e.block], plan = len(plan), append(plan, regrouping{position: c.position})
			}
			r := &plan[index[e.block]]
			r.extents = append(r.extents, e)
		}
	}
	return plan
}

// regroup writes the blocks of a plan.
func (txn *Txn) regroup(t *Table, plan []regrouping) error {
	txn.memory.Take(int64(txn.space.blockBytes))
	defer txn.memory.Give(int64(txn.space.blockBytes))
	reader, columns := newBlockReader(txn.ctx, t), allColumns(t)
	out := txn.newSegmentWriter(t).newPacker(nil, t.newEncoder())
	for i, r := range plan {
		if err := txn.interrupted(); err != nil {
			return err
		}
		var spans []span
		for _, e := range r.extents {
			spans = appendSpan(spans, e.span())
		}
		for _, s := range spans {
			err := reader.read(s, columns, nil, func(b *chunk.Batch) error {
				out.buffer(b, 0, b.Len, decodedBytes(b, 0, b.Len))
				return nil
			})
			if err != nil {
				return err
			}
		}
		out.instance = t.instanceOf(r.position)
		if err := out.seal(); err != nil {
			return err
		}
		plan[i].block = out.sealed[i]
	}
	return out.segments.settle()
}

// repoint changes the latest state of a table, whose lock is held, to use a plan's blocks.
func (txn *Txn) repoint(planned *Table, plan []regrouping) {
	t, ok := txn.snapshot.Table(planned.Name)
	if !ok || t.ID != planned.ID {
		return // removed or renamed: the new blocks are dropped
	}
	t = t.draft()
	txn.tables[t.Name] = t
	t.repoint(plan)
}

// mergeIfDue merges the small blocks of a draft after every so many versions. It is for a [Branch], whose blocks
// the janitor cannot see: unmerged, each of its writes would take longer than the one before.
func (txn *Txn) mergeIfDue(t *Table) error {
	every := int64(min(64, 1+txn.space.blockCells/8)) // oftener with the small blocks of tests
	if t == nil || t.Latest()%every != 0 {
		return nil
	}
	plan := firstBatch(planMerges(t), txn.space.segmentBytes)
	if err := txn.regroup(t, plan); err != nil {
		return err
	}
	t.repoint(plan)
	return nil
}

// repoint changes a draft to use a plan's blocks.
func (t *Table) repoint(plan []regrouping) {
	for len(plan) > 0 {
		n := 1
		for n < len(plan) && slices.Equal(plan[n].position, plan[0].position) {
			n++
		}
		if before, after := movedExtents(t.chunkAt(plan[0].position), plan[:n]); len(before) > 0 {
			t.editChunk(plan[0].position, before, after)
		}
		plan = plan[n:]
	}
}

// movedExtents returns the extents of a plan that its chunk still has, as they are now and as they will be.
// Any of them may have died or been removed since the plan was made.
func movedExtents(c *gridChunk, plan []regrouping) (before, after []extent) {
	type place struct {
		block *storedBlock
		start int
	}
	moves, sources := map[place]place{}, map[*storedBlock]bool{}
	for _, r := range plan {
		start := 0
		for _, e := range r.extents {
			moves[place{e.block, e.start}], sources[e.block] = place{r.block, start}, true
			start += e.cells
		}
	}
	for _, extents := range c.extentsOf(slices.Collect(maps.Keys(sources))) {
		for _, e := range extents {
			if to, moved := moves[place{e.block, e.start}]; moved {
				before = append(before, e)
				e.block, e.start = to.block, to.start
				after = append(after, e)
			}
		}
	}
	return before, after
}
