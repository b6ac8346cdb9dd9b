package bucket

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"

	"arrayd/internal/lazyregexp"
)

// s3Store is the objects under one prefix of an S3 bucket.
type s3Store struct {
	client       *s3.Client
	name, prefix string
	encryption   types.ServerSideEncryption
	kmsKeyID     *string
}

func openS3(ctx context.Context, u url.URL) (objectStore, error) {
	options := &urlOptions{Values: u.Query()}
	s := &s3Store{name: u.Host, encryption: options.encryption()}
	if u.Path != "" {
		s.prefix = escapePrefix(u.Path[1:] + "/")
	}
	if id := options.Get("kmskeyid"); id != "" {
		s.kmsKeyID = &id
	}
	var err error
	s.client, err = newS3Client(ctx, options)
	return s, err
}

// troublesome matches what S3 servers mishandle in a key, and text that looks like the escape for that.
var troublesome = lazyregexp.New(`[\x00-\x1f]|\.\./|__0x[[:xdigit:]]+__`)

// escapePrefix is part of the stored format: one character of each troublesome text becomes __0xHEX__.
func escapePrefix(prefix string) string {
	return troublesome().ReplaceAllStringFunc(prefix, func(text string) string {
		if text == "../" {
			return "..__0x2f__"
		}
		return fmt.Sprintf("__%#x__%s", text[0], text[1:])
	})
}

func (s *s3Store) fullKey(key string) *string { return aws.String(s.prefix + key) }

func (s *s3Store) open(ctx context.Context, key string) (io.ReadCloser, error) {
	object, err := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &s.name, Key: s.fullKey(key)})
	if err != nil {
		return nil, err
	}
	return object.Body, nil
}

func (s *s3Store) openRange(ctx context.Context, key string, start, end int64) (io.ReadCloser, int64, error) {
	object, err := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &s.name, Key: s.fullKey(key), Range: aws.String(fmt.Sprintf("bytes=%d-%d", start, end-1))})
	if err != nil {
		return nil, 0, err
	}
	// The header reads "bytes 0-9/5000". A server that sends the whole object may leave it out.
	_, total, _ := strings.Cut(aws.ToString(object.ContentRange), "/")
	size, err := strconv.ParseInt(total, 10, 64)
	if err != nil {
		size = aws.ToInt64(object.ContentLength)
	}
	return object.Body, size, nil
}

// create sends one request however large the object is. A server that honours the condition
// on a put need not honour it on an upload in parts.
func (s *s3Store) create(ctx context.Context, key string, data []byte) error {
	_, err := s.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &s.name, Key: s.fullKey(key), Body: bytes.NewReader(data), IfNoneMatch: aws.String("*"),
		ServerSideEncryption: s.encryption, SSEKMSKeyId: s.kmsKeyID,
	})
	// S3 gives the second code to a put that races with another.
	if code := s3Code(err); code == "PreconditionFailed" || code == "ConditionalRequestConflict" {
		return fs.ErrExist
	}
	return err
}

func (s *s3Store) remove(ctx context.Context, key string) error {
	_, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.name, Key: s.fullKey(key)})
	return err
}

func (*s3Store) lacksObject(err error) bool {
	code := s3Code(err)
	return code == "NoSuchKey" || code == "NotFound" // the SDK's code for a 404 with no body
}

// s3Code returns the code with which S3 refused a request, or "".
func s3Code(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}

// listS3 asks only for prefixes that end in a slash, since S3's directory buckets refuse any other.
func (b *Bucket) listS3(ctx context.Context, prefix string, visit func(Object) error) error {
	s := b.objects.(*s3Store)
	request := s3.ListObjectsV2Input{Bucket: &s.name, Prefix: s.fullKey(folderOf(prefix)), MaxKeys: aws.Int32(pageSize)}
	if folderOf(prefix) != prefix {
		request.Delimiter = aws.String("/") // which keeps the objects of the other folders out of the answer
	}
	for {
		var page *s3.ListObjectsV2Output
		err := b.do(ctx, "list", prefix, func(ctx context.Context) (err error) {
			page, err = s.client.ListObjectsV2(ctx, &request)
			return err
		})
		if err != nil {
			return err
		}
		for _, object := range page.Contents {
			if key := strings.TrimPrefix(aws.ToString(object.Key), s.prefix); err == nil && strings.HasPrefix(key, prefix) {
				err = visit(Object{Key: key, Written: aws.ToTime(object.LastModified)})
			}
		}
		for _, folder := range page.CommonPrefixes {
			if key := strings.TrimPrefix(aws.ToString(folder.Prefix), s.prefix); err == nil && strings.HasPrefix(key, prefix) {
				err = b.listS3(ctx, key, visit)
			}
		}
		if err != nil || aws.ToString(page.NextContinuationToken) == "" {
			return err
		}
		request.ContinuationToken = page.NextContinuationToken
	}
}
