package genomics

import (
	"cmp"
	"slices"
	"strings"

	"arrayd/chunk"
)

// This file gives the blocks that count under split:true.

// readDisjointBlocks returns the blocks of a cell, whose region is whole, as [blockReader.read] does. But they rise, none is
// empty, and those that overlap are fused, so that no base counts twice. A region of length 0 is its own block.
func readDisjointBlocks(reader *blockReader, cells *chunk.Batch, cell int, whole stretch) ([]stretch, error) {
	blocks, err := reader.read(cells, cell)
	if err != nil || whole.left == whole.right {
		return append(blocks[:0], whole), err
	}
	slices.SortFunc(blocks, func(a, b stretch) int { return cmp.Compare(a.left, b.left) })
	disjoint := blocks[:0]
	for _, block := range blocks {
		switch last := len(disjoint) - 1; {
		case block.left == block.right:
		case last >= 0 && block.left < disjoint[last].right:
			disjoint[last].right = max(disjoint[last].right, block.right)
		default:
			disjoint = append(disjoint, block)
		}
	}
	return disjoint, nil
}

// pileBlocks is the blocks of a pile's regions, which are read once, as it is loaded.
type pileBlocks struct {
	// Row i has all[firsts[i]:firsts[i+1]]. firsts is nil if the operand has no blocks, or they do not count.
	all    []stretch
	firsts []int
}

func (b *pileBlocks) of(row int32) []stretch { return b.all[b.firsts[row]:b.firsts[row+1]] }

func readPileBlocks(lists blockLists, pile *loaded) (b pileBlocks, err error) {
	if len(lists.columns) == 0 {
		return b, nil
	}
	b.all, b.firsts = make([]stretch, 0, mostBlocks(lists, &pile.cells)), make([]int, 1, pile.cells.Len+1)
	reader, regions := lists.newReader(), pile.regions()
	for row, left := range regions.Lefts {
		blocks, err := readDisjointBlocks(reader, &pile.cells, row, stretch{left, regions.Rights[row]})
		if err != nil {
			return b, err
		}
		b.all = append(b.all, blocks...)
		b.firsts = append(b.firsts, len(b.all))
	}
	return b, nil
}

// pileBlocksBytes bounds the memory that the [pileBlocks] of some cells take.
func pileBlocksBytes(lists blockLists, cells *chunk.Batch) int {
	const blockBytes, rowBytes = 16, 8
	if len(lists.columns) == 0 {
		return 0
	}
	return mostBlocks(lists, cells)*blockBytes + cells.Len*rowBytes
}

func mostBlocks(lists blockLists, cells *chunk.Batch) int {
	blocks := cells.Len
	for i := range cells.Len {
		blocks += strings.Count(cells.Cols[lists.columns[0]].Text(i), ",")
	}
	return blocks
}

// inBlocks returns o with each region replaced by its disjoint blocks. It is for an operator that reads only
// coordinates, since the attributes still describe the whole region.
func (o operand) inBlocks() operand {
	lists := findBlockLists(o)
	if len(lists.columns) == 0 {
		return o
	}
	find := func(a probes, i int, _ *loaded, out *found) (int, error) {
		for reader := lists.newReader(); i < len(a.Lefts) && !out.full(); i++ {
			blocks, err := readDisjointBlocks(reader, a.cells, i, stretch{a.Lefts[i], a.Rights[i]})
			if err != nil {
				return i, err
			}
			for _, block := range blocks {
				out.moved(i, block.left, block.right)
			}
		}
		return i, nil
	}
	return o.over(perRegion{label: "split into blocks", shape: o.resultShape(o.shape().Attrs()), a: o, effect: moves, reads: lists.columns, find: find})
}
