package lower

import (
	"fmt"
	"slices"

	"arrayd/afl/internal/pipeline/sql/ast"
)

// same reports whether two expressions are written alike, whatever names they use for their columns.
// That is how SQL matches a select list with GROUP BY and ORDER BY.
func (s *scope) same(a, b ast.Expr) bool {
	return a == b || s.head(a) == s.head(b) && slices.EqualFunc(ast.Operands(a), ast.Operands(b), s.same)
}

// head returns a comparable value that stands for all of an expression but its operands.
func (s *scope) head(e ast.Expr) any {
	if c, ok := s.columnOf(e); ok {
		return c.field
	}
	switch e := e.(type) {
	case *ast.Literal:
		return ast.Literal{Kind: e.Kind, Text: e.Text}
	case *ast.Param:
		return ast.Param{Number: e.Number}
	case *ast.Star:
		return "*"
	case *ast.Unary:
		return "prefix " + e.Op
	case *ast.Binary:
		return "infix " + e.Op
	case *ast.Quantified:
		return ast.Quantified{Op: e.Op, All: e.All}
	case *ast.Between:
		return ast.Between{Not: e.Not, Symmetric: e.Symmetric}
	case *ast.In:
		return fmt.Sprint("in ", e.Not)
	case *ast.Case:
		return fmt.Sprint("case ", e.Operand == nil)
	case *ast.Cast:
		return "cast " + e.Type.String()
	case *ast.Array:
		return "array"
	case *ast.Call:
		if e.Over == nil && e.OrderBy == nil {
			return fmt.Sprint("call ", e.Name, e.Distinct, e.Filter == nil)
		}
	}
	return e
}

// contains reports whether an expression, or any within it, passes a test. It does not enter subqueries.
func contains(e ast.Expr, test func(ast.Expr) bool) bool {
	return e != nil && (test(e) || slices.ContainsFunc(ast.Operands(e), func(x ast.Expr) bool { return contains(x, test) }))
}

// conjuncts returns the conditions that AND joins in e.
func conjuncts(e ast.Expr) (terms []ast.Expr) {
	if and, ok := e.(*ast.Binary); ok && and.Op == "and" {
		return append(conjuncts(and.X), conjuncts(and.Y)...)
	}
	if e == nil {
		return nil
	}
	return []ast.Expr{e}
}
