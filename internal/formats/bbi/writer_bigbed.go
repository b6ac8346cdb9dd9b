package bbi

import (
	"bytes"
	"container/heap"
	"encoding/binary"
	"fmt"
	"math"
)

// BedWriter writes bigBed. After an error it must not be used again.
type BedWriter struct {
	file *writer
	// block has the entries that are not yet written, and covers span, on one chromosome.
	block   []byte
	entries int
	span    span
	depth   depthSweep
}

// NewBedWriter starts a file whose entries lie on the given chromosomes.
func NewBedWriter(storage Storage, chromosomes []Chromosome, table Table) (*BedWriter, error) {
	autoSQL, err := table.autoSQL()
	if err != nil {
		return nil, err
	}
	h := header{Magic: uint32(BigBed), Columns: uint16(len(table.Columns)), StandardColumns: uint16(table.Standard)}
	file, err := newWriter(storage, h, autoSQL, chromosomes)
	if err != nil {
		return nil, err
	}
	return &BedWriter{file: file, depth: depthSweep{emit: file.survey.add}}, nil
}

// Add writes an entry. Those of a chromosome must come together, in the order of their starts.
// Rest has the columns after the third, with tabs between them.
func (w *BedWriter) Add(chromosome string, start, end int64, rest []byte) error {
	const fullBlockBytes = 1 << 20
	if err := w.file.place(chromosome, start, end); err != nil {
		return err
	}
	if bytes.IndexByte(rest, 0) >= 0 || len(rest) > maxBlockBytes/2 {
		return fmt.Errorf("%s:%d-%d has a zero byte in a column, or over %d MiB in all, which bigBed cannot hold", chromosome, start, end, maxBlockBytes>>21)
	}
	number := w.file.number
	if w.entries == itemsPerBlock || len(w.block) >= fullBlockBytes || number != w.span.FirstChromosome {
		if err := w.endBlock(); err != nil {
			return err
		}
	}
	if w.entries == 0 {
		w.span = span{number, uint32(start), number, uint32(end)}
	}
	w.entries, w.span.End = w.entries+1, max(w.span.End, uint32(end))
	for _, field := range [...]uint32{number, uint32(start), uint32(end)} {
		w.block = binary.LittleEndian.AppendUint32(w.block, field)
	}
	w.block = append(append(w.block, rest...), 0)
	w.depth.add(number, uint32(start), uint32(end))
	return nil
}

func (w *BedWriter) endBlock() error {
	if w.entries == 0 {
		return nil
	}
	err := w.file.blocks.add(w.span, w.block)
	w.block, w.entries = w.block[:0], 0
	return err
}

// Close completes the file, and leaves its storage open.
func (w *BedWriter) Close() error {
	if err := w.endBlock(); err != nil {
		return err
	}
	w.depth.endChromosome()
	return w.file.finish(w.file.items, func(blocks []indexLeaf, emit func(summary)) error {
		var decoder Decoder
		depth := depthSweep{emit: emit}
		for _, block := range blocks {
			entries, err := decoder.Entries(w.file.written, Block{block.Offset, block.Size})
			if err != nil {
				return err
			}
			for _, entry := range entries {
				depth.add(block.Span.FirstChromosome, entry.Start, entry.End)
			}
		}
		depth.endChromosome()
		return nil
	})
}

// depthSweep turns sorted entries into the signal that bigBed's summaries describe: how many cover each base.
type depthSweep struct {
	emit                 func(summary)
	chromosome, position uint32
	// ends has those of the entries that cover position.
	ends endHeap
}

func (d *depthSweep) add(chromosome, start, end uint32) {
	if chromosome != d.chromosome {
		d.endChromosome()
		d.chromosome = chromosome
	}
	d.advance(start)
	heap.Push(&d.ends, end)
}

func (d *depthSweep) endChromosome() { d.advance(math.MaxUint32) }

func (d *depthSweep) advance(to uint32) {
	for len(d.ends) > 0 {
		if next := min(d.ends[0], to); next > d.position {
			d.emit(summaryOf(d.chromosome, d.position, next, float64(len(d.ends))))
			d.position = next
		}
		if d.ends[0] > to {
			break
		}
		heap.Pop(&d.ends)
	}
	d.position = to
}

type endHeap []uint32

func (h *endHeap) Len() int           { return len(*h) }
func (h *endHeap) Less(i, j int) bool { return (*h)[i] < (*h)[j] }
func (h *endHeap) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *endHeap) Push(end any)       { *h = append(*h, end.(uint32)) }

// Pop returns nothing, since the sweep has read the least end already.
func (h *endHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
