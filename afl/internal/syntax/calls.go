package syntax

import "slices"

// Calls reports whether n or anything in it, other than a schema, is a call of the given name.
func Calls(n Node, name string) bool {
	var within []Node
	switch n := n.(type) {
	case *Call:
		if n.Name == name {
			return true
		}
		within = slices.Clone(n.Args)
		for _, keyword := range n.Keywords {
			within = append(within, keyword.Value)
		}
	case *List:
		within = n.Items
	case *Alias:
		within = []Node{n.X}
	case *Unary:
		within = []Node{n.X}
	case *IsNull:
		within = []Node{n.X}
	case *Cast:
		within = []Node{n.X}
	case *Binary:
		within = []Node{n.X, n.Y}
	case *Between:
		within = []Node{n.X, n.Low, n.High}
	}
	return slices.ContainsFunc(within, func(n Node) bool { return Calls(n, name) })
}
