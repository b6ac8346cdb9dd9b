package agg

import (
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/reuse"
	"arrayd/internal/sqlerr"
)

// This file makes the stages of an aggregate into aggregates, so that one grouping can give
// states that are kept, and later ones can merge and finish them.

// Partials returns an aggregate for each vector of a's state, which gives that vector as its result.
func (a Aggregate) Partials() List {
	list := make(List, len(a.States))
	for i, t := range a.States {
		list[i] = a
		list[i].Result, list[i].summary = plan.Column{Name: "$" + a.Result.Name, Type: t, Nullable: true}, nil
		list[i].New = func() Accumulator {
			return &partial{Accumulator: a.New(), vector: i, states: make([]chunk.Vector, len(a.States))}
		}
	}
	return list
}

type partial struct {
	Accumulator
	vector int
	states []chunk.Vector
}

func (p *partial) Finish() chunk.Vector {
	p.States(p.states)
	return p.states[p.vector]
}

// Merging returns a for an input whose cells are a's states, in the columns from first on.
func (a Aggregate) Merging(first int) Aggregate {
	a.Input, a.mergedWidth, a.summary, a.fromIndex = first, len(a.States), nil, nil
	if len(a.second) > 0 {
		a.second = []int{first + 1} // where a picked cell's key is, in its state
	}
	return a
}

// Linear returns a with states that are integers and merge by addition, so that negating one
// takes its cells away again exactly. Input is the shape that a reads.
func (a Aggregate) Linear(input plan.Shape) (Aggregate, bool) {
	ofIntegers := a.Input >= 0 && input.Columns[a.Input].Type.IsInteger()
	switch {
	case a.mergedWidth > 0:
		return a, false
	case a.function == "avg" && ofIntegers:
		a.States, a.New = slices.Repeat([]array.Type{array.Int64}, len(linearMean{}.sums)), newLinearMean
		a.hasRemainder = false
		return a, true
	}
	return a, a.function == "count" || (a.function == "sum" || a.function == "strict_sum") && ofIntegers
}

// limbBits is how much of an integer each of a linear mean's sums takes. That leaves room
// for the sum of 2^41 values.
const limbBits = 22

// linearMean is the mean of integers, from the sums of their low, middle and high bits, and their count.
type linearMean struct {
	sums    [4]*fold[int64]
	limb    [1]chunk.Vector
	results []float64
	nulls   []uint8
}

func newLinearMean() Accumulator {
	m := new(linearMean)
	for i := range m.sums {
		m.sums[i] = newFold(&intSum, array.Int64)
	}
	return m
}

func (m *linearMean) Reset(groups int) {
	for _, sum := range m.sums {
		sum.Reset(groups)
	}
}

func (m *linearMean) Grow(groups int) {
	for _, sum := range m.sums {
		sum.Grow(groups)
	}
}

func (m *linearMean) Add(to Groups, inputs []chunk.Vector) {
	v, limb := &inputs[0], &m.limb[0]
	for i, sum := range m.sums[:3] {
		limb.Reset(array.Int64, len(v.Ints))
		limb.Const = v.Const
		shift, mask := uint(i*limbBits), int64(1<<limbBits-1)
		switch {
		case i == 2 && v.Type == array.Uint64:
			mask = 1<<(64-2*limbBits) - 1
		case i == 2:
			mask = -1 // the sign stays
		}
		for j, value := range v.Ints {
			limb.Ints[j] = value >> shift & mask
		}
		sum.Add(to, m.limb[:])
	}
	(&counter{fold: m.sums[3]}).Add(to, inputs)
}

func (m *linearMean) Merge(to Groups, states []chunk.Vector) {
	for i, sum := range m.sums {
		sum.Merge(to, states[i:])
	}
}

func (m *linearMean) States(dst []chunk.Vector) {
	for i, sum := range m.sums {
		sum.States(dst[i:])
	}
}

func (m *linearMean) Finish() chunk.Vector {
	counts := m.sums[3].states
	m.results = reuse.Resized(m.results, len(counts))
	for g, count := range counts {
		low, middle, high := m.sums[0].states[g], m.sums[1].states[g], m.sums[2].states[g]
		m.results[g] = shifted(low, 0).plus(shifted(middle, limbBits)).plus(shifted(high, 2*limbBits)).over(count)
	}
	m.nulls = nullsWhere(m.nulls, counts, 1)
	zeroNulls(m.results, m.nulls)
	return chunk.Vector{Type: array.Double, Floats: m.results, Nulls: m.nulls}
}

func (m *linearMean) Bytes() int { return len(m.sums) * m.sums[0].Bytes() }

// Exposed returns a's result and the columns of its states, marked so that combine finds the
// states of the one wherever they have both got to.
func (a Aggregate) Exposed(result plan.Column) (plan.Column, []plan.Column) {
	states := a.Partials().Results()
	result.Origin = &a
	for i := range states {
		states[i].Origin, states[i].State = &a, true
	}
	return result, states
}

// bindCombine binds combine(attribute), which merges the states behind the cells of a view.
func bindCombine(c *bind.Call, shape plan.Shape, call *syntax.Call, name string) (Aggregate, error) {
	if len(call.Args) != 1 || len(call.Keywords) > 0 {
		return Aggregate{}, c.Errorf(call, sqlerr.Syntax, "expected combine(attribute); got %s", bind.Excerpt(call))
	}
	column, err := c.Column(shape, call.Args[0])
	if err != nil {
		return Aggregate{}, err
	}
	origin, _ := shape.Columns[column].Origin.(*Aggregate)
	first := slices.IndexFunc(shape.Columns, func(c plan.Column) bool { return c.State && c.Origin == origin })
	if first < 0 {
		return Aggregate{}, c.Errorf(call.Args[0], sqlerr.WrongObjectKind, "combine needs an unchanged aggregate of a continuous view; %s is not one", call.Args[0]).
			WithHint("Use an ordinary aggregate, such as sum or max.")
	}
	a := origin.Merging(first)
	a.Label, a.Result.Name = call.String(), name
	if name == "" {
		a.Result.Name = shape.Columns[column].Name + "_combine"
	}
	return a, nil
}

// IsCopy reports whether a only carries a value along, as [Last] does.
func (a Aggregate) IsCopy() bool { return a.function == "" }
