package general

import (
	"slices"

	"arrayd/afl/internal/algorithms/grid"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/where"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "subarray(array, low..., high...)",
		Help:      "Like between, but then moves the low corner of the box, clipped to the array, to 0. Coords keep only their values in the box.",
		Example:   "subarray(build(<v:int64>[i=0:9], i), 7, 20)",
		Traits:    traits.Divided(traits.CellByCell{Columns: traits.NoColumns}, traits.Cost{Nanos: 2}),
		Bind:      bindSubarray,
	})
}

type subarray struct {
	input plan.Node
	shape plan.Shape
	box   []where.Range[int64]
}

func bindSubarray(c *bind.Call) (plan.Node, error) {
	inside, box, err := bindBox(c)
	if err != nil {
		return nil, err
	}
	shape := inside.Shape().Clone()
	for d, side := range box {
		dim := &shape.Columns[d]
		switch {
		case dim.Coords != nil && side.Low > side.High:
			*dim = dim.Narrowed(dim.Low, dim.Low-1)
			dim.High = -1
		case side.Low > side.High:
			dim.High = 0
		default:
			*dim = dim.Narrowed(side.Low, side.High)
			dim.High = min(side.High-side.Low, array.MaxCoordinate)
		}
		dim.Low = 0
		if side.Low != 0 {
			dim.Labels = "" // they would name other coordinates
			c.Renumbers(*dim)
		}
	}
	return subarray{input: inside, shape: shape, box: box}, nil
}

func (s subarray) Shape() plan.Shape { return s.shape }

func (s subarray) CanOrder(order exec.Order) bool { return plan.CanOrder(s.input, order) }

// Push hands a condition to the input, moving one on a dimension back to where the box is.
func (s subarray) Push(c where.Condition) (_ plan.Node, ok bool) {
	if c.Column < s.shape.Rank {
		side := s.box[c.Column]
		c.Ints = grid.Axis(c.Ints).Intersect(where.Between(c.Column, 0, side.High-side.Low).Ints)
		for i, r := range c.Ints {
			c.Ints[i] = where.Range[int64]{Low: r.Low + side.Low, High: r.High + side.Low}
		}
	}
	s.input, ok = plan.Push(s.input, c)
	return s, ok
}

// WithLongBatches implements [plan.Lengthener].
func (s subarray) WithLongBatches() plan.Node {
	s.input = plan.WithShortcuts(s.input, plan.Reading{LongBatches: true})
	return s
}

func (s subarray) Plan(want plan.Request) *plan.Step {
	moved := slices.DeleteFunc(want.Columns[:s.shape.Rank].List(), func(d int) bool { return s.box[d].Low == 0 })
	return plan.Streaming("subarray", s.input.Plan(want), func() exec.Stage {
		out, shifted := chunk.Batch{Cols: make([]chunk.Vector, len(s.shape.Columns))}, make([]chunk.Vector, s.shape.Rank)
		return func(in *chunk.Batch, emit exec.Emit) error {
			out.Len = in.Len
			copy(out.Cols, in.Cols)
			for _, d := range moved {
				shifted[d].Reset(array.Int64, len(in.Cols[d].Ints))
				shifted[d].Const = in.Cols[d].Const
				kernel.AddIntConst(shifted[d].Ints, in.Cols[d].Ints, -s.box[d].Low)
				out.Cols[d] = shifted[d]
				if side := s.box[d]; side.High-side.Low > array.MaxCoordinate && slices.Max(shifted[d].Ints) > array.MaxCoordinate {
					return sqlerr.New(sqlerr.OutOfBounds, "subarray: moving %s to start at 0 takes a cell past the greatest coordinate", s.shape.Columns[d].Name)
				}
			}
			return emit(&out)
		}
	})
}
