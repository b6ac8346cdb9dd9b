package load

import (
	"io"
	"sync"
	"sync/atomic"

	"arrayd/internal/formats/regionfile"
)

// source is a file that is being read. One worker at a time has it.
type source struct {
	*file
	number int
	opened io.Closer
	// holders counts who needs the file open: the queue, and each worker with a piece, since bigWig's blocks are read as they are decoded.
	holders atomic.Int32
	records regionfile.RecordReader
	layout  *regionfile.Layout
	// pieces counts those that have been read. No fault that is yet to be found lies before line.
	pieces, line int
	ended        bool

	binning
}

// piece is some records of a sample's file.
type piece struct {
	*regionfile.Piece
	source         *source
	sample, number int
}

func (s *source) request(l *Load) regionfile.Request {
	return regionfile.Request{File: shown(s.path), Format: s.format, Columns: l.options.Columns, Origin: l.options.Origin, Reads: l.options.Reads}
}

// open prepares the file's reader.
func (s *source) open(l *Load, progress io.Writer) error {
	if isParquetName(s.path) {
		head := regionfile.NewHead(shown(s.path), s.format, l.options.Columns, l.options.Origin)
		rows, err := l.openParquet(s.path, head)
		if err == nil {
			s.opened, s.records = rows, regionfile.OpenDeclared(head, rows)
		}
		return err
	}
	stored, err := l.openStored(s.path, progress)
	if err != nil {
		return err
	}
	if s.records, err = regionfile.OpenBinary(s.request(l), stored.Reader, stored.whole); err != nil || s.records != nil {
		s.opened = stored
		return err
	}
	text, err := textOf(s.path, stored)
	if err == nil {
		s.opened, s.records = text, regionfile.OpenLines(s.request(l), text)
	}
	return err
}

// release closes the file once nobody needs it.
func (s *source) release() {
	if s.holders.Add(-1) == 0 && s.opened != nil {
		s.opened.Close()
	}
}

// next reads a piece into buffer, which it may replace by a larger one. The first call
// opens the file and settles its layout.
func (s *source) next(l *Load, buffer *[]byte, progress io.Writer) (piece, error) {
	if s.opened == nil {
		if err := s.open(l, progress); err != nil {
			return piece{}, err
		}
	}
	records, err := s.records.Next(buffer, l.pieceBytes)
	if err != nil {
		return piece{}, err
	}
	s.layout, s.line, s.ended = records.Layout, records.End, records.Last
	s.pieces++
	return piece{Piece: records, source: s, sample: s.number, number: s.pieces - 1}, nil
}

// queue hands out sources. A worker reads one piece and gives the source back before it
// parses, so that many workers share one large file.
type queue struct {
	mutex   sync.Mutex
	changed *sync.Cond
	files   []*file
	started int
	// idle sources have more to read, and lent counts those that workers have.
	idle []*source
	lent int
}

func newQueue(files []*file) *queue {
	q := &queue{files: files}
	q.changed = sync.NewCond(&q.mutex)
	return q
}

// take returns a source to read from and then to release, or nil once there will be no more.
func (q *queue) take() *source {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for len(q.idle) == 0 && q.started == len(q.files) {
		if q.lent == 0 {
			return nil
		}
		q.changed.Wait()
	}
	q.lent++
	if len(q.idle) > 0 {
		s := q.idle[0]
		q.idle = q.idle[1:]
		s.holders.Add(1)
		return s
	}
	q.started++
	s := &source{file: q.files[q.started-1], number: q.started - 1}
	s.holders.Store(2)
	return s
}

// giveBack lets go of a source that has ended, and offers any other again.
func (q *queue) giveBack(s *source) {
	if s.ended {
		s.release()
	}
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.lent--
	if !s.ended {
		q.idle = append(q.idle, s)
	}
	q.changed.Broadcast()
}
