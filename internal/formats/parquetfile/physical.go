package parquetfile

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"

	"arrayd/array"
	"arrayd/chunk"
)

// encodings has those of values that need no dictionary.
var encodings = map[format.Encoding]encoding.Encoding{
	format.Plain:                new(plain.Encoding),
	format.RLE:                  new(rle.Encoding),
	format.DeltaBinaryPacked:    new(delta.BinaryPackedEncoding),
	format.DeltaLengthByteArray: new(delta.LengthByteArrayEncoding),
	format.DeltaByteArray:       new(delta.ByteArrayEncoding),
	format.ByteStreamSplit:      new(bytestreamsplit.Encoding),
}

// physicalType returns the type of a vector that holds Parquet's values as they are stored.
func physicalType(kind format.Type) array.Type {
	switch kind {
	case format.Boolean:
		return array.Bool
	case format.Int32:
		return array.Int32
	case format.Int64:
		return array.Int64
	case format.Float:
		return array.Float
	case format.Double:
		return array.Double
	}
	return array.Binary
}

// decodePhysical fills an empty vector with all the values that data holds, which may end in padding.
func decodePhysical(v *chunk.Vector, kind format.Type, length int, encodedAs format.Encoding, data []byte, buffers *pageBuffers) (err error) {
	e, isKnown := encodings[encodedAs]
	if !isKnown {
		return fmt.Errorf("a page has the encoding %s, which is not one of values", encodedAs)
	}
	switch kind {
	case format.Boolean:
		buffers.bytes, err = e.DecodeBoolean(buffers.bytes, data)
		v.Reset(v.Type, 8*len(buffers.bytes))
		for i := range v.Ints {
			v.Ints[i] = int64(buffers.bytes[i/8] >> (i % 8) & 1)
		}
	case format.Int32:
		buffers.indexes, err = e.DecodeInt32(buffers.indexes, data)
		v.Reset(v.Type, len(buffers.indexes))
		for i, n := range buffers.indexes {
			v.Ints[i] = int64(n)
		}
	case format.Int64:
		v.Ints, err = e.DecodeInt64(v.Ints, data)
	case format.Float:
		buffers.singles, err = e.DecodeFloat(buffers.singles, data)
		v.Reset(v.Type, len(buffers.singles))
		for i, f := range buffers.singles {
			v.Floats[i] = float64(f)
		}
	case format.Double:
		v.Floats, err = e.DecodeDouble(v.Floats, data)
	case format.Int96:
		err = decodeInt96(v, e, data)
	case format.ByteArray:
		buffers.bytes, buffers.offsets, err = e.DecodeByteArray(buffers.bytes, data, buffers.offsets)
		if err == nil {
			joined := string(buffers.bytes)
			v.Reset(v.Type, max(len(buffers.offsets)-1, 0))
			for i := range v.Texts {
				v.Texts[i] = joined[buffers.offsets[i]:buffers.offsets[i+1]]
			}
		}
	default:
		buffers.bytes, err = e.DecodeFixedLenByteArray(buffers.bytes, data, length)
		cutEvenly(v, string(buffers.bytes), length)
	}
	return err
}

// decodeInt96 gives each value as its twelve bytes, least significant first.
func decodeInt96(v *chunk.Vector, e encoding.Encoding, data []byte) error {
	values, err := e.DecodeInt96(nil, data)
	joined := make([]byte, 0, 12*len(values))
	for _, words := range values {
		for _, word := range words {
			joined = binary.LittleEndian.AppendUint32(joined, word)
		}
	}
	cutEvenly(v, string(joined), 12)
	return err
}

func cutEvenly(v *chunk.Vector, joined string, length int) {
	v.Reset(v.Type, len(joined)/length)
	for i := range v.Texts {
		v.Texts[i] = joined[i*length : (i+1)*length]
	}
}
