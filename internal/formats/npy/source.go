// Package npy reads and writes NumPy's files of one dense array, without holding the array in memory.
package npy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/codec"
	"arrayd/internal/formats"
)

// A piece of the file is read at once, and cut into batches that fit the processor's cache.
const (
	batchCells = 2 * chunk.BatchSize
	pieceCells = 16 * batchCells
)

var typesByCode = map[string]array.Type{
	"b1": array.Bool, "f2": array.Float, "f4": array.Float, "f8": array.Double,
	"i1": array.Int8, "i2": array.Int16, "i4": array.Int32, "i8": array.Int64,
	"u1": array.Uint8, "u2": array.Uint16, "u4": array.Uint32, "u8": array.Uint64,
}

// source gives the values of a NumPy array, each after its coordinates.
type source struct {
	*formats.Input
	header
	data           *io.SectionReader
	itemSize       int
	isBigEndian    bool
	stored, wanted array.Type
	// mayRound is set if the user chose the type, or if its rounding has been reported.
	mayRound bool
}

// Open reads a file's header.
func Open(input *formats.Input) (formats.Source, error) {
	f := &source{Input: input}
	if err := f.open(); err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	return f, nil
}

func (f *source) open() error {
	file := f.File
	info, err := file.Stat()
	if err != nil {
		return err
	}
	whole := io.NewSectionReader(file, 0, info.Size())
	if f.header, err = readHeader(whole); err != nil {
		return err
	}
	t, isKnown := typesByCode[strings.TrimLeft(f.dtype, "<>|=")]
	if !isKnown {
		return fmt.Errorf("the dtype is '%s'; expected bool, an integer, float16, float32 or float64", f.dtype)
	}
	f.itemSize, f.isBigEndian = int(f.dtype[len(f.dtype)-1]-'0'), f.dtype[0] == '>'
	if f.lengths == nil {
		f.lengths = []int64{1} // a scalar
	}
	size := float64(f.itemSize)
	for _, length := range f.lengths {
		size *= float64(length)
	}
	offset, _ := whole.Seek(0, io.SeekCurrent)
	f.data = io.NewSectionReader(file, offset, info.Size()-offset)
	if float64(f.data.Size()) != size {
		return fmt.Errorf("the shape %v needs %.0f bytes of values, and the file has %d", f.lengths, size, f.data.Size())
	}
	f.stored = t
	return nil
}

func (f *source) Shape() []int64 { return f.lengths }

func (f *source) Headings() []string {
	rank := len(f.lengths)
	const letters = "ijklmn"
	var names []string
	for i := range rank {
		if rank <= len(letters) {
			names = append(names, letters[i:i+1])
		} else {
			names = append(names, fmt.Sprint("i", i))
		}
	}
	return append(names, "value")
}

func (f *source) Settle(_ context.Context, types []array.Type) error {
	rank := len(f.lengths)
	f.wanted, f.mayRound = cmp.Or(types[rank], f.stored), f.IsChosen(types[rank])
	for d := range rank {
		types[d] = array.Int64
	}
	types[rank] = f.wanted
	return nil
}

func (f *source) Scan(ctx context.Context, newEncoder func() formats.Encoder, deliver func([]byte) error) error {
	var taken int64
	return formats.InOrder(ctx, func() formats.Worker {
		return &scanner{source: f, taken: &taken, encode: newEncoder(), deliver: deliver, converter: formats.Converter{Zone: f.Zone}}
	})
}

// scanner is one worker of a scan.
type scanner struct {
	*source
	taken     *int64 // cells, by all workers
	encode    formats.Encoder
	deliver   func([]byte) error
	converter formats.Converter

	// The piece, and what has come of it.
	first, cells int64
	items        []byte
	batch        chunk.Batch
	encoded      []byte
	rounded      string
	err          error
}

func (s *scanner) Take() (bool, error) {
	s.first = *s.taken
	s.cells = min(pieceCells, s.data.Size()/int64(s.itemSize)-s.first)
	*s.taken += s.cells
	return s.cells > 0, nil
}

func (s *scanner) Work() {
	size := int(s.cells) * s.itemSize
	s.items, s.encoded, s.rounded = slices.Grow(s.items[:0], size)[:size], s.encoded[:0], ""
	if n, err := s.data.ReadAt(s.items, s.first*int64(s.itemSize)); n < size {
		s.err = s.errorAt(s.first+int64(n/s.itemSize), err)
		return
	}
	for first, end := s.first, s.first+s.cells; first < end && s.err == nil; {
		cells := min(batchCells, end-first)
		// A batch that ends with a step of the outermost dimension has that coordinate as a constant, which costs nobody anything.
		if inStep := s.cellsInStep(); inStep >= batchCells {
			cells = min(cells, inStep-first%inStep)
		}
		s.err = s.encodeBatch(s.items[int(first-s.first)*s.itemSize:][:int(cells)*s.itemSize], first)
		first += cells
	}
}

// cellsInStep returns how many values share a coordinate in the dimension that changes most slowly.
func (f *source) cellsInStep() int64 {
	steps := f.lengths[0]
	if f.fortran {
		steps = f.lengths[len(f.lengths)-1]
	}
	return f.data.Size() / int64(f.itemSize) / steps
}

func (s *scanner) encodeBatch(items []byte, first int64) (err error) {
	rank, b := len(s.lengths), &s.batch
	b.Reset(rank + 1)
	b.Len = len(items) / s.itemSize
	stride := int64(1)
	for step := range rank {
		d := rank - 1 - step
		if s.fortran {
			d = step
		}
		coordinates := codec.Grid{Extent: s.lengths[d], Stride: stride, Start: first}
		if b.Len > 1 && first%stride+int64(b.Len) <= stride {
			b.Cols[d].SetConst(array.Value{Type: array.Int64, Int: first / stride % s.lengths[d]})
		} else {
			b.Cols[d].Reset(array.Int64, b.Len)
			coordinates.Fill(b.Cols[d].Ints, 0)
		}
		stride *= s.lengths[d]
	}
	if s.isBigEndian {
		for item := range slices.Chunk(items, s.itemSize) {
			slices.Reverse(item)
		}
	}
	decodeItems(&b.Cols[rank], s.stored, items, s.itemSize)
	rounded, fault := s.converter.Convert(&b.Cols[rank], b.Len, s.wanted)
	s.rounded = cmp.Or(s.rounded, rounded)
	if fault != nil {
		return s.errorAt(first+int64(fault.Row), fault.Cause)
	}
	s.encoded, err = s.encode(s.encoded, b, first)
	if fault, ok := errors.AsType[*formats.RowError](err); ok {
		return s.errorAt(first+int64(fault.Row), fault.Cause)
	}
	return err
}

func (f *source) errorAt(cell int64, cause error) error {
	return fmt.Errorf("%s: value %d: %w", f.Path, cell+1, cause)
}

func (s *scanner) Finish() error {
	if s.rounded != "" && !s.mayRound {
		s.mayRound = true
		s.DoubtRounding(s.Path, "value", s.rounded)
	}
	if s.err != nil {
		return s.err
	}
	return s.deliver(s.encoded)
}
