package ops

import (
	"fmt"
	"math/bits"
	"slices"

	"arrayd/afl/internal/agg"
	"arrayd/afl/internal/bind"
	"arrayd/afl/internal/exec"
	"arrayd/afl/internal/group"
	"arrayd/afl/internal/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/where"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "regrid(array, size, ..., aggregate [as name], ... [, chunk, ...])",
		Help: "Aggregates blocks of the given sizes, one for each dimension. Blocks count from the low bound, " +
			"and so do the result's coordinates. A block with no cells stays empty.",
		Example: "regrid(build(<v:int64>[i=0:3; j=0:3], i*4 + j), 2, 2, avg(v))",
		Bind:    bindRegrid,
	})
}

func bindRegrid(c *bind.Call) (plan.Node, error) {
	input, err := c.GridInput(3, bind.Many)
	if err != nil {
		return nil, err
	}
	shape := input.Shape()
	sizes, err := bindSizes(c, shape.Rank, 1, "block size")
	if err != nil {
		return nil, err
	}
	aggregates, rest, err := agg.BindLeading(c, shape, c.Args[1+shape.Rank:])
	if err != nil {
		return nil, err
	}
	dims := slices.Clone(shape.Dims())
	if err := rechunk(c, dims, rest); err != nil {
		return nil, err
	}
	for d, dim := range dims {
		if dim.Bounded() && dim.Length() > 0 {
			dims[d].High = dim.Low + (dim.High-dim.Low)/sizes[d]
		}
		if sizes[d] > 1 {
			dims[d].Labels = "" // a block of chromosomes is not a chromosome
		}
	}
	result, err := aggregateShape(c, dims, aggregates)
	blocked := inBlocks{input: input, sizes: sizes, shape: plan.NewShape(shape.Dims(), shape.Attrs(), dims)}
	return group.Node{
		Input: blocked, Keys: plan.Span(len(shape.Columns), len(blocked.shape.Columns)), Aggregates: aggregates, Result: result,
	}, err
}

// bindSizes binds the n integers that stand between an operator's input and its aggregates.
func bindSizes(c *bind.Call, n int, least int64, what string) (sizes []int64, err error) {
	given := slices.IndexFunc(c.Args[1:], agg.IsCall)
	if given < 0 {
		return nil, c.Misuse(c.Syntax, "at least one aggregate is needed")
	}
	if given != n {
		return nil, c.Misuse(c.Args[1+min(given, n)], "the array's dimensions need %d %ss; got %d", n, what, given)
	}
	sizes = make([]int64, n)
	for i := 0; i < n && err == nil; i++ {
		sizes[i], err = c.AtLeast(c.Args[1+i], least, "a "+what)
	}
	return sizes, err
}

// inBlocks appends to each cell the coordinates of its block.
type inBlocks struct {
	input plan.Node
	sizes []int64
	shape plan.Shape
}

func (n inBlocks) Shape() plan.Shape { return n.shape }

// Push turns a condition on blocks into one on the cells that they hold.
func (n inBlocks) Push(c where.Condition) (plan.Node, bool) {
	d := c.Column - len(n.input.Shape().Columns)
	if d < 0 {
		return nil, false
	}
	origin, size := n.shape.Columns[d].Low, n.sizes[d]
	lastBlock := origin + (array.MaxCoordinate-origin)/size
	cells := where.Condition{Column: d, Type: array.Int64}
	for _, blocks := range c.Ints {
		if first, last := max(blocks.Low, origin), min(blocks.High, lastBlock); first <= last {
			low, high := origin+(first-origin)*size, origin+(last-origin)*size
			cells.Ints = append(cells.Ints, where.Range[int64]{Low: low, High: high + min(size-1, array.MaxCoordinate-high)})
		}
	}
	n.input = plan.Where(n.input, cells)
	return n, true
}

func (n inBlocks) Plan(want plan.Request) *plan.Step {
	width := len(n.input.Shape().Columns)
	input := n.input.Plan(plan.Request{Columns: want.Columns[:width].With(plan.Span(0, n.shape.Rank)...)})
	return plan.Streaming(fmt.Sprint("blocks of ", n.sizes), input, func() exec.Stage {
		out := chunk.Batch{Cols: make([]chunk.Vector, len(n.shape.Columns))}
		return func(in *chunk.Batch, emit exec.Emit) error {
			out.Len = in.Len
			copy(out.Cols, in.Cols)
			for d, size := range n.sizes {
				blocks, cells := &out.Cols[width+d], &in.Cols[d]
				blocks.Reset(array.Int64, len(cells.Ints))
				blocks.Const = cells.Const
				blocksOf(blocks.Ints, cells.Ints, n.shape.Columns[d].Low, size)
			}
			return emit(&out)
		}
	})
}

// blocksOf sets dst[i] to origin + (coordinates[i]-origin)/size. Division is slow, so it divides
// only where a coordinate is in neither the block of the one before nor the next.
func blocksOf(dst, coordinates []int64, origin, size int64) {
	dst = dst[:len(coordinates)]
	if size&(size-1) == 0 {
		shift := bits.TrailingZeros64(uint64(size)) & 63
		for i, coordinate := range coordinates {
			dst[i] = origin + (coordinate-origin)>>shift
		}
		return
	}
	block, start := origin, origin
	for i, coordinate := range coordinates {
		if offset := coordinate - start; offset == size {
			block, start = block+1, coordinate
		} else if offset < 0 || offset > size {
			blocks := (coordinate - origin) / size
			block, start = origin+blocks, origin+blocks*size
		}
		dst[i] = block
	}
}
