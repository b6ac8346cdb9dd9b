package general

import (
	"slices"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/algorithms/group"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "aggregate(array, aggregate [as name], ... [, dimension | function as name, ...] [, chunk, ...] [, empty:true])",
		Help: "Groups cells by the listed dimensions, and aggregates each group. With no dimension the result is one cell, even for an empty " +
			"array. In any operator an aggregate takes attributes, dimensions or expressions. A function of one dimension, such as " +
			"month(time) as month, groups by its values and becomes a dimension: integer values are its positions, and other values its " +
			"coords. When grouping by sid alone, empty:true keeps the samples that have no cell, with counts and sums of 0.",
		Example:  "aggregate(build(<v:int64>[i=0:1; j=0:2], i*3 + j), sum(v), count(*) as n, i)",
		Keywords: []string{"empty", bind.RosterKeyword},
		Traits:   groupingTraits(2, occupiedGroups),
		Bind:     bindAggregate,
	})
}

// groupingTraits returns the traits of an operator that gives a cell for each group, and guesses their number so.
func groupingTraits(nanos float64, groups func(plan.Shape, []traits.Size) float64) traits.Traits {
	return traits.Traits{
		Purity: traits.Pure, Decomposes: true, Samples: traits.All,
		Division: traits.ByGroup{}, Cost: traits.Cost{Nanos: nanos, Cells: groups, Blocking: true},
	}
}

// occupiedGroups guesses that each place in the result has a group, unless the input has fewer cells.
func occupiedGroups(result plan.Shape, operands []traits.Size) float64 {
	places, input := 1.0, operands[0]
	for _, dim := range result.Dims() {
		places *= min(float64(dim.High)-float64(dim.Low)+1, input.Distinct(dim.Name))
	}
	return min(places, max(1, input.Cells))
}

func bindAggregate(c *bind.Call) (plan.Node, error) {
	input, err := c.Input(2, bind.Many)
	if err != nil {
		return nil, err
	}
	shape := input.Shape()
	cells := c.Extend(shape)
	// The aggregates end at the first function of a dimension, if there is one.
	end := len(c.Args)
	if i := slices.IndexFunc(c.Args[2:], isFunctionKey); i >= 0 {
		end = 2 + i
	}
	aggregates, rest, err := agg.BindLeading(c, cells, c.Args[1:end])
	if err != nil {
		return nil, err
	}
	var keys []int
	var dims []plan.Column
	for rest = c.Args[end-len(rest):]; len(rest) > 0; rest = rest[1:] {
		if _, isName := rest[0].(*syntax.Name); !isName && !isFunctionKey(rest[0]) {
			break
		}
		key, dim, err := bindGroupKey(c, shape, cells, rest[0])
		if err != nil {
			return nil, err
		}
		if slices.Contains(keys, key) {
			continue
		}
		if other := plan.NewShape(dims).Index(dim.Name); other >= 0 && (cells.IsAdded(key) || cells.IsAdded(keys[other])) {
			return nil, c.Errorf(rest[0], sqlerr.DuplicateName, "the result would have two dimensions named %s", dim.Name)
		}
		keys, dims = append(keys, key), append(dims, dim)
	}
	if i := slices.IndexFunc(rest, agg.IsCall); i >= 0 {
		return nil, c.Misuse(rest[i], "aggregates must come before %s", bind.Excerpt(c.Args[1+len(aggregates)]))
	}
	if err := rechunk(c, dims, rest); err != nil {
		return nil, err
	}
	switch {
	case len(keys) == 0:
		dims = []plan.Column{plan.Dimension("i", 0, 0)}
		dims[0].Chunk = 1
	case !c.Traits.Decomposes:
		c.Traits.Division = traits.OnServer{}
	case slices.ContainsFunc(keys, cells.IsAdded):
		c.Traits.Division = traits.ByGroup{Dimensions: plan.Span(0, len(keys))}
	default:
		c.Traits.Division = traits.ByGroup{Keys: keys, Dimensions: plan.Span(0, len(keys))}
	}
	result, err := aggregateShape(c, dims, aggregates)
	if err != nil {
		return nil, err
	}
	return withEmptySamples(c, group.Node{Input: cells.Over(input), Keys: keys, Aggregates: aggregates, Result: result})
}

// isFunctionKey tells a key such as month(time) as month from an aggregate and from a chunk length.
func isFunctionKey(arg syntax.Node) bool {
	_, isName := arg.(*syntax.Name)
	x, _ := unaliased(arg)
	return !isName && !meansAggregate(arg) && len(bind.ColumnNames(x)) > 0
}

// bindGroupKey returns the column of the cells that holds a key, and the result's dimension for it.
func bindGroupKey(c *bind.Call, shape plan.Shape, cells *bind.Extension, arg syntax.Node) (key int, dim plan.Column, err error) {
	if _, isName := arg.(*syntax.Name); isName {
		key, err = groupDimension(c, shape, arg)
		return key, shape.Columns[key], err
	}
	f, err := bindDimensionFunction(c, shape, arg)
	if err != nil {
		return 0, dim, err
	}
	dim, positions, err := f.asDimension()
	if dim.Coords != nil && !f.expr.RisesWithTime() {
		c.Traits.Decomposes = false // a view's states are by position, and an append could bring a value that moves the others
	}
	c.Renumbers(dim)
	return f.lookUp(cells, positions), dim, err
}

func groupDimension(c *bind.Call, shape plan.Shape, n syntax.Node) (int, error) {
	column, err := c.Column(shape, n)
	if err == nil && column >= shape.Rank {
		return 0, c.Errorf(n, sqlerr.TypeMismatch, "expected a dimension; %s is an attribute", n).
			WithHint("grouped_aggregate groups by attributes.")
	}
	return column, err
}

// rechunk takes the overlap off a result's dimensions, and gives them the chunk lengths in args, if any.
func rechunk(c *bind.Call, dims []plan.Column, args []syntax.Node) (err error) {
	if len(args) > 0 && len(args) != len(dims) {
		return c.Misuse(args[0], "expected no chunk lengths, or one for each of the %d dimensions; got %d", len(dims), len(args))
	}
	for d := range dims {
		dims[d].Overlap = 0
		if len(args) > 0 && err == nil {
			dims[d].Chunk, err = c.AtLeast(args[d], 1, "a chunk length")
		}
	}
	return err
}

// aggregateShape returns the shape with the given dimensions and the aggregates' results, each
// of which needs a name of its own.
func aggregateShape(c *bind.Call, dims []plan.Column, aggregates agg.List) (plan.Shape, error) {
	taken := map[string]bool{}
	for _, dim := range dims {
		taken[dim.Name] = true
	}
	for _, a := range aggregates {
		if taken[a.Result.Name] {
			return plan.Shape{}, c.Errorf(c.Syntax, sqlerr.DuplicateName, "the result would have two columns named %s", a.Result.Name).
				WithHint("Rename one, as in " + a.Label + " as other.")
		}
		taken[a.Result.Name] = true
	}
	return plan.NewShape(dims, aggregates.Results()), nil
}
