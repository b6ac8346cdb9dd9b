package connect

import (
	"context"
	"errors"
	"io"
)

// Send runs a COPY FROM STDIN whose data send writes. If send fails, so does the
// statement, and the error is send's.
func (c *Conn) Send(ctx context.Context, statement string, send func(context.Context, io.Writer) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	data, stream := io.Pipe()
	// Nothing waits for send, which may be stuck reading a terminal.
	context.AfterFunc(ctx, func() { stream.CloseWithError(ctx.Err()) })
	sent := make(chan error, 1)
	go func() {
		err := send(ctx, stream)
		sent <- err
		if err != nil {
			err = errors.New("the client could not read its files")
		}
		stream.CloseWithError(err)
	}()
	_, err := c.CopyFrom(ctx, data, statement)
	select {
	case sendErr := <-sent:
		if sendErr != nil {
			return sendErr
		}
	default:
	}
	return err
}
