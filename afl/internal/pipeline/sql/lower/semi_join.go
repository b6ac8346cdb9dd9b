package lower

import (
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
)

// manyValues is the size from which the values of a subquery had better not be held as a set.
const manyValues = 1 << 16

// semiJoin returns the rows for which a lowered condition holds, if that is x IN (query) and a join does better than a set.
// A set goes down to the scan, but it must fit in memory, and in a view it would go stale.
func (l *lowerer) semiJoin(input syntax.Node, written ast.Expr, condition syntax.Node) (syntax.Node, bool) {
	in, ok := condition.(*syntax.In)
	if !ok || in.Not || contains(written, isVolatile) {
		return nil, false
	}
	values := l.sets[in.Items[0]]
	if values == nil || values.rows < manyValues && !l.binder.Continuous() {
		return nil, false
	}
	l.qualify(values, "subquery")
	matches := all(written, []syntax.Node{binary(in.X, "=", l.ref(written, values.columns[0].field))})
	return withKeyword(operator("join_on", input, values.node, matches), "kind", text(written, "semi")), true
}
