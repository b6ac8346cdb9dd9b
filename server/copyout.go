package server

import (
	"cmp"
	"context"

	"github.com/jackc/pgproto3/v2"

	"arrayd/array"
	"arrayd/internal/formats/pgcopy"
	"arrayd/server/internal/rows"
)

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
