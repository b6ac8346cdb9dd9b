package rows

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/description"
	"arrayd/internal/formats/arrowstream"
	"arrayd/internal/sqlerr"
)

// ArrowWriter writes a result as an Arrow stream. Each of Arrow's messages is one CopyData message,
// so a client can read the values where they arrive.
type ArrowWriter struct {
	*arrowstream.Writer
	// spelt is the columns, of which those that are sent as text still have their labels.
	spelt []afl.Column
}

// NewArrowWriter writes a stream's schema. The dimensions of a dense result must hold positions.
func NewArrowWriter(columns []afl.Column, properties array.Properties, dense bool, write func([]byte) error) (w *ArrowWriter, err error) {
	w = &ArrowWriter{spelt: slices.Clone(columns)}
	schema := arrowstream.Schema{Metadata: properties.Map()}
	described := array.Schema{Properties: properties}
	for c, column := range columns {
		field := arrowstream.Field{Name: column.Name, Type: sentType(column), Nullable: column.Nullable, Metadata: column.Properties.Map()}
		if dense && column.Dimension {
			field.Type, w.spelt[c].Labels = array.Int64, nil
			if field.Metadata, err = labelsAsMetadata(column.Labels); err != nil {
				return nil, err
			}
			schema.Dimensions = append(schema.Dimensions, arrowstream.Bounds{Low: column.Low, High: column.High})
			described.Dims = append(described.Dims, array.Dimension{
				Name: column.Name, Low: column.Low, High: column.High, Coords: column.Coords, Properties: column.Properties,
			})
		} else if dense {
			field.Metadata = nil
			described.Attrs = append(described.Attrs, array.Attribute{Name: column.Name, Type: field.Type, NotNull: !column.Nullable, Properties: column.Properties})
		}
		schema.Fields = append(schema.Fields, field)
	}
	if dense {
		if schema.Metadata, err = jsonMetadata("description", description.New(described)); err != nil {
			return nil, err
		}
	}
	w.Writer, err = arrowstream.NewWriter(schema, copyDataWriter(write))
	return w, err
}

func sentType(column afl.Column) array.Type {
	switch {
	case column.Labels != nil:
		return array.String
	case column.Count:
		return array.Int64
	}
	return column.Type
}

func labelsAsMetadata(labels *array.Labels) (map[string]string, error) {
	if labels == nil {
		return nil, nil
	}
	positions := map[string]int64{}
	for _, text := range labels.Texts() {
		positions[text], _ = labels.Number(text)
	}
	return jsonMetadata("labels", positions)
}

func jsonMetadata(key string, value any) (map[string]string, error) {
	encoded, err := json.Marshal(value)
	return map[string]string{key: string(encoded)}, err
}

// NewEncoder returns a function that appends a batch as a piece for Add. One goroutine at a time may use it.
func (w *ArrowWriter) NewEncoder() func(dst []byte, b *chunk.Batch) []byte {
	encoder, spell := w.Writer.NewEncoder(), newSpeller(w.spelt)
	return func(dst []byte, b *chunk.Batch) []byte { return encoder.Append(dst, spell(b)) }
}

// copyDataWriter is an [arrowstream.Output] over a function that writes to the client.
type copyDataWriter func([]byte) error

func (write copyDataWriter) StartMessage(size int) error {
	const lengthSize = messageHeaderSize - 1
	if size > math.MaxInt32-lengthSize {
		return sqlerr.New(sqlerr.OverLimit, "an Arrow record batch would have %d bytes, which is more than a message holds", size)
	}
	return write(binary.BigEndian.AppendUint32([]byte{copyData}, uint32(size+lengthSize)))
}

func (write copyDataWriter) Write(p []byte) (int, error) { return len(p), write(p) }
