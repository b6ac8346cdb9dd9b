package general

import (
	"math/bits"
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "reshape(array, schema)",
		Help:      "Gives the array the schema's dimensions, of the same volume. Each cell keeps its row-major offset, so gaps move too.",
		Example:   "reshape(build(<v:int64>[i=0:3], i), <v:int64>[r=0:1; c=0:1])",
		Traits:    traits.Whole.WithSamples(traits.None),
		Bind:      bindReshape,
	})
}

type reshape struct {
	input plan.Node
	shape plan.Shape
}

func bindReshape(c *bind.Call) (plan.Node, error) {
	input, err := c.GridInput(2, 2)
	if err != nil {
		return nil, err
	}
	schema, err := c.Schema(c.Args[1])
	if err != nil {
		return nil, err
	}
	shape := plan.NewShape(plan.ShapeOf(schema).Dims(), input.Shape().Attrs())
	from, err := volumeOf(c, c.Args[0], input.Shape().Dims())
	if err != nil {
		return nil, err
	}
	to, err := volumeOf(c, c.Args[1], shape.Dims())
	if err == nil && from != to && !c.Describing() {
		err = c.Errorf(c.Args[1], sqlerr.BadArgument, "the array has room for %d cells, but the schema for %d", from, to)
	}
	return reshape{input, shape}, err
}

func volumeOf(c *bind.Call, at syntax.Node, dims []plan.Column) (uint64, error) {
	volume := uint64(1)
	for _, dim := range dims {
		if !dim.Bounded() || dim.Overlap != 0 {
			return 0, c.Errorf(at, sqlerr.BadArgument, "%s must have a high bound and no overlap", dim.Name)
		}
		var overflow uint64
		if overflow, volume = bits.Mul64(volume, uint64(dim.Length())); overflow != 0 {
			return 0, c.Errorf(at, sqlerr.OverLimit, "the volume must be below 2^64")
		}
	}
	return volume, nil
}

func (n reshape) Shape() plan.Shape { return n.shape }

func (n reshape) CanOrder(order exec.Order) bool {
	return order.IsUngroupedRowMajor(n.shape.Rank) && plan.CanOrder(n.input, exec.RowMajor(n.input.Shape().Rank))
}

func (n reshape) Plan(want plan.Request) *plan.Step {
	from, to := n.input.Shape().Dims(), n.shape.Dims()
	moves := len(want.Columns[:len(to)].List()) > 0
	inputWant := plan.Request{Columns: slices.Concat(slices.Repeat(plan.ColumnSet{moves}, len(from)), want.Columns[len(to):])}
	if len(want.Order.Keys) > 0 {
		inputWant.Order = exec.RowMajor(len(from))
	}
	return plan.Streaming("reshape", plan.Input(n.input, inputWant), func() exec.Stage {
		out := chunk.Batch{Cols: make([]chunk.Vector, len(n.shape.Columns))}
		var offsets []uint64
		return func(in *chunk.Batch, emit exec.Emit) error {
			if moves {
				offsets = offsetsOf(offsets, in, from)
				placeAt(out.Cols, offsets, to)
			}
			out.Len = in.Len
			copy(out.Cols[len(to):], in.Cols[len(from):])
			return emit(&out)
		}
	})
}

// offsetsOf returns each cell's row-major offset within the dimensions, in dst's memory.
func offsetsOf(dst []uint64, b *chunk.Batch, dims []plan.Column) []uint64 {
	dst = append(dst[:0], make([]uint64, b.Len)...)
	for d, dim := range dims {
		length := uint64(dim.Length())
		for i := range dst {
			dst[i] = dst[i]*length + uint64(b.Cols[d].Int(i)-dim.Low)
		}
	}
	return dst
}

// placeAt undoes offsetsOf, and spends the offsets.
func placeAt(coordinates []chunk.Vector, offsets []uint64, dims []plan.Column) {
	for d, dim := range slices.Backward(dims) {
		coordinates[d].Reset(array.Int64, len(offsets))
		length := uint64(dim.Length())
		for i, offset := range offsets {
			offsets[i], coordinates[d].Ints[i] = offset/length, dim.Low+int64(offset%length)
		}
	}
}
