package general

import (
	"slices"
	"strings"

	"arrayd/afl/internal/algorithms/pair"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/lazyregexp"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "equi_join(left, right, left_names:(key, ...), right_names:(key, ...))",
		Help: "A relational join on attributes or dimensions. Keys match where = holds, so null and NaN match nothing. " +
			"Paired keys must have one type, or both be integers. It lists the keys, then the other attributes of each side. " +
			"It also takes left_outer:, right_outer:, keep_dimensions:, out_names:, filter:'predicate', and left_ids: and right_ids:, " +
			"which count attributes from 0 and dimensions from -1.",
		Example:  "equi_join(build(<a:int64>[i=0:3], i*i), build(<b:int64>[j=0:1], j*4), left_names:a, right_names:b, keep_dimensions:true)",
		Keywords: equiJoinSettings,
		Traits: traits.Traits{
			Purity: traits.Pure, RowByRow: traits.All, NumbersRows: true,
			Division: traits.OnServer{}, Cost: traits.Cost{Nanos: 20}, Samples: traits.All, ChoosesSamples: true,
		},
		Bind: bindEquiJoin,
	})
}

var equiJoinSettings = []string{
	"left_names", "right_names", "left_ids", "right_ids", "left_outer", "right_outer", "keep_dimensions", "out_names", "filter",
	"algorithm", "chunk_size", "hash_join_threshold", "bloom_filter_size",
}

type equiJoin struct {
	// left and right are the sides as they were written, and join is what compares their keys.
	left, right pair.Side
	join        pair.Join
	// sources says where each attribute is in the join's batches. The keys come first.
	sources []int
}

func bindEquiJoin(c *bind.Call) (plan.Node, error) {
	if err := c.Arity(2, bind.Many); err != nil {
		return nil, err
	}
	if err := adoptOldSettings(c); err != nil {
		return nil, err
	}
	var n equiJoin
	var err error
	if n.left, err = bindJoinSide(c, c.Args[0], "left"); err != nil {
		return nil, err
	}
	if n.right, err = bindJoinSide(c, c.Args[1], "right"); err != nil {
		return nil, err
	}
	if err := n.checkKeys(c); err != nil {
		return nil, err
	}
	n.join = byValues(pair.Join{Left: n.left, Right: n.right})
	attrs, err := n.bindAttributes(c)
	if err != nil {
		return nil, err
	}
	declarePadding(c.Traits, n.join)
	traced := tracedColumn(n.join)
	if traced < 0 {
		return n.bindListing(c, attrs)
	}
	n.sources = append(n.sources, traced)
	listed, err := n.bindListing(c, append(slices.Clip(attrs), traceColumn))
	if err != nil {
		return nil, err
	}
	return numberedByTrace(listed, plan.NewShape(plan.GroupDimensions(), attrs)), nil
}

// bindListing returns the list of the pairs that pass the call's filter, with the given attributes.
func (n equiJoin) bindListing(c *bind.Call, attrs []plan.Column) (plan.Node, error) {
	joined := n.listing(plan.NewShape(plan.GroupDimensions(), attrs))
	text := c.Keyword("filter")
	if text == nil {
		return joined, nil
	}
	predicate, err := bindQuotedPredicate(c, joined.Result, text)
	if err != nil {
		return nil, pointAt(text, err)
	}
	// The cells that pass are numbered afresh.
	kept, sources := filtered(joined, predicate), plan.Span(joined.Result.Rank, len(joined.Result.Columns))
	return plan.Numbered{Result: joined.Result, List: func(wanted plan.ColumnSet, ordered bool) *plan.Step {
		want := plan.Request{Columns: wanted}.Through(sources, len(joined.Result.Columns))
		if ordered {
			want.Order = exec.RowMajor(joined.Result.Rank)
		}
		return plan.Picked(plan.Input(kept, want), sources)
	}}, nil
}

// adoptOldSettings turns arguments such as 'left_names=a,b' into keywords.
func adoptOldSettings(c *bind.Call) error {
	call := *c.Syntax
	call.Keywords = slices.Clone(call.Keywords)
	for _, arg := range c.Args[2:] {
		setting, err := c.Word(arg)
		if err != nil {
			return err
		}
		name, value, _ := strings.Cut(setting, "=")
		keyword := syntax.Keyword{Name: strings.TrimSpace(name), At: arg.Pos()}
		if !slices.Contains(equiJoinSettings, keyword.Name) {
			return c.Errorf(arg, sqlerr.BadArgument, "there is no setting %q", keyword.Name).WithHint(sqlerr.Suggest(keyword.Name, equiJoinSettings))
		}
		if keyword.Name == "filter" {
			keyword.Value = &syntax.Literal{Value: array.Value{Type: array.String, Text: value}, At: arg.Pos()}
		} else if keyword.Value, err = syntax.ParseExpression("(" + oldDimensionID().ReplaceAllString(value, "-1-$1") + ")"); err != nil {
			return pointAt(arg, err)
		}
		call.Keywords = append(call.Keywords, keyword)
	}
	c.Syntax = &call
	return nil
}

// oldDimensionID matches ~0, the first dimension in an old list of ids.
var oldDimensionID = lazyregexp.New(`~(\d+)`)

func bindJoinSide(c *bind.Call, n syntax.Node, which string) (side pair.Side, err error) {
	if side.Node, err = c.Array(n); err != nil {
		return side, err
	}
	side.Node = plan.Valued(side.Node)
	names, ids := c.Keyword(which+"_names"), c.Keyword(which+"_ids")
	if (names == nil) == (ids == nil) {
		return side, c.Misuse(c.Syntax, "give one of %s_names: and %[1]s_ids:", which)
	}
	shape, resolve := side.Node.Shape(), c.Column
	if ids != nil {
		names, resolve = ids, func(shape plan.Shape, n syntax.Node) (int, error) { return bindColumnID(c, shape, n) }
	}
	for _, item := range bind.Items(names) {
		key, err := resolve(shape, item)
		if err != nil {
			return side, err
		}
		side.Keys = append(side.Keys, key)
	}
	side.Outer, err = c.Flag(c.Keyword(which + "_outer"))
	return side, err
}

func bindColumnID(c *bind.Call, shape plan.Shape, n syntax.Node) (int, error) {
	id, err := c.Int(n)
	switch {
	case err != nil:
		return 0, err
	case id < -int64(shape.Rank) || id >= int64(len(shape.Attrs())) || id < 0 && shape.Dataframe:
		return 0, c.Errorf(n, sqlerr.NoSuchColumn, "there is no column %d", id)
	case id < 0:
		return int(-1 - id), nil
	}
	return shape.Rank + int(id), nil
}

func (n *equiJoin) checkKeys(c *bind.Call) error {
	ours, theirs := n.left.Node.Shape().Pick(n.left.Keys), n.right.Node.Shape().Pick(n.right.Keys)
	if len(ours) != len(theirs) {
		return c.Misuse(c.Syntax, "the left has %d keys, but the right %d", len(ours), len(theirs))
	}
	for k, key := range ours {
		other := theirs[k]
		c.DoubtLabels(key, other)
		switch {
		case !canJoin(key.Type, other.Type):
			return c.Errorf(c.Syntax, sqlerr.TypeMismatch, "%s is a %s, but %s a %s", key.Name, key.Type, other.Name, other.Type)
		case n.right.Outer && !expr.HoldsAll(key.Type, other.Type):
			return c.Errorf(c.Syntax, sqlerr.TypeMismatch, "with right_outer, the key %s must hold every value of %s, but %[1]s is a %[3]s and %[2]s a %[4]s",
				key.Name, other.Name, key.Type, other.Type).WithHint("Give both keys one type, with apply.")
		}
	}
	return nil
}

// bindAttributes chooses the result's attributes, and sets n.sources.
func (n *equiJoin) bindAttributes(c *bind.Call) ([]plan.Column, error) {
	left, right := n.left, n.right
	keepDimensions, err := c.Flag(c.Keyword("keep_dimensions"))
	if err != nil {
		return nil, err
	}
	ours, theirs := left.Node.Shape(), right.Node.Shape()
	attrs := ours.Pick(left.Keys)
	for k, other := range theirs.Pick(right.Keys) {
		attrs[k].Nullable = attrs[k].Nullable || other.Nullable && right.Outer
	}
	n.sources = slices.Clone(left.Keys)
	add := func(side pair.Side, shape plan.Shape, offset int, padded bool) {
		columns := plan.Span(shape.Rank, len(shape.Columns))
		if keepDimensions && !shape.Dataframe {
			columns = append(columns, plan.Span(0, shape.Rank)...)
		}
		for _, column := range plan.Except(columns, side.Keys) {
			attr := shape.Columns[column]
			attr.Nullable = attr.Nullable || padded
			attrs, n.sources = append(attrs, attr), append(n.sources, offset+column)
		}
	}
	add(left, ours, 0, right.Outer)
	add(right, theirs, len(n.join.Left.Node.Shape().Columns), left.Outer)
	for i := range attrs {
		attrs[i] = attrs[i].AsAttribute()
	}
	return attrs, renameAll(c, attrs, c.Keyword("out_names"))
}

func renameAll(c *bind.Call, attrs []plan.Column, names syntax.Node) error {
	if names == nil {
		return nil
	}
	if len(bind.Items(names)) != len(attrs) {
		return c.Misuse(names, "the result has %d attributes; got %d names", len(attrs), len(bind.Items(names)))
	}
	for i, item := range bind.Items(names) {
		name, err := c.Name(item)
		if err != nil {
			return err
		}
		attrs[i] = attrs[i].Renamed(name)
	}
	return nil
}

// bindQuotedPredicate binds a predicate that may stand in a string.
func bindQuotedPredicate(c *bind.Call, shape plan.Shape, n syntax.Node) (_ *expr.Expr, err error) {
	if literal, ok := n.(*syntax.Literal); ok && literal.Value.Type == array.String {
		if n, err = syntax.ParseExpression(literal.Value.Text); err != nil {
			return nil, err
		}
	}
	return c.Predicate(shape, n)
}

func (n equiJoin) listing(shape plan.Shape) plan.Numbered {
	return plan.Numbered{Result: shape, List: n.list, Narrow: func(c where.Condition) (plan.Numbered, bool) {
		c.Column = n.sources[c.Column]
		narrow := n
		join, ok := narrowedJoin(n.join, c)
		narrow.join = join
		return narrow.listing(shape), ok
	}}
}

func (n equiJoin) list(wanted plan.ColumnSet, ordered bool) *plan.Step {
	left, right := n.left, n.right
	want := plan.Request{Columns: wanted}.Through(n.sources, n.join.Width())
	label := "equi_join on " + strings.Join(left.Node.Shape().Names(left.Keys), ", ")
	pairs := func(columns plan.ColumnSet) *plan.Step {
		if ordered {
			return n.join.Plan(label, plan.Request{Columns: columns}, exec.Order{})
		}
		return n.join.PlanUnordered(label, columns)
	}
	if !right.Outer {
		return plan.Picked(pairs(want.Columns), n.sources)
	}
	theirKeys := slices.Clone(right.Keys)
	for k := range theirKeys {
		theirKeys[k] += len(n.join.Left.Node.Shape().Columns)
	}
	withKeys := plan.Picked(pairs(want.Columns.With(left.Keys...).With(theirKeys...)), slices.Concat(n.sources, theirKeys))
	return plan.Streaming("take missing keys from the right", withKeys, func() exec.Stage { return keyFiller(len(n.sources), len(theirKeys)) })
}

// keyFiller replaces each null in the first keys columns by the value in as many columns
// after width, and drops those.
func keyFiller(width, keys int) exec.Stage {
	filled, out := make([]chunk.Vector, keys), chunk.Batch{Cols: make([]chunk.Vector, width)}
	return func(in *chunk.Batch, emit exec.Emit) error {
		out.Len = in.Len
		copy(out.Cols, in.Cols)
		for k := range filled {
			ours, theirs := &in.Cols[k], &in.Cols[width+k]
			if len(ours.Nulls) == 0 {
				continue
			}
			filled[k].Reset(ours.Type, 0)
			for i := range in.Len {
				if ours.IsNull(i) {
					filled[k].AppendValue(theirs.Value(i))
				} else {
					filled[k].AppendValue(ours.Value(i))
				}
			}
			out.Cols[k] = filled[k]
		}
		return emit(&out)
	}
}
