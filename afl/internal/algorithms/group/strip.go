package group

import (
	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

// strip folds the dense rows that lie in one row of blocks. It keeps a state for each column, so
// that a row is one vector operation, and joins columns into blocks only when it moves on.
// Any other cells go to another folder.
type strip struct {
	*Blocks
	others      folder
	mostColumns int

	// leading is the blocks' coordinates but the last, and first the coordinate of the first column.
	leading []int64
	first   int64
	columns *agg.Set

	// numbers has the block of each column from numberedFrom on, and ids the same counted from 0.
	numbers      []int64
	ids          []int32
	numberedFrom int64

	blocks    *agg.Set
	states    []chunk.Vector
	row, view chunk.Batch
}

func newStrip(n *Blocks, aggregates agg.List, allowance int, others folder) *strip {
	const cachedColumns, bytesPerState = 1 << 15, 32
	rank, width := n.Result.Rank, aggregates.Width()
	return &strip{
		Blocks: n, others: others, mostColumns: min(cachedColumns, allowance/(bytesPerState*(1+width))),
		leading: make([]int64, rank-1), columns: aggregates.NewSet(), blocks: aggregates.NewSet(),
		states: make([]chunk.Vector, width), row: chunk.Batch{Cols: make([]chunk.Vector, rank+width)},
	}
}

func (s *strip) add(b *chunk.Batch, emit exec.Emit) error {
	if !s.isDenseRow(b) {
		return s.others.add(b, emit)
	}
	start := b.Cols[len(s.leading)].Ints[0]
	if !s.fits(b, start) {
		if err := s.flush(emit); err != nil {
			return err
		}
		for d := range s.leading {
			s.leading[d] = s.blockOf(d, b.Cols[d].Ints[0])
		}
		s.first = start
	}
	column := int(start - s.first)
	s.columns.Grow(column + b.Len)
	s.columns.Add(agg.Each(column, b.Len), b.Cols)
	return nil
}

func (s *strip) isDenseRow(b *chunk.Batch) bool {
	for d := range s.leading {
		if !b.Cols[d].Const {
			return false
		}
	}
	// No two cells of a row have one coordinate.
	along := b.Cols[len(s.leading)].Ints
	return along[len(along)-1]-along[0] == int64(b.Len-1) && kernel.IsSorted(along)
}

// fits reports whether a dense row is in the strip's blocks, and would leave no gap in its columns.
func (s *strip) fits(b *chunk.Batch, start int64) bool {
	for d, block := range s.leading {
		if s.blockOf(d, b.Cols[d].Ints[0]) != block {
			return false
		}
	}
	column := start - s.first
	return 0 <= column && column <= int64(min(s.columns.Len(), s.mostColumns))
}

func (s *strip) endSpan(emit exec.Emit) error {
	if err := s.flush(emit); err != nil {
		return err
	}
	return s.others.endSpan(emit)
}

// numberBlocks sets numbers and ids for n columns. One strip mostly lies just below another, and can keep them.
func (s *strip) numberBlocks(n int) {
	if len(s.ids) == n && s.numberedFrom == s.first {
		return
	}
	last := len(s.leading)
	s.numbers, s.ids, s.numberedFrom = reuse.Resized(s.numbers, n), reuse.Resized(s.ids, n), s.first
	kernel.Iota(s.numbers, s.first)
	blocksOf(s.numbers, s.numbers, s.Result.Columns[last].Low, s.Sizes[last])
	for i, block := range s.numbers {
		s.ids[i] = int32(block - s.numbers[0])
	}
}

// flush emits a partial row for each block.
func (s *strip) flush(emit exec.Emit) error {
	n, last := s.columns.Len(), len(s.leading)
	if n == 0 {
		return nil
	}
	s.numberBlocks(n)
	s.row.Len = int(s.ids[n-1]) + 1
	s.blocks.Reset(s.row.Len)
	s.columns.States(s.states)
	s.blocks.Merge(agg.ByID(s.ids), s.states)
	s.columns.Reset(0)

	for d, block := range s.leading {
		s.row.Cols[d].SetConst(array.Value{Type: array.Int64, Int: block})
	}
	s.row.Cols[last].Reset(array.Int64, s.row.Len)
	kernel.Iota(s.row.Cols[last].Ints, s.numbers[0])
	s.blocks.States(s.row.Cols[last+1:])
	return exec.EmitAll(&s.row, &s.view, emit)
}
