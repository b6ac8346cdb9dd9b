package bbi

import (
	"bytes"
	"runtime"

	"github.com/klauspost/compress/zlib"
	"golang.org/x/sync/errgroup"
)

// blockWriter appends to a file the blocks of one part, which is the data or a zoom level, and
// then their index. It gathers a few blocks at a time, and compresses them on all cores.
type blockWriter struct {
	storage Storage
	// end is where the next byte goes, and largest the size of the largest block before compression.
	end     uint64
	largest int
	// index has the part's blocks that have been written.
	index []indexLeaf

	// The first waiting of gathered are still to be written. The others lend their memory.
	gathered    [32]gatheredBlock
	waiting     int
	compressors []*zlib.Writer
}

type gatheredBlock struct {
	span       span
	plain      []byte
	compressed bytes.Buffer
}

// add takes a copy of a block.
func (w *blockWriter) add(covered span, plain []byte) error {
	block := &w.gathered[w.waiting]
	block.span, block.plain = covered, append(block.plain[:0], plain...)
	w.waiting, w.largest = w.waiting+1, max(w.largest, len(plain))
	if w.waiting < len(w.gathered) {
		return nil
	}
	return w.flush()
}

func (w *blockWriter) flush() error {
	blocks := w.gathered[:w.waiting]
	w.waiting = 0
	if err := w.compress(blocks); err != nil {
		return err
	}
	for i := range blocks {
		stored := blocks[i].compressed.Bytes()
		w.index = append(w.index, indexLeaf{Span: blocks[i].span, Offset: w.end, Size: uint64(len(stored))})
		if err := w.write(stored); err != nil {
			return err
		}
	}
	return nil
}

func (w *blockWriter) compress(blocks []gatheredBlock) error {
	for len(w.compressors) < min(runtime.GOMAXPROCS(0), len(blocks)) {
		w.compressors = append(w.compressors, zlib.NewWriter(nil))
	}
	var workers errgroup.Group
	for first, compressor := range w.compressors {
		workers.Go(func() error {
			for i := first; i < len(blocks); i += len(w.compressors) {
				blocks[i].compressed.Reset()
				compressor.Reset(&blocks[i].compressed)
				if _, err := compressor.Write(blocks[i].plain); err != nil {
					return err
				}
				if err := compressor.Close(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return workers.Wait()
}

func (w *blockWriter) write(data []byte) error {
	_, err := w.storage.WriteAt(data, int64(w.end))
	w.end += uint64(len(data))
	return err
}

// finishPart writes the index of the blocks since its last call. It returns them, and the index's offset.
func (w *blockWriter) finishPart() (blocks []indexLeaf, offset uint64, err error) {
	if err := w.flush(); err != nil {
		return nil, 0, err
	}
	blocks, offset, w.index = w.index, w.end, nil
	return blocks, offset, w.write(appendIndex(nil, offset, blocks))
}
