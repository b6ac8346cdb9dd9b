package store

import (
	"maps"
	"slices"

	"arrayd/chunk"
)

// cohort is the extents that share a position along the first dimension, and were born and died together.
// Since no version tells them apart, their cells can be put in new blocks in any way.
type cohort struct {
	// extent has their lifetime, the first and last of their cells, and no block.
	extent
	chunks map[*gridChunk][]extent
}

// cohorts returns a table's extents in cohorts. It fails if some version has two cohorts whose cells
// interleave in row-major order, which a deletion can leave. Those could not share a chunk as they are.
func (t *Table) cohorts() (_ []*cohort, ok bool) {
	found := map[[3]int64]*cohort{}
	for _, in := range t.chunks {
		for e := range in.all() {
			key := [3]int64{in.position[0], e.born, e.died}
			c := found[key]
			if c == nil {
				c = &cohort{extent{born: e.born, died: e.died, footprint: &footprint{first: e.first, last: e.last}}, map[*gridChunk][]extent{}}
				found[key] = c
			}
			if slices.Compare(e.first, c.first) < 0 {
				c.first = e.first
			}
			if slices.Compare(e.last, c.last) > 0 {
				c.last = e.last
			}
			c.cells += e.cells
			c.chunks[in] = append(c.chunks[in], e)
		}
	}
	cohorts := slices.SortedFunc(maps.Values(found), func(a, b *cohort) int { return compareExtents(a.extent, b.extent) })
	ranges := make([]extent, len(cohorts))
	for i, c := range cohorts {
		ranges[i] = c.extent
	}
	return cohorts, checkVersions(t, slices.Values(ranges)) == nil
}

// regrid writes all the cells of the writer's draft again, in a grid whose chunks are whole in every dimension but
// the first, and there are a multiple of the present ones. Every version keeps its cells.
func (w *Writer) regrid(g grid, cohorts []*cohort) error {
	w.memory.Take(int64(w.space.blockBytes))
	defer w.memory.Give(int64(w.space.blockBytes))
	t, old := w.table, *w.table
	t.grid, t.chunks = g, nil
	encoder := t.newEncoder()
	for _, c := range cohorts {
		position := g.position(nil, t.Schema.Dims, c.first)
		out := w.segments.newPacker(position, encoder)
		if err := w.copyCells(c.cellsIn(old), out); err != nil {
			return err
		}
		extents := make([]extent, len(out.sealed))
		for i, b := range out.sealed {
			extents[i] = b.bornIn(c.born)
		}
		t.editChunk(position, nil, endedIn(c.died, extents))
	}
	return nil
}

// cellsIn returns the cohort's cells, given the table that it is from.
func (c *cohort) cellsIn(t Table) *Cells {
	t.chunks = nil
	for in, extents := range c.chunks {
		t.chunks = append(t.chunks, newChunk(in.position, extents))
	}
	slices.SortFunc(t.chunks, func(a, b *gridChunk) int { return slices.Compare(a.position, b.position) })
	return &Cells{table: &t, version: c.born}
}

func (w *Writer) copyCells(cells *Cells, out *packer) error {
	err := cells.each(ScanOptions{RowMajor: true, Context: w.ctx}, func(b *chunk.Batch) error { return out.add(b, 0, b.Len) })
	if err != nil {
		return err
	}
	return out.seal()
}
