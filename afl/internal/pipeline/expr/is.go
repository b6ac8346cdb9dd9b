package expr

import (
	"strings"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

// isTruth binds x is [not] true and x is [not] false.
func (b binder) isTruth(n *syntax.Binary) (*Expr, error) {
	x, err := b.predicate(n.X)
	if err != nil {
		return nil, err
	}
	wanted, err := b.predicate(n.Y)
	if err != nil {
		return nil, err
	}
	if value, _ := wanted.Constant(); value.Int == 0 {
		x = not(n, x)
	}
	return negatedIf(n.Op == "is not", n, isTrue(n, x)), nil
}

// isTrueOp makes a null false. It differs from its argument only under not, so it implies the same conditions.
type isTrueOp struct{ callOp }

func isTrue(source syntax.Node, x *Expr) *Expr {
	copyValues := func(out *chunk.Vector, args []*chunk.Vector) error {
		copy(out.Ints, args[0].Ints) // a null holds 0
		return nil
	}
	return neverNull(compose(source, array.Bool, isTrueOp{callOp{body: copyValues, seesNulls: true}}, 0, x))
}

func negatedIf(negated bool, source syntax.Node, x *Expr) *Expr {
	if negated {
		return not(source, x)
	}
	return x
}

// isDistinct binds x is [not] distinct from y, a comparison in which null is a value like any other.
func (b binder) isDistinct(n *syntax.Binary) (*Expr, error) {
	x, y, err := b.pair(n.X, n.Y, 0, comparandType)
	if err != nil {
		return nil, err
	}
	same, err := shared(n, x, func(x *Expr) (*Expr, error) {
		return shared(n, y, func(y *Expr) (*Expr, error) {
			equal, err := b.compare(n, kernel.Eq, x, y)
			if err != nil {
				return nil, err
			}
			if !x.Nullable() || !y.Nullable() {
				return isTrue(n, equal), nil
			}
			bothNull := compose(n, array.Bool, andOp, 0, nullTest(n, x), nullTest(n, y))
			return neverNull(compose(n, array.Bool, orOp, 0, isTrue(n, equal), bothNull)), nil
		})
	})
	if err != nil {
		return nil, err
	}
	return negatedIf(!strings.HasPrefix(n.Op, "is not"), n, same), nil
}
