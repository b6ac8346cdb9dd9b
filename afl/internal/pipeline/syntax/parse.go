package syntax

import (
	"fmt"
	"strings"

	"arrayd/array"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

// The limits on one statement. They bound the memory and the stack of all that walks a tree.
const (
	// MaxLength is the most bytes.
	MaxLength = 16 << 20
	// MaxTokens is the most names, constants and symbols.
	MaxTokens = 1_000_000
	// MaxOperators is the most infix and postfix operators.
	MaxOperators = 50_000
	// MaxNesting is the greatest depth of calls, parentheses and prefix operators.
	MaxNesting = 1000
	// MaxParams is the highest parameter number, as in PostgreSQL.
	MaxParams = 65535
)

// Parse parses one statement, with or without its semicolon. The result is a [Call],
// a [Definition] or [Values].
func Parse(text string) (Node, error) { return parse(text, (*parser).statement) }

// ParseExpression parses text that a statement carries in a string, such as a predicate or a
// schema. It takes whatever may be an argument.
func ParseExpression(text string) (Node, error) { return parse(text, (*parser).argument) }

// parser descends the grammar with one token in hand and one ahead. On a fault it panics
// with a *sqlerr.Error, which parse recovers.
type parser struct {
	text         string
	scanner      *lex.Scanner
	token, ahead lex.Token

	tokens, operators, depth int
	inBrackets               bool
}

func parse(text string, rule func(*parser) Node) (_ Node, err error) {
	if len(text) > MaxLength {
		return nil, sqlerr.New(sqlerr.OverLimit, "the statement is %d bytes long; the limit is %d", len(text), MaxLength)
	}
	defer sqlerr.Recover(&err)
	p := &parser{text: text, scanner: lex.NewScanner(text)}
	p.next()
	p.next()
	node := rule(p)
	for p.accept(";") {
	}
	if p.token.Kind != lex.EOF {
		panic(p.unexpected("the end of the statement"))
	}
	return node, nil
}

// next returns the token in hand and moves on.
func (p *parser) next() lex.Token {
	ahead, err := p.scanner.Next()
	if err != nil {
		panic(err)
	}
	if ahead.Kind != lex.EOF {
		p.tokens++
	}
	if p.tokens > MaxTokens {
		panic(sqlerr.At(ahead.Pos, sqlerr.OverLimit, "the statement has more than %d tokens", MaxTokens))
	}
	taken := p.token
	p.token, p.ahead = p.ahead, ahead
	return taken
}

// third returns the token after the one ahead.
func (p *parser) third() lex.Token {
	scanner := *p.scanner
	third, _ := scanner.Next() // the parser meets any error itself
	return third
}

func (p *parser) accept(text string) bool {
	if !p.token.Is(text) {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		panic(p.unexpected(`"` + text + `"`))
	}
}

// expectKind takes a token of the given kind; what says what it is for.
func (p *parser) expectKind(kind lex.Kind, what string) string {
	if p.token.Kind != kind {
		panic(p.unexpected(what))
	}
	return p.next().Text
}

func isName(t lex.Token) bool {
	return t.Kind == lex.QuotedName && t.Text != "" || t.Kind == lex.Name && !lex.IsReserved(t.Text)
}

func (p *parser) name(what string) string {
	if !isName(p.token) {
		panic(p.unexpected(what))
	}
	return p.next().Text
}

// hints are for the tokens that people bring from other languages.
var hints = map[string]string{
	"==":   "Compare with a single =.",
	"&":    "Join conditions with and.",
	"|":    "Join conditions with or.",
	"!":    "Negate a condition with not.",
	"when": "If the operand of case starts with a sign, put it in parentheses.",
	"‘":    "Strings go in straight single quotes: 'text'.",
	"’":    "Strings go in straight single quotes: 'text'.",
}

func (p *parser) unexpected(wanted string) *sqlerr.Error {
	const mostShown = 40
	t := p.token
	if t.Kind == lex.EOF {
		err := sqlerr.At(t.Pos, sqlerr.Syntax, "syntax error at the end of the statement: expected %s", wanted)
		if p.inBrackets {
			err.Hint = `psql and JDBC cut a statement at a ; between dimensions. Write [i=0:9, j=0:9], or in psql \;`
		}
		return err
	}
	shown := fmt.Sprintf("%.*q", mostShown, p.text[t.Pos:t.End])
	err := sqlerr.At(t.Pos, sqlerr.Syntax, "syntax error at %s: expected %s", shown, wanted)
	if t.Kind == lex.Name || t.Kind == lex.Symbol {
		err.Hint = hints[strings.ToLower(t.Text)]
	}
	if err.Hint == "" && t.Kind == lex.Name && lex.IsReserved(t.Text) {
		err.Hint = t.Text + " is a reserved word. To use it as a name, put it in double quotes."
	}
	return err
}

// statement = call | create | dropArray | definition | values
func (p *parser) statement() Node {
	switch first := p.token; {
	case p.atDefinition():
		return p.definition()
	case first.Is("insert") && p.ahead.Is("into"):
		return p.values()
	case first.Is("create") && !p.ahead.Is("("):
		return p.create()
	case first.Is("drop") && p.ahead.Is("array"):
		return p.dropArray()
	case !isName(first):
		panic(p.unexpected("an operator, such as scan(A)").WithHint("The language is AFL. Try help()."))
	case p.ahead.Kind == lex.EOF || p.ahead.Is(";"):
		panic(sqlerr.At(first.Pos, sqlerr.Syntax, "a name alone is not a statement").
			WithHint("To read an array, write scan(" + lex.QuoteName(first.Text) + ")."))
	}
	return p.call()
}

// create = "create" ["temp"] "array" ["if" "not" "exists"] name (schema | name) {"distribution" name | "emptytag" "compression" string}
func (p *parser) create() Node {
	at := p.next().Pos
	temp := &Literal{Value: array.Value{Type: array.Bool}, At: p.token.Pos}
	if p.accept("temp") {
		temp.Value.Int = 1
	}
	p.expect("array")
	var keywords []Keyword
	if p.ifNotExists() {
		keywords = []Keyword{{Name: "if_not_exists", Value: trueAt(at), At: at}}
	}
	name := p.qualifiedName("the array's name")
	var schema Node
	if isName(p.token) {
		schema = p.qualifiedName("a schema")
	} else {
		schema = p.schema()
	}
	for {
		switch {
		case p.accept("distribution"):
			p.name("a distribution")
		case p.accept("emptytag"):
			p.expect("compression")
			p.expectKind(lex.String, "a compressor in quotes")
		default:
			return &Call{Name: "create_array", Args: []Node{name, schema, temp}, Keywords: keywords, At: at}
		}
	}
}

// dropArray = "drop" "array" ["if" "exists"] name
func (p *parser) dropArray() Node {
	call := &Call{Name: "remove", At: p.next().Pos}
	p.next()
	if p.ifExists() {
		call.Keywords = []Keyword{{Name: "if_exists", Value: trueAt(call.At), At: call.At}}
	}
	call.Args = []Node{p.plainName("the array's name")}
	return call
}

func trueAt(at int) Node { return &Literal{Value: array.Value{Type: array.Bool, Int: 1}, At: at} }

// ifExists takes those two words if they come next. Alone, if is a name.
func (p *parser) ifExists() bool {
	return p.token.Is("if") && p.ahead.Is("exists") && p.accept("if") && p.accept("exists")
}

// ifNotExists takes those three words if they come next.
func (p *parser) ifNotExists() bool {
	if !p.token.Is("if") || !p.ahead.Is("not") {
		return false
	}
	p.next()
	p.next()
	p.expect("exists")
	return true
}

// call = name "(" [argument {"," argument}] {"," name ":" argument} ")"
func (p *parser) call() Node {
	name := p.next()
	call := &Call{Name: strings.ToLower(name.Text), At: name.Pos}
	p.expect("(")
	if p.accept(")") {
		return call
	}
	given := map[string]bool{}
	for more := true; more; more = p.accept(",") {
		switch first := p.token; {
		case isName(first) && p.ahead.Is(":"):
			if given[first.Text] {
				panic(sqlerr.At(first.Pos, sqlerr.Syntax, "%s: the keyword %s is given twice", call.Name, first.Text))
			}
			given[first.Text] = true
			p.next()
			p.next()
			call.Keywords = append(call.Keywords, Keyword{Name: first.Text, Value: p.argument(), At: first.Pos})
		case len(call.Keywords) > 0:
			panic(p.unexpected("name: value, since keyword arguments come last"))
		default:
			call.Args = append(call.Args, p.argument())
		}
	}
	p.closeList()
	return call
}

func (p *parser) closeList() {
	if !p.accept(")") {
		panic(p.unexpected(`"," or ")"`))
	}
}

// argument = "*" | schema | expression ["as" name | "asc" | "desc"]
func (p *parser) argument() Node {
	switch {
	case p.token.Is("*"):
		return &Star{At: p.next().Pos}
	case p.token.Is("<") || p.token.Is("<>"):
		return p.schema()
	}
	x := p.expression(precOr)
	switch {
	case p.accept("as"):
		return &Alias{X: x, Name: p.name("a name after as"), At: x.Pos()}
	case p.accept("asc"):
		return &Ordered{X: x, At: x.Pos()}
	case p.accept("desc"):
		return &Ordered{X: x, Descending: true, At: x.Pos()}
	}
	return x
}

// qualifiedName = name ["." name]
func (p *parser) qualifiedName(what string) *Name {
	n := &Name{At: p.token.Pos, Quoted: p.token.Kind == lex.QuotedName}
	n.Name = p.name(what)
	if p.accept(".") {
		n.Qualifier, n.Quoted = n.Name, p.token.Kind == lex.QuotedName
		n.Name = p.name("a name after the dot")
	}
	return n
}
