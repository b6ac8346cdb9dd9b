package lower

import (
	"slices"

	"arrayd/afl/internal/pipeline/pgcatalog"
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/sqlerr"
)

// functions has those that are not simply AFL's function of the same name.
var functions = map[string]func(*scope, *ast.Call) syntax.Node{}

func init() {
	for sql, afl := range map[string]string{
		"position": "strpos", "character_length": "char_length", "regexp_full_match": "regex",
		"current_timestamp": "now", "transaction_timestamp": "now", "statement_timestamp": "now",
	} {
		functions[sql] = func(s *scope, c *ast.Call) syntax.Node { return call(c, afl, s.exprs(c.Args)...) }
	}
	for sql, typeName := range map[string]string{"current_date": "date", "localtimestamp": "timestamp"} {
		functions[sql] = func(s *scope, c *ast.Call) syntax.Node { return cast(call(c, "now", s.exprs(c.Args)...), typeName) }
	}
	// In AFL, int8(x) would keep 8 bits.
	for _, typeName := range []string{"bool", "int2", "int4", "int8", "float4", "float8", "text", "date", "timestamptz"} {
		functions[typeName] = func(s *scope, c *ast.Call) syntax.Node {
			checkArity(c, 1, 1)
			return s.cast(&ast.Cast{X: c.Args[0], Type: ast.Type{Name: typeName, At: c.At}, At: c.At})
		}
	}
	// AFL has other functions by the first three names.
	for _, name := range []string{"format", "value", "pg", "current_time", "localtime", "grouping"} {
		functions[name] = func(_ *scope, c *ast.Call) syntax.Node { panic(unsupported(c, "the function "+name)) }
	}
	functions["round"] = func(s *scope, c *ast.Call) syntax.Node {
		checkArity(c, 1, 2)
		args := s.exprs(c.Args)
		args[0] = s.asNumeric(args[0])
		return call(c, "round", args...)
	}
	functions["random"] = func(s *scope, c *ast.Call) syntax.Node {
		s.volatiles++
		return call(c, "random", s.exprs(c.Args)...)
	}
}

func (s *scope) call(c *ast.Call) syntax.Node {
	if !slices.Contains([]string{"", "pg_catalog", "information_schema", "public"}, c.Schema) {
		panic(sqlerr.At(c.Pos(), sqlerr.NoSuchFunction, "function %s.%s does not exist", c.Schema, c.Name))
	}
	switch {
	case c.Name == "array_agg":
		return s.arrayAggregate(c)
	case c.Over != nil:
		return s.windowFunction(c)
	case isAggregate(c):
		return s.aggregate(c)
	case windowFunctions[c.Name]:
		panic(sqlerr.At(c.Pos(), sqlerr.WrongObjectKind, "window function %s requires an OVER clause", c.Name))
	}
	checkPlain(c)
	if special := functions[c.Name]; special != nil {
		return special(s, c)
	}
	if f := pgcatalog.FindFunction(c.Name); f != nil {
		return s.catalogueFunction(c, f)
	}
	if tableFunctions[c.Name] != nil {
		panic(unsupported(c, c.Name+" outside FROM"))
	}
	return call(c, c.Name, s.exprs(c.Args)...)
}

// checkPlain refuses the clauses that only an aggregate may have.
func checkPlain(c *ast.Call) {
	if c.Distinct || c.OrderBy != nil || c.Filter != nil {
		panic(sqlerr.At(c.Pos(), sqlerr.WrongObjectKind, "%s is not an aggregate function, so it takes no DISTINCT, ORDER BY or FILTER", c.Name))
	}
}

func checkArity(c *ast.Call, least, most int) {
	if n := len(c.Args); n < least || n > most {
		panic(sqlerr.At(c.Pos(), sqlerr.NoSuchFunction, "function %s does not take %d arguments", c.Name, n))
	}
}

// isVolatile reports whether an expression is a call that gives another value each time.
func isVolatile(e ast.Expr) bool {
	c, ok := e.(*ast.Call)
	return ok && c.Name == "random"
}
