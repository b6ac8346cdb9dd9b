package syntax

import (
	"strconv"
	"strings"

	"arrayd/array"
	"arrayd/internal/lex"
)

func (n *Call) String() string    { return text(n) }
func (n *Name) String() string    { return text(n) }
func (n *Version) String() string { return text(n) }
func (n *Literal) String() string { return text(n) }
func (n *Param) String() string   { return text(n) }
func (n *Star) String() string    { return text(n) }
func (n *List) String() string    { return text(n) }
func (n *Alias) String() string   { return text(n) }
func (n *Ordered) String() string { return text(n) }
func (n *Unary) String() string   { return text(n) }
func (n *Binary) String() string  { return text(n) }
func (n *Between) String() string { return text(n) }
func (n *In) String() string      { return text(n) }
func (n *IsNull) String() string  { return text(n) }
func (n *Cast) String() string    { return text(n) }
func (n *Schema) String() string  { return text(n) }

// printer writes a whole tree into one buffer, so that a long chain takes linear time.
type printer struct {
	strings.Builder
	// openCases counts the case expressions around what is being printed.
	openCases int
}

func text(n Node) string {
	var p printer
	n.print(&p)
	return p.String()
}

func (p *printer) write(texts ...string) {
	for _, text := range texts {
		p.WriteString(text)
	}
}

// operand prints n, in parentheses if it binds more loosely than its place allows.
func (p *printer) operand(n Node, loosest precedence) {
	if precedenceOf(n) >= loosest {
		n.print(p)
		return
	}
	p.enclosed("(", n)
}

func (p *printer) enclosed(opening string, n Node) {
	p.write(opening)
	n.print(p)
	p.write(")")
}

func precedenceOf(n Node) precedence {
	switch n := n.(type) {
	case *Alias, *Ordered, *Star, *Schema:
		return precArgument
	case *Binary:
		return infixPrecedence[n.Op]
	case *Between, *In:
		return precBetween
	case *Unary:
		if n.Op == "not" {
			return precNot
		}
		return precSign
	case *IsNull, *Cast, *Version:
		return precPostfix
	}
	return precPrimary
}

func (p *printer) list(items []Node) {
	for i, item := range items {
		p.separate(i, ", ")
		item.print(p)
	}
}

// separate writes the separator before every item but the first.
func (p *printer) separate(item int, separator string) {
	if item > 0 {
		p.write(separator)
	}
}

func (n *Call) print(p *printer) {
	if n.Name == "case" {
		p.write(`"case"(`)
	} else {
		p.write(lex.QuoteName(n.Name), "(")
	}
	p.list(n.Args)
	for i, keyword := range n.Keywords {
		p.separate(len(n.Args)+i, ", ")
		p.write(lex.QuoteName(keyword.Name), ": ")
		keyword.Value.print(p)
	}
	p.write(")")
}

func (n *Name) print(p *printer) {
	if n.Qualifier != "" {
		p.write(lex.QuoteName(n.Qualifier), ".")
	}
	if (n.Quoted || p.openCases > 0 && strings.EqualFold(n.Name, "case")) && lex.IsName(n.Name) {
		p.write(`"`, n.Name, `"`)
	} else {
		p.write(lex.QuoteName(n.Name))
	}
}

func (n *Version) print(p *printer) {
	p.write(lex.QuoteName(n.Array), "@")
	p.operand(n.Version, precPrimary)
}

func (n *Literal) print(p *printer) {
	text := n.Value.String()
	p.write(text)
	if n.Value.Type == array.Double && strings.Trim(text, "-0123456789") == "" {
		p.write(".0") // or it would come back as an integer
	}
}

func (n *Param) print(p *printer) { p.write("$", strconv.Itoa(n.Number)) }

func (n *Star) print(p *printer) { p.write("*") }

func (n *List) print(p *printer) {
	p.write("(")
	p.list(n.Items)
	p.write(")")
}

func (n *Alias) print(p *printer) {
	p.operand(n.X, precOr)
	p.write(" as ", lex.QuoteName(n.Name))
}

func (n *Ordered) print(p *printer) {
	p.operand(n.X, precOr)
	if n.Descending {
		p.write(" desc")
	} else {
		p.write(" asc")
	}
}

func (n *Unary) print(p *printer) {
	p.write(n.Op)
	if n.Op == "not" || precedenceOf(n.X) == precSign { // -- would start a comment
		p.write(" ")
	}
	p.operand(n.X, precedenceOf(n))
}

func (n *Binary) print(p *printer) {
	p.operand(n.X, precedenceOf(n))
	p.write(" ", n.Op, " ")
	p.operand(n.Y, precedenceOf(n)+1)
}

func (n *Between) print(p *printer) {
	p.operand(n.X, precBetween)
	p.negation(n.Not)
	p.write(" between ")
	p.operand(n.Low, precBetween+1)
	p.write(" and ")
	p.operand(n.High, precBetween+1)
}

func (n *In) print(p *printer) {
	p.operand(n.X, precBetween)
	p.negation(n.Not)
	p.write(" in (")
	for i, item := range n.Items {
		p.separate(i, ", ")
		p.operand(item, precOr)
	}
	p.write(")")
}

func (p *printer) negation(not bool) {
	if not {
		p.write(" not")
	}
}

func (n *IsNull) print(p *printer) {
	p.operand(n.X, precPostfix)
	if n.Not {
		p.write(" is not null")
	} else {
		p.write(" is null")
	}
}

func (n *Cast) print(p *printer) {
	p.operand(n.X, precPostfix)
	p.write("::", n.Type)
}

func (n *Schema) print(p *printer) {
	p.write("<")
	for i, attr := range n.Attrs {
		p.separate(i, ", ")
		p.attribute(attr)
	}
	p.write(">")
	if !n.Dataframe {
		p.write("[")
		for i, dim := range n.Dims {
			p.separate(i, "; ")
			p.dimension(dim)
		}
		p.write("]")
	}
	p.properties(n.Properties)
}

func (p *printer) attribute(attr AttrDecl) {
	p.write(lex.QuoteName(attr.Name), ":", lex.QuoteName(attr.Type))
	if attr.NotNull {
		p.write(" not null")
	}
	if attr.Default != nil {
		p.write(" default ")
		p.operand(attr.Default, precSum)
	}
	if attr.Compression != "" {
		p.write(" compression ", lex.QuoteString(attr.Compression))
	}
	p.labels(attr.Labels)
	p.properties(attr.Properties)
}

func (p *printer) dimension(dim DimDecl) {
	p.write(lex.QuoteName(dim.Name))
	parts := []Node{dim.Low, dim.High, dim.Overlap, dim.Chunk}
	for len(parts) > 0 && parts[len(parts)-1] == nil {
		parts = parts[:len(parts)-1]
	}
	if len(parts) == 1 {
		parts = parts[:2]
	}
	separator := "="
	for _, part := range parts {
		p.write(separator)
		separator = ":"
		switch part.(type) {
		case nil:
			p.write("?")
		case *Star:
			p.write("*")
		default:
			p.operand(part, precOr)
		}
	}
	p.labels(dim.Labels)
	p.coords(dim.Coords)
	p.properties(dim.Properties)
}

func (p *printer) labels(source string) {
	if source != "" {
		p.write(" labels ", lex.QuoteName(source))
	}
}
