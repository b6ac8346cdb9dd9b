package bind

import (
	"slices"

	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
)

// Extension lets an operator that works on columns take expressions as its arguments. It gives each
// expression a column after those of the input, as if the user had written an apply below the operator.
type Extension struct {
	call *Call
	// input is what names are looked up in, and extended has the added columns too.
	input, extended plan.Shape
	exprs           []*expr.Expr
	// lookups has the added column for each dimension whose coords have been asked for.
	lookups map[int]int
}

// Extend returns an extension of a shape that has added nothing yet.
func (c *Call) Extend(input plan.Shape) *Extension {
	extended := input
	extended.Columns = slices.Clip(input.Columns)
	return &Extension{call: c, input: input, extended: extended, lookups: map[int]int{}}
}

// Column binds an argument that is a name or an expression. A name means an attribute, or failing that a dimension.
func (x *Extension) Column(n syntax.Node) (int, error) {
	if _, isName := n.(*syntax.Name); isName {
		column, err := x.call.column(x.input, n, func(column int) bool { return column >= x.input.Rank })
		if err != nil {
			return 0, err
		}
		return x.Values(column), nil
	}
	e, err := x.call.Expr(x.input, n, 0)
	if err != nil {
		return 0, err
	}
	return x.ColumnOf(e), nil
}

// Values returns the column that has the values of one of the input's. That is the same column, unless it has coords.
func (x *Extension) Values(column int) int {
	dim := x.input.Columns[column]
	if dim.Coords == nil {
		return column
	}
	if added, ok := x.lookups[column]; ok {
		return added
	}
	added := x.add(dim.CoordsLookup(column))
	x.lookups[column], x.extended.Columns[added].Name, x.extended.Columns[added].Properties = added, dim.Name, dim.Properties
	return added
}

// ColumnOf returns the column that has an expression's values. It adds one unless the expression is just a column.
func (x *Extension) ColumnOf(e *expr.Expr) int {
	if column, ok := e.ColumnIndex(); ok && x.input.Columns[column].Labels == e.LabelArray() {
		return column
	}
	return x.add(e)
}

// Copy adds a column that repeats another.
func (x *Extension) Copy(column int) (int, error) {
	if column >= len(x.input.Columns) {
		return x.add(x.exprs[column-len(x.input.Columns)]), nil
	}
	e, err := x.call.ColumnExpr(x.input, column)
	if err != nil {
		return 0, err
	}
	return x.add(e), nil
}

func (x *Extension) add(e *expr.Expr) int {
	column := plan.Column{Name: e.String(), Type: e.Type(), Nullable: e.Nullable(), Labels: e.LabelArray(), Computed: true}
	x.extended.Columns, x.exprs = append(x.extended.Columns, column), append(x.exprs, e)
	return len(x.extended.Columns) - 1
}

// IsAdded reports whether a column is one that the input lacks.
func (x *Extension) IsAdded(column int) bool { return column >= len(x.input.Columns) }

// NameOf returns the name of one of the input's columns, or of the one that an added column repeats.
func (x *Extension) NameOf(column int) (name string, ok bool) {
	for dim, added := range x.lookups {
		if added == column {
			column = dim
		}
	}
	if x.IsAdded(column) {
		if column, ok = x.exprs[column-len(x.input.Columns)].ColumnIndex(); !ok {
			return "", false
		}
	}
	return x.input.Columns[column].Name, true
}

// Shape returns the input's columns, and then those that have been added so far.
func (x *Extension) Shape() plan.Shape { return x.extended }

// Exprs returns the expression of each added column.
func (x *Extension) Exprs() []*expr.Expr { return x.exprs }

// Over returns the input's cells with the added columns.
func (x *Extension) Over(input plan.Node) plan.Node {
	if len(x.exprs) == 0 {
		return input
	}
	return plan.Apply{Input: input, Result: x.extended, Exprs: x.exprs, Unnamed: true}
}

// ColumnExpr returns the expression that is just one column of a shape.
func (b *Binder) ColumnExpr(shape plan.Shape, index int) (*expr.Expr, error) {
	column, err := b.exprColumn(shape, index)
	return expr.ColumnRef(column), err
}
