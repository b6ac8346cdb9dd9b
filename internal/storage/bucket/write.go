package bucket

import (
	"context"
	"io"
)

// Put is [Bucket.Write] for bytes that are at hand.
func (b *Bucket) Put(ctx context.Context, key string, data []byte) error {
	return b.Write(ctx, key, fillWith(data))
}

// PutDurably is [Bucket.WriteDurably] for bytes that are at hand.
func (b *Bucket) PutDurably(ctx context.Context, key string, data []byte) error {
	return b.WriteDurably(ctx, key, fillWith(data))
}

func fillWith(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// Write makes an object of what fill writes, unless fill fails. It is for scratch: in a
// directory the object may not outlive a loss of power.
func (b *Bucket) Write(ctx context.Context, key string, fill func(io.Writer) error) error {
	return b.write(ctx, key, false, fill)
}

// WriteDurably is [Bucket.Write] for an object that must last.
func (b *Bucket) WriteDurably(ctx context.Context, key string, fill func(io.Writer) error) error {
	return b.write(ctx, key, true, fill)
}

func (b *Bucket) write(ctx context.Context, key string, durably bool, fill func(io.Writer) error) error {
	s := b.newStream(ctx, "write", key)
	wanted, giveUp := context.WithCancel(s.ctx)
	defer giveUp()
	var unfinished objectWriter
	defer s.end(func() {
		if unfinished != nil {
			giveUp()
			unfinished.discard()
		}
	})
	err := s.step(func() error {
		w, err := b.objects.newWriter(wanted, key)
		if err == nil {
			unfinished = w
		}
		return err
	})
	if err != nil {
		return err
	}
	out := streamWriter{s, unfinished}
	if err = fill(out); err == nil {
		err = out.flush()
	}
	if err != nil {
		return err
	}
	return s.step(func() error {
		w := unfinished
		unfinished = nil
		return w.finish(durably)
	})
}

// Create durably writes an object, on condition that there is none with its key. Otherwise its error
// matches [fs.ErrExist]. The object that is in the way may be this call's own, since a request whose
// reply is lost is sent again.
func (b *Bucket) Create(ctx context.Context, key string, data []byte) error {
	return b.do(ctx, "create", key, func(ctx context.Context) error { return b.objects.create(ctx, key, data) })
}

// Settle makes sure that an object which can be read will last. In a directory an object can be read a moment
// before its name is durable.
func (b *Bucket) Settle(ctx context.Context, key string) error {
	if b.dir == "" {
		return nil
	}
	return b.do(ctx, "sync", key, func(context.Context) error { return directory(b.dir).syncDirs(key) })
}
