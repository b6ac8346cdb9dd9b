package ast

import "arrayd/internal/lex"

// beforeQuery reports whether the token after the one in hand starts a query.
func (p *parser) beforeQuery() bool {
	t := p.peek(1)
	return t.Is("select") || t.Is("with") || t.Is("table") || t.Is("values") && p.peek(2).Is("(")
}

// query = ["with" ["recursive"] common {"," common}] term ...
func (p *parser) query() *Query {
	p.enter()
	defer p.leave()
	q := &Query{At: p.here()}
	if p.accept("with") {
		q.Recursive = p.accept("recursive")
		q.With = list(p, p.commonTable)
	}
	return p.restOfQuery(q, p.term())
}

// restOfQuery = {("union" | "except" | "intersect") ["all" | "distinct"] term} [orderBy] limits
func (p *parser) restOfQuery(q *Query, first Node) *Query {
	q.Body = p.intersections(first)
	for p.atAny("union", "except") {
		op := p.setOp(q.Body)
		op.Right = p.intersections(p.term())
		q.Body = op
	}
	q.OrderBy = p.orderBy()
	p.limits(q)
	if p.at("for") {
		panic(Unsupported(p.here(), "FOR UPDATE or FOR SHARE"))
	}
	return q
}

// continuesQuery reports whether a query in parentheses, which has just ended, is only the start of a longer one.
func (p *parser) continuesQuery() bool {
	return p.atAny("union", "except", "intersect", "order", "limit", "offset", "fetch")
}

func (p *parser) intersections(body Node) Node {
	for p.at("intersect") {
		op := p.setOp(body)
		op.Right = p.term()
		body = op
	}
	return body
}

func (p *parser) setOp(left Node) *SetOp {
	op := &SetOp{Left: left, At: p.operator(), Op: p.word()}
	op.All = !p.accept("distinct") && p.accept("all")
	return op
}

// common = name [names] "as" [["not"] "materialized"] "(" query ")"
func (p *parser) commonTable() *CommonTable {
	c := &CommonTable{Alias: Alias{Name: p.name("a name for the query"), Columns: p.columnNames()}}
	p.expect("as")
	_ = p.accept("materialized") || p.accept("not", "materialized")
	for _, verb := range []string{"insert", "update", "delete"} {
		if p.at("(", verb) {
			panic(Unsupported(p.here(), "a statement that writes, inside WITH,"))
		}
	}
	c.Query = p.enclosedQuery()
	return c
}

func (p *parser) enclosedQuery() *Query {
	p.expect("(")
	q := p.query()
	p.expect(")")
	return q
}

// term = select | "values" row {"," row} | "table" table | "(" query ")"
func (p *parser) term() Node {
	at := p.here()
	switch {
	case p.accept("select"):
		return p.selection(at)
	case p.accept("values"):
		return &Values{At: at, Rows: list(p, func() *Row { return &Row{At: p.here(), Items: enclosed(p, p.expr)} })}
	case p.accept("table"):
		return &Select{Items: []Item{{X: &Star{At: at}}}, From: []Table{p.tableName()}, At: at}
	case p.at("("):
		return p.enclosedQuery()
	}
	panic(p.unexpected(`"SELECT"`))
}

// select = "select" ["all" | "distinct" ["on" "(" expressions ")"]] item {"," item} ["from" table {"," table}]
// ["where" expression] ["group" "by" expressions] ["having" expression] ["window" name "as" window {"," ...}]
func (p *parser) selection(at At) *Select {
	s := &Select{At: at}
	s.Distinct = !p.accept("all") && p.accept("distinct")
	if s.Distinct && p.accept("on") {
		s.DistinctOn = enclosed(p, p.expr)
	}
	if p.at("from") {
		panic(Unsupported(at, "a SELECT without columns"))
	}
	s.Items = list(p, p.item)
	if p.at("into") {
		panic(Unsupported(p.here(), "SELECT INTO").WithHint("Write CREATE TABLE ... AS SELECT."))
	}
	if p.accept("from") {
		s.From = list(p, p.table)
	}
	if p.accept("where") {
		s.Where = p.expr()
	}
	if p.accept("group", "by") {
		_ = p.accept("all") || p.accept("distinct") // which differ only for grouping sets
		s.GroupBy = list(p, p.groupKey)
	}
	if p.accept("having") {
		s.Having = p.expr()
	}
	if p.accept("window") {
		s.Windows = list(p, p.namedWindow)
	}
	return s
}

// item = "*" | expression [["as"] name]
func (p *parser) item() Item {
	if at := p.here(); p.accept("*") {
		return Item{X: &Star{At: at}}
	}
	item := Item{X: p.expr()}
	if p.accept("as") || isName(p.token) {
		item.Alias = p.label("a name after AS")
	}
	return item
}

func (p *parser) groupKey() Expr {
	p.refuse("grouping", "sets")
	switch {
	case p.at("rollup", "("), p.at("cube", "("):
		p.refuse(p.token.Text)
	case p.at("(", ")"):
		panic(Unsupported(p.here(), "GROUP BY ()"))
	}
	return p.expr()
}

// orderBy = ["order" "by" key {"," key}]
// key = expression ["asc" | "desc"] ["nulls" ("first" | "last")]
func (p *parser) orderBy() []SortKey {
	if !p.accept("order", "by") {
		return nil
	}
	return list(p, func() SortKey {
		key := SortKey{X: p.expr()}
		if p.at("using") {
			panic(Unsupported(p.here(), "ORDER BY ... USING"))
		}
		key.Descending = !p.accept("asc") && p.accept("desc")
		key.NullsFirst = p.accept("nulls", "first") || !p.accept("nulls", "last") && key.Descending
		return key
	})
}

// limits = {"limit" (expression | "all") | "offset" expression ["rows"] | "fetch" ("first" | "next") [count] "rows" "only"}
func (p *parser) limits(q *Query) {
	for {
		switch at := p.here(); {
		case q.Limit == nil && p.accept("limit", "all"):
			q.Limit = &Literal{Kind: Null, At: at}
		case q.Limit == nil && p.accept("limit"):
			q.Limit = p.expr()
		case q.Offset == nil && p.accept("offset"):
			q.Offset = p.expr()
			p.acceptRows()
		case q.Limit == nil && (p.accept("fetch", "first") || p.accept("fetch", "next")):
			q.Limit = &Literal{Kind: Integer, Text: "1", At: at}
			if !p.acceptRows() {
				q.Limit = p.expression(precSign)
				p.acceptRows()
			}
			p.refuse("with", "ties")
			p.expect("only")
		default:
			return
		}
	}
}

func (p *parser) acceptRows() bool { return p.accept("row") || p.accept("rows") }

// table = source {join source [condition]}
func (p *parser) table() Table { return p.joins(p.source()) }

// join = "cross" "join" | ["natural"] ["inner" | ("left" | "right" | "full") ["outer"]] "join"
// condition = "on" expression | "using" names
func (p *parser) joins(left Table) Table {
	p.enter()
	defer p.leave()
	for p.atJoin() {
		j := &Join{Kind: "inner", Left: left, At: p.operator()}
		cross := p.accept("cross")
		j.Natural = !cross && p.accept("natural")
		if !cross && !p.accept("inner") && p.atAny("left", "right", "full") {
			j.Kind = p.word()
			p.accept("outer")
		}
		p.expect("join")
		j.Right = p.source()
		if !cross && !j.Natural {
			j.Right = p.joins(j.Right) // as in a JOIN b JOIN c ON ... ON ...
			p.joinCondition(j)
		}
		left = j
	}
	return left
}

func (p *parser) atJoin() bool {
	return p.atAny("join", "cross", "natural", "inner", "full") || p.atAny("left", "right") && (p.peek(1).Is("join") || p.peek(1).Is("outer"))
}

func (p *parser) joinCondition(j *Join) {
	switch {
	case p.accept("on"):
		j.On = p.expr()
	case p.at("using", "("):
		p.next()
		j.Using = p.columnNames()
	default:
		panic(p.unexpected(`"ON" or "USING"`))
	}
}

// source = ["lateral"] (["only"] name | call ["with" "ordinality"] | "(" query ")" | "(" table ")") alias
func (p *parser) source() Table {
	p.enter()
	defer p.leave()
	at := p.here()
	lateral := p.accept("lateral")
	if p.at("(") {
		return p.enclosedSource(lateral)
	}
	p.refuse("rows", "from")
	p.accept("only") // no table inherits from another
	t := p.tableName()
	if p.at("(") {
		return &TableFunction{Call: p.call(t.Schema, t.Name, t.At), Ordinality: p.accept("with", "ordinality"), Alias: p.alias(), At: at}
	}
	t.Alias = p.alias()
	p.refuse("tablesample")
	return t
}

// enclosedSource parses a query or a join in parentheses. Which it is may show only after further parentheses.
func (p *parser) enclosedSource(lateral bool) Table {
	at := p.here()
	if p.beforeQuery() {
		return &Subquery{Query: p.enclosedQuery(), Lateral: lateral, Alias: p.alias(), At: at}
	}
	p.expect("(")
	inner := p.table()
	if s, ok := inner.(*Subquery); ok && s.Alias.Name.Text == "" {
		q := p.restOfQuery(&Query{At: s.At}, s.Query)
		p.expect(")")
		return &Subquery{Query: q, Lateral: lateral, Alias: p.alias(), At: at}
	}
	j, ok := inner.(*Join)
	if !ok || j.Alias.Name.Text != "" {
		panic(p.unexpected(`"JOIN"`))
	}
	p.expect(")")
	j.Alias = p.alias()
	return j
}

// alias = [["as"] name [names]]
func (p *parser) alias() Alias {
	if !p.accept("as") && (!isName(p.token) || p.token.Kind == lex.Name && p.atJoin()) {
		return Alias{}
	}
	return Alias{Name: p.name("a name for the table"), Columns: p.columnNames()}
}
