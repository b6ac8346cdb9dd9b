package ast

import (
	"strings"

	"arrayd/internal/lex"
)

// reserved is the words that PostgreSQL takes for no table or column without quotes, less left and right.
var reserved = wordSet(`all analyse analyze and any array as asc asymmetric both case cast check collate column constraint create cross
	current_catalog current_date current_role current_time current_timestamp current_user default deferrable desc distinct do else end
	except false fetch for foreign from full grant group having ilike in initially inner intersect into is isnull join lateral leading
	like limit localtime localtimestamp natural not notnull null offset on only or order outer overlaps placing primary references
	returning select session_user similar some symmetric table tablesample then to trailing true union unique user using variadic
	when where window with`)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func isName(t lex.Token) bool {
	return t.Kind == lex.QuotedName || t.Kind == lex.Name && !reserved[Fold(t.Text)]
}

// name takes a word that is not reserved, or any in quotes. What says what the name is for.
func (p *parser) name(what string) Name {
	if p.token.Kind == lex.Name && !isName(p.token) {
		panic(p.unexpected(what).WithHint(strings.ToUpper(p.token.Text) + " is a reserved word. To use it as a name, put it in double quotes."))
	}
	return p.label(what)
}

// label takes a name in a place where a reserved word can mean nothing else, as after AS or a dot.
func (p *parser) label(what string) Name {
	if p.token.Kind != lex.Name && p.token.Kind != lex.QuotedName {
		panic(p.unexpected(what))
	}
	t := p.next()
	return Name{Text: t.Text, Quoted: t.Kind == lex.QuotedName, At: At(t.Pos)}
}

// path = name {"." label}
//
// It returns the last two names. Any before them are a database's or a schema's, and a server has one database.
func (p *parser) path(what string) (qualifier, name Name) {
	name = p.name(what)
	for p.at(".") && !p.peek(1).Is("*") {
		p.next()
		qualifier, name = name, p.label("a name after the dot")
	}
	return qualifier, name
}

// columnNames = ["(" name {"," name} ")"]
func (p *parser) columnNames() []Name {
	if !p.at("(") {
		return nil
	}
	return enclosed(p, func() Name { return p.name("a column's name") })
}
