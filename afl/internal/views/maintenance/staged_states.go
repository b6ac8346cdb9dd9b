package maintenance

import (
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
)

// Folded is what a task made of some consecutive rows, all of one phase.
type Folded struct {
	// Rows counts those rows, and Clock is the stream's clock after them.
	Rows  int
	Clock int64
	// Readers has an entry for each of [Folding.Readers], unless there were no rows.
	Readers []foldedFor
}

// foldedFor is what the rows gave one view or transform.
type foldedFor struct {
	// RowsIn and RowsLate add to the counts in its progress.
	RowsIn, RowsLate int64
	// States has, by the end of each pane in which a row got through the head, batches of states in the encoding of blocks.
	// A view without windows has one pane, which ends at 0.
	States map[int64][][]byte
}

// Bytes returns about how much memory it takes.
func (f Folded) Bytes() (bytes int) {
	const overhead = 64
	for _, reader := range f.Readers {
		bytes += overhead
		for _, batches := range reader.States {
			for _, states := range batches {
				bytes += overhead + len(states)
			}
		}
	}
	return bytes
}

// together returns some parts of one phase as one part. It merges no states.
func (f *Folding) together(parts []Folded) Folded {
	all := Folded{Clock: parts[0].Clock, Readers: make([]foldedFor, len(f.Readers))}
	for i := range all.Readers {
		all.Readers[i].States = map[int64][][]byte{}
	}
	for _, part := range parts {
		all.Rows, all.Clock = all.Rows+part.Rows, max(all.Clock, part.Clock)
		for i, given := range part.Readers {
			reader := &all.Readers[i]
			reader.RowsIn, reader.RowsLate = reader.RowsIn+given.RowsIn, reader.RowsLate+given.RowsLate
			for end, batches := range given.States {
				reader.States[end] = append(reader.States[end], batches...)
			}
		}
	}
	return all
}

// mergedStates returns the node that merges some encoded batches of a core's states.
func mergedStates(core plan.Decomposition, encoded [][]byte) (plan.Node, error) {
	var all, some chunk.Batch
	for _, states := range encoded {
		if err := block.DecodeBatch(&some, states); err != nil {
			return nil, err
		}
		if some.Len > 0 {
			all.Append(&some, 0, some.Len)
		}
	}
	return core.Merge(unsorted{plan.Held(core.Shape(), &all)}), nil
}

// unsorted hides a node's claim that its cells are in row-major order.
type unsorted struct{ plan.Node }
