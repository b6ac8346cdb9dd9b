package general

import (
	"cmp"
	"slices"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/algorithms/group"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/coords"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "redimension(array, schema [, strict] [, aggregate as name, ...])",
		Help: "Rebuilds an array in another schema, matching columns by name. A cell with a null coordinate is dropped, with a notice. Two " +
			"cells at the same coordinates are an error, unless aggregates combine them, a new dimension of the schema numbers them, or " +
			"strict is false, which keeps the last. In a dimension with coords, a cell goes to the position that has its value.",
		Example:  "redimension(apply(build(<v:int64>[i=0:5], i), k, i % 2), <total:int64>[k=0:1], sum(v) as total)",
		Keywords: []string{"strict", "cells_per_chunk", "phys_chunk_size"},
		Traits: traits.Traits{
			Purity: traits.Pure, Decomposes: true, RejectsCells: true,
			Division: traits.ByGroup{}, Cost: traits.Cost{Nanos: 80, Blocking: true}, Samples: traits.All,
		},
		Bind: bindRedimension,
	})
}

// redimension is a call's target, matched with its source.
type redimension struct {
	*bind.Call
	source, target plan.Shape
	// cells adds columns to the source's, for aggregates' arguments and to go between positions and coords.
	cells      *bind.Extension
	strict     bool
	aggregates agg.List
	// sources has, for each column of the target, the source's column. It is -1 for the synthetic
	// dimension and for an aggregate's result.
	sources   []int
	synthetic int
	// labels has those of each column of the target, for messages.
	labels []*array.Labels
}

func bindRedimension(c *bind.Call) (plan.Node, error) {
	input, err := c.Input(2, bind.Many)
	if err != nil {
		return nil, err
	}
	schema, err := c.Schema(c.Args[1])
	if err != nil {
		return nil, err
	}
	if schema.Dataframe {
		return nil, c.Errorf(c.Args[1], sqlerr.WrongObjectKind, "the target has no dimensions").WithHint("flatten makes a dataframe.")
	}
	r := &redimension{Call: c, source: input.Shape(), target: plan.ShapeOf(schema), synthetic: -1}
	r.cells, r.target.Properties = c.Extend(r.source), cmp.Or(r.target.Properties, r.source.Properties)
	if err := r.bindOptions(r.cells); err != nil {
		return nil, err
	}
	for column := range r.target.Columns {
		if err := r.match(column); err != nil {
			return nil, err
		}
	}
	if r.labels, err = labelsOfAll(c, r.target); err != nil {
		return nil, err
	}
	return r.node(r.cells.Over(input)), nil
}

func (r *redimension) bindOptions(cells *bind.Extension) (err error) {
	if err := r.CheckSizes("cells_per_chunk", "phys_chunk_size"); err != nil {
		return err
	}
	calls, strict := r.Args[2:], r.Keyword("strict")
	if len(calls) > 0 && !agg.IsCall(calls[0]) {
		if strict, err = r.Option(2, "strict"); err != nil {
			return err
		}
		calls = calls[1:]
	}
	if r.strict, err = r.Flag(strict); err != nil {
		return err
	}
	// A parameter's value is not known while describing, and may well allow the call.
	_, isParam := strict.(*syntax.Param)
	r.strict = strict == nil || r.strict && (!isParam || !r.Describing())
	if r.aggregates, err = agg.BindAll(r.Call, cells, calls); err != nil {
		return err
	}
	for i, a := range r.aggregates {
		if r.target.Index(a.Result.Name) < r.target.Rank {
			return r.Errorf(calls[i], sqlerr.NoSuchColumn, "the target has no attribute %s for %s", a.Result.Name, a.Label).
				WithHint("Name the result after one, as in " + a.Label + " as " + r.target.Attrs()[0].Name + ".")
		}
	}
	_, err = aggregateShape(r.Call, nil, r.aggregates)
	return err
}

// aggregateFor returns the aggregate whose result has the given name, or -1.
func (r *redimension) aggregateFor(name string) int {
	return slices.IndexFunc(r.aggregates, func(a agg.Aggregate) bool { return a.Result.Name == name })
}

// match finds where a column of the target comes from.
func (r *redimension) match(column int) error {
	target, source := &r.target.Columns[column], -1
	var from plan.Column
	if a := r.aggregateFor(target.Name); a >= 0 {
		from = r.aggregates[a].Result
	} else if found := bind.Matches(r.source, &syntax.Name{Name: target.Name}); len(found) > 0 {
		var err error
		if source, err = r.matchCoords(column, found[0]); err != nil {
			return err
		}
		from = r.cells.Shape().Columns[source]
		target.Properties = cmp.Or(target.Properties, r.source.Columns[found[0]].Properties)
	}
	r.sources = append(r.sources, source)
	r.DoubtLabels(from, *target)
	target.Labels, target.Qualifiers, target.Count = cmp.Or(target.Labels, from.Labels), from.Qualifiers, from.Count
	if column < r.target.Rank {
		return r.checkDimension(column, from)
	}
	return r.checkAttribute(*target, from, source >= r.source.Rank)
}

// matchCoords returns the column that fills one of the target, given the source's column of that name.
func (r *redimension) matchCoords(column, source int) (int, error) {
	target, from := &r.target.Columns[column], r.source.Columns[source]
	switch {
	case column >= r.target.Rank:
		return r.cells.Values(source), nil
	case target.Coords == nil:
		if from.Coords != nil && target.Low == from.Low && target.High >= from.High && target.Labels == "" {
			*target = target.WithCoords(from.Coords)
		}
		return source, nil
	case target.Low == from.Low && coords.Equal(target.Coords, from.Coords):
		return source, nil
	}
	values, err := r.ColumnExpr(r.source, source)
	if err != nil {
		return 0, err
	}
	positions, err := expr.PositionOf(values, r.target.Schema().Dims[column])
	if err != nil {
		return 0, err
	}
	return r.cells.ColumnOf(positions), nil
}

func (r *redimension) checkDimension(d int, from plan.Column) error {
	name, at := r.target.Columns[d].Name, r.Args[1]
	switch {
	case from.Type == array.Uint64:
		return r.Errorf(at, sqlerr.TypeMismatch, "%s is a uint64, which cannot be a dimension", name).WithHint("Convert it with int64().")
	case from.Type != 0 && !from.Type.IsInteger():
		return r.Errorf(at, sqlerr.TypeMismatch, "a dimension needs an integer; %s is a %s", name, from.Type)
	case from.Type != 0:
		return nil
	case r.synthetic >= 0:
		return r.Errorf(at, sqlerr.NoSuchColumn, "the array has neither %s nor %s, and only one dimension can be synthetic",
			r.target.Columns[r.synthetic].Name, name).WithHint(r.suggest(name))
	case len(r.aggregates) > 0:
		return r.Errorf(at, sqlerr.NoSuchColumn, "the array has no %s, and a synthetic dimension cannot go with aggregates", name).
			WithHint(r.suggest(name))
	}
	r.synthetic = d
	return nil
}

func (r *redimension) checkAttribute(target, from plan.Column, copiesAttribute bool) error {
	name, at := target.Name, r.Args[1]
	switch {
	case from.Type == 0:
		return r.Errorf(at, sqlerr.NoSuchColumn, "the array has no attribute or dimension %s", name).WithHint(r.suggest(name))
	case from.Type != target.Type:
		return r.Errorf(at, sqlerr.TypeMismatch, "%s is a %s, but the target's is a %s, and nothing is converted", name, from.Type, target.Type)
	case from.Nullable && !target.Nullable:
		return r.Errorf(at, sqlerr.TypeMismatch, "%s is nullable, but the target's is not null", name)
	case copiesAttribute && r.strict && len(r.aggregates) > 0:
		return r.Errorf(at, sqlerr.BadArgument, "%s has no aggregate to combine the cells that land together", name).
			WithHint("Give it one, or put false before the aggregates to keep the last cell's value.")
	}
	return nil
}

func (r *redimension) suggest(name string) string {
	return sqlerr.Suggest(name, r.source.Names(r.source.Shown()))
}

// node returns the call's result, and says how the call divides and decomposes.
// The nodes under it have the matched dimensions first, then
// any synthetic one, then the attributes.
func (r *redimension) node(input plan.Node) plan.Node {
	layout := plan.Span(0, len(r.target.Columns))
	matched := r.target.Rank
	if r.synthetic >= 0 {
		matched--
		layout = slices.Insert(slices.Delete(layout, r.synthetic, r.synthetic+1), matched, r.synthetic)
	}
	shape := plan.Shape{Columns: r.target.Pick(layout), Rank: r.target.Rank}
	coordinates := make([]int, matched)
	for k := range coordinates {
		coordinates[k] = r.sources[layout[k]]
	}
	placed := newPlacement(r.Call, input, coordinates, shape.Columns[:matched])
	width := len(input.Shape().Columns)
	keys, attrs := plan.Span(width, width+matched), r.sources[r.target.Rank:]
	// Cells that keep all their coordinates cannot land together.
	apart := !slices.ContainsFunc(plan.Span(0, r.source.Rank), func(d int) bool { return !slices.Contains(coordinates, d) })

	together := collisions{input: placed, shape: shape, keys: keys, attrs: attrs}
	for _, column := range layout[:matched] {
		together.labels = append(together.labels, r.labels[column])
	}

	r.Traits.Division = r.division(coordinates, layout[:matched], apart)

	switch {
	case r.synthetic >= 0:
		r.Traits.Decomposes, r.Traits.NumbersCollisions = false, true // the number that a cell gets depends on all those before it
		places := make([]int, len(layout))
		for place, column := range layout {
			places[column] = place
		}
		return plan.Select(together, r.target, places)
	case len(r.aggregates) == 0 && apart:
		return r.exclusive(plan.Select(placed, shape, slices.Concat(keys, attrs)))
	case len(r.aggregates) == 0 && r.strict:
		return r.exclusive(together)
	}
	combined := make(agg.List, len(attrs))
	for i, source := range attrs {
		if source >= 0 {
			combined[i] = agg.Last(r.cells.Shape(), source)
		} else {
			combined[i] = r.aggregates[r.aggregateFor(shape.Attrs()[i].Name)]
		}
	}
	return group.Node{Input: placed, Keys: keys, Aggregates: combined, Result: shape}
}

// division says how tasks share the call, given the source's columns that become the given dimensions.
func (r *redimension) division(coordinates, dimensions []int, apart bool) traits.Division {
	columns := traits.Moved(coordinates, dimensions)
	switch {
	case apart:
		return traits.CellByCell{Columns: columns}
	case len(coordinates) == 0 || slices.ContainsFunc(coordinates, r.cells.IsAdded):
		return traits.OnServer{}
	case r.synthetic >= 0:
		return traits.ByKey{Keys: coordinates, Columns: columns, InOrder: true}
	}
	return traits.ByGroup{Keys: coordinates, Dimensions: dimensions}
}

// exclusive returns the node of a call that allows one cell at each place, and tells views how to keep it.
func (r *redimension) exclusive(node plan.Node) plan.Node {
	r.DecomposeWith(func(purpose plan.Purpose) (plan.Decomposition, bool) { return group.Exclusive(node, purpose) })
	return node
}
