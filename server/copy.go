package server

import (
	"context"
	"slices"

	"github.com/jackc/pgproto3/v2"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/internal/formats/pgcopy"
	"arrayd/internal/sqlerr"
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
