package bucket

import (
	"context"
	"io"
	"time"

	"arrayd/internal/sqlerr"
)

// patience is how long the bucket may take over up to some tens of megabytes.
const patience = 2 * time.Minute

func (b *Bucket) errSilent() error {
	return sqlerr.New(sqlerr.IO, "the bucket %s did not answer within %v", b, b.patience)
}

// limit returns the context for one request.
func (b *Bucket) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, b.patience, b.errSilent())
}

// stream is a read or a write of any length, which ends if one of its steps stalls.
type stream struct {
	bucket    *Bucket
	verb, key string
	ctx       context.Context
	cancel    context.CancelCauseFunc
}

func (b *Bucket) newStream(ctx context.Context, verb, key string) *stream {
	s := &stream{bucket: b, verb: verb, key: key}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	return s
}

// step does something that waits for the bucket, and explains its failure.
func (s *stream) step(do func() error) error {
	stall := time.AfterFunc(s.bucket.patience, func() { s.cancel(s.bucket.errSilent()) })
	defer stall.Stop()
	return s.bucket.explain(s.ctx, s.verb, s.key, do())
}

// transfer is a stream's Read or Write.
type transfer func([]byte) (int, error)

func (t transfer) Read(data []byte) (int, error)  { return t(data) }
func (t transfer) Write(data []byte) (int, error) { return t(data) }

// inSteps makes a step of each call.
func (s *stream) inSteps(t transfer) transfer {
	return func(data []byte) (n int, err error) {
		failure := s.step(func() error {
			n, err = t(data)
			return err
		})
		if err == io.EOF { //nolint:errorlint // it is never wrapped, and must not be
			return n, err
		}
		return n, failure
	}
}
