package sql_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// table is a name in FROM, and its columns.
type table struct {
	name    string
	columns []term
}

// createTables returns the statements that make and fill some tables, for arrayd and for PostgreSQL.
func (g *generator) createTables() (ours, theirs string) {
	const attributes = "k int, v bigint, f double precision, s text, b boolean, t timestamp"
	columns := []term{{"i", integer}, {"k", integer}, {"v", integer}, {"f", double}, {"s", text}, {"b", boolean}, {"t", moment}}
	g.tables = []table{{"p", columns}, {"q", columns}, {"grid", columns}}
	theirs = "create table p (i smallint not null, " + attributes + "); create table q (i bigint, " + attributes + ");"
	ours = theirs + "create array grid <k:int32, v:int64, f:double, s:string, b:bool, t:datetime>[i=-5:*];"
	theirs += "create table grid (i bigint, " + attributes + ");"
	for _, table := range g.tables {
		var rows []string
		for i := range pick(g, 0, 1, 4, 9, 9, 14, 14, 25) {
			rows = append(rows, g.row(i-2, columns[1:]))
		}
		if rows != nil {
			insert := "insert into " + table.name + " values " + strings.Join(rows, ", ") + ";"
			ours, theirs = ours+insert, theirs+insert
		}
	}
	return ours, theirs
}

var extremes = map[string][]string{"k": {"2147483647", "-2147483648"}, "v": {"9223372036854775807", "-9223372036854775808", "9007199254740993"}}

func (g *generator) row(i int, columns []term) string {
	values := []string{strconv.Itoa(i)}
	for _, c := range columns {
		switch {
		case g.oneIn(5):
			values = append(values, "null")
		case extremes[c.sql] != nil && g.oneIn(25):
			values = append(values, pick(g, extremes[c.sql]...))
		default:
			values = append(values, pick(g, constants[c.kind]...))
		}
	}
	return "(" + strings.Join(values, ", ") + ")"
}

func (g *generator) newName(prefix string) string {
	g.names++
	return prefix + strconv.Itoa(g.names)
}

func (g *generator) someKinds() []kind {
	some := make([]kind, 1+g.IntN(3))
	for i := range some {
		some[i] = pick(g, kinds...)
	}
	return some
}

// statement returns a query, and whether it orders its rows.
func (g *generator) statement() (sql string, ordered bool) {
	g.names = 0
	defer func(tables []table) { g.tables = tables }(g.tables)
	if g.oneIn(6) {
		with, kinds := g.newName("w"), g.someKinds()
		body, _ := g.query(kinds, 1)
		sql = "with " + with + g.declare(kinds) + " as (" + body + ") "
		g.tables = append(slices.Clip(g.tables), table{with, columnsOf(kinds)})
	}
	body, ordered := g.query(g.someKinds(), 2)
	return sql + body, ordered
}

// columnsOf returns the columns of a subquery under the names that [generator.declare] gives them.
func columnsOf(kinds []kind) (columns []term) {
	for i, k := range kinds {
		columns = append(columns, term{"c" + strconv.Itoa(i), k})
	}
	return columns
}

func (g *generator) declare(kinds []kind) string { return " (" + joined(columnsOf(kinds)) + ")" }

func joined(terms []term) string {
	var texts []string
	for _, t := range terms {
		texts = append(texts, t.sql)
	}
	return strings.Join(texts, ", ")
}

// query returns one with columns of the given kinds. If it has ORDER BY, that leaves ties only between equal rows.
func (g *generator) query(kinds []kind, depth int) (sql string, ordered bool) {
	sql = g.selection(kinds, depth)
	for depth > 0 && g.oneIn(7) {
		sql += pick(g, " union all ", " union all ", " union ", " except ", " intersect ") + g.selection(kinds, depth-1)
	}
	if !g.oneIn(3) {
		return sql, false
	}
	var keys []string
	for _, place := range g.Perm(len(kinds)) {
		keys = append(keys, strconv.Itoa(place+1)+g.direction())
	}
	return sql + " order by " + strings.Join(keys, ", ") + pick(g, "", "", " limit 3", " limit 5 offset 2", " offset 1", " limit 0"), true
}

func (g *generator) direction() string {
	return pick(g, "", "", " desc", " desc", " nulls first", " desc nulls last")
}

func (g *generator) selection(kinds []kind, depth int) string {
	from, terms := g.from(depth)
	rest := " from " + from
	if g.oneIn(2) {
		rest += " where " + g.where(terms, depth)
	}
	if g.oneIn(3) {
		var clauses string
		clauses, terms = g.grouping(terms, kinds)
		rest += clauses
	}
	var items []string
	for _, k := range kinds {
		item := g.expr(k, terms, g.IntN(3))
		if g.oneIn(7) {
			item = g.windowFunction(k, terms)
		}
		if g.oneIn(3) {
			item += pick(g, " as ", " ") + g.newName("x")
		}
		items = append(items, item)
	}
	return "select " + pick(g, "", "", "", "", "distinct ") + strings.Join(items, ", ") + rest
}

func (g *generator) where(terms []term, depth int) string {
	condition := g.condition(terms)
	if depth > 0 && g.oneIn(3) {
		k := pick(g, kinds...)
		sub, _ := g.query([]kind{k}, depth-1)
		x := g.leaf(k, terms)
		condition = pick(g, x+" in ("+sub+")", x+" in ("+sub+")", x+" not in ("+sub+")", x+" < any ("+sub+")", x+" >= all ("+sub+")", "exists ("+sub+")", "not exists ("+sub+")",
			x+" <= (select c0 from ("+sub+") u (c0) order by 1 limit 1)")
	}
	if depth > 0 && g.oneIn(8) {
		condition = g.correlated(terms)
	}
	if g.oneIn(3) {
		condition += pick(g, " and ", " and ", " or ") + g.condition(terms)
	}
	return condition
}

// correlated returns a condition with a subquery that uses the given terms.
func (g *generator) correlated(outer []term) string {
	from, inner := g.table(0)
	key, k := pick(g, inner...), pick(g, kinds...)
	rest := " from " + from + " where " + pick(g, key.sql+" = "+g.leaf(key.kind, outer), g.condition(slices.Concat(inner, outer)))
	x, value := g.leaf(k, outer), pick(g, inner...)
	return pick(g, "exists (select 1"+rest+")", "not exists (select *"+rest+")", x+pick(g, " in", " not in", " < all")+" (select "+g.leaf(k, inner)+rest+")",
		g.leaf(integer, outer)+" <= (select count("+value.sql+")"+rest+")", "(select max("+value.sql+"::text)"+rest+") > 'a'")
}

// grouping returns GROUP BY and HAVING, and the terms that may stand above them.
func (g *generator) grouping(rows []term, wanted []kind) (clauses string, terms []term) {
	for range g.IntN(3) {
		key := pick(g, rows...)
		if g.oneIn(3) { // a bare constant would be a position
			key.sql = "coalesce(" + key.sql + ", " + g.expr(key.kind, rows, 1) + ")"
		}
		terms = append(terms, key)
	}
	if terms != nil {
		clauses = " group by " + joined(terms)
	}
	for _, k := range append(slices.Clip(wanted), integer) {
		terms = append(terms, term{g.aggregate(pick(g, slices.Concat(aggregates[k], groupAggregates[k])...), rows, ""), k})
	}
	if g.oneIn(3) {
		clauses += " having " + g.condition(terms)
	}
	return clauses, terms
}

func (g *generator) aggregate(template string, rows []term, over string) string {
	isGrouped := slices.ContainsFunc(rows, func(t term) bool { return strings.Contains(t.sql, "(") })
	if !isGrouped && g.oneIn(5) { // FILTER takes no aggregates
		over = " filter (where " + g.condition(rows) + ")" + over
	}
	return strings.Replace(g.fill(template, "", rows, g.IntN(2)), "?", over, 1)
}

// windowFunction returns a call with OVER. One that tells peers apart is ordered by all the terms.
func (g *generator) windowFunction(k kind, terms []term) string {
	partition := pick(g, "", "partition by "+pick(g, terms...).sql)
	var keys []string
	for _, i := range g.Perm(len(terms)) {
		keys = append(keys, terms[i].sql+g.direction())
	}
	byOne, byAll := partition+" order by "+keys[0], partition+" order by "+strings.Join(keys, ", ")
	frame := pick(g, " rows between 1 preceding and 2 following", " rows 2 preceding", " rows between current row and unbounded following", " rows between 3 preceding and 2 preceding")
	switch {
	case k == integer && g.oneIn(2):
		return pick(g, "row_number() over ("+byAll+")", "rank() over ("+byOne+")", "dense_rank() over ("+byOne+")", "ntile(3) over ("+byAll+")")
	case g.oneIn(3):
		x := g.expr(k, terms, 1)
		return pick(g, "lag("+x+")", "lead("+x+", 2)", "lag("+x+", 1, "+g.leaf(k, nil)+")", "first_value("+x+")", "last_value("+x+")") + " over (" + byAll + ")"
	}
	return g.aggregate(pick(g, aggregates[k]...), terms, " over ("+pick(g, partition, byOne, byAll+frame)+")")
}

// from returns what follows FROM, and its columns.
func (g *generator) from(depth int) (sql string, terms []term) {
	sql, terms = g.table(depth)
	if g.oneIn(10) {
		return g.joinUsing()
	}
	for joins := pick(g, 0, 0, 0, 1, 1, 2); joins > 0 && depth > 0; joins-- {
		right, theirs := g.table(depth)
		key := pick(g, terms...)
		equal := key.sql + " = " + g.leaf(key.kind, theirs)
		terms = append(terms, theirs...)
		on := pick(g, equal, equal, equal+" and "+g.condition(terms), g.condition(terms))
		switch join := pick(g, " join ", " join ", " left join ", " left join ", " right join ", " cross join ", ", "); {
		case join == ", " && joins == 1, join == " cross join ":
			sql += join + right
		case join != ", ":
			sql += join + right + " on " + on
		default:
			sql += " full join " + right + " on " + pick(g, terms[:len(terms)-len(theirs)]...).sql + "::text = " + pick(g, theirs...).sql + "::text"
		}
	}
	return sql, terms
}

func (g *generator) joinUsing() (sql string, terms []term) {
	left, right := pick(g, g.tables[:3]...), pick(g, g.tables[:3]...)
	a, b, key := g.newName("a"), g.newName("a"), pick(g, left.columns...)
	sql = fmt.Sprintf("%s %s %s join %s %s using (%s)", left.name, a, pick(g, "inner", "left", "right", "full outer"), right.name, b, key.sql)
	return sql, slices.Concat([]term{key, key, key}, qualified(a, left.columns), qualified(b, right.columns))
}

func (g *generator) table(depth int) (sql string, terms []term) {
	alias := g.newName("a")
	switch kinds := g.someKinds(); {
	case depth > 0 && g.oneIn(4):
		sub, _ := g.query(kinds, depth-1)
		return "(" + sub + ") " + alias + g.declare(kinds), qualified(alias, columnsOf(kinds))
	case g.oneIn(15):
		var rows []string
		for range 1 + g.IntN(3) {
			var row []string
			for _, k := range kinds {
				row = append(row, g.leaf(k, nil))
			}
			rows = append(rows, "("+strings.Join(row, ", ")+")")
		}
		return "(values " + strings.Join(rows, ", ") + ") " + alias + g.declare(kinds), qualified(alias, columnsOf(kinds))
	}
	t := pick(g, g.tables...)
	return t.name + " " + alias, qualified(alias, t.columns)
}

func qualified(alias string, columns []term) (terms []term) {
	for _, c := range columns {
		terms = append(terms, term{alias + "." + c.sql, c.kind})
	}
	return terms
}
