package agg

import (
	"arrayd/array"
	"arrayd/chunk"
)

// Unbounded reports whether one group's state grows with its distinct values. Such an
// aggregate keeps to any memory budget by sorting them and feeding a [Sweep].
func (a Aggregate) Unbounded() bool { return a.summary != nil && a.summary.exact }

// CountsDistinct reports whether an unbounded aggregate takes each distinct value once. Unless it
// [Aggregate.NeedsSweep], it is then just their number, and otherwise it can be computed by a [Selection].
func (a Aggregate) CountsDistinct() bool { return a.summary.distinct }

// NeedsSweep reports whether an unbounded aggregate can be computed only from sorted values.
func (a Aggregate) NeedsSweep() bool { return a.summary.commonest || a.summary.sums }

// Sweep computes an unbounded aggregate from sorted values, with a few numbers for each group.
type Sweep struct {
	encoder
	// found has what is known so far of each group.
	found []findings
	// passed is how many of each group's values have gone by or, for the commonest, how many equal to the previous.
	passed   []int64
	previous array.Value
	results  chunk.Vector
}

// NewSweep returns a sweep with no groups.
func (a Aggregate) NewSweep() *Sweep {
	return &Sweep{encoder: encoder{summary: a.summary}, results: chunk.Vector{Type: a.Result.Type}}
}

// Reset forgets all groups.
func (s *Sweep) Reset() { s.found, s.passed = s.found[:0], s.passed[:0] }

// Grow adds empty groups until there are that many.
func (s *Sweep) Grow(groups int) {
	s.found, s.passed = grown(s.found, groups), grown(s.passed, groups)
}

// Add takes rows of a value and how often it came, one group after another. A group's values
// rise, and may repeat. Before them come rows with a null value, whose counts add up to theirs.
func (s *Sweep) Add(to Groups, values, counts *chunk.Vector) {
	codes := s.codesOf(values, to.N)
	if s.distinct {
		s.countChanges(to, codes)
		return
	}
	if s.commonest {
		s.findLongestRuns(to, codes, counts)
		return
	}
	for i := range to.N {
		if values.IsNull(i) {
			s.found[to.of(i)].n += counts.Int(i)
		}
	}
	for i, place := range s.places {
		g, count := to.of(int(place)), counts.Int(int(place))
		s.found[g].take(s.summary, codes.Floats[i], s.passed[g], count)
		s.passed[g] += count
	}
}

func (s *Sweep) countChanges(to Groups, codes *chunk.Vector) {
	for i, place := range s.places {
		found, code := &s.found[to.of(int(place))], codes.Value(i)
		if found.n == 0 || code.Compare(s.previous) != 0 {
			found.n++
			if s.sums {
				found.addToSum(code)
			}
		}
		s.previous = code
	}
}

func (s *Sweep) findLongestRuns(to Groups, codes, counts *chunk.Vector) {
	for i, place := range s.places {
		g, code := to.of(int(place)), codes.Value(i)
		if code.Compare(s.previous) != 0 {
			s.passed[g] = 0
		}
		s.passed[g] += counts.Int(int(place))
		if found := &s.found[g]; s.passed[g] > found.commonestTimes {
			found.commonest, found.commonestTimes = code, s.passed[g]
		}
		s.previous = code
	}
}

// Finish returns the groups' results, lent until the next call.
func (s *Sweep) Finish() chunk.Vector {
	s.results.Reset(s.results.Type, 0)
	for _, found := range s.found {
		s.results.AppendValue(s.result(found))
	}
	return s.results
}
