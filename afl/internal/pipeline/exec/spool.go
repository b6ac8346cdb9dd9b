package exec

import (
	"slices"

	"arrayd/chunk"
	"arrayd/internal/budget"
	"arrayd/internal/chunk/block"
)

// Spool keeps batches for later: in memory while the budget allows, else on disk.
// Its methods may be called concurrently, each goroutine with its own [PageBuffer].
type Spool struct {
	memory *budget.Budget
	file   *SpillFile
}

// Page is a batch in a [Spool].
type Page struct {
	Len       int
	flatBytes int
	cells     *chunk.Batch // nil if spilled
	spilled   Extent
}

// FlatBytes estimates the memory that the page takes once its constants are written out.
func (p Page) FlatBytes() int { return p.flatBytes }

// PageBuffer is the memory through which one goroutine writes or reads spilled pages.
type PageBuffer struct {
	bytes []byte
	cells chunk.Batch
}

// NewSpool returns an empty spool.
func (r *Run) NewSpool() *Spool { return &Spool{memory: r.Memory.Share(), file: r.NewSpillFile()} }

// Put keeps a copy of b.
func (s *Spool) Put(b *chunk.Batch, buffer *PageBuffer) (Page, error) {
	if s.memory.TryTake(keptBytes(b)) {
		return Page{Len: b.Len, flatBytes: flatBytes(b), cells: b.Clone()}, nil
	}
	buffer.bytes = block.AppendBatch(buffer.bytes[:0], b)
	extent, err := s.file.Append(buffer.bytes)
	return Page{Len: b.Len, flatBytes: flatBytes(b), spilled: extent}, err
}

// keptBytes estimates the memory that a copy of b takes.
func keptBytes(b *chunk.Batch) int64 {
	const vectorHeader = 112
	return int64(b.Bytes() + vectorHeader*len(b.Cols))
}

// Drop gives back the memory of some pages, to which the caller must drop its references.
func (s *Spool) Drop(pages ...Page) {
	for _, p := range pages {
		if p.cells != nil {
			s.memory.Give(keptBytes(p.cells))
		}
	}
}

// Get returns a page's cells, lent until the buffer is next used.
func (s *Spool) Get(p Page, buffer *PageBuffer) (*chunk.Batch, error) {
	if p.cells != nil {
		return p.cells, nil
	}
	var err error
	if buffer.bytes, err = s.file.Read(p.spilled, buffer.bytes); err != nil {
		return nil, err
	}
	return &buffer.cells, block.DecodeBatch(&buffer.cells, buffer.bytes)
}

// Each emits the given pages in turn.
func (s *Spool) Each(pages []Page, buffer *PageBuffer, emit Emit) error {
	for _, p := range pages {
		cells, err := s.Get(p, buffer)
		if err != nil {
			return err
		}
		if err := emit(cells); err != nil {
			return err
		}
	}
	return nil
}

// Close drops all pages, to which the caller must drop its references too.
// The spool can then be filled again.
func (s *Spool) Close() {
	s.memory.GiveAll()
	s.file.Close()
}

// Buffered is a stream that has been read to its end and kept.
type Buffered struct {
	spool *Spool
	parts [][]Page
}

// Buffer reads all of s and closes it.
func (r *Run) Buffer(s Stream) (*Buffered, error) {
	b := &Buffered{spool: r.NewSpool(), parts: make([][]Page, s.Parts)}
	return b, r.Drain(s, func(read Reader) func(int) error {
		var buffer PageBuffer
		return func(part int) error {
			return read(part, func(cells *chunk.Batch) error {
				page, err := b.spool.Put(cells, &buffer)
				b.parts[part] = append(b.parts[part], page)
				return err
			})
		}
	})
}

// Stream returns the cells again, in the same parts.
func (b *Buffered) Stream() Stream {
	return Stream{
		Parts: len(b.parts),
		NewReader: func() Reader {
			var buffer PageBuffer
			return func(part int, emit Emit) error { return b.spool.Each(b.parts[part], &buffer, emit) }
		},
		Sizes: func() ([]int64, error) {
			sizes := make([]int64, len(b.parts))
			for part, pages := range b.parts {
				for _, p := range pages {
					sizes[part] += int64(p.Len)
				}
			}
			return sizes, nil
		},
		Release: b.close,
	}
}

// Len returns the number of cells.
func (b *Buffered) Len() (cells int64) {
	for _, pages := range b.parts {
		for _, p := range pages {
			cells += int64(p.Len)
		}
	}
	return cells
}

func (b *Buffered) close() {
	b.parts = nil
	b.spool.Close()
}

// Gather returns all the cells as one batch with no constant column, if the budget has
// room for them and for extraPerCell bytes more for each; then b is spent. Otherwise it
// returns nil, and b can still be streamed. The memory is held until the run ends.
func (b *Buffered) Gather(r *Run, extraPerCell int) (*chunk.Batch, error) {
	const mostCells = 1<<31 - 1 // indexes are int32
	pages := slices.Concat(b.parts...)
	cells, bytes := 0, 0
	for _, p := range pages {
		cells += p.Len
		bytes += p.flatBytes + p.Len*extraPerCell
	}
	if cells > mostCells || bytes > r.Allowance && !r.Memory.TryTake(int64(bytes)) {
		return nil, nil
	}
	defer b.close()
	all := new(chunk.Batch)
	return all, b.spool.Each(pages, new(PageBuffer), func(page *chunk.Batch) error {
		if all.Len == 0 {
			reserve(all, page, cells)
		}
		all.Append(page, 0, page.Len)
		return r.Err()
	})
}

// flatBytes estimates the memory that b takes once its constants are written out.
func flatBytes(b *chunk.Batch) int {
	bytes := 0
	for c := range b.Cols {
		if b.Cols[c].Const {
			bytes += b.Len * b.Cols[c].Bytes()
		} else {
			bytes += b.Cols[c].Bytes()
		}
	}
	return bytes
}

// reserve empties b and gives it room for n cells with the columns of model.
func reserve(b, model *chunk.Batch, n int) {
	b.Reset(len(model.Cols))
	for c := range b.Cols {
		if t := model.Cols[c].Type; t != 0 {
			b.Cols[c].Reset(t, n)
			b.Cols[c].Reset(t, 0)
		}
	}
}
