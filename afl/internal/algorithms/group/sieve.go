package group

import (
	"math"
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

// noCutoff is the cutoff of a group that has room for more cells.
const noCutoff = -1

// sieve holds one worker's contenders. Whenever they have doubled, it sorts them and keeps the first of each group.
// The last that a full group keeps is its cutoff, and a later cell is dropped unless it sorts before that one.
type sieve struct {
	groupColumns []int
	// ranking is the keys that order the cells within a group. The first of them is the main key.
	ranking   []exec.Key
	count     int64
	allowance int
	index     locator

	// held has the input's columns and then each cell's group. Its first settled cells survived the last sort.
	held, spare        chunk.Batch
	settled, heldBytes int
	// cutoffs has the cell in held that is each group's cutoff. bounds has that cell's main key as a double,
	// negated if the order descends, by which most cells are dropped at a glance. It is NaN where it cannot tell.
	cutoffs []int32
	bounds  []float64
	// resting is how many more cells are to pass by, after the sieve has filled up without dropping many.
	seen, resting int

	keys, some, view chunk.Batch
	ids, chosen      []int32
	doubles          []float64
	permuter         exec.Permuter
}

func newSieve(n contenders, allowance int) *sieve {
	groups := n.order.Whole
	return &sieve{
		groupColumns: n.order.Columns()[:groups], ranking: n.order.Keys[groups:], count: n.count, allowance: allowance,
		keys: chunk.Batch{Cols: make([]chunk.Vector, groups)},
	}
}

func (s *sieve) add(b *chunk.Batch, emit exec.Emit) error {
	if s.resting > 0 {
		s.resting -= b.Len
		return emit(b)
	}
	s.seen += b.Len
	ids := s.locate(b)
	if chosen := s.choose(b, ids); len(chosen) > 0 {
		s.hold(b, chosen, ids)
	}
	if s.held.Len < 2*s.settled+chunk.BatchSize/4 && s.bytes() < s.allowance {
		return nil
	}
	s.settle()
	if s.bytes() < s.allowance/2 {
		return nil
	}
	if s.held.Len > s.seen/2 {
		s.resting = restFactor * s.seen
	}
	return s.flush(emit)
}

func (s *sieve) bytes() int {
	const permuterBytes, groupBytes = 20, 4 + 8
	return 2*s.heldBytes + permuterBytes*s.held.Len + groupBytes*len(s.cutoffs) + s.index.bytes()
}

// locate returns the group of each cell, or just one if they all have the same.
func (s *sieve) locate(b *chunk.Batch) (ids []int32) {
	s.keys.Len = b.Len
	for k, column := range s.groupColumns {
		s.keys.Cols[k] = b.Cols[column]
	}
	if piece := s.index.locatePiece(&s.keys); piece.N == b.Len && !piece.Consecutive {
		s.ids = append(s.ids[:0], int32(piece.First))
		ids = s.ids
	} else {
		ids = s.index.locateAll(&s.keys)
	}
	for len(s.cutoffs) < s.index.keys.Len {
		s.cutoffs, s.bounds = append(s.cutoffs, noCutoff), append(s.bounds, math.NaN())
	}
	return ids
}

// groupOf returns the group of cell i, given what locate returned.
func groupOf(ids []int32, i int32) int32 { return ids[min(int(i), len(ids)-1)] }

// choose returns the cells that sort before their groups' cutoffs.
func (s *sieve) choose(b *chunk.Batch, ids []int32) []int32 {
	s.chosen = s.chosen[:0]
	switch keys := s.asBounds(&b.Cols[s.ranking[0].Column], b.Len); {
	case keys == nil || len(ids) == 1 && math.IsNaN(s.bounds[ids[0]]):
		s.chosen = kernel.AppendIndexes(s.chosen, 0, b.Len)
	case len(ids) == 1:
		s.chosen = kernel.SelectFloats(s.chosen, keys, math.Inf(-1), s.bounds[ids[0]])
	default:
		for i, key := range keys {
			if beyond := key > s.bounds[ids[i]]; !beyond {
				s.chosen = append(s.chosen, int32(i))
			}
		}
	}
	s.chosen = slices.DeleteFunc(s.chosen, func(i int32) bool {
		cutoff := s.cutoffs[groupOf(ids, i)]
		return cutoff != noCutoff && exec.Compare(b, int(i), s.ranking, &s.held, int(cutoff), s.ranking) >= 0
	})
	return s.chosen
}

// asBounds returns n values of the main key as doubles that never fall where the order rises, or nil for a type
// that has no such form. Nulls and NaNs sort before all numbers, so they become an infinity. The result is lent.
func (s *sieve) asBounds(key *chunk.Vector, n int) []float64 {
	if key.Type.Kind() == array.TextKind || key.Type == array.Uint64 || key.Const {
		return nil
	}
	s.doubles = reuse.Resized(s.doubles, n)
	hasNaN := false
	if key.Type.Kind() == array.IntKind {
		kernel.IntsToFloats(s.doubles, key.Ints, 1)
	} else {
		copy(s.doubles, key.Floats)
		_, _, hasNaN = kernel.MinMaxFloats(s.doubles)
	}
	if hasNaN || len(key.Nulls) > 0 {
		for i, value := range s.doubles {
			if math.IsNaN(value) || key.IsNull(i) {
				s.doubles[i] = math.Inf(-1)
			}
		}
	}
	if s.ranking[0].Descending {
		kernel.MulFloatConst(s.doubles, s.doubles, -1)
	}
	return s.doubles
}

// hold adds some cells of b to the contenders.
func (s *sieve) hold(b *chunk.Batch, chosen, ids []int32) {
	width := len(b.Cols)
	s.some.Len, s.some.Cols = len(chosen), reuse.Resized(s.some.Cols, width+1)
	for c := range b.Cols {
		s.some.Cols[c].Gather(&b.Cols[c], chosen)
	}
	groups := &s.some.Cols[width]
	groups.Reset(array.Int64, len(chosen))
	for k, i := range chosen {
		groups.Ints[k] = int64(groupOf(ids, i))
	}
	from := s.held.Len
	s.held.Append(&s.some, 0, s.some.Len)
	s.view.View(&s.held, from, s.held.Len)
	s.heldBytes += s.view.Bytes()
}

// settle cuts each group down to its first cells, and finds the cutoffs.
func (s *sieve) settle() {
	if s.held.Len == s.settled {
		return
	}
	groupColumn := len(s.held.Cols) - 1
	order, _ := s.permuter.Sort(&s.held, append([]exec.Key{{Column: groupColumn}}, s.ranking...))
	groups := s.held.Cols[groupColumn].Ints
	s.chosen = s.chosen[:0]
	var rank int64
	for k, i := range order {
		if k == 0 || groups[i] != groups[order[k-1]] {
			rank = 0
		}
		rank++
		if rank == s.count {
			s.cutoffs[groups[i]] = int32(len(s.chosen))
		}
		if rank <= s.count {
			s.chosen = append(s.chosen, i)
		}
	}
	s.spare.Gather(&s.held, s.chosen)
	s.held, s.spare = s.spare, s.held
	s.settled, s.heldBytes = s.held.Len, s.held.Bytes()
	if keys := s.asBounds(&s.held.Cols[s.ranking[0].Column], s.held.Len); keys != nil {
		for g, cutoff := range s.cutoffs {
			if cutoff != noCutoff {
				s.bounds[g] = keys[cutoff]
			}
		}
	}
}

// flush gives up the contenders, and forgets the groups.
func (s *sieve) flush(emit exec.Emit) error {
	s.settle()
	var err error
	if s.held.Len > 0 {
		err = exec.EmitAll(&chunk.Batch{Len: s.held.Len, Cols: s.held.Cols[:len(s.held.Cols)-1]}, &s.view, emit)
	}
	s.held.Reset(len(s.held.Cols))
	s.index.reset()
	s.settled, s.heldBytes, s.seen, s.cutoffs, s.bounds = 0, 0, 0, s.cutoffs[:0], s.bounds[:0]
	return err
}
