package general

import (
	"maps"
	"slices"
	"strings"

	"arrayd/afl/internal/algorithms/pair"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/chunk/where"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "join_on(left, right, condition [, kind:'inner', 'left', 'right', 'full', 'semi' or 'anti'])",
		Help: "A dataframe of the pairs of cells for which the condition is true, in no particular order, with the dimensions and attributes " +
			"of both. The kinds 'left', 'right' and 'full' also keep the cells of that side, or of both, that have no partner, beside nulls. " +
			"'semi' gives just the cells of left that have a partner, and 'anti' those that have none. It uses an index for equalities " +
			"between the sides, and for overlaps of integers or times such as a.start < b.end and b.start < a.end. A condition with neither " +
			"is tried on every pair. Put the smaller array on the right.",
		Example:  "join_on(build(<v:int64>[i=0:3], i*i) as a, rows((0, 2), (4, 5), names:(low, high)) as b, a.v between b.low and b.high, kind:'left')",
		Keywords: []string{"kind"},
		Traits: traits.Traits{
			Purity: traits.Pure, RowByRow: traits.All, NumbersRows: true,
			Division: traits.OnServer{}, Cost: traits.Cost{Nanos: 20}, Samples: traits.All, ChoosesSamples: true,
		},
		Bind: bindJoinOn,
	})
}

// joinKinds has a join of each kind that lacks only its sides and its condition.
var joinKinds = map[string]pair.Join{
	"inner": {},
	"left":  {Left: pair.Side{Outer: true}},
	"right": {Right: pair.Side{Outer: true}},
	"full":  {Left: pair.Side{Outer: true}, Right: pair.Side{Outer: true}},
	"semi":  {Keeps: pair.Matched},
	"anti":  {Keeps: pair.Unmatched},
}

func bindJoinOn(c *bind.Call) (plan.Node, error) {
	join, err := bindJoinKind(c)
	if err != nil {
		return nil, err
	}
	if join.Left.Node, err = c.Input(3, 3); err != nil {
		return nil, err
	}
	if join.Right.Node, err = c.Array(c.Args[1]); err != nil {
		return nil, err
	}
	join.Left.Node, join.Right.Node = plan.Valued(join.Left.Node), plan.Valued(join.Right.Node)
	condition, err := bindJoinCondition(c, join)
	if err != nil {
		return nil, err
	}
	declarePadding(c.Traits, join)
	if join.Left.Outer && join.Right.Outer {
		return bindFullJoin(c, join, condition)
	}
	n := newJoinOn(c, join, condition)
	attrs, traced := n.attrs, tracedColumn(n.join)
	if traced < 0 {
		return n.listing(), nil
	}
	n.sources, n.attrs = append(n.sources, traced), append(slices.Clip(attrs), traceColumn)
	return numberedByTrace(n.listing(), plan.NewDataframe(attrs)), nil
}

func bindJoinKind(c *bind.Call) (pair.Join, error) {
	keyword := c.Keyword("kind")
	if keyword == nil {
		return pair.Join{}, nil
	}
	kind, err := c.Word(keyword)
	join, ok := joinKinds[kind]
	if err == nil && !ok {
		return join, c.Errorf(keyword, sqlerr.BadArgument, "the kind must be one of %s; got %s",
			strings.Join(slices.Sorted(maps.Keys(joinKinds)), ", "), bind.Excerpt(keyword))
	}
	return join, err
}

// bindJoinCondition returns the condition as it reads the left's columns and then the right's.
func bindJoinCondition(c *bind.Call, join pair.Join) (*expr.Expr, error) {
	left, right := join.Left.Node.Shape(), join.Right.Node.Shape()
	for _, name := range bind.ColumnNames(c.Args[2]) {
		if len(bind.Matches(left, name)) > 0 && len(bind.Matches(right, name)) > 0 {
			return nil, c.Errorf(name, sqlerr.Ambiguous, "%s is in both inputs", name).WithHint("Give the inputs aliases, as in X as a, and qualify the name.")
		}
	}
	// A name means an attribute before a dimension, so the condition sees all the dimensions first.
	var dims, attrs []int
	for offset, side := range []plan.Shape{left, right} {
		offset *= len(left.Columns)
		if !side.Dataframe {
			dims = append(dims, plan.Span(offset, offset+side.Rank)...)
		}
		attrs = append(attrs, plan.Span(offset+side.Rank, offset+len(side.Columns))...)
	}
	both, places := plan.NewShape(left.Columns, right.Columns), slices.Concat(dims, attrs)
	condition, err := c.Predicate(plan.Shape{Columns: both.Pick(places), Rank: len(dims)}, c.Args[2])
	if err != nil {
		return nil, err
	}
	return condition.Remap(func(column int) int { return places[column] }), nil
}

// joinOn is a join in which at most one side is outer.
type joinOn struct {
	join  pair.Join
	label string
	// attrs is the result's attributes, and sources says where each is in the join's batches.
	attrs   []plan.Column
	sources []int
}

func newJoinOn(c *bind.Call, join pair.Join, condition *expr.Expr) joinOn {
	n := joinOn{join: withCondition(c, join, condition)}
	add := func(side plan.Shape, offset int, padded bool) {
		for _, column := range side.Shown() {
			attr := side.Columns[column].AsAttribute()
			attr.Nullable = attr.Nullable || padded
			n.attrs, n.sources = append(n.attrs, attr), append(n.sources, offset+column)
		}
	}
	add(join.Left.Node.Shape(), 0, join.Right.Outer)
	if join.Keeps == pair.Pairs {
		add(join.Right.Node.Shape(), len(n.join.Left.Node.Shape().Columns), join.Left.Outer)
	}
	n.label = describeJoin(n.join)
	return n
}

// describeJoin returns a join's line in explain.
func describeJoin(join pair.Join) string {
	left := join.Left.Node.Shape()
	terms := []string{"join_on every pair"}
	if len(join.Left.Keys) > 0 {
		terms[0] = "join_on " + strings.Join(left.Names(join.Left.Keys), ", ")
	}
	if o := join.Overlap; o != nil {
		terms = append(terms, "overlapping "+left.Columns[o.Left.Start].Name+" to "+left.Columns[o.Left.End].Name)
	}
	if join.Residual != nil {
		terms = append(terms, "where "+join.Residual.String())
	}
	return strings.Join(terms, ", ")
}

func (n joinOn) listing() plan.Numbered {
	list := func(wanted plan.ColumnSet, _ bool) *plan.Step {
		want := plan.Request{Columns: wanted}.Through(n.sources, n.join.Width())
		return plan.Picked(n.join.PlanUnordered(n.label, want.Columns), n.sources)
	}
	return plan.Numbered{Result: plan.NewDataframe(n.attrs), List: list, Narrow: func(c where.Condition) (plan.Numbered, bool) {
		c.Column = n.sources[c.Column]
		narrow := n
		join, ok := narrowedJoin(n.join, c)
		narrow.join = join
		return narrow.listing(), ok
	}}
}

// bindFullJoin returns the left join, followed by the right's cells that have no partner. So it reads each side twice.
func bindFullJoin(c *bind.Call, join pair.Join, condition *expr.Expr) (plan.Node, error) {
	for _, operand := range c.Operands() {
		if operand.Purity() == traits.Volatile {
			return nil, c.Errorf(operand.Syntax, sqlerr.Unsupported, "a full join reads its inputs twice, so they cannot be random").WithHint("Store that input first.")
		}
	}
	left, right := pair.Side{Node: join.Left.Node}, pair.Side{Node: join.Right.Node}
	width, split := join.Width(), len(left.Node.Shape().Columns)
	swapped := condition.Remap(func(column int) int { return (column + width - split) % width })
	unmatched := newJoinOn(c, pair.Join{Left: right, Right: left, Keeps: pair.Unmatched}, swapped).listing()
	left.Outer = true
	matched := newJoinOn(c, pair.Join{Left: left, Right: right}, condition).listing()

	result, padding := matched.Result.Clone(), c.Extend(unmatched.Result)
	sources := plan.Span(0, result.Rank)
	for i := range left.Node.Shape().Shown() {
		attr := &result.Columns[result.Rank+i]
		attr.Nullable = true
		sources = append(sources, padding.ColumnOf(expr.Literal(array.Value{Type: attr.Type, Null: 1})))
	}
	sources = append(sources, unmatched.Result.Shown()...)
	return concatenated(result, []plan.Node{matched, plan.Select(padding.Over(unmatched), result, sources)}), nil
}
