package syntax

import (
	"slices"

	"arrayd/internal/lex"
)

// Case is case [operand] when test then value ... [else value] end.
type Case struct {
	// Operand is what each test is compared with. If it is nil, the tests are conditions.
	Operand Node
	Whens   []When
	// Else is nil if it is left out.
	Else Node
	At   int
}

// When is one branch of a [Case].
type When struct{ Test, Then Node }

// Pos implements [Node].
func (n *Case) Pos() int { return n.At }

func (n *Case) String() string { return text(n) }

// wordsAfterNames can follow a name in an expression. The word case is not reserved, and before one of these it is a name.
var wordsAfterNames = []string{
	"and", "or", "not", "in", "between", "like", "ilike", "escape", "is", "as", "asc", "desc", "then", "else", "compression", "reserve", "labels",
}

// atCase reports whether the word case is in hand and starts an expression of its own.
func (p *parser) atCase() bool {
	if !p.token.Is("case") || p.ahead.Kind == lex.EOF {
		return false
	}
	if p.ahead.Kind == lex.Symbol {
		return p.ahead.Is("(")
	}
	return !slices.ContainsFunc(wordsAfterNames, p.ahead.Is)
}

// case = "case" [expression] "when" expression "then" expression {"when" ...} ["else" expression] "end"
func (p *parser) caseExpression() Node {
	n := &Case{At: p.next().Pos}
	if !p.token.Is("when") {
		n.Operand = p.expression(precOr)
	}
	p.expect("when")
	for more := true; more; more = p.accept("when") {
		test := p.expression(precOr)
		p.expect("then")
		n.Whens = append(n.Whens, When{Test: test, Then: p.expression(precOr)})
	}
	if p.accept("else") {
		n.Else = p.expression(precOr)
	}
	p.expect("end")
	return n
}

func (n *Case) print(p *printer) {
	p.openCases++
	p.write("case")
	switch operand := n.Operand.(type) {
	case nil:
	case *Name:
		if operand.Qualifier == "" && !operand.Quoted && !isCaseWord(operand.Name) {
			p.write(" ")
			operand.print(p)
			break
		}
		p.enclosed(" (", operand)
	default:
		p.enclosed(" (", operand) // since case - 1 would subtract from a name
	}
	for _, when := range n.Whens {
		p.write(" when ")
		p.operand(when.Test, precOr)
		p.write(" then ")
		p.operand(when.Then, precOr)
	}
	if n.Else != nil {
		p.write(" else ")
		p.operand(n.Else, precOr)
	}
	p.write(" end")
	p.openCases--
}

// isCaseWord reports whether a name would be misread straight after the word case.
func isCaseWord(name string) bool {
	word := lex.Token{Kind: lex.Name, Text: name}
	return word.Is("when") || slices.ContainsFunc(wordsAfterNames, word.Is)
}

func (n *Case) subexpressions() (nodes []Node) {
	if n.Operand != nil {
		nodes = append(nodes, n.Operand)
	}
	for _, when := range n.Whens {
		nodes = append(nodes, when.Test, when.Then)
	}
	if n.Else != nil {
		nodes = append(nodes, n.Else)
	}
	return nodes
}
