package general

import (
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "properties(array)",
		Help:      "Lists an array's own properties, with a null in column, and then the properties of its dimensions and attributes.",
		Example:   "properties(build(<t:double properties (units = 'K')>[i=0:1] properties (title = 'Trial'), 273))",
		Traits:    traits.Inspection,
		Bind:      bindProperties,
	})
	bind.Register(bind.Operator{
		Signature: "set_properties(name [, column], 'property', value, ...)",
		Help:      "Sets properties of a stored array or of one of its columns, for all its versions. A value is a string, or null to remove the property.",
		Example:   "store(build(<t:double>[i=0:1], 273), A); set_properties(A, t, 'units', 'K'); properties(A)",
		Traits:    traits.Change,
		Command:   bindSetProperties,
	})
}

func bindProperties(c *bind.Call) (plan.Node, error) {
	input, err := c.Input(1, 1)
	if err != nil {
		return nil, err
	}
	var rows []row
	list := func(column array.Value, properties array.Properties) {
		for name, value := range properties.All {
			rows = append(rows, row{number(int64(len(rows))), column, text(name), text(value)})
		}
	}
	shape := input.Shape()
	list(array.Value{Null: 1}, shape.Properties)
	for _, column := range shape.Pick(shape.Shown()) {
		list(text(column.Name), column.Properties)
	}
	attrs := attributes("column:string name:string value:string")
	attrs[0].Nullable = true
	return plan.Rows{
		Label: c.Syntax.Name, Result: plan.NewShape([]plan.Column{plan.Dimension("No", 0, array.MaxCoordinate)}, attrs),
		Make: func(*exec.Run) ([]row, error) { return rows, nil },
	}, nil
}

func bindSetProperties(c *bind.Call) (*bind.Command, error) {
	table, err := c.StoredTarget(3, bind.Many)
	if err != nil {
		return nil, err
	}
	shape, pairs := plan.ShapeOf(table.Schema), c.Args[1:]
	properties := &shape.Properties
	if _, isColumn := pairs[0].(*syntax.Name); isColumn {
		column, err := c.Column(shape, pairs[0])
		if err != nil {
			return nil, err
		}
		properties, pairs = &shape.Columns[column].Properties, pairs[1:]
	}
	if len(pairs)%2 != 0 {
		return nil, c.Misuse(pairs[len(pairs)-1], "each property needs a value")
	}
	values := properties.Map()
	for pair := range slices.Chunk(pairs, 2) {
		name, err := c.Text(pair[0])
		if err != nil {
			return nil, err
		}
		switch value, err := c.Constant(pair[1], array.String); {
		case err != nil:
			return nil, err
		case name == "" && !c.Describing():
			return nil, c.Errorf(pair[0], sqlerr.BadArgument, "a property needs a name")
		case value.Null != 0:
			delete(values, name)
		default:
			values[name] = value.Text
		}
	}
	*properties, err = expr.CheckedProperties(values)
	return bind.Change("ALTER ARRAY", func(txn *store.Txn) error { return txn.Annotate(table.Name, shape.Schema()) }, table.Name), err
}
