package general

import (
	"math"
	"slices"
	"strings"

	"arrayd/afl/internal/algorithms/significance"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "p_adjust(array, attribute [as name] [, method:'bh'|'bonferroni'|'holm'])",
		Help: "Appends the attribute's p-values corrected for their number, as R's p.adjust does, by default after Benjamini and Hochberg. " +
			"For p the new attribute is p_adjusted, unless it is named. A null stays null and a NaN a NaN, and neither is counted.",
		Example:  "p_adjust(build(<p:double>[i=1:4], i * i / 64.0), p as q)",
		Keywords: []string{"method"},
		Traits:   traits.Whole,
		Bind:     bindPAdjust,
	})
}

type pAdjust struct {
	input  plan.Node
	shape  plan.Shape
	attr   int
	method significance.Method
}

func bindPAdjust(c *bind.Call) (plan.Node, error) {
	input, err := c.Input(2, 2)
	if err != nil {
		return nil, err
	}
	n := pAdjust{input: input, shape: input.Shape().Clone()}
	arg, name := unaliased(c.Args[1])
	if n.attr, err = c.Attribute(n.shape, arg); err != nil {
		return nil, err
	}
	p := n.shape.Columns[n.attr]
	if p.Type.Kind() != array.FloatKind {
		return nil, c.Errorf(arg, sqlerr.TypeMismatch, "p-values must be doubles or floats; %s is a %s", p.Name, p.Type)
	}
	if name == "" {
		name = p.Name + "_adjusted"
	}
	if n.shape.Index(name) >= 0 {
		return nil, c.Errorf(c.Args[1], sqlerr.DuplicateName, "there is already a column %s", name).WithHint("Choose another name with as.")
	}
	n.shape.Columns = append(n.shape.Columns, plan.Column{Name: name, Type: array.Double, Nullable: p.Nullable, Computed: true})
	n.method, err = bindAdjustmentMethod(c)
	return n, err
}

func bindAdjustmentMethod(c *bind.Call) (significance.Method, error) {
	arg := c.Keyword("method")
	if arg == nil {
		return significance.BenjaminiHochberg, nil
	}
	word, err := c.Text(arg)
	if err != nil || c.Describing() {
		return 0, err
	}
	place := slices.Index(significance.MethodNames, strings.ToLower(word))
	if place < 0 {
		return 0, c.Errorf(arg, sqlerr.BadArgument, "method must be '%s'; got %s", strings.Join(significance.MethodNames, "' or '"), bind.Excerpt(arg))
	}
	return significance.Method(place), nil
}

func (n pAdjust) Shape() plan.Shape { return n.shape }

// Plan sorts the cells by their p-values, counting those on the way, and corrects them in one pass over the sorted cells.
// It then puts them back in row-major order, so that a ranked table stays ranked.
func (n pAdjust) Plan(want plan.Request) *plan.Step {
	reads := want.Columns[:len(want.Columns)-1].With(n.attr).With(plan.Span(0, n.shape.Rank)...)
	order := exec.Order{Keys: []exec.Key{{Column: n.attr, Descending: n.method.Descending()}}}
	input := plan.Input(n.input, plan.Request{Columns: reads})
	return plan.Over("p_adjust "+significance.MethodNames[n.method], input, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		testsByPart := make([]int64, in.Parts)
		sorted, err := r.Sort(n.counting(plan.Only(in, reads), testsByPart), order)
		if err != nil {
			return exec.Stream{}, err
		}
		tests := kernel.SumInts(testsByPart)
		adjusted := r.Serial(sorted).Wrap(func(read exec.Reader) exec.Reader { return n.adjusting(read, tests) })
		return r.Sort(plan.Only(adjusted, want.Columns.With(plan.Span(0, n.shape.Rank)...)), exec.RowMajor(n.shape.Rank))
	})
}

// counting returns a stream that checks the p-values of each part that is read, and notes their number.
func (n pAdjust) counting(in exec.Stream, testsByPart []int64) exec.Stream {
	return in.Wrap(func(read exec.Reader) exec.Reader {
		return func(part int, emit exec.Emit) error {
			var tests int64
			defer func() { testsByPart[part] = tests }()
			return read(part, func(b *chunk.Batch) error {
				ps := &b.Cols[n.attr]
				for i := range b.Len {
					switch p := ps.Float(i); {
					case ps.IsNull(i) || math.IsNaN(p):
					case p < 0 || p > 1:
						return sqlerr.New(sqlerr.BadArgument, "p_adjust: %s is %s in some cell; a p-value is from 0 to 1", n.shape.Columns[n.attr].Name, ps.Value(i)).
							WithHint("The pValue of a peak file is a logarithm, of which pow(10, -pValue) is the p-value.")
					default:
						tests++
					}
				}
				return emit(b)
			})
		}
	})
}

// adjusting appends the corrected values to the one part that has all the sorted cells.
func (n pAdjust) adjusting(read exec.Reader, tests int64) exec.Reader {
	out := chunk.Batch{Cols: make([]chunk.Vector, len(n.shape.Columns))}
	width := len(out.Cols) - 1
	return func(part int, emit exec.Emit) error {
		adjuster := significance.Adjuster{Method: n.method, Tests: tests}
		return read(part, func(in *chunk.Batch) error {
			out.Len = in.Len
			copy(out.Cols[:width], in.Cols)
			ps, adjusted := &in.Cols[n.attr], &out.Cols[width]
			adjusted.Reset(array.Double, in.Len)
			for i := range in.Len {
				switch p := ps.Float(i); {
				case ps.IsNull(i):
					adjusted.SetNull(i, 0)
				case math.IsNaN(p):
					adjusted.Floats[i] = p
				default:
					adjusted.Floats[i] = adjuster.Next(p)
				}
			}
			return emit(&out)
		})
	}
}
