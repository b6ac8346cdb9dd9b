package general

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "sort(array [, key [asc | desc], ...] [, chunk] [, dimension:name] [, nulls:'first' or 'last'] [, sql:true])",
		Help: "Lists the cells in order on a new dimension, $n; the old coordinates are lost. " +
			"A key is an attribute, a dimension or an expression, and by default the first attribute. " +
			"Null comes before NaN, and NaN before values. Ties keep their row-major order. " +
			"sql:true sorts as PostgreSQL does: values, then NaN, then null, and labels by their text. " +
			"nulls: says where the nulls go, with one word for all keys or a list of one for each.",
		Example:  "sort(build(<v:int64>[i=0:3], i*7 % 4), v desc)",
		Keywords: []string{"dimension", "chunk_size", "nulls", "sql"},
		Traits:   traits.Divided(traits.OnServer{}, traits.Cost{Nanos: 80, Blocking: true}),
		Bind:     bindSort,
	})
}

func bindSort(c *bind.Call) (plan.Node, error) {
	input, err := c.Input(1, bind.Many)
	if err != nil {
		return nil, err
	}
	shape := input.Shape()
	args := sortKeyArgs(c)
	sql, err := c.Flag(c.Keyword("sql"))
	if err != nil {
		return nil, err
	}
	input, keys, err := bindSortKeys(c, input, args, sql)
	if err != nil {
		return nil, err
	}
	name := "$n"
	if n := c.Keyword("dimension"); n != nil {
		if name, err = c.Name(n); err != nil {
			return nil, err
		}
	}
	dim, err := bindListDimension(c, name, 1+len(args))
	if err != nil {
		return nil, err
	}
	if len(c.Args) > 2+len(args) {
		return nil, c.Misuse(c.Args[2+len(args)], "nothing may follow the chunk length")
	}
	dim.Sorted = true
	attrs := plan.Span(shape.Rank, len(shape.Columns))
	request := func(wanted plan.ColumnSet) plan.Request {
		return plan.Request{Columns: wanted}.Through(attrs, len(input.Shape().Columns))
	}
	first := func(wanted plan.ColumnSet, count int64) *plan.Step {
		want := request(wanted)
		want.Order.Keys = keys
		return plan.Picked(plan.FirstStableInput(input, want, count), attrs)
	}
	return plan.Numbered{
		Result: plan.NewShape([]plan.Column{dim}, shape.Attrs()),
		List: func(wanted plan.ColumnSet, ordered bool) *plan.Step {
			if !ordered {
				return plan.Picked(input.Plan(request(wanted)), attrs)
			}
			return first(wanted, plan.Unbounded)
		},
		First: first,
	}, nil
}

// bindSortKeys returns the input with any further columns that the keys need, and the keys.
func bindSortKeys(c *bind.Call, input plan.Node, args []syntax.Node, sql bool) (plan.Node, []exec.Key, error) {
	cells := c.Extend(input.Shape())
	keys, err := bindWrittenKeys(cells, args)
	if err != nil {
		return nil, nil, err
	}
	if len(keys) == 0 {
		keys = []exec.Key{{Column: input.Shape().Rank}}
	}
	return placeNulls(c, cells.Over(input), keys, sql)
}

// sortKeyArgs returns the arguments after the array, up to the first that is a constant, which is the chunk length.
func sortKeyArgs(c *bind.Call) []syntax.Node {
	for i, arg := range c.Args[1:] {
		if _, isOrdered := arg.(*syntax.Ordered); !isOrdered && len(syntax.Names(arg)) == 0 && c.Keyword("sql") == nil {
			return c.Args[1 : 1+i]
		}
	}
	return c.Args[1:]
}

// bindListDimension returns the dimension that numbers a list, with the chunk length that
// stands at the given position or in chunk_size:.
func bindListDimension(c *bind.Call, name string, position int) (plan.Column, error) {
	dim := plan.Dimension(name, 0, array.MaxCoordinate)
	dim.Chunk = plan.ListChunk
	n, err := c.Option(position, "chunk_size")
	if n != nil {
		dim.Chunk, err = c.AtLeast(n, 1, "the chunk length")
	}
	return dim, err
}
