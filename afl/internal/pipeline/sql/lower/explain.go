package lower

import (
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
)

// explain lowers EXPLAIN to a query whose first row is the statement's AFL, and whose others are the plan of that.
func (l *lowerer) explain(e *ast.Explain) syntax.Node {
	lowered := l.statement(e.Statement)
	lines := call(e, "rows", text(e, lowered.String()))
	if readsCells(lowered) {
		explain := call(e, "explain", lowered)
		if e.Analyze {
			withKeyword(explain, "analyze", truth(e))
		}
		lines = call(e, "union_all", lines, operator("columns", explain, name(e, "plan")))
	}
	return operator("columns", lines, as(name(e, "column1"), "QUERY PLAN"))
}

// readsCells reports whether a statement that the lowering made has a plan.
func readsCells(statement syntax.Node) bool {
	c, ok := statement.(*syntax.Call)
	return ok && c.Name != "create_array" && c.Name != "remove"
}
