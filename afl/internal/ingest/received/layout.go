package received

import (
	"maps"
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/cellstream"
	"arrayd/internal/formats/pgcopy"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

// Column is a column of the array.
type Column struct {
	pgcopy.Column
	// Default, if it has a type, fills an attribute that the stream lacks.
	Default array.Value
}

// layout says which of the array's columns each of a stream's fills.
type layout struct {
	reader  *cellstream.Reader
	columns []Column
	rank    int
	// places has an index into columns for each column of the stream.
	places []int
}

// match matches by name. A stream starts with the array's dimensions, in their order.
func match(reader *cellstream.Reader, name string, columns []Column, rank int) (*layout, error) {
	l := &layout{reader: reader, columns: columns, rank: rank}
	places, isListed := map[string]int{}, make([]bool, len(columns))
	for c, column := range slices.Backward(columns) {
		places[column.Name] = c
	}
	for _, sent := range reader.Columns {
		place, exists := places[sent.Name]
		if !exists {
			return nil, sqlerr.New(sqlerr.NoSuchColumn, "%s has no dimension or attribute %s", name, sent.Name).
				WithHint(sqlerr.Suggest(sent.Name, slices.Sorted(maps.Keys(places))))
		}
		wanted := columns[place].Type
		if columns[place].Labels != nil {
			wanted = array.String
		}
		switch {
		case isListed[place]:
			return nil, sqlerr.New(sqlerr.DuplicateName, "%s is listed twice", sent.Name)
		case sent.Type != wanted:
			return nil, sqlerr.New(sqlerr.TypeMismatch, "%s is a %s; got a %s", sent.Name, wanted, sent.Type)
		}
		l.places, isListed[place] = append(l.places, place), true
	}
	for d := range rank {
		if d >= len(l.places) || l.places[d] != d {
			return nil, sqlerr.New(sqlerr.NullNotAllowed, "the stream must start with the dimensions of %s, and its column %d is not %s", name, d+1, columns[d].Name)
		}
	}
	return l, nil
}

// decoder turns frames into cells of the array, for one goroutine. Its results are lent until its next call.
type decoder struct {
	*layout
	sent, wide chunk.Batch
	numbers    chunk.Vector
}

func (l *layout) newDecoder() *decoder {
	d := &decoder{layout: l}
	d.wide.Reset(len(l.columns))
	for c, column := range l.columns {
		value := column.Default
		if value.Type == 0 && column.Nullable {
			value.Null = 1
		}
		value.Type = column.Type
		d.wide.Cols[c].SetConst(value)
	}
	return d
}

// coordinates returns only the dimensions of a frame, which has the given number of cells before it. They may be strided.
func (d *decoder) coordinates(frame []byte, first int64) (*chunk.Batch, error) {
	return &d.sent, d.decode(frame, first, d.rank, d.rank)
}

// cells returns all the array's columns.
func (d *decoder) cells(frame []byte, first int64) (*chunk.Batch, error) {
	if err := d.decode(frame, first, len(d.places), 0); err != nil {
		return nil, err
	}
	d.wide.Len = d.sent.Len
	for c, place := range d.places {
		d.wide.Cols[place] = d.sent.Cols[c]
	}
	return &d.wide, nil
}

// decode fills d.sent. Of several values that the array cannot take, it reports the first in the first row.
func (d *decoder) decode(frame []byte, first int64, columns, strided int) error {
	if err := d.reader.Decode(&d.sent, frame, columns, strided); err != nil {
		return err
	}
	var fault error
	faultRow := d.sent.Len
	for c := range d.sent.Cols {
		column := &d.columns[d.places[c]].Column
		if row, err := d.admit(&d.sent.Cols[c], column); err != nil && row < faultRow {
			faultRow, fault = row, pgcopy.RowFault(first+int64(row)+1, column.Name, err)
		}
	}
	return fault
}

// admit checks a vector against its column, and turns labels into their numbers.
func (d *decoder) admit(v *chunk.Vector, column *pgcopy.Column) (row int, err error) {
	firstNull := -1
	if !column.Nullable {
		firstNull = slices.IndexFunc(v.Nulls, func(null uint8) bool { return null != 0 })
	}
	texts := v.Texts
	if firstNull >= 0 {
		texts = texts[:min(len(texts), firstNull)]
	}
	switch {
	case column.Labels != nil:
		d.numbers.Reset(column.Type, len(texts))
		for i, text := range texts {
			if v.IsNull(i) {
				d.numbers.SetNull(i, v.Nulls[i]-1)
			} else if d.numbers.Ints[i], err = pgcopy.ParseLabel(column.Labels, text); err != nil {
				return i, err
			}
		}
		d.numbers.Const = v.Const
		*v, d.numbers = d.numbers, *v
	case column.Type == array.String:
		for i, text := range texts {
			if err := pgtext.CheckString(text); err != nil {
				return i, err
			}
		}
	}
	if firstNull >= 0 {
		return firstNull, pgcopy.ErrNull
	}
	return 0, nil
}
