package plan

import (
	"math/rand/v2"
	"strings"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
)

// Apply is the node that appends a column to its input for each expression.
type Apply struct {
	Input Node
	// Result has the input's columns, and then one for each expression.
	Result Shape
	Exprs  []*expr.Expr
	// Unnamed means that no user named the new columns, so explain shows only their expressions.
	Unnamed bool
}

// Shape returns Result.
func (a Apply) Shape() Shape { return a.Result }

// sources returns, for each column, the input's column that it is a copy of, or -1.
func (a Apply) sources() []int {
	sources := Span(0, len(a.Input.Shape().Columns))
	for _, e := range a.Exprs {
		source, ok := e.ColumnIndex()
		if !ok {
			source = -1
		}
		sources = append(sources, source)
	}
	return sources
}

// CanOrder asks the input, unless a key is computed.
func (a Apply) CanOrder(order exec.Order) bool {
	order, ok := order.Renumbered(a.sources())
	return ok && CanOrder(a.Input, order)
}

// Push hands a condition to the input, unless its column is computed from more than the coords of one dimension.
func (a Apply) Push(c where.Condition) (_ Node, ok bool) {
	if source := a.sources()[c.Column]; source >= 0 {
		c.Column = source
	} else if c, ok = a.Exprs[c.Column-len(a.Input.Shape().Columns)].PositionsWhere(c); !ok {
		return a, false
	}
	a.Input, ok = Push(a.Input, c)
	return a, ok
}

// Limit implements [Limiter].
func (a Apply) Limit(count int64) Node {
	a.Input = Limit(a.Input, count)
	return a
}

// Count asks the input.
func (a Apply) Count() (most int64, exact bool) { return Count(a.Input) }

// Plan computes only the expressions that are wanted.
func (a Apply) Plan(want Request) *Step {
	width := len(a.Input.Shape().Columns)
	reads, computed := want.Columns[:width].With(), want.Columns[width:].List()
	terms := make([]string, len(computed))
	for i, e := range computed {
		a.Exprs[e].Columns(reads.Add)
		terms[i] = a.Exprs[e].String()
		if name := a.Result.Columns[width+e].Name; !a.Unnamed {
			terms[i] = name + " = " + terms[i]
		}
	}
	order, _ := want.Order.Renumbered(a.sources())
	input := a.Input.Plan(Request{Columns: reads, Order: order, Aggregated: want.Aggregated})
	return Over("apply "+strings.Join(terms, ", "), input, func(_ *exec.Run, in exec.Stream) (exec.Stream, error) {
		seed := rand.Uint64()
		applied := in.Wrap(func(read exec.Reader) exec.Reader { return a.reader(read, computed, seed) })
		applied.Sizes = in.Sizes
		return applied, nil
	})
}

// reader appends the computed expressions. The seed makes random() give a part the same values each time it is read.
func (a Apply) reader(read exec.Reader, computed []int, seed uint64) exec.Reader {
	width := len(a.Input.Shape().Columns)
	out := chunk.Batch{Cols: make([]chunk.Vector, len(a.Result.Columns))}
	evaluators := make([]*expr.Evaluator, len(computed))
	for i, e := range computed {
		evaluators[i] = a.Exprs[e].NewEvaluator()
	}
	return func(part int, emit exec.Emit) error {
		for i, evaluator := range evaluators {
			evaluator.Seed(seed, part*len(evaluators)+i)
		}
		return read(part, func(in *chunk.Batch) error {
			out.Len = in.Len
			copy(out.Cols, in.Cols)
			for i, e := range computed {
				v, err := evaluators[i].Eval(in)
				if err != nil {
					return err
				}
				out.Cols[width+e] = *v
			}
			return emit(&out)
		})
	}
}
