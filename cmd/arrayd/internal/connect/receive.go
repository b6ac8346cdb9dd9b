package connect

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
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
	data, stream := io.Pipe()
	var queryErr error
	ended := make(chan struct{})
	go func() {
		_, queryErr = c.CopyTo(ctx, stream, "COPY ("+query+"\n) TO STDOUT (format arrayd)")
		close(ended)
		stream.Close()
	}()
	// A pipe's writer waits until all of a message has been taken. The buffer takes it at once, so that the next can arrive meanwhile.
	const bufferBytes = 256 << 10
	err := writeCells(bufio.NewReaderSize(data, bufferBytes), open)
	select {
	case <-ended: // if the query failed, that is why its cells were cut short
		return cmp.Or(queryErr, err)
	default:
	}
	cancel()
	_, _ = io.Copy(io.Discard, data) // it ends when the query has, whose error can only say that it was cancelled
	return err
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
	var cells chunk.Batch
	for err == nil {
		var frame []byte
		if frame, err = reader.Next(); errors.Is(err, io.EOF) {
			return sink.Close()
		}
		if err == nil {
			err = reader.Decode(&cells, frame, len(reader.Columns))
		}
		if err == nil {
			err = sink.Write(&cells)
		}
	}
	_ = sink.Close() // the file is given up
	return err
}
