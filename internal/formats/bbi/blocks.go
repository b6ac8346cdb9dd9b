package bbi

import "encoding/binary"

// Block is where some intervals or entries are stored.
type Block struct{ Offset, Size uint64 }

// Blocks lists a file's blocks in the order in which they are stored.
type Blocks struct {
	file  *File
	index indexHeader
	walk  *treeWalk
	// count is the number of blocks so far, and end is where the last of them ends.
	count, end uint64
	hasGaps    bool
}

const indexPart = "the index"

// Blocks starts to walk the index.
func (f *File) Blocks() (*Blocks, error) {
	b, offset := &Blocks{file: f, end: f.header.Data}, f.header.Index
	if offset == 0 { // libBigWig writes no index if there are no intervals
		var sections uint64
		if err := f.readFixed(&sections, f.header.Data, "the data"); err != nil || sections == 0 {
			return b, err
		}
	}
	if err := f.readFixed(&b.index, offset, indexPart); err != nil {
		return nil, err
	}
	if b.index.Magic != indexMagic {
		return nil, damagedAt(offset, "the index is not where the header says")
	}
	b.walk = f.walkTree(offset+uint64(binary.Size(b.index)), indexLeafBytes, indexBranchBytes, indexPart)
	return b, nil
}

// Next returns a block, or false after the last. No two blocks share a byte, so the work of
// decoding them all is bounded by the file's size.
func (b *Blocks) Next() (Block, bool, error) {
	if b.walk == nil {
		return Block{}, false, nil
	}
	item, at, err := b.walk.next()
	if err != nil {
		return Block{}, false, err
	}
	if item == nil {
		return Block{}, false, b.checkComplete()
	}
	f, place := b.file, item[binary.Size(span{}):]
	block := Block{Offset: f.order.Uint64(place), Size: f.order.Uint64(place[8:])}
	switch {
	case block.Offset < b.end || block.Size == 0:
		return Block{}, false, damagedAt(at, "the index lists a block that is empty, or does not come after the one before")
	case block.Offset > f.size || block.Size > f.size-block.Offset:
		return Block{}, false, damagedAt(at, "the index lists a block past the file's end")
	case block.Size > maxBlockBytes:
		return Block{}, false, errorAt(block.Offset, "a block has %d bytes; the limit is %d MiB", block.Size, maxBlockBytes>>20)
	}
	if gap := block.Offset - b.end; gap > dataCountBytes || gap > 0 && b.count > 0 {
		b.hasGaps = true
	}
	b.count, b.end = b.count+1, block.Offset+block.Size
	return block, true, nil
}

// checkComplete notices an index that has lost blocks, for it has no checksum. Writers differ in what
// the index counts, and may leave room between blocks, so either sign that nothing is missing will do.
func (b *Blocks) checkComplete() error {
	h := &b.file.header
	fillsData := !b.hasGaps && (b.end == h.Index || b.end == h.ChromosomeTree || b.end == b.index.DataEnd)
	if fillsData || b.count == b.index.Blocks {
		return nil
	}
	return damagedAt(h.Index, "the index lists %d blocks, and announces %d", b.count, b.index.Blocks)
}

// DecodedSize bounds the bytes of a block once it is decompressed.
func (f *File) DecodedSize(block Block) int {
	if f.header.LargestBlock == 0 {
		return int(block.Size)
	}
	return int(min(f.header.LargestBlock, maxBlockBytes))
}
