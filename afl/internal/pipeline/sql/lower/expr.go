package lower

import (
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/sqlerr"
)

// expr lowers an expression. The result is for use within pg(...).
func (s *scope) expr(e ast.Expr) syntax.Node {
	s.countTerm(e)
	// A constant stays one even if it is also a key, since its type and some operators depend on that.
	if key := s.groups.key(e); key != nil && !s.isConstant(e) {
		return s.ref(e, key)
	}
	switch e := e.(type) {
	case *ast.Column, *resolved:
		return s.column(e)
	case *ast.Literal:
		return s.literal(e)
	case *ast.Param:
		return &syntax.Param{Number: e.Number, At: e.Pos()}
	case *ast.Unary:
		return s.unary(e)
	case *ast.Binary:
		return s.binary(e)
	case *ast.Quantified:
		return s.quantified(e)
	case *ast.Between:
		return s.between(e)
	case *ast.In:
		return &syntax.In{X: s.expr(e.X), Items: s.exprs(e.Items), Not: e.Not, At: e.Pos()}
	case *ast.Case:
		return s.cases(e)
	case *ast.Cast:
		return s.cast(e)
	case *ast.Collate:
		return s.collate(e)
	case *ast.Call:
		return s.call(e)
	case *ast.Sublink:
		return s.sublink(e)
	case *ast.Array:
		return s.array(e)
	case *ast.Subscript:
		return s.subscript(e)
	}
	panic(unsupported(e, "a row as a value"))
}

func (s *scope) exprs(list []ast.Expr) []syntax.Node {
	nodes := make([]syntax.Node, len(list))
	for i, e := range list {
		nodes[i] = s.expr(e)
	}
	return nodes
}

// optional is [scope.expr] for an expression that may have been left out.
func (s *scope) optional(e ast.Expr) syntax.Node {
	if e == nil {
		return nil
	}
	return s.expr(e)
}

func (s *scope) column(e ast.Expr) syntax.Node {
	c, ok := s.columnOf(e)
	switch {
	case !ok:
		if outer := s.outerColumn(e.(*ast.Column)); outer != nil {
			return outer
		}
		panic(s.notFound(e.(*ast.Column)))
	case s.groups != nil, s.totals != nil:
		panic(sqlerr.At(e.Pos(), sqlerr.BadGrouping, `column "%s" must appear in the GROUP BY clause or be used in an aggregate function`, c.name))
	}
	return s.ref(e, c.field)
}

func (l *lowerer) literal(e *ast.Literal) syntax.Node {
	if e.Kind == ast.Default {
		panic(sqlerr.At(e.Pos(), sqlerr.Syntax, "DEFAULT may only stand for a value in INSERT ... VALUES"))
	}
	if e.Escape != "" {
		l.notices.Doubt(`in a string, ` + e.Escape + ` is an escape and its backslash is lost. Double a backslash that is meant, or write the string as $$...$$; write E'...' to mean the escape.`)
	}
	return e.Syntax()
}

func (s *scope) unary(e *ast.Unary) syntax.Node {
	if e.Op != "not" && e.Op != "-" && e.Op != "+" {
		panic(unsupported(e, "the prefix operator "+e.Op))
	}
	return &syntax.Unary{Op: e.Op, X: s.expr(e.X), At: e.Pos()}
}

var (
	comparisons = []string{"=", "<>", "<", "<=", ">", ">="}
	// sharedOperators are written alike in SQL and AFL.
	sharedOperators = append([]string{
		"or", "and", "+", "-", "*", "/", "%", "^", "||", "like", "not like", "ilike", "not ilike", "is", "is not", "is distinct from", "is not distinct from",
	}, comparisons...)
	// operatorSynonyms has PostgreSQL's signs for LIKE, and DuckDB's for the division of integers.
	operatorSynonyms = map[string]string{"~~": "like", "!~~": "not like", "~~*": "ilike", "!~~*": "not ilike", "//": "/"}
)

func (s *scope) binary(e *ast.Binary) syntax.Node {
	op, x, y := e.Op, s.expr(e.X), s.expr(e.Y)
	if special := s.catalogueOperator(e, x, y); special != nil {
		return special
	}
	switch op {
	case "is", "is not":
		if e.Y.(*ast.Literal).Kind == ast.Null {
			return &syntax.IsNull{X: x, Not: op != "is", At: e.Pos()}
		}
	case "~", "~*", "!~", "!~*":
		return regexpMatch(e, x, y)
	case "/":
		x, y = s.asNumeric(x), s.asNumeric(y)
	}
	if synonym, ok := operatorSynonyms[op]; ok {
		op = synonym
	}
	if !slices.Contains(sharedOperators, op) {
		panic(unsupported(e, "the operator "+strings.ToUpper(op)))
	}
	return &syntax.Binary{Op: op, X: x, Y: y, At: e.Pos()}
}

func regexpMatch(e *ast.Binary, x, pattern syntax.Node) syntax.Node {
	match := call(e, "regexp_like", x, pattern)
	if strings.HasSuffix(e.Op, "*") {
		match.Args = append(match.Args, text(e, "i"))
	}
	if strings.HasPrefix(e.Op, "!") {
		return not(match)
	}
	return match
}

func (s *scope) between(e *ast.Between) syntax.Node {
	if e.Symmetric {
		panic(unsupported(e, "BETWEEN SYMMETRIC"))
	}
	return &syntax.Between{X: s.expr(e.X), Low: s.expr(e.Low), High: s.expr(e.High), Not: e.Not, At: e.Pos()}
}

func (s *scope) cases(e *ast.Case) syntax.Node {
	c := &syntax.Case{Operand: s.optional(e.Operand), At: e.Pos()}
	for _, when := range e.Whens {
		c.Whens = append(c.Whens, syntax.When{Test: s.expr(when.Test), Then: s.expr(when.Then)})
	}
	c.Else = s.optional(e.Else)
	return c
}

// byteOrders are the collations that order text by its bytes, as arrayd always does.
var byteOrders = []string{"C", "POSIX", "default", "ucs_basic"}

func (s *scope) collate(e *ast.Collate) syntax.Node {
	if !slices.Contains(byteOrders, e.Collation) {
		panic(unsupported(e, `the collation "`+e.Collation+`"`).WithHint(`Text is ordered by its bytes, as with COLLATE "C".`))
	}
	return s.expr(e.X)
}
