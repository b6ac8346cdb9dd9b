package plan

import (
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/coords"
)

// WithCoords returns a dimension with the given coords, and the high bound that they call for. Nil takes its coords away.
func (c Column) WithCoords(values *array.Coords) Column {
	c.Coords = values
	if values != nil {
		c.High = c.Low + int64(values.Len()) - 1
	}
	return c
}

// Narrowed returns a dimension with closer bounds, and the coords within those.
func (c Column) Narrowed(low, high int64) Column {
	if c.Coords != nil {
		c.Coords = coords.Slice(c.Coords, int(low-c.Low), int(high-c.Low+1))
	}
	c.Low, c.High = low, high
	return c
}

// ShownType returns the type that the column has in results and expressions.
func (c Column) ShownType() array.Type {
	if c.Coords != nil {
		return c.Coords.ShownType()
	}
	return c.Type
}

// CoordsLookup returns the expression that gives a dimension's coords, where batches have its positions at an index.
func (c Column) CoordsLookup(index int) *expr.Expr {
	return expr.ColumnRef(expr.Column{Index: index, Name: c.Name, Type: c.Type, Coords: c.Coords, Low: c.Low})
}

// HasCoords reports whether any dimension has coords.
func (s Shape) HasCoords() bool {
	return slices.ContainsFunc(s.Dims(), func(dim Column) bool { return dim.Coords != nil })
}

// Valued returns the cells of n with values in the place of positions, in each dimension that has coords.
// Those columns may then be of any type, so the node is only for an operator that makes attributes of them.
func Valued(n Node) Node {
	shape := n.Shape()
	if !shape.HasCoords() || shape.Dataframe {
		return n
	}
	shape = shape.Clone()
	for d, dim := range shape.Dims() {
		shape.Columns[d].Type, shape.Columns[d].Coords = dim.ShownType(), nil
	}
	return valued{input: n, shape: shape}
}

type valued struct {
	input Node
	shape Shape
}

func (v valued) Shape() Shape { return v.shape }

func (v valued) Count() (most int64, exact bool) { return Count(v.input) }

// CanOrder asks the input, unless a key's values fall as its positions rise.
func (v valued) CanOrder(order exec.Order) bool {
	return CanOrder(v.input, order) && !slices.ContainsFunc(order.Keys, func(key exec.Key) bool {
		values := v.input.Shape().Columns[key.Column].Coords
		return values != nil && coords.Direction(values) < 0
	})
}

// Push turns a condition on values into one on positions.
func (v valued) Push(c where.Condition) (_ Node, ok bool) {
	if dim := v.input.Shape().Columns[c.Column]; dim.Coords != nil {
		values, onValues := coords.Shown(dim.Coords), c
		c = where.Positions(c.Column, dim.Low, dim.Coords.Len(), func(i int) bool { return onValues.Holds(values, i) })
	}
	v.input, ok = Push(v.input, c)
	return v, ok
}

func (v valued) Plan(want Request) *Step {
	return Over("look up coords", v.input.Plan(want), func(_ *exec.Run, in exec.Stream) (exec.Stream, error) {
		return WithValues(in, v.input.Shape().Dims(), want.Columns), nil
	})
}

// WithValues returns a stream with values in the place of positions, in those of the wanted dimensions that have coords.
func WithValues(s exec.Stream, dims []Column, wanted ColumnSet) exec.Stream {
	lookups := make([]*expr.Expr, len(dims))
	for d, dim := range dims {
		if dim.Coords != nil && wanted[d] {
			lookups[d] = dim.CoordsLookup(d)
		}
	}
	withValues := s.Through(func() exec.Stage {
		var out chunk.Batch
		evaluators := make([]*expr.Evaluator, len(lookups))
		for d, lookup := range lookups {
			if lookup != nil {
				evaluators[d] = lookup.NewEvaluator()
			}
		}
		return func(in *chunk.Batch, emit exec.Emit) error {
			out.Len, out.Cols = in.Len, append(out.Cols[:0], in.Cols...)
			for d, evaluator := range evaluators {
				if evaluator == nil {
					continue
				}
				values, err := evaluator.Eval(in)
				if err != nil {
					return err
				}
				out.Cols[d] = *values
			}
			return emit(&out)
		}
	})
	withValues.Sizes = s.Sizes
	return withValues
}
