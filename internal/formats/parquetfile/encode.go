package parquetfile

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/formats"
	"arrayd/internal/formats/pgtext"
)

// chunkEncoder writes the chunk of one column in one row group: a dictionary if its values repeat,
// and one page. Those two encodings are the ones that every reader knows. It holds only scratch memory.
type chunkEncoder struct {
	dictionary dictionary

	present            []int32
	values             chunk.Vector
	levels             []byte
	plain, run, packed []byte
}

// appendChunk appends the pages for v, which it may change. The offsets in m count from the first of them.
func (e *chunkEncoder) appendChunk(dst []byte, v *chunk.Vector, m *format.ColumnMetaData) (_ []byte, err error) {
	rows := formats.LengthOf(v)
	*m = format.ColumnMetaData{Type: storedType(v.Type), Codec: format.Snappy, NumValues: int64(rows), Encoding: []format.Encoding{format.Plain, format.RLE}}
	values := e.dropNulls(v)
	hasDictionary, distinct := e.dictionary.build(values), values
	if hasDictionary {
		distinct = &e.dictionary.words
	}
	toStored(distinct)
	m.Statistics = statisticsOf(distinct)
	m.Statistics.NullCount = int64(rows - formats.LengthOf(values))

	encoding := format.Plain
	if hasDictionary {
		encoding, m.Encoding = format.RLEDictionary, append(m.Encoding, format.RLEDictionary)
		e.plain = appendPlain(e.plain[:0], &e.dictionary.words)
		words := format.DictionaryPageHeader{NumValues: int32(formats.LengthOf(&e.dictionary.words)), Encoding: format.Plain}
		if dst, err = e.appendPage(dst, &format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(words)}, m); err != nil {
			return nil, err
		}
		m.DataPageOffset = int64(len(dst))
	}
	if err := e.fillDataPage(values, rows, encoding); err != nil {
		return nil, err
	}
	data := format.DataPageHeader{
		NumValues: int32(rows), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE, Statistics: m.Statistics,
	}
	return e.appendPage(dst, &format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(data)}, m)
}

// dropNulls returns the values that are not null. If there are nulls, it sets e.levels to where they were.
func (e *chunkEncoder) dropNulls(v *chunk.Vector) *chunk.Vector {
	if len(v.Nulls) == 0 {
		return v
	}
	e.present, e.levels = e.present[:0], slices.Grow(e.levels[:0], len(v.Nulls))[:len(v.Nulls)]
	for i, null := range v.Nulls {
		e.levels[i] = 1 - min(null, 1)
		if null == 0 {
			e.present = append(e.present, int32(i))
		}
	}
	e.values.Gather(v, e.present)
	e.values.Nulls = e.values.Nulls[:0]
	return &e.values
}

// toStored gives times in milliseconds, and chars and strings as valid UTF-8.
func toStored(v *chunk.Vector) {
	switch v.Type {
	case array.Datetime, array.DatetimeTZ:
		for i, seconds := range v.Ints {
			if v.Type == array.DatetimeTZ {
				seconds, _ = array.UnpackTZ(seconds)
			}
			v.Ints[i] = seconds * 1000
		}
	case array.Char:
		for i := range v.Ints {
			v.Texts = append(v.Texts, string(pgtext.Append(nil, v, i)))
		}
		v.Type, v.Ints = array.String, v.Ints[:0]
	case array.String:
		for i, text := range v.Texts {
			if pgtext.CheckString(text) != nil {
				v.Texts[i] = string(pgtext.AppendString(nil, text))
			}
		}
	}
}

// fillDataPage sets e.plain to the levels, after their length, and the values.
func (e *chunkEncoder) fillDataPage(values *chunk.Vector, rows int, encoding format.Encoding) (err error) {
	if formats.LengthOf(values) == rows {
		e.run = append(binary.AppendUvarint(e.run[:0], uint64(rows)<<1), 1) // one run of ones
	} else if e.run, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(e.run, e.levels); err != nil {
		return err
	}
	e.plain = append(binary.LittleEndian.AppendUint32(e.plain[:0], uint32(len(e.run))), e.run...)
	if encoding == format.Plain {
		e.plain = appendPlain(e.plain, values)
		return nil
	}
	e.run, err = new(rle.DictionaryEncoding).EncodeInt32(e.run, e.dictionary.indexes)
	e.plain = append(e.plain, e.run...)
	return err
}

// appendPage compresses e.plain, and appends it after its header.
func (e *chunkEncoder) appendPage(dst []byte, header *format.PageHeader, m *format.ColumnMetaData) ([]byte, error) {
	e.packed = s2.EncodeSnappy(e.packed[:cap(e.packed)], e.plain)
	header.UncompressedPageSize, header.CompressedPageSize, header.CRC = int32(len(e.plain)), int32(len(e.packed)), int32(crc32.ChecksumIEEE(e.packed))
	head, err := thrift.Marshal(new(thrift.CompactProtocol), header)
	m.TotalUncompressedSize += int64(len(head) + len(e.plain))
	m.TotalCompressedSize += int64(len(head) + len(e.packed))
	return append(append(dst, head...), e.packed...), err
}

// appendPlain appends values in Parquet's plain encoding.
func appendPlain(dst []byte, v *chunk.Vector) []byte {
	switch storedType(v.Type) {
	case format.Boolean:
		return kernel.Pack(dst, v.Ints, 1, 0)
	case format.Int32:
		return kernel.Pack(dst, v.Ints, 32, 0)
	case format.Int64:
		return kernel.Pack(dst, v.Ints, 64, 0)
	case format.Float:
		return kernel.PackSingles(dst, v.Floats)
	case format.Double:
		return kernel.Pack(dst, kernel.Bits(v.Floats), 64, 0)
	}
	for _, text := range v.Texts {
		dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(text))), text...)
	}
	return dst
}

// statisticsOf returns the bounds by which a reader can pass over a row group. It gives none where
// readers would differ on the order, or where the bounds would be long.
func statisticsOf(v *chunk.Vector) (s format.Statistics) {
	const longestBound = 64
	bounds := chunk.Vector{Type: v.Type}
	switch {
	case formats.LengthOf(v) == 0:
		return s
	case v.Type.Kind() == array.TextKind:
		if low, high := textBounds(v.Texts); low != "" && max(len(low), len(high)) <= longestBound {
			s.MinValue, s.MaxValue = []byte(low), []byte(high)
		}
		return s
	case v.Type.Kind() == array.FloatKind:
		low, high, hasNaN := kernel.MinMaxFloats(v.Floats)
		if hasNaN {
			return s
		}
		if low == 0 { // Parquet asks for the zeros that enclose both
			low = math.Copysign(0, -1)
		}
		bounds.Floats = []float64{low, high}
		if high == 0 {
			bounds.Floats[1] = 0
		}
	default:
		low, high := kernel.MinMaxInts(v.Ints)
		if v.Type == array.Uint64 && low < 0 {
			return s
		}
		bounds.Ints = []int64{low, high}
	}
	s.MinValue, s.MaxValue = appendPlain(nil, new(bounds.Slice(0, 1))), appendPlain(nil, new(bounds.Slice(1, 2)))
	return s
}

func textBounds(texts []string) (low, high string) {
	low, high = texts[0], texts[0]
	for _, text := range texts[1:] {
		if text > high {
			high = text
		} else if text < low {
			low = text
		}
	}
	return low, high
}
