package codec

import (
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const (
	// pageCells is the number of texts that are compressed together.
	pageCells = 8 * PieceCells
	// mostExpansion bounds the length of the texts, as a multiple of the bytes that hold them.
	mostExpansion = 256
	// leastZstdBytes is the length of texts below which compression is not worth its start.
	leastZstdBytes = 512
)

// These serve any number of goroutines. Making them fails only on a bad option.
var (
	compressor = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
	})
	decompressor = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
	})
)

// compressed is [plain] with the bytes of each page of texts in a zstd frame.
type compressed struct {
	cells, total int
	starts       textStarts
	offsets      packed
	frames       []byte

	// held is page number heldPage.
	held     []string
	heldPage int
	buffer   []byte
}

func writeZstd(e *Encoder, dst []byte, values []string) ([]byte, bool) {
	dst, total := e.appendStarts(dst, values)
	if total < leastZstdBytes {
		return dst, false
	}
	z, err := compressor()
	if err != nil {
		panic(err)
	}
	var frames, joined []byte
	offsets, done := []int64{0}, 0
	for page := range slices.Chunk(values, pageCells) {
		joined = appendJoined(joined[:0], page)
		frames = z.EncodeAll(joined, frames)
		offsets = append(offsets, int64(len(frames)))
		if done += len(joined); done >= total/8 && len(frames) > done/4*3 {
			return dst, false
		}
	}
	dst = AppendSized(appendTable(dst, offsets), frames)
	dst = AppendPadding(dst, total/mostExpansion+1-len(frames))
	return AppendCount(dst, total), true
}

func openZstd(in *Input, n int) decoder[string] {
	c := &compressed{cells: n, heldPage: -1, starts: textStarts{offsets: open(in, intEncodings, n+1)}}
	c.offsets, c.frames = readTable(in, (n+pageCells-1)/pageCells+1), in.Sized()
	padding := in.Sized()
	c.total = in.Count(mostExpansion * (len(c.frames) + len(padding)))
	return c
}

func (c *compressed) hold(page int) error {
	if page == c.heldPage {
		return nil
	}
	n := min(pageCells, c.cells-page*pageCells)
	starts, err := c.starts.of(page*pageCells, n, c.total)
	if err != nil {
		return err
	}
	from, to := c.offsets.at(page), c.offsets.at(page+1)
	if from < 0 || from > to || to > int64(len(c.frames)) {
		return Corrupt("page %d does not fit its bytes", page)
	}
	z, err := decompressor()
	if err != nil {
		panic(err)
	}
	size := int(starts[n] - starts[0])
	c.buffer = slices.Grow(c.buffer[:0], size)
	joined, err := z.DecodeAll(c.frames[from:to], c.buffer)
	if err != nil {
		return Corrupt("page %d: %v", page, err)
	}
	if len(joined) != size {
		return Corrupt("page %d has %d bytes of text, not %d", page, len(joined), size)
	}
	c.held, c.heldPage = resize(c.held, n), page
	cut(c.held, string(joined), starts)
	return nil
}

func (c *compressed) read(dst []string, from int) error {
	for len(dst) > 0 {
		if err := c.hold(from / pageCells); err != nil {
			return err
		}
		n := copy(dst, c.held[from%pageCells:])
		dst, from = dst[n:], from+n
	}
	return nil
}

func (c *compressed) gather(dst []string, cells []int32) error {
	for i, cell := range cells {
		if err := c.hold(int(cell) / pageCells); err != nil {
			return err
		}
		dst[i] = c.held[cell%pageCells]
	}
	return nil
}
