package parquetfile

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/brotli"
	"github.com/parquet-go/parquet-go/compress/gzip"
	"github.com/parquet-go/parquet-go/compress/snappy"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var codecs = map[format.CompressionCodec]compress.Codec{
	format.Snappy: new(snappy.Codec), format.Gzip: new(gzip.Codec), format.Brotli: new(brotli.Codec), format.Zstd: new(zstd.Codec),
}

// decompress returns exactly size bytes, which may be packed itself or in buffer's memory.
func decompress(codec format.CompressionCodec, buffer *[]byte, packed []byte, size int) (plain []byte, err error) {
	switch {
	case codec == format.Uncompressed || len(packed) == 0:
		plain = packed
	case codec == format.Lz4 || codec == format.Lz4Raw:
		plain, err = decompressLZ4(packed, size, codec == format.Lz4)
	case codecs[codec] == nil:
		return nil, fmt.Errorf("the compression %s cannot be read: write the file with snappy or zstd", codec)
	default:
		plain, err = codecs[codec].Decode((*buffer)[:0], packed)
		*buffer = plain
	}
	if err != nil {
		return nil, damaged("a page cannot be decompressed: %w", err)
	}
	if len(plain) != size {
		return nil, damaged("a page has %d of the %d bytes that it declares", len(plain), size)
	}
	return plain, nil
}

// decompressLZ4 reads one LZ4 block. Under the legacy codec some writers stored that, and
// others Hadoop's framing, with nothing to tell which but whether the framing's lengths add up.
func decompressLZ4(packed []byte, size int, isLegacy bool) ([]byte, error) {
	const maxRatio = 255
	plain := make([]byte, min(size, maxRatio*len(packed)))
	if isLegacy && decompressHadoopLZ4(plain, packed) {
		return plain, nil
	}
	n, err := lz4.UncompressBlock(packed, plain)
	return plain[:n], err
}

// decompressHadoopLZ4 reports whether packed fills plain exactly. Each frame is its plain length
// and then blocks, each after its own packed length. The lengths are 4 bytes, big-endian.
func decompressHadoopLZ4(plain, packed []byte) bool {
	takeLength := func() int {
		if len(packed) < 4 {
			return math.MaxInt
		}
		length := binary.BigEndian.Uint32(packed)
		packed = packed[4:]
		return int(length)
	}
	for len(packed) > 0 {
		frameSize := takeLength()
		if frameSize > len(plain) {
			return false
		}
		for frame := plain[:frameSize]; len(frame) > 0; {
			blockSize := takeLength()
			if blockSize > len(packed) {
				return false
			}
			n, err := lz4.UncompressBlock(packed[:blockSize], frame)
			if err != nil {
				return false
			}
			frame, packed = frame[n:], packed[blockSize:]
		}
		plain = plain[frameSize:]
	}
	return len(plain) == 0
}
