package server

import (
	"errors"
	"io"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/chunk"
)

// batchEncoder appends a batch's messages.
type batchEncoder = func(dst []byte, b *chunk.Batch) []byte

// result is what running a statement gave. It is [afl.Result], or made to look like one.
type result interface {
	Columns() []afl.Column
	Next() (*chunk.Batch, error)
	Each(newEncoder func() batchEncoder, deliver func(encoded []byte, cells int) error) error
	Tag() string
	Notices() []string
	Written() []string
	Close()
}

// answer is a result that the server itself makes.
type answer struct {
	tag     string
	written []string
	columns []afl.Column
	next    func() (*chunk.Batch, error)
}

func (a *answer) Columns() []afl.Column       { return a.columns }
func (a *answer) Next() (*chunk.Batch, error) { return a.next() }
func (a *answer) Tag() string                 { return a.tag }
func (a *answer) Notices() []string           { return nil }
func (a *answer) Written() []string           { return a.written }
func (a *answer) Close()                      {}

func (a *answer) Each(newEncoder func() batchEncoder, deliver func([]byte, int) error) error {
	return encodeEach(a.next, newEncoder(), deliver)
}

// encodeEach does the work of [afl.Result.Each] on one goroutine.
func encodeEach(next func() (*chunk.Batch, error), encode batchEncoder, deliver func([]byte, int) error) error {
	var encoded []byte
	for {
		b, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		encoded = encode(encoded[:0], b)
		if err := deliver(encoded, b.Len); err != nil {
			return err
		}
	}
}

func textColumns(names ...string) []afl.Column {
	columns := make([]afl.Column, len(names))
	for c, name := range names {
		columns[c] = afl.Column{Name: name, Type: array.String}
	}
	return columns
}

// table returns a result of the given rows, whose values are strings, int64s or nil.
func table(columns []afl.Column, rows [][]any) result {
	b := &chunk.Batch{Len: len(rows), Cols: make([]chunk.Vector, len(columns))}
	for c, column := range columns {
		v := &b.Cols[c]
		v.Reset(column.Type, len(rows))
		for i, row := range rows {
			switch value := row[c].(type) {
			case string:
				v.Texts[i] = value
			case int64:
				v.Ints[i] = value
			default:
				v.SetNull(i, 0)
			}
		}
	}
	given := false
	return &answer{columns: columns, next: func() (*chunk.Batch, error) {
		if given {
			return nil, io.EOF
		}
		given = true
		return b, nil
	}}
}

// narrowed is some of a result's columns.
type narrowed struct {
	result
	indexes []int
	view    chunk.Batch
}

func (n *narrowed) Columns() []afl.Column { return pick(nil, n.result.Columns(), n.indexes) }

func (n *narrowed) narrow(view, b *chunk.Batch) *chunk.Batch {
	view.Len, view.Cols = b.Len, pick(view.Cols[:0], b.Cols, n.indexes)
	return view
}

func (n *narrowed) Next() (*chunk.Batch, error) {
	b, err := n.result.Next()
	if err != nil {
		return nil, err
	}
	return n.narrow(&n.view, b), nil
}

func (n *narrowed) Each(newEncoder func() batchEncoder, deliver func([]byte, int) error) error {
	return n.result.Each(func() batchEncoder {
		encode, view := newEncoder(), new(chunk.Batch)
		return func(dst []byte, b *chunk.Batch) []byte { return encode(dst, n.narrow(view, b)) }
	}, deliver)
}

func pick[T any](dst, all []T, indexes []int) []T {
	for _, i := range indexes {
		dst = append(dst, all[i])
	}
	return dst
}
