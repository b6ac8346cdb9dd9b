// Package syntax parses one AFL statement into a tree.
//
// Operators, functions and aggregates all look alike, so the tree has one [Call] for them, and
// says nothing of what a name means: that is for the binder. A tree never changes once parsed,
// and goroutines share it freely. Every node's At is a byte offset in the statement's text: its
// first token's, or for an infix or postfix form its operator's.
package syntax

import "arrayd/array"

// Node is a piece of a statement. Every node is a pointer to one of this package's structs.
type Node interface {
	// Pos returns the byte offset that an error about the node should point at.
	Pos() int
	// String returns AFL text that parses back to the same node.
	String() string

	print(p *printer)
}

// Call is name(argument, ..., keyword: value, ...).
type Call struct {
	// Name is in lower case.
	Name     string
	Args     []Node
	Keywords []Keyword
	At       int
}

// Keyword is an argument given by name. No name comes twice in a call.
type Keyword struct {
	Name  string
	Value Node
	At    int
}

// Name is name or qualifier.name.
type Name struct {
	Qualifier, Name string
	Quoted          bool
	At              int
}

// Version is array@version.
type Version struct {
	Array   string
	Version Node
	At      int
}

// Literal is a bool, int64, double or string constant, or null, which has no Type.
// An integer too large for int64 is a uint64. A number has no sign: a minus is a [Unary].
type Literal struct {
	Value array.Value
	At    int
}

// Param is $1, $2 and so on. $0 parses too, since cast takes it for an attribute.
type Param struct {
	Number int
	At     int
}

// Star is * as an argument, a high bound or a chunk length.
type Star struct{ At int }

// List is two or more items in parentheses. One item in parentheses is just that item.
type List struct {
	Items []Node
	At    int
}

// Alias is x as name.
type Alias struct {
	X    Node
	Name string
	At   int
}

// Ordered is x asc or x desc.
type Ordered struct {
	X          Node
	Descending bool
	At         int
}

// Unary is -x, +x or not x.
type Unary struct {
	Op string
	X  Node
	At int
}

// Binary is x op y, with one of: or and = <> < <= > >= || + - * / % ^, [not] like, [not] ilike,
// is [not] distinct from, and is [not] with y true or false. A chain such as a+b+c leans left,
// and may be [MaxOperators] deep.
type Binary struct {
	Op   string
	X, Y Node
	At   int
}

// Between is x [not] between low and high.
type Between struct {
	X, Low, High Node
	Not          bool
	At           int
}

// In is x [not] in (item, ...). There is at least one item. A lone one may be a query, or a parameter that holds a list.
type In struct {
	X     Node
	Items []Node
	Not   bool
	At    int
}

// IsNull is x is null or x is not null.
type IsNull struct {
	X   Node
	Not bool
	At  int
}

// Cast is x::type.
type Cast struct {
	X Node
	// Type is PostgreSQL's name, in lower case, with one space between its words. It may have
	// modifiers and brackets, as in numeric(10,2) and int8[].
	Type string
	At   int
}

// Schema is <attribute, ...>[dimension; ...]. A dataframe has no brackets.
type Schema struct {
	Attrs      []AttrDecl
	Dims       []DimDecl
	Dataframe  bool
	Properties []PropertyDecl
	At         int
}

// AttrDecl is one attribute of a schema. What the text leaves out is zero.
type AttrDecl struct {
	Name, Type  string
	NotNull     bool
	Default     Node
	Compression string
	Labels      string
	Properties  []PropertyDecl
	At, TypeAt  int
}

// DimDecl is one dimension of a schema. What the text leaves out, or gives as ?, is nil.
// High and Chunk may be a [Star].
type DimDecl struct {
	Name                      string
	Low, High, Overlap, Chunk Node
	Labels                    string
	Coords                    *CoordsDecl
	Properties                []PropertyDecl
	At                        int
}

// Pos implements [Node].
func (n *Call) Pos() int { return n.At }

// Pos implements [Node].
func (n *Name) Pos() int { return n.At }

// Pos implements [Node].
func (n *Version) Pos() int { return n.At }

// Pos implements [Node].
func (n *Literal) Pos() int { return n.At }

// Pos implements [Node].
func (n *Param) Pos() int { return n.At }

// Pos implements [Node].
func (n *Star) Pos() int { return n.At }

// Pos implements [Node].
func (n *List) Pos() int { return n.At }

// Pos implements [Node].
func (n *Alias) Pos() int { return n.At }

// Pos implements [Node].
func (n *Ordered) Pos() int { return n.At }

// Pos implements [Node].
func (n *Unary) Pos() int { return n.At }

// Pos implements [Node].
func (n *Binary) Pos() int { return n.At }

// Pos implements [Node].
func (n *Between) Pos() int { return n.At }

// Pos implements [Node].
func (n *In) Pos() int { return n.At }

// Pos implements [Node].
func (n *IsNull) Pos() int { return n.At }

// Pos implements [Node].
func (n *Cast) Pos() int { return n.At }

// Pos implements [Node].
func (n *Schema) Pos() int { return n.At }
