package arrowstream

import (
	"cmp"
	"io"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	arrowarray "github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/formats"
	"arrayd/internal/formats/pgcopy"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

// batchBytes bounds a batch of several cells, whose texts may all be one long word of a dictionary.
const batchBytes = 16 << 20

// Reader reads a stream of either layout as batches of cells. It trusts nothing that it reads.
type Reader struct {
	// Columns are those of every batch. Before the first call of Next, the caller may change
	// their types to those that it wants the values in.
	Columns []formats.Column

	messages  *messageReader
	records   *ipc.Reader
	converter formats.Converter
	// bounds is empty unless the stream is dense, and then has an entry for each of the first columns.
	bounds []Bounds

	// values has the columns of the current record batch, with lists flattened. Cell is the next of its cells to give.
	values      []arrow.Array
	cell, cells int
	// In a dense stream, the next cell is at position, in a run that ends before the cell runEnd.
	lists       arrowarray.ListLike
	start       chunk.Vector
	run, runEnd int
	position    []int64

	given int64
	batch chunk.Batch
}

// NewReader reads a stream's schema. A text that is wanted as a datetimetz is read in the given zone.
func NewReader(source io.Reader, zone pgtext.Zone) (r *Reader, err error) {
	r = &Reader{messages: &messageReader{source: source, dictionaries: map[int64]int64{}}, converter: formats.Converter{Zone: zone}}
	if r.records, err = ipc.NewReaderFromMessageReader(r.messages); err != nil {
		if r.messages.err == io.EOF { //nolint:errorlint // the end mark is never wrapped
			return nil, invalid("it has no schema")
		}
		return nil, cmp.Or[error](r.messages.err, invalid("%v", err))
	}
	fields := r.records.Schema().Fields()
	if len(fields) == 0 || len(fields) > formats.MaxBatchValues {
		return nil, invalid("it has %d columns", len(fields))
	}
	isDense := itemOf(fields[len(fields)-1].Type) != nil
	for c, field := range fields {
		t := field.Type
		switch item := itemOf(t); {
		case isDense && item != nil && len(r.bounds) > 0 && item.ID() != arrow.NULL:
			t = item
		case isDense && c == len(r.bounds) && arrow.IsInteger(t.ID()) && t.ID() != arrow.UINT64:
			bounds, err := boundsOf(field)
			if err != nil {
				return nil, err
			}
			t, r.bounds = arrow.PrimitiveTypes.Int64, append(r.bounds, bounds)
		case isDense || item != nil:
			return nil, sqlerr.New(sqlerr.Unsupported, "the column %s is a %s, but a stream with lists must have integer dimensions and then only lists", field.Name, t)
		}
		if aflType(t) == 0 {
			return nil, sqlerr.New(sqlerr.Unsupported, "the column %s has Arrow's type %s, for which AFL has none", field.Name, t).
				WithHint("Cast it to a number, a bool, a string, bytes or a timestamp.")
		}
		r.Columns = append(r.Columns, formats.Column{Name: field.Name, Type: aflType(t)})
	}
	r.position = make([]int64, len(r.bounds))
	r.batch.Reset(len(fields))
	return r, nil
}

// itemOf returns nil unless t is a list.
func itemOf(t arrow.DataType) arrow.DataType {
	if t.ID() == arrow.LIST || t.ID() == arrow.LARGE_LIST {
		return t.(arrow.ListLikeType).Elem()
	}
	return nil
}

// boundsOf insists on bounds, since they tell a dense stream from a table that happens to have lists.
func boundsOf(field arrow.Field) (Bounds, error) {
	lowText, _ := field.Metadata.GetValue(lowKey)
	highText, _ := field.Metadata.GetValue(highKey)
	low, lowErr := strconv.ParseInt(lowText, 10, 64)
	high, highErr := strconv.ParseInt(highText, 10, 64)
	if lowErr != nil || highErr != nil || low < -array.MaxCoordinate || high > array.MaxCoordinate {
		return Bounds{}, sqlerr.New(sqlerr.Unsupported, "the stream has lists, which AFL has no type for, and the metadata of %s lacks the %s and %s of a dense stream's dimension",
			field.Name, lowKey, highKey)
	}
	return Bounds{low, high}, nil
}

// Rank returns how many of the first columns are the dimensions of a dense stream. It is 0 for a table.
func (r *Reader) Rank() int { return len(r.bounds) }

// Next returns more cells, lent until the next call, or [io.EOF] after the last.
func (r *Reader) Next() (*chunk.Batch, error) {
	for r.cell == r.cells {
		if err := r.nextRecord(); err != nil {
			return nil, err
		}
	}
	r.decodeValues(min(r.cells-r.cell, chunk.BatchSize, formats.MaxBatchValues/len(r.Columns)))
	for r.batch.Len > 1 && r.batch.Bytes() > batchBytes {
		r.decodeValues(r.batch.Len / 2)
	}
	if err := r.fillCoordinates(); err != nil {
		return nil, err
	}
	for c, column := range r.Columns {
		if err := r.convert(&r.batch.Cols[c], column); err != nil {
			return nil, err
		}
	}
	r.cell += r.batch.Len
	r.given += int64(r.batch.Len)
	return &r.batch, nil
}

func (r *Reader) nextRecord() error {
	if !r.records.Next() {
		if err := r.records.Err(); err != nil && (r.messages.err == nil || r.messages.err == io.EOF) { //nolint:errorlint // as above
			return invalid("%v", err)
		}
		return cmp.Or[error](r.messages.err, invalid("a record batch cannot be read"))
	}
	record := r.records.RecordBatch()
	if err := validate(record); err != nil {
		return err
	}
	r.values, r.cell, r.cells = append(r.values[:0], record.Columns()...), 0, int(record.NumRows())
	if len(r.bounds) == 0 || r.cells == 0 {
		return nil
	}
	return r.flatten(r.cells)
}

func validate(record arrow.RecordBatch) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = invalid("a record batch is damaged: %v", cause)
		}
	}()
	for c, column := range record.Columns() {
		if int64(column.Len()) != record.NumRows() {
			return invalid("the column %s has %d rows in a record batch of %d", record.ColumnName(c), column.Len(), record.NumRows())
		}
		if column.DataType().ID() == arrow.NULL { // it has no buffers, which Arrow's own check does not expect
			continue
		}
		if err := arrowarray.ValidateFull(column); err != nil {
			return invalid("the column %s is damaged: %v", record.ColumnName(c), err)
		}
	}
	return nil
}

// flatten takes apart a record batch of so many runs.
func (r *Reader) flatten(runs int) error {
	rank := len(r.bounds)
	for c, column := range r.values {
		if column.NullN() > 0 {
			return invalid("the column %s is null for a whole run", r.Columns[c].Name)
		}
	}
	r.lists, r.run, r.runEnd = r.values[rank].(arrowarray.ListLike), -1, 0
	for c := rank; c < len(r.values); c++ {
		lists := r.values[c].(arrowarray.ListLike)
		for run := range runs {
			if runLength(lists, run) != runLength(r.lists, run) {
				return invalid("the lists of %s and %s differ in length", r.Columns[rank].Name, r.Columns[c].Name)
			}
		}
		first, _ := lists.ValueOffsets(0)
		_, end := lists.ValueOffsets(runs - 1)
		r.values[c], r.cells = arrowarray.NewSlice(lists.ListValues(), first, end), int(end-first)
	}
	return nil
}

func runLength(lists arrowarray.ListLike, run int) int {
	start, end := lists.ValueOffsets(run)
	return int(end - start)
}

// decodeValues makes the batch the next n cells, but for a dense stream's coordinates.
func (r *Reader) decodeValues(n int) {
	r.batch.Len = n
	for c := range r.values {
		if c < len(r.bounds) {
			r.batch.Cols[c].Reset(array.Int64, n)
		} else {
			decode(&r.batch.Cols[c], r.values[c], r.cell, r.cell+n)
		}
	}
}

// fillCoordinates gives a dense stream's cells their coordinates, a stretch of a row at a time.
func (r *Reader) fillCoordinates() error {
	last := len(r.bounds) - 1
	for done := 0; last >= 0 && done < r.batch.Len; {
		for r.cell+done == r.runEnd {
			r.startRun()
		}
		for d, bounds := range r.bounds {
			if r.position[d] < bounds.Low || r.position[d] > bounds.High {
				return invalid("a run reaches %s = %d, outside its bounds %d to %d", r.Columns[d].Name, r.position[d], bounds.Low, bounds.High)
			}
		}
		n := int(min(r.bounds[last].High-r.position[last]+1, int64(min(r.runEnd-r.cell, r.batch.Len)-done)))
		for d := range last {
			kernel.Fill(r.batch.Cols[d].Ints[done:][:n], r.position[d])
		}
		kernel.Iota(r.batch.Cols[last].Ints[done:][:n], r.position[last])
		r.position[last] += int64(n - 1)
		advance(r.position, r.bounds)
		done += n
	}
	return nil
}

func (r *Reader) startRun() {
	r.run++
	r.runEnd += runLength(r.lists, r.run)
	for d := range r.position {
		decode(&r.start, r.values[d], r.run, r.run+1)
		r.position[d] = r.start.Ints[0]
	}
}

// convert gives a vector of the batch its column's type.
func (r *Reader) convert(v *chunk.Vector, column formats.Column) error {
	rounded, fault := r.converter.Convert(v, r.batch.Len, column.Type)
	switch {
	case fault != nil:
		return pgcopy.RowFault(r.given+int64(fault.Row)+1, column.Name, fault.Cause)
	case rounded != "":
		return sqlerr.New(sqlerr.OutOfRange, "COPY, column %s: %s has more digits than a double holds", column.Name, rounded)
	}
	return nil
}
