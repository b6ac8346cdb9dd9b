package store

import (
	"container/heap"
	"math/bits"
	"slices"

	"arrayd/chunk"
)

// planRowMajor cuts the cells into ranges of about equal size.
func (s *Scan) planRowMajor(cells int, chunkEnds []int) {
	start := 0
	for _, end := range chunkEnds {
		s.lanes, start = append(s.lanes, s.spans[start:end]), end
	}
	const enoughParts, mostBlocks = 64, 32
	blockCells := s.table.space.blockCells
	target := min(max(cells/enoughParts, blockCells), mostBlocks*blockCells)
	s.splitters = [][]int64{nil}
	if cells > target {
		var previous []int64
		inPart := 0
		for _, m := range s.milestones() {
			if inPart >= target && !slices.Equal(m.prefix, previous) {
				s.splitters, inPart = append(s.splitters, m.prefix), 0
			}
			inPart, previous = inPart+m.cells, m.prefix
		}
	}
	s.Parts = len(s.splitters)
	s.splitters = append(s.splitters, nil)
}

// milestone is a place where a part may start, with a guess of the cells that follow it.
type milestone struct {
	prefix []int64
	cells  int
}

// milestones returns places to cut, in order. Where chunks lie side by side, a span's
// first cell says little about where its others fall among theirs, so the span is taken
// to spread evenly over the first dimension in which it varies.
func (s *Scan) milestones() []milestone {
	const mostInSpan = 16
	whole := s.table.rank()
	if s.options.Whole > 0 {
		whole = min(s.options.Whole, whole)
	}
	var milestones []milestone
	for _, span := range s.spans {
		d := 0
		for d < whole && span.first[d] == span.last[d] {
			d++
		}
		if d == whole || len(s.lanes) == 1 || s.table.grid.lastSplit(s.table.Schema.Dims) == 0 {
			milestones = append(milestones, milestone{span.first[:whole], span.cells()})
			continue
		}
		length := uint64(span.last[d]-span.first[d]) + 1
		steps := min(length, mostInSpan, uint64(span.cells()))
		for step := range steps {
			prefix := slices.Clone(span.first[:d+1])
			high, low := bits.Mul64(length, step)
			along, _ := bits.Div64(high, low, steps)
			prefix[d] += int64(along)
			milestones = append(milestones, milestone{prefix, span.cells() / int(steps)})
		}
	}
	slices.SortFunc(milestones, func(a, b milestone) int { return slices.Compare(a.prefix, b.prefix) })
	return milestones
}

// rowReader merges the chunks of a part, run by run.
type rowReader struct {
	scan *Scan
	// depth is how many coordinates it takes to order cells of different chunks.
	depth   int
	within  keyRange
	cursors cursorHeap

	// A cursor keeps its block open between runs, with a reader of its own. Past
	// mostReaders, as with thousands of contigs, the rest take turns with shared.
	readers, idle []*blockReader
	shared        *blockReader
}

const mostReaders = 64

// cursor is the cells of one chunk that are still to come in a part.
type cursor struct {
	next    []int64 // the leading coordinates of the first
	current span
	later   []span
	reader  *blockReader
}

func newRowReader(s *Scan) *rowReader {
	shared := s.newBlockReader()
	depth := s.table.grid.lastSplit(s.table.Schema.Dims) + 1
	return &rowReader{scan: s, depth: depth, shared: shared, readers: []*blockReader{shared}}
}

func (r *rowReader) read(part int, emit func(*chunk.Batch) error) error {
	defer r.finish()
	r.within = keyRange{r.scan.splitters[part], r.scan.splitters[part+1]}
	for _, lane := range r.scan.lanes {
		if spans := r.within.overlapping(lane); len(spans) > 0 {
			// The first cell may lie before the range, but a bound will do until its turn comes.
			r.cursors = append(r.cursors, &cursor{next: slices.Clone(spans[0].first[:r.depth]), later: spans})
		}
	}
	heap.Init(&r.cursors)
	for len(r.cursors) > 0 {
		c := r.cursors[0]
		if c.current.cells() > 0 {
			if err := r.emitRun(c, emit); err != nil {
				return err
			}
		}
		if err := r.advance(c); err != nil {
			return err
		}
		if c.current.cells() > 0 {
			heap.Fix(&r.cursors, 0)
			continue
		}
		heap.Pop(&r.cursors)
		if c.reader != r.shared {
			r.idle = append(r.idle, c.reader)
		}
	}
	return nil
}

// emitRun emits the cells of c's span that come before those of any other chunk.
func (r *rowReader) emitRun(c *cursor, emit func(*chunk.Batch) error) (err error) {
	run := c.current
	switch rival := r.cursors.second(); {
	case rival == nil:
	case r.depth == 2 && rival.next[0]-c.next[0] <= 1:
		// Chunks that take turns row by row are the usual case, and need no search.
		run.to, err = c.reader.rowEnd(run)
	default:
		run.to, err = c.reader.seek(run, rival.next)
	}
	if err != nil {
		return err
	}
	// The run has its first cell whatever damaged coordinates say, so that the scan ends.
	run.to = max(run.to, run.from+1)
	c.current.from = run.to
	return c.reader.read(run, r.scan.options.Columns, r.scan.options.Where, emit)
}

// advance finds c's next cell. It leaves c.current empty if there is none.
func (r *rowReader) advance(c *cursor) (err error) {
	if c.reader == nil {
		c.reader = r.takeReader()
	}
	for c.current.cells() == 0 {
		if len(c.later) == 0 {
			return nil
		}
		if !precedes(c.later[0].first, r.within.from) {
			r.scan.options.Stats.BlocksRead.Add(1)
		}
		if c.current, err = c.reader.clip(c.later[0], r.within); err != nil {
			return err
		}
		c.later = c.later[1:]
	}
	return c.reader.coordinates(c.current.block, c.current.from, c.next)
}

func (r *rowReader) takeReader() *blockReader {
	if n := len(r.idle) - 1; n >= 0 {
		reader := r.idle[n]
		r.idle = r.idle[:n]
		return reader
	}
	if len(r.readers) > mostReaders {
		return r.shared
	}
	r.readers = append(r.readers, r.scan.newBlockReader())
	return r.readers[len(r.readers)-1]
}

func (r *rowReader) finish() {
	for _, reader := range r.readers {
		r.scan.finish(reader)
	}
	r.cursors, r.idle = r.cursors[:0], append(r.idle[:0], r.readers[1:]...)
}

// cursorHeap has the cursor with the least next cell on top.
type cursorHeap []*cursor

func (h cursorHeap) Len() int           { return len(h) }
func (h cursorHeap) Less(i, j int) bool { return slices.Compare(h[i].next, h[j].next) < 0 }
func (h cursorHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *cursorHeap) Push(c any)        { *h = append(*h, c.(*cursor)) }

func (h *cursorHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// second returns the cursor that would be on top without the one that is, if any.
func (h cursorHeap) second() *cursor {
	switch {
	case len(h) < 2:
		return nil
	case len(h) > 2 && h.Less(2, 1):
		return h[2]
	}
	return h[1]
}
