package group

import (
	"slices"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/algorithms/grid"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/rowmajor"
	"arrayd/internal/reuse"
)

// boxStates has a state for each place in a box of a tiling's groups, in row-major order. One goroutine at a time may use it.
type boxStates struct {
	*tiling
	places rowmajor.Box
	states *agg.Set
	// occupied has 1 for each group that has a cell.
	occupied []byte
	locator  rowmajor.Locator
	ids      []int32
}

func (t *tiling) newStates() *boxStates { return &boxStates{tiling: t, states: t.all.NewSet()} }

// start makes empty states for a box. Their memory counts until release is called.
func (s *boxStates) start(r *exec.Run, box rowmajor.Box) (release func()) {
	groups, _ := box.Volume()
	s.places, s.occupied = box, reuse.Resized(s.occupied, int(groups))
	s.states.Reset(int(groups))
	clear(s.occupied)
	memory := r.Memory.Share()
	memory.Take(int64(s.states.Bytes()))
	return memory.GiveAll
}

func (s *boxStates) add(cells *chunk.Batch) error {
	return s.locator.LocatePieces(s.places, s.columns, cells, func(offsets rowmajor.Offsets, piece *chunk.Batch) error {
		s.states.Add(s.occupy(offsets, piece.Len), piece.Cols)
		return nil
	})
}

var ones = slices.Repeat([]byte{1}, chunk.BatchSize)

// occupy returns the groups of n cells, and notes that those are not empty.
func (s *boxStates) occupy(offsets rowmajor.Offsets, n int) agg.Groups {
	first := int(offsets.First)
	switch {
	case offsets.Each != nil:
		s.ids = reuse.Resized(s.ids, n)
		for i, offset := range offsets.Each {
			s.ids[i], s.occupied[offset] = int32(offset), 1
		}
		return agg.ByID(s.ids)
	case offsets.Consecutive:
		for rest := s.occupied[first : first+n]; len(rest) > 0; {
			rest = rest[copy(rest, ones):]
		}
		return agg.Each(first, n)
	}
	s.occupied[first] = 1
	return agg.One(first, n)
}

// partial lends the states for [boxStates.merge]. They are followed by a column whose nulls are the occupied groups.
func (s *boxStates) partial() *chunk.Batch {
	b := &chunk.Batch{Len: len(s.occupied), Cols: make([]chunk.Vector, s.all.Width(), s.all.Width()+1)}
	s.states.States(b.Cols)
	b.Cols = append(b.Cols, chunk.Vector{Type: array.Bool, Nulls: s.occupied})
	return b
}

func (s *boxStates) merge(partial *chunk.Batch) error {
	s.states.Merge(agg.Each(0, partial.Len), partial.Cols)
	for g, isOccupied := range partial.Cols[s.all.Width()].Nulls {
		s.occupied[g] |= isOccupied
	}
	return nil
}

// emit gives the groups that are not empty.
func (s *boxStates) emit(emit exec.Emit) error {
	results := make([]chunk.Vector, len(s.all))
	if s.unfinished {
		results = make([]chunk.Vector, s.all.Width())
		s.states.States(results)
	} else if err := s.states.Finish(results); err != nil {
		return err
	}
	sides := make([]grid.Axis, len(s.places))
	for axis, side := range s.places {
		sides[axis] = grid.Axis{side}
	}
	keys := len(s.places)
	out := chunk.Batch{Cols: make([]chunk.Vector, keys+len(results))}
	done := 0
	keep := plan.Keep(slices.Repeat([]bool{true}, len(out.Cols)), func(b *chunk.Batch) ([]int32, error) {
		s.ids = s.ids[:0]
		for i, isOccupied := range s.occupied[done : done+b.Len] {
			if isOccupied != 0 {
				s.ids = append(s.ids, int32(i))
			}
		}
		return s.ids, nil
	})
	return grid.Stream(sides, slices.Repeat([]bool{true}, keys), 0).Coarsen(1).NewReader()(0, func(places *chunk.Batch) error {
		defer func() { done += places.Len }()
		out.Len = places.Len
		for axis, key := range s.axes {
			out.Cols[key] = places.Cols[axis]
		}
		for i := range results {
			out.Cols[keys+i] = results[i].Slice(done, done+out.Len)
		}
		return keep(&out, emit)
	})
}
