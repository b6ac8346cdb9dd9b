package general

import (
	"cmp"
	"strconv"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "rows((value, ...), ... [, names:(name, ...)])",
		Help: "A dataframe of the given rows, whose values are constants or parameters. Its columns are column1, column2 and so on, unless they are named. " +
			"A column of mixed numbers takes a type that holds them all.",
		Example:  "rows((1, 'one'), (2.5, null), names:(number, word))",
		Keywords: []string{"names"},
		Traits:   traits.Whole.WithSamples(traits.None),
		Bind:     bindRows,
	})
}

func bindRows(c *bind.Call) (plan.Node, error) {
	if err := c.Arity(1, bind.Many); err != nil {
		return nil, err
	}
	attrs := make([]plan.Column, len(bind.Items(c.Args[0])))
	for _, arg := range c.Args {
		if len(bind.Items(arg)) != len(attrs) {
			return nil, c.Errorf(arg, sqlerr.Syntax, "the first row has %d values, but this one %d", len(attrs), len(bind.Items(arg)))
		}
	}
	columns := make([][]*expr.Expr, len(attrs))
	for i := range attrs {
		var err error
		if attrs[i], columns[i], err = bindRowsColumn(c, i); err != nil {
			return nil, err
		}
	}
	if err := renameAll(c, attrs, c.Keyword("names")); err != nil {
		return nil, err
	}
	evaluate := func(*exec.Run) ([]row, error) { return evaluateRows(columns) }
	return plan.Rows{Label: c.Syntax.Name, Result: plan.NewDataframe(attrs), Make: evaluate}, nil
}

// bindRowsColumn binds the values that have one place in all the rows. A null fits any type.
func bindRowsColumn(c *bind.Call, place int) (column plan.Column, values []*expr.Expr, err error) {
	column.Name = "column" + strconv.Itoa(place+1)
	values = make([]*expr.Expr, len(c.Args))
	for i, arg := range c.Args {
		item := bind.Items(arg)[place]
		if values[i], err = c.ConstantExpr(item, column.Type); err != nil {
			return column, nil, err
		}
		column.Nullable = column.Nullable || values[i].Nullable()
		if isNull(values[i]) {
			continue
		}
		common, ok := commonType(cmp.Or(column.Type, values[i].Type()), values[i].Type())
		if !ok {
			return column, nil, c.Errorf(item, sqlerr.TypeMismatch, "%s is a %s, but the values above it are of type %s", bind.Excerpt(item), values[i].Type(), column.Type)
		}
		column.Type = common
	}
	column.Type = cmp.Or(column.Type, values[0].Type())
	for i := 0; i < len(values) && err == nil; i++ {
		if !isNull(values[i]) {
			values[i], err = expr.Convert(values[i], column.Type, false)
		}
	}
	return column, values, err
}

func isNull(e *expr.Expr) bool {
	value, isConstant := e.Constant()
	return isConstant && value.Null != 0
}

func evaluateRows(columns [][]*expr.Expr) ([]row, error) {
	rows := make([]row, len(columns[0]))
	for i := range rows {
		rows[i] = append(make([]array.Value, 0, 2+len(columns)), number(0), number(int64(i)))
		for _, column := range columns {
			v, err := column[i].NewEvaluator().Eval(&chunk.Batch{Len: 1})
			if err != nil {
				return nil, err
			}
			rows[i] = append(rows[i], v.Value(0))
		}
	}
	return rows, nil
}
