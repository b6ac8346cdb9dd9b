package arrowstream

import (
	"cmp"
	"errors"
	"io"
	"strconv"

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

// ErrNoColumns matches the error for a stream whose schema is empty.
var ErrNoColumns = errors.New("it has no columns")

// Reader reads a stream of either layout as batches of cells. It trusts nothing that it reads.
type Reader struct {
	// Columns are those of every batch. Before the first call of Next, the caller may change
	// their types to those that it wants the values in.
	Columns []formats.Column

	source io.Reader
	fields []field
	// dictionaries has each by its ID, and dictionaryBytes the sum of their sizes.
	dictionaries    map[int64]*dictionary
	dictionaryBytes int
	converter       formats.Converter
	// bounds is empty unless the stream is dense, and then has an entry for each of the first columns.
	bounds []Bounds

	// values has the columns of the current record batch, without their lists. Cell is the next of its cells to give.
	values      []cells
	cell, cells int
	// In a dense stream, the next cell is at position, in a run that ends before the cell runEnd.
	lists       *column
	run, runEnd int
	position    []int64

	given int64
	batch chunk.Batch
}

// cells is a column of a record batch, whose cells start at the value first.
type cells struct {
	*column
	first int
}

// NewReader reads a stream's schema. A text that is wanted as a datetimetz is read in the given zone.
func NewReader(source io.Reader, zone pgtext.Zone) (*Reader, error) {
	r := &Reader{source: source, dictionaries: map[int64]*dictionary{}, converter: formats.Converter{Zone: zone}}
	err := readMessage(source, func(kind byte, header table, _ []byte) error {
		if kind != schemaMessage {
			return io.EOF
		}
		r.fields = readFields(header)
		return nil
	})
	if errors.Is(err, io.EOF) {
		return nil, invalid("it has no schema")
	} else if err != nil {
		return nil, err
	}
	if len(r.fields) == 0 {
		return nil, invalid("%w", ErrNoColumns)
	}
	if len(r.fields) > formats.MaxBatchValues {
		return nil, invalid("it has %d columns", len(r.fields))
	}
	for _, f := range r.fields {
		if err := r.addColumn(f); err != nil {
			return nil, err
		}
	}
	r.position = make([]int64, len(r.bounds))
	r.batch.Reset(len(r.fields))
	return r, nil
}

func (r *Reader) addColumn(f field) error {
	t, isDense, hasLists := f.values.afl, r.fields[len(r.fields)-1].lists.isList(), f.lists.isList()
	switch {
	case isDense && hasLists && len(r.bounds) > 0 && f.values.kind != nullKind:
	case isDense && !hasLists && len(r.Columns) == len(r.bounds) && f.values.kind == intKind && f.indexes.kind == 0 && t != 0 && t != array.Uint64:
		bounds, err := boundsOf(f)
		if err != nil {
			return err
		}
		t, r.bounds = array.Int64, append(r.bounds, bounds)
	case isDense || hasLists:
		return sqlerr.New(sqlerr.Unsupported, "the column %s does not fit: a stream with lists must have integer dimensions and then only lists of values", f.name)
	}
	if t == 0 {
		return sqlerr.New(sqlerr.Unsupported, "the column %s has Arrow's type %s, for which AFL has none", f.name, f.values).
			WithHint("Cast it to a number, a bool, a string, bytes or a timestamp.")
	}
	if f.indexes.kind != 0 {
		if shared := r.dictionaries[f.dictionaryID]; shared != nil && shared.field.values != f.values {
			return invalid("the columns %s and %s share a dictionary, but not its type", shared.field.name, f.name)
		}
		r.dictionaries[f.dictionaryID] = &dictionary{field: f}
	}
	r.Columns = append(r.Columns, formats.Column{Name: f.name, Type: t})
	return nil
}

// boundsOf insists on bounds, since they tell a dense stream from a table that happens to have lists.
func boundsOf(f field) (Bounds, error) {
	low, lowErr := strconv.ParseInt(f.metadata[lowKey], 10, 64)
	high, highErr := strconv.ParseInt(f.metadata[highKey], 10, 64)
	if lowErr != nil || highErr != nil || low < -array.MaxCoordinate || high > array.MaxCoordinate {
		return Bounds{}, sqlerr.New(sqlerr.Unsupported, "the stream has lists, which AFL has no type for, and the metadata of %s lacks the %s and %s of a dense stream's dimension",
			f.name, lowKey, highKey)
	}
	return Bounds{low, high}, nil
}

// Rank returns how many of the first columns are the dimensions of a dense stream. It is 0 for a table.
func (r *Reader) Rank() int { return len(r.bounds) }

// Next returns more cells, lent until the next call, or [io.EOF] after the last.
func (r *Reader) Next() (*chunk.Batch, error) {
	for r.cell == r.cells {
		if err := readMessage(r.source, r.useMessage); err != nil {
			return nil, err
		}
	}
	err := r.decodeValues(min(r.cells-r.cell, chunk.BatchSize, formats.MaxBatchValues/len(r.Columns)))
	for err == nil && r.batch.Len > 1 && r.batch.Bytes() > batchBytes {
		err = r.decodeValues(r.batch.Len / 2)
	}
	if err == nil {
		err = r.fillCoordinates()
	}
	if err != nil {
		return nil, err
	}
	for c, column := range r.Columns {
		if err := checkTexts(&r.batch.Cols[c], r.values[c].column); err != nil {
			return nil, err
		}
		if err := r.convert(&r.batch.Cols[c], column); err != nil {
			return nil, err
		}
	}
	r.cell += r.batch.Len
	r.given += int64(r.batch.Len)
	return &r.batch, nil
}

// useMessage takes a message that follows the schema.
func (r *Reader) useMessage(kind byte, header table, body []byte) error {
	switch kind {
	case dictionaryMessage:
		return r.readDictionary(header, body)
	case recordMessage:
		return r.startRecord(readRecord(header, body))
	}
	return invalid("a message after the schema is neither a dictionary nor a record batch")
}

func (r *Reader) startRecord(batch *record) error {
	r.values, r.lists, r.cell, r.cells, r.run, r.runEnd = r.values[:0], nil, 0, 0, -1, 0
	for c, f := range r.fields {
		var lists *column
		if f.lists.isList() {
			lists = batch.takeColumn(f.name, f.lists)
		}
		values, err := r.takeValues(batch, f)
		if err != nil {
			return err
		}
		rows := cmp.Or(lists, values)
		if int64(rows.length) != batch.rows {
			return invalid("the column %s has %d rows in a record batch of %d", f.name, rows.length, batch.rows)
		}
		r.values = append(r.values, cells{column: values})
		if len(r.bounds) > 0 && rows.length > 0 {
			if r.values[c].first, err = r.checkRuns(rows, values); err != nil {
				return err
			}
		}
	}
	if r.cells = int(batch.rows); r.lists != nil {
		r.cells = r.lists.offset(r.lists.length) - r.lists.offset(0)
	}
	return nil
}

// checkRuns checks a dense stream's column, and returns the first of its values that is in a list.
func (r *Reader) checkRuns(rows, values *column) (first int, _ error) {
	for run := range rows.length {
		if rows.isNull(run) {
			return 0, invalid("the column %s is null for a whole run", rows.name)
		}
	}
	if !rows.t.isList() {
		return 0, nil
	}
	rows.checkOffsets(values.length)
	r.lists = cmp.Or(r.lists, rows)
	for run := range rows.length {
		if runLength(rows, run) != runLength(r.lists, run) {
			return 0, invalid("the lists of %s and %s differ in length", r.lists.name, rows.name)
		}
	}
	return rows.offset(0), nil
}

func runLength(lists *column, run int) int { return lists.offset(run+1) - lists.offset(run) }

// decodeValues makes the batch the next n cells, but for a dense stream's coordinates.
func (r *Reader) decodeValues(n int) error {
	r.batch.Len = n
	for c, values := range r.values {
		if c < len(r.bounds) {
			r.batch.Cols[c].Reset(array.Int64, n)
		} else if err := decode(&r.batch.Cols[c], values.column, values.first+r.cell, values.first+r.cell+n); err != nil {
			return err
		}
	}
	return nil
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
	for d, starts := range r.values[:len(r.position)] {
		decodeIntegers(r.position[d:d+1], starts.values[r.run*starts.t.width:], starts.t)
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
