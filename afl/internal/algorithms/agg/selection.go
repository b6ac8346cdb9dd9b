package agg

import (
	"math"
	"math/bits"

	"arrayd/chunk"
	"arrayd/internal/reuse"
)

// Selection computes an unbounded aggregate that is a matter of ranks, such as the median, from
// values in memory and without sorting them. Call Reset, Expect for all rows, Allocate, Add for the same rows, and Finish.
type Selection struct {
	encoder
	// ends has, for each group, first how many rows it will have, and then where its next one goes in values.
	starts, ends []int
	expected     int
	values       []weighted
	weights      []int64
	results      chunk.Vector
}

// weighted is a code, as a number that sorts alike, and how often it came.
type weighted struct {
	key    uint64
	weight int64
}

// NewSelection returns a selection with no groups.
func (a Aggregate) NewSelection() *Selection {
	return &Selection{encoder: encoder{summary: a.summary}, results: chunk.Vector{Type: a.Result.Type}}
}

// Reset forgets all groups and makes that many empty ones.
func (s *Selection) Reset(groups int) { s.ends, s.expected = grown(s.ends[:0], groups), 0 }

// Expect announces the rows that will go to some groups.
func (s *Selection) Expect(to Groups) {
	s.expected += to.N
	ends := s.ends
	switch {
	case to.IDs != nil:
		for _, g := range to.IDs {
			ends[g]++
		}
	case to.Consecutive:
		for g := range to.N {
			ends[to.First+g]++
		}
	default:
		ends[to.First] += to.N
	}
}

// Bytes returns the memory that the expected rows will take.
func (s *Selection) Bytes() int { return 16 * (s.expected + len(s.ends)) }

// Allocate makes room for the expected rows.
func (s *Selection) Allocate() {
	s.values, s.starts = reuse.Resized(s.values, s.expected), reuse.Resized(s.starts, len(s.ends))
	start := 0
	for g, rows := range s.ends {
		s.starts[g], s.ends[g] = start, start
		start += rows
	}
}

// Add takes rows of a value, which may be null, and how often it came.
func (s *Selection) Add(to Groups, values, counts *chunk.Vector) {
	codes := s.codesOf(values, to.N).Floats
	if to.isOne() && counts.Const {
		added, weight := s.values[s.ends[to.First]:][:len(codes)], counts.Ints[0]
		for i, code := range codes {
			added[i] = weighted{sortKey(code), weight}
		}
		s.ends[to.First] += len(codes)
		return
	}
	if to.IDs != nil && len(codes) == to.N && !counts.Const {
		kept, ends, weights := s.values, s.ends, counts.Ints[:len(codes)]
		for i, g := range to.IDs[:len(codes)] {
			kept[ends[g]] = weighted{sortKey(codes[i]), weights[i]}
			ends[g]++
		}
		return
	}
	for i, place := range s.places {
		end := &s.ends[to.of(int(place))]
		s.values[*end] = weighted{sortKey(codes[i]), counts.Int(int(place))}
		*end++
	}
}

const (
	signBit = 1 << 63
	nanKey  = math.MaxUint64
)

// sortKey returns a number that sorts as value does, but for a NaN, which comes last.
func sortKey(value float64) uint64 {
	if math.IsNaN(value) {
		return nanKey
	}
	word := math.Float64bits(value + 0) // -0 becomes 0
	return word ^ (uint64(int64(word)>>63) | signBit)
}

func fromSortKey(key uint64) float64 {
	return math.Float64frombits(key ^ (uint64(int64(^key)>>63) | signBit))
}

// Finish returns the groups' results, lent until the next call.
func (s *Selection) Finish() chunk.Vector {
	s.results.Reset(s.results.Type, 0)
	for g, start := range s.starts {
		s.results.AppendValue(s.result(s.findingsOf(s.values[start:s.ends[g]])))
	}
	return s.results
}

func (s *Selection) findingsOf(values []weighted) (found findings) {
	least, greatest, n := extent(values)
	found.n, found.hasNaN = n, greatest == nanKey
	if found.n > 0 && !found.hasNaN {
		lowRank, highRank := s.ranks(n)
		low, high := s.keysAt(values, least, greatest, lowRank, highRank)
		found.low, found.high = fromSortKey(low), fromSortKey(high)
	}
	return found
}

// extent returns the least and the greatest key, and the total weight.
func extent(values []weighted) (least, greatest uint64, weight int64) {
	least = math.MaxUint64
	for _, v := range values {
		least, greatest, weight = min(least, v.key), max(greatest, v.key), weight+v.weight
	}
	return least, greatest, weight
}

// keysAt returns the keys at two ranks, which are equal or neighbours. It overwrites the values.
//
// Each round cuts the range from least to greatest into buckets, weighs them, and keeps only the values
// of the bucket that has the ranks. That takes a few bits off the range, so no input makes it slow.
func (s *Selection) keysAt(values []weighted, least, greatest uint64, lowRank, highRank int64) (low, high uint64) {
	const fewestBits, mostBits = 3, 11
	for least != greatest {
		bucketBits := min(max(bits.Len(uint(len(values))), fewestBits), mostBits)
		shift := uint(max(bits.Len64(greatest-least)-bucketBits, 0)) & 63
		s.weights = grown(s.weights[:0], 1<<bucketBits)
		for _, v := range values {
			s.weights[(v.key-least)>>shift] += v.weight
		}
		bucket := uint64(0)
		for ; s.weights[bucket] <= lowRank; bucket++ {
			lowRank, highRank = lowRank-s.weights[bucket], highRank-s.weights[bucket]
		}
		if s.weights[bucket] <= highRank {
			return around(values, least+(bucket+1)<<shift)
		}
		kept := 0
		for _, v := range values {
			if (v.key-least)>>shift == bucket {
				values[kept] = v
				kept++
			}
		}
		values = values[:kept]
		least, greatest, _ = extent(values)
	}
	return least, least
}

// around returns the greatest key below a limit, and the least of the others.
func around(values []weighted, limit uint64) (below, above uint64) {
	// The differences wrap round, so the least of each kind is that of the nearest key on its side.
	downwards, upwards := uint64(math.MaxUint64), uint64(math.MaxUint64)
	for _, v := range values {
		downwards, upwards = min(downwards, limit-1-v.key), min(upwards, v.key-limit)
	}
	return limit - 1 - downwards, limit + upwards
}
