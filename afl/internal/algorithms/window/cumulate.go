package window

import (
	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/algorithms/group"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/chunk"
	"arrayd/internal/reuse"
)

// cumulated returns the first kept columns and the running aggregates of cells that come line after line.
// It holds one batch at a time, however long a line is. The first line of a part goes on from the earlier states.
// The aggregates must be such as [agg.List.MergesInPlace] accepts.
func cumulated(in exec.Stream, kept int, across []int, aggregates agg.List, earlier chunk.Batch) exec.Stream {
	out := in.Wrap(func(read exec.Reader) exec.Reader {
		c := cumulator{
			runs: group.NewRuns(across), cells: aggregates.NewSet(),
			states: make([]chunk.Vector, aggregates.Width()), previous: make([]chunk.Vector, aggregates.Width()),
		}
		out := chunk.Batch{Cols: make([]chunk.Vector, kept+len(aggregates))}
		return func(part int, emit exec.Emit) error {
			c.runs.Reset()
			c.earlier = earlier
			return read(part, func(b *chunk.Batch) error {
				out.Len = b.Len
				copy(out.Cols[:kept], b.Cols)
				if err := c.run(b, out.Cols[kept:]); err != nil {
					return err
				}
				return emit(&out)
			})
		}
	})
	out.Sizes = in.Sizes
	return out
}

type cumulator struct {
	runs *group.Runs
	// cells has a group for each cell of a batch, and previous the state of the previous batch's last.
	cells            *agg.Set
	states, previous []chunk.Vector
	next             []int32
	// earlier is the states that are yet to go into the first cell.
	earlier chunk.Batch
}

// run sets results to the running aggregates of a batch, lent until the next call.
func (c *cumulator) run(b *chunk.Batch, results []chunk.Vector) error {
	c.cells.Reset(b.Len)
	starts := c.runs.Starts(b)
	if len(starts) > 0 && starts[0] == 0 {
		starts = starts[1:]
	} else {
		c.cells.Merge(agg.One(0, 1), c.previous)
	}
	c.cells.Merge(agg.One(0, c.earlier.Len), c.earlier.Cols)
	c.earlier.Len = 0
	c.cells.Add(agg.Each(0, b.Len), b.Cols)

	// Each state in turn is merged into the next cell's or, at the end of a line, into a spare group.
	// Each line has its own, since the sum of several lines might not fit the result's type.
	c.next = reuse.Resized(c.next, b.Len)[:b.Len-1]
	for i := range c.next {
		c.next[i] = int32(i + 1)
	}
	c.cells.Grow(b.Len + len(starts))
	for line, start := range starts {
		c.next[start-1] = int32(b.Len + line)
	}
	c.cells.States(c.states)
	c.cells.Merge(agg.ByID(c.next), c.states)

	for s := range c.states {
		c.previous[s].Gather(&c.states[s], []int32{int32(b.Len - 1)})
	}
	if err := c.cells.Finish(results); err != nil {
		return err
	}
	for i := range results {
		results[i] = results[i].Slice(0, b.Len)
	}
	return nil
}
