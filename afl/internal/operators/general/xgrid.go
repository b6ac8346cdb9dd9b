package general

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "xgrid(array, scale, ...)",
		Help:      "Scales the array up, with a factor for each dimension, by copying each cell into a block.",
		Example:   "xgrid(build(<v:int64>[i=0:1], i), 2)",
		Traits:    traits.Divided(traits.CellByCell{Columns: traits.NoColumns}, traits.Cost{Nanos: 2}),
		Bind:      bindXgrid,
	})
}

type xgrid struct {
	input  plan.Node
	shape  plan.Shape
	scales []int64
}

func bindXgrid(c *bind.Call) (plan.Node, error) {
	input, err := c.GridInput(2, bind.Many)
	if err != nil {
		return nil, err
	}
	n := xgrid{input: input, shape: input.Shape().Clone()}
	if err := c.Arity(1+n.shape.Rank, 1+n.shape.Rank); err != nil {
		return nil, err
	}
	for d, arg := range c.Args[1:] {
		scale, err := c.AtLeast(arg, 1, "a scale")
		if err != nil {
			return nil, err
		}
		dim := &n.shape.Columns[d]
		if !dim.Bounded() || dim.Length() > (array.MaxCoordinate-dim.Low)/scale {
			return nil, c.Errorf(arg, sqlerr.OutOfBounds, "%s must have a high bound, low enough to be scaled by %d", dim.Name, scale)
		}
		dim.High = dim.Low + dim.Length()*scale - 1
		if scale > 1 {
			dim.Labels, dim.Coords = "", nil
			c.Renumbers(*dim)
		}
		if dim.Chunk <= array.MaxCoordinate/scale {
			dim.Chunk *= scale
		}
		n.scales = append(n.scales, scale)
	}
	return n, nil
}

func (n xgrid) Shape() plan.Shape { return n.shape }

func (n xgrid) Plan(want plan.Request) *plan.Step {
	rank := n.shape.Rank
	input := n.input.Plan(plan.Request{Columns: want.Columns.With(plan.Span(0, rank)...)})
	return plan.Over("xgrid", input, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		in, err := r.Spread(in)
		return in.Through(func() exec.Stage { return n.newCopier(want.Columns).copyAll }), err
	})
}

// copier is one worker's share of xgrid.
type copier struct {
	xgrid
	attrs []int
	// sources has, for each cell of out so far, the input cell that it copies.
	sources []int32
	out     chunk.Batch
	// within is the place in the block, and counts like an odometer.
	within []int64
}

func (n xgrid) newCopier(wanted plan.ColumnSet) *copier {
	c := &copier{xgrid: n, within: make([]int64, n.shape.Rank), attrs: plan.Except(wanted.List(), plan.Span(0, n.shape.Rank))}
	c.out.Reset(len(wanted))
	return c
}

func (c *copier) copyAll(in *chunk.Batch, emit exec.Emit) error {
	c.restart()
	for i := 0; i < in.Len; {
		c.sources = append(c.sources, int32(i))
		for d, dim := range c.shape.Dims() {
			c.out.Cols[d].Ints = append(c.out.Cols[d].Ints, dim.Low+(in.Cols[d].Int(i)-dim.Low)*c.scales[d]+c.within[d])
		}
		if !advance(c.within, c.scales) {
			i++
		}
		c.out.Len = len(c.sources)
		if c.out.Len == chunk.BatchSize || i == in.Len {
			for _, attr := range c.attrs {
				c.out.Cols[attr].Gather(&in.Cols[attr], c.sources)
			}
			if err := emit(&c.out); err != nil {
				return err
			}
			c.restart()
		}
	}
	return nil
}

func (c *copier) restart() {
	c.sources = c.sources[:0]
	for d := range c.within {
		c.out.Cols[d].Reset(array.Int64, 0)
	}
}

// advance moves to the next place in a box from 0 with the given lengths, in row-major
// order. After the last it returns false, and is at the first again.
func advance(place, lengths []int64) bool {
	for d := len(place) - 1; d >= 0; d-- {
		place[d]++
		if place[d] < lengths[d] {
			return true
		}
		place[d] = 0
	}
	return false
}
