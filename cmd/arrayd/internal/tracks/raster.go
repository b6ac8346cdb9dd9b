package tracks

import (
	"context"
	"fmt"
	"slices"

	"arrayd/chunk"
	"arrayd/cmd/arrayd/internal/plot"
	"arrayd/internal/formats"
	"arrayd/internal/lex"
)

// The columns of a raster as [Track.raster] asks for it.
const (
	sidColumn = iota
	binColumn
	firstMeasure
)

// raster runs region_raster, and gives add the measures of each run of cells of one sample, with that sample's row.
func (t *Track) raster(ctx context.Context, regions string, r Request, measures string, add func(row int, bins []int64, measures []chunk.Vector)) (*Picture, error) {
	attribute := ""
	if r.Attribute != "" {
		attribute = ", " + lex.QuoteName(r.Attribute)
	}
	sink := &rowSink{rowOf: map[int64]int{}, add: add}
	for row, sids := range r.Rows {
		for _, sid := range sids {
			sink.rowOf[sid] = row
		}
	}
	query := fmt.Sprintf("project(region_raster(%s, %s, %d%s), %s)", regions, box(r.Locus), r.Width, attribute, measures)
	err := t.conn.Receive(ctx, query, func([]formats.Column) (formats.Sink, error) { return sink, nil })
	panel := plot.Panel{Rows: make([]plot.PanelRow, len(r.Rows)), Bins: r.bins(), Left: r.Left, Width: r.Width}
	return &Picture{Panel: panel, Query: query, Strays: slices.Compact(sink.strays)}, err
}

// rowSink deals the cells of a raster to their rows.
type rowSink struct {
	rowOf  map[int64]int
	add    func(row int, bins []int64, measures []chunk.Vector)
	strays []int64

	// flat has the memory for constant columns that are written out.
	flat, run []chunk.Vector
	cells     chunk.Batch
}

func (s *rowSink) Write(cells *chunk.Batch) error {
	const mostStrays = 1000
	if s.flat == nil {
		s.flat, s.run, s.cells.Cols = make([]chunk.Vector, len(cells.Cols)), make([]chunk.Vector, len(cells.Cols)), make([]chunk.Vector, len(cells.Cols))
	}
	for c := range cells.Cols {
		s.cells.Cols[c] = *cells.Cols[c].Flat(cells.Len, &s.flat[c])
	}
	sids := s.cells.Cols[sidColumn].Ints[:cells.Len]
	for from, to := 0, 0; from < len(sids); from = to {
		for to < len(sids) && sids[to] == sids[from] {
			to++
		}
		row, isListed := s.rowOf[sids[from]]
		if !isListed {
			if len(s.strays) < mostStrays {
				s.strays = append(s.strays, sids[from])
			}
			continue
		}
		for c := range s.run {
			s.run[c] = s.cells.Cols[c].Slice(from, to)
		}
		s.add(row, s.run[binColumn].Ints, s.run[firstMeasure:])
	}
	return nil
}

func (*rowSink) Close() error { return nil }
