package kernel

import (
	"math"
	"slices"
	"testing"
)

func TestCompress(t *testing.T) {
	forLengths(t, func(t trial) {
		a, mask := t.ints(), t.ints()
		var want []int64
		for _, i := range t.indexes(func(i int) bool { return mask[i] != 0 }) {
			want = append(want, a[i])
		}
		t.same("Compress", Compress(t.ints(), a, mask), want)
	})
}

func TestDrainNonZero(t *testing.T) {
	forLengths(t, func(t trial) {
		tallies, first := each(t, func(int) int32 { return int32(t.int()) }), t.int()
		var wantPlaces, wantAmounts []int64
		for _, i := range t.indexes(func(i int) bool { return tallies[i] != 0 }) {
			wantPlaces, wantAmounts = append(wantPlaces, first+int64(i)), append(wantAmounts, int64(tallies[i]))
		}
		places, amounts := t.ints(), t.ints()
		found := DrainNonZero(places, amounts, tallies, first)
		t.same("places", places[:found], wantPlaces)
		t.same("amounts", amounts[:found], wantAmounts)
		t.same("what is left", tallies, make([]int32, t.n))
	})
}

func TestDrainSumsAndDifferences(t *testing.T) {
	forLengths(t, func(t trial) {
		draw := func(int) uint32 { return uint32(t.int()) }
		original, values, sums := each(t, draw), each(t, draw), each(t, draw)
		indexes := each(t, func(int) int32 { return t.Int32N(int32(t.n)) })
		var sum uint32
		want := each(t, func(i int) uint32 { sum += original[i]; return sum })

		tallies := each(t, func(i int) uint32 { return original[i] })
		DrainSums(sums, tallies)
		t.same("DrainSums", sums, want)
		t.same("what DrainSums leaves", tallies, make([]uint32, t.n))

		copy(tallies, original)
		fills(t, "DrainDifferences", func(dst []int64) { DrainDifferences(dst, values, indexes, tallies) },
			func(i int) int64 { return int64(values[indexes[i]] - want[i]) })
		t.same("what DrainDifferences leaves", tallies, make([]uint32, t.n))
	})
}

func TestRanker(t *testing.T) {
	forLengths(t, func(t trial) {
		const widest = math.MaxUint32 - 1
		low, span := t.int()>>2, [...]int64{0, 5, 1000, widest}[t.IntN(4)]
		sorted := each(t, func(i int) int64 {
			if i < 2 {
				return low + int64(i)*span
			}
			return low + t.Int64N(span+1)>>t.IntN(32) // which crowds them near the first
		})
		slices.Sort(sorted)
		ranker := NewRanker(sorted)
		t.same("refusal", ranker == nil, t.n == 0)
		if ranker == nil {
			return
		}
		keys := each(t, func(int) int64 { return [...]int64{sorted[t.IntN(t.n)] + t.Int64N(3) - 1, t.int() >> 1}[t.IntN(2)] })
		for offset := range int64(2) {
			got := each(t, func(int) int32 { return -1 })
			ranker.Below(got, keys, offset)
			t.same("Below", got, each(t, func(i int) int {
				below, _ := slices.BinarySearch(sorted, keys[i]+offset)
				return below
			}))
		}
		t.same("too wide a span", NewRanker([]int64{low, low + widest + 1}) == nil, true)
	})
}

func TestTally(t *testing.T) {
	forLengths(t, func(t trial) {
		places := each(t, func(int) int32 { return t.Int32N(5) })
		got, want := make([]uint32, 5), make([]uint32, 5)
		for _, place := range places {
			want[place]++
		}
		Tally(got, places)
		t.same("Tally", got, want)
	})
}

func TestSelectUnprintable(t *testing.T) {
	forLengths(t, func(t trial) {
		text := each(t, func(int) byte { return byte(t.IntN(1 << (4 + t.n%5))) })
		want := t.indexes(func(i int) bool { return text[i] < ' ' || text[i] > 0x7f })
		for i := range want {
			want[i] += 1000
		}
		t.same("SelectUnprintable", SelectUnprintable(each(t, func(int) int32 { return 0 }), text, 1000), want)
	})
}
