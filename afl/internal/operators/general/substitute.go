package general

import (
	"math"
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "substitute(array, values, attribute...)",
		Help: "Replaces each null by the cell of values whose coordinate is the null's missing code, which is 0 for a plain null. The " +
			"attributes, by default all, become not null.",
		Example: "substitute(build(<v:int64>[i=0:2], iif(i = 1, null, i)), build(<v:int64>[code=0:0], -1))",
		Traits:  traits.PerCell(2),
		Bind:    bindSubstitute,
	})
}

type substitution struct {
	input, values plan.Node
	shape         plan.Shape
	// replaced marks the attributes that lose their nulls.
	replaced plan.ColumnSet
}

func bindSubstitute(c *bind.Call) (plan.Node, error) {
	input, err := c.Input(2, bind.Many)
	if err != nil {
		return nil, err
	}
	values, err := c.Array(c.Args[1])
	if err != nil {
		return nil, err
	}
	table := values.Shape()
	if table.Rank != 1 || len(table.Columns) != 2 || table.Columns[0].Low != 0 {
		return nil, c.Errorf(c.Args[1], sqlerr.BadArgument, "the values need one attribute and one dimension that starts at 0; got %s", table.Schema())
	}
	shape := input.Shape().Clone()
	var chosen []int
	for _, arg := range c.Args[2:] {
		attr, err := c.Attribute(shape, arg)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, attr)
	}
	if chosen == nil {
		chosen = plan.Span(shape.Rank, len(shape.Columns))
	}
	replaced := shape.Set()
	for _, attr := range chosen {
		column := &shape.Columns[attr]
		if !column.Nullable {
			continue
		}
		if t := table.Columns[1].Type; column.Type != t {
			return nil, c.Errorf(c.Args[1], sqlerr.TypeMismatch, "the values are %s, but %s is %s", t, column.Name, column.Type)
		}
		replaced.Add(attr)
		*column = notNull(*column)
		column.Count = false
	}
	return substitution{input, plan.Where(values, where.Between(0, 0, math.MaxInt8)), shape, replaced}, nil
}

// notNull returns an attribute that has lost its nulls. It cannot keep a null as its default either.
func notNull(attr plan.Column) plan.Column {
	attr.Nullable = false
	if attr.Default.Null != 0 {
		attr.Default = array.Value{}
	}
	return attr
}

func (s substitution) Shape() plan.Shape { return s.shape }

func (s substitution) CanOrder(order exec.Order) bool {
	return !slices.ContainsFunc(order.Keys, func(key exec.Key) bool { return s.replaced[key.Column] }) && plan.CanOrder(s.input, order)
}

func (s substitution) Push(c where.Condition) (_ plan.Node, ok bool) {
	if !s.replaced[c.Column] {
		s.input, ok = plan.Push(s.input, c)
	}
	return s, ok
}

func (s substitution) Plan(want plan.Request) *plan.Step {
	columns := slices.DeleteFunc(s.replaced.List(), func(c int) bool { return !want.Columns[c] })
	inputs := []*plan.Step{s.input.Plan(want), s.values.Plan(plan.Request{Columns: s.values.Shape().All()})}
	label := "substitute " + strings.Join(s.shape.Names(columns), ", ")
	return plan.OverAll(label, inputs, func(r *exec.Run, in []exec.Stream) (exec.Stream, error) {
		values, err := readSubstitutes(r, in[1])
		replaced := in[0].Through(func() exec.Stage { return values.stage(columns, len(s.shape.Columns)) })
		replaced.Sizes = in[0].Sizes
		return replaced, err
	})
}

// substitutes holds the value for each missing code. One with no Type is absent.
type substitutes [math.MaxInt8 + 1]array.Value

func readSubstitutes(r *exec.Run, s exec.Stream) (*substitutes, error) {
	values := new(substitutes)
	return values, r.Drain(s, func(read exec.Reader) func(int) error {
		return func(part int) error {
			return read(part, func(b *chunk.Batch) error {
				for i := range b.Len {
					values[b.Cols[0].Int(i)] = b.Cols[1].Value(i)
				}
				return nil
			})
		}
	})
}

func (s *substitutes) stage(columns []int, width int) exec.Stage {
	out := chunk.Batch{Cols: make([]chunk.Vector, width)}
	own := make([]chunk.Vector, len(columns))
	return func(in *chunk.Batch, emit exec.Emit) error {
		out.Len = in.Len
		copy(out.Cols, in.Cols)
		for i, c := range columns {
			if v := &in.Cols[c]; len(v.Nulls) > 0 {
				own[i].Reset(v.Type, 0)
				own[i].Append(v, 0, in.Len)
				if err := s.replace(&own[i]); err != nil {
					return err
				}
				out.Cols[c] = own[i]
			}
		}
		return emit(&out)
	}
}

func (s *substitutes) replace(v *chunk.Vector) error {
	for i, mark := range v.Nulls {
		if mark == 0 {
			continue
		}
		value := &s[mark-1]
		if value.Type == 0 || value.Null != 0 {
			return sqlerr.New(sqlerr.NullNotAllowed, "substitute: a null has the missing code %d, and there is no value at that coordinate", mark-1)
		}
		switch v.Type.Kind() {
		case array.IntKind:
			v.Ints[i] = value.Int
		case array.FloatKind:
			v.Floats[i] = value.Float
		case array.TextKind:
			v.Texts[i] = value.Text
		}
	}
	v.Nulls = v.Nulls[:0]
	return nil
}
