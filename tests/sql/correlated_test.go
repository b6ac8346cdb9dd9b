package sql_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testdb"
	"arrayd/internal/testing/testpg"
)

// correlations draws statements whose subqueries, of a table b, use the columns of the outer table a.
type correlations struct{ *rand.Rand }

func (g correlations) one(choices ...string) string { return choices[g.IntN(len(choices))] }

// table returns statements that make a small table with many ties and nulls.
func (g correlations) table(name string) string {
	text := fmt.Sprintf("create table %s (id int8, k int4, v int4, s text);", name)
	for id := range g.IntN(9) {
		text += fmt.Sprintf("insert into %s values (%d, %s, %s, %s);", name, id,
			g.one("0", "1", "2", "null"), g.one("-1", "0", "3", "7", "null"), g.one("'x'", "'y z'", "''", "'null'", `'q"\\'`, "null"))
	}
	return text
}

func (g correlations) from() string {
	condition := g.one("b.k = a.k", "b.id = a.id + 1", "b.v < a.v", "b.k = a.k and b.id <> a.id", "b.s = a.s or b.v is null", "a.v > 0", "k = a.v")
	own := g.one("", "", " and b.v >= 0", " and exists (select 1 from a c where c.k = b.k)", " and b.v > (select min(v) from a c where c.id <= b.id)")
	return " from b where (" + condition + ")" + own
}

func (g correlations) value() string {
	if g.IntN(3) == 0 {
		return "(select " + g.one("b.v", "coalesce(b.v, a.id)", "5") + g.from() + g.one("", " order by b.id desc limit 1", " order by b.v nulls first, id limit 1") + ")"
	}
	return "(select " + g.one("count(*)", "count(b.v)", "sum(b.v + a.id)", "max(v) - a.v", "count(*) filter (where b.v > 0)", "sum(coalesce(v, 1))") + g.from() + ")"
}

func (g correlations) test() string {
	switch g.IntN(3) {
	case 0:
		return g.one("", "not ") + "exists (select *" + g.from() + ")"
	case 1:
		return "a.v " + g.one("in", "not in", "< any", ">= all") + " (select " + g.one("b.v", "coalesce(b.k, 3)") + g.from() + ")"
	}
	return "a.v <= " + g.value()
}

func (g correlations) statement() string {
	items := []string{
		"id", g.value(), g.test(),
		g.one("s", "array(select b.s"+g.from()+" order by id desc)", "(select array_agg(b.s order by b.id)"+g.from()+")"),
	}
	return "select " + strings.Join(items, ", ") + " from a" + g.one("", " where "+g.test()) + " order by id"
}

func TestRandomCorrelatedSubqueries(t *testing.T) {
	postgres := testpg.Start(t)
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			g := correlations{rand.New(rand.NewPCG(seed, 21))}
			config := testdb.RandomConfig(g.Rand)
			if seed%4 == 3 {
				config = inStages
			}
			db, tables := testdb.Open(t, config), g.table("a")+g.table("b")
			db.Must(tables)
			if _, err := ask(t, postgres, "drop table if exists a, b;"+tables); err != nil {
				t.Fatal(err)
			}
			for range 15 {
				query := g.statement()
				want, theirErr := ask(t, postgres, query)
				got, ourErr := db.Try(query)
				switch {
				case codeOf(theirErr) == sqlerr.TooManyRows && codeOf(ourErr) == sqlerr.TooManyRows:
				case theirErr != nil || ourErr != nil:
					t.Errorf("%v: %s\nPostgreSQL: %v\narrayd: %s", config, query, theirErr, testdb.Describe(ourErr))
				case differ(got, want, true) != "":
					t.Errorf("%v: %s\n%s", config, query, differ(got, want, true))
				}
			}
		})
	}
}

func TestCatalogueFunctionsAgreeWithPostgres(t *testing.T) {
	postgres, db := testpg.Start(t), testdb.Open(t, testdb.Config{})
	for line := range strings.Lines(strings.TrimSpace(`
		pg_size_pretty(10239::int8), pg_size_pretty(10240::int8), pg_size_pretty(10485247::int8), pg_size_pretty(-10485248::int8), pg_size_pretty(9223372036854775807)
		quote_ident('left'), quote_ident('a1'), quote_ident('1a'), quote_ident('A"b'), quote_ident(''), quote_literal('it''s'), quote_literal('a\\b')
		parse_ident(' A . "b.""c"'), (parse_ident('x'))[2]
		array['a b', null, 'c"\\', '', 'NULL', '{'], cardinality(array['a', null]), array['a'] || array['b', null]
		string_to_array('a,,b', ','), string_to_array('', ','), string_to_array('ab', ''), string_to_array('aé', null), string_to_array(null, ',')
		array_to_string('{ a b , "c\\"" ,null,"null"}'::text[], '|'), array_length('{}'::text[], 1), array_lower(array['a'], 1), array_upper(array['a'], 2)
		'a' = any(string_to_array('a,b', ',')), 'c' = any(array['a'] || array[null::text]), 'c' <> all(current_schemas(true))
		format_type(20, null), format_type(1184, -1), format_type(1009, null), format_type(0, null), format_type(null, 1)
		'int4'::regtype, 'double precision'::regtype::oid, 'text[]'::regtype::text, 0::regtype, to_regtype('nothing'), 'pg_class'::regclass::oid, 1259::regclass
		'PUBLIC'::regnamespace::oid, 'information_schema.tables'::regclass, 'x' || 11::regnamespace, case when true then 25::regtype end
		* from unnest(array[1, 2]) a, unnest(string_to_array('x,y', ',')) b order by 1, 2`)) {
		want, err := ask(t, postgres, "select "+line)
		if err != nil {
			t.Fatal(line, err)
		}
		if got, err := db.Try("select " + line); err != nil || differ(got, want, true) != "" {
			t.Errorf("%s\n%s %s", line, testdb.Describe(err), differ(got, want, true))
		}
	}
}
