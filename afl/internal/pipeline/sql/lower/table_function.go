package lower

import (
	"math/big"
	"strings"

	"arrayd/afl/internal/pipeline/pgcatalog"
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// tableFunctions has the functions that may stand in FROM.
var tableFunctions = map[string]func(*scope, *ast.Call) *relation{}

func init() {
	tableFunctions["afl"] = (*scope).afl
	tableFunctions["generate_series"] = (*scope).generateSeries
	tableFunctions["range"] = (*scope).rangeOfIntegers
}

func (s *scope) tableFunction(t *ast.TableFunction) *relation {
	lower := tableFunctions[t.Call.Name]
	if pgcatalog.FindFunction(t.Call.Name) != nil {
		lower = (*scope).oneValue
	}
	switch {
	case lower == nil:
		panic(unsupported(t, "the function "+t.Call.Name+" in FROM").WithHint("To use an operator of AFL, write FROM afl('...')."))
	case t.Ordinality:
		panic(unsupported(t, "WITH ORDINALITY"))
	case t.Call.Over != nil:
		panic(sqlerr.At(t.Pos(), sqlerr.BadWindow, "window functions are not allowed in FROM"))
	}
	checkPlain(t.Call)
	r := lower(s, t.Call)
	if len(r.columns) == 1 && r.columns[0].name == t.Call.Name && t.Alias.Name.Text != "" { // a series is called as its table is
		r.columns[0].name = t.Alias.Name.Folded()
	}
	return r
}

// afl lowers afl('expression'). The binder refuses an operator that changes anything, as it does in any operand.
func (s *scope) afl(c *ast.Call) *relation {
	checkArity(c, 1, 1)
	query, ok := c.Args[0].(*ast.Literal)
	if !ok || query.Kind != ast.String {
		panic(sqlerr.At(c.Args[0].Pos(), sqlerr.Unsupported, "afl takes a string constant, since that decides its columns").
			WithHint("The AFL in the string may use the statement's parameters."))
	}
	// The blanks give each node its offset in the statement, or nearly so after an escape.
	const bytesPerTerm = 256
	s.terms += (query.Pos() + len(query.Text)) / bytesPerTerm
	s.countTerm(query)
	if strings.Contains(ast.Fold(query.Text), "random") || strings.Contains(ast.Fold(query.Text), "bernoulli") {
		s.volatiles++
	}
	return s.relationOf(must(syntax.ParseExpression(strings.Repeat(" ", query.Pos()+1) + query.Text)))
}

// generateSeries lowers generate_series(first, last [, step]), of integers.
func (s *scope) generateSeries(c *ast.Call) *relation {
	checkArity(c, 2, 3)
	return s.series(c, c.Args, true)
}

// rangeOfIntegers lowers DuckDB's range([first,] end [, step]), which leaves out the end.
func (s *scope) rangeOfIntegers(c *ast.Call) *relation {
	checkArity(c, 1, 3)
	if len(c.Args) == 1 {
		return s.series(c, []ast.Expr{&ast.Literal{Kind: ast.Integer, Text: "0", At: c.At}, c.Args[0]}, false)
	}
	return s.series(c, c.Args, false)
}

func (s *scope) series(c *ast.Call, args []ast.Expr, withEnd bool) *relation {
	bounds, anyNull := []int64{0, 0, 1}, false
	for i, arg := range args {
		bound := s.seriesBound(arg)
		bounds[i], anyNull = bound.Int, anyNull || bound.Null != 0
	}
	first, step, count := bounds[0], bounds[2], int64(0)
	if !anyNull {
		count = seriesLength(c, first, bounds[1], step, withEnd)
	}
	schema := &syntax.Schema{
		Attrs: []syntax.AttrDecl{{Name: c.Name, Type: array.Int64.String(), NotNull: true, At: c.Pos(), TypeAt: c.Pos()}},
		Dims:  []syntax.DimDecl{{Name: "i", Low: integer(c, 0), High: integer(c, count-1), At: c.Pos()}},
		At:    c.Pos(),
	}
	values := call(c, "build", schema, binary(integer(c, first), "+", binary(name(c, "i"), "*", integer(c, step))))
	r := s.relationOf(operator("columns", values, name(c, c.Name)))
	r.rows = float64(count)
	return r
}

func (s *scope) seriesBound(e ast.Expr) array.Value {
	loose := s.binder.Loose(s.clause, e.Pos())
	x := pg(s.knownNow(e))
	if !must(loose.ConstantExpr(x, array.Int64)).Type().IsInteger() {
		panic(unsupported(e, "a series of other values than integers"))
	}
	return must(loose.Constant(x, array.Int64))
}

func seriesLength(c *ast.Call, first, end, step int64, withEnd bool) int64 {
	if step == 0 {
		panic(sqlerr.At(c.Pos(), sqlerr.BadArgument, "step size cannot equal zero"))
	}
	if end != first && (end > first) != (step > 0) {
		return 0
	}
	span := new(big.Int).Sub(big.NewInt(end), big.NewInt(first))
	count, rest := span.QuoRem(span, big.NewInt(step), new(big.Int))
	if withEnd || rest.Sign() != 0 {
		count.Add(count, big.NewInt(1))
	}
	if !count.IsInt64() || count.Int64() > array.MaxCoordinate {
		panic(sqlerr.At(c.Pos(), sqlerr.OverLimit, "the series has %s values; the limit is %d", count, int64(array.MaxCoordinate)))
	}
	return count.Int64()
}
