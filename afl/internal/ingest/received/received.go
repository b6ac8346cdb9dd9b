// Package received keeps the cells that a client sends as a stream of cells, until they are stored.
//
// Frames are kept as they came, in memory while the budget allows and else on disk. While they arrive
// only their coordinates are read, to learn whether the cells are in row-major order already, as the
// rows of a table and the values of a grid are. Everything else is read later, on all cores.
package received

import (
	"errors"
	"io"
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/chunk"
	"arrayd/internal/budget"
	"arrayd/internal/chunk/rowmajor"
	"arrayd/internal/formats/cellstream"
)

// A part ends the blocks that it has begun, so it has enough cells, or bytes, for several.
const (
	partCells = 1 << 18
	partBytes = 32 << 20
)

// Cells reads a stream of cells for an array with the given columns, of which the first rank are
// dimensions. It returns the cells in row-major order.
func Cells(r *exec.Run, data io.Reader, name string, columns []Column, rank int) (exec.Stream, error) {
	s := newSpool(r)
	s.isSorted = true
	if err := s.receive(data, name, columns, rank); err != nil {
		return exec.Stream{}, err
	}
	if s.isSorted {
		return s.stream(), nil
	}
	return r.Sort(s.stream(), exec.RowMajor(rank).Grouped(rank))
}

// Rows is [Cells] that leaves the cells in the order they came in, so the dimensions may be of any type.
func Rows(r *exec.Run, data io.Reader, name string, columns []Column, rank int) (exec.Stream, error) {
	s := newSpool(r)
	err := s.receive(data, name, columns, rank)
	return s.stream(), err
}

// spool is the frames of one load.
type spool struct {
	run    *exec.Run
	layout *layout
	memory *budget.Budget
	file   *exec.SpillFile
	frames []frame
	// slab is the memory that frames are being added to. One allocation each would round most of them up by a quarter.
	slab []byte
	// parts has the index of each part's first frame.
	parts []int

	// isSorted means that every cell so far lies after the one before it. The latest is at last.
	isSorted bool
	last     []int64
	locator  rowmajor.Locator
}

type frame struct {
	// first counts the cells before the frame's.
	first   int64
	data    []byte // nil if spilled
	spilled exec.Extent
}

func newSpool(r *exec.Run) *spool {
	return &spool{run: r, memory: r.Memory.Share(), file: r.NewSpillFile()}
}

func (s *spool) receive(data io.Reader, name string, columns []Column, rank int) error {
	reader, err := cellstream.NewReader(data, cellstream.MaxLoadFrame)
	if err != nil {
		return err
	}
	if s.layout, err = match(reader, name, columns, rank); err != nil {
		return err
	}
	decoder := s.layout.newDecoder()
	var cells, partStart int64
	var bytesInPart int
	for {
		data, err := s.layout.reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if len(s.parts) == 0 || cells-partStart >= partCells || bytesInPart >= partBytes {
			s.parts, partStart, bytesInPart = append(s.parts, len(s.frames)), cells, 0
		}
		if err := s.keep(data, cells); err != nil {
			return err
		}
		coordinates, err := decoder.coordinates(data, cells)
		if err != nil {
			return s.earliestFault(len(s.frames), err)
		}
		s.noteOrder(coordinates)
		cells, bytesInPart = cells+int64(coordinates.Len), bytesInPart+len(data)
	}
}

func (s *spool) keep(data []byte, first int64) (err error) {
	const frameOverhead, largestSlab = 64, 1 << 20
	f := frame{first: first}
	if s.memory.TryTake(int64(len(data) + frameOverhead)) {
		if cap(s.slab)-len(s.slab) < len(data) {
			s.slab = make([]byte, 0, len(data)*max(1, min(2*cap(s.slab), largestSlab)/len(data)))
		}
		s.slab = append(s.slab, data...)
		f.data = s.slab[len(s.slab)-len(data):]
	} else {
		f.spilled, err = s.file.Append(data)
	}
	s.frames = append(s.frames, f)
	return err
}

func (s *spool) noteOrder(coordinates *chunk.Batch) {
	if !s.isSorted {
		return
	}
	rank := len(coordinates.Cols)
	first, last := make([]int64, rank), make([]int64, rank)
	for d := range rank {
		first[d], last[d] = rowmajor.Coordinate(&coordinates.Cols[d], 0), rowmajor.Coordinate(&coordinates.Cols[d], coordinates.Len-1)
	}
	s.isSorted = slices.Compare(s.last, first) < 0 && s.locator.Ascends(coordinates)
	s.last = last
}

func (s *spool) stream() exec.Stream {
	bounds := append(slices.Clone(s.parts), len(s.frames))
	return exec.Stream{Parts: len(s.parts), Release: s.close, NewReader: func() exec.Reader {
		decode := s.newFrameDecoder()
		return func(part int, emit exec.Emit) error {
			for i := bounds[part]; i < bounds[part+1]; i++ {
				cells, err := decode(s.frames[i])
				if err != nil {
					return s.earliestFault(i, err)
				}
				if err := emit(cells); err != nil {
					return err
				}
			}
			return nil
		}
	}}
}

// newFrameDecoder returns a function for one goroutine, whose result is lent until its next call.
func (s *spool) newFrameDecoder() func(frame) (*chunk.Batch, error) {
	decoder := s.layout.newDecoder()
	var buffer []byte
	return func(f frame) (_ *chunk.Batch, err error) {
		if err := s.run.Err(); err != nil {
			return nil, err
		}
		if f.data == nil {
			if buffer, err = s.file.Read(f.spilled, buffer); err != nil {
				return nil, err
			}
			f.data = buffer
		}
		return decoder.cells(f.data, f.first)
	}
}

// earliestFault returns the first fault in the first n frames, or else the one that is known.
// So the error of a load does not depend on which worker met one first.
func (s *spool) earliestFault(n int, known error) error {
	decode := s.newFrameDecoder()
	for _, f := range s.frames[:n] {
		if _, err := decode(f); err != nil {
			return err
		}
	}
	return known
}

func (s *spool) close() {
	s.frames, s.slab = nil, nil
	s.memory.GiveAll()
	s.file.Close()
}
