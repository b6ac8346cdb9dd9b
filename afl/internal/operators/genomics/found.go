package genomics

import (
	"slices"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/genome/region"
)

// found is the regions that a [finder] makes, and the means to turn them into batches.
type found struct {
	// Pairs has the region of A that each is made from and, if the operator pairs, a row of B.
	interval.Pairs
	// lefts and rights are each one's ends, for an operator that moves.
	lefts, rights []int64
	// made has each one's values of the columns that the finder computes, in those columns' places.
	made []chunk.Vector

	// hits is scratch for the partners of one region.
	hits interval.Pairs
	// matcher applies the operator's rule. It is nil if all overlaps count.
	matcher *matcher
	// unmatched is the cells of the batch being emitted that have no partner.
	unmatched []int

	node perRegion
	// wanted is the columns to give, apart from the landmarks, which the mover gives.
	wanted []int
	mover  *landmarkMover
	// own holds the vectors that are filled, and out those that are emitted.
	own []chunk.Vector
	out chunk.Batch
}

func (n perRegion) newFound(columns plan.ColumnSet, numbered bool) *found {
	f := &found{node: n, mover: n.landmarks.newMover(n.shape, columns), own: make([]chunk.Vector, len(columns))}
	f.wanted = plan.Except(columns.List(), f.mover.columns())
	f.Rising, f.out.Cols = numbered, make([]chunk.Vector, len(columns))
	f.made = make([]chunk.Vector, len(columns))
	f.forgetMade()
	return f
}

func (f *found) forgetMade() {
	for _, c := range f.node.makes {
		f.made[c].Reset(f.node.shape.Columns[c].Type, 0)
	}
}

// full reports whether it is time to emit.
func (f *found) full() bool { return len(f.Picks) >= chunk.BatchSize }

// overlapping returns the rows of B that overlap region i of A, lent until the next call.
func (f *found) overlapping(a probes, i int, b *loaded) []int32 {
	return b.Overlapping(&f.hits, a.onLine, i)
}

// moved adds region i of A with other ends.
func (f *found) moved(i int, left, right int64) {
	f.Picks, f.lefts, f.rights = append(f.Picks, int32(i)), append(f.lefts, left), append(f.rights, right)
}

// flush emits the regions and forgets them.
func (f *found) flush(a probes, b *loaded, emit exec.Emit) (err error) {
	const most = 2 * chunk.BatchSize // a finder overshoots a little, unless one region has many partners
	for from := 0; from < len(f.Picks) && err == nil; from += most {
		to := min(from+most, len(f.Picks))
		f.noteUnmatched(from, to)
		for _, c := range f.wanted {
			f.out.Cols[c] = f.column(c, a, b, from, to)
		}
		f.out.Len = to - from
		if f.node.effect == moves {
			err = f.mover.move(&f.out, a.cells, f.Picks[from:to], f.lefts[from:to], f.rights[from:to])
		}
		if err == nil {
			err = emit(&f.out)
		}
	}
	f.Reset()
	f.forgetMade()
	f.lefts, f.rights = f.lefts[:0], f.rights[:0]
	return err
}

func (f *found) column(c int, a probes, b *loaded, from, to int) chunk.Vector {
	v := &f.own[c]
	switch {
	case slices.Contains(f.node.makes, c):
		return f.made[c].Slice(from, to)
	case c == region.Left && f.node.effect == moves:
		return integers(f.lefts[from:to])
	case c == region.Right && f.node.effect == moves:
		return integers(f.rights[from:to])
	case c < len(a.cells.Cols):
		v.Gather(&a.cells.Cols[c], f.Picks[from:to])
	case b.cells.Len == 0:
		v.SetConst(array.Value{Type: f.node.shape.Columns[c].Type, Null: 1})
	default:
		f.partnerColumn(v, f.node.partnerSource(c), a, b, from, to)
	}
	return *v
}

// noteUnmatched lists the pairs that have no row, and lends them the first, so that columns
// can be gathered without a test for each.
func (f *found) noteUnmatched(from, to int) {
	f.unmatched = f.unmatched[:0]
	for i := from; f.node.optional && i < to; i++ {
		if f.Rows[i] == interval.NoRow {
			f.Rows[i], f.unmatched = 0, append(f.unmatched, i-from)
		}
	}
}

// partnerColumn fills v with a column of B, or with the distance.
func (f *found) partnerColumn(v *chunk.Vector, source int, a probes, b *loaded, from, to int) {
	if source == distanceSource {
		v.Reset(array.Int64, to-from)
		interval.Distances(v.Ints, a.Regions, b.regions(), f.Picks[from:to], f.Rows[from:to])
		f.node.orientation.Sign(v.Ints, a.Regions, b.regions(), f.Picks[from:to], f.Rows[from:to])
	} else {
		v.Gather(&b.cells.Cols[source], f.Rows[from:to])
	}
	for _, i := range f.unmatched {
		v.SetNull(i, 0)
	}
}
