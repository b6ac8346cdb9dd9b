package scidb

import (
	"bufio"
	"strings"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/literal"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

// lineFormat is csv, tsv and their kin: a cell to a line.
type lineFormat struct {
	delimiter byte
	// quote is 0 unless an option chose one. Then either is read, and ' is written, as by SciDB.
	quote byte
	// escaped is for tsv, which has backslashes in place of quotes.
	escaped             bool
	header              bool
	coordinates, braces bool
}

func (f lineFormat) with(options string) (Format, error) {
	for _, option := range options {
		switch option {
		case 'l':
			f.header = true
		case 'p':
			f.delimiter = '|'
		case 'c':
			f.delimiter = ','
		case 't':
			f.delimiter = '\t'
		case 'd':
			f.quote = '"'
		case 's':
			f.quote = '\''
		default:
			return nil, sqlerr.New(sqlerr.BadArgument, "there is no format option %q", option).
				WithHint("l is a header line; p, c and t are the pipe, comma and tab; d and s are double and single quotes.")
		}
	}
	return f, nil
}

func (f lineFormat) Reader(literal.Target) (func(*bufio.Reader, *literal.Cells) error, error) {
	if f.coordinates {
		return nil, sqlerr.New(sqlerr.BadArgument, "csv+, tsv+ and dcsv are for save only").
			WithHint("Read the coordinates as attributes with csv or tsv, then redimension.")
	}
	return f.read, nil
}

func (f lineFormat) read(in *bufio.Reader, cells *literal.Cells) error {
	if err := skipByteOrderMark(in); err != nil {
		return err
	}
	records, next := newRecordReader(in, f), newSequence(cells)
	// In tsv a lone empty string is an empty line. Elsewhere an empty line is nothing.
	keepBlanks := f.escaped && len(next.values) == 1 && cells.Schema.Attrs[0].Type == array.String
	for inHeader := f.header; ; {
		fields, err := records.next()
		switch {
		case err != nil:
		case fields == nil:
			return nil
		case records.blank && !keepBlanks:
		case inHeader:
			inHeader = false
		default:
			err = f.addRecord(next, fields)
		}
		if err != nil {
			return literal.Within(err, "line %d", records.line)
		}
	}
}

func (f lineFormat) addRecord(next *sequence, fields []field) (err error) {
	cells := next.cells
	if len(fields) != len(next.values) {
		err = cells.Tolerate(sqlerr.New(sqlerr.BadCopyData, "expected %d fields separated by %q; got %d", len(next.values), f.delimiter, len(fields)))
	}
	for a := 0; a < len(next.values) && err == nil; a++ {
		switch {
		case a >= len(fields):
			next.values[a] = cells.Default(a)
		case fields[a].null != 0:
			next.values[a], err = cells.Null(a, fields[a].null)
		case fields[a].text == "" && (cells.Schema.Attrs[a].Type != array.String || !fields[a].quoted && !f.escaped):
			next.values[a] = cells.Default(a)
		default:
			next.values[a], err = cells.Parse(a, fields[a].text)
		}
	}
	if err != nil {
		return err
	}
	return next.add()
}

func (f lineFormat) Encoder(target literal.Target) (Encoder, error) {
	style := fieldStyle{null: "null", quote: '\''}
	if f.escaped {
		style = fieldStyle{null: `\N`}
	} else if f.quote != 0 {
		style.quote = f.quote
	}
	rank := len(target.Schema.Dims)
	f.coordinates = f.coordinates && !target.Schema.Dataframe
	before, between := "", string(f.delimiter)
	if f.braces {
		before, between = "{", "} "
	}
	encoder := Encoder{Append: func(dst []byte, b *chunk.Batch) ([]byte, error) {
		for i := range b.Len {
			if f.coordinates {
				dst = style.appendAll(append(dst, before...), b.Cols[:rank], target.Labels, i, f.delimiter)
				dst = append(dst, between...)
			}
			dst = append(style.appendAll(dst, b.Cols[rank:], target.Labels[rank:], i, f.delimiter), '\n')
		}
		return dst, nil
	}}
	if f.header {
		names := f.names(target.Schema, style)
		if f.coordinates {
			encoder.Header = before + strings.Join(names[:rank], string(f.delimiter)) + between
		}
		encoder.Header += strings.Join(names[rank:], string(f.delimiter)) + "\n"
	}
	return encoder, nil
}

// names returns each column's name as a field, which is bare if it can be.
func (f lineFormat) names(schema array.Schema, style fieldStyle) (names []string) {
	for _, dim := range schema.Dims {
		names = append(names, dim.Name)
	}
	for _, attr := range schema.Attrs {
		names = append(names, attr.Name)
	}
	for i, name := range names {
		if !lex.IsName(name) {
			names[i] = string(style.appendText(nil, name, f.delimiter))
		}
	}
	return names
}
