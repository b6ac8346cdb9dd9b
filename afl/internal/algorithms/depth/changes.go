package depth

import (
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/genome/region"
	"arrayd/internal/reuse"
)

// changes lists the positions at which the depth changes, and the depth from each on. A change and the
// next make a run. The last change is that of the run under way, so the list is never empty.
// Every track ends at depth 0, so the changes of several may follow each other.
type changes struct {
	positions, depths []int64
	// turns says where each track's changes begin.
	turns []turn

	// chrs and strands have each change's track, while several tracks share a batch.
	chrs, strands []int64
	// kept is the memory of the batch's columns.
	kept [region.Rank + 1][]int64
	out  chunk.Batch
}

type turn struct {
	track Track
	first int
}

// reset leaves only a run that is under way.
func (c *changes) reset(track Track, start, depth int64) {
	c.positions, c.depths, c.turns = append(c.positions[:0], start), append(c.depths[:0], depth), append(c.turns[:0], turn{track, 0})
}

// last returns the run under way.
func (c *changes) last() (track Track, start, depth int64) {
	n := len(c.positions)
	return c.turns[len(c.turns)-1].track, c.positions[n-1], c.depths[n-1]
}

// turnTo begins another track.
func (c *changes) turnTo(track Track) {
	if len(c.positions) == 1 {
		c.turns[0].track, c.turns = track, c.turns[:1]
		return
	}
	c.turns = append(c.turns, turn{track, len(c.positions)})
}

// room returns memory for n more changes, of which [changes.keep] takes some.
func (c *changes) room(n int) (positions, depths []int64) {
	used := len(c.positions)
	c.positions, c.depths = slices.Grow(c.positions, n), slices.Grow(c.depths, n)
	return c.positions[used : used+n], c.depths[used : used+n]
}

func (c *changes) keep(n int) {
	c.positions, c.depths = c.positions[:len(c.positions)+n], c.depths[:len(c.depths)+n]
}

// addDeltas adds the changes in some deltas, the first of which is for the given position, and blanks them.
func (c *changes) addDeltas(some []int32, first int64) {
	_, _, depth := c.last()
	positions, depths := c.room(len(some))
	n := kernel.DrainNonZero(positions, depths, some, first)
	kernel.PrefixSum(depths[:n], depth)
	c.keep(n)
}

// addEvents adds the changes that the sorted events of a window make.
func (c *changes) addEvents(events []event, windowStart int64) {
	_, _, depth := c.last()
	positions, depths := c.room(len(events))
	from := len(c.positions)
	c.keep(listChanges(positions, depths, events, windowStart, depth))
	c.dropUnchanged(from)
}

// listChanges lists each position that has events, with the depth after the last of them, and returns how many there are.
// Where the events cancel out, that is no change. It is cheaper to drop those afterwards than to look out for them.
func listChanges(positions, depths []int64, events []event, windowStart, depth int64) int {
	depths = depths[:len(positions)]
	n, previous := -1, event(windowBases)
	list := func(e event) {
		offset := e >> lowShift % windowBases
		n += int((offset ^ previous + 2*windowBases - 1) / (2 * windowBases)) // 1 if they differ, without a branch
		depth += 1 - 2*int64(e&1)
		positions[n], depths[n], previous = windowStart+int64(offset), depth, offset
	}
	for ; len(events) >= 2; events = events[2:] {
		a, b := events[0], events[1]
		list(a)
		list(b)
	}
	for _, e := range events {
		list(e)
	}
	return n + 1
}

// dropUnchanged removes those changes, from the given one on, that have the depth of the one before.
func (c *changes) dropUnchanged(from int) {
	positions, depths := c.positions, c.depths
	differs := reuse.Resized(c.kept[region.Rank], len(depths)-from)
	kernel.SubInts(differs, depths[from:], depths[from-1:])
	kernel.Compress(positions[from:], positions[from:], differs)
	n := from + len(kernel.Compress(depths[from:], depths[from:], differs))
	c.positions, c.depths, c.kept[region.Rank] = positions[:n], depths[:n], differs
}

// flush emits the runs of positive depth that have ended.
func (c *changes) flush(emit exec.Emit) error {
	ended := len(c.positions) - 1
	c.listTracks()
	// The batches are of equal length, or a few runs beyond a whole batch would make one of their own.
	batches := max(ended/chunk.BatchSize, 1)
	for i := range batches {
		if runs := c.runs(i*ended/batches, (i+1)*ended/batches); runs.Len > 0 {
			if err := emit(runs); err != nil {
				return err
			}
		}
	}
	c.reset(c.last())
	return nil
}

// listTracks fills chrs and strands, if there are several tracks.
func (c *changes) listTracks() {
	if len(c.turns) == 1 {
		return
	}
	end := len(c.positions)
	c.chrs, c.strands = reuse.Resized(c.chrs, end), reuse.Resized(c.strands, end)
	for _, t := range slices.Backward(c.turns) {
		for i := t.first; i < end; i++ {
			c.chrs[i], c.strands[i] = t.track.Chr, t.track.Strand
		}
		end = t.first
	}
}

// runs returns those of positive depth that start at the changes from from to to-1.
func (c *changes) runs(from, to int) *chunk.Batch {
	depths := c.depths[from:to]
	c.out.Len, c.out.Cols = to-from-kernel.CountInts(depths, 0, 0), reuse.Resized(c.out.Cols, len(c.kept))
	set := func(column int, values []int64) {
		values = values[from:to]
		if c.out.Len < len(values) {
			values = kernel.Compress(c.kept[column], values, depths)
			c.kept[column] = values
		}
		c.out.Cols[column] = chunk.Vector{Type: array.Int64, Ints: slices.Clip(values)}
	}
	setConstant := func(column int, value int64) {
		c.kept[column] = append(c.kept[column][:0], value)
		c.out.Cols[column] = chunk.Vector{Type: array.Int64, Const: true, Ints: c.kept[column]}
	}
	setConstant(region.Sid, 1)
	setConstant(region.X, 0)
	set(region.Left, c.positions)
	set(region.Right, c.positions[1:])
	set(region.Rank, c.depths)
	if len(c.turns) > 1 {
		set(region.Chr, c.chrs)
		set(region.Strand, c.strands)
	} else {
		setConstant(region.Chr, c.turns[0].track.Chr)
		setConstant(region.Strand, c.turns[0].track.Strand)
	}
	return &c.out
}
