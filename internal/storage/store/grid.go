package store

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"arrayd/array"
	"arrayd/chunk"
)

// grid is the length of a chunk in each dimension. Chunks start at the low bounds, and a
// chunk's position counts chunks from there. Lengths are unsigned, since one that covers
// a whole dimension may pass 2^63.
type grid []uint64

// offset returns how far a coordinate is from its dimension's low bound.
func offset(dim array.Dimension, coordinate int64) uint64 { return uint64(coordinate - dim.Low) }

// position appends the position of a cell's chunk to dst.
func (g grid) position(dst []int64, dims []array.Dimension, cell []int64) []int64 {
	for d, length := range g {
		dst = append(dst, int64(offset(dims[d], cell[d])/length))
	}
	return dst
}

// origin returns the least coordinate of the index-th chunk along a dimension.
func (g grid) origin(dims []array.Dimension, d int, index int64) int64 {
	return dims[d].Low + int64(uint64(index)*g[d])
}

// bounds returns the least and greatest coordinate of the index-th chunk along a dimension.
func (g grid) bounds(dims []array.Dimension, d int, index int64) (low, high int64) {
	low = g.origin(dims, d, index)
	return low, low + int64(min(g[d]-1, uint64(dims[d].High-low)))
}

// across returns the number of chunks along a dimension.
func (g grid) across(dims []array.Dimension, d int) uint64 {
	return offset(dims[d], dims[d].High)/g[d] + 1
}

// lastSplit returns the last dimension that has more than one chunk, or 0 if none does.
// Cells in different chunks differ in that dimension or an earlier one.
func (g grid) lastSplit(dims []array.Dimension) int {
	for d := len(g) - 1; d > 0; d-- {
		if g.across(dims, d) > 1 {
			return d
		}
	}
	return 0
}

func appendPosition(dst []byte, position []int64) []byte {
	for _, index := range position {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(index))
	}
	return dst
}

// instanceOf returns the instance of a chunk. The hash is part of the stored format.
func (t *Table) instanceOf(position []int64) int {
	return int(xxhash.Sum64(appendPosition(nil, position)) % uint64(t.instances))
}

// resolveChunks returns the schema with lengths for its automatic chunks, which share
// what the declared ones leave of a million cells.
func resolveChunks(schema array.Schema) array.Schema {
	schema.Dims = withBands(schema.Dims)
	cells, automatic := 1e6, 0
	for _, dim := range schema.Dims {
		if dim.Chunk == 0 {
			automatic++
		} else {
			cells /= float64(dim.Chunk)
		}
	}
	if automatic == 0 {
		return schema
	}
	const rounding = 1e-6 // the cube root of a million comes out just under 100
	length := int64(math.Pow(cells, 1/float64(automatic)) + rounding)
	schema.Dims = slices.Clone(schema.Dims)
	for d := range schema.Dims {
		if dim := &schema.Dims[d]; dim.Chunk == 0 {
			dim.Chunk = max(length, dim.Overlap, 1)
		}
	}
	return schema
}

func declaredGrid(dims []array.Dimension) grid {
	g := make(grid, len(dims))
	for d, dim := range dims {
		g[d] = uint64(dim.Chunk)
	}
	return g
}

// guessGrid is [chooseGrid] without a sample. Since the cells may be sparse, it cuts only the
// first dimension, and that into few chunks.
func guessGrid(dims []array.Dimension, blockCells int) grid {
	const mostChunks = 256
	g, cellsInRow := declaredGrid(dims), 1.0
	for d := 1; d < len(dims); d++ {
		for g.across(dims, d) > 1 {
			g[d] *= 2
		}
		g.leaveRoom(dims, d)
		cellsInRow *= float64(offset(dims[d], dims[d].High)) + 1
	}
	for g.across(dims, 0) > mostChunks {
		g[0] *= 2
	}
	g.lengthen(dims, cellsInRow, blockCells)
	return g
}

// lengthen doubles the first dimension until a chunk holds several blocks.
func (g grid) lengthen(dims []array.Dimension, cellsInRow float64, blockCells int) {
	const blocksInChunk = 4
	for g.across(dims, 0) > 1 && float64(g[0])*cellsInRow < float64(blocksInChunk*blockCells) {
		g[0] *= 2
	}
}

// suits reports whether g has a multiple of each declared length.
func (g grid) suits(dims []array.Dimension) bool {
	return slices.EqualFunc(g, dims, func(length uint64, dim array.Dimension) bool { return length > 0 && length%uint64(dim.Chunk) == 0 })
}

// chooseGrid doubles the declared chunk lengths until they suit a sample of the cells:
// first the last dimensions, until cells that come in row-major order keep few chunks open
// and stay long in each; then the first dimension, until a chunk holds several blocks.
func chooseGrid(dims []array.Dimension, sample []*chunk.Batch, blockCells int) grid {
	if isRegionShape(dims) {
		return measureSpread(dims, sample).grid(dims, blockCells)
	}
	mostOpen := 32.0
	if isBanded(dims) {
		mostOpen = mostBands
	}
	fullBatch := blockCells / 16 // which spreads what each costs an operator
	cells := sortedCells(sample, len(dims))
	g := declaredGrid(dims)

	for d := 1; d < len(dims); d++ {
		// The sample cannot say how far an unbounded dimension will reach.
		for dims[d].High == array.MaxCoordinate && g.across(dims, d) > 1 {
			g[d] *= 2
		}
		g.leaveRoom(dims, d)
	}
	for d := g.lastSplit(dims); d > 0; d = g.lastSplit(dims) {
		// Cutting a row in two lets a scan skip little, and makes a row-major one merge.
		if g.across(dims, d) > 2 && g.chunksInSlab(dims) <= mostOpen && len(cells)/g.runs(dims, cells) > fullBatch {
			break
		}
		g[d] *= 2
	}

	rows := float64(cells[len(cells)-1][0]-cells[0][0]) + 1
	cellsInRow := float64(len(cells)) / rows / g.chunksInSlab(dims)
	// Chunks that are too long cost little, and tiny ones much, so distrust a small sample.
	cellsInRow *= min(float64(len(cells))/float64(blockCells), 1)
	g.lengthen(dims, cellsInRow, blockCells)
	return g
}

// chunksInSlab returns how many chunks share one position in the first dimension.
func (g grid) chunksInSlab(dims []array.Dimension) float64 {
	chunks := 1.0
	for d := 1; d < len(g); d++ {
		chunks *= float64(g.across(dims, d))
	}
	return chunks
}

// runs counts the runs of sorted cells that stay in one chunk of their slab.
func (g grid) runs(dims []array.Dimension, cells [][]int64) int {
	var runs int
	var previous, position []int64
	for _, cell := range cells {
		position = g[1:].position(position[:0], dims[1:], cell[1:])
		if !slices.Equal(position, previous) {
			runs++
			previous, position = position, previous
		}
	}
	return runs
}

// sortedCells returns the coordinates of the batches' cells in row-major order.
func sortedCells(batches []*chunk.Batch, rank int) [][]int64 {
	var cells [][]int64
	for _, b := range batches {
		coordinates := make([]int64, 0, b.Len*rank)
		for i := range b.Len {
			coordinates = appendCell(coordinates, b, i, rank)
			cells = append(cells, coordinates[i*rank:])
		}
	}
	slices.SortFunc(cells, slices.Compare)
	return cells
}

// appendCell appends the coordinates of cell i to dst.
func appendCell(dst []int64, b *chunk.Batch, i, rank int) []int64 {
	for d := range rank {
		dst = append(dst, b.Cols[d].Int(i))
	}
	return dst
}
