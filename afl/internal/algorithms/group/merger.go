package group

import (
	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
)

// enoughGroups is how many finished groups are worth a batch.
const enoughGroups = chunk.BatchSize / 4

// merger finishes groups whose rows come one group after another. The latest group stays open.
type merger struct {
	*job
	// partial says that rows are partial rows, and not the input's cells.
	partial    bool
	resources  *exec.Resources
	keyColumns []int
	runs       *Runs

	// groups has the key of each group that is waiting.
	groups chunk.Batch
	states *agg.Set
	sweeps []*agg.Sweep

	ids       []int32
	heads     chunk.Vector
	results   []chunk.Vector
	out, view chunk.Batch
}

func newMerger(j *job, partial bool, resources *exec.Resources) *merger {
	m := &merger{
		job: j, partial: partial, resources: resources, keyColumns: j.keys,
		states: j.bounded.NewSet(), results: make([]chunk.Vector, len(j.all)),
	}
	if partial {
		m.keyColumns = plan.Span(0, len(j.keys))
	}
	m.runs = NewRuns(m.keyColumns)
	for _, a := range j.unbounded {
		m.sweeps = append(m.sweeps, a.NewSweep())
	}
	return m
}

// reset starts a part.
func (m *merger) reset() {
	m.runs.Reset()
	m.clear()
	if len(m.keys) == 0 {
		m.grow(1)
	}
}

func (m *merger) clear() {
	m.groups.Reset(len(m.keys))
	m.states.Reset(0)
	for _, sweep := range m.sweeps {
		sweep.Reset()
	}
}

func (m *merger) grow(more int) {
	m.groups.Len += more
	m.states.Grow(m.groups.Len)
	for _, sweep := range m.sweeps {
		sweep.Grow(m.groups.Len)
	}
}

func (m *merger) add(b *chunk.Batch, emit exec.Emit) error {
	var starts []int32
	if len(m.keys) > 0 {
		starts = m.runs.Starts(b)
	}
	if len(starts) == 0 || m.groups.Len < enoughGroups && m.states.Bytes() < m.resources.Allowance {
		return m.addRows(b, starts)
	}
	// The first new key closes all the waiting groups.
	first := starts[0]
	m.view.View(b, 0, int(first))
	if err := m.addRows(&m.view, nil); err != nil {
		return err
	}
	if err := m.flush(emit); err != nil {
		return err
	}
	for i := range starts {
		starts[i] -= first
	}
	m.view.View(b, int(first), b.Len)
	return m.addRows(&m.view, starts)
}

func (m *merger) addRows(b *chunk.Batch, starts []int32) error {
	open := m.groups.Len - 1
	if len(starts) > 0 {
		for k, column := range m.keyColumns {
			m.heads.Gather(&b.Cols[column], starts)
			m.groups.Cols[k].Append(&m.heads, 0, len(starts))
		}
		m.grow(len(starts))
	}
	var to agg.Groups
	switch {
	case len(starts) == b.Len:
		to = agg.Each(open+1, b.Len)
	case len(starts) == 0 && !m.partial:
		to = agg.One(open, b.Len)
	default:
		// States merge one by one, so that it does not matter where the sort cut its batches.
		m.ids = numberRuns(m.ids, starts, b.Len, open)
		to = agg.ByID(m.ids)
	}
	if m.partial {
		m.states.Merge(to, b.Cols[len(m.keys):])
	} else {
		m.states.Add(to, b.Cols)
	}
	for u, sweep := range m.sweeps { // of which there are none unless the rows are partial
		sweep.Add(to, &b.Cols[m.valueColumn(u)], &b.Cols[m.countColumn(u)])
	}
	return m.states.CheckLengths(m.resources.Memory.Limit())
}

// flush emits the waiting groups.
func (m *merger) flush(emit exec.Emit) error {
	if m.groups.Len == 0 {
		return nil
	}
	defer m.clear()
	m.out.Len, m.out.Cols = m.groups.Len, m.out.Cols[:0]
	for _, key := range m.groups.Cols {
		// A constant lets later operators do less.
		if leadingRun(&chunk.Batch{Len: m.groups.Len, Cols: []chunk.Vector{key}}) == m.groups.Len && isPlain(&key) {
			key.Const, key.Ints = true, key.Ints[:1]
		}
		m.out.Cols = append(m.out.Cols, key)
	}
	for u, sweep := range m.sweeps {
		m.results[len(m.bounded)+u] = sweep.Finish()
	}
	var err error
	if m.out.Cols, err = m.appendResults(m.out.Cols, m.states, m.results); err != nil {
		return err
	}
	return emit(&m.out)
}

// appendResults completes a result of which columns has the keys. Finished has a place for each
// bounded aggregate, which it fills from the states, and then the results of the unbounded ones.
func (j *job) appendResults(columns []chunk.Vector, states *agg.Set, finished []chunk.Vector) ([]chunk.Vector, error) {
	if len(j.keys) == 0 {
		columns = append(columns, chunk.Vector{Type: array.Int64, Ints: []int64{0}})
	}
	if j.unfinished {
		keys := len(columns)
		columns = append(columns, make([]chunk.Vector, j.bounded.Width())...)
		states.States(columns[keys:])
		return columns, nil
	}
	err := states.Finish(finished)
	bounded, unbounded := finished, finished[len(j.bounded):]
	for _, a := range j.all {
		if a.Unbounded() {
			columns, unbounded = append(columns, unbounded[0]), unbounded[1:]
		} else {
			columns, bounded = append(columns, bounded[0]), bounded[1:]
		}
	}
	return columns, err
}
