package ast

import (
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

// Parse parses one statement, with or without its semicolon. The limits are those of package syntax.
func Parse(text string) (Statement, error) {
	return parse(text, func(p *parser) Node { return p.statement() })
}

// parser descends the grammar, and never goes back. On a fault it panics with a *sqlerr.Error, which parse recovers.
type parser struct {
	text string
	// token is the one in hand, and rest those after it, of which the last is the EOF.
	token lex.Token
	rest  []lex.Token

	operators, depth int
}

func parse(text string, rule func(*parser) Node) (node Node, err error) {
	tokens, err := scan(text)
	if err != nil {
		return nil, err
	}
	defer sqlerr.Recover(&err)
	p := &parser{text: text, rest: tokens}
	p.next()
	parsed := rule(p)
	for p.accept(";") {
	}
	if p.token.Kind != lex.EOF {
		panic(p.unexpected("the end of the statement"))
	}
	return parsed, nil
}

func scan(text string) (tokens []lex.Token, _ error) {
	if len(text) > syntax.MaxLength {
		return nil, sqlerr.New(sqlerr.OverLimit, "the statement is %d bytes long; the limit is %d", len(text), syntax.MaxLength)
	}
	for scanner := lex.NewSQLScanner(text); len(tokens) <= syntax.MaxTokens; {
		token, err := scanner.Next()
		if token.Kind == lex.QuotedName && token.Text == "" {
			err = sqlerr.At(token.Pos, sqlerr.Syntax, "a name in double quotes cannot be empty")
		}
		tokens = append(tokens, token)
		if err != nil || token.Kind == lex.EOF {
			return tokens, err
		}
	}
	return nil, sqlerr.At(tokens[syntax.MaxTokens].Pos, sqlerr.OverLimit, "the statement has more than %d tokens", syntax.MaxTokens)
}

// next returns the token in hand and moves on.
func (p *parser) next() lex.Token {
	taken := p.token
	p.token = p.rest[0]
	if len(p.rest) > 1 {
		p.rest = p.rest[1:]
	}
	return taken
}

// peek returns the token that lies ahead by the given distance.
func (p *parser) peek(ahead int) lex.Token {
	if ahead == 0 {
		return p.token
	}
	return p.rest[min(ahead, len(p.rest))-1]
}

func (p *parser) here() At { return At(p.token.Pos) }

// at reports whether the next tokens are the given words or symbols.
func (p *parser) at(words ...string) bool {
	for i, word := range words {
		if !p.peek(i).Is(word) {
			return false
		}
	}
	return true
}

// atAny reports whether the token in hand is one of the given words or symbols.
func (p *parser) atAny(words ...string) bool { return slices.ContainsFunc(words, p.token.Is) }

// accept takes the given words, if all of them come next.
func (p *parser) accept(words ...string) bool {
	if !p.at(words...) {
		return false
	}
	for range words {
		p.next()
	}
	return true
}

func (p *parser) expect(words ...string) {
	for _, word := range words {
		if !p.accept(word) {
			panic(p.unexpected(`"` + strings.ToUpper(word) + `"`))
		}
	}
}

// word takes the token in hand, and returns it in lower case.
func (p *parser) word() string { return Fold(p.next().Text) }

// list = item {"," item}
func list[T any](p *parser, item func() T) (items []T) {
	for more := true; more; more = p.accept(",") {
		items = append(items, item())
	}
	return items
}

// enclosed = "(" list ")"
func enclosed[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := list(p, item)
	p.closeList()
	return items
}

func (p *parser) closeList() {
	if !p.accept(")") {
		panic(p.unexpected(`"," or ")"`))
	}
}

func (p *parser) enter() {
	p.depth++
	if p.depth > syntax.MaxNesting {
		panic(sqlerr.At(p.token.Pos, sqlerr.NestedTooDeeply, "the statement is nested more than %d deep", syntax.MaxNesting))
	}
}

func (p *parser) leave() { p.depth-- }

// operator counts the operator in hand, since a chain of them deepens the tree, and returns its place.
func (p *parser) operator() At {
	p.operators++
	if p.operators > syntax.MaxOperators {
		panic(sqlerr.At(p.token.Pos, sqlerr.OverLimit, "the statement has more than %d operators", syntax.MaxOperators))
	}
	return p.here()
}

func (p *parser) unexpected(wanted string) *sqlerr.Error {
	const mostShown = 40
	t := p.token
	if t.Kind == lex.EOF {
		return sqlerr.At(t.Pos, sqlerr.Syntax, "syntax error at the end of the statement: expected %s", wanted)
	}
	return sqlerr.At(t.Pos, sqlerr.Syntax, "syntax error at %.*q: expected %s", mostShown, p.text[t.Pos:t.End], wanted)
}

// refuse fails if the given words come next. They are PostgreSQL's, but the tree has no place for what they start.
func (p *parser) refuse(words ...string) {
	if p.at(words...) {
		panic(Unsupported(p.here(), strings.ToUpper(strings.Join(words, " "))))
	}
}

// Unsupported returns the error for a feature of PostgreSQL that arrayd lacks.
func Unsupported(at Node, what string) *sqlerr.Error {
	return sqlerr.At(at.Pos(), sqlerr.Unsupported, "%s is not supported", what)
}
