package store

import (
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
)

// A dataset's regions have one of two grids.
//
// The declared one has a chunk for each chromosome of a few samples. It lets a query of one locus skip the
// other chromosomes' blocks, and it suits the samples to come better than a guess from the first few would.
//
// But it makes tiny blocks of an assembly with thousands of scaffolds, or of samples with a handful of
// regions on each chromosome. Such regions are scattered, and get chunks that span all chromosomes. Their
// blocks are then full, and in plain row-major order.

// The dimensions that a dataset's regions are cut along.
const sidDim, chrDim = 0, 1

func isRegionShape(dims []array.Dimension) bool {
	return slices.Equal(dims, array.RegionSchema(nil).Dims)
}

func isMetadataShape(dims []array.Dimension) bool {
	return slices.Equal(dims, array.MetadataSchema().Dims)
}

// RegionSpread says how some regions are spread over samples and chromosomes.
type RegionSpread struct {
	Regions, Samples int
	// Runs counts the pairs of a sample and a chromosome that have regions, and Chunks the declared chunks that have any.
	Runs, Chunks int
}

// isScattered reports whether the declared grid would make many small chunks, or would make a
// row-major scan turn to another chunk every few cells.
func (s RegionSpread) isScattered() bool {
	const manyChunks, smallChunk = 256, 1024
	return s.Chunks > manyChunks && s.Regions < smallChunk*s.Chunks || s.Regions >= block.MaxCells && s.Regions < longRun*s.Runs
}

func (s RegionSpread) grid(dims []array.Dimension, blockCells int) grid {
	g := declaredGrid(dims)
	if s.isScattered() {
		g[chrDim] = offset(dims[chrDim], dims[chrDim].High) + 1
		g.lengthen(dims, float64(s.Regions)/float64(s.Samples), blockCells)
	}
	return g
}

// measureSpread returns the spread of a sample of regions.
func measureSpread(dims []array.Dimension, sample []*chunk.Batch) RegionSpread {
	var spread RegionSpread
	sids, chunks := map[int64]bool{}, map[[2]int64]bool{}
	last := [2]int64{dims[sidDim].Low - 1}
	for _, b := range sample {
		spread.Regions += b.Len
		for i := range b.Len {
			sid, chr := b.Cols[sidDim].Int(i), b.Cols[chrDim].Int(i)
			if run := [2]int64{sid, chr}; run != last {
				last = run
				spread.Runs++
				sids[sid], chunks[[2]int64{(sid - dims[sidDim].Low) / dims[sidDim].Chunk, chr}] = true, true
			}
		}
	}
	spread.Samples, spread.Chunks = len(sids), len(chunks)
	return spread
}

// ExpectRegions tells the writer of a dataset's regions about all that it will be given, which is a better
// guide to a grid than the first cells are. It must come before any appender is made. It reports whether the
// array has the declared grid of a dataset, for which each chunk should be written as a part.
func (w *Writer) ExpectRegions(spread RegionSpread) (declared bool, err error) {
	t, dims := w.table, w.table.Schema.Dims
	switch {
	case !isRegionShape(dims) || spread.Regions == 0:
		return false, nil
	case t.grid == nil:
		t.grid = spread.grid(dims, t.space.blockCells)
	case slices.Equal(t.grid, declaredGrid(dims)):
		err = w.Fail(w.regridIfScattered(spread))
	}
	return slices.Equal(t.grid, declaredGrid(dims)), err
}

// regridIfScattered gives up the declared grid if new regions make the array as a whole scattered. That
// writes all versions again, but a scattered array has few regions for each run that it has cost already.
func (w *Writer) regridIfScattered(spread RegionSpread) error {
	t := w.table
	latest := t.latest()
	regions, runs := latest.countRuns(chrDim)
	spread.Regions, spread.Runs, spread.Chunks = spread.Regions+int(regions), spread.Runs+int(runs), spread.Chunks+len(t.chunks)
	if !spread.isScattered() {
		return nil
	}
	cohorts, ok := t.cohorts()
	inHistory := 0
	for _, c := range cohorts {
		inHistory += c.cells
	}
	const mostHistory = 16 // times the regions
	if !ok || inHistory > mostHistory*spread.Regions {
		return nil
	}
	if low, high, ok := latest.Bounds(); ok {
		spread.Samples += int(min(high[sidDim]-low[sidDim]+1, int64(runs)))
	}
	return w.regrid(spread.grid(t.Schema.Dims, t.space.blockCells), cohorts)
}
