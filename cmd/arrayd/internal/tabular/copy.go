package tabular

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/formats"
	"arrayd/internal/formats/cellstream"
)

func columnNames(schema array.Schema) (names []string) {
	for _, d := range schema.Dims {
		names = append(names, d.Name)
	}
	for _, a := range schema.Attrs {
		names = append(names, a.Name)
	}
	return names
}

// copyCells sends the file's rows in one COPY with the given further options, and returns the number of cells.
func (l *loader) copyCells(ctx context.Context, p *plan, options string) (int64, error) {
	if l.Append && (p.columns[0] == rowNumber || p.source.Shape() != nil) {
		options += ", renumber"
	}
	if p.source.Shape() != nil && slices.ContainsFunc(p.schema.Dims, func(d array.Dimension) bool { return d.Coords != nil }) {
		options += ", positions" // which is all that a grid's file has
	}
	if err := l.Notices.Err(); err != nil {
		return 0, err
	}
	s := &sender{plan: p, nans: newNaNFilter(l, p)}
	if err := l.conn.Send(ctx, fmt.Sprintf("COPY %s FROM STDIN (format arrayd%s)", l.name, options), s.send); err != nil {
		return 0, err
	}
	return s.cells.Load(), nil
}

// sender writes a file as a stream of cells.
type sender struct {
	*plan
	nans  *nanFilter
	cells atomic.Int64
}

// send's error aborts the COPY, so a doubt that strict mode refuses stores nothing, however late it comes.
func (s *sender) send(ctx context.Context, stream io.Writer) error {
	write := func(data []byte) error {
		_, err := stream.Write(data)
		return err
	}
	columns := make([]formats.Column, len(s.columns))
	for i, name := range columnNames(s.schema) {
		columns[i] = formats.Column{Name: name, Type: array.Int64}
		if s.columns[i] != rowNumber {
			columns[i].Type = s.types[s.columns[i]]
		}
	}
	if err := write(cellstream.AppendHeader(nil, columns)); err != nil {
		return err
	}
	if err := s.source.Scan(ctx, s.newEncoder, write); err != nil {
		return err
	}
	if err := s.nans.report(); err != nil {
		return err
	}
	return write([]byte(cellstream.End))
}

func (s *sender) newEncoder() formats.Encoder {
	var encoder cellstream.Encoder
	var cells, kept chunk.Batch
	var numbers chunk.Vector
	return func(dst []byte, rows *chunk.Batch, first int64) ([]byte, error) {
		if rows.Len == 0 {
			return dst, nil
		}
		s.arrange(&cells, rows, first, &numbers)
		stored, places := s.nans.apply(&cells, &kept)
		if fault := s.checkCoordinates(stored); fault != nil {
			if places != nil {
				fault.Row = int(places[fault.Row])
			}
			return nil, fault
		}
		s.cells.Add(int64(stored.Len))
		return encoder.Append(dst, stored), nil
	}
}

// arrange makes cells the coordinates and attributes of rows, which it changes and shares memory with.
func (p *plan) arrange(cells, rows *chunk.Batch, first int64, numbers *chunk.Vector) {
	cells.Len, cells.Cols = rows.Len, cells.Cols[:0]
	for i, column := range p.columns {
		if column == rowNumber {
			numbers.Reset(array.Int64, rows.Len)
			kernel.Iota(numbers.Ints, first+p.offsets[i])
			cells.Cols = append(cells.Cols, *numbers)
			continue
		}
		v := rows.Cols[column]
		if p.offsets[i] != 0 {
			kernel.AddIntConst(v.Ints, v.Ints, p.offsets[i])
		}
		if v.Type == array.DatetimeTZ { // as in PostgreSQL, only the instant is kept
			for j, packed := range v.Ints {
				utc, _ := array.UnpackTZ(packed)
				v.Ints[j] = array.PackTZ(utc, 0)
			}
		}
		cells.Cols = append(cells.Cols, v)
	}
}

// checkCoordinates returns the fault of the first cell that lacks a coordinate, or nil.
func (p *plan) checkCoordinates(cells *chunk.Batch) (fault *formats.RowError) {
	for d, dim := range p.schema.Dims {
		row := slices.IndexFunc(cells.Cols[d].Nulls, func(null uint8) bool { return null != 0 })
		if 0 <= row && row < cells.Len && (fault == nil || row < fault.Row) {
			fault = &formats.RowError{Row: row, Cause: fmt.Errorf("%s is a dimension, so every row needs a value for it", dim.Name)}
		}
	}
	return fault
}
