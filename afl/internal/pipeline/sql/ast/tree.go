// Package ast parses one statement of PostgreSQL's SQL into a tree.
//
// The parser reads more than arrayd can run, so that package lower can refuse the rest by name. Like PostgreSQL's,
// it turns the functions that have a syntax of their own into plain calls: trim(leading 'x' from s) is ltrim(s, 'x').
// Unlike PostgreSQL's, it takes left and right for names wherever no JOIN follows, since regions have such columns.
//
// A tree never changes once parsed. Every At is a byte offset in the statement's text.
package ast

import (
	"arrayd/afl/internal/pipeline/syntax"
)

// Node is any piece of a statement.
type Node interface {
	// Pos returns the byte offset that an error about the node should point at.
	Pos() int
}

// At is where a node is: at its first token, or for an infix or postfix form at its operator.
type At int

// Pos implements [Node].
func (at At) Pos() int { return int(at) }

// Statement is a [*Query], [*CreateTable], [*CreateView], [*Insert], [*DropTable] or [*Explain].
type Statement Node

// Query is anything that gives rows, with the clauses that may stand around a UNION.
type Query struct {
	With      []*CommonTable
	Recursive bool
	// Body is a [*Select], a [*SetOp], [*Values], or a [*Query] in parentheses.
	Body    Node
	OrderBy []SortKey
	// Limit and Offset are nil if they are left out.
	Limit, Offset Expr
	At
}

// CommonTable is one item of WITH.
type CommonTable struct {
	Alias
	Query *Query
}

// Select is SELECT and its clauses up to WINDOW.
type Select struct {
	Distinct   bool
	DistinctOn []Expr
	Items      []Item
	From       []Table
	Where      Expr
	GroupBy    []Expr
	Having     Expr
	Windows    []*Window
	At
}

// Item is one entry of a select list.
type Item struct {
	X     Expr
	Alias Name
}

// SetOp is two bodies of a [Query] under "union", "intersect" or "except".
type SetOp struct {
	Op          string
	All         bool
	Left, Right Node
	At
}

// Values is VALUES (...), ....
type Values struct {
	Rows []*Row
	At
}

// SortKey is one entry of ORDER BY.
type SortKey struct {
	X Expr
	// NullsFirst is the same as Descending unless the key says otherwise.
	Descending, NullsFirst bool
}

// Table is an entry of FROM: a [*TableName], [*Subquery], [*TableFunction] or [*Join].
type Table Node

// Alias is AS name (column, ...), of which both parts may be left out.
type Alias struct {
	Name    Name
	Columns []Name
}

// TableName is [schema.]name.
type TableName struct {
	Schema, Name Name
	Alias        Alias
	At
}

// Subquery is a query in FROM.
type Subquery struct {
	Query   *Query
	Lateral bool
	Alias   Alias
	At
}

// TableFunction is a call in FROM.
type TableFunction struct {
	Call       *Call
	Ordinality bool
	Alias      Alias
	At
}

// Join is two tables under "inner", "left", "right" or "full". A cross join is an inner one without a condition.
type Join struct {
	Kind        string
	Left, Right Table
	On          Expr
	Using       []Name
	Natural     bool
	Alias       Alias
	At
}

// CreateTable has either Columns or a Query. The columns' names for a query are in Table.Alias.
type CreateTable struct {
	Table                  *TableName
	Temporary, IfNotExists bool
	Columns                []ColumnDefinition
	Query                  *Query
	At
}

// ColumnDefinition is one column of [CreateTable].
type ColumnDefinition struct {
	Name    Name
	Type    Type
	NotNull bool
	Default Expr
}

// CreateView is CREATE CONTINUOUS VIEW or TRANSFORM.
type CreateView struct {
	// Kind is "view" or "transform".
	Kind string
	// Table has the name, and in its alias any names for the columns.
	Table                  *TableName
	OrReplace, IfNotExists bool
	// Options are those of AFL's statement.
	Options []syntax.Keyword
	Query   *Query
	At
}

// Insert is INSERT INTO table [(column, ...)] query.
type Insert struct {
	Table   *TableName
	Columns []Name
	Query   *Query
	At
}

// DropTable is DROP TABLE [IF EXISTS] table.
type DropTable struct {
	Table    *TableName
	IfExists bool
	At
}

// Explain is EXPLAIN [ANALYZE] statement.
type Explain struct {
	Statement Statement
	Analyze   bool
	At
}
