package pgcopy

// RefusedRows is the fault of rows that were read well, but that a stream would not take. Its message does not name
// COPY, since a Go program sends rows without one. The server adds that word.
type RefusedRows struct {
	// Place is such as "row 3" or "rows 1 to 500".
	Place string
	Cause error
}

func (e RefusedRows) Error() string { return e.Place + ": " + e.Cause.Error() }

func (e RefusedRows) Unwrap() error { return e.Cause }
