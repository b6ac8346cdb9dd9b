package exec

import (
	"math"
	"slices"

	"arrayd/chunk"
)

// allCells is the number of cells wanted of a sort that has no limit.
const allCells = math.MaxInt32

// makeRuns reads and closes s, and returns sorted runs that have at least its first wanted cells.
func (r *Run) makeRuns(s Stream, keys []Key, wanted int) (*runSet, error) {
	set := r.newRunSet(keys)
	s = s.Coarsen(r.Threads * spansPerThread)
	bySpan := make([][]*sortedRun, s.Parts)
	err := r.Drain(s, func(read Reader) func(int) error {
		maker := runMaker{run: r, set: set, wanted: wanted}
		return func(span int) (err error) {
			if err = read(span, maker.add); err == nil {
				err = maker.flush()
			}
			bySpan[span], maker.runs = maker.runs, nil
			return err
		}
	})
	set.runs = slices.Concat(bySpan...)
	return set, err
}

// runMaker is one worker's share of makeRuns.
type runMaker struct {
	run    *Run
	set    *runSet
	wanted int
	runs   []*sortedRun
	// cutoff outlasts a span: a worker takes its spans in order, so later cells lose ties with it.
	cutoff cutoff

	pending      chunk.Batch
	pendingBytes int
	seenBytes    int
	permuter     Permuter
	page         chunk.Batch
	buffer       PageBuffer
}

func (m *runMaker) add(b *chunk.Batch) error {
	const permuterBytes = 20
	if b = m.cutoff.keepEarlier(b, m.set.keys); b.Len == 0 {
		return nil
	}
	cellBytes := flatBytes(b)/b.Len + permuterBytes
	m.seenBytes += b.Len * cellBytes
	if m.seenBytes > smallSortBytes && m.wanted > chunk.BatchSize {
		m.run.AwaitTurn()
	}
	for from := 0; from < b.Len; {
		room := min(mostRunCells-m.pending.Len, (m.run.Allowance-m.pendingBytes)/cellBytes+1)
		to := min(b.Len, from+room)
		m.pending.Append(b, from, to)
		m.pendingBytes += (to - from) * cellBytes
		from = to
		if m.pending.Len/2 >= m.wanted {
			m.dropUnwanted()
		}
		if m.pending.Len == mostRunCells || m.pendingBytes >= m.run.Allowance {
			if err := m.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// sortPending returns the indexes of the pending cells that may be wanted, in order.
func (m *runMaker) sortPending() []int32 {
	indexes, _ := m.permuter.Sort(&m.pending, m.set.keys)
	if len(indexes) >= m.wanted {
		indexes = indexes[:m.wanted]
		m.cutoff.set(&m.pending, indexes[m.wanted-1])
	}
	return indexes
}

// dropUnwanted cuts the pending cells down to the first wanted ones.
func (m *runMaker) dropUnwanted() {
	cellBytes := m.pendingBytes / m.pending.Len
	m.page.Gather(&m.pending, m.sortPending())
	m.pending, m.page = m.page, m.pending
	m.pendingBytes = m.pending.Len * cellBytes
}

func (m *runMaker) flush() error {
	if m.pending.Len == 0 {
		return nil
	}
	fullRun := min(mostRunCells, m.run.Allowance/(m.pendingBytes/m.pending.Len))
	run := new(sortedRun)
	for pageIndexes := range slices.Chunk(m.sortPending(), max(1, fullRun/pagesPerRun)) {
		m.page.Gather(&m.pending, pageIndexes)
		if err := m.set.addPage(run, &m.page, &m.buffer); err != nil {
			return err
		}
	}
	run.addHead(&m.page, m.page.Len-1, m.set.keys)
	m.runs = append(m.runs, run)
	m.pending.Reset(len(m.pending.Cols))
	m.pendingBytes = 0
	return nil
}
