package connect

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"math"

	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/formats/cellstream"
)

// Receive runs a query and writes its cells, as batches, to the sink that open makes for their columns.
// A labelled column comes as a string. If the sink fails, the query is cancelled.
func (c *Conn) Receive(ctx context.Context, query string, open func([]formats.Column) (formats.Sink, error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var queryErr error
	data := new(messageReader)
	var stop func()
	data.next, stop = iter.Pull(func(yield func([]byte) bool) {
		_, queryErr = c.CopyTo(ctx, messageWriter(yield), "COPY ("+query+"\n) TO STDOUT (format arrayd)")
	})
	defer stop()
	err := writeCells(data, open)
	if data.hasEnded { // if the query failed, that is why its cells were cut short
		return cmp.Or(queryErr, err)
	}
	cancel()
	_, _ = io.Copy(io.Discard, data) // it ends when the query has, whose error can only say that it was cancelled
	return err
}

// messageWriter and messageReader join the driver, which pushes a COPY's data, to a reader that pulls it.
// They take turns as coroutines, which spares the buffer and the waking of a thread that a pipe costs for each message.
type messageWriter func([]byte) bool

func (yield messageWriter) Write(message []byte) (int, error) {
	if !yield(message) {
		return 0, io.ErrClosedPipe
	}
	return len(message), nil
}

type messageReader struct {
	next     func() ([]byte, bool)
	unread   []byte
	hasEnded bool
}

func (r *messageReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		var ok bool
		if r.unread, ok = r.next(); !ok {
			r.hasEnded = true
			return 0, io.EOF
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func writeCells(data io.Reader, open func([]formats.Column) (formats.Sink, error)) error {
	reader, err := cellstream.NewReader(data, math.MaxInt32)
	if err != nil {
		return err
	}
	sink, err := open(reader.Columns)
	if err != nil {
		return err
	}
	return cmp.Or(decodeInto(sink, reader), sink.Close())
}

func decodeInto(sink formats.Sink, reader *cellstream.Reader) error {
	var cells chunk.Batch
	strided := 0
	if sink, ok := sink.(formats.StridedSink); ok {
		strided = sink.StridedColumns()
	}
	for {
		frame, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := reader.Decode(&cells, frame, len(reader.Columns), strided); err != nil {
			return err
		}
		if err := sink.Write(&cells); err != nil {
			return err
		}
	}
}
