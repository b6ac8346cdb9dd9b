package bucket

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// Create durably writes an object, on condition that there is none with its key. Otherwise its error
// matches [fs.ErrExist]. The object that is in the way may be this call's own, since a request whose
// reply is lost is sent again.
func (b *Bucket) Create(ctx context.Context, key string, data []byte) error {
	return b.do(ctx, "create", key, func(ctx context.Context) error {
		if b.dir != "" {
			return b.createFile(key, data)
		}
		return b.createInS3(ctx, key, data)
	})
}

// createInS3 sends one request however large the object is. gocloud would send a large one in parts, and a server
// that honours the condition on a put need not honour it on those.
func (b *Bucket) createInS3(ctx context.Context, key string, data []byte) error {
	var client *s3.Client
	b.objects.As(&client)
	options := b.url.Query()
	encryption, _ := encryptionOption(options) // Open has checked it
	put := &s3.PutObjectInput{
		Bucket: aws.String(b.url.Host), Key: aws.String(strings.TrimPrefix(b.url.Path+"/"+key, "/")),
		Body: bytes.NewReader(data), IfNoneMatch: aws.String("*"), ServerSideEncryption: encryption,
	}
	if id := options.Get("kmskeyid"); id != "" {
		put.SSEKMSKeyId = aws.String(id)
	}
	_, err := client.PutObject(ctx, put)
	// S3 gives the second code to a put that races with another.
	if code := s3Code(err); code == "PreconditionFailed" || code == "ConditionalRequestConflict" {
		return fs.ErrExist
	}
	return err
}

// createFile gives a finished file its name with a hard link, which unlike a rename fails if the name is taken.
func (b *Bucket) createFile(key string, data []byte) error {
	if b.dirIsGone() {
		return fs.ErrNotExist
	}
	path := filepath.Join(b.dir, key)
	if err := makeDirs(filepath.Dir(path), syncDir); err != nil {
		return err
	}
	unfinished, err := os.OpenFile(path+"."+rand.Text()+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(unfinished.Name())
	_, err = unfinished.Write(data)
	if err := errors.Join(err, unfinished.Sync(), unfinished.Close()); err != nil {
		return err
	}
	if err := os.Link(unfinished.Name(), path); errors.Is(err, fs.ErrExist) {
		return fs.ErrExist
	} else if err != nil {
		return err
	}
	return syncDir(filepath.Dir(path))
}

// Settle makes sure that an object which can be read will last. In a directory an object can be read a moment
// before its name is durable.
func (b *Bucket) Settle(ctx context.Context, key string) error {
	if b.dir == "" {
		return nil
	}
	return b.do(ctx, "sync", key, func(context.Context) error { return b.syncDirs(key) })
}
