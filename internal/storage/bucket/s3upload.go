package bucket

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	uploadtypes "github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/middleware"
)

// upload is an object that is being written to S3. The SDK reads it from a pipe, and sends a large one in parts.
type upload struct {
	*io.PipeWriter
	sending *call
}

func (s *s3Store) newWriter(ctx context.Context, key string) (objectWriter, error) {
	manager := transfermanager.New(s.client, func(o *transfermanager.Options) {
		o.RequestChecksumCalculation = s.client.Options().RequestChecksumCalculation
		o.Concurrency = 2 // a large upload takes a buffer of 8 MiB for each part under way, and one more
	})
	body, pipe := io.Pipe()
	return upload{pipe, start(func() error {
		_, err := manager.UploadObject(ctx, &transfermanager.UploadObjectInput{
			Bucket: &s.name, Key: s.fullKey(key), Body: body, ContentType: aws.String("application/octet-stream"),
			ServerSideEncryption: uploadtypes.ServerSideEncryption(s.encryption), SSEKMSKeyID: s.kmsKeyID,
		})
		body.CloseWithError(err) // which a Write that is waiting then returns
		return err
	})}, nil
}

// finish needs no more for a durable object, since S3 answers only once it has one.
func (u upload) finish(bool) error { return u.end(nil) }

func (u upload) discard() {
	_ = u.end(errors.New("the write was given up")) // it can only say that again
}

func (u upload) end(cause error) error {
	u.CloseWithError(cause)
	<-u.sending.done
	return u.sending.err
}

// abortCancelledUploads lets two requests of a multipart upload outlast its context: the one that
// aborts it, and the one that tells the upload's id, which the abort needs. The SDK sends both under
// that context, so a cancelled upload's parts would stay in the bucket, unlisted but paid for.
func abortCancelledUploads(stack *middleware.Stack) error {
	outlast := func(upload context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		switch in.Parameters.(type) {
		case *s3.CreateMultipartUploadInput, *s3.AbortMultipartUploadInput:
			request, cancel := context.WithCancel(context.WithoutCancel(upload))
			defer cancel()
			defer context.AfterFunc(upload, func() { time.AfterFunc(cleanUpTimeout, cancel) })()
			return next.HandleInitialize(request, in)
		}
		return next.HandleInitialize(upload, in)
	}
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("AbortCancelledUploads", outlast), middleware.Before)
}
