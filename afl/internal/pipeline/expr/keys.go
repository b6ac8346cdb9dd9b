package expr

import (
	"math"
	"slices"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

// This file is for the operators that join and sort by expressions.

// LabelArray names the array that labels e's values, if any does.
func (e *Expr) LabelArray() string {
	if e.labels == nil {
		return ""
	}
	return e.labelArray
}

// Literal returns the expression that is just a value.
func Literal(v array.Value) *Expr { return constant(v, &syntax.Literal{Value: v, At: nowhere}) }

// Comparison is x op y for two expressions of one type. It holds just where the values as they
// are stored compare so, and never if one of them is null or NaN.
type Comparison struct {
	Op   kernel.Op
	X, Y *Expr
}

// Comparison returns the comparison that is true just where e is, if there is one.
func (e *Expr) Comparison() (Comparison, bool) {
	switch op := e.op.(type) {
	case compareOp:
		if op.nanLast {
			return Comparison{op.op, realBits(e.args[0]), realBits(e.args[1])}, op.op == kernel.Eq
		}
		if e.args[0].typ == array.DatetimeTZ {
			return Comparison{op.op, joinKey(e.args[0]), joinKey(e.args[1])}, true
		}
		return Comparison{op.op, e.args[0], e.args[1]}, e.args[0].typ != intervalType
	case compareSignsOp:
		return Comparison{op.op, joinKey(e.args[0]), e.args[1]}, op.op == kernel.Eq
	}
	return Comparison{}, false
}

// realBits returns integers that are equal where some reals are, if NaN is taken to equal itself.
func realBits(x *Expr) *Expr {
	return compose(x.source, array.Int64, callOp{body: map1(realKey)}, 0, x)
}

// Tier returns a key to sort by before x, so as to move x's nulls or its NaNs, which otherwise come
// before all values in that order. Nulls go after all else if nullsHigh, and NaNs after the numbers if nansHigh.
func Tier(x *Expr, nullsHigh, nansHigh bool) *Expr {
	op := tierOp{ofNull: -1, ofNaN: truth(nansHigh)}
	if nullsHigh {
		op.ofNull = 2
	}
	return neverNull(compose(&syntax.Call{Name: "tier", Args: []syntax.Node{x.source}, At: nowhere}, array.Int64, op, 0, x))
}

// tierOp gives 0 for an ordinary value. For a batch of only those it gives a constant, which costs a sort little.
type tierOp struct{ ofNull, ofNaN int64 }

func (t tierOp) eval(ev *Evaluator, e *Expr, in cells) (*chunk.Vector, error) {
	x, err := ev.eval(e.args[0], in)
	if err != nil {
		return nil, err
	}
	_, _, hasNaN := kernel.MinMaxFloats(x.Floats)
	n := in.len()
	if x.Const || !hasNaN && !slices.ContainsFunc(x.Nulls, func(null uint8) bool { return null != 0 }) {
		n = 1
	}
	out := ev.vector(array.Int64, n)
	out.Const = n == 1
	for i := range out.Ints {
		switch {
		case x.IsNull(i):
			out.Ints[i] = t.ofNull
		case hasNaN && math.IsNaN(x.Float(i)):
			out.Ints[i] = t.ofNaN
		default:
			out.Ints[i] = 0
		}
	}
	return out, nil
}
