package sql_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
)

// generator writes random SQL that PostgreSQL accepts, and whose result depends on no choice of plan.
type generator struct {
	*rand.Rand
	// tables is what FROM may name, and names counts the aliases that have been made.
	tables []table
	names  int
}

// kind is a family of types. Its letter stands for any expression of it in a template.
type kind string

const (
	integer kind = "I"
	double  kind = "F"
	text    kind = "S"
	boolean kind = "B"
	moment  kind = "T"
)

var kinds = []kind{integer, integer, integer, double, text, text, boolean, moment}

// term is an expression that others can be made of, such as a column.
type term struct {
	sql  string
	kind kind
}

var typeNames = map[kind]string{integer: "bigint", double: "double precision", text: "text", boolean: "boolean", moment: "timestamp"}

// constants are few, so that there are ties. The doubles are sums of few powers of two, so that they add up alike in any order.
var constants = map[kind][]string{
	integer: {"0", "1", "1", "2", "2", "3", "(-1)", "7", "(-20)"},
	double:  {"0::float8", "0.5::float8", "1::float8", "2::float8", "(-2.5)::float8", "1024.25::float8", "'NaN'::float8", "'Infinity'::float8", "'-Infinity'::float8"},
	text:    {"''::text", "'a'::text", "'a'::text", "'B'::text", "'ab'::text", "'it''s'::text", `'back\\slash'::text`, `'"q";'::text`, "' 日€ '::text", "'50%'::text"},
	boolean: {"true", "false"},
	moment:  {"timestamp '2020-02-29 23:59:59'", "timestamp '2020-03-01 00:00:00'", "timestamp '1969-12-31 12:00:00'"},
}

// In a template, {X} is an expression of the kind that is wanted, and {Y} of one kind that is drawn for the template.
var (
	anyKind = []string{
		"coalesce({X}, {X})", "nullif({X}, {X})", "case when {B} then {X} end", "case when {B} then {X} when {B} then null else {X} end",
		"case {Y} when {Y} then {X} else {X} end", "greatest({X}, {X})", "least({X}, {X})",
	}
	templates = map[kind][]string{
		integer: {
			"({I} + {I})", "({I} - {I})", "({I} * 2)", "({I} / nullif({I}, 0))", "({I} % 3)", "(- {I})", "abs({I})", "length({S})", "({B})::int",
			"position({S} in {S})", "cast(extract(day from {T}) as int)",
		},
		double: {"({F} + {F})", "({F} * {I})", "({F} / 4)", "(- {F})", "({I} % 1000)::float8", "floor({F})", "round({F})"},
		text: {
			"({S} || {S})", "({S} || {I})", "upper({S})", "substring({S} from 2 for 2)", "left({S}, 1)", "trim({S})", "({I})::text", "replace({S}, 'a', {S})",
			"cast({B} as text)",
		},
		boolean: {
			"({Y} = {Y})", "({Y} = {Y})", "({Y} <> {Y})", "({Y} < {Y})", "({Y} >= {Y})", "({I} < {I})", "({I} % 1000 <= {F})", "({B} and {B})", "({B} or {B})", "(not {B})",
			"({Y} is null)", "({Y} is not null)", "({B} is not true)", "({Y} is distinct from {Y})", "({Y} between {Y} and {Y})", "({Y} in ({Y}, {Y}))",
			"({I} not in (1, 2, null))", "({I} = any(array[1, 3]))", "({I} > all('{0,1}'))", "({S} like 'a%')", "({S} not ilike '%b_')", "({S} ~ '^.[bt]')", "({I} > '1')",
			"({T} >= '2020-03-01')",
		},
		moment: {"date_trunc('month', {T})", "({T} + interval '1 day')"},
	}
	hole = regexp.MustCompile(`\{[A-Z]\}`)
)

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// oneIn is true once in so many times.
func (g *generator) oneIn(times int) bool { return g.IntN(times) == 0 }

// expr returns an expression of the given terms.
func (g *generator) expr(k kind, terms []term, depth int) string {
	switch {
	case depth == 0 || g.oneIn(3):
		return g.leaf(k, terms)
	case g.oneIn(4):
		return g.fill(pick(g, anyKind...), k, terms, depth-1)
	}
	return g.fill(pick(g, templates[k]...), k, terms, depth-1)
}

func (g *generator) fill(template string, wanted kind, terms []term, depth int) string {
	variables := map[kind]kind{"X": wanted, "Y": pick(g, kinds...)}
	return hole.ReplaceAllStringFunc(template, func(hole string) string {
		k := kind(hole[1:2])
		if chosen, ok := variables[k]; ok {
			k = chosen
		}
		return g.expr(k, terms, depth)
	})
}

func (g *generator) leaf(k kind, terms []term) string {
	fitting := slices.DeleteFunc(slices.Clone(terms), func(t term) bool { return t.kind != k })
	switch {
	case len(fitting) > 0 && !g.oneIn(5):
		return pick(g, fitting...).sql
	case g.oneIn(12):
		return "null::" + typeNames[k]
	}
	return pick(g, constants[k]...)
}

// condition returns a comparison or the like, which chooses rows more often than a bare constant would.
func (g *generator) condition(terms []term) string {
	return g.fill(pick(g, templates[boolean]...), boolean, terms, g.IntN(2))
}

// In these, ? is where FILTER and OVER go.
var (
	aggregates = map[kind][]string{
		integer: {"count(*)?", "count(*)?", "count({Y})?", "(sum({I})?)::bigint", "min({I})?", "max({I})?", "round(avg({I} % 1000)?)::int"},
		double:  {"sum({F})?", "min({F})?", "max({F})?", "(avg({I} % 1000)?)::real::float8", "(sum({I} % 1000)? / 4)::float8"},
		text:    {"min({S})?", "max({S})?"},
		boolean: {"bool_and({B})?", "bool_or({B})?"},
		moment:  {"min({T})?", "max({T})?"},
	}
	// groupAggregates cannot have OVER.
	groupAggregates = map[kind][]string{
		integer: {"count(distinct {Y})?", "(sum(distinct {I} % 1000)?)::bigint", "(percentile_disc(0.3) within group (order by {I} % 1000)? / 2)"},
		double:  {"percentile_cont(0.5) within group (order by {I} % 1000)?", "(sum(distinct {I} % 1000)? / 4)::float8"},
	}
)
