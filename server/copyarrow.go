package server

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/jackc/pgproto3/v2"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/internal/description"
	"arrayd/internal/formats"
	"arrayd/internal/formats/arrowstream"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
	"arrayd/server/internal/rows"
)

// sendArrow sends a result as the data of a COPY TO (FORMAT arrow).
func (s *pgSession) sendArrow(r result, dense bool) (sent int64, err error) {
	var properties array.Properties
	query, isWhole := r.(*afl.Result)
	if isWhole {
		properties = query.Properties()
	}
	if dense {
		if !isWhole {
			return 0, sqlerr.New(sqlerr.Unsupported, "only an array or a query of arrays can be DENSE")
		}
		query.KeepPositions()
	}
	writer, err := rows.NewArrowWriter(r.Columns(), properties, dense, s.conn.Write)
	if err := cmp.Or(err, s.passOn(r)); err != nil {
		return 0, err
	}
	err = r.Each(writer.NewEncoder, func(piece []byte, cells int) error {
		sent += int64(cells)
		s.server.metrics.rowsSent.Add(float64(cells))
		if err := writer.Add(piece, cells); err != nil || !isWhole || !query.Endless() {
			return err
		}
		return cmp.Or(writer.Flush(), s.conn.Flush())
	})
	if err == nil {
		err = writer.Close()
		s.conn.Send(&pgproto3.CopyDone{})
	}
	return sent, err
}

// loadArrow stores the data of a COPY FROM (FORMAT arrow).
func (s *pgSession) loadArrow(ctx context.Context, name string, load afl.ArrayLoad, dense bool, data io.Reader) (cells int64, err error) {
	load.Positions = load.Positions || dense
	return s.engine().LoadCells(ctx, name, load, &lazyReader{open: func() (io.Reader, error) {
		target, err := description.OfSchema(ctx, s.engine(), cmp.Or(load.Schema, lex.QuoteName(name)))
		if err != nil {
			return nil, err
		}
		schema := target.Schema()
		if dense && slices.ContainsFunc(schema.Dims, func(dim array.Dimension) bool { return dim.Labels != "" }) {
			return nil, sqlerr.New(sqlerr.Unsupported, "a dimension with labels takes its labels, which a dense stream does not have")
		}
		reader, err := arrowstream.NewReader(data, s.settings.zone)
		if err != nil {
			return nil, err
		}
		if isDense := reader.Rank() > 0; isDense != dense {
			return nil, sqlerr.New(sqlerr.BadCopyData, "COPY needs the option DENSE if the Arrow stream is dense, and only then")
		}
		return reader.Cells(loadedColumns(schema, load.Positions)), nil
	}})
}

// loadedColumns returns the columns that a stream of cells has for an array.
func loadedColumns(schema array.Schema, positions bool) (columns []formats.Column) {
	for _, dim := range schema.Dims {
		column := formats.Column{Name: dim.Name, Type: array.Int64}
		if dim.Labels != "" {
			column.Type = array.String
		} else if dim.Coords != nil && !positions {
			column.Type = dim.Coords.ShownType()
		}
		columns = append(columns, column)
	}
	for _, attribute := range schema.Attrs {
		if attribute.Labels != "" {
			attribute.Type = array.String
		}
		columns = append(columns, formats.Column{Name: attribute.Name, Type: attribute.Type})
	}
	return columns
}

// lazyReader opens its source at the first read, so a load that is refused asks the client for nothing.
type lazyReader struct {
	open   func() (io.Reader, error)
	source io.Reader
	err    error
}

func (l *lazyReader) Read(p []byte) (int, error) {
	if l.source == nil && l.err == nil {
		l.source, l.err = l.open()
	}
	if l.err != nil {
		return 0, l.err
	}
	return l.source.Read(p)
}
