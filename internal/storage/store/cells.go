package store

import (
	"slices"

	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/where"
)

// Cells is one version of an array. It can be read while its snapshot is held.
type Cells struct {
	table   *Table
	version int64
}

// Version returns the version's number, or 0 if the array was never written.
func (c *Cells) Version() int64 { return c.version }

// spans returns the version's cells in a chunk. The caller must not change them.
func (c *Cells) spans(in *gridChunk) []span {
	if c.version == c.table.Latest() {
		return in.latest()
	}
	return in.spansIn(c.version)
}

// Count returns the number of cells.
func (c *Cells) Count() int64 {
	c.table.reads.noteAll()
	return c.count()
}

func (c *Cells) count() int64 {
	var count int64
	for _, in := range c.table.chunks {
		for _, s := range c.spans(in) {
			count += int64(s.cells())
		}
	}
	return count
}

// Bounds returns the least and greatest coordinate in each dimension, if there is a cell.
func (c *Cells) Bounds() (low, high []int64, ok bool) {
	c.table.reads.noteAll()
	extend := func(f *footprint) {
		if !ok {
			low, high, ok = slices.Clone(f.low), slices.Clone(f.high), true
		}
		for d := range low {
			low[d], high[d] = min(low[d], f.low[d]), max(high[d], f.high[d])
		}
	}
	isPartial := func(s span) bool { return s.cells() < s.block.info.Cells }
	for _, in := range c.table.chunks {
		// Whole blocks know their boxes, and a chunk of very many extents has few blocks once they are merged.
		if spans := c.spans(in); len(in.pages) > 1 && !slices.ContainsFunc(spans, isPartial) {
			for _, s := range spans {
				extend(s.block.whole())
			}
			continue
		}
		for e := range in.all() {
			if e.aliveIn(c.version) {
				extend(e.footprint)
			}
		}
	}
	return low, high, ok
}

// WithoutBlocks offers take, in a fixed order, the index entry of each block whose cells are all in the
// version and all meet the conditions. It returns the cells without the blocks that were taken.
func (c *Cells) WithoutBlocks(conditions []*where.Condition, take func(*block.Info) bool) *Cells {
	c.table.reads.note(conditions)
	rest := *c.table
	rest.chunks = nil
	taken := map[*storedBlock]bool{}
	for _, in := range c.table.chunks {
		clear(taken)
		spans := c.spans(in)
		for _, s := range spans {
			if info := &s.block.info; s.cells() == info.Cells && info.Judge(conditions) == where.All && take(info) {
				taken[s.block] = true
			}
		}
		switch {
		case len(taken) == len(spans):
		case len(taken) == 0:
			rest.chunks = append(rest.chunks, in)
		default:
			left := slices.DeleteFunc(slices.Collect(in.all()), func(e extent) bool { return taken[e.block] })
			rest.chunks = append(rest.chunks, newChunk(in.position, left))
		}
	}
	return &Cells{table: &rest, version: c.version}
}

// longRun is the mean length from which runs of cells in one chunk make a row-major scan cheap.
const longRun = 64

// CanOrder reports whether a row-major scan is cheap: whether it reads long runs from a
// chunk before it turns to another, or has few runs to read.
func (c *Cells) CanOrder() bool {
	const fewRuns = 1 << 14
	split := c.table.grid.lastSplit(c.table.Schema.Dims)
	if split == 0 {
		return true
	}
	cells, runs := c.countRuns(split)
	return runs <= max(fewRuns, cells/longRun)
}

// countRuns returns the number of cells, and the most runs that they may form within their blocks. A run is
// cells that agree in the dimensions before the given one.
func (c *Cells) countRuns(split int) (cells, runs float64) {
	for _, in := range c.table.chunks {
		for _, s := range c.spans(in) {
			rows := 1.0
			for d := range split {
				low, high := s.block.info.Bounds(d)
				rows *= float64(high-low) + 1
			}
			cells += float64(s.cells())
			runs += min(rows, float64(s.cells()))
		}
	}
	return cells, runs
}

// ChunkSummary describes how one chunk of a version is stored.
type ChunkSummary struct {
	Instance int
	Cells    int64
	Blocks   int
	// Bytes has the stored size of each column: the dimensions, then the attributes.
	Bytes []int64
}

// Summary describes each chunk that has cells.
func (c *Cells) Summary() []ChunkSummary {
	c.table.reads.noteAll()
	var summaries []ChunkSummary
	for _, in := range c.table.chunks {
		spans := c.spans(in)
		if len(spans) == 0 {
			continue
		}
		summary := ChunkSummary{Instance: spans[0].block.instance, Blocks: len(spans), Bytes: make([]int64, c.table.columns())}
		for _, s := range spans {
			summary.Cells += int64(s.cells())
			for i := range summary.Bytes {
				summary.Bytes[i] += s.block.share(int64(s.block.info.Columns[i].Size), s.cells())
			}
		}
		summaries = append(summaries, summary)
	}
	return summaries
}
