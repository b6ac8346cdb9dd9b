package expr

import (
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/lazyregexp"
	"arrayd/internal/sqlerr"
)

var fractionOfSecond = lazyregexp.New(`:\d\d\.\d*[1-9]`)

// lostFraction reports whether e is a time that was written with a fraction of a second, which reading it dropped.
func lostFraction(e *Expr) bool {
	node := e.source
	if cast, ok := node.(*syntax.Cast); ok {
		node = cast.X
	}
	literal, ok := node.(*syntax.Literal)
	return ok && isTime(e.typ) && literal.Value.Type == array.String && fractionOfSecond().MatchString(literal.Value.Text)
}

// allowForFraction returns the comparison of x with y's whole seconds that has the truth of op with y as it was written.
// Dashboards write such bounds: a time of 12:00:00 is before 12:00:00.5, and is not at or after it.
func allowForFraction(source syntax.Node, op kernel.Op, x, y *Expr) (kernel.Op, error) {
	xLost, yLost := lostFraction(x), lostFraction(y)
	switch {
	case !xLost && !yLost:
		return op, nil
	case xLost && yLost || !isOrdering(op):
		return op, sqlerr.At(source.Pos(), sqlerr.Unsupported, "a time with a fraction of a second can only be a bound for another time").
			WithHint("Times are whole seconds here.")
	case xLost:
		op, err := allowForFraction(source, op.Flip(), y, x)
		return op.Flip(), err
	case op == kernel.Lt || op == kernel.Le:
		return kernel.Le, nil
	}
	return kernel.Gt, nil
}
