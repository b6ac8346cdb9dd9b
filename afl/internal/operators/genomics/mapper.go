package genomics

import (
	"slices"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/chunk"
	"arrayd/internal/genome/region"
	"arrayd/internal/reuse"
)

// A gauge computes a measure for one worker, one sample and pile at a time. It takes the sample's
// regions in row-major order, and is a [pairGauge], a [regionGauge] or both.
type gauge interface {
	begin(ref *loaded, groups *rowGroups)
	// end sets the wanted columns of dst, with a cell for each group, lent until the next begin.
	end(counts []int64, dst []chunk.Vector) error
}

// A pairGauge is given each overlap that counts.
type pairGauge interface {
	addPairs(a probes, h *hits) error
}

// A regionGauge is given whole regions, and forms no pairs. All their overlaps count.
type regionGauge interface {
	// beginRegions reports whether it can take the rest of this visit's regions so.
	beginRegions() bool
	// addRegions takes the regions of a from from on.
	addRegions(a probes, from int) error
}

// hits is some overlaps between a sample's regions and the reference's rows.
type hits struct {
	interval.Pairs
	// groups has the group of each one's row.
	groups []int32
	// matcher has the bases that each shares. It is nil if neither a rule nor the measure needs them.
	matcher *matcher
}

// rowGroups numbers the rows of the reference for which a visit keeps a count and a measure. In a dense result a row's group is
// the row itself. In a sparse one a row gets the next group when it is first hit, so a visit costs nothing for the other rows.
type rowGroups struct {
	sparse bool
	len    int
	// ofRow has each row's group plus 1, or 0 if it has none. rows has each group's row.
	ofRow, rows []int32
	scratch     []int32
}

// rowGroupBytes is what a sparse [rowGroups] takes for each row.
const rowGroupBytes = 8

func (g *rowGroups) start(rows int) {
	if !g.sparse {
		g.len = rows
		return
	}
	for _, row := range g.rows {
		g.ofRow[row] = 0
	}
	g.len, g.rows = 0, g.rows[:0]
	if len(g.ofRow) < rows {
		g.ofRow = make([]int32, rows)
	}
}

// of returns the group of each of some rows, lent until the next call.
func (g *rowGroups) of(rows []int32) []int32 {
	if !g.sparse {
		return rows
	}
	g.scratch = reuse.Resized(g.scratch, len(rows))
	for i, row := range rows {
		g.scratch[i] = g.ofOne(row)
	}
	return g.scratch
}

func (g *rowGroups) ofOne(row int32) int32 {
	if !g.sparse {
		return row
	}
	if g.ofRow[row] == 0 {
		g.rows = append(g.rows, row)
		g.len++
		g.ofRow[row] = int32(g.len)
	}
	return g.ofRow[row] - 1
}

// mapper is the visitor of a mapping. It has two ways to take a sample's regions.
//
// Whole regions go to an [interval.Counter] and a [regionGauge]. That costs a step for each region and for each row of the
// reference, however they pile up. Pairs cost a step for each overlap. They are what a rule judges, what a sparse result
// needs, and the fastest way to an aggregate while overlaps are few. So a visit may begin with pairs, and change to whole
// regions when they prove to pile up.
type mapper struct {
	run         *exec.Run
	countColumn int
	// counts is false if nobody reads more than the reference's columns. With countsPieces it counts what blocks share, not regions.
	counts, countsPieces bool
	// gauge is nil if nobody reads the measure. The other two are the same, or nil if it is not of that kind.
	gauge     gauge
	byPairs   pairGauge
	byRegions regionGauge

	ref *loaded
	// from is the first row to give.
	from   int
	groups rowGroups
	// pairing says how regions are taken now, and mayStop whether that may yet change.
	pairing, mayStop bool
	// excess is the pairs so far beyond the first [shallow] of each region.
	excess     int
	hits       hits
	pairCounts []int64
	counter    interval.Counter

	placer          placer
	hitRows         []int32
	all, some, view chunk.Batch
}

// A region is shallow if it overlaps at most so many rows. None can be deeper on a chromosome that shares its pile, so
// the place where a visit stops pairing, and with it the rounding of a sum, does not depend on how piles are shared.
const shallow = longRun

// excessPerRow is about how many pairs cost as much as each row of the reference does once a visit has stopped pairing.
const excessPerRow = 64

func (m *mapper) setGauge(g gauge) {
	m.gauge = g
	m.byPairs, _ = g.(pairGauge)
	m.byRegions, _ = g.(regionGauge)
}

// startsWithPairs reports whether each visit begins by forming pairs.
func (m *mapper) startsWithPairs() bool {
	return m.groups.sparse || m.hits.matcher != nil || m.byPairs != nil
}

func (m *mapper) begin(sid int64, ref *loaded, from int) {
	m.ref, m.from, m.all.Len = ref, ref.rows[from], ref.cells.Len
	copy(m.all.Cols, ref.cells.Cols)
	m.all.Cols[region.Sid] = constant(sid)
	if !m.counts {
		return
	}
	m.groups.start(ref.cells.Len)
	m.pairing, m.mayStop, m.excess, m.pairCounts = m.startsWithPairs(), m.hits.matcher == nil, 0, m.pairCounts[:0]
	if !m.pairing {
		m.counter.Start(ref.Set)
	}
	if m.gauge != nil {
		m.gauge.begin(ref, &m.groups)
	}
}

func (m *mapper) add(a probes, _ exec.Emit) (err error) {
	if !m.counts {
		return nil
	}
	a.onLine = m.placer.place(&m.ref.layout, a, 0)
	from, end := 0, len(a.Lefts)
	for m.pairing && from < end && err == nil {
		from, err = m.addPairs(a, from)
	}
	if m.pairing || err != nil {
		return err
	}
	m.counter.Add(a.onLine.Slice(from, end))
	if m.byRegions == nil {
		return nil
	}
	return m.byRegions.addRegions(a, from)
}

// addPairs takes about a batch of pairs, of the regions from from on. It returns the first region not dealt with.
func (m *mapper) addPairs(a probes, from int) (next int, err error) {
	h := &m.hits
	h.Reset()
	next = m.ref.PairOverlapping(&h.Pairs, a.onLine, from)
	if pick, found := m.findPileUp(); found && m.stopPairing() {
		kept, _ := slices.BinarySearch(h.Picks, pick)
		next, h.Picks, h.Rows = int(pick), h.Picks[:kept], h.Rows[:kept]
	}
	if h.matcher != nil {
		err = h.matcher.sift(a, m.ref, &h.Pairs, 0)
	} else {
		err = m.run.Advance(len(h.Rows))
	}
	if err != nil {
		return next, err
	}
	h.groups = m.groups.of(h.Rows)
	counts := m.countsOfGroups()
	for k, group := range h.groups {
		if m.countsPieces {
			counts[group] += int64(len(h.matcher.piecesOf(k)))
		} else {
			counts[group]++
		}
	}
	if m.byPairs != nil {
		err = m.byPairs.addPairs(a, h)
	}
	return next, err
}

// countsOfGroups returns the pairs that each group has had.
func (m *mapper) countsOfGroups() []int64 {
	m.pairCounts = append(m.pairCounts, make([]int64, m.groups.len-len(m.pairCounts))...)
	return m.pairCounts
}

// findPileUp returns the region among the hits with which pairs have come to cost more than whole regions would.
func (m *mapper) findPileUp() (pick int32, found bool) {
	picks := m.hits.Picks
	if !m.mayStop || len(picks) <= shallow {
		return 0, false
	}
	for k, pick := range picks[shallow:] {
		if pick == picks[k] {
			m.excess++
			if m.excess > excessPerRow*m.ref.cells.Len {
				return pick, true
			}
		}
	}
	return 0, false
}

// stopPairing changes to whole regions for the rest of the visit, and reports whether the measure allows that.
func (m *mapper) stopPairing() bool {
	m.mayStop = false
	if m.gauge != nil && (m.byRegions == nil || !m.byRegions.beginRegions()) {
		return false
	}
	m.pairing = false
	m.counter.Start(m.ref.Set)
	for row := range int32(m.ref.cells.Len) { // Any of them may now be hit.
		m.groups.ofOne(row)
	}
	return true
}

func (m *mapper) end(to int, emit exec.Emit) error {
	if m.groups.sparse && m.groups.len == 0 {
		return nil
	}
	if m.counts {
		counts := m.finishCounts()
		m.all.Cols[m.countColumn] = integers(counts)
		if m.gauge != nil {
			if err := m.gauge.end(counts, m.all.Cols[m.countColumn+1:]); err != nil {
				return err
			}
		}
	}
	if m.groups.sparse {
		return m.emitHitRows(emit)
	}
	m.some.View(&m.all, m.from, m.ref.rows[to])
	return exec.EmitAll(&m.some, &m.view, emit)
}

func (m *mapper) finishCounts() []int64 {
	if !m.startsWithPairs() {
		return m.counter.Finish()
	}
	counts := m.countsOfGroups()
	if !m.pairing {
		for row, count := range m.counter.Finish() {
			counts[m.groups.ofOne(int32(row))] += count
		}
	}
	return counts
}

// emitHitRows gives the rows whose count is not 0. The reference's columns are by row, and the others by group.
func (m *mapper) emitHitRows(emit exec.Emit) error {
	m.hitRows = m.hitRows[:0]
	for group, row := range m.groups.rows {
		if m.pairCounts[group] > 0 {
			m.hitRows = append(m.hitRows, row)
		}
	}
	slices.Sort(m.hitRows)
	m.some.Cols = reuse.Resized(m.some.Cols, len(m.all.Cols))
	for rows := range slices.Chunk(m.hitRows, chunk.BatchSize) {
		indexes := rows
		for c := range m.all.Cols {
			if c == m.countColumn {
				indexes = m.groups.of(rows)
			}
			m.some.Cols[c].Gather(&m.all.Cols[c], indexes)
		}
		m.some.Len = len(rows)
		if err := emit(&m.some); err != nil {
			return err
		}
	}
	return nil
}
