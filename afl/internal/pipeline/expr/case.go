package expr

import (
	"slices"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
	"arrayd/internal/sqlerr"
)

// unify binds expressions of which any may become the result, and converts them to their common type.
// What names the construct that chooses among them.
func (b binder) unify(what string, nodes []syntax.Node, want array.Type) ([]*Expr, error) {
	choices := make([]*Expr, len(nodes))
	hasNumber := false
	for i, node := range nodes {
		if isParam(node) {
			continue
		}
		var err error
		if choices[i], err = b.bind(node, want); err != nil {
			return nil, err
		}
		hasNumber = hasNumber || choices[i].labels == nil && isNumber(choices[i].typ)
	}
	t := untyped
	// Parameters and constants of unknown type come last, since they take their type from the others.
	for _, last := range []bool{false, true} {
		for i, x := range choices {
			if last != (x == nil || b.isUnknown(x)) {
				continue
			}
			if x == nil {
				var err error
				if x, err = b.bind(nodes[i], decided(t, want)); err != nil {
					return nil, err
				}
			}
			if x = b.coerce(x, t); b.postgres || x.labels != nil && !hasNumber {
				x = shown(x)
			}
			common, ok := commonType(t, x.typ)
			if b.postgres && isTime(t) && isTime(x.typ) && !ok {
				common, ok = array.DatetimeTZ, true
			}
			if !ok {
				return nil, sqlerr.At(x.source.Pos(), sqlerr.TypeMismatch, "%s cannot choose between %s and %s", what, typeName(t), typeName(x.typ)).
					WithHint(conversionHint(x.typ, t))
			}
			choices[i], t = x, common
		}
	}
	originals := slices.Clone(choices)
	for i, x := range choices {
		if isTime(x.typ) {
			x = b.convertTime(x, t)
		}
		choices[i] = convertExactly(x, t).inheriting(originals...)
	}
	return choices, nil
}

func (b binder) caseExpression(n *syntax.Case, want array.Type) (*Expr, error) {
	if n.Operand == nil {
		return b.branches(n, want, b.predicate)
	}
	operand, err := b.bind(n.Operand, 0)
	if err != nil {
		return nil, err
	}
	return shared(n, operand, func(operand *Expr) (*Expr, error) {
		return b.branches(n, want, func(test syntax.Node) (*Expr, error) {
			value, err := b.bind(test, decided(comparandType(operand), 0))
			if err != nil {
				return nil, err
			}
			return b.compare(&syntax.Binary{Op: "=", X: n.Operand, Y: test, At: test.Pos()}, kernel.Eq, operand, value)
		})
	})
}

// branches binds a case, given how to make the condition of each when.
func (b binder) branches(n *syntax.Case, want array.Type, condition func(test syntax.Node) (*Expr, error)) (*Expr, error) {
	var results []syntax.Node
	for _, when := range n.Whens {
		results = append(results, when.Then)
	}
	otherwise := n.Else
	if otherwise == nil {
		otherwise = &syntax.Literal{Value: array.Value{Null: 1}, At: n.At}
	}
	values, err := b.unify("case", append(results, otherwise), want)
	if err != nil {
		return nil, err
	}
	var args []*Expr
	for i, when := range n.Whens {
		test, err := condition(when.Test)
		if err != nil {
			return nil, err
		}
		args = append(args, test, values[i])
	}
	e := values[len(n.Whens)]
	// A few branches are quickest as iif within iif, which can blend them. Many would each hold vectors.
	const mostNested = 4
	if len(n.Whens) > mostNested {
		return compose(n, e.typ, caseOp{}, 0, append(args, e)...).inheriting(values...), nil
	}
	for i := len(args) - 2; i >= 0; i -= 2 {
		e = compose(n, e.typ, iifOp{}, 0, args[i], args[i+1], e)
	}
	return e.inheriting(values...), nil
}

// caseOp has a condition and a value for each branch, and then the value for the cells that take no branch.
type caseOp struct{}

func (caseOp) eval(ev *Evaluator, e *Expr, in cells) (*chunk.Vector, error) {
	out := ev.vector(e.typ, in.len())
	undecidedBuffer, takenBuffer := ev.indexes.take(), ev.indexes.take()
	*undecidedBuffer, *takenBuffer = kernel.AppendIndexes((*undecidedBuffer)[:0], 0, in.len()), reuse.Resized(*takenBuffer, in.len())
	undecided, last := *undecidedBuffer, len(e.args)-1
	vectors, indexes := ev.vectors.used, ev.indexes.used
	for branch := 0; branch < last && len(undecided) > 0; branch += 2 {
		condition, err := ev.eval(e.args[branch], ev.narrow(in, undecided))
		if err != nil {
			return nil, err
		}
		taken, rest, mask := (*takenBuffer)[:0], undecided[:0], indexMask(condition)
		for i, place := range undecided {
			if condition.Ints[i&mask] != 0 {
				taken = append(taken, place)
			} else {
				rest = append(rest, place)
			}
		}
		if err := ev.evalInto(out, taken, e.args[branch+1], in); err != nil {
			return nil, err
		}
		undecided, ev.vectors.used, ev.indexes.used = rest, vectors, indexes
	}
	return out, ev.evalInto(out, undecided, e.args[last], in)
}
