package store

import (
	"context"
	"slices"

	"arrayd/chunk"
	"arrayd/internal/chunk/block"
)

// overlay is a range of one chunk in which new blocks overlap live extents.
type overlay struct {
	change *chunkChange
	within keyRange
	old    []extent
	fresh  []span
}

// overwrite replaces the new blocks that overlap live extents with the merge of both.
func (w *Writer) overwrite(changes []*chunkChange) error {
	var overlays []overlay
	superseded := map[*storedBlock]bool{}
	for _, change := range changes {
		for _, o := range planOverlays(change, w.table.space.blockCells) {
			overlays = append(overlays, o)
			for _, s := range o.fresh {
				superseded[s.block] = true
			}
		}
		change.added = slices.DeleteFunc(change.added, func(b *storedBlock) bool { return superseded[b] })
	}
	if len(overlays) == 0 {
		return nil
	}
	if err := w.segments.wait(); err != nil {
		return err
	}
	for _, b := range w.segments.withdraw() {
		if superseded[b] {
			continue
		}
		w.memory.Give(b.storedBytes())
		if err := w.segments.add(b); err != nil {
			return err
		}
	}
	return w.inParallel(len(overlays), func() func(int) error {
		m := &overlayMerger{encoder: w.table.newEncoder(), segments: w.segments, old: newCellStream(w.ctx, w.table), fresh: newCellStream(w.ctx, w.table)}
		return func(i int) error { return m.merge(overlays[i]) }
	})
}

// planOverlays finds the overlaps in a chunk, and cuts them into tasks of a few blocks.
func planOverlays(change *chunkChange, blockCells int) []overlay {
	const blocksInTask = 4
	var overlays []overlay
	first, last := change.added[0].info.First, change.added[len(change.added)-1].info.Last
	for _, cluster := range clusters(change.chunk.live(first, last), change.added) {
		var from []int64
		for old := cluster.old; len(old) > 0; {
			n := 0
			for cells := 0; n < len(old) && cells < blocksInTask*blockCells; n++ {
				cells += old[n].cells
			}
			within := keyRange{from: from}
			if n < len(old) {
				within.before = old[n].first
			}
			overlays = append(overlays, overlay{change, within, old[:n], within.overlapping(cluster.fresh)})
			old, from = old[n:], within.before
		}
	}
	return overlays
}

// clusters groups ordered extents and blocks that overlap, directly or through others.
func clusters(old []extent, added []*storedBlock) []overlay {
	var found []overlay
	for len(old) > 0 && len(added) > 0 {
		switch {
		case slices.Compare(old[0].last, added[0].info.First) < 0:
			old = old[1:]
		case slices.Compare(added[0].info.Last, old[0].first) < 0:
			added = added[1:]
		default:
			extents, blocks := clusterLength(old, added)
			cluster := overlay{old: old[:extents]}
			for _, b := range added[:blocks] {
				cluster.fresh = append(cluster.fresh, span{block: b, to: b.info.Cells, first: b.info.First, last: b.info.Last})
			}
			found, old, added = append(found, cluster), old[extents:], added[blocks:]
		}
	}
	return found
}

// clusterLength returns how far the overlap of the first extent and the first block reaches.
func clusterLength(old []extent, added []*storedBlock) (extents, blocks int) {
	for extents, blocks = 1, 1; ; {
		switch {
		case extents < len(old) && slices.Compare(old[extents].first, added[blocks-1].info.Last) <= 0:
			extents++
		case blocks < len(added) && slices.Compare(added[blocks].info.First, old[extents-1].last) <= 0:
			blocks++
		default:
			return extents, blocks
		}
	}
}

// overlayMerger is one worker's means of merging.
type overlayMerger struct {
	segments   *segmentWriter
	encoder    *block.Encoder
	old, fresh *cellStream
	out        *packer
}

// merge rewrites the extents that new cells fall in, and leaves the others as they are:
// two new cells far apart do not rewrite all that lies between them.
func (m *overlayMerger) merge(o overlay) error {
	m.out = m.segments.newPacker(o.change.chunk.position, m.encoder)
	if err := m.fresh.start(o.fresh, o.within); err != nil {
		return err
	}
	var ended []extent
	for _, e := range o.old {
		if err := m.fresh.copyBefore(e.first, m.out); err != nil {
			return err
		}
		var err error
		if m.fresh.done() || slices.Compare(m.fresh.next, e.last) > 0 {
			err = m.out.seal()
		} else {
			ended = append(ended, e)
			err = m.mergeExtent(e)
		}
		if err != nil {
			return err
		}
	}
	if err := m.fresh.copyBefore(nil, m.out); err != nil {
		return err
	}
	err := m.out.seal()
	o.change.record(m.out.sealed, ended)
	return err
}

func (m *overlayMerger) mergeExtent(e extent) error {
	err := m.old.start([]span{e.span()}, keyRange{})
	for err == nil && !m.old.done() {
		switch order := slices.Compare(m.old.next, m.fresh.next); {
		case m.fresh.done() || order < 0:
			err = m.old.copyBefore(m.fresh.next, m.out)
		case order > 0:
			err = m.fresh.copyBefore(m.old.next, m.out)
		default:
			err = m.old.skipShared(m.fresh)
		}
	}
	return err
}

// cellStream gives the cells of some spans in order, decoding a batch at a time.
type cellStream struct {
	reader  *blockReader
	columns []bool
	rank    int
	within  keyRange
	current span
	later   []span

	cells chunk.Batch
	at    int
	next  []int64 // the coordinates of cell at; nil at the end
}

func newCellStream(ctx context.Context, t *Table) *cellStream {
	return &cellStream{reader: newBlockReader(ctx, t), columns: allColumns(t), rank: t.rank()}
}

func (s *cellStream) start(spans []span, within keyRange) error {
	s.current, s.later, s.within, s.cells.Len = span{}, spans, within, 0
	return s.moveTo(0)
}

func (s *cellStream) done() bool { return s.next == nil }

// moveTo makes a cell of the batch the next, or, from the batch's end, decodes more.
func (s *cellStream) moveTo(at int) (err error) {
	if at == s.cells.Len {
		for ; s.current.cells() == 0; s.later = s.later[1:] {
			if len(s.later) == 0 {
				s.next = nil
				return nil
			}
			if s.current, err = s.reader.clip(s.later[0], s.within); err != nil {
				return err
			}
		}
		window := s.current
		window.to = min(window.to, window.from+chunk.BatchSize)
		s.current.from, at = window.to, 0
		s.cells.Reset(len(s.columns))
		err = s.reader.read(window, s.columns, nil, func(b *chunk.Batch) error {
			s.cells.Append(b, 0, b.Len)
			return nil
		})
		if err != nil {
			return err
		}
	}
	s.at, s.next = at, appendCell(s.next[:0], &s.cells, at, s.rank)
	return nil
}

// copyBefore moves the cells before limit, or all for nil, to out.
func (s *cellStream) copyBefore(limit []int64, out *packer) error {
	for !s.done() && (limit == nil || slices.Compare(s.next, limit) < 0) {
		end := s.at + 1
		for end < s.cells.Len && (limit == nil || s.isBefore(end, limit)) {
			end++
		}
		if err := out.add(&s.cells, s.at, end); err != nil {
			return err
		}
		if err := s.moveTo(end); err != nil {
			return err
		}
	}
	return nil
}

func (s *cellStream) isBefore(cell int, limit []int64) bool {
	for d, bound := range limit {
		if coordinate := s.cells.Cols[d].Ints[cell]; coordinate != bound {
			return coordinate < bound
		}
	}
	return false
}

// skipShared passes over the next cells for as long as they are also other's next.
func (s *cellStream) skipShared(other *cellStream) error {
	mine, theirs := s.cells.Cols[:s.rank], other.cells.Cols[:s.rank]
	n := 1
	for s.at+n < s.cells.Len && other.at+n < other.cells.Len && compareCells(mine, s.at+n, theirs, other.at+n) == 0 {
		n++
	}
	return s.moveTo(s.at + n)
}
