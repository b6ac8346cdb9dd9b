package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// Every test compares a kernel with its definition, both with the assembly and without.

// trial is one length of input, and a source of values.
type trial struct {
	*testing.T
	*rand.Rand
	n int
}

func bothWays(t *testing.T, test func(t *testing.T)) {
	t.Run("this machine", test)
	defer func(was, wasWide bool) { useAVX2, useAVX512 = was, wasWide }(useAVX2, useAVX512)
	if useAVX512 {
		useAVX512 = false
		t.Run("AVX2", test)
	}
	useAVX2 = false
	t.Run("portable", test)
}

func forLengths(t *testing.T, check func(trial)) {
	bothWays(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 1))
		for n := range 150 {
			check(trial{t, r, n})
		}
		check(trial{t, r, 1031})
	})
}

func (t trial) int() int64 {
	return [...]int64{t.Int64N(5) - 2, t.Int64N(5) - 2, int64(t.Uint64()), int64(t.Uint64()) >> t.IntN(64), math.MinInt64, math.MaxInt64}[t.IntN(6)]
}

func (t trial) float() float64 {
	if t.IntN(2*t.n+1) == 0 {
		return [...]float64{math.NaN(), math.NaN(), math.Inf(1), math.Inf(-1)}[t.IntN(4)]
	}
	return [...]float64{0, math.Copysign(0, -1), 1, t.NormFloat64(), t.NormFloat64() * 1e9}[t.IntN(5)]
}

// each returns f(0) to f(n-1), in memory that ends where they do.
func each[T any](t trial, f func(i int) T) []T {
	values := fenced[T](t.T, t.n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}

func (t trial) ints() []int64 { return each(t, func(int) int64 { return t.int() }) }

func (t trial) floats() []float64 { return each(t, func(int) float64 { return t.float() }) }

func (t trial) indexes(keep func(i int) bool) (kept []int32) {
	for i := range t.n {
		if keep(i) {
			kept = append(kept, int32(i))
		}
	}
	return kept
}

// same compares as text, where -0 is not 0 and NaN is NaN.
func (t trial) same(name string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("%s of %d values:\n got %v\nwant %v", name, t.n, got, want)
	}
}

// fills checks that a kernel sets dst[i] to want(i).
func fills[T Number](t trial, name string, kernel func(dst []T), want func(i int) T) {
	t.Helper()
	dst := each(t, func(int) T { return 77 })
	kernel(dst)
	for i, got := range dst {
		if pair := []T{got, want(i)}; Bits(pair)[0] != Bits(pair)[1] {
			t.same(fmt.Sprint(name, " at ", i), pair[0], pair[1])
		}
	}
}

func checkArithmetic[T Number](t trial, a, b []T, k T, add, sub, mul func(dst, a, b []T), addConst, mulConst func(dst, a []T, k T)) {
	fills(t, "add", func(dst []T) { add(dst, a, b) }, func(i int) T { return a[i] + b[i] })
	fills(t, "sub in place", func(dst []T) { copy(dst, a); sub(dst, dst, b) }, func(i int) T { return a[i] - b[i] })
	fills(t, "mul", func(dst []T) { mul(dst, a, b) }, func(i int) T { return a[i] * b[i] })
	fills(t, "addConst", func(dst []T) { addConst(dst, a, k) }, func(i int) T { return a[i] + k })
	fills(t, "mulConst", func(dst []T) { mulConst(dst, a, k) }, func(i int) T { return a[i] * k })
	fills(t, "Fill", func(dst []T) { Fill(dst, k) }, func(int) T { return k })
}

func TestArithmetic(t *testing.T) {
	forLengths(t, func(t trial) {
		a, k := t.ints(), t.int()
		checkArithmetic(t, a, t.ints(), k, AddInts, SubInts, MulInts, AddIntConst, MulIntConst)
		checkArithmetic(t, t.floats(), t.floats(), t.float(), AddFloats, SubFloats, MulFloats, AddFloatConst, MulFloatConst)
		fills(t, "Iota", func(dst []int64) { Iota(dst, k) }, func(i int) int64 { return k + int64(i) })
		sum, last := k, int64(0)
		fills(t, "PrefixSum", func(dst []int64) { copy(dst, a); last = PrefixSum(dst, k) }, func(i int) int64 { sum += a[i]; return sum })
		t.same("PrefixSum's result", last, sum)
	})
}

func TestBlend(t *testing.T) {
	forLengths(t, func(t trial) {
		mask := t.ints()
		for _, yes := range [][]float64{t.floats(), {1.5}} {
			for _, no := range [][]float64{t.floats(), {2.5}} {
				fills(t, "Blend", func(dst []float64) { Blend(dst, mask, yes, no) }, func(i int) float64 {
					if mask[i] != 0 {
						return yes[i%len(yes)]
					}
					return no[i%len(no)]
				})
			}
		}
	})
}

func holds[T Number](a T, op Op, b T) int64 {
	return bit([...]bool{Eq: a == b, Ne: a != b, Lt: a < b, Le: a <= b, Gt: a > b, Ge: a >= b}[op])
}

func checkCompare[T Number](t trial, a, b []T, k T, constant func([]int64, []T, Op, T), vectors func([]int64, []T, Op, []T)) {
	for op := Eq; op <= Ge; op++ {
		fills(t, fmt.Sprint("constant ", op), func(dst []int64) { constant(dst, a, op, k) }, func(i int) int64 { return holds(a[i], op, k) })
		fills(t, fmt.Sprint("vectors ", op), func(dst []int64) { vectors(dst, a, op, b) }, func(i int) int64 { return holds(b[i], op.Flip(), a[i]) })
	}
}

func TestCompare(t *testing.T) {
	forLengths(t, func(t trial) {
		checkCompare(t, t.ints(), t.ints(), t.int(), CompareInts, CompareIntVectors)
		checkCompare(t, t.floats(), t.floats(), t.float(), CompareFloats, CompareFloatVectors)
	})
}

func TestMismatchAndIsSorted(t *testing.T) {
	forLengths(t, func(t trial) {
		a := each(t, func(i int) int64 { return int64(i/2 - 5) })
		b := each(t, func(i int) int64 { return a[i] })
		t.same("equal", []any{Mismatch(a, b), IsSorted(b)}, []any{t.n, true})
		for i := range b {
			b[i] = math.MinInt64
			t.same("changed", []any{Mismatch(a, b), IsSorted(b)}, []any{i, i == 0})
			b[i] = a[i]
		}
	})
}

func TestFirstRepeat(t *testing.T) {
	forLengths(t, func(t trial) {
		a := each(t, func(i int) int64 { return int64(i % 3) })
		t.same("none", FirstRepeat(a), t.n)
		for i := 1; i < len(a); i++ {
			was := a[i]
			a[i] = a[i-1]
			t.same("one", FirstRepeat(a), i)
			a[i] = was
		}
	})
}

func TestSelect(t *testing.T) {
	forLengths(t, func(t trial) {
		a, floats, dst := t.ints(), t.floats(), fenced[int32](t.T, t.n)
		t.same("SelectNonZero", SelectNonZero(dst, a), t.indexes(func(i int) bool { return a[i] != 0 }))
		for range 10 {
			low, high := t.int(), t.int()
			want := t.indexes(func(i int) bool { return low <= a[i] && a[i] <= high })
			t.same("SelectInts", SelectInts(dst, a, low, high), want)
			t.same("CountInts", CountInts(a, low, high), len(want))
			for i := range want {
				want[i] += 1000
			}
			t.same("AppendInts", AppendInts([]int32{7}, a, low, high, 1000), append([]int32{7}, want...))
			least, greatest := t.float(), t.float()
			t.same("SelectFloats", SelectFloats(dst, floats, least, greatest),
				t.indexes(func(i int) bool { return least <= floats[i] && floats[i] <= greatest }))
		}
	})
}

func TestReduceInts(t *testing.T) {
	forLengths(t, func(t trial) {
		a := each(t, func(int) int64 { return int64(t.Uint64()) })
		sum, least, greatest := int64(0), int64(math.MaxInt64), int64(math.MinInt64)
		for _, value := range a {
			sum, least, greatest = sum+value, min(least, value), max(greatest, value)
		}
		t.same("SumInts", SumInts(a), sum)
		t.same("MinMaxInts", fmt.Sprint(MinMaxInts(a)), fmt.Sprint(least, greatest))
	})
}

func TestSumFloatsKeepsItsOrder(t *testing.T) {
	forLengths(t, func(t trial) {
		a, terms := t.floats(), make([]float64, 16)
		for i, value := range a {
			if i < t.n-t.n%16 {
				terms[i%16] += value
			} else {
				terms = append(terms, value)
			}
		}
		sum := 0.0
		for _, term := range terms {
			sum += term
		}
		t.same("SumFloats", SumFloats(a), sum)
	})
}

func TestMinMaxFloats(t *testing.T) {
	forLengths(t, func(t trial) {
		zerosAtOneEnd := each(t, func(int) float64 { return max(t.float(), math.Copysign(0, -1)) })
		for _, a := range [][]float64{t.floats(), zerosAtOneEnd, each(t, func(int) float64 { return math.NaN() })} {
			least, greatest := math.Inf(1), math.Inf(-1)
			for _, value := range a {
				if value < least {
					least = value
				}
				if value > greatest {
					greatest = value
				}
			}
			t.same("MinMaxFloats", fmt.Sprint(MinMaxFloats(a)), fmt.Sprint(least, greatest, slices.ContainsFunc(a, math.IsNaN)))
		}
	})
}

func TestConvert(t *testing.T) {
	forLengths(t, func(t trial) {
		a := t.ints()
		for _, divisor := range append([]float64{3, -0.1, 1e22}, quickDivisors...) {
			fills(t, "IntsToFloats", func(dst []float64) { IntsToFloats(dst, a, divisor) }, func(i int) float64 { return float64(a[i]) / divisor })
		}
		halves := each(t, func(int) float64 { return float64(t.int()>>15) / 8 })
		fills(t, "FloatsToInts", func(dst []int64) { FloatsToInts(dst, halves, 4) }, func(i int) int64 { return int64(math.RoundToEven(halves[i] * 4)) })
	})
}

// Stored decimals must read the same on every machine, so the quick division gets a longer test.
func TestQuickDivisionIsExact(t *testing.T) {
	trial := trial{t, rand.New(rand.NewPCG(1, 1)), 100_000}
	for _, divisor := range quickDivisors {
		a := each(trial, func(i int) int64 { return [...]int64{int64(i / 2), int64(trial.Uint64()) >> trial.IntN(40)}[i%2] })
		fills(trial, "IntsToFloats", func(dst []float64) { IntsToFloats(dst, a, divisor) }, func(i int) float64 { return float64(a[i]) / divisor })
	}
}

func packBitByBit(values []int64, width int, base int64) []byte {
	packed := make([]byte, PackedSize(len(values), width))
	for at := range len(values) * width {
		packed[at/8] |= byte((values[at/width]-base)>>(at%width)&1) << (at % 8)
	}
	return packed
}

func TestPack(t *testing.T) {
	forLengths(t, func(t trial) {
		values, base := each(t, func(int) int64 { return int64(t.Uint64()) }), t.int()
		room, dst, selection := fenced[byte](t.T, 8*t.n+20), t.ints(), fenced[int32](t.T, t.n)
		for width := range 65 {
			packed := packBitByBit(values, width, base)
			if got := Pack(room[len(room)-len(packed)-8:][:0], values, width, base); !slices.Equal(got, packed) {
				t.same(fmt.Sprint("Pack in width ", width), got, packed)
			}
			src := room[len(room)-len(packed)-t.IntN(2)*t.IntN(20):]
			copy(src, packed)
			field := func(i int) uint64 { return uint64(values[i]-base) << (64 - width) >> (64 - width) }
			checkUnpack(t, dst, src, width, base, field)

			from, low, high := t.IntN(t.n+1)/2, uint64(t.int())>>(64-width), uint64(t.int())>>t.IntN(65-width)>>(t.IntN(2)*(64-width))
			want := t.indexes(func(i int) bool { return i >= from && low <= field(i) && field(i) <= high })
			if got := AppendPacked(selection[from:from], src, from, t.n, width, low, high); !slices.Equal(got, want) {
				t.same(fmt.Sprint("AppendPacked in width ", width), got, want)
			}
			checkSumPacked(t, src, from, width, low, high, field)
			checkSumPacked(t, src, from, width, 0, math.MaxUint64, field)
		}
	})
}

func checkUnpack(t trial, dst []int64, src []byte, width int, base int64, field func(int) uint64) {
	Unpack(dst, src, width, base)
	for i, got := range dst {
		if got != base+int64(field(i)) || uint64(Field(src, i, width)) != field(i) {
			t.Fatalf("Unpack or Field: value %d of %d in width %d", i, t.n, width)
		}
	}
	floats, divisor := make([]float64, t.n), math.Pow10(t.IntN(21))
	UnpackFloats(floats, src, width, base, divisor)
	for i, got := range floats {
		if math.Float64bits(got) != math.Float64bits(float64(dst[i])/divisor) {
			t.Fatalf("UnpackFloats: %d / %v is not %v", dst[i], divisor, got)
		}
	}
	indexes := t.indexes(func(int) bool { return t.IntN(2) == 0 })
	UnpackAt(dst, src, indexes, width, base)
	for i, index := range indexes {
		if dst[i] != base+int64(field(int(index))) {
			t.Fatalf("UnpackAt: value %d of %d in width %d", index, t.n, width)
		}
	}
}

func checkSumPacked(t trial, src []byte, from, width int, low, high uint64, field func(int) uint64) {
	wantSum, wantCount := uint64(0), 0
	for i := from; i < t.n; i++ {
		if low <= field(i) && field(i) <= high {
			wantSum, wantCount = wantSum+field(i), wantCount+1
		}
	}
	if sum, count := SumPacked(src, from, t.n, width, low, high); sum != wantSum || count != wantCount {
		t.Fatalf("SumPacked in width %d gives %d of %d values, want %d of %d", width, sum, count, wantSum, wantCount)
	}
}

func TestSumPackedDoesNotOverflowItsLanes(t *testing.T) {
	const n = 1 << 16
	ones := slices.Repeat([]byte{0xff}, 4*n)
	for width := 1; width <= widestSelected; width++ {
		for low := range uint64(2) {
			if sum, count := SumPacked(ones, 0, n, width, low, maskOf(width)); sum != n*maskOf(width) || count != n {
				t.Errorf("width %d gives %d of %d values", width, sum, count)
			}
		}
	}
}
