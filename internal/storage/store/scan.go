package store

import (
	"context"
	"sync/atomic"

	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/where"
)

// ScanOptions says which cells a scan gives, and how it divides them.
type ScanOptions struct {
	// Columns has true for each column that is wanted. The others come with Type 0.
	Columns []bool
	// Where is applied exactly, whether or not its columns are wanted.
	Where []*where.Condition
	// RowMajor asks for plain row-major order, in place of chunk by chunk.
	RowMajor bool
	// Whole keeps cells that share their first Whole coordinates in one part, under RowMajor.
	Whole int
	// Shortcuts may be set unless RowMajor is.
	Shortcuts block.Shortcuts
	// Threads is how many workers will read. It decides how far to read ahead, and never where parts end:
	// floating-point values are added up part by part, so the sums would differ from machine to machine.
	Threads int
	// Stats, if set, is added to.
	Stats *ScanStats
	// Context, if set, ends a wait for the bucket.
	Context context.Context
}

// ScanStats counts what scans read and what their conditions let them skip.
// A piece is the least part of a block that can be skipped.
type ScanStats struct {
	BlocksRead, BlocksSkipped atomic.Int64
	PiecesRead, PiecesSkipped atomic.Int64
}

// Scan is a plan for reading cells in parts, which workers can read at once. The parts in
// order give a repeatable order, and within a batch cells are always in row-major order.
type Scan struct {
	// Parts is 0 if no cell can match.
	Parts int

	table   *Table
	options ScanOptions
	spans   []span // chunk by chunk
	ahead   *readAhead

	// Chunk by chunk, part i is spans[starts[i]:starts[i+1]].
	starts []int
	// In row-major order, part i is the cells of all lanes from splitters[i] up to the next.
	lanes     [][]span // the spans of each chunk
	splitters [][]int64
}

// Scan plans a scan.
func (c *Cells) Scan(options ScanOptions) *Scan {
	c.table.reads.note(options.Where)
	if options.Stats == nil {
		options.Stats = new(ScanStats)
	}
	if options.Context == nil {
		options.Context = context.Background()
	}
	options.Threads = max(options.Threads, 1)
	s := &Scan{table: c.table, options: options, spans: make([]span, 0, len(c.table.chunks))}
	var cells, skipped int
	var chunkEnds []int
	for _, in := range c.table.chunks {
		spans, before := c.spans(in), len(s.spans)
		if c.table.mayMatch(in, options.Where) {
			for _, span := range spans {
				if span.block.info.Judge(options.Where) != where.None {
					s.spans = append(s.spans, span)
					cells += span.cells()
				}
			}
		}
		skipped += len(spans) - (len(s.spans) - before)
		if options.RowMajor && len(s.spans) > before {
			chunkEnds = append(chunkEnds, len(s.spans))
		}
	}
	options.Stats.BlocksSkipped.Add(int64(skipped))
	s.ahead = newReadAhead(options.Context, c.table, s.spans, options.Threads)
	switch {
	case cells == 0:
	case options.RowMajor:
		s.planRowMajor(cells, chunkEnds)
	default:
		s.planByChunk(cells)
	}
	return s
}

// mayMatch reports whether the conditions can hold anywhere in a chunk.
func (t *Table) mayMatch(in *gridChunk, conditions []*where.Condition) bool {
	for _, c := range conditions {
		if d := c.Column; d < t.rank() && c.JudgeInts(t.grid.bounds(t.Schema.Dims, d, in.position[d])) == where.None {
			return false
		}
	}
	return true
}

// planByChunk makes parts of about a block, or less if there are too few blocks to share among workers.
func (s *Scan) planByChunk(cells int) {
	const enoughParts = 16
	blockCells := s.table.space.blockCells
	target := min(max(cells/enoughParts, blockCells/4, 1), blockCells)
	most := target + target/4
	if target < blockCells {
		s.spans = splitSpans(s.spans, most)
	}
	inPart := most
	for i, span := range s.spans {
		inPart += span.cells()
		if inPart > most {
			s.starts, inPart = append(s.starts, i), span.cells()
		}
	}
	s.Parts = len(s.starts)
	s.starts = append(s.starts, len(s.spans))
}

// splitSpans cuts spans of more than most cells evenly. Only the first of the pieces keeps
// its first cell, by which it is known as the start of a block.
func splitSpans(spans []span, most int) []span {
	split := make([]span, 0, 2*len(spans))
	for _, s := range spans {
		for pieces := (s.cells() + most - 1) / most; pieces > 0; pieces-- {
			piece := s
			piece.to = s.from + s.cells()/pieces
			split = append(split, piece)
			s.from, s.first = piece.to, nil
		}
	}
	return split
}

// NewReader returns a function for one worker to read parts with. The batches it emits
// are never empty, and are lent until emit returns.
func (s *Scan) NewReader() func(part int, emit func(*chunk.Batch) error) error {
	var read func(int, func(*chunk.Batch) error) error
	if s.options.RowMajor {
		read = newRowReader(s).read
	} else {
		r := s.newBlockReader()
		read = func(part int, emit func(*chunk.Batch) error) error { return s.readByChunk(r, part, emit) }
	}
	return func(part int, emit func(*chunk.Batch) error) error {
		if err := s.table.space.enter(); err != nil {
			return err
		}
		defer s.table.space.leave()
		return read(part, emit)
	}
}

func (s *Scan) newBlockReader() *blockReader {
	r := newBlockReader(s.options.Context, s.table)
	r.ahead, r.reader.Shortcuts = s.ahead, s.options.Shortcuts
	return r
}

func (s *Scan) readByChunk(r *blockReader, part int, emit func(*chunk.Batch) error) error {
	defer s.finish(r)
	for _, span := range s.spans[s.starts[part]:s.starts[part+1]] {
		if span.first != nil {
			s.options.Stats.BlocksRead.Add(1)
		}
		if err := r.read(span, s.options.Columns, s.options.Where, emit); err != nil {
			return err
		}
	}
	return nil
}

// finish takes a reader's counts at the end of a part.
func (s *Scan) finish(r *blockReader) {
	s.options.Stats.PiecesRead.Add(r.reader.Stats.PiecesRead)
	s.options.Stats.PiecesSkipped.Add(r.reader.Stats.PiecesSkipped)
	r.reader.Stats = block.Stats{}
}

// each scans all columns on the caller's goroutine, until the context of the options ends.
func (c *Cells) each(options ScanOptions, emit func(*chunk.Batch) error) error {
	options.Columns = allColumns(c.table)
	scan := c.Scan(options)
	read := scan.NewReader()
	for part := range scan.Parts {
		if err := context.Cause(options.Context); err != nil {
			return err
		}
		if err := read(part, emit); err != nil {
			return err
		}
	}
	return nil
}
