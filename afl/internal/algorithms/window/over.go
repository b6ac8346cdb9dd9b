package window

import (
	"slices"
	"strings"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
)

// Over is the node of SQL's window functions. It sorts its input by partition and order, and then works in two passes.
//
// The first pass gives each row the aggregates of a window that has the row in it, as a [Line] does. The second
// finds each row's [Place], from which every result follows: it is a function of the place, or it is fetched from
// another row of the partition. So a sum over the whole partition is the running sum, fetched from the last row.
// Rows are fetched by further readers of the same stream, so no partition has to fit in memory.
type Over struct {
	Input     plan.Node
	Partition []int
	Order     []exec.Key
	Frame     Frame
	Functions []Function
	// Result has the input's columns, and then one for each function.
	Result plan.Shape
}

// Function is one window function. It has an Aggregate, or Integer, or Fraction, or Fetch.
type Function struct {
	Label string
	// Needs says which of the fields of a place that cost a look ahead it reads.
	Needs Needs

	// Aggregate is applied to the frame.
	Aggregate *agg.Aggregate
	Integer   func(Place) int64
	Fraction  func(Place) float64

	// Fetch returns the row of the partition whose value in Column is the result. It never falls from row to row,
	// but where it is outside the partition. Then the result is the row's own value in the column Default, or null if that is -1.
	Fetch           func(Place) int64
	Column, Default int
	// otherwise is the result that Default -1 stands for.
	otherwise array.Value
}

// Shape returns Result.
func (n Over) Shape() plan.Shape { return n.Result }

// Push takes a condition that drops whole partitions.
func (n Over) Push(c where.Condition) (plan.Node, bool) {
	if !slices.Contains(n.Partition, c.Column) {
		return nil, false
	}
	n.Input = plan.Where(n.Input, c)
	return n, true
}

// Count asks the input.
func (n Over) Count() (most int64, exact bool) { return plan.Count(n.Input) }

// Plan implements [plan.Node].
func (n Over) Plan(want plan.Request) *plan.Step {
	shape := n.Input.Shape()
	width := len(shape.Columns)
	order := exec.By(n.Partition...).Grouped(len(n.Partition))
	order.Keys = append(order.Keys, n.Order...)
	pass := placing{partition: n.Partition, peers: order.Columns(), result: n.Result, width: width}
	reads := want.Columns[:width].With(pass.peers...)
	var aggregates agg.List
	var labels []string
	for _, i := range want.Columns[width:].List() {
		f := n.Functions[i]
		labels = append(labels, f.Label)
		f.otherwise = array.Value{Type: n.Result.Columns[width+i].Type, Null: 1}
		switch {
		case f.Aggregate != nil:
			aggregates = append(aggregates, *f.Aggregate)
			f = n.Frame.fetching(*f.Aggregate, width+len(aggregates)-1)
		case f.Fetch != nil:
			reads.Add(f.Column)
			if f.Default >= 0 {
				reads.Add(f.Default)
			}
		}
		pass.functions, pass.targets = append(pass.functions, f), append(pass.targets, width+i)
	}
	if len(pass.functions) == 0 {
		return plan.Over("over", n.Input.Plan(plan.Request{Columns: want.Columns[:width]}), func(_ *exec.Run, in exec.Stream) (exec.Stream, error) {
			return plan.Rearranged(in, append(plan.Span(0, width), slices.Repeat([]int{-1}, len(n.Functions))...)), nil
		})
	}
	reads = reads.With(aggregates.Inputs()...)
	input := plan.StableInput(n.Input, plan.Request{Columns: reads, Order: order})
	return plan.Over("over "+strings.Join(labels, ", "), input, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		in = plan.Only(in, reads)
		if len(n.Partition) == 0 {
			in = r.Serial(in)
		}
		return pass.over(r, n.aggregated(r, in, aggregates, pass.peers))
	})
}

// aggregated is the first pass. It appends a column for each aggregate.
func (n Over) aggregated(r *exec.Run, in exec.Stream, aggregates agg.List, peers []int) exec.Stream {
	if len(aggregates) == 0 {
		return in
	}
	width, line, reach := len(n.Input.Shape().Columns), n.Partition, n.Frame.reach()
	if n.Frame.isJustPeers() {
		line = peers
	}
	if reach == running && aggregates.MergesInPlace() {
		return cumulated(in, width, line, aggregates, chunk.Batch{})
	}
	s := &spec{rank: width, keys: []int{width, width + 1}, reach: []Reach{{}, reach}, aggregates: aggregates}
	return s.partByPart(r, counted(in, line))
}
