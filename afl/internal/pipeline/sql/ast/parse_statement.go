package ast

import (
	"strings"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/lex"
)

// statement = query | explain | create | insert | drop
func (p *parser) statement() Statement {
	at := p.here()
	switch {
	case p.accept("explain"):
		return p.explain(at)
	case p.accept("create"):
		return p.create(at)
	case p.accept("insert", "into"):
		return p.insert(at)
	case p.accept("drop", "table"):
		return p.dropTable(at)
	case p.atAny("drop", "alter"):
		panic(p.otherObject(at, p.word()))
	case p.atAny("update", "delete", "truncate", "merge"):
		panic(Unsupported(at, strings.ToUpper(p.word())).WithHint("AFL changes an array with insert, store and delete(A, condition)."))
	}
	return p.query()
}

// otherObject refuses a statement about the kind of object that the token in hand names.
func (p *parser) otherObject(at At, verb string) error {
	kind := p.word()
	err := Unsupported(at, strings.ToUpper(verb+" "+kind))
	if kind == "view" || kind == "materialized" {
		err.Hint = "Write " + strings.ToUpper(verb) + " CONTINUOUS VIEW. The server keeps such a view current."
	}
	return err
}

// explain = "explain" ("(" option {"," option} ")" | ["analyze"] ["verbose"]) statement
func (p *parser) explain(at At) Statement {
	e := &Explain{At: at}
	if p.at("(") && !p.beforeQuery() && !p.peek(1).Is("(") {
		enclosed(p, func() bool { return p.explainOption(e) })
	} else {
		e.Analyze = p.accept("analyze") || p.accept("analyse")
		p.accept("verbose")
	}
	p.refuse("explain")
	e.Statement = p.statement()
	return e
}

// option = name [value]
//
// The plan has one form, so the options that choose its details change nothing.
func (p *parser) explainOption(e *Explain) (on bool) {
	name, value := p.label("an option"), "on"
	if !p.atAny(",", ")") {
		value = p.word()
	}
	on = value == "on" || value == "true" || value == "1"
	switch option := name.Folded(); {
	case option == "analyze" || option == "analyse":
		e.Analyze = on
	case option == "format" && value == "text", explainDetails[option]:
	default:
		panic(Unsupported(name, "EXPLAIN ("+strings.ToUpper(option+" "+value)+")"))
	}
	return on
}

var explainDetails = wordSet("verbose costs settings buffers wal timing summary")

// create = "create" (["temp"] "table" | ["or" "replace"] "continuous") ...
func (p *parser) create(at At) Statement {
	orReplace := p.accept("or", "replace")
	if p.accept("continuous") {
		return p.createView(&CreateView{OrReplace: orReplace, At: at})
	}
	temporary := p.accept("temp") || p.accept("temporary")
	p.accept("unlogged")
	switch {
	case !p.accept("table"):
		panic(p.otherObject(at, "create"))
	case orReplace:
		panic(Unsupported(at, "CREATE OR REPLACE TABLE").WithHint("Write DROP TABLE IF EXISTS first."))
	}
	return p.createTable(&CreateTable{Temporary: temporary, At: at})
}

// createTable = ["if" "not" "exists"] table ("(" column {"," column} ")" | [names] "as" query)
func (p *parser) createTable(c *CreateTable) Statement {
	c.IfNotExists = p.accept("if", "not", "exists")
	c.Table = p.tableName()
	if p.at("(") && !p.peek(2).Is(",") && !p.peek(2).Is(")") {
		c.Columns = enclosed(p, p.columnDefinition)
		return c
	}
	c.Table.Alias.Columns = p.columnNames()
	p.expect("as")
	c.Query = p.query()
	if p.accept("with", "no", "data") {
		c.Query = &Query{Body: c.Query, Limit: &Literal{Kind: Integer, Text: "0", At: c.At}, At: c.Query.At}
	} else {
		p.accept("with", "data")
	}
	return c
}

// column = name type {"not" "null" | "null" | "default" expression}
func (p *parser) columnDefinition() ColumnDefinition {
	p.refuseConstraint()
	c := ColumnDefinition{Name: p.name("a column's name"), Type: p.typeName()}
	for {
		p.refuseConstraint()
		switch {
		case p.accept("not", "null"):
			c.NotNull = true
		case p.accept("default"):
			c.Default = p.expression(precOther)
		case !p.accept("null"):
			return c
		}
	}
}

func (p *parser) refuseConstraint() {
	p.refuse("primary", "key")
	p.refuse("foreign", "key")
	p.refuse("generated", "always")
	p.refuse("generated", "by")
	for _, word := range []string{"constraint", "unique", "check", "references", "collate", "like"} {
		p.refuse(word)
	}
}

// createView = ("view" | "transform") ["if" "not" "exists"] table [names] ["with" "(" option {"," option} ")"] "as" query
func (p *parser) createView(c *CreateView) Statement {
	if !p.atAny("view", "transform") {
		panic(p.unexpected(`"VIEW" or "TRANSFORM"`))
	}
	c.Kind = p.word()
	c.IfNotExists = p.accept("if", "not", "exists")
	c.Table = p.tableName()
	c.Table.Alias.Columns = p.columnNames()
	if c.Kind == "view" && p.accept("with") {
		c.Options = enclosed(p, p.viewOption)
	}
	p.expect("as")
	c.Query = p.query()
	return c
}

// option = name "=" (string | integer | name)
func (p *parser) viewOption() syntax.Keyword {
	name := p.label("an option's name")
	p.expect("=")
	option := syntax.Keyword{Name: Fold(name.Text), At: name.Pos()}
	if isName(p.token) {
		column := p.name("a column's name")
		option.Value = &syntax.Name{Name: column.Folded(), At: column.Pos()}
		return option
	}
	if p.token.Kind != lex.String && p.token.Kind != lex.Integer {
		panic(p.unexpected("a string, an integer or a column's name"))
	}
	option.Value = p.primary().(*Literal).Syntax()
	return option
}

// insert = "insert" "into" table [names] query
func (p *parser) insert(at At) Statement {
	i := &Insert{Table: p.tableName(), At: at}
	if !p.beforeQuery() && !p.peek(1).Is("(") {
		i.Columns = p.columnNames()
	}
	p.refuse("default", "values")
	i.Query = p.query()
	p.refuse("on", "conflict")
	p.refuse("returning")
	return i
}

// drop = "drop" "table" ["if" "exists"] table ["restrict" | "cascade"]
func (p *parser) dropTable(at At) Statement {
	d := &DropTable{IfExists: p.accept("if", "exists"), At: at}
	d.Table = p.tableName()
	if p.at(",") {
		panic(Unsupported(p.here(), "dropping several tables in one statement"))
	}
	_ = p.accept("restrict") || p.accept("cascade") // either way, a table that a view uses is not dropped
	return d
}

func (p *parser) tableName() *TableName {
	t := &TableName{At: p.here()}
	t.Schema, t.Name = p.path("a table's name")
	return t
}
