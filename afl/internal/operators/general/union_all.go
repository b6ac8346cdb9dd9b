package general

import (
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/chunk/where"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "union_all(array, array, ...)",
		Help: "A dataframe of the cells of all the arrays, one array after the other. Their dimensions and attributes pair by position, and are named as in the first. " +
			"Mixed numbers take a type that holds them all. A column whose labels differ among the arrays becomes text.",
		Example: "union_all(build(<v:int64>[i=0:1], i), build(<w:double>[j=1:2], j / 4.0))",
		// It is not row by row, since each set of new cells would bring all those of the other operands again.
		Traits: traits.Divided(traits.OnServer{}, traits.Cost{Nanos: 2, Cells: allCells}),
		Bind:   bindUnionAll,
	})
}

func allCells(_ plan.Shape, operands []traits.Size) (cells float64) {
	for _, operand := range operands {
		cells += operand.Cells
	}
	return cells
}

func bindUnionAll(c *bind.Call) (_ plan.Node, err error) {
	if err := c.Arity(2, bind.Many); err != nil {
		return nil, err
	}
	inputs := make([]plan.Node, len(c.Args))
	var attrs []plan.Column
	for i, arg := range c.Args {
		if inputs[i], err = c.Array(arg); err != nil {
			return nil, err
		}
		theirs := shownAsAttributes(inputs[i].Shape())
		if i == 0 {
			attrs = theirs
		}
		if len(theirs) != len(attrs) {
			return nil, c.Errorf(arg, sqlerr.Syntax, "the first array has %d columns, but %s has %d", len(attrs), bind.Excerpt(arg), len(theirs)).
				WithHint("Dimensions count too. The operator columns chooses among them all.")
		}
		for a, other := range theirs {
			common, ok := commonColumn(attrs[a], other)
			if !ok {
				return nil, c.Errorf(arg, sqlerr.TypeMismatch, "%s is a %s, so it cannot follow %s, a %s", other.Name, textIfLabelled(other), attrs[a].Name, textIfLabelled(attrs[a]))
			}
			attrs[a] = common
		}
	}
	for i, input := range inputs {
		if inputs[i], err = convertedTo(c, input, attrs); err != nil {
			return nil, err
		}
	}
	return concatenated(plan.NewDataframe(attrs), inputs), nil
}

// commonColumn returns a column that is named as a is, and holds the values of both.
func commonColumn(a, b plan.Column) (plan.Column, bool) {
	common := plan.Column{Name: a.Name, Nullable: a.Nullable || b.Nullable, Count: a.Count && b.Count}
	var ok bool
	if a.Labels == b.Labels {
		common.Labels = a.Labels
		common.Type, ok = commonType(a.Type, b.Type)
	} else {
		common.Type, ok = commonType(textIfLabelled(a), textIfLabelled(b))
	}
	return common, ok
}

func textIfLabelled(column plan.Column) array.Type {
	if column.Labels != "" {
		return array.String
	}
	return column.Type
}

// commonType returns the type of a column that is to have values of two types.
func commonType(a, b array.Type) (array.Type, bool) {
	isText := func(t array.Type) bool { return t == array.String || t == array.Char }
	switch {
	case expr.HoldsAll(a, b):
		return a, true
	case expr.HoldsAll(b, a):
		return b, true
	case a.IsInteger() && b.IsInteger():
		return array.Int64, true
	case a.IsNumeric() && b.IsNumeric():
		return array.Double, true
	}
	return array.String, isText(a) && isText(b)
}

// convertTo converts an expression to the type of a [commonColumn], which for labels may be their text.
func convertTo(e *expr.Expr, t array.Type) (*expr.Expr, error) {
	return expr.Convert(e, t, t == array.String)
}

// convertedTo returns the input with the columns that it shows as the given attributes.
func convertedTo(c *bind.Call, input plan.Node, attrs []plan.Column) (plan.Node, error) {
	shape := input.Shape()
	cells, sources := c.Extend(shape), plan.Span(0, shape.Rank)
	for a, column := range shape.Shown() {
		e, err := c.ColumnExpr(shape, column)
		if err == nil {
			e, err = convertTo(e, attrs[a].Type)
		}
		if err != nil {
			return nil, err
		}
		sources = append(sources, cells.ColumnOf(e))
	}
	return plan.Select(cells.Over(input), plan.NewShape(shape.Dims(), attrs), sources), nil
}

// concatenated lists the cells of the inputs, each of which has the attributes of the result.
func concatenated(result plan.Shape, inputs []plan.Node) plan.Numbered {
	list := func(wanted plan.ColumnSet, ordered bool) *plan.Step {
		steps := make([]*plan.Step, len(inputs))
		for i, input := range inputs {
			shape := input.Shape()
			attrs := plan.Span(shape.Rank, len(shape.Columns))
			want := plan.Request{Columns: wanted}.Through(attrs, len(shape.Columns))
			if ordered {
				want.Order = exec.RowMajor(shape.Rank)
			}
			steps[i] = plan.Picked(plan.Input(input, want), attrs)
		}
		return plan.OverAll("union_all", steps, func(_ *exec.Run, in []exec.Stream) (exec.Stream, error) {
			return plan.Only(exec.Concat(in...), wanted), nil // all parts must have the same columns
		})
	}
	narrow := func(c where.Condition) (plan.Numbered, bool) {
		narrowed := slices.Clone(inputs)
		for i, input := range inputs {
			theirs := c
			theirs.Column += input.Shape().Rank
			narrowed[i] = plan.Where(input, theirs)
		}
		return concatenated(result, narrowed), true
	}
	return plan.Numbered{Result: result, List: list, Narrow: narrow}
}
