package agg

import (
	"math"
	"slices"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

func init() {
	register(Function{
		Signature:  "first(attribute)",
		Help:       "The first value that is not null, in row-major order. It is null if there are no values.",
		Example:    "aggregate(build(<v:int64>[i=0:3], iif(i = 0, null, i * 10)), first(v))",
		keepsValue: true,
		make:       func(args arguments) Aggregate { return pickFirst.aggregate(args.input) },
	})
	register(Function{
		Signature:  "last(attribute)",
		Help:       "The last value that is not null, in row-major order. Under cumulate it fills each null with the value before.",
		Example:    "cumulate(build(<v:int64>[i=0:3], iif(i % 2 = 0, i * 10, null)), last(v))",
		keepsValue: true,
		make:       func(args arguments) Aggregate { return pickLast.aggregate(args.input) },
	})
	register(Function{
		Signature: "arg_max(attribute, key)",
		Help: "The attribute's value, null or not, in the cell with the greatest key, or in the first of those in row-major order. " +
			"Cells whose key is null or NaN are skipped.",
		Example:    "aggregate(apply(build(<v:int64>[i=0:3], i * 10), k, i % 3), arg_max(v, k))",
		takesTwo:   true,
		keepsValue: true,
		make:       func(args arguments) Aggregate { return pickGreatestKey.aggregate(args.input, args.second) },
	})
	register(Function{
		Signature:  "arg_min(attribute, key)",
		Help:       "Like arg_max, for the least key.",
		Example:    "aggregate(apply(build(<v:int64>[i=1:4], i * 10), k, i % 3), arg_min(v, k))",
		takesTwo:   true,
		keepsValue: true,
		make:       func(args arguments) Aggregate { return pickLeastKey.aggregate(args.input, args.second) },
	})
}

// pickRule says which of a group's cells gives the result. It judges cells by the last column
// that the aggregate reads, their key. For first and last that is the value itself.
type pickRule uint8

const (
	pickFirst pickRule = iota + 1
	pickLast
	pickLeastKey
	pickGreatestKey
)

// aggregate returns the aggregate of columns of the given types. Its state is just the picked cell.
func (r pickRule) aggregate(columns ...array.Type) Aggregate {
	return Aggregate{
		Result: plan.Column{Type: columns[0]}, States: columns, Ordered: true, Positional: true, pick: r,
		New: func() Accumulator {
			p := &picker{rule: r, kept: make([]chunk.Vector, len(columns))}
			for c, t := range columns {
				p.kept[c].Type = t
			}
			return p
		},
	}
}

func (r pickRule) comparesKeys() bool { return r == pickLeastKey || r == pickGreatestKey }

// admits reports whether cell i can be picked at all.
func (r pickRule) admits(keys *chunk.Vector, i int) bool {
	return !keys.IsNull(i) && (!r.comparesKeys() || len(keys.Floats) == 0 || !math.IsNaN(keys.Float(i)))
}

// prefers reports whether cell i of later takes the place of cell j of earlier, which comes before it.
func (r pickRule) prefers(later *chunk.Vector, i int, earlier *chunk.Vector, j int) bool {
	switch {
	case !r.admits(later, i):
		return false
	case r == pickLast || !r.admits(earlier, j):
		return true
	case r == pickLeastKey:
		return later.Compare(i, earlier, j) < 0
	}
	return r == pickGreatestKey && later.Compare(i, earlier, j) > 0
}

// best returns the one of the first n cells that would be picked, or any if none would.
func (r pickRule) best(keys *chunk.Vector, n int) int {
	switch {
	case len(keys.Nulls) > 0:
	case r == pickLast:
		return n - 1
	case r == pickFirst || keys.Const:
		return 0
	case keys.Type.Kind() == array.IntKind && keys.Type != array.Uint64:
		least, greatest := kernel.MinMaxInts(keys.Ints[:n])
		return indexOfExtreme(r, keys.Ints, least, greatest)
	case keys.Type.Kind() == array.FloatKind:
		if least, greatest, hasNaN := kernel.MinMaxFloats(keys.Floats[:n]); !hasNaN {
			return indexOfExtreme(r, keys.Floats, least, greatest)
		}
	}
	best := 0
	for i := 1; i < n; i++ {
		if r.prefers(keys, i, keys, best) {
			best = i
		}
	}
	return best
}

func indexOfExtreme[T kernel.Number](r pickRule, keys []T, least, greatest T) int {
	if r == pickLeastKey {
		return slices.Index(keys, least)
	}
	return slices.Index(keys, greatest)
}

// picker keeps one cell of each group.
type picker struct {
	rule pickRule
	// kept has the columns of those cells, each with an entry in Nulls for every group. An empty group is null in all.
	kept      []chunk.Vector
	textBytes int
}

func (p *picker) Reset(groups int) {
	for c := range p.kept {
		p.kept[c].Reset(p.kept[c].Type, 0)
	}
	p.textBytes = 0
	p.Grow(groups)
}

func (p *picker) Grow(groups int) {
	for c := range p.kept {
		for len(p.kept[c].Nulls) < groups {
			p.kept[c].AppendValue(array.Value{Null: 1})
		}
	}
}

func (p *picker) Add(to Groups, inputs []chunk.Vector) {
	keys, keptKeys := &inputs[len(p.kept)-1], &p.kept[len(p.kept)-1]
	from, end := 0, to.N
	if to.isOne() && to.N > 0 {
		from = p.rule.best(keys, to.N)
		end = from + 1
	}
	for i := from; i < end; i++ {
		if g := to.of(i); p.rule.prefers(keys, i, keptKeys, g) {
			p.keep(g, inputs, i)
		}
	}
}

// keep makes cell i of the inputs that of group g.
func (p *picker) keep(g int, inputs []chunk.Vector, i int) {
	for c := range p.kept {
		kept, value := &p.kept[c], inputs[c].Value(i)
		kept.Nulls[g] = value.Null
		switch kept.Type.Kind() {
		case array.IntKind:
			kept.Ints[g] = value.Int
		case array.FloatKind:
			kept.Floats[g] = value.Float
		case array.TextKind:
			p.textBytes += len(value.Text) - len(kept.Texts[g])
			kept.Texts[g] = value.Text
		}
	}
}

func (p *picker) Merge(to Groups, states []chunk.Vector) { p.Add(to, states) }

func (p *picker) States(dst []chunk.Vector) { copy(dst, p.kept) }

func (p *picker) Finish() chunk.Vector { return withoutUnusedNulls(p.kept[0]) }

func (p *picker) Bytes() int {
	const valueBytes = 16 + 1
	return valueBytes*len(p.kept)*len(p.kept[0].Nulls) + p.textBytes
}

// RangePicker computes first, last, arg_min or arg_max over windows that are made of ranges
// of one batch's cells. A range costs the logarithm of its length.
type RangePicker struct {
	rule         pickRule
	values, keys *chunk.Vector
	cells        tournament
	best         int32
}

// NewRangePicker returns a picker among the cells of an input, or nil for an aggregate that picks no cell.
func (a Aggregate) NewRangePicker(input *chunk.Batch) *RangePicker {
	if a.pick == 0 {
		return nil
	}
	p := &RangePicker{rule: a.pick, values: &input.Cols[a.Input], keys: &input.Cols[a.Input], best: nobody}
	if len(a.second) > 0 {
		p.keys = &input.Cols[a.second[0]]
	}
	p.cells.start(input.Len, func(later, earlier int32) bool { return p.rule.prefers(p.keys, int(later), p.keys, int(earlier)) })
	return p
}

// Offer puts cells from to to-1 in the window.
func (p *RangePicker) Offer(from, to int) { p.best = p.cells.match(p.best, p.cells.winner(from, to)) }

// Take returns the aggregate of the cells in the window, and empties it.
func (p *RangePicker) Take() array.Value {
	best := int(p.best)
	p.best = nobody
	if best == nobody || !p.rule.admits(p.keys, best) {
		return array.Value{Type: p.values.Type, Null: 1}
	}
	return p.values.Value(best)
}
