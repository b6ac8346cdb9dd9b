package store

import (
	"cmp"
	"runtime"
	"slices"
	"sync/atomic"

	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/where"
)

// DeleteOptions says which cells to delete.
type DeleteOptions struct {
	// Columns has true for each column that the matcher reads.
	Columns []bool
	// Where holds for every cell to be deleted. It only spares the matcher some blocks.
	Where []*where.Condition
	// NewMatcher returns a function for one worker, which gives the ascending indexes of a
	// batch's cells to delete. Calls of NewMatcher do not overlap.
	NewMatcher func() func(*chunk.Batch) ([]int32, error)
}

// Deletion is what a [Txn.Delete] did.
type Deletion struct {
	Cells   int64
	Version int64
}

// candidate is a block's live extents, in which cells may be deleted.
type candidate struct {
	change  *chunkChange
	extents []extent // they adjoin
}

// Delete makes a new version of an array without the cells that match. It rewrites only
// the extents that have any.
func (txn *Txn) Delete(name string, options DeleteOptions) (Deletion, error) {
	t, err := txn.draft(name)
	if err != nil {
		return Deletion{}, err
	}
	txn.readsOf(name).note(options.Where)
	var changes []*chunkChange
	var candidates []candidate
	for _, in := range t.chunks {
		if t.mayMatch(in, options.Where) {
			change := &chunkChange{chunk: in}
			changes, candidates = append(changes, change), appendCandidates(candidates, change, options.Where)
		}
	}
	var deleted atomic.Int64
	segments := txn.newSegmentWriter(t)
	spans := make([]span, len(candidates))
	for i, c := range candidates {
		spans[i] = c.extents[0].span()
	}
	ahead := newReadAhead(txn.ctx, t, spans, runtime.GOMAXPROCS(0))
	err = txn.inParallel(len(candidates), func() func(int) error {
		d := &deleter{
			segments: segments, reader: newBlockReader(txn.ctx, t), ahead: ahead, encoder: t.newEncoder(),
			columns: options.Columns, match: options.NewMatcher(),
		}
		return func(i int) error {
			err := d.delete(candidates[i])
			deleted.Add(int64(len(d.matched)))
			return err
		}
	})
	txn.err = cmp.Or(err, segments.settle())
	if txn.err != nil {
		return Deletion{}, txn.err
	}
	t.addVersion(changes)
	return Deletion{Cells: deleted.Load(), Version: t.Latest()}, nil
}

func appendCandidates(dst []candidate, change *chunkChange, conditions []*where.Condition) []candidate {
	for _, s := range change.chunk.latest() {
		if s.block.info.Judge(conditions) != where.None {
			dst = append(dst, candidate{change, change.chunk.live(s.first, s.last)})
		}
	}
	return dst
}

// deleter is one worker's means of deleting.
type deleter struct {
	segments *segmentWriter
	reader   *blockReader
	ahead    *readAhead // for the matcher's columns, since the others may be needed of few blocks
	encoder  *block.Encoder
	columns  []bool
	match    func(*chunk.Batch) ([]int32, error)

	matched   []int // cells of the block
	survivors []int32
	kept      chunk.Batch
}

func (d *deleter) delete(c candidate) error {
	if err := d.findMatches(spansOf(c.extents, never-1)[0]); err != nil || len(d.matched) == 0 {
		return err
	}
	out := d.segments.newPacker(c.change.chunk.position, d.encoder)
	var ended []extent
	matched := d.matched
	for _, e := range c.extents {
		var err error
		n, _ := slices.BinarySearch(matched, e.start+e.cells)
		if n == 0 {
			err = out.seal() // a block cannot reach round an extent that stays
		} else {
			ended = append(ended, e)
		}
		if 0 < n && n < e.cells {
			err = d.copySurvivors(e, matched[:n], out)
		}
		if err != nil {
			return err
		}
		matched = matched[n:]
	}
	err := out.seal()
	c.change.record(out.sealed, ended)
	return err
}

func (d *deleter) findMatches(s span) error {
	d.matched, d.reader.ahead = d.matched[:0], d.ahead
	defer func() { d.reader.ahead = nil }()
	at := s.from
	return d.reader.read(s, d.columns, nil, func(b *chunk.Batch) error {
		matches, err := d.match(b)
		for _, i := range matches {
			d.matched = append(d.matched, at+int(i))
		}
		at += b.Len
		return err
	})
}

func (d *deleter) copySurvivors(e extent, matched []int, out *packer) error {
	at := e.start
	return d.reader.read(e.span(), allColumns(d.segments.table), nil, func(b *chunk.Batch) error {
		d.survivors = d.survivors[:0]
		for i := range b.Len {
			if len(matched) > 0 && matched[0] == at+i {
				matched = matched[1:]
			} else {
				d.survivors = append(d.survivors, int32(i))
			}
		}
		at += b.Len
		d.kept.Gather(b, d.survivors)
		return out.add(&d.kept, 0, d.kept.Len)
	})
}
