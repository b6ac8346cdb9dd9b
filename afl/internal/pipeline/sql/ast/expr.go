package ast

// Expr is an expression: a pointer to one of the nodes in this file, other than [Window] and its parts.
type Expr Node

// Column is [[schema.]table.]name.
type Column struct {
	Table, Name Name
	At
}

// Star is * or table.*.
type Star struct {
	Table Name
	At
}

// LiteralKind is a class of constants.
type LiteralKind uint8

// The kinds of literals.
const (
	Null LiteralKind = iota
	Bool
	Integer
	Decimal
	String
	Default // the word DEFAULT among the VALUES of an INSERT
)

// Literal is a constant. The Text of a number may start with a minus, and that of a bool is "true" or "false".
type Literal struct {
	Kind LiteralKind
	Text string
	// Escape is the first escape in a plain string that PostgreSQL by default would leave as it is, such as \d.
	Escape string
	At
}

// Param is $1, $2 and so on.
type Param struct {
	Number int
	At
}

// Unary is a prefix operator, such as "not" or "-".
type Unary struct {
	Op string
	X  Expr
	At
}

// Binary is an infix operator. Op is its symbol, with <> for !=, or its words in lower case: "and", "or",
// "[not] like", "[not] ilike", "[not] similar to" and "is [not] distinct from". With "is" and "is not", Y is
// the literal true, false or null. A pattern with ESCAPE is a call of like_escape.
type Binary struct {
	Op   string
	X, Y Expr
	At
}

// Quantified is x op ANY (set) or x op ALL (set), where the set is a [*Sublink] or an array.
type Quantified struct {
	Op     string
	All    bool
	X, Set Expr
	At
}

// Between is x [NOT] BETWEEN [SYMMETRIC] low AND high.
type Between struct {
	X, Low, High   Expr
	Not, Symmetric bool
	At
}

// In is x [NOT] IN (item, ...). With a subquery it is a [Quantified] instead.
type In struct {
	X     Expr
	Items []Expr
	Not   bool
	At
}

// Case is CASE [operand] WHEN ... THEN ... [ELSE ...] END.
type Case struct {
	Operand Expr
	Whens   []When
	Else    Expr
	At
}

// When is one branch of a [Case].
type When struct{ Test, Then Expr }

// Type is a type's name in lower case, without its schema and with one space between its words.
type Type struct {
	Name string
	// Modifiers are the numbers in parentheses, as in numeric(10, 2).
	Modifiers []string
	Array     bool
	At
}

// Cast is x::type, CAST(x AS type), or a constant such as date '2020-01-31'.
type Cast struct {
	X    Expr
	Type Type
	At
}

// Collate is x COLLATE name.
type Collate struct {
	X         Expr
	Collation string
	At
}

// Call is the use of a function, an aggregate or a window function. The argument of count(*) is a [*Star].
type Call struct {
	// Schema and Name are folded.
	Schema, Name string
	Args         []Expr
	Distinct     bool
	// OrderBy is within the parentheses, or else that of WITHIN GROUP.
	OrderBy     []SortKey
	WithinGroup bool
	Filter      Expr
	Over        *Window
	At
}

// Window is what follows OVER, or an entry of the WINDOW clause, which has a Name.
type Window struct {
	// Base is the named window that this one extends.
	Name, Base  Name
	PartitionBy []Expr
	OrderBy     []SortKey
	Frame       *Frame
	At
}

// Frame is "rows", "range" or "groups" between two bounds.
type Frame struct {
	Unit     string
	From, To Bound
	At
}

// Bound is an end of a [Frame].
type Bound struct {
	// Side is -1 for PRECEDING, 0 for CURRENT ROW and 1 for FOLLOWING.
	Side int
	// Offset is nil for UNBOUNDED and CURRENT ROW.
	Offset Expr
}

// Sublink is a query in an expression. Kind is "exists", "array", or "" for one in plain parentheses.
type Sublink struct {
	Kind  string
	Query *Query
	At
}

// Array is ARRAY[item, ...].
type Array struct {
	Items []Expr
	At
}

// Row is (a, b) or ROW(a, b), or one row of [Values].
type Row struct {
	Items []Expr
	At
}

// Subscript is x[index], or the slice x[index:upper], which may lack either bound.
type Subscript struct {
	X, Index, Upper Expr
	Slice           bool
	At
}

// Field is (x).name, or with no name (x).*.
type Field struct {
	X    Expr
	Name Name
	At
}

// Operands returns the expressions directly inside e. It does not enter a subquery or a window.
func Operands(e Expr) (operands []Expr) {
	add := func(list ...Expr) {
		for _, x := range list {
			if x != nil {
				operands = append(operands, x)
			}
		}
	}
	switch e := e.(type) {
	case *Unary:
		add(e.X)
	case *Binary:
		add(e.X, e.Y)
	case *Quantified:
		add(e.X, e.Set)
	case *Between:
		add(e.X, e.Low, e.High)
	case *In:
		add(e.X)
		add(e.Items...)
	case *Case:
		add(e.Operand)
		for _, when := range e.Whens {
			add(when.Test, when.Then)
		}
		add(e.Else)
	case *Cast:
		add(e.X)
	case *Collate:
		add(e.X)
	case *Call:
		add(e.Args...)
		for _, key := range e.OrderBy {
			add(key.X)
		}
		add(e.Filter)
	case *Array:
		add(e.Items...)
	case *Row:
		add(e.Items...)
	case *Subscript:
		add(e.X, e.Index, e.Upper)
	case *Field:
		add(e.X)
	}
	return operands
}
