package parquetfile

import (
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
)

// file is an open part of a table. It can be read once.
type file struct {
	part
	input  *formats.Input
	footer *format.FileMetaData
	rows   int64
	// columns starts with those that the file stores, each of which has a cursor.
	columns []column
	cursors []*cursor
}

// column is a column that a file stores, or that its metadata or its path implies.
type column struct {
	heading string
	// t is 0 if the column has only nulls and no type.
	t array.Type
	// read makes v the values of the next n rows. Their type is t, the wanted one, or string.
	// After an error v has the values before the fault.
	read func(v *chunk.Vector, n int, wanted array.Type) error
	// expected, if set, is the value that the file's folder gives to the column.
	expected     *array.Value
	isRangeIndex bool
}

func readFooter(p part, input *formats.Input) (*file, error) {
	info, err := p.handle.Stat()
	if err != nil {
		return nil, err
	}
	footer, err := readMetadata(p.handle, info.Size())
	if err != nil {
		return nil, err
	}
	f := &file{part: p, input: input, footer: footer}
	for _, group := range footer.RowGroups {
		f.rows += max(group.NumRows, 0)
	}
	if f.rows != footer.NumRows {
		return nil, damaged("it has %d of the %d rows that it declares", f.rows, footer.NumRows)
	}
	stored, err := storedColumns(footer)
	if err != nil {
		return nil, err
	}
	for i, element := range stored {
		logical, isKnown := newLogicalType(element)
		if !isKnown {
			return nil, fmt.Errorf("the column %s has the type %s, which AFL lacks: convert the column or leave it out before saving", element.Name, typeName(element))
		}
		c := &cursor{
			file: p.handle, column: i, groups: footer.RowGroups, logical: logical,
			kind: element.Type.V, length: int(element.TypeLength.V), isOptional: element.RepetitionType.V == format.Optional,
		}
		f.columns, f.cursors = append(f.columns, column{heading: element.Name, t: logical.t, read: c.read}), append(f.cursors, c)
	}
	return f, nil
}

// property returns the value that the file's writer stored under a key, or "".
func (f *file) property(key string) string {
	for _, pair := range f.footer.KeyValueMetadata {
		if pair.Key == key {
			return pair.Value
		}
	}
	return ""
}
