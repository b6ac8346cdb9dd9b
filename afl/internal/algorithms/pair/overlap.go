package pair

import (
	"math"
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

// Overlap is the condition that each side's range starts before the other's ends. Nothing
// is assumed of a range, which may be empty or end before it starts. One with a null meets none.
// A join with an overlap needs a key too, if only a constant one.
type Overlap struct{ Left, Right Range }

// Range is two columns of one side, whose values compare as int64s. They may be the same column.
type Range struct {
	Start, End int
	// Closed means that the other side's range may also start at the very end of this one.
	Closed bool
}

func (o *Overlap) swapped() *Overlap {
	if o == nil {
		return nil
	}
	return &Overlap{Left: o.Right, Right: o.Left}
}

// rangeIndex finds, among right cells that are sorted by the starts of their ranges, those that end late enough.
type rangeIndex struct {
	starts, ends *chunk.Vector
	// latest has the ends as its first level. Each further level has the greatest of every fanOut values of the one before.
	latest [][]int64
}

const fanOut = 16

// index returns the index of some right cells, which it borrows. It is nil if the join has no overlap.
func (o *Overlap) index(cells *chunk.Batch) *rangeIndex {
	if o == nil || cells.Len == 0 {
		return nil
	}
	x := &rangeIndex{starts: cells.Cols[o.Right.Start].Flat(cells.Len, new(chunk.Vector)), ends: cells.Cols[o.Right.End].Flat(cells.Len, new(chunk.Vector))}
	x.latest = [][]int64{x.ends.Ints[:cells.Len]}
	for level := x.latest[0]; len(level) > fanOut; level = x.latest[len(x.latest)-1] {
		above := make([]int64, 0, len(level)/fanOut+1)
		for some := range slices.Chunk(level, fanOut) {
			above = append(above, slices.Max(some))
		}
		x.latest = append(x.latest, above)
	}
	return x
}

// next returns the first cell from i on whose end is at least the given one, or else the number of cells.
func (x *rangeIndex) next(i int, leastEnd int64) int {
	for level := 0; ; {
		switch values := x.latest[level]; {
		case i >= len(values):
			return len(x.latest[0])
		case values[i] < leastEnd:
			i++
			for ; i%fanOut == 0 && level+1 < len(x.latest); level++ {
				i /= fanOut
			}
		case level == 0:
			return i
		default:
			level, i = level-1, i*fanOut
		}
	}
}

// search is one worker's place in an index. The left's ranges mostly come in order, and then each search goes on from the last.
type search struct {
	*rangeIndex
	// The latest search began at from and asked for leastEnd. It found first, or nothing before that.
	from, first int
	leastEnd    int64
}

// searchIn tells p the index of its right batch.
func (p *pairs) searchIn(x *rangeIndex) {
	if x != nil {
		p.judge.search = search{rangeIndex: x, from: -1}
	}
}

// proposeOverlapping adds those of right cells from to to-1 whose ranges meet that of left cell i.
func (p *pairs) proposeOverlapping(i, from, to int) error {
	leastEnd, lastStart, ok := p.job.overlap.reach(p.left, i)
	if !ok {
		return nil
	}
	s := &p.judge.search
	if from != s.from || leastEnd < s.leastEnd {
		s.from, s.first = from, from
	}
	s.first, s.leastEnd = s.next(s.first, leastEnd), leastEnd
	for j := s.first; j < to; j = s.next(j+1, leastEnd) {
		if s.starts.IsNull(j) || s.ends.IsNull(j) {
			continue
		}
		if s.starts.Ints[j] > lastStart {
			break
		}
		p.fromLeft, p.fromRight = append(p.fromLeft, int32(i)), append(p.fromRight, int32(j))
		if len(p.fromLeft) >= chunk.BatchSize {
			if err := p.flush(); err != nil || p.needsNoMore(i) {
				return err
			}
		}
		if p.job.keeps != Pairs && p.job.residual == nil {
			break
		}
	}
	return nil
}

// reach returns how early a right range may end, and how late it may start, to meet that of left cell i. It fails if none can.
func (o *Overlap) reach(left *chunk.Batch, i int) (leastEnd, lastStart int64, ok bool) {
	starts, ends := &left.Cols[o.Left.Start], &left.Cols[o.Left.End]
	leastEnd, lastStart, ok = starts.Int(i), ends.Int(i), !starts.IsNull(i) && !ends.IsNull(i)
	if !o.Right.Closed {
		leastEnd, ok = leastEnd+1, ok && leastEnd < math.MaxInt64
	}
	if !o.Left.Closed {
		lastStart, ok = lastStart-1, ok && lastStart > math.MinInt64
	}
	return leastEnd, lastStart, ok
}

// extent takes in the ranges of some cells.
type extent struct{ start, end int64 }

func (r Range) extentOf(cells *chunk.Batch) (e extent) {
	e.start, _ = kernel.MinMaxInts(cells.Cols[r.Start].Ints)
	_, e.end = kernel.MinMaxInts(cells.Cols[r.End].Ints)
	return e
}

func (o *Overlap) rightExtent(cells *chunk.Batch) extent {
	if o == nil {
		return extent{}
	}
	return o.Right.extentOf(cells)
}

// pagesNear returns the pages of right cells that may have partners for some left cells, given the extent of each page.
func (o *Overlap) pagesNear(left *chunk.Batch, pages []exec.Page, extents []extent) (near []exec.Page) {
	if o == nil {
		return pages
	}
	ours := o.Left.extentOf(left)
	for i, theirs := range extents {
		if ours.start <= theirs.end && theirs.start <= ours.end {
			near = append(near, pages[i])
		}
	}
	return near
}
