package npy

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/rowmajor"
	"arrayd/internal/chunk/where"
	"arrayd/internal/formats"
)

var dtypes = map[array.Type]string{
	array.Bool: "|b1", array.Float: "<f4", array.Double: "<f8",
	array.Int8: "|i1", array.Int16: "<i2", array.Int32: "<i4", array.Int64: "<i8",
	array.Uint8: "|u1", array.Uint16: "<u2", array.Uint32: "<u4", array.Uint64: "<u8",
}

var (
	errGrew   = errors.New("the result grew while it was written: export it again")
	errShrank = errors.New("the result shrank while it was written: export it again")
)

// Box is the dense array that cells fill.
type Box struct {
	// Type is bool or a type of numbers.
	Type  array.Type
	Shape []int64
	// Low has the least coordinate in each dimension. It is nil if the cells have no coordinates, and come in order.
	Low []int64
	// IsFull promises that every cell gets a value. Otherwise Type must have a NaN for those that do not.
	IsFull bool
}

type sink struct {
	Box
	out      io.WriterAt
	itemSize int
	// nan stands for a null. It is nil in a full box.
	nan []byte
	// start is the offset of the first value.
	start, cells int64
	// rows counts the cells that have come, and values those of them that were not null.
	rows, values int64

	// pending has values of consecutive places that have not been written. The place after them is next.
	pending []byte
	next    int64

	// sides is the box as the locator takes it, and dimensions the columns of the cells' coordinates.
	sides      rowmajor.Box
	dimensions []int
	locator    rowmajor.Locator
	shifts     []int64
	flat       chunk.Vector
}

// NewSink returns a sink of cells in any order, each of which is its coordinates and a value.
func NewSink(out io.WriterAt, box Box) (formats.Sink, error) {
	head := header{dtype: dtypes[box.Type], lengths: box.Shape}
	start := head.bytes()
	s := &sink{Box: box, out: out, itemSize: int(head.dtype[2] - '0'), start: int64(len(start)), cells: 1}
	for _, length := range box.Shape {
		s.cells *= length
	}
	for d, low := range box.Low {
		s.sides, s.dimensions = append(s.sides, where.Range[int64]{Low: low, High: low + box.Shape[d] - 1}), append(s.dimensions, d)
	}
	if _, err := out.WriteAt(start, 0); err != nil || box.IsFull {
		return s, err
	}
	return s, s.fillWithNaN()
}

const bufferBytes = 1 << 20

func (s *sink) fillWithNaN() error {
	s.nan = appendItems(nil, &chunk.Vector{Type: s.Type, Floats: []float64{math.NaN()}}, 0, 1, s.itemSize)
	nans, size := bytes.Repeat(s.nan, bufferBytes/s.itemSize), s.cells*int64(s.itemSize)
	for done := int64(0); done < size; done += bufferBytes {
		if _, err := s.out.WriteAt(nans[:min(bufferBytes, size-done)], s.start+done); err != nil {
			return err
		}
	}
	return nil
}

// StridedColumns implements [formats.StridedSink].
func (s *sink) StridedColumns() int { return len(s.Low) }

func (s *sink) Write(cells *chunk.Batch) error {
	if cells.Len == 0 {
		return nil
	}
	before := s.rows
	s.rows += int64(cells.Len)
	if s.Low == nil {
		if s.rows > s.cells {
			return errGrew
		}
		return s.writePiece(rowmajor.Offsets{First: before, Consecutive: true}, cells)
	}
	for d, side := range s.sides {
		if bounds := rowmajor.Bounds(&cells.Cols[d]); bounds.Low < side.Low || bounds.High > side.High {
			return errGrew
		}
	}
	return s.locator.LocatePieces(s.sides, s.dimensions, cells, s.writePiece)
}

func (s *sink) writePiece(offsets rowmajor.Offsets, cells *chunk.Batch) error {
	v := cells.Cols[len(cells.Cols)-1].Flat(cells.Len, &s.flat)
	if offsets.Consecutive {
		return s.writeRun(offsets.First, v, 0, cells.Len)
	}
	// A cell's place less its index is the same all along a run of consecutive places.
	places := s.locator.Listed(offsets, cells.Len)
	s.shifts = slices.Grow(s.shifts[:0], cells.Len)[:cells.Len]
	kernel.Iota(s.shifts, 0)
	kernel.SubInts(s.shifts, places, s.shifts)
	for from := 0; from < cells.Len; {
		end := from + 1 + kernel.Mismatch(s.shifts[from+1:], s.shifts[from:])
		if err := s.writeRun(places[from], v, from, end); err != nil {
			return err
		}
		from = end
	}
	return nil
}

// writeRun writes values to the places from the given one on.
func (s *sink) writeRun(place int64, v *chunk.Vector, from, to int) error {
	if place != s.next || len(s.pending) >= bufferBytes {
		if err := s.flush(); err != nil {
			return err
		}
	}
	s.next = place + int64(to-from)
	s.values += int64(to - from)
	start := len(s.pending)
	s.pending = appendItems(s.pending, v, from, to, s.itemSize)
	for i := from; i < min(to, len(v.Nulls)); i++ {
		if v.Nulls[i] != 0 {
			s.values--
			copy(s.pending[start+(i-from)*s.itemSize:], s.nan)
		}
	}
	return nil
}

func (s *sink) flush() error {
	_, err := s.out.WriteAt(s.pending, s.start+s.next*int64(s.itemSize)-int64(len(s.pending)))
	s.pending = s.pending[:0]
	return err
}

func (s *sink) Close() error {
	if s.IsFull && s.values < s.cells {
		return errShrank
	}
	return s.flush()
}
