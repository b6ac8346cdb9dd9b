package genomics

import (
	"cmp"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

// longRun is the fewest regions of one sample and chromosome that are worth a batch of their own, in which
// those coordinates are constants. Shorter runs share batches, or handling the batches would be most of the work.
const longRun = 256

// track is the coordinates that a run of regions has in common.
type track struct{ sid, chr, strand int64 }

// trackList says which track each of some new regions is on, and makes their batch.
type trackList struct {
	// coordinates has the sid, the chr and the strand of each track, and firsts its first region.
	coordinates [3][]int64
	firsts      []int
	columns     [3][]int64
	out         chunk.Batch
}

// begin says that the regions from the given one on lie on a track.
func (l *trackList) begin(t track, first int) {
	n := len(l.firsts)
	if n > 0 && l.firsts[n-1] == first {
		n-- // The last track got no region.
	}
	c := &l.coordinates
	c[0], c[1], c[2], l.firsts = append(c[0][:n], t.sid), append(c[1][:n], t.chr), append(c[2][:n], t.strand), append(l.firsts[:n], first)
}

// take returns the regions as a batch with x 0, which is lent until the next call. It empties the list.
func (l *trackList) take(lefts, rights []int64, attrs ...chunk.Vector) *chunk.Batch {
	l.firsts = append(l.firsts, len(lefts))
	sids, chrs, strands := l.column(0), l.column(1), l.column(2)
	l.out.Len = len(lefts)
	l.out.Cols = append(append(l.out.Cols[:0], sids, chrs, integers(lefts), integers(rights), strands, constant(0)), attrs...)
	l.reset()
	return &l.out
}

// lastFirst returns the first region of the last track.
func (l *trackList) lastFirst() int { return l.firsts[len(l.firsts)-1] }

func (l *trackList) reset() { l.firsts = l.firsts[:0] }

func (l *trackList) column(c int) chunk.Vector {
	coordinates := l.coordinates[c]
	if least, greatest := kernel.MinMaxInts(coordinates); least == greatest {
		return constant(least)
	}
	// Each track marks its first region with the change from the track before. That spares a loop of unpredictable length for each.
	regions := l.firsts[len(coordinates)]
	values := reuse.Resized(l.columns[c], regions+1)
	clear(values)
	var previous int64
	for i, coordinate := range coordinates {
		values[l.firsts[i]], previous = coordinate-previous, coordinate
	}
	values = values[:regions]
	kernel.PrefixSum(values, 0)
	l.columns[c] = values
	return integers(values)
}

// coalesced returns a stream in which neighbouring short batches have been joined. Those have only the given columns.
func coalesced(s exec.Stream, columns plan.ColumnSet) exec.Stream {
	return s.Wrap(func(read exec.Reader) exec.Reader {
		j := &joiner{width: len(columns), wanted: columns.List()}
		return func(part int, emit exec.Emit) error {
			j.joined.Reset(j.width)
			err := read(part, func(in *chunk.Batch) error { return j.add(in, emit) })
			// The cells before an error in the input are still given, since a limit may want no more than those.
			return cmp.Or(j.flush(emit), err)
		}
	})
}

type joiner struct {
	width  int
	wanted []int
	joined chunk.Batch
}

func (j *joiner) add(in *chunk.Batch, emit exec.Emit) error {
	if in.Len >= longRun || j.joined.Len+in.Len > chunk.BatchSize {
		if err := j.flush(emit); err != nil {
			return err
		}
	}
	if in.Len >= longRun {
		return emit(in)
	}
	for _, c := range j.wanted {
		j.joined.Cols[c].Append(&in.Cols[c], 0, in.Len)
	}
	j.joined.Len += in.Len
	return nil
}

func (j *joiner) flush(emit exec.Emit) error {
	if j.joined.Len == 0 {
		return nil
	}
	defer j.joined.Reset(j.width)
	return emit(&j.joined)
}
