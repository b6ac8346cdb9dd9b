package store

import (
	"slices"

	"arrayd/internal/chunk/where"
)

// Portion is some of the blocks of one version of an array: what a task is given to read.
// It never changes, and can be read while the snapshot that it came from is held.
type Portion struct {
	table   *Table // with only the portion's extents
	version int64
}

// Portion returns the blocks in which the conditions may hold.
func (c *Cells) Portion(conditions []*where.Condition) *Portion {
	c.table.reads.note(conditions)
	var chunks []*gridChunk
	for _, in := range c.table.chunks {
		if !c.table.mayMatch(in, conditions) {
			continue
		}
		var extents []extent
		for e := range in.all() {
			if e.aliveIn(c.version) && e.block.info.Judge(conditions) != where.None {
				extents = append(extents, e)
			}
		}
		if len(extents) > 0 {
			chunks = append(chunks, newChunk(in.position, extents))
		}
	}
	return (&Portion{table: c.table, version: c.version}).with(chunks)
}

// with returns the portion of the same version that has the given chunks, which are in order.
func (p *Portion) with(chunks []*gridChunk) *Portion {
	t := *p.table
	t.chunks = chunks
	return &Portion{table: &t, version: p.version}
}

// Table returns the array, as if it had only the portion's cells.
func (p *Portion) Table() *Table { return p.table }

// Cells returns the portion's cells.
func (p *Portion) Cells() *Cells { return &Cells{table: p.table, version: p.version} }

// Empty returns a portion of the same version with no cells.
func (p *Portion) Empty() *Portion { return p.with(nil) }

// Bytes returns the stored size of some columns, or of all for nil.
func (p *Portion) Bytes(columns []bool) int64 {
	var bytes int64
	for _, chunk := range p.Cells().Summary() {
		for c, size := range chunk.Bytes {
			if columns == nil || c < len(columns) && columns[c] {
				bytes += size
			}
		}
	}
	return bytes
}

// Split cuts a portion, chunk by chunk and between blocks, into at most n of about equal cells.
func (p *Portion) Split(n int) []*Portion {
	var parts []*Portion
	left := p.Cells().Count()
	var wanted int64 // the cells that the last part still lacks
	for _, c := range p.table.chunks {
		for extents := slices.Collect(c.all()); len(extents) > 0; {
			if wanted <= 0 {
				toCome := int64(max(n-len(parts), 1))
				parts, wanted = append(parts, p.Empty()), (left+toCome-1)/toCome
			}
			taken := 0
			for ; taken < len(extents) && (wanted > 0 || extents[taken].block == extents[taken-1].block); taken++ {
				cells := int64(extents[taken].cells)
				wanted, left = wanted-cells, left-cells
			}
			t := parts[len(parts)-1].table
			t.chunks, extents = append(t.chunks, newChunk(c.position, slices.Clone(extents[:taken]))), extents[taken:]
		}
	}
	return parts
}

// SnapshotOf returns a database of the portions' arrays, in which each has the cells of its
// first portion. It needs no Release.
func SnapshotOf(portions ...*Portion) *Snapshot {
	state := emptyCatalogue(nil)
	for _, p := range portions {
		if state.tables[p.table.Name] == nil {
			state.tables[p.table.Name] = p.table
		}
	}
	return state.unpinned()
}
