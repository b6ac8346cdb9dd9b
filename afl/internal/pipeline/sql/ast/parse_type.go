package ast

import (
	"strings"

	"arrayd/internal/lex"
)

// type = name ["precision" | "varying"] ["(" integer {"," integer} ")"] [("with" | "without") "time" "zone"] {"[" [integer] "]" | "array"}
func (p *parser) typeName() Type {
	t := Type{At: p.here()}
	_, name := p.path("a type")
	t.Name = name.Folded()
	switch {
	case name.Quoted && t.Name == "char":
		t.Name = `"char"` // which is one byte, and another type than char
	case t.Name == "double" && p.at("precision"), (t.Name == "character" || t.Name == "char" || t.Name == "bit") && p.at("varying"):
		t.Name += " " + p.word()
	}
	if p.at("(") {
		t.Modifiers = enclosed(p, p.digits)
	}
	if p.at("with", "time") || p.at("without", "time") {
		t.Name += " " + p.word() + " time zone"
		p.expect("time", "zone")
	}
	if t.Name == "interval" && p.atIntervalField() {
		panic(Unsupported(p.here(), "an interval type with fields"))
	}
	t.Array = p.accept("array")
	for p.accept("[") {
		if !p.at("]") {
			p.digits()
		}
		p.expect("]")
		t.Array = true
	}
	return t
}

func (p *parser) digits() string {
	if p.token.Kind != lex.Integer {
		panic(p.unexpected("an integer"))
	}
	return p.next().Text
}

// String returns the type as PostgreSQL writes it.
func (t Type) String() string {
	text := t.Name
	if t.Modifiers != nil {
		text += "(" + strings.Join(t.Modifiers, ",") + ")"
	}
	if t.Array {
		text += "[]"
	}
	return text
}

func (p *parser) atIntervalField() bool {
	return p.atAny("year", "month", "day", "hour", "minute", "second")
}

// atTypedLiteral reports whether a type and a string come next.
func (p *parser) atTypedLiteral() bool {
	return isName(p.token) && p.peek(1).Kind == lex.String ||
		p.at("double", "precision") || p.at("character", "varying") ||
		p.atAny("timestamp", "time") && (p.peek(1).Is("with") || p.peek(1).Is("without")) && p.peek(2).Is("time")
}

// typedLiteral = type string | "interval" string field
func (p *parser) typedLiteral() Expr {
	if p.atAny("b", "x") {
		panic(Unsupported(p.here(), "a bit string"))
	}
	cast := &Cast{At: p.here(), Type: p.typeName()}
	if p.token.Kind != lex.String {
		panic(p.unexpected("a string"))
	}
	text := &Literal{Kind: String, At: p.here(), Text: p.next().Text}
	if cast.Type.Name == "interval" && p.atIntervalField() {
		if strings.Trim(text.Text, "+-0123456789 ") != "" || p.peek(1).Is("to") {
			panic(Unsupported(p.here(), "a field after an interval that is not one integer").WithHint("Put the units in the string: interval '1 day 2 hours'."))
		}
		text.Text += " " + p.word()
	}
	cast.X = text
	return cast
}
