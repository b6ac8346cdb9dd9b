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

	places, shifts []int64
	flat           chunk.Vector
}

// NewSink returns a sink of cells in any order, each of which is its coordinates and a value.
func NewSink(out io.WriterAt, box Box) (formats.Sink, error) {
	head := header{dtype: dtypes[box.Type], lengths: box.Shape}
	start := head.bytes()
	s := &sink{Box: box, out: out, itemSize: int(head.dtype[2] - '0'), start: int64(len(start)), cells: 1}
	for _, length := range box.Shape {
		s.cells *= length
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

func (s *sink) Write(cells *chunk.Batch) error {
	if err := s.locate(cells); err != nil {
		return err
	}
	v := cells.Cols[len(cells.Cols)-1].Flat(cells.Len, &s.flat)
	// A cell's place less its index is the same all along a run of consecutive places.
	s.shifts = slices.Grow(s.shifts[:0], cells.Len)[:cells.Len]
	kernel.Iota(s.shifts, 0)
	kernel.SubInts(s.shifts, s.places, s.shifts)
	for from := 0; from < cells.Len; {
		end := from + 1 + kernel.Mismatch(s.shifts[from+1:], s.shifts[from:])
		if err := s.writeRun(v, from, end); err != nil {
			return err
		}
		from = end
	}
	return nil
}

// locate sets s.places to where each cell lies in row-major order.
func (s *sink) locate(cells *chunk.Batch) error {
	s.places = slices.Grow(s.places[:0], cells.Len)[:cells.Len]
	s.rows += int64(cells.Len)
	if s.Low == nil {
		if s.rows > s.cells {
			return errGrew
		}
		kernel.Iota(s.places, s.rows-int64(cells.Len))
		return nil
	}
	// The constant coordinates and the low bounds move all cells alike, by offset.
	clear(s.places)
	stride, offset := int64(1), int64(0)
	for d, length := range slices.Backward(s.Shape) {
		column := &cells.Cols[d]
		coordinates := column.Ints[:min(cells.Len, len(column.Ints))]
		if !formats.Within(coordinates, s.Low[d], s.Low[d]+length-1) {
			return errGrew
		}
		switch {
		case column.Const:
			offset += stride * coordinates[0]
		case stride == 1:
			kernel.AddInts(s.places, s.places, coordinates)
		default:
			s.shifts = slices.Grow(s.shifts[:0], cells.Len)[:cells.Len]
			kernel.MulIntConst(s.shifts, coordinates, stride)
			kernel.AddInts(s.places, s.places, s.shifts)
		}
		stride, offset = stride*length, offset-stride*s.Low[d]
	}
	kernel.AddIntConst(s.places, s.places, offset)
	return nil
}

// writeRun writes values whose places are consecutive.
func (s *sink) writeRun(v *chunk.Vector, from, to int) error {
	if s.places[from] != s.next || len(s.pending) >= bufferBytes {
		if err := s.flush(); err != nil {
			return err
		}
	}
	s.next = s.places[to-1] + 1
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
