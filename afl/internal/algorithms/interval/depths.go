package interval

import (
	"math"
	"slices"
)

// Memory that a [Depths] takes: for each row of its set, and for each change of depth that lies ahead.
const (
	DepthsRowBytes    = 16
	depthsChangeBytes = 16
)

// Depths follows how deeply each row of a set is covered, where each row has pieces of its own: not every region that
// overlaps a row need count for it, or with all its bases. It sweeps the line once, and keeps only the changes of depth
// that lie ahead of the sweep. It belongs to one goroutine.
type Depths struct {
	// Give is called for each run of equal depth, from left to right within each row. Neighbouring runs may be equally deep.
	Give func(row int32, left, right, depth int64)

	set  *Set
	rows []rowDepth
	// ahead is a binary heap, with the lowest position first.
	ahead []depthChange
}

// rowDepth is a row's depth since a position, before which all its runs have been given.
type rowDepth struct{ since, depth int64 }

type depthChange struct {
	position int64
	row, by  int32
}

// Start begins with nothing covered.
func (d *Depths) Start(s *Set) {
	d.set, d.ahead, d.rows = s, d.ahead[:0], slices.Grow(d.rows[:0], len(s.Lefts))
	for _, left := range s.Lefts {
		d.rows = append(d.rows, rowDepth{since: left})
	}
}

// Add covers a row once more from left to right, which must lie within it. Neither this piece
// nor any later one, of any row, may start before the position now.
func (d *Depths) Add(now int64, row int32, left, right int64) {
	if left == right {
		return
	}
	d.passUpTo(now)
	if start := (depthChange{left, row, +1}); left <= max(now, d.set.Lefts[row]) {
		d.apply(start)
	} else {
		d.push(start)
	}
	if right < d.set.Rights[row] {
		d.push(depthChange{right, row, -1})
	}
}

// Finish gives the remaining runs of the rows from from to to-1. No other row may have had a piece.
func (d *Depths) Finish(from, to int) {
	d.passUpTo(math.MaxInt64)
	for row := from; row < to; row++ {
		d.apply(depthChange{position: d.set.Rights[row], row: int32(row)})
	}
}

// BytesAhead returns the memory that the changes ahead of the sweep take.
func (d *Depths) BytesAhead() int { return cap(d.ahead) * depthsChangeBytes }

func (d *Depths) passUpTo(position int64) {
	for len(d.ahead) > 0 && d.ahead[0].position <= position {
		d.apply(d.pop())
	}
}

func (d *Depths) apply(c depthChange) {
	r := &d.rows[c.row]
	if c.position > r.since {
		d.Give(c.row, r.since, c.position, r.depth)
		r.since = c.position
	}
	r.depth += int64(c.by)
}

// The heap is written out, since container/heap would allocate for each change.

func (d *Depths) push(c depthChange) {
	d.ahead = append(d.ahead, c)
	i := len(d.ahead) - 1
	for ; i > 0 && d.ahead[(i-1)/2].position > c.position; i = (i - 1) / 2 {
		d.ahead[i] = d.ahead[(i-1)/2]
	}
	d.ahead[i] = c
}

func (d *Depths) pop() depthChange {
	heap, n := d.ahead, len(d.ahead)-1
	lowest, last, i := heap[0], heap[n], 0
	for child := 1; child < n; i, child = child, 2*child+1 {
		if heap[child+1].position < heap[child].position {
			child++
		}
		if last.position <= heap[child].position {
			break
		}
		heap[i] = heap[child]
	}
	heap[i], d.ahead = last, heap[:n]
	return lowest
}
