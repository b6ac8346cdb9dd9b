package server

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgproto3/v2"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/pgcopy"
	"arrayd/internal/sqlerr"
	"arrayd/server/internal/rows"
	"arrayd/server/internal/wire"
)

// COPY (query) TO STDOUT [options]
// COPY array [(column, ...)] {TO STDOUT | FROM STDIN} [options]
// COPY DATASET name FROM STDIN (FORMAT arrayd, MODE 'create')
func (s *pgSession) parseCopy(c *command) *statement {
	if c.accept("(") {
		src := c.enclosed()
		c.expect("to")
		dialect := c.copyClient("stdout", nil)
		return s.copyOut(c, s.prepareQuery(c, src, c.declared), dialect)
	}
	isDataset := c.token.Is("dataset")
	written := c.arrayName()
	if isDataset && c.atName() && !c.token.Is("from") && !c.token.Is("to") {
		return s.parseCopyDataset(c)
	}
	var columns []string
	c.optionalList(func() { columns = append(columns, c.name()) })
	if c.accept("to") {
		dialect := c.copyClient("stdout", nil)
		if dialect.Dense && columns != nil {
			c.fail(sqlerr.New(sqlerr.Syntax, "COPY takes a list of columns or DENSE, not both").WithHint("project chooses attributes."))
		}
		return s.copyOut(c, s.prepareScan(c, s.spelling(written), columns), dialect)
	}
	c.expect("from")
	var load afl.ArrayLoad
	dialect := c.copyClient("stdin", &load)
	if load.Schema != "" && columns != nil {
		c.fail(sqlerr.New(sqlerr.Syntax, "COPY takes a list of columns or a SCHEMA, not both"))
	}
	if dialect.Format.IsColumnar() && columns != nil {
		c.fail(sqlerr.New(sqlerr.Syntax, "COPY takes no list of columns with the formats arrayd and arrow, whose data names them"))
	}
	if dialect.Header == pgcopy.AnyHeader && columns == nil {
		dialect.Header = pgcopy.OrderedHeader
	}
	return &statement{writes: true, run: func(ctx context.Context, _ []array.Value) (result, error) {
		name := written.Text
		if load.Schema == "" { // with one, the name may be a new array's
			name = s.spelling(written)
		}
		switch attrs, err := s.engine().StreamColumns(name); {
		case err != nil:
			return nil, err
		case attrs != nil && load != (afl.ArrayLoad{Mode: afl.LoadAppend}):
			return nil, sqlerr.New(sqlerr.WrongObjectKind, "%s is a stream, which COPY can only add to: leave out MODE, SCHEMA and RENUMBER", name)
		case attrs != nil && dialect.Format.IsColumnar():
			return nil, sqlerr.New(sqlerr.WrongObjectKind, "%s is a stream, which takes the formats text, csv and binary", name)
		case attrs != nil:
			return s.copyToStream(ctx, name, attrs, columns, dialect)
		}
		cells, err := s.copyIn(ctx, name, columns, dialect, load)
		return &answer{tag: counted("COPY", cells), written: []string{name}}, err
	}}
}

func copyFormats(dialect pgcopy.Dialect, columns int) (overall byte, each []uint16) {
	if dialect.Format.IsBinary() {
		overall = pgproto3.BinaryFormat
	}
	return overall, slices.Repeat([]uint16{uint16(overall)}, columns)
}

func (s *pgSession) copyOut(c *command, query *statement, dialect pgcopy.Dialect) *statement {
	if c.err != nil {
		return nil
	}
	return s.copying(query, dialect)
}

// copying returns the statement that sends a query's result as COPY's data. It has the query's parameters.
func (s *pgSession) copying(query *statement, dialect pgcopy.Dialect) *statement {
	retype := func(params []param) (*statement, error) {
		retyped, err := query.retype(params)
		if err != nil {
			return nil, err
		}
		return s.copying(retyped, dialect), nil
	}
	if query.retype == nil {
		retype = nil
	}
	return &statement{source: query.source, params: query.params, retype: retype, run: func(ctx context.Context, args []array.Value) (result, error) {
		r, err := query.run(ctx, args)
		if err != nil {
			return nil, err
		}
		defer r.Close()
		sent, err := s.sendCopy(r, dialect)
		for _, text := range r.Notices() {
			s.notify(text)
		}
		return &answer{tag: counted("COPY", sent)}, err
	}}
}

func (s *pgSession) sendCopy(r result, dialect pgcopy.Dialect) (sent int64, err error) {
	columns := r.Columns()
	overall, each := copyFormats(dialect, len(columns))
	s.conn.Send(&pgproto3.CopyOutResponse{OverallFormat: overall, ColumnFormatCodes: each})
	if dialect.Format == pgcopy.Arrow {
		return s.sendArrow(r, dialect.Dense)
	}
	if err := s.passOn(r); err != nil {
		return 0, err
	}
	write := func(messages []byte) error {
		if sent == 0 {
			messages = rows.Open(dialect, columns, messages)
		}
		return s.conn.Write(messages)
	}
	newEncoder := func() batchEncoder { return rows.NewCopyEncoder(columns, dialect).Append }
	if dialect.Format == pgcopy.Cells {
		newEncoder = func() batchEncoder { return rows.NewCellEncoder(columns) }
	}
	err = r.Each(newEncoder, func(encoded []byte, cells int) (err error) {
		if cells > 0 {
			err = cmp.Or(write(encoded), s.passOn(r))
		}
		sent += int64(cells)
		s.server.metrics.rowsSent.Add(float64(cells))
		return err
	})
	if err == nil {
		err = write(rows.Trailer(dialect))
		s.conn.Send(&pgproto3.CopyDone{})
	}
	return sent, err
}

func (s *pgSession) copyIn(ctx context.Context, name string, listed []string, dialect pgcopy.Dialect, load afl.ArrayLoad) (cells int64, err error) {
	if dialect.Format.IsColumnar() {
		data := s.conn.CopyIn(ctx, &pgproto3.CopyInResponse{OverallFormat: pgproto3.BinaryFormat})
		defer data.Close()
		if dialect.Format == pgcopy.Arrow {
			return s.loadArrow(ctx, name, load, dialect.Dense, data)
		}
		return s.engine().LoadCells(ctx, name, load, data)
	}
	var data *wire.CopyIn
	defer func() {
		if data != nil {
			data.Close()
		}
	}()
	return s.engine().LoadArray(ctx, name, load, func(columns []afl.Column) (func() (*chunk.Batch, error), error) {
		widen := func(b *chunk.Batch) *chunk.Batch { return b }
		if listed != nil {
			indexes, err := columnIndexes(name, columns, listed)
			if err != nil {
				return nil, err
			}
			if widen, err = s.widener(name, columns, indexes); err != nil {
				return nil, err
			}
			columns = pick(nil, columns, indexes)
		}
		overall, each := copyFormats(dialect, len(columns))
		data = s.conn.CopyIn(ctx, &pgproto3.CopyInResponse{OverallFormat: overall, ColumnFormatCodes: each})
		decoder := pgcopy.NewDecoder(data, rows.CopyColumns(columns), dialect)
		decoder.Zone = s.settings.zone
		return func() (*chunk.Batch, error) {
			b, err := decoder.Next()
			if err != nil {
				return nil, err
			}
			return widen(b), nil
		}, nil
	})
}

// widener returns a function that puts the columns of a batch at the given indexes among all
// of an array's. The attributes that are left out take their defaults.
func (s *pgSession) widener(name string, columns []afl.Column, indexes []int) (func(*chunk.Batch) *chunk.Batch, error) {
	defaults := map[string]array.Value{}
	for _, a := range s.engine().Arrays() {
		if a.Name == name {
			for _, attribute := range a.Schema.Attrs {
				defaults[attribute.Name] = attribute.Default
			}
		}
	}
	wide := &chunk.Batch{Cols: make([]chunk.Vector, len(columns))}
	for c, column := range columns {
		value := defaults[column.Name]
		switch {
		case column.Dimension && !slices.Contains(indexes, c):
			return nil, sqlerr.New(sqlerr.NullNotAllowed, "COPY must list every dimension of %s, and %s is missing", name, column.Name)
		case value.Type == 0 && column.Nullable:
			value.Null = 1
		}
		value.Type = column.Type
		wide.Cols[c].SetConst(value)
	}
	return func(b *chunk.Batch) *chunk.Batch {
		wide.Len = b.Len
		for from, to := range indexes {
			wide.Cols[to] = b.Cols[from]
		}
		return wide
	}, nil
}

func (s *pgSession) parseCopyDataset(c *command) *statement {
	name := c.name()
	c.expect("from", "stdin")
	c.accept("with")
	c.expect("(", "format")
	at := c.token.Pos
	if c.word() != "arrayd" {
		c.fail(sqlerr.At(at, sqlerr.BadArgument, "COPY DATASET takes only the format arrayd"))
	}
	mode := afl.LoadCreate
	if c.accept(",") {
		c.expect("mode")
		var err error
		mode, err = parseLoadMode(c.word())
		c.fail(err)
	}
	c.expect(")")
	return &statement{writes: true, run: func(ctx context.Context, _ []array.Value) (result, error) {
		data := s.conn.CopyIn(ctx, &pgproto3.CopyInResponse{OverallFormat: pgproto3.BinaryFormat})
		defer data.Close()
		return s.engine().LoadDataset(ctx, name, mode, data)
	}}
}
