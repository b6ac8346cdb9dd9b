package load

import (
	"context"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"arrayd/chunk"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/formats/regionfile"
)

// maxWorkers bounds the client's memory. More would only wait for the one connection.
const maxWorkers = 8

// Totals is what a load has sent.
type Totals struct {
	loadstream.End
	// Skipped counts the bad rows that were left out.
	Skipped int
}

// sender is what the workers share.
type sender struct {
	*Load
	progress io.Writer
	queue    *queue
	faults   faults
	regions  atomic.Int64
	// findings has an entry for each sample.
	findings []finding
	// cells gathers the regions if each cell is to be a sample.
	cells *cellTable

	writing sync.Mutex
	stream  io.Writer
}

// Send writes the load stream. The files' stored bytes go to progress, from several
// goroutines, as they are read. After an error the stream has no end, so it stores nothing.
func (l *Load) Send(ctx context.Context, stream, progress io.Writer) (Totals, error) {
	s := &sender{
		Load: l, progress: progress, stream: stream, queue: newQueue(l.files),
		faults: faults{allowed: l.options.SkipBad}, findings: make([]finding, len(l.files)),
	}
	start := loadstream.AppendHeader(nil)
	for _, annotation := range l.annotations {
		start = annotation.AppendFrame(start)
	}
	if l.options.Rename != nil {
		start = loadstream.AppendRestyled(start)
	}
	if _, err := stream.Write(start); err != nil {
		return Totals{}, err
	}
	if l.options.ByBarcode {
		s.cells = newCellTable(len(l.files), l.cellBytes)
		defer s.cells.close()
	}
	s.runWorkers(func(w *worker) { w.run(ctx) })
	s.faults.settle()
	samples := len(l.files)
	if s.cells != nil && !s.faults.failed() {
		s.sendCells(ctx)
		samples = len(s.cells.cells)
	}
	if s.faults.failed() {
		return Totals{}, s.faults.fatal.err
	}
	s.report()
	if err := l.options.Notices.Err(); err != nil {
		return Totals{}, err
	}
	end := loadstream.End{Samples: samples, Regions: int(s.regions.Load()), Annotations: len(l.annotations)}
	_, err := stream.Write(end.AppendFrame(nil))
	return Totals{End: end, Skipped: len(s.faults.skipped)}, err
}

// runWorkers returns once each worker has done the work, and sent its last frames.
func (s *sender) runWorkers(work func(*worker)) {
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		w := &worker{sender: s, parser: regionfile.Parser{Rename: s.options.Rename}}
		workers.Go(func() {
			work(w)
			if err := w.flush(); err != nil {
				w.faults.fail(everywhere, err)
			}
		})
	}
	workers.Wait()
}

// worker reads, parses, sorts and sends one piece at a time, in memory that it reuses.
type worker struct {
	*sender
	parser                regionfile.Parser
	batch                 chunk.Batch
	text, encoded, frames []byte
}

// everywhere is a place before all the files, for a fault that leaves no work worth doing.
var everywhere = place{sample: -1}

func (w *worker) run(ctx context.Context) {
	for s := w.queue.take(); s != nil; s = w.queue.take() {
		if err := ctx.Err(); err != nil {
			w.faults.fail(everywhere, err)
		}
		p, ok := w.read(s)
		s.ended = s.ended || !ok
		w.queue.giveBack(s)
		if ok {
			if err := w.send(p); err != nil {
				w.faults.fail(everywhere, err)
			}
		}
		s.release()
	}
}

// read returns a source's next piece, unless the load ends before it.
func (w *worker) read(s *source) (piece, bool) {
	at := place{s.number, s.line}
	if !w.faults.reaches(at) {
		return piece{}, false
	}
	p, err := s.next(w.Load, &w.text, w.progress)
	if err == nil && p.number == 0 {
		err = w.describe(s)
	}
	if err != nil {
		w.faults.fail(at, err)
	}
	return p, err == nil
}

func (w *worker) describe(s *source) error {
	if err := w.options.checkApplyTo(s.layout); err != nil {
		return fileError(s.path, err)
	}
	metadata, err := w.metadataOf(s.file)
	if err != nil {
		return err
	}
	w.findings[s.number].assumed, w.findings[s.number].commas = s.layout.Notices, numbersWithCommas(metadata)
	if w.cells != nil {
		w.findings[s.number].metadata = metadata
		return nil
	}
	sample := loadstream.Sample{Number: s.number, Source: shown(s.path), Features: s.layout.Features, Metadata: metadata}
	w.frames = sample.AppendFrame(w.frames)
	return nil
}

// parse returns a piece's rows, and notes its faults.
func (w *worker) parse(p piece) *regionfile.Rows {
	rows, err := w.parser.Decode(p.Piece, func(at int, err error) bool { return w.faults.badRow(place{p.sample, at}, err) })
	if err != nil {
		w.faults.fail(place{p.sample, p.End - 1}, err)
	}
	return rows
}

// flushBytes is how many bytes of frames a worker gathers for one write.
const flushBytes = 1 << 20

func (w *worker) send(p piece) (err error) {
	rows := w.parse(p)
	if w.faults.failed() {
		w.frames = w.frames[:0]
		return nil
	}
	w.findings[p.sample].note(rows)
	for _, name := range rows.Mentioned() {
		w.frames = loadstream.AppendChromosome(w.frames, name)
	}
	switch {
	case w.cells != nil:
		err = w.dealToCells(p, rows)
	case w.options.Bin > 0:
		err = w.sendBins(p, rows)
	default:
		err = rows.Sorted(&w.batch, w.emitter(p.sample, p.number))
	}
	// The frames of small files wait for those of the next, and share a write.
	if err != nil || len(w.frames) < flushBytes/16 {
		return err
	}
	return w.flush()
}

// emitter returns the function that makes a frame of each sorted batch of one piece.
func (w *worker) emitter(sample, piece int) func(chromosome string, batch *chunk.Batch) error {
	return func(chromosome string, batch *chunk.Batch) error {
		regions := loadstream.Regions{Sample: sample, Piece: piece, Chromosome: chromosome, Batch: w.encoded}
		regions.SetBatch(batch)
		w.regions.Add(int64(batch.Len))
		w.encoded, w.frames = regions.Batch, regions.AppendFrame(w.frames)
		if len(w.frames) >= flushBytes {
			return w.flush()
		}
		return nil
	}
}

func (w *worker) flush() error {
	if len(w.frames) == 0 || w.faults.failed() {
		w.frames = w.frames[:0]
		return nil
	}
	w.writing.Lock()
	defer w.writing.Unlock()
	_, err := w.stream.Write(w.frames)
	w.frames = w.frames[:0]
	return err
}
