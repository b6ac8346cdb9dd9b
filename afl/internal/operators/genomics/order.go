package genomics

import (
	"cmp"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/reuse"
)

// byChromosome is the leading dimensions that no operator on single samples changes.
const byChromosome = region.Chr + 1

// place is the dimensions before x.
var place = plan.Span(0, region.X)

func isRowMajor(order exec.Order) bool { return order.IsRowMajor(region.Rank) }

// wholeUpTo returns the groups that must not be split between parts, for a consumer that
// wants the given order from an operator that needs whole groups of that many dimensions.
func wholeUpTo(order exec.Order, dims int) int { return min(cmp.Or(order.Whole, dims), dims) }

// arrangement is what remains to be done to new regions, for a consumer's request.
type arrangement struct {
	// columns is those that the operator must give. It never gives x.
	columns      plan.ColumnSet
	sort, number bool
	order        exec.Order
	// runDims, unless it is 0, says that the regions come in the order of so many leading dimensions,
	// in parts that keep together the regions that agree in those.
	runDims int
}

// arrange returns what to do to regions that can come in row-major order if inOrder is
// set, and otherwise only by sample and chromosome.
func arrange(want plan.Request, inOrder bool) arrangement {
	if inOrder {
		return arrangeSortedBy(want, region.Rank)
	}
	return arrangeSortedBy(want, byChromosome)
}

// arrangeSortedBy is [arrange] for regions that can come in the order of so many leading dimensions.
func arrangeSortedBy(want plan.Request, dims int) arrangement {
	a := arrangement{columns: want.Columns, number: want.Columns[region.X], order: want.Order}
	a.sort = dims < region.Rank && (a.number || len(want.Order.Keys) > dims)
	if a.sort || a.number {
		a.columns = a.columns.With(place...)
		a.columns[region.X] = false
		a.order = exec.By(place...).Grouped(wholeUpTo(want.Order, len(place)))
	}
	return a
}

// apply sorts and numbers a step's regions. Equal ones keep the order in which they came.
func (a arrangement) apply(step *plan.Step) *plan.Step {
	if a.sort {
		step = plan.Over("sort by sid, chr, left, right, strand", step, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
			if a.runDims > 0 {
				return sortWithinRuns(r, plan.Only(in, a.columns), a.runDims, a.order)
			}
			return r.Sort(plan.Only(in, a.columns), a.order)
		})
	}
	if a.number {
		step = plan.Over("number equal regions", step, func(_ *exec.Run, in exec.Stream) (exec.Stream, error) {
			return in.Wrap(numbering), nil
		})
	}
	return step
}

// planLate plans an operator under conditions on attributes that it takes from an operand. Applying them to the operand
// spares work, but changes how equal regions are numbered. So early, which does that, is used only if nobody reads x.
func planLate(want plan.Request, conditions []where.Condition, whole, early plan.Node) *plan.Step {
	if !want.Columns[region.X] {
		return plan.Input(early, want)
	}
	for _, c := range conditions {
		whole = plan.Filtered(whole, c)
	}
	return whole.Plan(want)
}

func numbering(read exec.Reader) exec.Reader {
	var out chunk.Batch
	var n numberer
	return func(part int, emit exec.Emit) error {
		n.next = 0
		return read(part, func(in *chunk.Batch) error {
			out.Len, out.Cols = in.Len, append(out.Cols[:0], in.Cols...)
			out.Cols[region.X] = n.number(in, place)
			return emit(&out)
		})
	}
}

// numberer counts 0, 1, ... over neighbouring cells at the same place.
type numberer struct {
	last [region.X]int64
	// next is the number for another cell at last.
	next    int64
	numbers []int64
}

// number returns x for the next cells, which are at the same place if they agree on dims.
// It is lent until the next call.
func (n *numberer) number(b *chunk.Batch, dims []int) chunk.Vector {
	// First each number says whether its cell repeats the one before.
	n.numbers = reuse.Resized(n.numbers, b.Len)
	repeats := n.numbers
	kernel.Fill(repeats, 1)
	for _, d := range dims {
		v := &b.Cols[d]
		if v.Int(0) != n.last[d] {
			repeats[0] = 0
		}
		for i := 1; !v.Const && i < b.Len; i++ {
			if v.Ints[i] != v.Ints[i-1] {
				repeats[i] = 0
			}
		}
		n.last[d] = v.Int(b.Len - 1)
	}
	for i := range repeats {
		n.numbers[i] *= n.next
		n.next = n.numbers[i] + 1
	}
	return integers(n.numbers)
}

// inOnePart returns the cells of a single sample as a consumer that wants order needs them.
func inOnePart(r *exec.Run, s exec.Stream, order exec.Order) exec.Stream {
	if order.Whole == 1 {
		return r.Serial(s)
	}
	return s
}
