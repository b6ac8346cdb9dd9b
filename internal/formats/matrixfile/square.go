package matrixfile

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
)

// The columns of a square's cells.
const (
	rowSidColumn = iota
	columnSidColumn
	squareValueColumn
)

// Square is a sink for a matrix of samples by samples. A cell is the sid of its row, the sid of its column
// and its value. The cells come sorted by the first.
type Square struct {
	table     Table
	valueType array.Type
	cells     spool

	rowSids, columnSids Sids
	rowsMet, columnsMet *samplePlaces
}

// NewSquare returns a sink for values of the given type. It keeps them in scratch, which is empty.
func (t Table) NewSquare(scratch *os.File, valueType array.Type) *Square {
	return &Square{
		table: t, valueType: valueType, cells: spool{scratch: scratch},
		rowSids: Sids{}, columnSids: Sids{}, rowsMet: newSamplePlaces(nil), columnsMet: newSamplePlaces(nil),
	}
}

// Write takes cells.
func (s *Square) Write(cells *chunk.Batch) error {
	for i := range cells.Len {
		s.rowsMet.meet(&cells.Cols[rowSidColumn], i, s.rowSids)
		s.columnsMet.meet(&cells.Cols[columnSidColumn], i, s.columnSids)
	}
	return s.cells.add(cells)
}

// Close does nothing: the file is written by [Square.WriteTable].
func (s *Square) Close() error { return nil }

// squareCorner heads the names of the rows.
var squareCorner = []string{"sample"}

// Arrange returns the samples of the rows and of the columns.
func (s *Square) Arrange(down, across Axis) (rows, columns []Sample) {
	return down.Arrange(s.rowSids, squareCorner), across.Arrange(s.columnSids, squareCorner)
}

// WriteTable writes the matrix, with the rows and columns of [Square.Arrange].
func (s *Square) WriteTable(out io.Writer, rows, columns []Sample) error {
	w := &squareWriter{Square: s, out: s.table.newSink(out, squareCorner, columns), rows: rows, isSet: make([]bool, len(columns))}
	w.row = chunk.Batch{Len: 1, Cols: make([]chunk.Vector, 1+len(columns))}
	w.clearRow()
	rowPlaces, columnPlaces := newSamplePlaces(rows), newSamplePlaces(columns)
	err := s.cells.replay(func(cells *chunk.Batch) error {
		for i := range cells.Len {
			row, _ := rowPlaces.find(&cells.Cols[rowSidColumn], i)
			column, _ := columnPlaces.find(&cells.Cols[columnSidColumn], i)
			if err := w.writeRowsBefore(row); err != nil {
				return err
			}
			if w.isSet[column] {
				return fmt.Errorf("there are two values for the samples %s and %s", rows[row].Name, columns[column].Name)
			}
			w.isSet[column] = true
			w.row.Cols[1+column].SetConst(cells.Cols[squareValueColumn].Value(i))
		}
		return nil
	})
	if err == nil {
		err = w.writeRowsBefore(len(rows))
	}
	return cmp.Or(err, w.out.Close())
}

// squareWriter fills one row at a time.
type squareWriter struct {
	*Square
	out  formats.Sink
	rows []Sample
	// written counts the rows before the one that is being filled.
	written int
	row     chunk.Batch
	isSet   []bool
}

func (w *squareWriter) clearRow() {
	clear(w.isSet)
	for c := 1; c < len(w.row.Cols); c++ {
		w.row.Cols[c].SetConst(array.Value{Type: w.valueType, Null: 1})
	}
}

func (w *squareWriter) writeRowsBefore(end int) error {
	for ; w.written < end; w.written++ {
		sample := w.rows[w.written]
		w.row.Cols[0].SetConst(joined(sample.Name))
		if sample.IsAbsent && w.table.ZeroesAbsent {
			for c := 1; c < len(w.row.Cols); c++ {
				w.row.Cols[c].SetConst(array.Value{Type: w.valueType})
			}
		}
		if err := w.out.Write(&w.row); err != nil {
			return err
		}
		w.clearRow()
	}
	return nil
}
