package dataset

import (
	"cmp"
	"iter"
	"slices"

	"arrayd/array"
	"arrayd/internal/chunk/block"
	"arrayd/internal/genome/region"
	"arrayd/internal/storage/store"
)

// chunkSamples is how many samples share a declared chunk.
var chunkSamples = array.RegionSchema(nil).Dims[region.Sid].Chunk

// sampleGroup numbers the declared chunks along sid.
func (l *load) sampleGroup(f frame) int64 { return (l.samples[f.sample].sid - 1) / chunkSamples }

// sortFrames puts the frames in row-major order, and those of a run piece by piece as they came.
func (l *load) sortFrames() {
	if len(l.frames) == 0 {
		return
	}
	// Scaffolds and tiny samples make millions of frames, which are too many to compare.
	least, greatest := slices.Min(l.chromosomeNumbers), slices.Max(l.chromosomeNumbers)
	byChromosome := make([]frame, len(l.frames))
	countingSort(byChromosome, l.frames, int(greatest-least)+1, func(f *frame) int { return int(l.chromosomeNumbers[f.chromosome] - least) })
	countingSort(l.frames, byChromosome, len(l.samples), func(f *frame) int { return int(f.sample) })
	for run := range groups(l.frames, sameRun) {
		if len(run) > 1 {
			slices.SortStableFunc(run, func(a, b frame) int { return cmp.Compare(a.piece, b.piece) })
		}
	}
}

// countingSort copies frames to dst in the order of their keys, which are below limit. Ties keep their order.
func countingSort(dst, frames []frame, limit int, keyOf func(*frame) int) {
	next := make([]int, limit)
	for i := range frames {
		next[keyOf(&frames[i])]++
	}
	start := 0
	for key, count := range next {
		next[key], start = start, start+count
	}
	for i := range frames {
		key := keyOf(&frames[i])
		dst[next[key]] = frames[i]
		next[key]++
	}
}

// spread describes the frames, which are sorted.
func (l *load) spread() store.RegionSpread {
	spread := store.RegionSpread{Regions: l.regionCount, Samples: len(l.samples)}
	lastGroups := slices.Repeat([]int64{-1}, len(l.chromosomes)) // the last in which each chromosome was seen
	for run := range groups(l.frames, sameRun) {
		spread.Runs++
		if group, last := l.sampleGroup(run[0]), &lastGroups[run[0].chromosome]; *last != group {
			*last = group
			spread.Chunks++
		}
	}
	return spread
}

// partsByChunk reorders the sorted frames, and returns those of each declared chunk.
func (l *load) partsByChunk() (parts [][]frame) {
	for frames := range groups(l.frames, func(a, b frame) bool { return l.sampleGroup(a) == l.sampleGroup(b) }) {
		slices.SortStableFunc(frames, func(a, b frame) int {
			return cmp.Compare(l.chromosomeNumbers[a.chromosome], l.chromosomeNumbers[b.chromosome])
		})
		parts = slices.AppendSeq(parts, groups(frames, func(a, b frame) bool { return a.chromosome == b.chromosome }))
	}
	return parts
}

// partsInRowMajor cuts the sorted frames, between runs, into parts that nearly fill a few blocks. They suit any grid.
func (l *load) partsInRowMajor() (parts [][]frame) {
	const mostRegions = 2 * block.MaxCells
	var from, to, inPart int
	for run := range groups(l.frames, sameRun) {
		inRun := 0
		for _, f := range run {
			inRun += int(f.count)
		}
		if inPart > 0 && inPart+inRun > mostRegions {
			parts, from, inPart = append(parts, l.frames[from:to]), to, 0
		}
		to, inPart = to+len(run), inPart+inRun
	}
	if from < to {
		parts = append(parts, l.frames[from:to])
	}
	return parts
}

// sameRun reports whether two frames are of one sample and chromosome.
func sameRun(a, b frame) bool { return a.sample == b.sample && a.chromosome == b.chromosome }

// groups cuts frames wherever two neighbours are not the same in some way.
func groups(frames []frame, same func(a, b frame) bool) iter.Seq[[]frame] {
	return func(yield func([]frame) bool) {
		for rest := frames; len(rest) > 0; {
			n := 1
			for n < len(rest) && same(rest[0], rest[n]) {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}
