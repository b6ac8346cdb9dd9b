// Package pair brings the cells of two arrays together: by their coordinates, with [Intersect]
// and [Union], or by any columns, with [Join].
package pair

import (
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/chunk"
)

// Intersect returns the coordinates that are in both of two aligned streams, in row-major
// order. Its batches have the left's columns and then the right's.
func Intersect(left, right exec.Stream, rank int) exec.Stream {
	return zipped(left, right, func() zipper { return &intersection{walk: walk{rank: rank}} })
}

// Union returns the cells of two aligned streams with the same columns, in row-major order.
// Where both have a cell, the left's wins.
func Union(left, right exec.Stream, rank int) exec.Stream {
	return zipped(left, right, func() zipper { return &union{walk: walk{rank: rank}} })
}

// zipper is what one worker does with two sorted streams, as [zip] walks them in step.
type zipper interface {
	// both consumes cells from two cursors that have some.
	both(left, right *exec.Cursor, emit exec.Emit) error
	// alone consumes the batch of one cursor when the other has ended. It reports whether
	// there is a use in going on.
	alone(c *exec.Cursor, isLeft bool, emit exec.Emit) (bool, error)
}

func zipped(left, right exec.Stream, newZipper func() zipper) exec.Stream {
	release := func() {
		left.Close()
		right.Close()
	}
	return exec.Stream{Parts: left.Parts, Release: release, NewReader: func() exec.Reader {
		readLeft, readRight, z := left.NewReader(), right.NewReader(), newZipper()
		return func(part int, emit exec.Emit) error {
			l, r := exec.NewCursor(readLeft, part), exec.NewCursor(readRight, part)
			defer l.Close()
			defer r.Close()
			return zip(l, r, z, emit)
		}
	}}
}

func zip(left, right *exec.Cursor, z zipper, emit exec.Emit) error {
	for goOn := true; goOn; {
		inLeft, err := left.More()
		if err != nil {
			return err
		}
		inRight, err := right.More()
		switch {
		case err != nil || !inLeft && !inRight:
			return err
		case inLeft && inRight:
			err = z.both(left, right, emit)
		case inLeft:
			goOn, err = z.alone(left, true, emit)
		default:
			goOn, err = z.alone(right, false, emit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// walk compares the coordinates of what is left in two cursors' batches.
type walk struct {
	rank        int
	left, right chunk.Batch
	// ours and theirs are the dimensions that can tell cells apart, written out.
	ours, theirs [][]int64
	flat         []chunk.Vector
}

// start views the cursors' cells. It returns how many of the first are known to match one
// for one, which in dense arrays is as many as both have.
func (w *walk) start(left, right *exec.Cursor) (matching int) {
	w.left.View(left.Batch, left.At, left.Batch.Len)
	w.right.View(right.Batch, right.At, right.Batch.Len)
	if w.flat == nil {
		w.flat = make([]chunk.Vector, 2*w.rank)
	}
	w.ours, w.theirs = w.ours[:0], w.theirs[:0]
	matching = min(w.left.Len, w.right.Len)
	for d := range w.rank {
		a, b := &w.left.Cols[d], &w.right.Cols[d]
		if a.Const && b.Const && a.Ints[0] == b.Ints[0] {
			continue
		}
		ours, theirs := a.Flat(w.left.Len, &w.flat[2*d]).Ints, b.Flat(w.right.Len, &w.flat[2*d+1]).Ints
		w.ours, w.theirs = append(w.ours, ours), append(w.theirs, theirs)
	}
	if len(w.ours) == 1 && isConsecutive(w.ours[0][:matching]) && isConsecutive(w.theirs[0][:matching]) && w.compare(0, 0) == 0 {
		return matching
	}
	for d := range w.ours {
		if !slices.Equal(w.ours[d][:matching], w.theirs[d][:matching]) {
			return 0
		}
	}
	return matching
}

// isConsecutive reports whether strictly rising coordinates leave no gap.
func isConsecutive(rising []int64) bool {
	return rising[len(rising)-1]-rising[0] == int64(len(rising)-1)
}

// compare orders left cell i and right cell j.
func (w *walk) compare(i, j int) int64 {
	for d, ours := range w.ours {
		if difference := ours[i] - w.theirs[d][j]; difference != 0 { // coordinates have 63 bits
			return difference
		}
	}
	return 0
}

type intersection struct {
	walk
	fromLeft, fromRight       []int32
	ourCells, theirCells, out chunk.Batch
}

func (z *intersection) both(left, right *exec.Cursor, emit exec.Emit) error {
	if n := z.start(left, right); n > 0 {
		z.left.View(&z.left, 0, n)
		z.right.View(&z.right, 0, n)
		left.At, right.At = left.At+n, right.At+n
		return emit(sideBySide(&z.out, &z.left, &z.right))
	}
	z.fromLeft, z.fromRight = z.fromLeft[:0], z.fromRight[:0]
	i, j := 0, 0
	for i < z.left.Len && j < z.right.Len {
		order := z.compare(i, j)
		if order == 0 {
			z.fromLeft, z.fromRight = append(z.fromLeft, int32(i)), append(z.fromRight, int32(j))
		}
		if order <= 0 {
			i++
		}
		if order >= 0 {
			j++
		}
	}
	left.At, right.At = left.At+i, right.At+j
	if len(z.fromLeft) == 0 {
		return nil
	}
	z.ourCells.Gather(&z.left, z.fromLeft)
	z.theirCells.Gather(&z.right, z.fromRight)
	return emit(sideBySide(&z.out, &z.ourCells, &z.theirCells))
}

func (*intersection) alone(*exec.Cursor, bool, exec.Emit) (bool, error) { return false, nil }

// sideBySide makes out a view of two batches of one length.
func sideBySide(out, left, right *chunk.Batch) *chunk.Batch {
	out.Len, out.Cols = left.Len, append(append(out.Cols[:0], left.Cols...), right.Cols...)
	return out
}

type union struct {
	walk
	picks     []int32
	pool, out chunk.Batch
}

func (z *union) both(left, right *exec.Cursor, emit exec.Emit) error {
	if n := z.start(left, right); n > 0 {
		z.left.View(&z.left, 0, n)
		left.At, right.At = left.At+n, right.At+n
		return emit(&z.left)
	}
	// A negative pick is a right cell, whose place in the pool is not known yet.
	z.picks = z.picks[:0]
	i, j := 0, 0
	for i < z.left.Len && j < z.right.Len {
		order := z.compare(i, j)
		if order <= 0 {
			z.picks = append(z.picks, int32(i))
			i++
		} else {
			z.picks = append(z.picks, ^int32(j))
		}
		if order >= 0 {
			j++
		}
	}
	left.At, right.At = left.At+i, right.At+j
	for k, pick := range z.picks {
		if pick < 0 {
			z.picks[k] = int32(i) + ^pick
		}
	}
	z.pool.Reset(len(z.left.Cols))
	z.pool.Append(&z.left, 0, i)
	z.pool.Append(&z.right, 0, j)
	z.out.Gather(&z.pool, z.picks)
	return emit(&z.out)
}

func (z *union) alone(c *exec.Cursor, _ bool, emit exec.Emit) (bool, error) {
	z.left.View(c.Batch, c.At, c.Batch.Len)
	c.At = c.Batch.Len
	return true, emit(&z.left)
}
