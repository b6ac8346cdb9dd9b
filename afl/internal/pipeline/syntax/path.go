package syntax

import "slices"

// Operands returns the nodes directly within n that may be arrays. Those of a call are its positional
// arguments, and then the values of its keywords.
func Operands(n Node) []Node {
	switch n := n.(type) {
	case *Call:
		operands := slices.Clip(n.Args)
		for _, keyword := range n.Keywords {
			operands = append(operands, keyword.Value)
		}
		return operands
	case *Alias:
		return []Node{n.X}
	}
	return nil
}

// WithOperands returns a copy of n that has the given nodes as its [Operands]. A name is copied too,
// since an operand is told from its equals by its address.
func WithOperands(n Node, operands []Node) Node {
	switch n := n.(type) {
	case *Call:
		call := &Call{Name: n.Name, Args: slices.Clip(operands[:len(n.Args)]), Keywords: slices.Clone(n.Keywords), At: n.At}
		for i, value := range operands[len(n.Args):] {
			call.Keywords[i].Value = value
		}
		return call
	case *Alias:
		return &Alias{X: operands[0], Name: n.Name, At: n.At}
	case *Name:
		return new(*n)
	case *Version:
		return new(*n)
	}
	return n
}

// PathTo returns which of the [Operands] to take at each step from one node down to another.
func PathTo(from, target Node) ([]int, bool) {
	if from == target {
		return nil, true
	}
	for i, operand := range Operands(from) {
		if path, ok := PathTo(operand, target); ok {
			return slices.Insert(path, 0, i), true
		}
	}
	return nil, false
}

// Descend returns the nodes along a path, the last first.
func Descend(n Node, path []int) []Node {
	chain := []Node{n}
	for _, i := range path {
		n = Operands(n)[i]
		chain = append(chain, n)
	}
	slices.Reverse(chain)
	return chain
}

// Subexpressions returns the expressions directly inside n. The query in value(...) or exists(...) is not one.
func Subexpressions(n Node) []Node {
	switch n := n.(type) {
	case *Binary:
		return []Node{n.X, n.Y}
	case *Between:
		return []Node{n.X, n.Low, n.High}
	case *In:
		return append([]Node{n.X}, n.Items...)
	case *Case:
		return n.subexpressions()
	case *Unary:
		return []Node{n.X}
	case *IsNull:
		return []Node{n.X}
	case *Cast:
		return []Node{n.X}
	case *Call:
		if n.Name != "value" && n.Name != "exists" {
			return n.Args
		}
	}
	return nil
}

// Names returns the names in an expression, from left to right.
func Names(n Node) (names []*Name) {
	if name, ok := n.(*Name); ok {
		return []*Name{name}
	}
	for _, operand := range Subexpressions(n) {
		names = append(names, Names(operand)...)
	}
	return names
}
