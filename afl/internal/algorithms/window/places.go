package window

import (
	"slices"

	"arrayd/afl/internal/algorithms/group"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
)

// Place is where a row stands in its partition. Rows count from 0. Its peers are the rows that tie with it in the order.
type Place struct {
	Row, FirstPeer int64
	// PeerGroup counts the sets of peers before the row's own.
	PeerGroup int64
	// Rows is the size of the partition. It and LastPeer are set only if they are among the [Needs].
	Rows, LastPeer int64
}

// Needs says which fields of a [Place] must be found by reading ahead.
type Needs struct{ Rows, LastPeer bool }

// placing is the second pass of [Over].
type placing struct {
	// partition is the columns that tell partitions apart, and peers those that tell sets of peers apart.
	partition, peers []int
	// The result has width columns of the input, and then the results. Function i gives the column targets[i].
	result    plan.Shape
	width     int
	functions []Function
	targets   []int
}

// over returns the results for a sorted stream whose parts have whole partitions.
func (p placing) over(r *exec.Run, in exec.Stream) (exec.Stream, error) {
	var needs Needs
	for _, f := range p.functions {
		needs.Rows = needs.Rows || f.Needs.Rows || f.Fetch != nil
		needs.LastPeer = needs.LastPeer || f.Needs.LastPeer
	}
	if needs != (Needs{}) { // then there are several readers, which must not each merge and aggregate again
		kept, err := r.Buffer(in)
		if err != nil {
			return exec.Stream{}, err
		}
		in = kept.Stream()
	}
	out := in.Wrap(func(read exec.Reader) exec.Reader {
		w := &placer{
			placing: p, partitions: group.NewRuns(p.partition), peerGroups: group.NewRuns(p.peers),
			results: make([]chunk.Vector, len(p.functions)), out: chunk.Batch{Cols: make([]chunk.Vector, len(p.result.Columns))},
		}
		return func(part int, emit exec.Emit) error {
			defer w.close()
			w.open(in, part, needs)
			return read(part, func(b *chunk.Batch) error { return w.add(b, emit) })
		}
	})
	out.Sizes = in.Sizes
	return out, nil
}

// placer is one worker's share of a [placing].
type placer struct {
	placing
	partitions, peerGroups *group.Runs
	// These read the same part ahead or behind, and are nil if they are not needed. There is a fetcher for each function.
	partitionSizes, peerSizes *exec.RunCounter
	fetchers                  []*fetcher
	cursors                   []*exec.Cursor

	// latest is the place of the latest row, and passed counts the rows of the part before the batch in hand.
	latest Place
	passed int64

	places  []Place
	results []chunk.Vector
	out     chunk.Batch
}

func (w *placer) open(in exec.Stream, part int, needs Needs) {
	w.partitions.Reset()
	w.peerGroups.Reset()
	w.passed, w.fetchers = 0, make([]*fetcher, len(w.functions))
	if needs.Rows {
		w.partitionSizes = exec.NewRunCounter(in.NewReader(), part, exec.By(w.partition...).Keys)
		w.cursors = append(w.cursors, w.partitionSizes.Cursor)
	}
	if needs.LastPeer {
		w.peerSizes = exec.NewRunCounter(in.NewReader(), part, exec.By(w.peers...).Keys)
		w.cursors = append(w.cursors, w.peerSizes.Cursor)
	}
	for i, f := range w.functions {
		if f.Fetch != nil {
			w.fetchers[i] = &fetcher{Cursor: exec.NewCursor(in.NewReader(), part)}
			w.cursors = append(w.cursors, w.fetchers[i].Cursor)
		}
	}
}

func (w *placer) close() {
	for _, cursor := range w.cursors {
		cursor.Close()
	}
	w.cursors = nil
}

func (w *placer) add(b *chunk.Batch, emit exec.Emit) error {
	if err := w.findPlaces(b); err != nil {
		return err
	}
	w.out.Len = b.Len
	copy(w.out.Cols[:w.width], b.Cols)
	for i := range w.functions {
		result, err := w.compute(i, b)
		if err != nil {
			return err
		}
		w.out.Cols[w.targets[i]] = *result
	}
	w.passed += int64(b.Len)
	return emit(&w.out)
}

// findPlaces sets w.places for the next batch.
func (w *placer) findPlaces(b *chunk.Batch) (err error) {
	w.places = slices.Grow(w.places[:0], b.Len)
	partitions, peerGroups, at := w.partitions.Starts(b), w.peerGroups.Starts(b), &w.latest
	for i := range int32(b.Len) {
		at.Row++
		if len(partitions) > 0 && partitions[0] == i {
			partitions, *at = partitions[1:], Place{PeerGroup: -1}
			if at.Rows, err = nextRun(w.partitionSizes); err != nil {
				return err
			}
		}
		if len(peerGroups) > 0 && peerGroups[0] == i {
			peers, err := nextRun(w.peerSizes)
			if err != nil {
				return err
			}
			peerGroups, at.FirstPeer, at.LastPeer = peerGroups[1:], at.Row, at.Row+peers-1
			at.PeerGroup++
		}
		w.places = append(w.places, *at)
	}
	return nil
}

func nextRun(sizes *exec.RunCounter) (int64, error) {
	if sizes == nil {
		return 0, nil
	}
	return sizes.Next()
}

// compute returns the results of function i, lent until the next batch.
func (w *placer) compute(i int, b *chunk.Batch) (*chunk.Vector, error) {
	f, result := &w.functions[i], &w.results[i]
	switch {
	case f.Integer != nil:
		result.Reset(array.Int64, b.Len)
		for k, place := range w.places {
			result.Ints[k] = f.Integer(place)
		}
	case f.Fraction != nil:
		result.Reset(array.Double, b.Len)
		for k, place := range w.places {
			result.Floats[k] = f.Fraction(place)
		}
	case f.Fetch != nil:
		result.Reset(w.result.Columns[w.targets[i]].Type, 0)
		return result, w.fetch(result, f, w.fetchers[i], b)
	default:
		return &b.Cols[f.Column], nil
	}
	return result, nil
}

func (w *placer) fetch(result *chunk.Vector, f *Function, from *fetcher, b *chunk.Batch) error {
	for k, place := range w.places {
		value := f.otherwise
		if row := f.Fetch(place); 0 <= row && row < place.Rows {
			if err := from.moveTo(w.passed + int64(k) + row - place.Row); err != nil {
				return err
			}
			value = from.Batch.Cols[f.Column].Value(from.At)
		} else if f.Default >= 0 {
			value = b.Cols[f.Default].Value(k)
		}
		result.AppendValue(value)
	}
	return nil
}

// fetcher is a cursor that knows how many rows of its part come before its batch.
type fetcher struct {
	*exec.Cursor
	first int64
}

// moveTo stands on a row of the part, which must exist and not be in an earlier batch.
func (f *fetcher) moveTo(row int64) error {
	for f.Batch == nil || row >= f.first+int64(f.Batch.Len) {
		if f.Batch != nil {
			f.first, f.At = f.first+int64(f.Batch.Len), f.Batch.Len
		}
		more, err := f.More()
		if err != nil {
			return err
		}
		if !more {
			panic("a window function fetches a row beyond its part")
		}
	}
	f.At = int(row - f.first)
	return nil
}
