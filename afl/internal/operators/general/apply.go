package general

import (
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "apply(array, name, expression, ...)",
		Help:      "Appends attributes. An expression cannot see the names that the same call adds. Pairs may stand in parentheses.",
		Example:   "apply(build(<v:int64>[i=0:2], i), square, v*v, label, 'no. ' + string(i))",
		Traits:    traits.PerCell(2),
		Bind:      bindApply,
	})
}

func bindApply(c *bind.Call) (plan.Node, error) {
	input, err := c.Input(2, bind.Many)
	if err != nil {
		return nil, err
	}
	var pairs []syntax.Node
	for _, arg := range c.Args[1:] {
		if list, ok := arg.(*syntax.List); ok && (len(list.Items) != 2 || len(pairs)%2 != 0) {
			return nil, c.Misuse(list, "parentheses must hold one name and its expression")
		}
		pairs = append(pairs, bind.Items(arg)...)
	}
	if len(pairs)%2 != 0 {
		return nil, c.Misuse(pairs[len(pairs)-1], "each name needs an expression")
	}
	a := plan.Apply{Input: input, Result: input.Shape().Clone()}
	taken := map[string]bool{}
	for _, attr := range a.Result.Attrs() {
		taken[attr.Name] = true
	}
	for pair := range slices.Chunk(pairs, 2) {
		name, err := c.Name(pair[0])
		if err != nil {
			return nil, err
		}
		if taken[name] {
			return nil, c.Errorf(pair[0], sqlerr.DuplicateName, "there is already an attribute %s", name)
		}
		taken[name] = true
		e, err := c.Expr(input.Shape(), pair[1], 0)
		if err != nil {
			return nil, err
		}
		column := plan.Column{Name: name, Type: e.Type(), Nullable: e.Nullable(), Computed: true}
		if source, ok := e.ColumnIndex(); ok {
			copied := a.Result.Columns[source].Renamed(name)
			column.Labels, column.Count, column.Properties = copied.Labels, copied.Count, copied.Properties
			column.CopiesDimension = source < a.Result.Rank && a.Result.Columns[source].Name == name
		} else if source, ok := e.SoleColumn(); ok && e.IsCoords() {
			column.Properties, column.CopiesDimension = a.Result.Columns[source].Properties, a.Result.Columns[source].Name == name
		}
		a.Result.Columns, a.Exprs = append(a.Result.Columns, column), append(a.Exprs, e)
	}
	return a, nil
}
