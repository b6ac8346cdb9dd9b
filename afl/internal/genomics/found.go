package genomics

import (
	"slices"

	"arrayd/afl/internal/exec"
	"arrayd/afl/internal/genomics/interval"
	"arrayd/afl/internal/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/region"
)

// noPartner is the row of B for a region of A that stays unmatched.
const noPartner = -1

// pairList is regions of A, by their place in a batch, each with a row of B.
type pairList struct{ picks, rows []int32 }

// paired notes that the rows appended since the last call go with region i of A.
func (p *pairList) paired(i int) {
	for len(p.picks) < len(p.rows) {
		p.picks = append(p.picks, int32(i))
	}
}

// pairOverlapping adds about a batch of pairs: A's regions from i on, each with the rows that
// overlap it once it is widened. It returns the first region that it has not dealt with.
func (p *pairList) pairOverlapping(a interval.Regions, i int, b *loaded, widening int64) int {
	for ; i < len(a.Lefts) && len(p.rows) < chunk.BatchSize; i++ {
		p.rows = b.AppendOverlapping(p.rows, a.Lefts[i]-widening, a.Rights[i]+widening, a.Strands[i])
		p.paired(i)
	}
	return i
}

func (p *pairList) reset() { p.picks, p.rows = p.picks[:0], p.rows[:0] }

// found is the regions that a [finder] makes, and the means to turn them into batches.
type found struct {
	// pairList has no rows unless the operator pairs.
	pairList
	// lefts and rights are each one's ends, for an operator that moves.
	lefts, rights []int64

	// hits is scratch, and examined counts what has passed through it.
	hits     []int32
	examined int

	node perRegion
	// wanted is the columns to give.
	wanted []int
	// own holds the vectors that are filled, and out those that are emitted.
	own []chunk.Vector
	out chunk.Batch
}

func (n perRegion) newFound(columns plan.ColumnSet) *found {
	return &found{node: n, wanted: columns.List(), own: make([]chunk.Vector, len(columns)), out: chunk.Batch{Cols: make([]chunk.Vector, len(columns))}}
}

// full reports whether it is time to emit, or at least to see if the query goes on.
func (f *found) full() bool { return len(f.picks) >= chunk.BatchSize || f.examined >= 1<<20 }

// overlapping returns the rows of B that overlap region i of A, lent until the next call.
func (f *found) overlapping(a probes, i int, b *loaded) []int32 {
	f.hits = b.AppendOverlapping(f.hits[:0], a.Lefts[i], a.Rights[i], a.Strands[i])
	f.examined += len(f.hits)
	return f.hits
}

// moved adds region i of A with other ends.
func (f *found) moved(i int, left, right int64) {
	f.picks, f.lefts, f.rights = append(f.picks, int32(i)), append(f.lefts, left), append(f.rights, right)
}

// flush emits the regions and forgets them.
func (f *found) flush(a probes, b *loaded, emit exec.Emit) (err error) {
	const most = 2 * chunk.BatchSize // a finder overshoots a little, unless one region has many partners
	for from := 0; from < len(f.picks) && err == nil; from += most {
		to := min(from+most, len(f.picks))
		for _, c := range f.wanted {
			f.out.Cols[c] = f.column(c, a, b, from, to)
		}
		f.out.Len = to - from
		err = emit(&f.out)
	}
	f.reset()
	f.lefts, f.rights, f.examined = f.lefts[:0], f.rights[:0], 0
	return err
}

func (f *found) column(c int, a probes, b *loaded, from, to int) chunk.Vector {
	v := &f.own[c]
	switch {
	case c == region.Left && f.node.effect == moves:
		return integers(f.lefts[from:to])
	case c == region.Right && f.node.effect == moves:
		return integers(f.rights[from:to])
	case c < len(a.cells.Cols):
		v.Gather(&a.cells.Cols[c], f.picks[from:to])
	case b.cells.Len == 0:
		v.SetConst(array.Value{Type: f.node.shape.Columns[c].Type, Null: 1})
	default:
		f.partnerColumn(v, f.node.partnerSource(c), a, b, from, to)
	}
	return *v
}

// partnerColumn fills v with a column of B, or with the distance.
func (f *found) partnerColumn(v *chunk.Vector, source int, a probes, b *loaded, from, to int) {
	rows := f.rows[from:to]
	unmatched := f.node.shape.Columns[len(f.own)-1].Nullable && slices.Contains(rows, noPartner)
	if unmatched {
		f.hits = resized(f.hits, len(rows))
		for i, row := range rows {
			f.hits[i] = max(row, 0)
		}
		rows = f.hits
	}
	if source == distanceSource {
		v.Reset(array.Int64, len(rows))
		for i, pick := range f.picks[from:to] {
			v.Ints[i] = interval.Distance(a.Lefts[pick], a.Rights[pick], b.Lefts[rows[i]], b.Rights[rows[i]])
		}
	} else {
		v.Gather(&b.cells.Cols[source], rows)
	}
	for i := 0; unmatched && i < len(rows); i++ {
		if f.rows[from+i] == noPartner {
			v.SetNull(i, 0)
		}
	}
}
