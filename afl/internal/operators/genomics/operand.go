package genomics

import (
	"slices"
	"strings"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/reuse"
	"arrayd/internal/sqlerr"
)

// operand is an argument that is an array of regions.
type operand struct {
	node plan.Node
	// tree is the argument as it was bound, which knows its samples.
	tree *bind.Tree
	// nodeShape is kept because operators make their shapes of it. Asking the node each
	// time would take time exponential in their nesting.
	nodeShape plan.Shape
	// withShadows, if attributes became the coordinates, is the same regions with those attributes kept.
	withShadows plan.Node
	// operator and text name it in messages.
	operator, text string
	labels         *array.Labels
	// saw, if set, is told of the chromosomes that are read.
	saw func(chr int64)
	// respelled marks the chromosomes that the other operand might spell differently.
	respelled map[int64]bool
}

var regionDims = plan.ShapeOf(array.RegionSchema(nil)).Dims()

func bindOperand(c *bind.Call, n syntax.Node) (operand, error) {
	tree, err := c.Operand(n)
	if err != nil {
		return operand{}, err
	}
	shape := tree.Node.Shape()
	if !slices.EqualFunc(shape.Dims(), regionDims, func(a, b plan.Column) bool { return a.Name == b.Name }) {
		return operand{}, c.Errorf(n, sqlerr.TypeMismatch, "expected regions, with the dimensions [sid; chr; left; right; strand; x]; %s has [%s]",
			bind.Excerpt(n), strings.Join(shape.Names(plan.Span(0, shape.Rank)), "; ")).
			WithHint("A dataset's regions are in NAME_RD. redimension gives other cells that shape.")
	}
	if shape.HasCoords() {
		return operand{}, c.Errorf(n, sqlerr.TypeMismatch, "the dimensions of regions cannot have coords").WithHint("drop_coords takes them away.")
	}
	labels, err := c.LabelsOf(shape.Columns[region.Chr])
	if err != nil {
		return operand{}, err
	}
	return operand{node: tree.Node, tree: tree, nodeShape: shape, operator: c.Syntax.Name, text: bind.Excerpt(n), labels: labels}.relocated(c, n)
}

// bindFirst checks the number of arguments, and binds the first.
func bindFirst(c *bind.Call, least, most int) (operand, error) {
	if err := c.Arity(least, most); err != nil {
		return operand{}, err
	}
	return bindOperand(c, c.Args[0])
}

// bindTwo checks the number of arguments, and binds the first two.
func bindTwo(c *bind.Call, most int) (a, b operand, err error) {
	if a, err = bindFirst(c, 2, most); err != nil {
		return a, b, err
	}
	b, err = bindBeside(c, &a, c.Args[1])
	return a, b, err
}

// bindBeside binds an operand whose chromosomes are compared with a's.
func bindBeside(c *bind.Call, a *operand, n syntax.Node) (operand, error) {
	b, err := bindOperand(c, n)
	if err != nil {
		return b, err
	}
	err = compareChromosomes(c, n, a, &b)
	return b, err
}

// compareChromosomes checks that each of the others names its chromosomes by a's labels, and has their spellings watched.
// An error points at the given syntax.
func compareChromosomes(c *bind.Call, at syntax.Node, a *operand, others ...*operand) error {
	for _, other := range others {
		if a.labels == nil || other.labels == nil {
			continue
		}
		if ours, theirs := a.column(region.Chr).Labels, other.column(region.Chr).Labels; ours != theirs {
			return c.Errorf(at, sqlerr.TypeMismatch, "%s names its chromosomes by %s, but %s by %s", a.text, ours, other.text, theirs)
		}
		watchNames(a, other, c.Notices.Doubt)
	}
	return nil
}

func (o operand) shape() plan.Shape { return o.nodeShape }

func (o operand) column(c int) plan.Column { return o.shape().Columns[c] }

func (o operand) width() int { return len(o.shape().Columns) }

// over returns o with other cells, made from its own.
func (o operand) over(node plan.Node) operand {
	o.node, o.nodeShape = node, node.Shape()
	return o
}

func (o operand) where(conditions ...where.Condition) operand {
	return o.over(plan.Where(o.node, conditions...))
}

// resultShape returns the shape of new regions in o's samples and on its chromosomes.
func (o operand) resultShape(attrs ...[]plan.Column) plan.Shape {
	shape := plan.NewShape(regionDims, attrs...)
	for _, d := range []int{region.Sid, region.Chr} {
		shape.Columns[d].Low = min(shape.Columns[d].Low, o.column(d).Low)
	}
	for d := range region.Rank {
		shape.Columns[d].Qualifiers = o.column(d).Qualifiers
	}
	shape.Columns[region.Chr].Labels = o.column(region.Chr).Labels
	return shape.Disambiguated()
}

func (o operand) chromosomeName(chr int64) string {
	if o.labels == nil {
		return integer(chr).String()
	}
	return o.labels.Text(chr)
}

// input plans o's cells, always with chr, left and right. Cells that are not regions are an error.
func (o operand) input(columns plan.ColumnSet, order exec.Order) *plan.Step {
	columns = columns.With(region.Chr, region.Left, region.Right)
	step := plan.Input(o.node, plan.Request{Columns: columns, Order: order})
	start, withKeys := step.Start, columns.With()
	for _, key := range order.Keys {
		withKeys.Add(key.Column)
	}
	step.Start = func(r *exec.Run) (exec.Stream, error) {
		stream, err := start(r)
		return coalesced(stream, withKeys).Through(func() exec.Stage { return o.newInspector(columns[region.Strand]) }), err
	}
	return step
}

func (o operand) newInspector(stranded bool) exec.Stage {
	// What the dimensions' bounds rule out need not be looked for.
	checkLefts := o.column(region.Left).Low < 0
	checkStrands := stranded && (o.column(region.Strand).Low < region.Unstranded || o.column(region.Strand).High > region.Reverse)
	var flat flattener
	var lengths []int64
	watch := o.newNameWatcher()
	return func(in *chunk.Batch, emit exec.Emit) error {
		regions := flat.regions(in, checkStrands)
		lengths = reuse.Resized(lengths, in.Len)
		kernel.SubInts(lengths, regions.Rights, regions.Lefts)
		if !allWithin(lengths, array.MaxCoordinate) || checkLefts && !allWithin(regions.Lefts, array.MaxCoordinate) ||
			checkStrands && !allWithin(regions.Strands, region.Reverse) {
			return o.describeFault(in, regions)
		}
		watch(in)
		return emit(in)
	}
}

func allWithin(values []int64, most int64) bool {
	least, greatest := kernel.MinMaxInts(values)
	return least >= 0 && greatest <= most
}

func (o operand) describeFault(in *chunk.Batch, regions interval.Regions) error {
	for i, left := range regions.Lefts {
		if right := regions.Rights[i]; left < 0 || right < left {
			return sqlerr.New(sqlerr.OutOfBounds, "%s: %s has a region from %d to %d on chromosome %s; expected 0 <= left <= right",
				o.operator, o.text, left, right, o.chromosomeName(in.Cols[region.Chr].Int(i)))
		}
	}
	return sqlerr.New(sqlerr.OutOfBounds, "%s: %s has a strand other than 0 (.), 1 (+) and 2 (-)", o.operator, o.text)
}
