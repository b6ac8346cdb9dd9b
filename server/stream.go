package server

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"arrayd/afl"
	"arrayd/internal/formats/pgcopy"
	"arrayd/internal/sqlerr"
)

// copyToStream is COPY FROM STDIN for a stream, which commits rows as they arrive.
func (s *pgSession) copyToStream(ctx context.Context, name string, columns []afl.Column, listed []string, dialect pgcopy.Dialect) (result, error) {
	if err := s.refuseInRealTransaction("a COPY to a stream"); err != nil {
		return nil, err
	}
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
	}
	incoming, err := s.receiveRows(ctx, name, columns, listed, dialect)
	if err != nil {
		return nil, err
	}
	defer incoming.close()
	incoming.decoder.Eager, incoming.decoder.Milliseconds = true, true
	appended, err := s.engine().Append(ctx, name, incoming.next)
	if _, isRefused := errors.AsType[pgcopy.RefusedRows](err); isRefused {
		return nil, fmt.Errorf("COPY, %w", err)
	}
	return appended, err
}

// passOn sends what is buffered if the result is a subscription, whose next rows may be long in coming.
func (s *pgSession) passOn(r result) error {
	if query, ok := r.(*afl.Result); ok && query.Endless() {
		return s.conn.Flush()
	}
	return nil
}
