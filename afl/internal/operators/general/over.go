package general

import (
	"slices"

	"arrayd/afl/internal/algorithms/window"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "over(array, function [as name], ... [, partition:(key, ...)] [, order:(key [asc | desc], ...)] [, nulls:'first' or 'last'] " +
			"[, rows:(from, to) | range:(from, to)])",
		Help: "Appends SQL's window functions. Each cell sees the cells that have the same partition keys, in the order that sort gives with " +
			"sql:true. The functions are row_number(), rank(), dense_rank(), percent_rank(), cume_dist(), ntile(n), and lag and lead(x [, " +
			"offset [, default]]); and over a frame, first_value(x), last_value(x), nth_value(x, n) and any aggregate. rows:(-2, 0) is a " +
			"frame of the cell and the two before it, and null is the partition's end. range: takes only null and 0, which stands for all " +
			"cells that tie with this one. The default is range:(null, 0).",
		Example:  "over(build(<v:int64>[i=0:1; j=0:2], i + j*j), rank(), sum(v) as running, lag(v), partition:i, order:v desc)",
		Keywords: []string{"partition", "order", "nulls", "rows", "range"},
		Traits:   traits.Divided(traits.ByKey{}, traits.Cost{Nanos: 100, Blocking: true}),
		Bind:     bindOver,
	})
}

func bindOver(c *bind.Call) (plan.Node, error) {
	input, err := c.Input(2, bind.Many)
	if err != nil {
		return nil, err
	}
	var n window.Over
	if n.Frame, err = bindFrame(c); err != nil {
		return nil, err
	}
	shape, cells := input.Shape(), c.Extend(input.Shape())
	var results []plan.Column
	for _, arg := range c.Args[1:] {
		f, result, err := bindWindowFunction(c, cells, n.Frame, arg)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(slices.Concat(shape.Attrs(), results), func(other plan.Column) bool { return other.Name == result.Name }) {
			return nil, c.Errorf(arg, sqlerr.DuplicateName, "there is already an attribute %s", result.Name).
				WithHint("Name the new one, as in " + f.Label + " as other.")
		}
		n.Functions, results = append(n.Functions, f), append(results, result)
	}
	if n.Partition, err = bindPartition(c, cells); err != nil {
		return nil, err
	}
	written, err := bindWrittenKeys(cells, keywordItems(c, "order"))
	if err != nil {
		return nil, err
	}
	if n.Input, n.Order, err = placeNulls(c, cells.Over(input), written, true); err != nil {
		return nil, err
	}
	extended := n.Input.Shape()
	n.Result = plan.NewShape(extended.Dims(), extended.Attrs(), results)
	sources := append(plan.Span(0, len(shape.Columns)), plan.Span(len(extended.Columns), len(n.Result.Columns))...)
	shape.Columns = n.Result.Pick(sources)
	return plan.Select(n, shape, sources), nil
}

// keywordItems returns the items of a keyword argument, of which there are none if it is left out.
func keywordItems(c *bind.Call, keyword string) []syntax.Node {
	if n := c.Keyword(keyword); n != nil {
		return bind.Items(n)
	}
	return nil
}

// bindPartition returns the columns of the partition's keys, and says how tasks divide the call.
func bindPartition(c *bind.Call, cells *bind.Extension) (keys []int, _ error) {
	for _, item := range keywordItems(c, "partition") {
		key, err := cells.Column(item)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	// Tasks divide only by integers that the input already has, but any of the keys keeps each partition together.
	cannotDivide := func(key int) bool { return cells.IsAdded(key) || cells.Shape().Columns[key].Type != array.Int64 }
	c.Traits.Division = traits.OnServer{}
	if given := slices.DeleteFunc(slices.Clone(keys), cannotDivide); len(given) > 0 {
		c.Traits.Division = traits.ByKey{Keys: given}
	}
	return keys, nil
}

func bindFrame(c *bind.Call) (frame window.Frame, err error) {
	rows, peers := c.Keyword("rows"), c.Keyword("range")
	switch {
	case rows != nil && peers != nil:
		return frame, c.Misuse(peers, "give at most one of rows: and range:")
	case rows == nil && peers == nil:
		return window.Frame{From: -window.Unbounded, Peers: true}, nil
	case rows == nil:
		rows, frame.Peers = peers, true
	}
	ends := bind.Items(rows)
	if len(ends) != 2 {
		return frame, c.Misuse(rows, "a frame has two ends, as in (-2, 0); got %s", bind.Excerpt(rows))
	}
	if frame.From, err = bindFrameEnd(c, ends[0], -window.Unbounded, frame.Peers); err != nil {
		return frame, err
	}
	if frame.To, err = bindFrameEnd(c, ends[1], window.Unbounded, frame.Peers); err != nil {
		return frame, err
	}
	if frame.From > frame.To && !c.Describing() {
		return frame, c.Errorf(rows, sqlerr.BadArgument, "the frame must not end before it starts; got %s", bind.Excerpt(rows))
	}
	return frame, nil
}

func bindFrameEnd(c *bind.Call, n syntax.Node, unbounded int64, ofPeers bool) (int64, error) {
	end, err := c.Constant(n, array.Int64)
	switch {
	case err != nil || end.Null != 0:
		return unbounded, err
	case ofPeers && end.Int != 0 && !c.Describing():
		return 0, c.Errorf(n, sqlerr.Unsupported, "the ends of a range must be 0 or null; got %s", bind.Excerpt(n)).WithHint("rows: takes any offsets.")
	}
	return withinPartition(end.Int), nil
}

// withinPartition cuts an offset down to one that means the same in any partition, and cannot overflow.
func withinPartition(offset int64) int64 {
	return min(max(offset, -window.Unbounded), window.Unbounded)
}
