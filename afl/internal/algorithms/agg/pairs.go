package agg

import "arrayd/chunk"

// completePairs prepares the input of an aggregate of two numbers, which skips a cell if either is null.
type completePairs struct {
	doubles [2]Converter
	flat    [2]chunk.Vector
	xs, ys  []float64
	ids     []int32
}

// of returns the cells in which neither input is null: their groups, and their values as doubles.
// All are lent until the next call.
func (p *completePairs) of(to Groups, inputs []chunk.Vector) (_ Groups, xs, ys []float64) {
	x := p.doubles[0].Convert(&inputs[0], to.N).Flat(to.N, &p.flat[0])
	y := p.doubles[1].Convert(&inputs[1], to.N).Flat(to.N, &p.flat[1])
	if len(x.Nulls) == 0 && len(y.Nulls) == 0 {
		return to, x.Floats[:to.N], y.Floats[:to.N]
	}
	p.xs, p.ys, p.ids = p.xs[:0], p.ys[:0], p.ids[:0]
	for i := range to.N {
		if !x.IsNull(i) && !y.IsNull(i) {
			p.xs, p.ys, p.ids = append(p.xs, x.Floats[i]), append(p.ys, y.Floats[i]), append(p.ids, int32(to.of(i)))
		}
	}
	if to.isOne() || len(p.ids) == 0 {
		return One(to.of(0), len(p.ids)), p.xs, p.ys
	}
	return ByID(p.ids), p.xs, p.ys
}
