package agg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/budget"
	"arrayd/internal/chunk/block"
)

const fraction = 0.3

func aggregateOf(name string, t array.Type) Aggregate {
	return functions[name].make(arguments{input: t, second: t, fraction: fraction, separator: ";"})
}

func asFloat(v array.Value) float64 {
	switch {
	case v.Type == array.Uint64:
		return float64(uint64(v.Int))
	case v.Type.IsInteger():
		return float64(v.Int)
	}
	return v.Float
}

// naive computes an aggregate of type t by its definition.
func naive(name string, t array.Type, cells []array.Value) array.Value {
	values := slices.DeleteFunc(slices.Clone(cells), func(v array.Value) bool { return v.Null != 0 })
	sorted, n := slices.SortedFunc(slices.Values(values), array.Value.Compare), len(values)
	sum, product := array.Value{Type: t}, array.Value{Type: t, Int: 1, Float: 1}
	for _, v := range values {
		sum.Int, sum.Float, sum.Text = sum.Int+v.Int, sum.Float+asFloat(v), sum.Text+v.Text
		product.Int, product.Float = product.Int*v.Int, product.Float*v.Float
	}
	mean, squares := sum.Float/float64(n), 0.0
	for _, v := range values {
		squares += (asFloat(v) - mean) * (asFloat(v) - mean)
	}
	switch {
	case name == "count":
		return countOf(int64(n))
	case name == "count_distinct" || name == "approxdc":
		return countOf(int64(len(slices.CompactFunc(sorted, func(a, b array.Value) bool { return a.Compare(b) == 0 }))))
	case name == "sum":
		return sum
	case name == "prod":
		return product
	case n == 0 || n == 1 && (name == "var" || name == "stdev"):
		return array.Value{Type: t, Null: 1}
	case name == "strict_sum":
		return sum
	case name == "bool_and":
		return sorted[0]
	case name == "bool_or":
		return sorted[n-1]
	case name == "strict_min":
		return sorted[max(0, slices.IndexFunc(sorted, func(v array.Value) bool { return !math.IsNaN(v.Float) }))]
	case strings.HasSuffix(name, "_distinct"):
		distinct := slices.CompactFunc(sorted, func(a, b array.Value) bool { return a.Compare(b) == 0 })
		return array.Value{Type: t, Float: naive(strings.TrimSuffix(name, "_distinct"), t, distinct).Float}
	case name == "first":
		return values[0]
	case name == "last":
		return values[n-1]
	case name == "mode":
		return commonestOf(sorted)
	case name == "collapse":
		return array.Value{Type: t, Text: strings.Join(textsOf(values), ";")}
	case name == "min" || math.IsNaN(sorted[0].Float):
		return array.Value{Type: t, Int: sorted[0].Int, Float: sorted[0].Float, Text: sorted[0].Text}
	case name == "max":
		return sorted[n-1]
	}
	index, share := math.Modf(fraction * float64(n-1))
	between := asFloat(sorted[int(index)])
	if next := asFloat(sorted[min(int(index)+1, n-1)]); share > 0 && next != between {
		between += share * (next - between)
	}
	return array.Value{Type: t, Float: map[string]float64{
		"var_pop": squares / float64(n), "stdev_pop": math.Sqrt(squares / float64(n)),
		"percentile_cont": between, "percentile_disc": asFloat(sorted[int(math.Ceil(fraction*float64(n)))-1]),
		"avg": mean, "var": squares / float64(n-1), "stdev": math.Sqrt(squares / float64(n-1)),
		"median": (asFloat(sorted[(n-1)/2]) + asFloat(sorted[n/2])) / 2, "approx_percentile": asFloat(sorted[int(fraction*float64(n-1))]),
	}[name]}
}

func commonestOf(sorted []array.Value) array.Value {
	times := func(v array.Value) int {
		return len(slices.DeleteFunc(slices.Clone(sorted), func(w array.Value) bool { return v.Compare(w) != 0 }))
	}
	return slices.MaxFunc(slices.CompactFunc(slices.Clone(sorted), func(a, b array.Value) bool { return a.Compare(b) == 0 }),
		func(a, b array.Value) int { return times(a) - times(b) })
}

func textsOf(values []array.Value) (texts []string) {
	for _, v := range values {
		switch v.Type {
		case array.String:
			texts = append(texts, v.Text)
		case array.Uint64:
			texts = append(texts, fmt.Sprint(uint64(v.Int)))
		default:
			texts = append(texts, strings.NewReplacer("NaN", "nan", "+Inf", "inf").Replace(fmt.Sprint(asFloat(v))))
		}
	}
	return texts
}

func check(t *testing.T, name string, got array.Value, cells []array.Value) {
	t.Helper()
	want, tolerance := naive(name, got.Type, cells), 1e-9
	if name == "approx_percentile" {
		tolerance = 0.01
	}
	near := got.Null == want.Null && got.Type.Kind() == array.FloatKind && math.Abs(got.Float-want.Float) <= tolerance*math.Abs(want.Float)
	if got.Compare(want) != 0 && !near {
		t.Fatalf("got %v, want %v, of %v", got, want, cells)
	}
	if got.Null != 0 && (got.Int != 0 || got.Float != 0 || got.Text != "") {
		t.Fatalf("a null's place holds %#v", got)
	}
}

// randomVector draws n values, now and then as a constant, with nulls, or with values at the edge of the type.
func randomVector(rng *rand.Rand, t array.Type, n int) *chunk.Vector {
	hasNulls, hasEdges := rng.IntN(3) == 0, rng.IntN(20) == 0
	draw := func() array.Value {
		v, small := array.Value{Type: t}, rng.Int64N(9)
		switch edge := hasEdges && rng.IntN(8) == 0; {
		case hasNulls && rng.IntN(3) == 0:
			v.Null = uint8(1 + small)
		case t == array.String:
			v.Text = "abcdefghi"[:small]
		case t == array.Double && edge:
			v.Float = []float64{math.NaN(), math.Inf(1), math.Copysign(0, -1)}[small%3]
		case t == array.Double:
			v.Float = float64(small-4) / 2
		case t == array.Uint64 && edge:
			v.Int = math.MinInt64 + small<<40
		case t == array.Uint64:
			v.Int = small
		default:
			v.Int = small - 4
		}
		return v
	}
	v := &chunk.Vector{Type: t}
	if rng.IntN(5) == 0 {
		v.SetConst(draw())
		return v
	}
	for range n {
		v.AppendValue(draw())
	}
	return v
}

func randomGroups(rng *rand.Rand, groups int) Groups {
	first := rng.IntN(groups)
	switch rng.IntN(3) {
	case 0:
		return One(first, 1+rng.IntN(40))
	case 1:
		return Each(first, 1+rng.IntN(groups-first))
	}
	ids := make([]int32, 1+rng.IntN(40))
	for i := range ids {
		ids[i] = rng.Int32N(int32(groups))
	}
	return ByID(ids)
}

// eachAggregate runs a seeded check of every function of one attribute on every sort of type that it takes.
func eachAggregate(t *testing.T, try func(t *testing.T, rng *rand.Rand, name string, input array.Type)) {
	for _, f := range Functions() {
		for _, input := range []array.Type{array.Int8, array.Uint64, array.Double, array.String} {
			if f.takes(input) && !f.takesTwo {
				t.Run(f.Name()+"/"+input.String(), func(t *testing.T) {
					for seed := range uint64(60) {
						try(t, rand.New(rand.NewPCG(seed, 0)), f.Name(), input)
					}
				})
			}
		}
	}
}

// spilled returns an accumulator's states after they have been turned into bytes and back.
func spilled(t *testing.T, a Aggregate, acc Accumulator, groups int) []chunk.Vector {
	states := chunk.Batch{Len: groups, Cols: make([]chunk.Vector, len(a.States))}
	acc.States(states.Cols)
	for s, state := range states.Cols {
		if state.Type != a.States[s] {
			t.Fatalf("state %d is a %s, but was declared a %s", s, state.Type, a.States[s])
		}
	}
	var back chunk.Batch
	if err := block.DecodeBatch(&back, block.AppendBatch(nil, &states)); err != nil {
		t.Fatal(err)
	}
	return back.Cols
}

func TestPartialMergeFinish(t *testing.T) {
	eachAggregate(t, func(t *testing.T, rng *rand.Rand, name string, input array.Type) {
		const groups, partGroups = 20, 40
		a := aggregateOf(name, input)
		total, part, cells := a.New(), a.New(), make([][]array.Value, groups)
		total.Grow(groups)
		for range 3 {
			partCells := make([][]array.Value, partGroups)
			part.Reset(0)
			for size := partGroups / 4; size <= partGroups; size += partGroups / 4 {
				part.Grow(size)
				to := randomGroups(rng, size)
				v := randomVector(rng, input, to.N)
				part.Add(to, []chunk.Vector{*v})
				for i := range to.N {
					partCells[to.of(i)] = append(partCells[to.of(i)], v.Value(i))
				}
			}
			to := randomGroups(rng, groups)
			total.Merge(to, spilled(t, a, part, partGroups))
			for i := range to.N {
				cells[to.of(i)] = append(cells[to.of(i)], partCells[i]...)
			}
			results := total.Finish() // and yet it goes on
			if results.Type != a.Result.Type {
				t.Fatalf("the result is a %s, but was declared a %s", results.Type, a.Result.Type)
			}
			for g := range groups {
				check(t, name, results.Value(g), cells[g])
			}
		}
	})
}

func TestSlider(t *testing.T) {
	eachAggregate(t, func(t *testing.T, rng *rand.Rand, name string, input array.Type) {
		const n = 30
		slider := aggregateOf(name, input).NewSlider()
		if slider == nil {
			return
		}
		v := randomVector(rng, input, n)
		r := exec.NewRun(t.Context(), exec.Resources{Memory: budget.New(0)})
		defer r.Close()
		if err := slider.Load(r, v, n); err != nil {
			t.Fatal(err)
		}
		var inside []array.Value
		for from, to := 0, 0; from < n; {
			if to < n && (from == to || rng.IntN(3) > 0) {
				slider.Enter(to, to+1)
				inside, to = append(inside, v.Value(to)), to+1
			} else {
				slider.Leave(from, from+1)
				inside, from = inside[1:], from+1
			}
			check(t, name, slider.Result(), inside)
		}
	})
}

// total aggregates doubles in pieces of the given length, each with an accumulator of its own.
func total(a Aggregate, values []float64, piece int) array.Value {
	all, states := a.New(), make([]chunk.Vector, len(a.States))
	all.Reset(1)
	for some := range slices.Chunk(values, piece) {
		part := a.New()
		part.Reset(1)
		for batch := range slices.Chunk(some, chunk.BatchSize) {
			part.Add(One(0, len(batch)), []chunk.Vector{{Type: array.Double, Floats: batch}})
		}
		part.States(states)
		all.Merge(One(0, 1), states)
	}
	result := all.Finish()
	return result.Value(0)
}

func TestVarianceIgnoresAHugeMean(t *testing.T) {
	values := []float64{1e12 + 4, 1e12 + 7, 1e12 + 13, 1e12 + 16}
	for _, piece := range []int{1, 3, 4} {
		if got := total(aggregateOf("var", array.Double), values, piece).Float; math.Abs(got-30) > 1e-3 {
			t.Errorf("in pieces of %d: got %v, want 30", piece, got)
		}
		if got := total(aggregateOf("var", array.Double), slices.Repeat([]float64{0.1}, 7), piece).Float; got != 0 {
			t.Errorf("equal values in pieces of %d: got %v", piece, got)
		}
	}
}

func TestSketchesAreCloseSmallAndIndifferentToMerging(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	values := make([]float64, 100_000)
	for i := range values {
		values[i] = rng.NormFloat64() * 1000
	}
	percentile := slices.Sorted(slices.Values(values))[int(fraction*float64(len(values)-1))]
	for name, c := range map[string]struct{ want, tolerance float64 }{"approxdc": {100_000, 0.03}, "approx_percentile": {percentile, 0.01}} {
		a := aggregateOf(name, array.Double)
		got := total(a, values, len(values))
		if math.Abs(asFloat(got)/c.want-1) > c.tolerance {
			t.Errorf("%s: got %v, want about %v", name, got, c.want)
		}
		if pieces := total(a, slices.Concat(values[50_000:], values[:50_000]), 9_999); pieces != got {
			t.Errorf("%s: got %v in pieces, but %v at once", name, pieces, got)
		}
		acc, state := a.New(), make([]chunk.Vector, 1)
		acc.Reset(1)
		acc.Add(One(0, len(values)), []chunk.Vector{{Type: array.Double, Floats: values}})
		acc.States(state)
		if len(state[0].Texts[0]) > 80_000 {
			t.Errorf("%s: the state has %d bytes", name, len(state[0].Texts[0]))
		}
	}
}

func TestPercentileAtTheEndsOfTheRange(t *testing.T) {
	for _, value := range []float64{0, math.MaxFloat64, -math.MaxFloat64, math.SmallestNonzeroFloat64, 3e-320, math.Inf(-1)} {
		check(t, "approx_percentile", total(aggregateOf("approx_percentile", array.Double), []float64{value}, 1), []array.Value{{Type: array.Double, Float: value}})
	}
}

func BenchmarkAdd(b *testing.B) {
	const n = chunk.BatchSize
	rng := rand.New(rand.NewPCG(1, 0))
	v, ids := &chunk.Vector{Type: array.Double, Floats: make([]float64, n)}, make([]int32, n)
	for i := range ids {
		v.Floats[i], ids[i] = rng.Float64(), rng.Int32N(n)
	}
	for _, name := range []string{"sum", "avg", "max", "var"} {
		for form, to := range []Groups{One(0, n), Each(0, n), ByID(ids)} {
			b.Run(fmt.Sprint(name, "/", []string{"one", "each", "id"}[form]), func(b *testing.B) {
				acc := aggregateOf(name, array.Double).New()
				acc.Reset(n)
				inputs := []chunk.Vector{*v}
				b.ReportAllocs()
				b.SetBytes(8 * n)
				for b.Loop() {
					acc.Add(to, inputs)
				}
			})
		}
	}
}

func TestSelection(t *testing.T) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 0))
		input, groups := []array.Type{array.Int8, array.Uint64, array.Double}[seed%3], 1+rng.IntN(5)
		selection, cells := aggregateOf("median", input).NewSelection(), make([][]array.Value, groups)
		selection.Reset(groups)
		pieces := make([]Groups, rng.IntN(30))
		for i := range pieces {
			pieces[i] = randomGroups(rng, groups)
			selection.Expect(pieces[i])
		}
		selection.Allocate()
		for _, to := range pieces {
			v, counts := randomVector(rng, input, to.N), &chunk.Vector{Type: array.Uint64, Const: rng.IntN(2) == 0}
			for i := range v.Floats {
				v.Floats[i] *= math.Exp(rng.NormFloat64() * float64(seed%7))
			}
			for range to.N {
				counts.Ints = append(counts.Ints, 1+rng.Int64N(3))
			}
			selection.Add(to, v, counts)
			for i := range to.N {
				cells[to.of(i)] = append(cells[to.of(i)], slices.Repeat([]array.Value{v.Value(i)}, int(counts.Int(i)))...)
			}
		}
		results := selection.Finish()
		for g := range groups {
			check(t, "median", results.Value(g), cells[g])
		}
	}
}
