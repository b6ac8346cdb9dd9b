package ast

import (
	"strconv"
	"strings"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

// precedence says how tightly an operator binds. The levels are PostgreSQL's.
type precedence int

const (
	precNone precedence = iota
	precOr
	precAnd
	precNot
	precIs
	precComparison
	precPattern // BETWEEN, IN, LIKE, ILIKE and SIMILAR TO
	precOther   // any operator that has no level of its own, such as || and ~
	precSum
	precProduct
	precPower
	precZone
	precCollate
	precSign
)

var infixPrecedence = map[string]precedence{
	"or": precOr, "and": precAnd, "is": precIs, "isnull": precIs, "notnull": precIs,
	"=": precComparison, "<>": precComparison, "!=": precComparison,
	"<": precComparison, "<=": precComparison, ">": precComparison, ">=": precComparison,
	"between": precPattern, "in": precPattern, "like": precPattern, "ilike": precPattern, "similar": precPattern,
	"+": precSum, "-": precSum, "*": precProduct, "/": precProduct, "%": precProduct, "^": precPower, "collate": precCollate,
}

// infixLevel returns the precedence of the token in hand as an infix or postfix operator.
func (p *parser) infixLevel() precedence {
	t := p.token
	if t.Is("not") {
		t = p.peek(1)
	}
	level := infixPrecedence[Fold(t.Text)]
	switch {
	case t.Kind != lex.Name && t.Kind != lex.Symbol, p.at("not") && level != precPattern:
		return precNone
	case p.at("at", "time", "zone"):
		return precZone
	case level == precNone && p.atOperator():
		return precOther
	}
	return level
}

func (p *parser) atOperator() bool {
	return p.token.Kind == lex.Symbol && strings.ContainsAny(p.token.Text, "+-*/<>=~!@#%^&|`?") || p.at("operator", "(")
}

func (p *parser) expr() Expr { return p.expression(precOr) }

// expression = prefixed {infix}
//
// It takes the operators that bind at least as tightly as loosest.
func (p *parser) expression(loosest precedence) Expr {
	p.enter()
	defer p.leave()
	x, previous := p.prefixed(), precNone
	for level := p.infixLevel(); level >= loosest; previous, level = level, p.infixLevel() {
		if level == precComparison && previous == level {
			panic(p.unexpected("AND or OR between two comparisons"))
		}
		x = p.infix(x, level)
	}
	return x
}

// infix parses an operator of the given level, and whatever it takes after x.
func (p *parser) infix(x Expr, level precedence) Expr {
	at := p.operator()
	switch level {
	case precOr, precAnd:
		return &Binary{X: x, Op: p.word(), Y: p.expression(level + 1), At: at}
	case precIs:
		return p.test(x, at)
	case precPattern:
		return p.pattern(x, at)
	case precZone:
		p.expect("at", "time", "zone")
		return &Call{Name: "timezone", Args: []Expr{p.expression(level + 1), x}, At: at}
	case precCollate:
		p.next()
		name := p.label("a collation")
		for p.accept(".") {
			name = p.label("a collation")
		}
		return &Collate{X: x, Collation: name.Folded(), At: at}
	}
	return p.rightSide(x, p.symbol(), level, at)
}

// symbol = sign | "operator" "(" {name "."} sign ")"
func (p *parser) symbol() string {
	spelledOut := p.accept("operator", "(")
	for spelledOut && p.peek(1).Is(".") {
		p.name("a schema")
		p.next()
	}
	if p.token.Kind != lex.Symbol || !p.atOperator() {
		panic(p.unexpected("an operator"))
	}
	symbol := p.next().Text
	if spelledOut {
		p.expect(")")
	}
	if symbol == "!=" {
		return "<>"
	}
	return symbol
}

// rightSide = expression | ("any" | "some" | "all") "(" (query | expression) ")"
func (p *parser) rightSide(x Expr, op string, level precedence, at At) Expr {
	if !p.atAny("any", "some", "all") {
		return &Binary{Op: op, X: x, Y: p.expression(level + 1), At: at}
	}
	return &Quantified{Op: op, X: x, All: p.word() == "all", Set: p.parenthesised(), At: at}
}

// test = "isnull" | "notnull" | "is" ["not"] ("null" | "unknown" | "true" | "false" | "distinct" "from" expression)
func (p *parser) test(x Expr, at At) Expr {
	test := &Binary{Op: "is", X: x, Y: &Literal{Kind: Null, At: at}, At: at}
	word := p.word()
	if word == "notnull" || word == "is" && p.accept("not") {
		test.Op = "is not"
	}
	switch {
	case word != "is", p.accept("null"), p.accept("unknown"):
	case p.atAny("true", "false"):
		test.Y = &Literal{Kind: Bool, Text: p.word(), At: at}
	case p.accept("distinct", "from"):
		test.Op, test.Y = test.Op+" distinct from", p.expression(precIs+1)
	default:
		panic(p.unexpected("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM"))
	}
	return test
}

// pattern = ["not"] (between | in | ("like" | "ilike" | "similar" "to") rightSide ["escape" expression])
// between = "between" ["symmetric"] expression "and" expression
func (p *parser) pattern(x Expr, at At) Expr {
	not := p.accept("not")
	op := p.word()
	switch op {
	case "between":
		b := &Between{X: x, Not: not, Symmetric: !p.accept("asymmetric") && p.accept("symmetric"), Low: p.expression(precOther), At: at}
		p.expect("and")
		b.High = p.expression(precOther)
		return b
	case "in":
		return p.in(x, not, at)
	case "similar":
		p.expect("to")
		op += " to"
	}
	if not {
		op = "not " + op
	}
	match := p.rightSide(x, op, precPattern, at)
	if b, ok := match.(*Binary); ok && p.accept("escape") {
		b.Y = &Call{Name: "like_escape", Args: []Expr{b.Y, p.expression(precOther)}, At: at}
	}
	return match
}

// in = "in" "(" (query | expression {"," expression}) ")"
func (p *parser) in(x Expr, not bool, at At) Expr {
	items := p.queryOrList()
	sublink, ok := items[0].(*Sublink)
	switch {
	case !ok || sublink.Kind != "" || len(items) > 1:
		return &In{X: x, Items: items, Not: not, At: at}
	case not:
		return &Quantified{Op: "<>", All: true, X: x, Set: sublink, At: at}
	}
	return &Quantified{Op: "=", X: x, Set: sublink, At: at}
}

// prefixed = "not" expression | symbol expression | postfixed
func (p *parser) prefixed() Expr {
	at := p.here()
	switch {
	case p.accept("not"):
		return &Unary{Op: "not", X: p.expression(precNot), At: at}
	case p.atAny("-", "+"):
		sign := &Unary{Op: p.word(), X: p.expression(precSign), At: at}
		if n, ok := sign.X.(*Literal); ok && sign.Op == "-" && (n.Kind == Integer || n.Kind == Decimal) && n.Text[0] != '-' {
			return &Literal{Kind: n.Kind, Text: "-" + n.Text, At: at}
		}
		return sign
	case p.infixLevel() == precOther:
		return &Unary{Op: p.symbol(), X: p.expression(precOther + 1), At: at}
	}
	return p.postfixed()
}

// postfixed = primary {"::" type | "[" subscript "]" | "." (name | "*")}
func (p *parser) postfixed() Expr {
	x := p.primary()
	p.refuse("overlaps")
	for p.atAny("::", "[", ".") {
		switch at, symbol := p.operator(), p.word(); {
		case symbol == "::":
			x = &Cast{X: x, Type: p.typeName(), At: at}
		case symbol == "[":
			x = p.subscript(x, at)
		case p.accept("*"):
			x = &Field{X: x, At: at}
		default:
			x = &Field{X: x, Name: p.label("a name after the dot"), At: at}
		}
	}
	return x
}

// subscript = expression | [expression] ":" [expression]
func (p *parser) subscript(x Expr, at At) Expr {
	s := &Subscript{X: x, At: at}
	if !p.at(":") {
		s.Index = p.expr()
	}
	s.Slice = p.accept(":")
	if s.Slice && !p.at("]") {
		s.Upper = p.expr()
	}
	p.expect("]")
	return s
}

// primary = literal | parameter | parenthesised | case | array | special | type string | call | column
func (p *parser) primary() Expr {
	at := p.here()
	switch {
	case p.token.Kind == lex.Integer:
		return p.number(Integer)
	case p.token.Kind == lex.Real:
		return p.number(Decimal)
	case p.token.Kind == lex.String:
		return p.stringConstant()
	case p.token.Kind == lex.Param:
		return p.parameter()
	case p.atAny("true", "false"):
		return &Literal{Kind: Bool, Text: p.word(), At: at}
	case p.accept("null"):
		return &Literal{Kind: Null, At: at}
	case p.accept("default"):
		return &Literal{Kind: Default, At: at}
	case p.at("("):
		return p.parenthesised()
	case p.accept("case"):
		return p.cases(at)
	case p.at("array", "("), p.at("exists", "("):
		return &Sublink{Kind: p.word(), Query: p.enclosedQuery(), At: at}
	case p.accept("array"):
		return p.array(at)
	case p.atTypedLiteral():
		return p.typedLiteral()
	}
	if special := p.special(); special != nil {
		return special
	}
	qualifier, name := p.path("an expression")
	switch {
	case p.at("("):
		return p.call(qualifier, name, at)
	case p.accept(".", "*"):
		return &Star{Table: name, At: at}
	}
	return &Column{Table: qualifier, Name: name, At: at}
}

func (p *parser) parameter() Expr {
	t := p.next()
	number, err := strconv.Atoi(t.Text[1:])
	if err != nil || number < 1 || number > syntax.MaxParams {
		panic(sqlerr.At(t.Pos, sqlerr.NoSuchParameter, "there is no parameter %.40s: they run from $1 to $%d", t.Text, syntax.MaxParams))
	}
	return &Param{Number: number, At: At(t.Pos)}
}

func (p *parser) parenthesised() Expr {
	at := p.here()
	items := p.queryOrList()
	if len(items) == 1 {
		return items[0]
	}
	return &Row{Items: items, At: at}
}

// queryOrList = "(" (query | expression {"," expression}) ")"
//
// A query comes as one [*Sublink].
func (p *parser) queryOrList() []Expr {
	at := p.here()
	if p.beforeQuery() {
		return []Expr{&Sublink{Query: p.enclosedQuery(), At: at}}
	}
	p.expect("(")
	items := list(p, p.expr)
	if first, ok := items[0].(*Sublink); ok && first.Kind == "" && len(items) == 1 && p.continuesQuery() {
		items[0] = &Sublink{Query: p.restOfQuery(&Query{At: first.At}, first.Query), At: at}
	}
	p.closeList()
	return items
}

// case = "case" [expression] "when" expression "then" expression {"when" ...} ["else" expression] "end"
func (p *parser) cases(at At) Expr {
	c := &Case{At: at}
	if !p.at("when") {
		c.Operand = p.expr()
	}
	for more := true; more; more = p.at("when") {
		p.expect("when")
		test := p.expr()
		p.expect("then")
		c.Whens = append(c.Whens, When{Test: test, Then: p.expr()})
	}
	if p.accept("else") {
		c.Else = p.expr()
	}
	p.expect("end")
	return c
}

// array = "[" [(expression | array) {"," (expression | array)}] "]"
func (p *parser) array(at At) Expr {
	p.enter()
	defer p.leave()
	p.expect("[")
	a := &Array{At: at}
	if !p.at("]") {
		a.Items = list(p, func() Expr {
			if p.at("[") {
				return p.array(p.here())
			}
			return p.expr()
		})
	}
	p.expect("]")
	return a
}
