package bucket

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"gocloud.dev/blob"
)

// Put is [Bucket.Write] for bytes that are at hand.
func (b *Bucket) Put(ctx context.Context, key string, data []byte) error {
	return b.Write(ctx, key, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Write makes an object of what fill writes, unless fill fails. It is for scratch: in a
// directory the object may not outlive a loss of power.
func (b *Bucket) Write(ctx context.Context, key string, fill func(io.Writer) error) error {
	return b.write(ctx, key, false, fill)
}

// WriteDurably is [Bucket.Write] for an object that must last.
func (b *Bucket) WriteDurably(ctx context.Context, key string, fill func(io.Writer) error) error {
	return b.write(ctx, key, b.dir != "", fill)
}

func (b *Bucket) write(ctx context.Context, key string, sync bool, fill func(io.Writer) error) error {
	s := b.newStream(ctx, "write", key)
	defer s.cancel(nil)
	var file *os.File // fileblob never syncs, but shows its file
	w, err := b.objects.NewWriter(s.ctx, key, &blob.WriterOptions{
		ContentType: "application/octet-stream",
		// A large upload to S3 takes a buffer of 8 MiB for each part under way, and one more.
		MaxConcurrency: 2,
		BeforeWrite: func(as func(any) bool) error {
			as(&file)
			return nil
		},
	})
	if err != nil {
		return b.explain(ctx, "write", key, err)
	}
	buffered := bufio.NewWriterSize(s.inSteps(w.Write), 64<<10)
	if err = fill(buffered); err == nil {
		err = buffered.Flush()
	}
	if err == nil && sync {
		err = s.step(file.Sync)
	}
	if err != nil {
		s.cancel(nil)
		_ = w.Close() // it can only say that the write was abandoned
		return err
	}
	if err := s.step(w.Close); err != nil || !sync {
		return err
	}
	return s.step(func() error { return b.syncDirs(key) })
}

// syncDirs makes the name of an object in a directory durable.
func (b *Bucket) syncDirs(key string) error {
	for key != "." {
		key = filepath.Dir(key)
		dir, err := os.Open(filepath.Join(b.dir, key))
		if err != nil {
			return err
		}
		if err := errors.Join(dir.Sync(), dir.Close()); err != nil {
			return err
		}
	}
	return nil
}
