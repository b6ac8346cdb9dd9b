package load

import (
	"bytes"
	"io"
	"sync"
	"sync/atomic"

	"arrayd/internal/formats/regionfile"
	"arrayd/internal/formats/textfile"
)

// source is a file that is being read. One worker at a time has it.
type source struct {
	*file
	number int
	opened io.Closer
	// holders counts who needs the file open: the queue, and each worker with a piece, since bigWig's blocks are read as they are decoded.
	holders atomic.Int32
	// A file is read as lines of columns, whose head is kept until it gives the layout, or else as records.
	lines   *textfile.Lines
	head    *regionfile.Head
	records regionfile.RecordReader
	layout  *regionfile.Layout
	// pieces counts those that have been read. No fault that is yet to be found lies before line.
	pieces, line int
	ended        bool

	binning
}

// piece is some whole lines of a file, or else some records.
type piece struct {
	source               *source
	sample, number, line int
	last                 bool
	layout               *regionfile.Layout
	text                 []byte
	records              *regionfile.Piece
}

func (s *source) request(l *Load) regionfile.Request {
	return regionfile.Request{File: shown(s.path), Format: s.format, Columns: l.options.Columns, Origin: l.options.Origin, Reads: l.options.Reads}
}

// open prepares to read the file as lines, unless it is of a binary format of regions.
func (s *source) open(l *Load, progress io.Writer) error {
	s.head = regionfile.NewHead(shown(s.path), s.format, l.options.Columns, l.options.Origin)
	if isParquetName(s.path) {
		return s.readAsLines(l.openParquet(s.path, s.head))
	}
	stored, err := l.openStored(s.path, progress)
	if err != nil {
		return err
	}
	if s.records, err = regionfile.OpenBinary(s.request(l), stored.Reader, stored.whole); err != nil || s.records != nil {
		s.opened = stored
		return err
	}
	return s.readAsLines(textOf(s.path, stored))
}

// release closes the file once nobody needs it.
func (s *source) release() {
	if s.holders.Add(-1) == 0 && s.opened != nil {
		s.opened.Close()
	}
}

func (s *source) readAsLines(text io.ReadCloser, err error) error {
	if err == nil {
		s.opened, s.lines = text, textfile.NewLines(shown(s.path), text)
	}
	return err
}

// next reads a piece into buffer, which it may replace by a larger one. The first call
// opens the file and settles its layout.
func (s *source) next(l *Load, buffer *[]byte, progress io.Writer) (p piece, err error) {
	if s.opened == nil {
		if err := s.open(l, progress); err != nil {
			return piece{}, err
		}
	}
	if s.records == nil {
		p.text, err = s.nextLines(l, buffer)
	}
	if s.records != nil && err == nil { // the first lines may have shown that the file is wiggle or SAM
		p.records, err = s.nextRecords(l, buffer)
	}
	if err != nil {
		return piece{}, err
	}
	p.source, p.sample, p.number, p.line, p.last, p.layout = s, s.number, s.pieces, s.line, s.ended, s.layout
	s.pieces++
	return p, nil
}

func (s *source) nextRecords(l *Load, buffer *[]byte) (*regionfile.Piece, error) {
	records, err := s.records.Next(buffer, l.pieceBytes)
	if err == nil {
		s.layout, s.line, s.ended = records.Layout, records.End, records.Last
	}
	return records, err
}

func (s *source) nextLines(l *Load, buffer *[]byte) (text []byte, err error) {
	for more := true; more; more = s.layout == nil {
		isFirst := s.line == 0
		if text, s.line, err = s.lines.Next(*buffer, l.pieceBytes); err != nil {
			return nil, err
		}
		*buffer = text
		if isFirst && !isParquetName(s.path) {
			if s.records, err = regionfile.OpenText(s.request(l), text, s.lines); err != nil || s.records != nil {
				return nil, err
			}
		}
		if s.layout == nil {
			s.layout, text, s.line, err = s.head.Read(text, s.line)
		}
		if err == nil && s.layout == nil && s.lines.Ended() {
			s.layout, err = s.head.Empty()
		}
		if err != nil {
			return nil, err
		}
	}
	regions, hasTail := s.layout.Cut(text)
	if hasTail {
		if err := s.checkTail(text[len(regions):], s.line+bytes.Count(regions, []byte{'\n'}), l.pieceBytes); err != nil {
			return nil, err
		}
	}
	s.ended = s.lines.Ended()
	return regions, nil
}

// checkTail reads what follows a file's regions, from the given text and line to the file's end.
func (s *source) checkTail(text []byte, line, pieceBytes int) (err error) {
	var buffer []byte // the worker's own still holds the regions
	for {
		if err := s.layout.CheckTail(shown(s.path), text, line); err != nil || s.lines.Ended() {
			return err
		}
		if buffer, line, err = s.lines.Next(buffer, pieceBytes); err != nil {
			return err
		}
		text = buffer
	}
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
