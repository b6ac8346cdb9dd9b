// Package zstd stands in for github.com/DataDog/zstd, by a replace in arrayd's go.mod.
//
// Pebble imports that package wherever there is a C compiler, which then spends half a minute on the first build.
// arrayd never has Pebble compress. So this has only what Pebble calls, done by the library that Pebble uses without cgo.
package zstd

import (
	"io"

	"github.com/klauspost/compress/zstd"
)

// Ctx compresses and decompresses single frames.
type Ctx struct{}

// NewCtx returns a Ctx.
func NewCtx() Ctx { return Ctx{} }

// CompressBound returns a size that the frame of so many bytes does not exceed.
func CompressBound(size int) int { return size + size>>8 + 64 }

// CompressLevel returns the frame of src, which is in dst's memory if it fits.
func (Ctx) CompressLevel(dst, src []byte, level int) ([]byte, error) {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(level)), zstd.WithZeroFrames(true))
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(src, dst[:0]), nil
}

// DecompressInto writes the content of a frame to dst, and returns its size.
func (Ctx) DecompressInto(dst, src []byte) (int, error) {
	decoder, err := zstd.NewReader(nil)
	if err != nil {
		return 0, err
	}
	defer decoder.Close()
	content, err := decoder.DecodeAll(src, dst[:0:len(dst)])
	if len(content) > len(dst) {
		return 0, io.ErrShortBuffer
	}
	return copy(dst, content), err
}
