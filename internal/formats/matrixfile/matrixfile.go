// Package matrixfile writes matrices that have a column for each sample.
//
// The cells of a matrix of regions come as a batch of regions whose features are the value and then,
// if the rows have one, a name. [Aligned] makes the rows from a map's cells as they come. Any other
// cells are sorted by [RegionKey] first, and go to [Table.NewPivot], or to [NewMarket] to stay sparse.
// [Table.NewSquare] writes a matrix whose rows are samples too.
//
// The columns are known only when all cells have been seen, so values wait in a temporary file.
package matrixfile

import (
	"fmt"
	"io"

	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/formats/csvfile"
	"arrayd/internal/formats/delimited"
	"arrayd/internal/genome/region"
)

// The features of a cell.
const (
	valueColumn = region.Rank + iota
	nameColumn
)

// RegionKey has the coordinates in which the cells of one row agree, in the order in which rows sort.
var RegionKey = []int{region.Chr, region.Left, region.Right, region.Strand, region.X}

// batchValues is about how many values go to a sink at once.
const batchValues = 1 << 16

// Table says how a matrix is written as delimited text.
type Table struct {
	Style delimited.Style
	// HasNames means that the regions have a name.
	HasNames bool
	// Fill is written where a sample has no value.
	Fill string
	// ZeroesAbsent has 0 written instead for a sample that has no cell at all.
	ZeroesAbsent bool
}

// RowHeadings returns the names of the columns that come before the samples in a matrix of regions.
func (t Table) RowHeadings() []string {
	if t.HasNames {
		return []string{"chr", "left", "right", "strand", "name"}
	}
	return []string{"chr", "left", "right", "strand"}
}

// NewRegionSink returns a sink of whole rows: the columns of [Table.RowHeadings], and a value for each sample.
func (t Table) NewRegionSink(out io.Writer, columns []Sample) formats.Sink {
	return t.newSink(out, t.RowHeadings(), columns)
}

func (t Table) newSink(out io.Writer, leading []string, columns []Sample) formats.Sink {
	var headings []csvfile.Heading
	for _, name := range leading {
		headings = append(headings, csvfile.Heading{Name: name})
	}
	for _, column := range columns {
		heading := csvfile.Heading{Name: column.Name, Null: t.Fill}
		if column.IsAbsent && t.ZeroesAbsent {
			heading.Null = "0"
		}
		headings = append(headings, heading)
	}
	return csvfile.NewHeadedSink(out, headings, t.Style)
}

// appendRegion adds the region of cell i to the columns of [Table.RowHeadings].
func appendRegion(row []chunk.Vector, cells *chunk.Batch, i int) {
	sources := [...]int{region.Chr, region.Left, region.Right, region.Strand, nameColumn}
	for c := range row {
		row[c].Append(&cells.Cols[sources[c]], i, i+1)
	}
}

func errTwoValues(cells *chunk.Batch, i int) error {
	text := func(column int) string { return formats.TextOf(&cells.Cols[column], i) }
	return fmt.Errorf("sample %s has two values for %s:%s-%s", text(region.Sid), text(region.Chr), text(region.Left), text(region.Right))
}

// rowStarts finds where rows start among sorted cells, from one batch to the next.
type rowStarts struct {
	// last is the latest cell.
	last  chunk.Batch
	marks []bool
}

// mark returns whether each cell differs in its key from the one before. The marks are lent until the next call.
func (s *rowStarts) mark(cells *chunk.Batch, key []int) []bool {
	s.marks = formats.MarkChanges(s.marks, cells, key...)
	for _, c := range key {
		s.marks[0] = s.marks[0] || s.last.Len == 0 || cells.Cols[c].Compare(0, &s.last.Cols[c], 0) != 0
	}
	s.last.Gather(cells, []int32{int32(cells.Len - 1)})
	return s.marks
}
