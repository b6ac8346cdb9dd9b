package server

import (
	"context"
	"slices"

	"github.com/jackc/pgproto3/v2"

	"arrayd/afl"
	"arrayd/chunk"
	"arrayd/internal/formats/pgcopy"
	"arrayd/internal/sqlerr"
	"arrayd/server/internal/rows"
)

// copyToStream is COPY FROM STDIN for a stream, which commits rows as they arrive.
func (s *pgSession) copyToStream(ctx context.Context, name string, columns []afl.Column, listed []string, dialect pgcopy.Dialect) (result, error) {
	if err := s.refuseInRealTransaction("a COPY to a stream"); err != nil {
		return nil, err
	}
	widen := func(b *chunk.Batch) *chunk.Batch { return b }
	if slices.Contains(listed, "row_no") || slices.Contains(listed, "arrival") {
		return nil, sqlerr.New(sqlerr.DuplicateName, "row_no and arrival are set by the server")
	}
	if listed != nil {
		indexes, err := columnIndexes(name, columns, listed)
		if err != nil {
			return nil, err
		}
		for c := range columns { // what is left out is null, which the stream may refuse
			columns[c].Nullable = columns[c].Nullable || !slices.Contains(indexes, c)
		}
		if widen, err = s.widener(name, columns, indexes); err != nil {
			return nil, err
		}
		columns = pick(nil, columns, indexes)
	}
	overall, each := copyFormats(dialect, len(columns))
	data := s.conn.CopyIn(ctx, &pgproto3.CopyInResponse{OverallFormat: overall, ColumnFormatCodes: each})
	defer data.Close()
	decoder := pgcopy.NewDecoder(data, rows.CopyColumns(columns), dialect)
	decoder.Zone = s.settings.zone
	decoder.Eager, decoder.Milliseconds = true, true
	return s.engine().Append(ctx, name, func() (*chunk.Batch, error) {
		b, err := decoder.Next()
		if err != nil {
			return nil, err
		}
		return widen(b), nil
	})
}

// passOn sends what is buffered if the result is a subscription, whose next rows may be long in coming.
func (s *pgSession) passOn(r result) error {
	if query, ok := r.(*afl.Result); ok && query.Endless() {
		return s.conn.Flush()
	}
	return nil
}
