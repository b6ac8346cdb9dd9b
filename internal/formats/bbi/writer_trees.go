package bbi

import (
	"encoding/binary"
	"maps"
	"slices"
)

// maxFanout is the most items in a node of either tree.
const maxFanout = 256

// treeShape lays out a tree over a list of items, level by level from the root down. Every node is
// padded to the fanout, so the place of a child follows from its number.
type treeShape struct {
	items, fanout          int
	leafBytes, branchBytes int
	appendLeaf             func(dst []byte, item int) []byte
	// appendKey appends what a branch says of the items from first up to end, less the child's offset.
	appendKey func(dst []byte, first, end int) []byte
}

func fanoutFor(items int) int { return min(max(items, 1), maxFanout) }

// append appends the nodes. The first of them will lie at the given offset of the file.
func (t treeShape) append(dst []byte, offset uint64) []byte {
	perItem := 1 // how many of the list's items lie under one item of the current level
	for perItem*t.fanout < t.items {
		perItem *= t.fanout
	}
	for ; perItem > 1; perItem /= t.fanout {
		perNode := perItem * t.fanout
		offset += uint64((t.items + perNode - 1) / perNode * t.nodeBytes(t.branchBytes))
		childBytes := t.nodeBytes(t.branchBytes)
		if perItem == t.fanout {
			childBytes = t.nodeBytes(t.leafBytes)
		}
		dst = t.appendLevel(dst, perItem, t.branchBytes, func(dst []byte, first int) []byte {
			dst = t.appendKey(dst, first, min(first+perItem, t.items))
			return binary.LittleEndian.AppendUint64(dst, offset+uint64(first/perItem*childBytes))
		})
	}
	return t.appendLevel(dst, 1, t.leafBytes, t.appendLeaf)
}

func (t treeShape) nodeBytes(itemBytes int) int { return nodeHeaderBytes + t.fanout*itemBytes }

func (t treeShape) appendLevel(dst []byte, perItem, itemBytes int, appendItem func(dst []byte, first int) []byte) []byte {
	for first := 0; first < max(t.items, 1); first += perItem * t.fanout { // an empty tree has one empty leaf
		count := min(t.fanout, (t.items-first+perItem-1)/perItem)
		head := nodeHeader{Items: uint16(count)}
		if perItem == 1 {
			head.IsLeaf = 1
		}
		dst = appendFixed(dst, head)
		for i := range count {
			dst = appendItem(dst, first+i*perItem)
		}
		dst = append(dst, make([]byte, (t.fanout-count)*itemBytes)...)
	}
	return dst
}

// appendChromosomeTree appends the tree that will lie at the given offset. Its size depends on the names alone.
func (w *writer) appendChromosomeTree(dst []byte, offset uint64) []byte {
	names, keyBytes := slices.Sorted(maps.Keys(w.byName)), 1
	for _, name := range names {
		keyBytes = max(keyBytes, len(name))
	}
	appendKey := func(dst []byte, first, _ int) []byte {
		return append(append(dst, names[first]...), make([]byte, keyBytes-len(names[first]))...)
	}
	tree := treeShape{
		items: len(names), fanout: fanoutFor(len(names)),
		leafBytes: keyBytes + chromosomeValueBytes, branchBytes: keyBytes + chromosomeValueBytes,
		appendKey: appendKey,
		appendLeaf: func(dst []byte, i int) []byte {
			return appendFixed(appendKey(dst, i, i+1), w.numbers[names[i]], w.byName[names[i]].Length)
		},
	}
	head := chromosomeTreeHeader{
		Magic: chromosomeTreeMagic, Fanout: uint32(tree.fanout), KeyBytes: uint32(keyBytes),
		ValueBytes: chromosomeValueBytes, Chromosomes: uint64(len(names)),
	}
	return tree.append(appendFixed(dst, head), offset+uint64(binary.Size(head)))
}

// appendIndex appends the index that will lie at the given offset, just after its blocks.
func appendIndex(dst []byte, offset uint64, blocks []indexLeaf) []byte {
	tree := treeShape{
		items: len(blocks), fanout: fanoutFor(len(blocks)), leafBytes: indexLeafBytes, branchBytes: indexBranchBytes,
		appendLeaf: func(dst []byte, i int) []byte { return appendFixed(dst, blocks[i]) },
		appendKey:  func(dst []byte, first, end int) []byte { return appendFixed(dst, spanOf(blocks[first:end])) },
	}
	head := indexHeader{
		Magic: indexMagic, Fanout: uint32(tree.fanout), Blocks: uint64(len(blocks)),
		Span: spanOf(blocks), DataEnd: offset, ItemsPerBlock: itemsPerBlock,
	}
	return tree.append(appendFixed(dst, head), offset+uint64(binary.Size(head)))
}

// spanOf returns what some blocks cover. They ascend by their starts, but in bigBed an earlier one may end later.
func spanOf(blocks []indexLeaf) (all span) {
	for i, block := range blocks {
		switch s := block.Span; {
		case i == 0:
			all = s
		case s.LastChromosome > all.LastChromosome || s.End > all.End:
			all.LastChromosome, all.End = s.LastChromosome, s.End
		}
	}
	return all
}
