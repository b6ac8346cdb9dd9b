package syntax

import "arrayd/internal/lex"

// CoordsDecl is the values that a schema gives a dimension.
type CoordsDecl struct {
	// Source is the type of the items if they are Listed, and otherwise the array that holds the values.
	Source   string
	Listed   bool
	Items    []CoordsItem
	Calendar string
	At       int
}

// CoordsItem is one value, or with Last and Step a run of them.
type CoordsItem struct{ First, Last, Step Node }

// PropertyDecl is one property of an array or a column.
type PropertyDecl struct {
	Name, Value string
	At          int
}

// coords = ["coords" (name | type "(" [item {"," item}] ")") ["calendar" string]]
func (p *parser) coords() *CoordsDecl {
	if !p.accept("coords") {
		return nil
	}
	decl := &CoordsDecl{At: p.token.Pos}
	decl.Source = p.name("an array, or a list such as double(0 to 10 by 0.5)")
	if decl.Listed = p.accept("("); decl.Listed && !p.accept(")") {
		for more := true; more; more = p.accept(",") {
			decl.Items = append(decl.Items, p.coordsItem())
		}
		p.closeList()
	}
	if p.accept("calendar") {
		decl.Calendar = p.expectKind(lex.String, "a calendar in quotes")
	}
	return decl
}

// item = expression ["to" expression "by" expression]
func (p *parser) coordsItem() CoordsItem {
	item := CoordsItem{First: p.expression(precSum)}
	if p.accept("to") {
		item.Last = p.expression(precSum)
		p.expect("by")
		item.Step = p.expression(precSum)
	}
	return item
}

// properties = ["properties" "(" name "=" string {"," name "=" string} ")"]
func (p *parser) properties() (decls []PropertyDecl) {
	if !p.accept("properties") {
		return nil
	}
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		decl := PropertyDecl{At: p.token.Pos}
		decl.Name = p.name("a property's name")
		p.expect("=")
		decl.Value = p.expectKind(lex.String, "the property's value in quotes")
		decls = append(decls, decl)
	}
	p.closeList()
	return decls
}

func (p *printer) coords(decl *CoordsDecl) {
	if decl == nil {
		return
	}
	p.write(" coords ", lex.QuoteName(decl.Source))
	if decl.Listed {
		p.write("(")
		for i, item := range decl.Items {
			p.separate(i, ", ")
			p.operand(item.First, precSum)
			if item.Last != nil {
				p.write(" to ")
				p.operand(item.Last, precSum)
				p.write(" by ")
				p.operand(item.Step, precSum)
			}
		}
		p.write(")")
	}
	if decl.Calendar != "" {
		p.write(" calendar ", lex.QuoteString(decl.Calendar))
	}
}

func (p *printer) properties(decls []PropertyDecl) {
	if len(decls) == 0 {
		return
	}
	p.write(" properties (")
	for i, decl := range decls {
		p.separate(i, ", ")
		p.write(lex.QuoteName(decl.Name), " = ", lex.QuoteString(decl.Value))
	}
	p.write(")")
}
