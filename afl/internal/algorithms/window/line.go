package window

import (
	"fmt"
	"slices"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/algorithms/group"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
)

// Line is the node whose windows count present cells along one dimension. A line is the cells
// that agree in all the others.
type Line struct {
	Input      plan.Node
	Along      int
	Reach      Reach
	Aggregates agg.List
	// Result has the input's dimensions, then a column for each aggregate.
	Result plan.Shape

	// ranges, if set, has the totals of all ranges of the only line, of which Input is one.
	ranges plan.Node
}

// Shape returns Result.
func (n Line) Shape() plan.Shape { return n.Result }

// across returns the dimensions that tell lines apart.
func (n Line) across() []int { return slices.Delete(plan.Span(0, n.Result.Rank), n.Along, n.Along+1) }

// CanOrder accepts line after line.
func (n Line) CanOrder(order exec.Order) bool {
	return follows(order, append(n.across(), n.Along), n.Result.Rank-1)
}

// Push takes a condition that drops whole lines.
func (n Line) Push(c where.Condition) (plan.Node, bool) {
	if c.Column >= n.Result.Rank || c.Column == n.Along {
		return nil, false
	}
	n.Input = plan.Where(n.Input, c)
	return n, true
}

// Plan implements [plan.Node].
func (n Line) Plan(want plan.Request) *plan.Step {
	shape, across := n.Input.Shape(), n.across()
	wanted, sources := n.Aggregates.Wanted(want.Columns, shape.Rank)
	reads := shape.Set(across...).With(want.Columns[:shape.Rank].List()...).With(wanted.Inputs()...)
	input := plan.Input(n.Input, plan.Request{Columns: reads, Order: exec.By(append(n.across(), n.Along)...).Grouped(len(across))})

	cumulative := n.Reach == running
	label := fmt.Sprint("window of ", n.Reach, " cells")
	if cumulative {
		label = "cumulate"
	}
	label += " " + wanted.String() + " along " + shape.Columns[n.Along].Name
	readEarlier := n.planEarlier(want.Columns)
	return plan.Picked(plan.Over(label, input, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		if len(across) == 0 {
			in = r.Serial(in)
		}
		if cumulative && wanted.MergesInPlace() {
			earlier, err := readEarlier(r)
			return cumulated(in, shape.Rank, across, wanted, earlier), err
		}
		width := len(shape.Columns)
		s := &spec{rank: shape.Rank, keys: []int{width, width + 1}, reach: []Reach{{}, n.Reach}, aggregates: wanted}
		return s.partByPart(r, counted(plan.Only(in, reads), across)), nil
	}), sources)
}

// counted appends two columns to each cell: the number of its line in its part, and its own in its line.
func counted(in exec.Stream, across []int) exec.Stream {
	return in.Wrap(func(read exec.Reader) exec.Reader {
		runs := group.NewRuns(across)
		var out chunk.Batch
		var lines, places chunk.Vector
		return func(part int, emit exec.Emit) error {
			runs.Reset()
			var line, place int64
			return read(part, func(b *chunk.Batch) error {
				lines.Reset(array.Int64, b.Len)
				places.Reset(array.Int64, b.Len)
				starts := runs.Starts(b)
				for i := range b.Len {
					if len(starts) > 0 && int(starts[0]) == i {
						line, place, starts = line+1, 0, starts[1:]
					}
					lines.Ints[i], places.Ints[i] = line, place
					place++
				}
				out.Len, out.Cols = b.Len, append(append(out.Cols[:0], b.Cols...), lines, places)
				return emit(&out)
			})
		}
	})
}
