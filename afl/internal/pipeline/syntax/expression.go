package syntax

import (
	"math"
	"strconv"
	"strings"

	"arrayd/array"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

// precedence says how tightly an operator binds.
type precedence int

const (
	precArgument precedence = iota
	precOr
	precAnd
	precNot
	precIs
	precComparison
	precBetween
	precConcatenation
	precSum
	precProduct
	precPower
	precSign
	precPostfix
	precPrimary
)

var infixPrecedence = map[string]precedence{
	"or": precOr, "and": precAnd,
	"is": precIs, "is not": precIs, "is distinct from": precIs, "is not distinct from": precIs,
	"=": precComparison, "<>": precComparison,
	"<": precComparison, "<=": precComparison, ">": precComparison, ">=": precComparison,
	"between": precBetween, "in": precBetween, "like": precBetween, "ilike": precBetween,
	"not between": precBetween, "not in": precBetween, "not like": precBetween, "not ilike": precBetween,
	"||": precConcatenation,
	"+":  precSum, "-": precSum,
	"*": precProduct, "/": precProduct, "%": precProduct,
	"^": precPower,
}

// expression = prefixed {infix}
//
// It takes the operators that bind at least as tightly as loosest.
func (p *parser) expression(loosest precedence) Node {
	x := p.prefixed()
	for p.token.Kind == lex.Name || p.token.Kind == lex.Symbol {
		op := strings.ToLower(p.token.Text)
		if op == "!=" {
			op = "<>"
		} else if op == "not" && p.ahead.Kind == lex.Name {
			op += " " + strings.ToLower(p.ahead.Text)
		}
		if infixPrecedence[op] < loosest {
			break
		}
		x = p.infix(x, op)
	}
	return x
}

// infix = operator expression | ["not"] "between" expression "and" expression | ["not"] "in" row
// | ["not"] ("like" | "ilike") expression ["escape" expression] | is
func (p *parser) infix(x Node, op string) Node {
	at, tighter := p.operator(), infixPrecedence[op]+1
	word, negated := strings.CutPrefix(op, "not ")
	if negated {
		p.next()
	}
	switch word {
	case "is":
		return p.is(x, at)
	case "in":
		return &In{X: x, Items: p.row(func() Node { return p.expression(precOr) }).Items, Not: negated, At: at}
	case "between":
		low := p.expression(tighter)
		p.expect("and")
		return &Between{X: x, Low: low, High: p.expression(tighter), Not: negated, At: at}
	}
	y := p.expression(tighter)
	if (word == "like" || word == "ilike") && p.token.Is("escape") {
		y = &Call{Name: "like_escape", At: p.next().Pos, Args: []Node{y, p.expression(tighter)}}
	}
	return &Binary{Op: op, X: x, Y: y, At: at}
}

// is = "is" ["not"] ("true" | "false" | "null" | "distinct" "from" expression)
func (p *parser) is(x Node, at int) Node {
	op, negated := "is", p.accept("not")
	if negated {
		op += " not"
	}
	switch {
	case p.accept("distinct"):
		p.expect("from")
		return &Binary{Op: op + " distinct from", X: x, Y: p.expression(precIs + 1), At: at}
	case p.token.Is("true") || p.token.Is("false"):
		return &Binary{Op: op, X: x, Y: p.primary(), At: at}
	case p.accept("null"): // after in (...) or is true, which no postfix operator can take
		return &IsNull{X: x, Not: negated, At: at}
	}
	panic(p.unexpected(`"null", "true", "false" or "distinct from"`))
}

// operator takes an operator's token and returns its offset.
func (p *parser) operator() int {
	p.operators++
	if p.operators > MaxOperators {
		panic(sqlerr.At(p.token.Pos, sqlerr.OverLimit, "the statement has more than %d operators", MaxOperators))
	}
	return p.next().Pos
}

// prefixed = "not" expression | ("-" | "+") prefixed | postfixed
func (p *parser) prefixed() Node {
	p.enter()
	defer p.leave()
	t := p.token
	switch {
	case p.accept("not"):
		return &Unary{Op: "not", X: p.expression(precNot), At: t.Pos}
	case p.accept("-") || p.accept("+"):
		return &Unary{Op: t.Text, X: p.prefixed(), At: t.Pos}
	}
	return p.postfixed()
}

func (p *parser) enter() {
	p.depth++
	if p.depth > MaxNesting {
		panic(sqlerr.At(p.token.Pos, sqlerr.NestedTooDeeply, "the statement is nested more than %d deep", MaxNesting))
	}
}

func (p *parser) leave() { p.depth-- }

// postfixed = primary {"is" ["not"] "null" | "::" type}
func (p *parser) postfixed() Node {
	x := p.primary()
	for {
		switch {
		case p.token.Is("is") && (p.ahead.Is("null") || p.ahead.Is("not") && p.third().Is("null")):
			x = &IsNull{X: x, At: p.operator(), Not: p.accept("not")}
			p.expect("null")
		case p.token.Is("::"):
			x = &Cast{X: x, At: p.operator(), Type: p.postgresType()}
		default:
			return x
		}
	}
}

// postgresType = word ["precision" | "varying"] ["(" integer {"," integer} ")"]
// [("with" | "without") "time" "zone"] ["[" "]"]
func (p *parser) postgresType() string {
	name := p.expectKind(lex.Name, "a type after ::")
	if p.accept("precision") {
		name += " precision"
	} else if p.accept("varying") {
		name += " varying"
	}
	if p.token.Is("(") {
		for more := true; more; more = p.token.Is(",") {
			name += p.next().Text + p.expectKind(lex.Integer, "a number")
		}
		p.closeList()
		name += ")"
	}
	if p.token.Is("with") || p.token.Is("without") {
		name += " " + p.next().Text + " time zone"
		p.expect("time")
		p.expect("zone")
	}
	if p.token.Is("[") && p.ahead.Is("]") {
		name += p.next().Text + p.next().Text
	}
	return strings.ToLower(name)
}

// primary = literal | parameter | case | "interval" string | call | name ["@" primary] | "(" argument {"," argument} ")"
func (p *parser) primary() Node {
	t := p.token
	if value, ok := literalValue(t); ok {
		return &Literal{Value: value, At: p.next().Pos}
	}
	switch {
	case t.Kind == lex.Param:
		number, err := strconv.Atoi(t.Text[1:])
		if err != nil || number > MaxParams {
			panic(sqlerr.At(t.Pos, sqlerr.NoSuchParameter, "there is no parameter %.40s: the highest is $%d", t.Text, MaxParams))
		}
		return &Param{Number: number, At: p.next().Pos}
	case t.Is("("):
		return p.parenthesised()
	case t.Is("array") && p.ahead.Is("["):
		panic(sqlerr.At(t.Pos, sqlerr.Unsupported, "AFL has no list values such as ARRAY[...]").
			WithHint("Write x in (a, b), or pass a list as a parameter: x in ($1)."))
	case p.atCase():
		return p.caseExpression()
	case t.Is("interval") && p.ahead.Kind == lex.String:
		return &Cast{At: p.next().Pos, X: p.primary(), Type: "interval"}
	case isName(t) && p.ahead.Is("("):
		return p.call()
	case isName(t) && p.ahead.Is("@"):
		p.enter()
		defer p.leave()
		p.next()
		p.next()
		return &Version{Array: t.Text, Version: p.primary(), At: t.Pos}
	}
	return p.qualifiedName("an expression")
}

func (p *parser) parenthesised() Node {
	list := &List{At: p.next().Pos}
	for more := true; more; more = p.accept(",") {
		list.Items = append(list.Items, p.argument())
	}
	p.closeList()
	if len(list.Items) == 1 {
		return list.Items[0]
	}
	return list
}

func literalValue(t lex.Token) (array.Value, bool) {
	switch {
	case t.Kind == lex.String:
		return array.Value{Type: array.String, Text: t.Text}, true
	case t.Kind == lex.Integer:
		n, err := strconv.ParseUint(t.Text, 10, 64)
		if err != nil {
			panic(sqlerr.At(t.Pos, sqlerr.OutOfRange, "the integer %.40s is out of range for int64 and uint64", t.Text))
		}
		if n > math.MaxInt64 {
			return array.Value{Type: array.Uint64, Int: int64(n)}, true
		}
		return array.Value{Type: array.Int64, Int: int64(n)}, true
	case t.Kind == lex.Real:
		f, err := strconv.ParseFloat(t.Text, 64)
		if err != nil {
			panic(sqlerr.At(t.Pos, sqlerr.OutOfRange, "the number %.40s is out of range for double", t.Text))
		}
		return array.Value{Type: array.Double, Float: f}, true
	case t.Kind != lex.Name:
		return array.Value{}, false
	case t.Is("null"):
		return array.Value{Null: 1}, true
	case t.Is("true"):
		return array.Value{Type: array.Bool, Int: 1}, true
	case t.Is("false"):
		return array.Value{Type: array.Bool}, true
	case t.Text == "inf":
		return array.Value{Type: array.Double, Float: math.Inf(1)}, true
	case t.Text == "nan" || t.Text == "NaN":
		return array.Value{Type: array.Double, Float: math.NaN()}, true
	}
	return array.Value{}, false
}
