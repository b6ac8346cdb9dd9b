package alignment

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"arrayd/internal/formats/inflate"
)

// BGZF is a series of gzip members, each with its own size in its header and at most 64 KiB of data.
const (
	bgzfHeaderBytes  = 18
	bgzfTrailerBytes = 8
	bgzfDataBytes    = 64 << 10
)

func isBGZF(start []byte) bool {
	return len(start) >= bgzfHeaderBytes && string(start[:4]) == "\x1f\x8b\x08\x04" && string(start[12:16]) == "BC\x02\x00"
}

// bgzfReader decompresses BGZF. Since a block says how large it is before and after, one Read
// decompresses many blocks on all cores, each straight into its place in the caller's buffer.
//
// Decompressing is most of the work of reading BAM. The reader of biogo/hts is slower, and
// does not tell a file that is cut between two blocks from a whole one.
type bgzfReader struct {
	stored *bufio.Reader
	// offset is that of the next block in the file.
	offset int64
	// mayEnd means that the latest block was empty, as the marker is that ends a file.
	mayEnd bool
	// overflow has the data of a block that did not fit the caller's buffer, and unread is what remains of it.
	overflow, unread []byte
	compressed       []byte
	blocks           []bgzfBlock
	inflaters        []*inflate.Decoder
	err              error
}

type bgzfBlock struct {
	offset int64
	// The block is compressed[from:to], and data is the place for what it holds.
	from, to int
	data     []byte
	err      error
}

func (r *bgzfReader) Read(p []byte) (int, error) {
	if len(r.unread) > 0 {
		n := copy(p, r.unread)
		r.unread = r.unread[n:]
		return n, nil
	}
	if r.err != nil {
		return 0, r.err
	}
	r.gather(p)
	r.inflate()
	n := 0
	for _, block := range r.blocks {
		if block.err != nil {
			r.err = fmt.Errorf("the compressed block at byte %d is damaged: %w", block.offset, block.err)
			break
		}
		if len(block.data) > len(p)-n {
			r.unread = block.data[copy(p[n:], block.data):]
			return len(p), nil
		}
		n += len(block.data)
	}
	return n, nil
}

// gather reads blocks until they would fill p, and gives each its place. It leaves any error for when they have been read.
func (r *bgzfReader) gather(p []byte) {
	const mostBlocks = 256
	r.compressed, r.blocks = r.compressed[:0], r.blocks[:0]
	for len(p) > 0 && len(r.blocks) < mostBlocks {
		block := bgzfBlock{offset: r.offset, from: len(r.compressed)}
		var size int
		if size, r.err = r.readBlock(); r.err != nil {
			return
		}
		block.to = len(r.compressed)
		if size <= len(p) {
			block.data, p = p[:size], p[size:]
		} else {
			r.overflow = slices.Grow(r.overflow[:0], size)
			block.data, p = r.overflow[:size], nil
		}
		r.blocks = append(r.blocks, block)
	}
}

// readBlock appends the next block to compressed, and returns the size of its data.
func (r *bgzfReader) readBlock() (int, error) {
	header, err := r.stored.Peek(bgzfHeaderBytes)
	switch {
	case len(header) == 0 && errors.Is(err, io.EOF) && r.mayEnd:
		return 0, io.EOF
	case errors.Is(err, io.EOF):
		return 0, fmt.Errorf("the file is cut short at byte %d, before BAM's end marker; copy it again", r.offset+int64(len(header)))
	case err != nil:
		return 0, err
	}
	size := int(binary.LittleEndian.Uint16(header[bgzfHeaderBytes-2:])) + 1
	if !isBGZF(header) || size < bgzfHeaderBytes+bgzfTrailerBytes {
		return 0, fmt.Errorf("the file is damaged: no compressed block starts at byte %d", r.offset)
	}
	from := len(r.compressed)
	r.compressed = slices.Grow(r.compressed, size)[:from+size]
	if _, err := io.ReadFull(r.stored, r.compressed[from:]); errors.Is(err, io.ErrUnexpectedEOF) {
		return 0, fmt.Errorf("the file is cut short within the compressed block at byte %d; copy it again", r.offset)
	} else if err != nil {
		return 0, err
	}
	dataBytes := binary.LittleEndian.Uint32(r.compressed[from+size-4:])
	if dataBytes > bgzfDataBytes {
		return 0, fmt.Errorf("the compressed block at byte %d is damaged: it claims to hold %d bytes", r.offset, dataBytes)
	}
	r.offset, r.mayEnd = r.offset+int64(size), dataBytes == 0
	return int(dataBytes), nil
}

func (r *bgzfReader) inflate() {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for i := range min(runtime.GOMAXPROCS(0), len(r.blocks)) {
		if i == len(r.inflaters) {
			r.inflaters = append(r.inflaters, new(inflate.Decoder))
		}
		inflater := r.inflaters[i]
		workers.Go(func() {
			for next := taken.Add(1); next <= int64(len(r.blocks)); next = taken.Add(1) {
				block := &r.blocks[next-1]
				block.err = inflateBlock(inflater, block.data, r.compressed[block.from:block.to])
			}
		})
	}
	workers.Wait()
}

func inflateBlock(inflater *inflate.Decoder, data, block []byte) error {
	const extraSizeAt = 10 // the header ends in an extra field, which may hold more than the block's size
	from, to := extraSizeAt+2+int(binary.LittleEndian.Uint16(block[extraSizeAt:])), len(block)-bgzfTrailerBytes
	size, rest, err := inflater.Raw(data, block[min(from, to):to])
	switch {
	case err != nil && !errors.Is(err, inflate.ErrFull):
		return err
	case err != nil || size < len(data) || len(rest) > 0:
		return errors.New("its data is not of the size that it claims")
	case crc32.ChecksumIEEE(data) != binary.LittleEndian.Uint32(block[to:]):
		return errors.New("the checksum is wrong")
	}
	return nil
}
