package agg

import (
	"math"
	"math/bits"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/reuse"
)

// Slider computes an aggregate that keeps a tally over a window, which cells of one vector
// enter and leave. Each step costs the logarithm of the vector's length.
type Slider struct {
	encoder
	permuter exec.Permuter
	// codes has the distinct codes in order, if the summary needs them, and slots each cell's index
	// among them, or -1 for a null.
	codes chunk.Vector
	slots []int32
	// inside has how often each code is in the window, and tree is a Fenwick tree of how often each counts.
	inside, tree []int32
	total        int64
	// commonestSlot finds the first of the slots that are most often inside, for a summary that asks.
	commonestSlot tournament
}

// NewSlider returns a slider, or nil for an aggregate that keeps no tally.
func (a Aggregate) NewSlider() *Slider {
	if a.summary == nil {
		return nil
	}
	return &Slider{encoder: encoder{summary: a.summary}}
}

// Load starts with an empty window on the first n cells of v. It fails only if the run stops.
func (s *Slider) Load(r *exec.Run, v *chunk.Vector, n int) error {
	s.permuter.Run = r
	codes := s.codesOf(v, n)
	s.slots = reuse.Resized(s.slots, n)
	s.codes.Reset(codes.Type, 0)
	for i := range s.slots {
		s.slots[i] = -1
	}
	order, _ := s.permuter.Sort(&chunk.Batch{Len: len(s.places), Cols: []chunk.Vector{*codes}}, exec.By(0).Keys)
	distinct := 0
	for k, i := range order {
		if k%chunk.BatchSize == 0 && r.Err() != nil {
			return r.Err()
		}
		if k == 0 || codes.Compare(int(i), codes, int(order[k-1])) != 0 {
			distinct++
			if s.ranks != nil || s.commonest || s.sums {
				s.codes.AppendValue(codes.Value(int(i)))
			}
		}
		s.slots[s.places[i]] = int32(distinct - 1)
	}
	s.inside, s.tree, s.total = grown(s.inside[:0], distinct), grown(s.tree[:0], distinct+1), 0
	if s.commonest {
		s.commonestSlot.start(distinct, func(later, earlier int32) bool { return s.inside[later] > s.inside[earlier] })
	}
	return nil
}

// Enter puts cells from to to-1 in the window.
func (s *Slider) Enter(from, to int) { s.change(from, to, 1) }

// Leave takes cells from to to-1 out of the window.
func (s *Slider) Leave(from, to int) { s.change(from, to, -1) }

func (s *Slider) change(from, to int, by int32) {
	for _, slot := range s.slots[from:to] {
		if slot < 0 {
			continue
		}
		was := s.inside[slot]
		s.inside[slot] += by
		if s.distinct && was > 0 && was+by > 0 {
			continue
		}
		s.total += int64(by)
		if s.commonest {
			s.commonestSlot.replay(int(slot))
		}
		for node := int(slot) + 1; s.ranks != nil && node < len(s.tree); node += node & -node {
			s.tree[node] += by
		}
	}
}

// Result returns the aggregate of the cells in the window.
func (s *Slider) Result() array.Value {
	found := findings{n: s.total}
	if s.ranks != nil && s.total > 0 {
		low, high := s.ranks(s.total)
		found.low = s.codeAt(low)
		found.high = found.low
		if high != low {
			found.high = s.codeAt(high)
		}
		found.hasNaN = s.inside[0] > 0 && math.IsNaN(s.codes.Floats[0])
	}
	if s.commonest && s.total > 0 {
		slot := s.commonestSlot.winner(0, len(s.inside))
		found.commonest, found.commonestTimes = s.codes.Value(int(slot)), int64(s.inside[slot])
	}
	// Nothing may be subtracted from a sum, so it costs a pass over the distinct codes.
	for slot := 0; s.sums && slot < len(s.inside); slot++ {
		if s.inside[slot] > 0 {
			found.addToSum(s.codes.Value(slot))
		}
	}
	return s.result(found)
}

func (s *Slider) codeAt(rank int64) float64 {
	slot := 0
	for step := 1 << bits.Len(uint(len(s.tree))); step > 0; step /= 2 {
		if next := slot + step; next < len(s.tree) && int64(s.tree[next]) <= rank {
			slot, rank = next, rank-int64(s.tree[next])
		}
	}
	return s.codes.Floats[slot]
}
