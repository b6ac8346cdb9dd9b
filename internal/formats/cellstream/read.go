package cellstream

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/codec"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/formats"
	"arrayd/internal/sqlerr"
)

// Reader cuts a stream into frames. It trusts nothing that it reads.
type Reader struct {
	// Columns are those of every frame.
	Columns []formats.Column

	source   io.Reader
	maxFrame int
	buffer   []byte
}

// NewReader reads the header of a stream whose frames may have up to maxFrame bytes.
func NewReader(source io.Reader, maxFrame int) (*Reader, error) {
	r := &Reader{source: source, maxFrame: maxFrame}
	start, err := r.read(len(magic) + 4)
	if err != nil {
		return nil, err
	}
	if string(start[:len(magic)]) != magic {
		return nil, invalid("it does not start with %s; use arrayd load", magic)
	}
	if theirs := binary.LittleEndian.Uint32(start[len(magic):]); theirs != version {
		return nil, sqlerr.New(sqlerr.Unsupported, "the stream of cells has version %d, and this program reads version %d", theirs, version).
			WithHint("Use the same release of arrayd for the client and the server.")
	}
	header, err := r.readFrame()
	if err != nil {
		return nil, err
	}
	in := codec.NewInput(header)
	for n := in.Count(formats.MaxBatchValues); n > 0 && in.Err() == nil; n-- {
		column := formats.Column{Name: string(in.Sized()), Type: array.Type(in.Byte())}
		if _, known := array.ParseType(column.Type.String()); !known {
			in.Fail("there is no type %d", column.Type)
		}
		r.Columns = append(r.Columns, column)
	}
	if in.Finish() != nil || len(r.Columns) == 0 {
		return nil, invalid("its header does not list columns")
	}
	return r, nil
}

// Next returns the next frame, lent until the next call. It gives [io.EOF] after the end mark,
// and only if nothing follows that.
func (r *Reader) Next() ([]byte, error) {
	frame, err := r.readFrame()
	if err != nil || len(frame) > 0 {
		return frame, err
	}
	if _, err := io.ReadFull(r.source, make([]byte, 1)); err != nil {
		return nil, err
	}
	return nil, invalid("there is data after its end")
}

func (r *Reader) readFrame() ([]byte, error) {
	length, err := r.read(lengthSize)
	if err != nil {
		return nil, err
	}
	size := int(binary.LittleEndian.Uint32(length))
	if size > r.maxFrame {
		return nil, sqlerr.New(sqlerr.OverLimit, "COPY: a row, or a frame of rows, is longer than %d MiB", r.maxFrame>>20)
	}
	return r.read(size)
}

// read takes memory as the bytes come, not as a length promises.
func (r *Reader) read(n int) ([]byte, error) {
	const leastGrowth = 64 << 10
	r.buffer = r.buffer[:0]
	for have := 0; have < n; have = len(r.buffer) {
		r.buffer = slices.Grow(r.buffer, min(n-have, max(have, leastGrowth)))
		r.buffer = r.buffer[:min(n, cap(r.buffer))]
		_, err := io.ReadFull(r.source, r.buffer[have:])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, invalid("it is cut short")
		}
		if err != nil {
			return nil, err
		}
	}
	return r.buffer, nil
}

// Decode makes dst the cells of a frame, with only its first columns, of which there are the given number.
// So many leading columns as strided says may come strided, as [block.GridOf] takes them.
// It reuses dst's memory, keeps no reference to the frame, and may be called concurrently. Any bytes
// are safe to decode and give values that their types can hold, except that a string may not be UTF-8.
func (r *Reader) Decode(dst *chunk.Batch, frame []byte, columns, strided int) error {
	in := codec.NewInput(frame)
	cells := in.Count(formats.MaxBatchValues / len(r.Columns))
	if cells == 0 {
		return invalid("a frame has no cells, or too many")
	}
	dst.Reset(columns)
	for c := range columns {
		decodeColumn(&dst.Cols[c], in, r.Columns[c].Type, cells, c < strided)
		if in.Err() != nil {
			return invalid("the column %q of a frame is damaged", r.Columns[c].Name)
		}
	}
	if columns == len(r.Columns) && in.Finish() != nil {
		return invalid("a frame goes on past its last column")
	}
	dst.Len = cells
	return nil
}

// decodeColumn reports damage to in.
func decodeColumn(v *chunk.Vector, in *codec.Input, t array.Type, n int, mayBeStrided bool) {
	flags := in.Count(isConstant | hasNulls | isGrid)
	if flags == isGrid && t == array.Int64 && mayBeStrided {
		block.SetGrid(v, readGrid(in))
		return
	}
	if flags&isConstant != 0 {
		n = 1
	}
	v.Reset(t, n)
	var nulls []byte
	if flags&hasNulls != 0 {
		nulls = in.Bytes(n)
	}
	switch {
	case t == array.Float:
		kernel.UnpackSingles(v.Floats, in.Bytes(4*n))
	case t == array.Double:
		unpack(kernel.Bits(v.Floats), in, 64, 0)
	case t.Kind() == array.TextKind:
		decodeTexts(v, in)
	case flags&isGrid != 0:
		g := readGrid(in)
		g.Fill(v.Ints, 0)
	default:
		unpack(v.Ints, in, in.Count(64), in.Int())
	}
	if low, high := formats.IntegerRange(t); !formats.Within(v.Ints, low, high) {
		in.Fail("a value is out of range")
	}
	for i, null := range nulls {
		const mostCodes = 128
		if null > mostCodes {
			in.Fail("a missing code is out of range")
		} else if null != 0 {
			v.SetNull(i, null-1)
		}
	}
	v.Const = flags&isConstant != 0
}

func unpack(dst []int64, in *codec.Input, width int, base int64) {
	packed := in.Rest()
	in.Bytes(kernel.PackedSize(len(dst), width))
	if in.Err() == nil {
		kernel.Unpack(dst, packed, width, base)
	}
}

// readGrid returns one that is safe to use, even if it reports damage.
func readGrid(in *codec.Input) codec.Grid {
	const most = formats.MaxBatchValues
	g := codec.Grid{Low: in.Int(), Extent: int64(in.Count(most)), Stride: int64(in.Count(most)), Start: int64(in.Count(most * most))}
	if g.Extent == 0 || g.Stride == 0 || g.Low+g.Extent-1 < g.Low {
		in.Fail("a grid is empty")
		return codec.Grid{Extent: 1, Stride: 1}
	}
	return g
}

// decodeTexts makes one string of all the texts, and then cuts it.
func decodeTexts(v *chunk.Vector, in *codec.Input) {
	lengths := slices.Grow(v.Ints, len(v.Texts))[:len(v.Texts)]
	v.Ints = lengths[:0] // a vector of texts has no other use for this memory
	unpack(lengths, in, in.Count(64), in.Int())
	if !formats.Within(lengths, 0, int64(len(in.Rest()))) {
		in.Fail("a text runs past its frame")
	}
	joined := string(in.Bytes(int(kernel.SumInts(lengths))))
	if in.Err() != nil {
		return
	}
	for i, length := range lengths {
		v.Texts[i], joined = joined[:length], joined[length:]
	}
}
