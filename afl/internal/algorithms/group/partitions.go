package group

import (
	"slices"
	"sync"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/chunk"
	"arrayd/internal/budget"
	"arrayd/internal/reuse"
)

const (
	// The top bits of a row's hash are its partition.
	partitionBits  = 8
	partitionCount = 1 << partitionBits
	// readBytes is about how large a batch of wide rows is made.
	readBytes = 1 << 20
)

// partitions keeps rows so that those with equal keys can be read together, without sorting them.
//
// A writer collects rows, orders them by partition with one pass of a counting sort, and keeps them
// as a run. Partitions are read by taking a piece from every run. Runs stay in memory while the
// budget allows, and after that each piece is a page on disk.
type partitions struct {
	memory *budget.Budget
	spool  *exec.Spool

	mu          sync.Mutex
	runs        []*run
	whole       [partitionCount][]exec.Page
	rows, bytes int
}

// run is rows in the order of their partitions.
type run struct {
	// span orders the runs. Those of one span are in the order in which they were kept.
	span int
	// starts has the first row of each partition, and then the number of rows.
	starts [partitionCount + 1]int32
	// Either columns has the rows, or pages has those of each partition, or they are still undealt.
	columns []packed
	pages   []exec.Page
	undealt exec.Page
}

func newPartitions(r *exec.Run) *partitions {
	return &partitions{memory: r.Memory.Share(), spool: r.NewSpool()}
}

// close drops all rows.
func (p *partitions) close() {
	p.runs = nil
	clear(p.whole[:])
	p.memory.GiveAll()
	p.spool.Close()
}

// fill gives a run, whose starts are set, its rows. Places says where in the run each of them goes.
func (p *partitions) fill(kept *run, rows *chunk.Batch, places []int32, buffer *runBuffer) error {
	const runHeader = 2 << 10
	if size := packedBytes(rows); size > mostPackedBytes || !p.memory.TryTake(int64(size+runHeader)) {
		return p.spill(kept, rows, places, buffer)
	}
	kept.columns, buffer.packers = make([]packed, len(rows.Cols)), reuse.Resized(buffer.packers, len(rows.Cols))
	for c := range rows.Cols {
		kept.columns[c] = buffer.packers[c].pack(&rows.Cols[c], places)
	}
	return nil
}

// add lists a run of so many rows, which take so many bytes in a batch.
func (p *partitions) add(kept *run, rows, bytes int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.runs, p.rows, p.bytes = append(p.runs, kept), p.rows+rows, p.bytes+bytes
}

// runBuffer is the memory through which one goroutine writes or reads runs.
type runBuffer struct {
	rows, view chunk.Batch
	order      []int32
	packers    []packer
	page       exec.PageBuffer
}

func (p *partitions) spill(kept *run, rows *chunk.Batch, places []int32, buffer *runBuffer) (err error) {
	kept.pages, buffer.order = make([]exec.Page, partitionCount), inverted(buffer.order, places)
	for partition := 0; partition < partitionCount && err == nil; partition++ {
		if piece := buffer.order[kept.starts[partition]:kept.starts[partition+1]]; len(piece) > 0 {
			buffer.rows.Gather(rows, piece)
			kept.pages[partition], err = p.spool.Put(&buffer.rows, &buffer.page)
		}
	}
	return err
}

// inverted returns, in the memory of dst, the permutation that undoes the given one.
func inverted(dst, permutation []int32) []int32 {
	dst = reuse.Resized(dst, len(permutation))
	for i, place := range permutation {
		dst[place] = int32(i)
	}
	return dst
}

// keepWhole adds rows that all lie in one partition, as they are. They may overtake those in runs.
func (p *partitions) keepWhole(partition uint8, rows *chunk.Batch, buffer *runBuffer) error {
	page, err := p.spool.Put(rows, &buffer.page)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.whole[partition], p.rows, p.bytes = append(p.whole[partition], page), p.rows+rows.Len, p.bytes+page.FlatBytes()
	return err
}

// seal ends the writing.
func (p *partitions) seal() {
	slices.SortStableFunc(p.runs, func(a, b *run) int { return a.span - b.span })
}

// share is the partitions from first to end-1, which one task takes.
type share struct{ first, end int }

// sharesFor cuts the partitions, which hold so many rows, into shares that are worth a task each.
func sharesFor(rows int) []share {
	const rowsPerShare = 1 << 15
	width := partitionCount
	for ; width > 1 && rows > rowsPerShare; rows /= 2 {
		width /= 2
	}
	shares := make([]share, partitionCount/width)
	for i := range shares {
		shares[i] = share{i * width, (i + 1) * width}
	}
	return shares
}

// read emits the rows of a share, run after run. However the runs were cut, the batches made of them are the same.
// The columns before firstColumn may be left out.
func (p *partitions) read(s share, firstColumn int, buffer *runBuffer, emit exec.Emit) error {
	for _, pages := range p.whole[s.first:s.end] {
		if err := p.spool.Each(pages, &buffer.page, emit); err != nil {
			return err
		}
	}
	out := batcher{rows: &buffer.rows, firstColumn: firstColumn, emit: emit, length: min(chunk.BatchSize, 1+readBytes/(1+p.bytes/max(1, p.rows)))}
	out.rows.Reset(0)
	for _, kept := range p.runs {
		var err error
		if kept.pages == nil {
			err = out.add(len(kept.columns), int(kept.starts[s.first]), int(kept.starts[s.end]), func(c int, dst *chunk.Vector, from, to int) {
				kept.columns[c].appendTo(dst, from, to)
			})
		} else {
			err = p.readPages(kept.pages[s.first:s.end], &buffer.page, &out)
		}
		if err != nil {
			return err
		}
	}
	return out.flush()
}

func (p *partitions) readPages(pages []exec.Page, buffer *exec.PageBuffer, out *batcher) error {
	for _, page := range pages {
		if page.Len == 0 {
			continue
		}
		rows, err := p.spool.Get(page, buffer)
		if err != nil {
			return err
		}
		err = out.add(len(rows.Cols), 0, rows.Len, func(c int, dst *chunk.Vector, from, to int) { dst.Append(&rows.Cols[c], from, to) })
		if err != nil {
			return err
		}
	}
	return nil
}

// stream returns the rows, a share in each part.
func (p *partitions) stream() exec.Stream {
	shares := sharesFor(p.rows)
	return exec.Stream{Parts: len(shares), Release: p.close, NewReader: func() exec.Reader {
		var buffer runBuffer
		return func(part int, emit exec.Emit) error { return p.read(shares[part], 0, &buffer, emit) }
	}}
}

// batcher joins pieces into batches of one length.
type batcher struct {
	rows                *chunk.Batch
	firstColumn, length int
	emit                exec.Emit
}

// add takes rows from to end-1 of something with so many columns, through a function that appends part of a column.
func (b *batcher) add(columns, from, end int, appendColumn func(c int, dst *chunk.Vector, from, to int)) error {
	for from < end {
		if b.rows.Len == 0 {
			b.rows.Reset(columns)
		}
		to := min(end, from+b.length-b.rows.Len)
		for c := b.firstColumn; c < columns; c++ {
			appendColumn(c, &b.rows.Cols[c], from, to)
		}
		b.rows.Len += to - from
		from = to
		if b.rows.Len == b.length {
			if err := b.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *batcher) flush() error {
	if b.rows.Len == 0 {
		return nil
	}
	defer b.rows.Reset(0)
	return b.emit(b.rows)
}

// inMemory reports whether no run was spilled.
func (p *partitions) inMemory() bool {
	return !slices.ContainsFunc(p.runs, func(kept *run) bool { return kept.pages != nil })
}
