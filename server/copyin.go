package server

import (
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

func (s *pgSession) copyIn(ctx context.Context, name string, listed []string, dialect pgcopy.Dialect, load afl.ArrayLoad) (cells int64, err error) {
	if dialect.Format.IsColumnar() {
		data := s.conn.CopyIn(ctx, &pgproto3.CopyInResponse{OverallFormat: pgproto3.BinaryFormat})
		defer data.Close()
		if dialect.Format == pgcopy.Arrow {
			return s.loadArrow(ctx, name, load, dialect.Dense, data)
		}
		return s.engine().LoadCells(ctx, name, load, data)
	}
	var incoming *incomingRows
	defer func() {
		if incoming != nil {
			incoming.close()
		}
	}()
	return s.engine().LoadArray(ctx, name, load, func(columns []afl.Column) (_ func() (*chunk.Batch, error), err error) {
		if incoming, err = s.receiveRows(ctx, name, columns, listed, dialect); err != nil {
			return nil, err
		}
		return incoming.next, nil
	})
}

// incomingRows is the data of a COPY FROM STDIN in the format text, csv or binary.
type incomingRows struct {
	data    *wire.CopyIn
	decoder *pgcopy.Decoder
	widen   func(*chunk.Batch) *chunk.Batch
}

// receiveRows asks the client for rows that have the listed columns of an array or a stream, or all if none are listed.
func (s *pgSession) receiveRows(ctx context.Context, name string, columns []afl.Column, listed []string, dialect pgcopy.Dialect) (*incomingRows, error) {
	incoming := &incomingRows{widen: func(b *chunk.Batch) *chunk.Batch { return b }}
	if listed != nil {
		indexes, err := columnIndexes(name, columns, listed)
		if err != nil {
			return nil, err
		}
		if incoming.widen, err = s.widener(name, columns, indexes); err != nil {
			return nil, err
		}
		columns = pick(nil, columns, indexes)
	}
	overall, each := copyFormats(dialect, len(columns))
	incoming.data = s.conn.CopyIn(ctx, &pgproto3.CopyInResponse{OverallFormat: overall, ColumnFormatCodes: each})
	incoming.decoder = pgcopy.NewDecoder(incoming.data, rows.CopyColumns(columns), dialect)
	incoming.decoder.Zone = s.settings.zone
	return incoming, nil
}

// next returns a batch with every column, listed or not.
func (r *incomingRows) next() (*chunk.Batch, error) {
	b, err := r.decoder.Next()
	if err != nil {
		return nil, err
	}
	return r.widen(b), nil
}

func (r *incomingRows) close() { r.data.Close() }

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
