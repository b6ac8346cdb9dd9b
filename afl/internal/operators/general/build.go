package general

import (
	"math/rand/v2"
	"slices"
	"strings"

	"arrayd/afl/internal/algorithms/grid"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/formats/literal"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "build(schema, expression | 'literal', true)",
		Help: "Fills a bounded schema that has one attribute, from an expression of the dimensions. With true, or as from:'literal', it reads " +
			"any schema's cells from text such as '[(1,\"a\"),(),{7}(null,\"b\")]'.",
		Example:  "build(<v:int64>[i=0:1; j=0:2], 10 * i + j)",
		Keywords: []string{"from"},
		Traits:   traits.Divided(traits.Generated{}, traits.Cost{Nanos: 4, Cells: volume}),
		Naming:   bind.AfterSchema,
		Bind:     bindBuild,
	})
}

func bindBuild(c *bind.Call) (plan.Node, error) {
	from := c.Keyword("from")
	least, most := 2, 3
	if from != nil {
		least, most = 1, 1
	}
	if err := c.Arity(least, most); err != nil {
		return nil, err
	}
	schema, err := c.Schema(c.Args[0])
	if err != nil {
		return nil, err
	}
	if len(c.Args) == 3 {
		isLiteral, err := c.Flag(c.Args[2])
		if err != nil {
			return nil, err
		}
		if isLiteral {
			from = c.Args[1]
		}
	}
	if from != nil {
		return bindLiteral(c, schema, from)
	}
	return bindFormula(c, plan.ShapeOf(schema))
}

func bindLiteral(c *bind.Call, schema array.Schema, from syntax.Node) (plan.Node, error) {
	c.Traits.Division, c.Traits.Cost.Cells = traits.OnServer{}, nil // a literal is short, and has to be parsed whole
	text, err := c.Text(from)
	if err != nil {
		return nil, err
	}
	target, err := textTarget(c, schema)
	return parsedCells{label: "build from a literal", target: target, read: func(cells *literal.Cells) error {
		return literal.Within(literal.Read(strings.NewReader(text), cells), "build: in the literal")
	}}, err
}

func bindFormula(c *bind.Call, shape plan.Shape) (plan.Node, error) {
	if n := len(shape.Attrs()); n != 1 {
		return nil, c.Errorf(c.Args[0], sqlerr.BadArgument, "an expression fills one attribute; the schema has %d", n).
			WithHint("Build one and apply the others, or give a literal and true.")
	}
	axes := make([]grid.Axis, shape.Rank)
	for d, dim := range shape.Dims() {
		if !dim.Bounded() {
			return nil, c.Errorf(c.Args[0], sqlerr.BadArgument, "it fills every cell, so the dimension %s needs a high bound", dim.Name)
		}
		axes[d] = where.Between(d, dim.Low, dim.High).Ints
	}
	t := shape.Attrs()[0].Type
	coordinates := plan.NewShape(shape.Dims())
	if lender, ok := c.Args[0].(*syntax.Name); ok {
		coordinates = coordinates.Qualified(lender.Name)
	}
	formula, err := c.Expr(coordinates, c.Args[1], t)
	if err != nil {
		return nil, err
	}
	formula, err = expr.Convert(formula, t, true)
	return built{shape: shape, axes: axes, formula: formula}, err
}

// volume is the number of cells that a formula fills.
func volume(result plan.Shape, _ []traits.Size) float64 {
	cells := 1.0
	for _, dim := range result.Dims() {
		cells *= float64(uint64(dim.High-dim.Low)) + 1
	}
	return cells
}

// built is a formula over a grid, which conditions on the dimensions make smaller.
type built struct {
	shape   plan.Shape
	axes    []grid.Axis
	formula *expr.Expr
}

func (b built) Shape() plan.Shape { return b.shape }

func (b built) CanOrder(order exec.Order) bool { return order.IsRowMajor(b.shape.Rank) }

func (b built) Push(c where.Condition) (plan.Node, bool) {
	if c.Column >= b.shape.Rank {
		return nil, false
	}
	b.axes = slices.Clone(b.axes)
	b.axes[c.Column] = b.axes[c.Column].Intersect(c.Ints)
	return b, true
}

func (b built) Plan(want plan.Request) *plan.Step {
	rank := b.shape.Rank
	attr := b.shape.Columns[rank]
	mustCheck := !attr.Nullable && b.formula.Nullable()
	computed := want.Columns[rank] || mustCheck
	columns := want.Columns.With()
	if computed {
		b.formula.Columns(columns.Add)
	}
	return &plan.Step{Label: "build " + attr.Name + " = " + b.formula.String(), Start: func(*exec.Run) (exec.Stream, error) {
		cells := grid.Stream(b.axes, columns, want.Order.Whole)
		if !computed {
			return cells, nil
		}
		seed := rand.Uint64()
		filled := cells.Wrap(func(read exec.Reader) exec.Reader { return b.fill(read, seed, mustCheck) })
		filled.Sizes = cells.Sizes
		return filled, nil
	}}
}

func (b built) fill(read exec.Reader, seed uint64, refuseNulls bool) exec.Reader {
	rank, evaluator := b.shape.Rank, b.formula.NewEvaluator()
	out := chunk.Batch{Cols: make([]chunk.Vector, rank+1)}
	return func(part int, emit exec.Emit) error {
		evaluator.Seed(seed, part)
		return read(part, func(in *chunk.Batch) error {
			values, err := evaluator.Eval(in)
			if err != nil {
				return err
			}
			if refuseNulls && len(values.Nulls) > 0 && slices.Max(values.Nulls) != 0 {
				return sqlerr.New(sqlerr.NullNotAllowed, "build: %s is declared not null, but %.60s gave a null", b.shape.Columns[rank].Name, b.formula)
			}
			copy(out.Cols, in.Cols)
			out.Len, out.Cols[rank] = in.Len, *values
			return emit(&out)
		})
	}
}
