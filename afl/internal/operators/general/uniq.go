package general

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "uniq(array)",
		Help:      "Lists the values of an array with one attribute and one dimension, without nulls or adjacent repeats. Sort it first.",
		Example:   "uniq(sort(build(<v:int64>[i=0:9], i % 3)))",
		Keywords:  []string{"chunk_size"},
		Traits:    traits.Whole,
		Bind:      bindUniq,
	})
}

func bindUniq(c *bind.Call) (plan.Node, error) {
	input, err := c.GridInput(1, 1)
	if err != nil {
		return nil, err
	}
	shape := input.Shape()
	if len(shape.Columns) != 2 || shape.Columns[0].Low != 0 {
		return nil, c.Errorf(c.Args[0], sqlerr.TypeMismatch, "the array must have one attribute and one dimension, which starts at 0")
	}
	dim, err := bindListDimension(c, "i", 1)
	result := plan.NewShape([]plan.Column{dim}, shape.Attrs())
	result.Columns[1] = notNull(result.Columns[1])
	return plan.Numbered{Result: result, List: func(plan.ColumnSet, bool) *plan.Step {
		values := plan.Picked(plan.Input(input, plan.Request{Columns: shape.Set(1), Order: exec.RowMajor(1)}), []int{1})
		return plan.Over("uniq", values, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
			// Within the parts in parallel, and then across their ends.
			return r.Serial(in.Wrap(withoutRepeats)).Wrap(withoutRepeats), nil
		})
	}}, err
}

func withoutRepeats(read exec.Reader) exec.Reader {
	var previous chunk.Vector
	var kept []int32
	keep := plan.Keep(plan.ColumnSet{true}, func(b *chunk.Batch) ([]int32, error) {
		v, before, at := &b.Cols[0], &previous, 0
		kept = kept[:0]
		for i := range b.Len {
			if !v.IsNull(i) && (before.Type == 0 || v.Compare(i, before, at) != 0) {
				kept, before, at = append(kept, int32(i)), v, i
			}
		}
		if len(kept) > 0 {
			previous.SetConst(v.Value(at))
		}
		return kept, nil
	})
	return func(part int, emit exec.Emit) error {
		previous.Type = 0
		return read(part, func(b *chunk.Batch) error { return keep(b, emit) })
	}
}
