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
	ctx, cancel := b.Limit(ctx)
	defer cancel()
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
	writing, abandon := context.WithCancel(ctx)
	defer abandon()
	var file *os.File // fileblob never syncs, but shows its file
	w, err := b.objects.NewWriter(writing, key, &blob.WriterOptions{
		ContentType: "application/octet-stream",
		BeforeWrite: func(as func(any) bool) error {
			as(&file)
			return nil
		},
	})
	if err != nil {
		return b.explain(ctx, "write", key, err)
	}
	buffered := bufio.NewWriterSize(writerFunc(func(data []byte) (int, error) {
		n, err := w.Write(data)
		return n, b.explain(ctx, "write", key, err)
	}), 64<<10)
	if err = fill(buffered); err == nil {
		err = buffered.Flush()
	}
	if err == nil && sync {
		err = b.explain(ctx, "write", key, file.Sync())
	}
	if err != nil {
		abandon()
		_ = w.Close() // it can only say that the write was abandoned
		return err
	}
	if err = w.Close(); err == nil && sync {
		err = b.syncDirs(key)
	}
	return b.explain(ctx, "write", key, err)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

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
