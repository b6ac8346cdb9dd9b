package pair

import (
	"sort"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/chunk"
)

// merge sorts both sides by their keys and walks them together.
func (j *joinJob) merge() (exec.Stream, error) {
	if len(j.left.keys) == 0 {
		return j.product()
	}
	sorted, err := j.run.SortTogether([]exec.Stream{j.left.cells, j.right.cells}, [][]exec.Key{j.left.order, j.right.order}, len(j.left.keys))
	if err != nil {
		return exec.Stream{}, err
	}
	return zipped(sorted[0], sorted[1], func() zipper { return &merger{job: j, out: j.newPairs()} }), nil
}

// product pairs each batch of the left with all of a right that did not fit in memory.
func (j *joinJob) product() (exec.Stream, error) {
	left, err := j.run.Spread(j.left.cells)
	right := j.right.cells.Coarsen(1)
	return left.Through(func() exec.Stage {
		out, read := j.newPairs(), right.NewReader()
		return func(in *chunk.Batch, emit exec.Emit) error {
			out.left, out.emit = in, emit
			if err := read(0, func(page *chunk.Batch) error { return out.addAll(0, in.Len, page) }); err != nil {
				return err
			}
			return out.settle(0, in.Len)
		}
	}), err
}

// addAll pairs left cells from to to-1 with all cells of right, and emits them.
func (p *pairs) addAll(from, to int, right *chunk.Batch) error {
	p.right = right
	p.searchIn(p.job.overlap.index(right))
	for i := from; i < to; i++ {
		if err := p.add(i, 0, right.Len); err != nil {
			return err
		}
	}
	return p.flush()
}

// merger is the [zipper] of a join whose sides are both sorted by their keys.
type merger struct {
	job *joinJob
	out *pairs

	// key holds a right cell of the group that is set aside.
	key, view chunk.Batch
	spool     *exec.Spool
	buffer    exec.PageBuffer
}

func (m *merger) both(left, right *exec.Cursor, emit exec.Emit) (err error) {
	out, ours, theirs := m.out, &m.job.left, &m.job.right
	out.left, out.right, out.emit = left.Batch, right.Batch, emit
	out.searchIn(m.job.overlap.index(right.Batch))
	first := left.At
	for err == nil && left.At < left.Batch.Len && right.At < right.Batch.Len {
		order := exec.Compare(left.Batch, left.At, ours.keys, right.Batch, right.At, theirs.keys)
		switch {
		case order < 0 || order == 0 && ours.matchesNothing(left.Batch, left.At):
			err = out.leftAlone(left.At)
			left.At++
		case order > 0:
			err = out.rightAlone(right.At, right.At+1)
			right.At++
		default:
			leftEnd, rightEnd := groupEnd(left, ours.keys, right.Batch, right.At, theirs.keys), groupEnd(right, theirs.keys, right.Batch, right.At, theirs.keys)
			if leftEnd == left.Batch.Len || rightEnd == right.Batch.Len {
				if err := out.settle(first, left.At); err != nil {
					return err
				}
				return m.longGroup(left, right)
			}
			for ; err == nil && left.At < leftEnd; left.At++ {
				err = out.add(left.At, right.At, rightEnd)
			}
			right.At = rightEnd
		}
	}
	if err != nil {
		return err
	}
	return out.settle(first, left.At)
}

// groupEnd returns where the cursor's cells stop being equal to cell i of b.
func groupEnd(c *exec.Cursor, keys []exec.Key, b *chunk.Batch, i int, bKeys []exec.Key) int {
	differs := func(n int) bool { return exec.Compare(c.Batch, c.At+n, keys, b, i, bKeys) != 0 }
	left, bound := c.Batch.Len-c.At, 1
	for bound < left && !differs(bound) { // most groups are short
		bound *= 2
	}
	return c.At + sort.Search(min(bound, left), differs)
}

// longGroup pairs a group that may go on past either batch. The right's share is set aside.
func (m *merger) longGroup(left, right *exec.Cursor) error {
	if m.spool == nil {
		m.spool = m.job.run.NewSpool()
	}
	defer m.spool.Close()
	m.key.Gather(right.Batch, []int32{int32(right.At)})
	var pages []exec.Page
	var extents []extent
	err := m.eachPiece(right, m.job.right.keys, func(from, to int) error {
		if m.job.firstOnly && len(pages) > 0 {
			return nil
		}
		m.view.View(right.Batch, from, to)
		page, err := m.spool.Put(&m.view, &m.buffer)
		pages, extents = append(pages, page), append(extents, m.job.overlap.rightExtent(&m.view))
		return err
	})
	if err != nil {
		return err
	}
	return m.eachPiece(left, m.job.left.keys, func(from, to int) error {
		m.out.left = left.Batch
		m.view.View(left.Batch, from, to)
		near := m.job.overlap.pagesNear(&m.view, pages, extents)
		if err := m.spool.Each(near, &m.buffer, func(page *chunk.Batch) error { return m.out.addAll(from, to, page) }); err != nil {
			return err
		}
		return m.out.settle(from, to)
	})
}

// eachPiece consumes the cursor's cells that have m.key's key, a batch's share at a time.
func (m *merger) eachPiece(c *exec.Cursor, keys []exec.Key, f func(from, to int) error) error {
	for {
		if more, err := c.More(); !more {
			return err
		}
		from, to := c.At, groupEnd(c, keys, &m.key, 0, m.job.right.keys)
		if from == to {
			return nil
		}
		c.At = to
		if err := f(from, to); err != nil {
			return err
		}
	}
}

func (m *merger) alone(c *exec.Cursor, isLeft bool, emit exec.Emit) (goOn bool, err error) {
	m.out.emit = emit
	from, to := 0, 0
	if isLeft {
		m.out.left, goOn = c.Batch, m.job.left.outer || m.job.keeps == Unmatched
		from, to = c.At, c.Batch.Len
		for ; err == nil && c.At < c.Batch.Len; c.At++ {
			err = m.out.leftAlone(c.At)
		}
	} else {
		m.out.right, goOn = c.Batch, m.job.right.outer
		err = m.out.rightAlone(c.At, c.Batch.Len)
		c.At = c.Batch.Len
	}
	if err != nil {
		return false, err
	}
	return goOn, m.out.settle(from, to)
}
