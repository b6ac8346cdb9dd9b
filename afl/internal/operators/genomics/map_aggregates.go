package genomics

import (
	"math"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/budget"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

// aggregatesOf is the measure of region_map. The column after the last of A is the bases that a pair shares.
type aggregatesOf struct {
	list agg.List
	// computed has the expressions in the aggregates' arguments, which are the columns from firstComputed on.
	// They may read the shared bases, so they are evaluated for each pair.
	computed      []*expr.Expr
	firstComputed int
}

// inputs returns the columns of a pair that some of the aggregates read, and the computed columns that they read.
func (m aggregatesOf) inputs(list agg.List) (given, computed []int) {
	for _, c := range list.Inputs() {
		if len(m.computed) == 0 || c < m.firstComputed {
			given = append(given, c)
			continue
		}
		computed = append(computed, c)
		m.computed[c-m.firstComputed].Columns(func(read int) { given = append(given, read) })
	}
	return given, computed
}

func (m aggregatesOf) columns() []plan.Column { return m.list.Results() }

func (m aggregatesOf) plan(wanted plan.ColumnSet, operator string) measuring {
	const resultBytes = 18
	list, _ := m.list.Wanted(wanted, 0)
	given, computed := m.inputs(list)
	return measuring{
		label: list.String(), reads: given, scratch: 8*list.Width() + resultBytes*len(list),
		newGauge: func(r *exec.Run) gauge {
			g := &aggregateGauge{run: r, aggregator: newAggregator(r, operator, m.list, wanted), list: list, inputs: given}
			g.evaluators = make([]*expr.Evaluator, m.firstComputed+len(m.computed))
			for _, c := range computed {
				g.evaluators[c] = m.computed[c-m.firstComputed].NewEvaluator()
			}
			g.nulled = make([]chunk.Vector, len(m.list))
			g.Reset(1)
			_ = g.finish(g.nulled) // the aggregates of no cells cannot fail
			for _, i := range wanted.List() {
				if !g.nulled[i].IsNull(0) {
					g.neverNull = append(g.neverNull, i)
				}
			}
			clear(g.nulled)
			return g
		},
	}
}

// aggregateGauge adds each pair to the state of its row. Whole regions it adds to the nodes of an [interval.Relay] instead.
type aggregateGauge struct {
	*aggregator
	run    *exec.Run
	list   agg.List
	inputs []int
	// evaluators has an entry for each column, which is nil unless the column is computed and wanted.
	evaluators []*expr.Evaluator
	// neverNull is the wanted aggregates that have a value for no cells, such as count.
	neverNull []int

	ref    *loaded
	groups *rowGroups
	// relay is nil until the visit takes whole regions. Then nodes has a state for each of its nodes, and nodeMemory the room for them.
	relay      *interval.Relay
	nodes      *agg.Set
	nodeMemory *budget.Budget
	entries    interval.Pairs

	gathered, nulled []chunk.Vector
}

var (
	_ pairGauge   = (*aggregateGauge)(nil)
	_ regionGauge = (*aggregateGauge)(nil)
)

func (g *aggregateGauge) begin(ref *loaded, groups *rowGroups) {
	g.ref, g.groups, g.relay = ref, groups, nil
	g.Reset(groups.len)
}

func (g *aggregateGauge) addPairs(a probes, h *hits) error {
	g.Grow(g.groups.len)
	columns := g.gather(a.cells, h.Picks)
	if h.matcher != nil {
		columns[len(a.cells.Cols)] = integers(h.matcher.shared)
	}
	if err := g.compute(columns, len(h.Picks)); err != nil {
		return err
	}
	return g.add(h.groups, columns)
}

// compute sets the computed columns of n pairs.
func (g *aggregateGauge) compute(columns []chunk.Vector, n int) error {
	for c, evaluator := range g.evaluators {
		if evaluator == nil {
			continue
		}
		v, err := evaluator.Eval(&chunk.Batch{Len: n, Cols: columns})
		if err != nil {
			return err
		}
		columns[c] = *v
	}
	return nil
}

// gather returns the picked cells' inputs, and the further columns for the caller to set, lent until the next call.
func (g *aggregateGauge) gather(cells *chunk.Batch, picks []int32) []chunk.Vector {
	g.gathered = reuse.Resized(g.gathered, max(len(cells.Cols)+1, len(g.evaluators)))
	for _, c := range g.inputs {
		if c < len(cells.Cols) {
			g.gathered[c].Gather(&cells.Cols[c], picks)
		}
	}
	return g.gathered
}

// beginRegions declines if a state cannot be merged in any order, or if the nodes do not fit. Pairs then give the same result, in more time.
func (g *aggregateGauge) beginRegions() bool {
	relay := interval.NewRelay(g.ref.Set)
	if !g.list.Simple() || relay.Nodes() > math.MaxInt32 {
		return false
	}
	if g.nodes == nil {
		g.nodes, g.nodeMemory = g.list.NewSet(), g.run.Memory.Share()
	}
	// At most a third of the nodes are on one level, which is listed and copied to be merged.
	const listBytes = 8
	if insistUpTo(g.nodeMemory, relay.Nodes()*g.stateBytes+relay.Nodes()/3*(g.stateBytes+listBytes), g.operator, "its states") != nil {
		return false
	}
	g.relay = relay
	g.nodes.Reset(relay.Nodes())
	return true
}

func (g *aggregateGauge) addRegions(a probes, from int) error {
	for from < len(a.Lefts) {
		g.entries.Reset()
		from = g.relay.Enter(&g.entries, a.onLine, from)
		columns := g.gather(a.cells, g.entries.Picks)
		if err := g.compute(columns, len(g.entries.Picks)); err != nil {
			return err
		}
		g.nodes.Add(agg.ByID(g.entries.Rows), columns)
		if err := g.run.Advance(len(g.entries.Rows)); err != nil {
			return err
		}
	}
	return nil
}

// passOnStates merges the states of the relay's nodes into those of the rows.
func (g *aggregateGauge) passOnStates() error {
	states := chunk.Batch{Cols: make([]chunk.Vector, g.list.Width())}
	var moving chunk.Batch
	for from, to := range g.relay.Levels() {
		g.nodes.States(states.Cols)
		moving.Gather(&states, from)
		g.nodes.Merge(agg.ByID(to), moving.Cols)
		if err := g.run.Advance(len(to)); err != nil {
			return err
		}
	}
	g.nodes.States(states.Cols)
	for nodes, rows := range g.relay.Exits() {
		moving.Gather(&states, nodes)
		g.Merge(agg.ByID(g.groups.of(rows)), moving.Cols)
		if err := g.run.Advance(len(rows)); err != nil {
			return err
		}
	}
	return nil
}

func (g *aggregateGauge) end(counts []int64, dst []chunk.Vector) error {
	g.Grow(len(counts))
	if g.relay != nil {
		if err := g.passOnStates(); err != nil {
			return err
		}
	}
	if err := g.finish(dst); err != nil {
		return err
	}
	for _, i := range g.neverNull {
		nullWhereZero(&g.nulled[i], &dst[i], counts)
		dst[i] = g.nulled[i]
	}
	return nil
}

// nullWhereZero makes dst a copy of src that is null where the count is 0.
func nullWhereZero(dst, src *chunk.Vector, counts []int64) {
	dst.Reset(src.Type, 0)
	dst.Append(src, 0, len(counts))
	switch src.Type.Kind() {
	case array.IntKind:
		kernel.Blend(dst.Ints, counts, dst.Ints, []int64{0})
	case array.FloatKind:
		kernel.Blend(dst.Floats, counts, dst.Floats, []float64{0})
	case array.TextKind: // the text of no values is empty already
	}
	dst.Nulls = append(dst.Nulls, make([]uint8, len(counts)-len(dst.Nulls))...)
	for i, count := range counts {
		dst.Nulls[i] |= uint8(1 - min(count, 1))
	}
}
