package store

import (
	"cmp"
	"slices"
	"time"

	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// Table is an array with all its versions, as of one commit. It never changes: a commit
// makes a new Table that shares what it did not touch.
type Table struct {
	Name string
	// ID is never reused, and survives a rename.
	ID     int64
	Schema array.Schema
	// Temp arrays keep no history, and lose their cells when the database is closed.
	Temp bool

	space     *Workspace
	instances int  // how many the database hashes chunks to
	grid      grid // nil until the first write with cells; see also [Writer.regrid]
	versions  []Version
	chunks    []*gridChunk // sorted by position

	// reads is set in a copy that a [Branch] has made of original, to learn what is read of it.
	reads    *arrayReads
	original *Table
}

// Version is one state of an array.
type Version struct {
	Number int64
	Time   time.Time
}

// Versions returns the versions, oldest first. The caller must not change them.
func (t *Table) Versions() []Version {
	t.reads.noteAll()
	return slices.Clip(t.versions)
}

// Latest returns the number of the newest version, or 0 if the array was never written.
func (t *Table) Latest() int64 {
	if len(t.versions) == 0 {
		return 0
	}
	return t.versions[len(t.versions)-1].Number
}

// At returns the cells of a version, or of the latest for 0.
func (t *Table) At(version int64) (*Cells, error) {
	if version == 0 {
		return t.latest(), nil
	}
	if _, err := t.versionIndex(version); err != nil {
		return nil, err
	}
	return &Cells{table: t, version: version}, nil
}

func (t *Table) latest() *Cells { return &Cells{table: t, version: t.Latest()} }

func (t *Table) versionIndex(number int64) (int, error) {
	i, ok := slices.BinarySearchFunc(t.versions, number, func(v Version, n int64) int { return cmp.Compare(v.Number, n) })
	if !ok {
		return 0, sqlerr.New(sqlerr.NoSuchArray, "array %s has no version %d", t.Name, number)
	}
	return i, nil
}

// ChunkLengths returns the length of a chunk in each dimension, which is a multiple of the
// declared one, or nil before the first write with cells.
func (t *Table) ChunkLengths() []uint64 { return slices.Clone(t.grid) }

// BlockCells returns the most cells of a block that is written now.
func (t *Table) BlockCells() int { return t.space.blockCells }

func (t *Table) rank() int { return len(t.Schema.Dims) }

func (t *Table) columns() int { return len(t.Schema.Dims) + len(t.Schema.Attrs) }

// label names the table in an error.
func (t *Table) label() string { return "array " + t.Name }

// draft returns a copy of t for a transaction to change.
func (t *Table) draft() *Table {
	draft := *t
	draft.chunks = slices.Clone(t.chunks)
	return &draft
}

// chunkAt returns the chunk at a position of the grid, or an empty one.
func (t *Table) chunkAt(position []int64) *gridChunk {
	if i, ok := searchChunks(t.chunks, position); ok {
		return t.chunks[i]
	}
	return &gridChunk{position: position}
}

func searchChunks(chunks []*gridChunk, position []int64) (int, bool) {
	return slices.BinarySearchFunc(chunks, position, func(c *gridChunk, p []int64) int { return slices.Compare(c.position, p) })
}

// positionOf returns the position of a block's chunk.
func (t *Table) positionOf(b *storedBlock) []int64 {
	return t.grid.position(nil, t.Schema.Dims, b.info.First)
}

// blocks returns the blocks of all versions, chunk by chunk, and the extents of each.
func (t *Table) blocks() (blocks []*storedBlock, extents map[*storedBlock][]extent) {
	extents = map[*storedBlock][]extent{}
	for _, c := range t.chunks {
		for e := range c.all() {
			if extents[e.block] == nil {
				blocks = append(blocks, e.block)
			}
			extents[e.block] = append(extents[e.block], e)
		}
	}
	return blocks, extents
}

// editChunk takes some extents out of a draft's chunk and puts others in. The chunk must not be left empty.
func (t *Table) editChunk(position []int64, removed, added []extent) {
	if i, exists := searchChunks(t.chunks, position); exists {
		t.chunks[i] = t.chunks[i].with(removed, added)
	} else {
		t.chunks = slices.Insert(t.chunks, i, newChunk(position, added))
	}
}

// keepVersionsFrom drops a draft's versions before the i-th, and the cells only they have.
func (t *Table) keepVersionsFrom(i int) {
	t.versions = slices.Clone(t.versions[i:])
	oldest := t.versions[0].Number
	for i, c := range t.chunks {
		if dead := c.deadBy(oldest); len(dead) > 0 {
			t.chunks[i] = c.with(dead, nil)
		}
	}
	t.chunks = slices.DeleteFunc(t.chunks, (*gridChunk).isEmpty)
}
