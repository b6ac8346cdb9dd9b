package ast

import (
	"math"
	"strconv"
	"strings"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/lazyregexp"
	"arrayd/internal/sqlerr"
)

// Syntax returns the constant as AFL writes it, with a number's minus as an operator.
func (l *Literal) Syntax() syntax.Node {
	digits, negative := strings.CutPrefix(l.Text, "-")
	value := array.Value{Null: 1}
	switch l.Kind {
	case String:
		return &syntax.Literal{Value: array.Value{Type: array.String, Text: l.Text}, At: l.Pos()}
	case Bool:
		value = array.Value{Type: array.Bool}
		if l.Text == "true" {
			value.Int = 1
		}
	case Integer:
		n, _ := strconv.ParseUint(digits, 10, 64) // the parser has checked it
		value = array.Value{Type: array.Int64, Int: int64(n)}
		if n > math.MaxInt64 {
			value.Type = array.Uint64
		}
	case Decimal:
		f, _ := strconv.ParseFloat(digits, 64)
		value = array.Value{Type: array.Double, Float: f}
	}
	literal := &syntax.Literal{Value: value, At: l.Pos()}
	if negative {
		return &syntax.Unary{Op: "-", X: literal, At: l.Pos()}
	}
	return literal
}

// number takes the number in hand. One that PostgreSQL could hold only as a numeric, and a double would change, is refused.
func (p *parser) number(kind LiteralKind) *Literal {
	t := p.next()
	var err error
	if kind == Integer {
		_, err = strconv.ParseUint(t.Text, 10, 64)
	} else {
		_, err = strconv.ParseFloat(t.Text, 64)
	}
	if err != nil {
		panic(sqlerr.At(t.Pos, sqlerr.OutOfRange, "the number %.40s is out of range", t.Text).
			WithHint("There is no type numeric: integers have 64 bits, and other numbers are double precision."))
	}
	return &Literal{Kind: kind, Text: t.Text, At: At(t.Pos)}
}

// loneEscape finds, in a plain string as written, a backslash that escapes neither a backslash nor a quote.
// Drivers write only those two, so any other is likely from someone who means a backslash.
var loneEscape = lazyregexp.New(`(?s)^'(?:[^\\]|\\[\\'])*(\\[^\\'])`)

// stringConstant takes the string in hand.
func (p *parser) stringConstant() *Literal {
	t := p.next()
	constant := &Literal{Kind: String, Text: t.Text, At: At(t.Pos)}
	if written := p.text[t.Pos:t.End]; strings.Contains(written, `\`) {
		if found := loneEscape().FindStringSubmatch(written); found != nil {
			constant.Escape = found[1]
		}
	}
	return constant
}
