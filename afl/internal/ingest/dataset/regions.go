package dataset

import (
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/genome/region"
	"arrayd/internal/reuse"
	"arrayd/internal/storage/store"
)

// writeRegions writes the samples' regions on all threads.
func (l *load) writeRegions() error {
	schema, err := l.regionSchema()
	if err != nil {
		return err
	}
	writer, err := l.write(l.regions, schema)
	if err != nil {
		return err
	}
	l.sortFrames()
	byChunk, err := writer.ExpectRegions(l.spread())
	if err != nil {
		return err
	}
	cut := l.partsInRowMajor
	if byChunk {
		cut = l.partsByChunk
	}
	parts := cut()
	l.Regions = int64(l.regionCount)
	return l.run.Parallel(len(parts), func() func(int) error {
		w := &regionWriter{
			load: l, features: schema.Attrs, reader: l.spool.newReader(l.run.Allowance), appender: writer.NewAppender(), merger: newMerger(l.run),
			cells: chunk.Batch{Cols: make([]chunk.Vector, region.Rank+len(schema.Attrs))},
		}
		return func(part int) error { return w.writePart(parts[part]) }
	})
}

// regionWriter is one worker's means to turn runs into cells.
type regionWriter struct {
	*load
	features []array.Attribute
	reader   *spoolReader
	appender *store.Appender
	merger   *merger
	runs     []spooledRun

	// cells is a view of a merged batch, with columns of its own for the rest.
	cells   chunk.Batch
	sources []int // for each feature, its index among the sample's, or -1
	xs      []int64
	last    key
	lastX   int64

	// gathered has the cells of short batches, which would each cost the appender as much as a long one.
	gathered      chunk.Batch
	gatheredBytes int
}

func (w *regionWriter) writePart(frames []frame) error {
	var s *sample
	for frames := range groups(frames, sameRun) {
		if next := &w.samples[frames[0].sample]; next != s {
			s = next
			w.startSample(s)
		}
		w.cells.Cols[region.Chr].SetConst(array.Value{Type: array.Int64, Int: w.chromosomeNumbers[frames[0].chromosome]})
		w.runs, w.last = w.runs[:0], beforeAll
		for piece := range groups(frames, func(a, b frame) bool { return a.piece == b.piece }) {
			w.runs = append(w.runs, spooledRun{w.reader, piece})
		}
		if err := w.merger.merge(s, w.runs, w.append); err != nil {
			return err
		}
	}
	if err := w.appendGathered(); err != nil {
		return err
	}
	return w.appender.Flush()
}

func constant(value array.Value) (v chunk.Vector) {
	v.SetConst(value)
	return v
}

var zeros = constant(array.Value{Type: array.Int64})

func (w *regionWriter) startSample(s *sample) {
	w.cells.Cols[region.Sid].SetConst(array.Value{Type: array.Int64, Int: s.sid})
	w.sources = w.sources[:0]
	for f, feature := range w.features {
		source := indexOf(s.features, feature.Name)
		w.sources = append(w.sources, source)
		if source < 0 {
			w.cells.Cols[region.Rank+f] = constant(array.Value{Type: feature.Type, Null: 1})
		}
	}
}

func (w *regionWriter) append(b *chunk.Batch) error {
	columns := w.cells.Cols
	columns[region.Left], columns[region.Right] = b.Cols[loadstream.Left], b.Cols[loadstream.Right]
	columns[region.Strand], columns[region.X] = b.Cols[loadstream.Strand], w.number(b)
	for f, source := range w.sources {
		if source >= 0 {
			columns[region.Rank+f] = b.Cols[loadstream.Features+source]
		}
	}
	w.cells.Len = b.Len
	const shortBatch, mostGatheredBytes = 64, 1 << 20
	if b.Len >= shortBatch {
		if err := w.appendGathered(); err != nil {
			return err
		}
		return w.appender.Append(&w.cells)
	}
	w.gathered.Append(&w.cells, 0, b.Len)
	w.gatheredBytes += b.Bytes()
	if w.gathered.Len+shortBatch > chunk.BatchSize || w.gatheredBytes > mostGatheredBytes {
		return w.appendGathered()
	}
	return nil
}

func (w *regionWriter) appendGathered() error {
	if w.gathered.Len == 0 {
		return nil
	}
	err := w.appender.Append(&w.gathered)
	w.gathered.Reset(len(w.cells.Cols))
	w.gatheredBytes = 0
	return err
}

// number returns x for each region of a batch: how many equal ones have come before it.
func (w *regionWriter) number(b *chunk.Batch) chunk.Vector {
	w.xs = reuse.Resized(w.xs, b.Len)
	keys, last, x, repeats := keysOf(b), w.last, w.lastX, false
	for i := range w.xs {
		if next := keys.at(i); next == last {
			x, repeats = x+1, true
		} else {
			x, last = 0, next
		}
		w.xs[i] = x
	}
	w.last, w.lastX = last, x
	if !repeats {
		return zeros
	}
	return chunk.Vector{Type: array.Int64, Ints: w.xs}
}
