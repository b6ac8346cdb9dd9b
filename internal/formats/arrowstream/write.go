package arrowstream

import (
	"bytes"
	"encoding/binary"
	"io"
	"maps"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	arrowarray "github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"arrayd/array"
	"arrayd/internal/chunk/codec"
)

// recordBytes is the size from which a record batch is sent. A Python client spends about as long on each
// as on 100 KiB of values, and a much larger one would no longer stay in the processor's cache.
const recordBytes = 2 << 20

// Schema describes a stream that is to be written.
type Schema struct {
	Fields []Field
	// Dimensions makes the stream dense. It has the bounds of the first fields, which are int64.
	Dimensions []Bounds
	Metadata   map[string]string
}

// Field is one column of a stream.
type Field struct {
	Name     string
	Type     array.Type
	Nullable bool
	Metadata map[string]string
}

func (s Schema) arrow() *arrow.Schema {
	fields := make([]arrow.Field, len(s.Fields))
	for c, f := range s.Fields {
		field, metadata := arrow.Field{Name: f.Name, Type: arrowTypes[f.Type], Nullable: f.Nullable}, map[string]string{}
		maps.Copy(metadata, f.Metadata)
		if c < len(s.Dimensions) {
			metadata[lowKey], metadata[highKey] = strconv.FormatInt(s.Dimensions[c].Low, 10), strconv.FormatInt(s.Dimensions[c].High, 10)
		} else if len(s.Dimensions) > 0 {
			field.Type, field.Nullable = arrow.ListOfField(arrow.Field{Name: "item", Type: field.Type, Nullable: f.Nullable}), false
		}
		field.Metadata = arrow.MetadataFrom(metadata)
		fields[c] = field
	}
	metadata := arrow.MetadataFrom(s.Metadata)
	return arrow.NewSchema(fields, &metadata)
}

// Writer joins the pieces that its encoders make into record batches.
type Writer struct {
	schema *arrow.Schema
	bounds []Bounds
	out    Output

	// The rest is the record batch that is being gathered.
	cells, bytes int
	// starts has a coordinate of each run for each dimension, and runOffsets the cell at which each run starts and the last ends.
	starts     [][]int64
	runOffsets []int32
	columns    []gathered
}

// gathered is the values of one column.
type gathered struct {
	dataType arrow.DataType
	values   []byte
	// nulls is as in a vector, but may stop short of the last values.
	nulls []byte
	// offsets is nil unless the values are texts.
	offsets []int64
}

// Output takes a stream. It is told the size of each message first, so it can frame the message without a copy.
type Output interface {
	StartMessage(size int) error
	io.Writer
}

// NewWriter writes a stream's schema.
func NewWriter(s Schema, out Output) (*Writer, error) {
	w := &Writer{schema: s.arrow(), bounds: s.Dimensions, out: out, starts: make([][]int64, len(s.Dimensions)), runOffsets: []int32{0}}
	for _, f := range s.Fields[len(s.Dimensions):] {
		column := gathered{dataType: arrowTypes[f.Type]}
		if arrow.IsLargeBinaryLike(column.dataType.ID()) {
			column.offsets = []int64{0}
		}
		w.columns = append(w.columns, column)
	}
	return w, w.send(ipc.GetSchemaPayload(w.schema, memory.DefaultAllocator))
}

// NewEncoder may be called from any goroutine.
func (w *Writer) NewEncoder() *Encoder {
	return &Encoder{bounds: w.bounds, steadyUntil: make([]int, len(w.bounds)), next: make([]int64, len(w.bounds))}
}

// Add takes a piece, which has the given number of cells.
func (w *Writer) Add(piece []byte, cells int) error {
	if cells == 0 {
		return nil
	}
	in := codec.NewInput(piece)
	if len(w.bounds) > 0 {
		w.addRuns(in.Sized())
	}
	for c := range w.columns {
		w.columns[c].add(in, w.cells)
	}
	w.cells += cells
	w.bytes += len(piece)
	if w.bytes < recordBytes {
		return nil
	}
	return w.Flush()
}

func (w *Writer) addRuns(runs []byte) {
	for len(runs) > 0 {
		for d := range w.starts {
			w.starts[d], runs = append(w.starts[d], int64(binary.LittleEndian.Uint64(runs))), runs[8:]
		}
		end := w.runOffsets[len(w.runOffsets)-1] + int32(binary.LittleEndian.Uint64(runs))
		w.runOffsets, runs = append(w.runOffsets, end), runs[8:]
	}
}

// add reads the column's part of a piece, which has the given number of cells before it.
func (g *gathered) add(in *codec.Input, before int) {
	if nulls := in.Sized(); len(nulls) > 0 {
		g.nulls = append(append(g.nulls, make([]byte, before-len(g.nulls))...), nulls...)
	}
	end := int64(len(g.values))
	g.values = append(g.values, in.Sized()...)
	if g.offsets == nil {
		return
	}
	for lengths := in.Sized(); len(lengths) > 0; lengths = lengths[8:] {
		end += int64(binary.LittleEndian.Uint64(lengths))
		g.offsets = append(g.offsets, end)
	}
}

// Flush sends the cells that are waiting for a record batch to fill.
func (w *Writer) Flush() error {
	if w.cells == 0 {
		return nil
	}
	payload, err := ipc.GetRecordBatchPayload(w.record())
	if err != nil {
		return err
	}
	err = w.send(payload)
	w.cells, w.bytes, w.runOffsets = 0, 0, w.runOffsets[:1]
	for d := range w.starts {
		w.starts[d] = w.starts[d][:0]
	}
	for c := range w.columns {
		g := &w.columns[c]
		g.values, g.nulls, g.offsets = g.values[:0], g.nulls[:0], g.offsets[:min(1, len(g.offsets))]
	}
	return err
}

// Close ends the stream.
func (w *Writer) Close() error {
	if err := w.Flush(); err != nil {
		return err
	}
	const endMark = "\xff\xff\xff\xff\x00\x00\x00\x00"
	if err := w.out.StartMessage(len(endMark)); err != nil {
		return err
	}
	_, err := io.WriteString(w.out, endMark)
	return err
}

func (w *Writer) send(payload ipc.Payload) error {
	defer payload.Release()
	var size byteCount
	if _, err := payload.WritePayload(&size); err != nil {
		return err
	}
	if err := w.out.StartMessage(int(size)); err != nil {
		return err
	}
	_, err := payload.WritePayload(w.out)
	return err
}

type byteCount int

func (n *byteCount) Write(p []byte) (int, error) {
	*n += byteCount(len(p))
	return len(p), nil
}

// record returns what has been gathered, in the writer's own memory.
func (w *Writer) record() arrow.RecordBatch {
	rows := w.cells
	if len(w.bounds) > 0 {
		rows = len(w.runOffsets) - 1
	}
	var columns []arrow.Array
	for _, starts := range w.starts {
		data := arrowarray.NewData(arrow.PrimitiveTypes.Int64, rows, buffers(nil, arrow.GetBytes(starts)), nil, 0, 0)
		columns = append(columns, arrowarray.MakeFromData(data))
	}
	for c := range w.columns {
		data := w.columns[c].data(w.cells)
		if len(w.bounds) > 0 {
			list := w.schema.Field(len(columns)).Type
			data = arrowarray.NewData(list, rows, buffers(nil, arrow.GetBytes(w.runOffsets)), []arrow.ArrayData{data}, 0, 0)
		}
		columns = append(columns, arrowarray.MakeFromData(data))
	}
	return arrowarray.NewRecordBatch(w.schema, columns, int64(rows))
}

func (g *gathered) data(cells int) arrow.ArrayData {
	var validity []byte
	nulls := codec.CountNulls(g.nulls)
	if nulls > 0 {
		validity = bytes.Repeat([]byte{0xff}, int(bitutil.BytesForBits(int64(cells))))
		for i, null := range g.nulls {
			bitutil.SetBitTo(validity, i, null == 0)
		}
	}
	parts := buffers(validity, g.values)
	switch {
	case g.offsets != nil:
		parts = buffers(validity, arrow.GetBytes(g.offsets), g.values)
	case g.dataType.ID() == arrow.BOOL:
		bits := make([]byte, bitutil.BytesForBits(int64(cells)))
		for i, value := range g.values {
			bitutil.SetBitTo(bits, i, value != 0)
		}
		parts = buffers(validity, bits)
	}
	return arrowarray.NewData(g.dataType, cells, parts, nil, nulls, 0)
}

func buffers(contents ...[]byte) []*memory.Buffer {
	wrapped := make([]*memory.Buffer, len(contents))
	for i, content := range contents {
		if content != nil {
			wrapped[i] = memory.NewBufferBytes(content)
		}
	}
	return wrapped
}
