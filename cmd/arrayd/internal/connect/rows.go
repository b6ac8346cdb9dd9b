package connect

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"arrayd/array"
)

// Column is a result's column as the wire describes it: a labelled coordinate is a
// string, and a type that PostgreSQL lacks is the next wider one.
type Column struct {
	Name string
	Type array.Type
}

var typesByOID = map[uint32]array.Type{
	pgtype.BoolOID:        array.Bool,
	pgtype.Int2OID:        array.Int16,
	pgtype.Int4OID:        array.Int32,
	pgtype.Int8OID:        array.Int64,
	pgtype.NumericOID:     array.Uint64,
	pgtype.Float4OID:      array.Float,
	pgtype.Float8OID:      array.Double,
	pgtype.ByteaOID:       array.Binary,
	pgtype.TimestampOID:   array.Datetime,
	pgtype.TimestamptzOID: array.DatetimeTZ,
}

func columnsOf(fields []pgconn.FieldDescription) []Column {
	var columns []Column
	for _, field := range fields {
		t, known := typesByOID[field.DataTypeOID]
		if !known {
			t = array.String
		}
		columns = append(columns, Column{Name: field.Name, Type: t})
	}
	return columns
}

// Find returns the place of the first column of the given name, or -1.
func Find(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.Name == name })
}

// Row is one row in PostgreSQL's text. A null is nil.
type Row = [][]byte

// Rows is the result of one statement, read as it arrives.
type Rows struct {
	// Columns is empty for a statement that returns no cells.
	Columns []Column
	// Tag is the server's summary, such as "INSERT 0 5", once Each has returned.
	Tag string

	results *pgconn.MultiResultReader
	reader  *pgconn.ResultReader // nil if the statement has already ended
	cancel  context.CancelFunc
}

// Query starts one statement. The caller must call Each or Close.
func (c *Conn) Query(ctx context.Context, statement string) (*Rows, error) {
	ctx, cancel := context.WithCancel(ctx)
	r := &Rows{results: c.Exec(ctx, statement), cancel: cancel}
	if !r.results.NextResult() {
		return r, r.finish()
	}
	r.reader = r.results.ResultReader()
	r.Columns = columnsOf(r.reader.FieldDescriptions())
	return r, nil
}

// Each lends every row to visit, in order. If visit fails, the statement is cancelled.
func (r *Rows) Each(visit func(Row) error) error {
	for r.reader != nil && r.reader.NextRow() {
		if err := visit(r.reader.Values()); err != nil {
			r.Close()
			return err
		}
	}
	return r.finish()
}

// Close cancels the statement, unless it has ended.
func (r *Rows) Close() {
	r.cancel()
	_ = r.finish() // the error can only say that it was cancelled
}

func (r *Rows) finish() error {
	defer r.cancel()
	if r.reader != nil {
		tag, _ := r.reader.Close() // results.Close returns the same error
		r.Tag, r.reader = tag.String(), nil
	}
	return r.results.Close()
}

// Run runs a statement for its effect.
func (c *Conn) Run(ctx context.Context, statement string) error {
	return c.Exec(ctx, statement).Close()
}

// Records runs a statement with a small result and returns each row by column name.
// A null is the empty string.
func (c *Conn) Records(ctx context.Context, statement string) ([]map[string]string, error) {
	rows, err := c.Query(ctx, statement)
	if err != nil {
		return nil, err
	}
	var records []map[string]string
	err = rows.Each(func(row Row) error {
		record := make(map[string]string, len(row))
		for i, value := range row {
			record[rows.Columns[i].Name] = string(value)
		}
		records = append(records, record)
		return nil
	})
	return records, err
}

// QueryWith runs a statement with a small result, whose parameters are given as text.
func (c *Conn) QueryWith(ctx context.Context, statement string, parameters [][]byte) ([]Column, []Row, error) {
	reader := c.ExecParams(ctx, statement, parameters, nil, nil, nil)
	columns := columnsOf(reader.FieldDescriptions())
	result := reader.Read()
	return columns, result.Rows, result.Err
}

// Columns returns the columns that a statement would give, without running it.
func (c *Conn) Columns(ctx context.Context, statement string) ([]Column, error) {
	description, err := c.Prepare(ctx, "", statement, nil)
	if err != nil {
		return nil, err
	}
	return columnsOf(description.Fields), nil
}
