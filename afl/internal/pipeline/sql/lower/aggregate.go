package lower

import (
	"cmp"
	"slices"
	"sync"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// aggregateNames has the aggregates of SQL that AFL knows by another name. Any other of AFL's goes by its own.
var aggregateNames = map[string]string{
	"sum": "strict_sum", "min": "strict_min", "every": "bool_and", "string_agg": "collapse", "array_agg": "collapse",
	"variance": "var", "var_samp": "var", "stddev": "stdev", "stddev_samp": "stdev", "stddev_pop": "stdev_pop",
}

// distinctAggregates has AFL's name for each aggregate that may have DISTINCT.
var distinctAggregates = map[string]string{
	"count": "count_distinct", "sum": "sum_distinct", "avg": "avg_distinct",
	"min": "strict_min", "max": "max", "bool_and": "bool_and", "bool_or": "bool_or", "every": "bool_and",
}

// missingAggregates are PostgreSQL's, and are refused as aggregates so that the error is not about grouping.
var missingAggregates = []string{
	"json_agg", "jsonb_agg", "json_object_agg", "jsonb_object_agg", "xmlagg", "bit_and", "bit_or", "bit_xor", "covar_pop", "covar_samp",
	"regr_slope", "regr_intercept", "regr_r2", "regr_count",
}

// orderedSets are the aggregates that take their values from WITHIN GROUP.
var orderedSets = []string{"percentile_cont", "percentile_disc", "mode"}

var aflAggregates = sync.OnceValue(func() map[string]bool {
	known := map[string]bool{}
	for _, f := range agg.Functions() {
		known[f.Name()] = true
	}
	return known
})

func isAggregateName(name string) bool {
	return aggregateNames[name] != "" || aflAggregates()[name] || slices.Contains(missingAggregates, name)
}

// isAggregate reports whether an expression is the call of an aggregate over a group, not over a window.
func isAggregate(e ast.Expr) bool {
	c, ok := e.(*ast.Call)
	return ok && c.Over == nil && isAggregateName(c.Name)
}

// aggregateCall lowers an aggregate and its arguments, which read the rows of s.
func (s *scope) aggregateCall(c *ast.Call) *syntax.Call {
	lowered := call(c, cmp.Or(aggregateNames[c.Name], c.Name))
	if c.Distinct {
		lowered.Name = distinctAggregates[c.Name]
	}
	switch {
	case slices.Contains(missingAggregates, c.Name):
		panic(unsupported(c, "the aggregate "+c.Name))
	case lowered.Name == "":
		panic(unsupported(c, "DISTINCT in "+c.Name))
	}
	args := aggregateArguments(c)
	if star, ok := args[0].(*ast.Star); ok && c.Name == "count" && len(args) == 1 && star.Table.Text == "" {
		if c.Filter == nil {
			return call(c, "count", &syntax.Star{At: star.Pos()})
		}
		args = []ast.Expr{&ast.Literal{Kind: ast.Integer, Text: "1", At: star.At}}
	}
	for i, arg := range args {
		x := s.expr(arg)
		if c.Name != "count" {
			x = s.asText(x)
		}
		if c.Filter != nil && (i == 0 || !s.isConstant(arg)) { // aggregates skip nulls
			x = &syntax.Case{Whens: []syntax.When{{Test: s.expr(c.Filter), Then: x}}, At: c.Filter.Pos()}
		}
		lowered.Args = append(lowered.Args, pg(x))
	}
	return lowered
}

// aggregateArguments returns at least one argument, in AFL's order, where the values come before any setting.
func aggregateArguments(c *ast.Call) []ast.Expr {
	switch isOrderedSet := slices.Contains(orderedSets, c.Name); {
	case !c.WithinGroup && len(c.Args) == 0:
		panic(sqlerr.At(c.Pos(), sqlerr.NoSuchFunction, "the aggregate %s needs an argument", c.Name))
	case !c.WithinGroup:
		return c.Args
	case !isOrderedSet || len(c.OrderBy) != 1:
		panic(sqlerr.At(c.Pos(), sqlerr.WrongObjectKind, "%s cannot have this WITHIN GROUP", c.Name))
	case c.OrderBy[0].Descending:
		panic(unsupported(c.OrderBy[0].X, "DESC in WITHIN GROUP"))
	}
	return append([]ast.Expr{c.OrderBy[0].X}, c.Args...)
}

// aggregateFacts returns what is known of the result of an aggregate or a window function. Input gives the array that
// its argument reads, once that is complete.
func (s *scope) aggregateFacts(c *ast.Call, lowered *syntax.Call, input func() syntax.Node) facts {
	if len(lowered.Args) == 0 || c.Name == "count" {
		return facts{}
	}
	x := lowered.Args[0]
	if wrapped, ok := x.(*syntax.Call); ok && wrapped.Name == "pg" {
		x = wrapped.Args[0]
	}
	heldAsDouble := (lowered.Name == "sum_distinct" || lowered.Name == "percentile_disc") && s.typeOf(input(), x).IsInteger()
	return facts{heldAsDouble: heldAsDouble, numeric: sync.OnceValue(func() bool {
		switch {
		case s.isNumeric(x):
			return true
		case c.Name == "sum":
			t := s.typeOf(input(), x)
			return t.IsInteger() && typeNames[t] == typeNames[array.Int64]
		}
		return c.Name == "avg" && s.typeOf(input(), x).IsInteger()
	})}
}

// counts are the functions whose result is a uint64 in AFL, and a bigint in SQL.
var counts = []string{"count", "count_distinct", "approxdc"}

// aggregateResult returns the expression that reads the result of an aggregate or a window function.
func (s *scope) aggregateResult(c *ast.Call, f *field) syntax.Node {
	result := s.ref(c, f)
	switch {
	case slices.Contains(counts, c.Name):
		return call(c, "int64", result)
	case f.heldAsDouble:
		result = cast(result, "int8")
		s.facts[result] = facts{numeric: f.numeric}
	}
	return result
}
