package kernel

import (
	"math"
	"slices"
	"testing"
)

func TestDecodingInto32Bits(t *testing.T) {
	forLengths(t, func(t trial) {
		width, base, start := t.IntN(65), t.int(), t.int()
		if t.n%2 == 0 {
			width %= widestSelected + 1
		}
		values := each(t, func(int) int64 { return base + int64(t.Uint64()&maskOf(width)) })
		packed := Pack(nil, values, width, base)
		src := fenced[byte](t.T, len(packed))
		copy(src, packed)
		got, addends := fenced[int32](t.T, t.n), each(t, func(int) int32 { return int32(t.int()) })
		Unpack32(got, src, width, base)
		PrefixSum32(got, start)
		Add32(got, addends)
		for i, value := range values {
			start += value
			if want := int32(start) + addends[i]; got[i] != want {
				t.Fatalf("value %d of %d, of width %d: got %d; want %d", i, t.n, width, got[i], want)
			}
		}
	})
}

func TestOverlapsAgainstAllPairs(t *testing.T) {
	counted := 0
	forLengths(t, func(t trial) {
		scale := []int64{1, 1000, (math.MaxInt32 - 1) / 120}[t.IntN(3)]
		draw := func(n int) (lefts, rights []int64) {
			for range n {
				lefts = append(lefts, t.Int64N(100)*scale)
			}
			slices.Sort(lefts)
			for _, left := range lefts {
				rights = append(rights, left+t.Int64N(1+t.Int64N(21))*scale)
			}
			return lefts, rights
		}
		starts, ends := draw(t.IntN(1 << t.IntN(8)))
		wideLefts, wideRights := draw(t.n)
		lefts, rights := each(t, func(i int) int32 { return int32(wideLefts[i]) }), each(t, func(i int) int32 { return int32(wideRights[i]) })
		sorted := t.IntN(4) > 0
		if !sorted {
			t.Shuffle(t.n, func(i, j int) { lefts[i], rights[i], lefts[j], rights[j] = lefts[j], rights[j], lefts[i], rights[i] })
		}
		var wantPairs, wantLengths int64
		for i, left := range wideLefts {
			wantLengths += wideRights[i] - left
			for k, start := range starts {
				wantPairs += bit(start < wideRights[i] && left < ends[k])
			}
		}
		intervals := NewIntervals(starts, ends)
		pairs, lengths, ok := intervals.Overlaps(lefts, rights)
		counted += int(bit(ok))
		if ok && (pairs != wantPairs || lengths != wantLengths) || !ok && sorted && len(starts) <= 16 {
			t.Fatalf("%d regions and %d intervals: got %d, %d, %t; want %d pairs and %d bases", t.n, len(starts), pairs, lengths, ok, wantPairs, wantLengths)
		}
		if t.n > 0 {
			i := t.IntN(t.n)
			lefts[i] = rights[i] + 1
			if _, _, ok := intervals.Overlaps(lefts, rights); ok {
				t.Fatalf("region %d of %d ends before it starts, and was counted", i, t.n)
			}
		}
	})
	if counted < 200 {
		t.Errorf("only %d trials were counted", counted)
	}
	if NewIntervals([]int64{0}, []int64{math.MaxInt32}) != nil {
		t.Error("an end that equals the sentinel was accepted")
	}
}
