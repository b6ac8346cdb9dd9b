package stages

import (
	"context"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"sort"
	"sync/atomic"
	"time"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/bucket"
)

// sortedRun is cells in a file, in the order in which one task gave them.
type sortedRun struct {
	File     string
	Sections []section
}

// section is the smallest part of a run that can be fetched. It holds some batches, each preceded by its length in 4
// bytes.
type section struct {
	bucket.Range
	Cells int
	// First and Last are the keys of its first and last cell, if the run is to be divided.
	First, Last []int64
}

func countCells(runs []sortedRun) (cells float64) {
	for _, r := range runs {
		for _, s := range r.Sections {
			cells += float64(s.Cells)
		}
	}
	return cells
}

// layout says how a stage's cells are written.
type layout struct {
	Want plan.Request
	// Key is the partition key of the next stage. Want's order starts with its columns.
	Key []int
	// Stable means that cells which tie in that order are written in row-major order.
	Stable bool
	// SectionCells is the size of a section, which bounds how evenly the next stage can divide the cells.
	SectionCells int
}

func (l layout) plan(n plan.Node) *plan.Step {
	if l.Stable {
		return plan.StableInput(n, l.Want)
	}
	return plan.Input(n, l.Want)
}

// keyAt sets dst to the key of a cell. A null comes before all values, and ends the key.
func keyAt(dst []int64, b *chunk.Batch, i int, key []int) []int64 {
	dst, null := dst[:0], false
	for _, column := range key {
		null = null || b.Cols[column].IsNull(i)
		if null {
			dst = append(dst, math.MinInt64)
		} else {
			dst = append(dst, b.Cols[column].Int(i))
		}
	}
	return dst
}

// traffic counts the bytes that go through exchanges, and the time that writing and reading them takes.
type traffic struct{ bytes, nanos atomic.Int64 }

func (t *traffic) add(bytes int, since time.Time) {
	t.bytes.Add(int64(bytes))
	t.nanos.Add(int64(time.Since(since)))
}

// runWriter writes the sections of one run.
type runWriter struct {
	layout
	out     io.Writer
	traffic *traffic

	sections []section
	// open is the section whose bytes are in data. Small batches gather in pending first.
	open          section
	data          []byte
	pending, view chunk.Batch
}

// writeRun writes a stream, which has the layout's columns and order, as one run. It closes the stream.
func writeRun(r *exec.Run, cells exec.Stream, l layout, out io.Writer, t *traffic) ([]section, error) {
	w := &runWriter{layout: l, out: out, traffic: t}
	keep := (*chunk.Batch).Clone
	if r.Threads == 1 {
		keep = func(b *chunk.Batch) *chunk.Batch { return b } // With one thread a batch is written before the next is made.
	}
	err := exec.InOrder(r, plan.Only(cells, l.Want.Columns), func() func(*chunk.Batch) *chunk.Batch { return keep }, w.add)
	if err == nil {
		err = w.flush()
	}
	if err == nil {
		err = w.endSection()
	}
	return w.sections, err
}

func (w *runWriter) add(b *chunk.Batch) error {
	const worthEncoding = chunk.BatchSize / 4
	if b.Len < worthEncoding {
		w.pending.Append(b, 0, b.Len)
		if w.pending.Len < chunk.BatchSize-worthEncoding {
			return nil
		}
		return w.flush()
	}
	if err := w.flush(); err != nil {
		return err
	}
	return w.encode(b)
}

func (w *runWriter) flush() error {
	defer w.pending.Reset(len(w.pending.Cols))
	return w.encode(&w.pending)
}

func (w *runWriter) encode(b *chunk.Batch) error {
	const mostBytes = 4 << 20
	for from, step := 0, min(w.SectionCells, chunk.BatchSize); from < b.Len; from += step {
		start, at := time.Now(), len(w.data)
		w.view.View(b, from, min(b.Len, from+step))
		w.data = block.AppendBatch(append(w.data, 0, 0, 0, 0), &w.view)
		binary.LittleEndian.PutUint32(w.data[at:], uint32(len(w.data)-at-4))
		w.traffic.add(0, start)

		if w.open.Cells == 0 {
			w.open.First = keyAt(nil, &w.view, 0, w.Key)
		}
		w.open.Last = keyAt(w.open.Last, &w.view, w.view.Len-1, w.Key)
		w.open.Cells += w.view.Len
		if w.open.Cells >= w.SectionCells || len(w.data) >= mostBytes {
			if err := w.endSection(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *runWriter) endSection() error {
	if w.open.Cells == 0 {
		return nil
	}
	defer w.traffic.add(len(w.data), time.Now())
	w.open.Range = bucket.RangeOf(endOf(w.sections), w.data)
	w.sections, w.open = append(w.sections, w.open), section{}
	_, err := w.out.Write(w.data)
	w.data = w.data[:0]
	return err
}

// endOf returns the bytes that the sections of a file take.
func endOf(sections []section) int64 {
	if len(sections) == 0 {
		return 0
	}
	last := sections[len(sections)-1]
	return last.Offset + int64(last.Length)
}

// within returns the sections of some runs that may have keys in a range, as runs short enough to fetch at once.
func within(runs []sortedRun, keys keyRange) (parts []sortedRun) {
	const partBytes, partSections = 4 << 20, 16
	for _, whole := range runs {
		rest := whole.Sections
		rest = rest[sort.Search(len(rest), func(i int) bool { return !keys.startsAfter(rest[i].Last) }):]
		rest = rest[:sort.Search(len(rest), func(i int) bool { return keys.endsBefore(rest[i].First) })]
		for len(rest) > 0 {
			n := 1
			for n < min(len(rest), partSections) && rest[n].Offset-rest[0].Offset < partBytes {
				n++
			}
			parts, rest = append(parts, sortedRun{whole.File, rest[:n]}), rest[n:]
		}
	}
	return parts
}

// delivery is the cells of some runs whose keys are in a range.
type delivery struct {
	bucket  *bucket.Bucket
	traffic *traffic
	parts   []sortedRun
	// Each part is in the given order, which starts with the key.
	order []exec.Key
	key   []int
	keys  keyRange
}

// open returns the cells in the wanted order. Those that tie come in the order of their tasks.
func (d delivery) open(r *exec.Run, want exec.Order) (exec.Stream, error) {
	cells := exec.Stream{Parts: len(d.parts), NewReader: func() exec.Reader { return d.newReader(r.Context()) }}
	switch {
	case len(want.Keys) == 0:
		return cells, nil
	case startsWith(d.order, want.Keys):
		return r.Merge(cells, want)
	}
	return r.Sort(cells, want)
}

func startsWith(keys, prefix []exec.Key) bool {
	return len(prefix) <= len(keys) && slices.Equal(keys[:len(prefix)], prefix)
}

func (d delivery) newReader(ctx context.Context) exec.Reader {
	var cells, view chunk.Batch
	var key []int64
	first := func(holds func([]int64) bool) int {
		return sort.Search(cells.Len, func(i int) bool {
			key = keyAt(key, &cells, i, d.key)
			return holds(key)
		})
	}
	started := func(key []int64) bool { return !d.keys.startsAfter(key) }
	return func(part int, emit exec.Emit) error {
		sections, err := d.fetch(ctx, d.parts[part])
		for _, data := range sections {
			for err == nil && len(data) > 0 {
				if data, err = d.decode(&cells, data); err != nil {
					break
				}
				if from, to := first(started), first(d.keys.endsBefore); from < to {
					view.View(&cells, from, to)
					err = emit(&view)
				}
			}
		}
		return err
	}
}

func (d delivery) fetch(ctx context.Context, part sortedRun) ([][]byte, error) {
	ranges := make([]bucket.Range, len(part.Sections))
	for i, s := range part.Sections {
		ranges[i] = s.Range
	}
	defer d.traffic.add(int(endOf(part.Sections)-ranges[0].Offset), time.Now())
	return d.bucket.ReadRanges(ctx, part.File, ranges...)
}

// decode takes the first batch off a section.
func (d delivery) decode(dst *chunk.Batch, data []byte) (rest []byte, err error) {
	defer d.traffic.add(0, time.Now())
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, sqlerr.New(sqlerr.Corrupt, "a stage's output ends within a batch")
	}
	end := 4 + binary.LittleEndian.Uint32(data)
	return data[end:], block.DecodeBatch(dst, data[4:end])
}
