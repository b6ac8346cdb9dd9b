package arrowstream

import (
	"bytes"
	"encoding/binary"

	flatbuffers "github.com/google/flatbuffers/go"

	"arrayd/array"
	"arrayd/internal/chunk/codec"
)

// recordBytes is the size from which a record batch is sent. A Python client spends about as long on each
// as on 100 KiB of values, and a much larger one would no longer stay in the processor's cache.
const recordBytes = 2 << 20

// Writer joins the pieces that its encoders make into record batches.
type Writer struct {
	metadata builder
	bounds   []Bounds
	out      Output

	// The rest is the record batch that is being gathered.
	cells, bytes int
	// starts has a coordinate of each run for each dimension, and runOffsets the cell at which each run starts and the last ends.
	starts     [][]int64
	runOffsets []int32
	columns    []gathered
}

// gathered is the values of one column.
type gathered struct {
	isBool bool
	values []byte
	// nulls is as in a vector, but may stop short of the last values.
	nulls []byte
	// offsets is nil unless the values are texts.
	offsets []int64
}

// NewWriter writes a stream's schema.
func NewWriter(s Schema, out Output) (*Writer, error) {
	w := &Writer{metadata: builder{flatbuffers.NewBuilder(0)}, bounds: s.Dimensions, out: out, starts: make([][]int64, len(s.Dimensions)), runOffsets: []int32{0}}
	for _, f := range s.Fields[len(s.Dimensions):] {
		column := gathered{isBool: f.Type == array.Bool}
		if f.Type == array.Char || f.Type.Kind() == array.TextKind {
			column.offsets = []int64{0}
		}
		w.columns = append(w.columns, column)
	}
	return w, writeMessage(out, w.metadata, schemaMessage, w.metadata.writeSchema(s), nil)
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
	err := w.sendRecord()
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
	return writeEndMark(w.out)
}

// outgoing is a record batch that is being laid out, in the writer's own memory.
type outgoing struct {
	// nodes and places are as the nodes and the buffers of a [record].
	nodes, places []int64
	buffers       [][]byte
	length        int
}

func (o *outgoing) addArray(length, nulls int, buffers ...[]byte) {
	o.nodes, o.buffers = append(o.nodes, int64(length), int64(nulls)), append(o.buffers, buffers...)
	for _, buffer := range buffers {
		o.places = append(o.places, int64(o.length), int64(len(buffer)))
		o.length += padded(len(buffer))
	}
}

func (w *Writer) sendRecord() error {
	rows := w.cells
	if len(w.bounds) > 0 {
		rows = len(w.runOffsets) - 1
	}
	var o outgoing
	for _, starts := range w.starts {
		o.addArray(rows, 0, nil, bytesOf(starts))
	}
	for c := range w.columns {
		if len(w.bounds) > 0 {
			o.addArray(rows, 0, nil, bytesOf(w.runOffsets))
		}
		w.columns[c].addTo(&o, w.cells)
	}
	b := w.metadata
	b.Reset()
	nodes, places := b.integers(o.nodes, 2), b.integers(o.places, 2)
	return writeMessage(w.out, b, recordMessage, b.table(func() {
		b.PrependInt64Slot(recordRows, int64(rows), 0)
		b.link(recordNodes, nodes)
		b.link(recordBuffers, places)
	}), o.buffers)
}

func (g *gathered) addTo(o *outgoing, cells int) {
	var validity []byte
	nulls := codec.CountNulls(g.nulls)
	if nulls > 0 {
		validity = bytes.Repeat([]byte{0xff}, (cells+7)/8)
		for i, null := range g.nulls {
			validity[i/8] &^= min(null, 1) << (i % 8)
		}
	}
	switch {
	case g.offsets != nil:
		o.addArray(cells, nulls, validity, bytesOf(g.offsets), g.values)
	case g.isBool:
		bits := make([]byte, (cells+7)/8)
		for i, value := range g.values {
			bits[i/8] |= min(value, 1) << (i % 8)
		}
		o.addArray(cells, nulls, validity, bits)
	default:
		o.addArray(cells, nulls, validity, g.values)
	}
}
