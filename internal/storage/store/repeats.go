package store

import (
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/codec"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/genome/region"
)

// Many arrays of regions have the same ones in every sample, with only a count or a signal that differs: a
// map onto a reference does, and so do bins. Encoding those regions anew would be most of a write's work.
//
// So an appender watches each long run of one sample on one chromosome. A run that starts as the one before it
// on that chromosome did gets blocks of its own, which therefore start at the same regions from sample to sample.
// The appender keeps the cells and the bytes of those blocks. It compares the next sample's cells with them in place
// of copying, and a column that proves the same throughout takes the earlier bytes. The blocks are ordinary ones.

const (
	// leastRepeated is the length from which a run is worth blocks of its own.
	leastRepeated = 8192
	// headCells is how many cells tell whether a run starts as another did. A shorter piece of a batch starts no run.
	headCells = 256
)

// repeats is what an appender knows of its latest run on each chromosome.
type repeats struct {
	// watching is set if the cells are regions.
	watching bool
	runs     map[int64]*sampleRun
	// current is the run that the latest cells were in, or nil.
	current *sampleRun
	// reserved is the bytes taken from the budget for the cells that the runs keep.
	reserved int64
}

// sampleRun is consecutive cells of one sample on one chromosome.
type sampleRun struct {
	sid, chr int64
	// head has the lefts of the first cells.
	head         []int64
	cells, bytes int
	// packer is the one that is making the run's own blocks, or nil.
	packer *packer
	// blocks has those of an earlier run, the first made of which have been replaced by this run's.
	blocks   []*keptBlock
	made     int
	reserved int
}

// keptBlock is a block with its cells. While it is being filled again, its columns that are the same so far
// have all the earlier cells, and the others only the new ones.
type keptBlock struct {
	cells chunk.Batch
	block.Precedent
}

// follow prepares a packer for cells from to to-1 of b, which all lie in its chunk.
func (r *repeats) follow(p *packer, b *chunk.Batch, from, to int) error {
	if !r.watching {
		return nil
	}
	sids, chrs := &b.Cols[sidDim], &b.Cols[chrDim]
	isRun := sids.Const && chrs.Const && !b.Cols[region.Left].Const
	if run := r.current; !isRun || run == nil || run.sid != sids.Ints[0] || run.chr != chrs.Ints[0] {
		if err := r.end(); err != nil || !isRun || to-from < headCells {
			return err
		}
		if err := r.start(p, sids.Ints[0], chrs.Ints[0], b.Cols[region.Left].Ints[from:][:headCells]); err != nil {
			return err
		}
	}
	run := r.current
	run.cells, run.bytes = run.cells+to-from, run.bytes+decodedBytes(b, from, to)
	if run.packer != nil && run.bytes > run.reserved {
		return run.leavePacker()
	}
	return nil
}

// start begins a run with the given head.
func (r *repeats) start(p *packer, sid, chr int64, head []int64) error {
	if r.runs == nil {
		r.runs = map[int64]*sampleRun{}
	}
	run := r.runs[chr]
	if run == nil {
		run = &sampleRun{chr: chr}
		r.runs[chr] = run
	}
	repeated := run.cells >= leastRepeated && slices.Equal(run.head, head) && r.reserve(p.segments.writeScope, run)
	run.sid, run.head, run.cells, run.bytes, run.made = sid, append(run.head[:0], head...), 0, 0, 0
	r.current = run
	if !repeated {
		return nil
	}
	err := p.seal()
	run.packer, p.run = p, run
	return err
}

// reserve finds the memory to keep a run that is about as long as the last one was.
func (r *repeats) reserve(scope writeScope, run *sampleRun) bool {
	if run.bytes <= run.reserved {
		return true
	}
	more := int64(run.bytes + run.bytes/16 - run.reserved) // since a column of texts may differ
	if r.reserved+more > scope.memory.Limit()/8 || !scope.memory.TryTake(more) {
		return false
	}
	run.reserved += int(more)
	r.reserved += more
	return true
}

// end ends the current run, if there is one.
func (r *repeats) end() error {
	run := r.current
	r.current = nil
	if run == nil {
		return nil
	}
	if run.cells < leastRepeated && run.reserved == 0 {
		delete(r.runs, run.chr)
	}
	return run.leavePacker()
}

// leavePacker ends the run's own blocks, if it has any.
func (run *sampleRun) leavePacker() error {
	p := run.packer
	if p == nil {
		return nil
	}
	err := p.seal()
	run.packer, p.run, run.blocks = nil, nil, slices.Delete(run.blocks, run.made, len(run.blocks))
	return err
}

// buffer adds cells from to to-1 of b to the run's next block, which has n already.
func (run *sampleRun) buffer(n int, b *chunk.Batch, from, to int) {
	if run.made == len(run.blocks) {
		fresh := &keptBlock{Precedent: block.Precedent{Same: make([]bool, len(b.Cols))}}
		fresh.cells.Reset(len(b.Cols))
		run.blocks = append(run.blocks, fresh)
	}
	kept := run.blocks[run.made]
	for c := range b.Cols {
		column := &kept.cells.Cols[c]
		if kept.Same[c] && n+to-from <= kept.cells.Len && sameCells(column, n, &b.Cols[c], from, to) {
			continue
		}
		kept.depart(c, n)
		appendColumn(column, n, &b.Cols[c], from, to)
	}
}

// depart notes that a column differs from the earlier block's after its first n cells.
func (k *keptBlock) depart(c, n int) {
	v := &k.cells.Cols[c]
	switch {
	case !k.Same[c]:
	case n == 0:
		v.Reset(0, 0)
	case !v.Const:
		v.Ints, v.Floats, v.Texts, v.Nulls = firstOf(v.Ints, n), firstOf(v.Floats, n), firstOf(v.Texts, n), firstOf(v.Nulls, n)
	}
	k.Same[c] = false
}

func firstOf[T any](values []T, n int) []T { return values[:min(n, len(values))] }

// encode makes the run's next block, which has n cells.
func (run *sampleRun) encode(encoder *block.Encoder, n int) (block.Info, [][]byte) {
	kept := run.blocks[run.made]
	run.made++
	if n != kept.cells.Len {
		for c := range kept.Same {
			kept.depart(c, n)
		}
	}
	kept.cells.Len = n
	kept.Info, kept.Columns = encoder.EncodeLike(&kept.cells, region.Rank, kept.Precedent)
	for c := range kept.Same {
		kept.Same[c] = true
	}
	return kept.Info, kept.Columns
}

// isRepeatedBy reports whether a span looks like a long run that the next one repeats. Merging such blocks would gain
// little, and would spend in the background all the work that their writer was spared.
func isRepeatedBy(t *Table, s, next span) bool {
	a, b := &s.block.info, &next.block.info
	return s.cells() >= leastRepeated && s.cells() == next.cells() && isRegionShape(t.Schema.Dims) &&
		slices.Equal(a.First[chrDim:], b.First[chrDim:]) && slices.Equal(a.Last[chrDim:], b.Last[chrDim:])
}

// sameCells reports whether cells from to to-1 of b are surely those of a from the given one on.
func sameCells(a *chunk.Vector, at int, b *chunk.Vector, from, to int) bool {
	if a.Const || b.Const {
		return a.Const && b.Const && identical(a.Value(0), b.Value(0))
	}
	x, y := a.Slice(at, at+to-from), b.Slice(from, to)
	if string(x.Nulls) != string(y.Nulls) && codec.CountNulls(x.Nulls)+codec.CountNulls(y.Nulls) > 0 {
		return false
	}
	switch y.Type.Kind() {
	case array.IntKind:
		return kernel.Mismatch(x.Ints, y.Ints) == to-from
	case array.FloatKind:
		return kernel.Mismatch(kernel.Bits(x.Floats), kernel.Bits(y.Floats)) == to-from
	}
	return slices.Equal(x.Texts, y.Texts)
}
