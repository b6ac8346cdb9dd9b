package general

import (
	"math/bits"
	"slices"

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
		Signature: "quantile(array, q [, attribute [, dimension, ...]])",
		Help: "The q-quantiles, 0 to q, of the attribute's values that are not null, without interpolation. " +
			"The dimensions are group keys. If all are bounded, an empty group gives nulls; otherwise only the groups that have a cell are there.",
		Example: "quantile(build(<v:int64>[i=1:100], i), 4)",
		Traits:  traits.Whole,
		Bind:    bindQuantile,
	})
}

type quantile struct {
	ranking
	shape plan.Shape
	q     int64
}

func bindQuantile(c *bind.Call) (plan.Node, error) {
	r, err := bindRanking(c, 2)
	if err != nil {
		return nil, err
	}
	q, err := c.AtLeast(c.Args[1], 1, "q")
	if err != nil {
		return nil, err
	}
	if q >= array.MaxCoordinate {
		return nil, c.Errorf(c.Args[1], sqlerr.OutOfBounds, "q is beyond the greatest coordinate")
	}
	dims, attr := r.input.Shape().Pick(r.groups), r.input.Shape().Columns[r.attr]
	steps := plan.Dimension("quantile", 0, q)
	steps.Chunk = q + 1
	return quantile{ranking: r, q: q, shape: plan.NewShape(append(dims, steps), []plan.Column{
		{Name: "percentage", Type: array.Double},
		{Name: attr.Name + "_quantile", Type: attr.Type, Nullable: true},
	})}, nil
}

func (n quantile) Shape() plan.Shape { return n.shape }

func (n quantile) CanOrder(order exec.Order) bool { return order.IsRowMajor(n.shape.Rank) }

func (n quantile) Plan(plan.Request) *plan.Step {
	input := plan.Input(n.input, plan.Request{Columns: n.input.Shape().Set(), Order: n.order().Grouped(0)})
	return plan.Over("quantile", input, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		in = r.Serial(in)
		return in.Wrap(func(read exec.Reader) exec.Reader {
			return func(_ int, emit exec.Emit) error {
				p := picker{quantile: n, emit: emit, cells: exec.NewCursor(read, 0), sizes: exec.NewRunCounter(in.NewReader(), 0, exec.By(n.groups...).Keys)}
				defer p.cells.Close()
				defer p.sizes.Close()
				return p.pickAll()
			}
		}), nil
	})
}

// picker walks the groups in row-major order, and the sorted cells beside them.
type picker struct {
	quantile
	cells *exec.Cursor
	sizes *exec.RunCounter
	// place is the group's coordinates, counted from the low corner.
	place []int64
	out   chunk.Batch
	emit  exec.Emit
}

func (p *picker) pickAll() error {
	p.place = make([]int64, len(p.groups))
	p.restart()
	pick := p.pickEveryGroup
	if slices.ContainsFunc(p.shape.Columns[:len(p.groups)], func(dim plan.Column) bool { return !dim.Bounded() }) {
		pick = p.pickOccupiedGroups
	}
	if err := pick(); err != nil || p.out.Len == 0 {
		return err
	}
	return p.emit(&p.out)
}

func (p *picker) pickOccupiedGroups() error {
	for {
		if found, err := p.cells.More(); !found {
			return err
		}
		for d, column := range p.groups {
			p.place[d] = p.cells.Batch.Cols[column].Int(p.cells.At) - p.shape.Columns[d].Low
		}
		if err := p.pickGroup(); err != nil {
			return err
		}
	}
}

func (p *picker) pickEveryGroup() error {
	lengths := make([]int64, len(p.groups))
	for d := range lengths {
		lengths[d] = p.shape.Columns[d].Length()
	}
	if found, err := p.cells.More(); err != nil || !found && len(p.groups) == 0 || slices.Contains(lengths, 0) {
		return err
	}
	for more := true; more; more = advance(p.place, lengths) {
		if err := p.pickGroup(); err != nil {
			return err
		}
	}
	return nil
}

func (p *picker) pickGroup() error {
	values, err := p.startGroup()
	if err != nil {
		return err
	}
	passed := int64(0)
	for k := range p.q + 1 {
		value := array.Value{Null: 1}
		if values > 0 {
			// The value's number is max(1, ceil(k*values/q)), from 1.
			high, low := bits.Mul64(uint64(k), uint64(values))
			number, remainder := bits.Div64(high, low, uint64(p.q))
			before := max(0, int64(number+min(remainder, 1))-1)
			if err := p.skip(before - passed); err != nil {
				return err
			}
			passed, value = before, p.cells.Batch.Cols[p.attr].Value(p.cells.At)
		}
		if err := p.add(k, value); err != nil {
			return err
		}
	}
	return p.skip(values - passed)
}

// startGroup passes the nulls at the start of the group, and returns how many values follow.
func (p *picker) startGroup() (values int64, err error) {
	if p.cells.Batch == nil {
		return 0, nil
	}
	for d, column := range p.groups {
		if p.cells.Batch.Cols[column].Int(p.cells.At) != p.shape.Columns[d].Low+p.place[d] {
			return 0, nil
		}
	}
	values, err = p.sizes.Next()
	for ; err == nil && values > 0 && p.cells.Batch.Cols[p.attr].IsNull(p.cells.At); values-- {
		err = p.skip(1)
	}
	return values, err
}

// skip passes n cells, and stands on the next if there is one.
func (p *picker) skip(n int64) error {
	for n > 0 && p.cells.Batch != nil {
		step := min(n, int64(p.cells.Batch.Len-p.cells.At))
		p.cells.At, n = p.cells.At+int(step), n-step
		if _, err := p.cells.More(); err != nil {
			return err
		}
	}
	return nil
}

func (p *picker) add(k int64, value array.Value) error {
	for d, offset := range p.place {
		p.out.Cols[d].AppendValue(number(p.shape.Columns[d].Low + offset))
	}
	rest := p.out.Cols[len(p.place):]
	rest[0].AppendValue(number(k))
	rest[1].AppendValue(decimal(float64(k) / float64(p.q)))
	rest[2].AppendValue(value)
	p.out.Len++
	if p.out.Len < chunk.BatchSize {
		return nil
	}
	defer p.restart()
	return p.emit(&p.out)
}

func (p *picker) restart() {
	p.out.Reset(len(p.shape.Columns))
	for c, column := range p.shape.Columns {
		p.out.Cols[c].Type = column.Type
	}
}
