package general

import (
	"fmt"
	"slices"
	"strings"

	"arrayd/afl/internal/algorithms/group"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

// placement appends to each cell its new coordinates, and checks them. It takes no conditions,
// which could hide a cell that is out of bounds or collides.
type placement struct {
	input plan.Node
	shape plan.Shape
	dims  []plan.Column
	// sources has the input's column for each new dimension.
	sources []int
}

func newPlacement(c *bind.Call, input plan.Node, sources []int, dims []plan.Column) placement {
	shape := input.Shape()
	return placement{input: withoutNulls(c, input, sources), shape: plan.NewShape(shape.Dims(), shape.Attrs(), dims), dims: dims, sources: sources}
}

func (n placement) Shape() plan.Shape { return n.shape }

func (n placement) width() int { return len(n.shape.Columns) - len(n.dims) }

func (n placement) origins() []int { return append(plan.Span(0, n.width()), n.sources...) }

func (n placement) CanOrder(order exec.Order) bool {
	order, _ = order.Renumbered(n.origins())
	return plan.CanOrder(n.input, order)
}

func (n placement) OrdersStably(order exec.Order) bool {
	order, _ = order.Renumbered(n.origins())
	return plan.OrdersStably(n.input, order)
}

func (n placement) Plan(want plan.Request) *plan.Step {
	width := n.width()
	inner := want.Through(n.origins(), width)
	var doubtful []int
	for d, dim := range n.dims {
		if old := n.shape.Columns[n.sources[d]]; n.sources[d] >= n.shape.Rank || old.Low < dim.Low || old.High > dim.High {
			doubtful = append(doubtful, d)
			inner.Columns.Add(n.sources[d])
		}
	}
	label := "place at " + strings.Join(n.shape.Names(n.sources), ", ")
	return plan.Streaming(label, n.input.Plan(inner), func() exec.Stage {
		out := chunk.Batch{Cols: make([]chunk.Vector, len(n.shape.Columns))}
		given := want.Columns[width:].List()
		return func(in *chunk.Batch, emit exec.Emit) error {
			for _, d := range doubtful {
				if err := checkCoordinates(n.dims[d], in.Cols[n.sources[d]].Ints); err != nil {
					return err
				}
			}
			out.Len = in.Len
			copy(out.Cols, in.Cols)
			for _, d := range given {
				v := &in.Cols[n.sources[d]]
				out.Cols[width+d] = chunk.Vector{Type: array.Int64, Const: v.Const, Ints: v.Ints}
			}
			return emit(&out)
		}
	})
}

func checkCoordinates(dim plan.Column, coordinates []int64) error {
	least, greatest := kernel.MinMaxInts(coordinates)
	if dim.Low <= least && greatest <= dim.High {
		return nil
	}
	stray := greatest
	if least < dim.Low {
		stray = least
	}
	return sqlerr.New(sqlerr.OutOfBounds, "redimension: %s is %d, outside the target's bounds %d:%d", dim.Name, stray, dim.Low, dim.High)
}

// collisions brings together the cells that have the same keys. If its shape has a dimension
// beyond the keys it numbers them along that, and otherwise it refuses them.
type collisions struct {
	input plan.Node
	shape plan.Shape
	// keys and attrs are the input's columns that become dimensions and attributes.
	keys, attrs []int
	// labels has those of each key, or nil for a key without any.
	labels []*array.Labels
}

func (n collisions) Shape() plan.Shape { return n.shape }

func (n collisions) numbers() bool { return n.shape.Rank > len(n.keys) }

// CanOrder accepts any order on the keys, after all of which the numbers rise.
func (n collisions) CanOrder(order exec.Order) bool {
	keys := len(n.keys)
	if _, ok := group.KeyOrder(order, keys); !ok || !n.numbers() {
		return ok
	}
	beyond := slices.IndexFunc(order.Keys, func(key exec.Key) bool { return key.Column >= keys })
	return beyond < 0 || order.Keys[beyond] == exec.Key{Column: keys}
}

func (n collisions) Plan(want plan.Request) *plan.Step {
	order, _ := group.KeyOrder(want.Order, len(n.keys))
	order, _ = order.Renumbered(n.keys)
	inner := plan.Request{Columns: n.input.Shape().Set(n.keys...), Order: order}
	for _, a := range want.Columns[n.shape.Rank:].List() {
		inner.Columns.Add(n.attrs[a])
	}
	label, planInput := "refuse collisions", plan.Input
	if n.numbers() {
		label, planInput = "number collisions as "+n.shape.Columns[len(n.keys)].Name, plan.StableInput
	}
	return plan.Over(label, planInput(n.input, inner), func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		if len(n.keys) == 0 {
			in = r.Serial(in)
		}
		out := in.Wrap(n.reader)
		out.Sizes = in.Sizes
		return out, nil
	})
}

func (n collisions) reader(read exec.Reader) exec.Reader {
	runs := group.NewRuns(n.keys)
	out := chunk.Batch{Cols: make([]chunk.Vector, len(n.shape.Columns))}
	return func(part int, emit exec.Emit) error {
		runs.Reset()
		var next int64
		return read(part, func(in *chunk.Batch) (err error) {
			out.Len = in.Len
			for k, key := range n.keys {
				out.Cols[k] = in.Cols[key]
			}
			for a, attr := range n.attrs {
				out.Cols[n.shape.Rank+a] = in.Cols[attr]
			}
			starts := runs.Starts(in)
			if n.numbers() {
				next, err = n.number(&out, starts, next)
			} else if len(starts) < in.Len {
				err = n.refuse(&out, starts)
			}
			if err != nil {
				return err
			}
			return emit(&out)
		})
	}
}

// number fills in the synthetic dimension, going on from next, and returns where to go on from.
func (n collisions) number(b *chunk.Batch, starts []int32, next int64) (int64, error) {
	dim, numbers := n.shape.Columns[len(n.keys)], &b.Cols[len(n.keys)]
	numbers.Reset(array.Int64, b.Len)
	for i := range numbers.Ints {
		if len(starts) > 0 && int(starts[0]) == i {
			next, starts = dim.Low, starts[1:]
		}
		if next > dim.High {
			return 0, sqlerr.New(sqlerr.OutOfBounds, "redimension: more cells land at %s than the %d that %s has room for",
				n.describe(b, i), dim.Length(), dim.Name).WithHint("Raise its high bound, or make that *.")
		}
		numbers.Ints[i] = next
		next++
	}
	return next, nil
}

func (n collisions) refuse(b *chunk.Batch, starts []int32) error {
	repeat := 0
	for repeat < len(starts) && int(starts[repeat]) == repeat {
		repeat++
	}
	return sqlerr.New(sqlerr.Collision, "redimension: two cells land at %s", n.describe(b, repeat)).WithHint(n.remedy())
}

// remedy says how to keep all the cells that land together.
func (n collisions) remedy() string {
	if region.HasDimensions(n.shape.Names(plan.Span(0, n.shape.Rank))) {
		return "x numbers the regions that have the same place, and these came with the same x. To keep them all, rename the old x first, " +
			"as in cast(A, (x, old_x)), and redimension numbers them afresh."
	}
	return "To keep them all, give the schema one more dimension, which the array lacks, to number them. Aggregates combine them instead."
}

// describe returns the keys of cell i, for a message.
func (n collisions) describe(b *chunk.Batch, i int) string {
	terms := make([]string, len(n.keys))
	for k := range terms {
		value := array.Value{Type: array.Int64, Int: b.Cols[k].Int(i)}
		if labels := n.labels[k]; labels != nil {
			value = array.Value{Type: array.String, Text: labels.Text(value.Int)}
		}
		terms[k] = fmt.Sprint(n.shape.Columns[k].Name, "=", value)
	}
	return "{" + strings.Join(terms, ", ") + "}"
}
