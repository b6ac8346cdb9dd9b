// Package textfile turns a user's file into lines of text, whatever its compression,
// byte-order mark and line ends. All three are told from the content, never the name.
//
// Bytes without a mark pass through unchanged, so whoever keeps a field checks it with
// [Check].
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A compressed file may expand to freeExpansion bytes plus maxRatio times its own size.
const (
	freeExpansion = 64 << 20
	maxRatio      = 500
)

// maxZstdWindow is what the zstd program itself accepts by default.
const maxZstdWindow = 128 << 20

// Decode returns the text in r, which may be compressed with gzip, bgzip or zstd, and may
// be UTF-16 if it has a byte-order mark. Closing the result does not close r. A file that
// [checkSignature] knows is refused.
func Decode(r io.Reader) (io.ReadCloser, error) {
	// A load may open a hundred thousand small files, so plain text gets only one buffer, or uses the one that r is.
	buffered := bufio.NewReader(r)
	plain, err := decompress(buffered)
	if err != nil {
		return nil, err
	}
	if plain == nil {
		plain = io.NopCloser(buffered)
	} else {
		buffered = bufio.NewReader(plain)
	}
	start, err := peek(buffered)
	if err == nil {
		err = checkSignature(start)
	}
	if err != nil {
		plain.Close()
		return nil, err
	}
	var text io.Reader = buffered
	if len(start) > 0 && start[0] >= utf8.RuneSelf { // every mark starts so; others skip the copying
		text = transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
	}
	return struct {
		io.Reader
		io.Closer
	}{text, plain}, nil
}

// peek returns the first bytes of r, at least four unless it is shorter, and as many more as
// have come without waiting.
func peek(r *bufio.Reader) ([]byte, error) {
	if _, err := r.Peek(4); err != nil && err != io.EOF {
		return nil, err
	}
	return r.Peek(r.Buffered())
}

// decompress returns what r expands to, or nil if r is not compressed.
func decompress(r *bufio.Reader) (io.ReadCloser, error) {
	start, err := peek(r)
	isGzip := bytes.HasPrefix(start, []byte("\x1f\x8b"))
	if err != nil || !isGzip && !isZstd(start) {
		return nil, err
	}
	packed := &counter{source: r}
	buffered := bufio.NewReaderSize(packed, 16<<10)
	if isGzip {
		unpacked, err := newGzipMembers(buffered)
		if err != nil {
			return nil, damaged(err)
		}
		return &expander{ReadCloser: unpacked, packed: packed}, nil
	}
	unpacked, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return nil, damaged(err)
	}
	return &expander{ReadCloser: unpacked.IOReadCloser(), packed: packed}, nil
}

// isZstd also knows the skippable frame that pzstd starts with.
func isZstd(start []byte) bool {
	return bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")) || len(start) >= 4 && start[0]>>4 == 5 && string(start[1:4]) == "\x2a\x4d\x18"
}

func damaged(err error) error {
	return fmt.Errorf("the compressed data is damaged or cut short: %w", err)
}

type counter struct {
	source io.Reader
	bytes  int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.source.Read(p)
	c.bytes += int64(n)
	return n, err
}

// expander holds a decompressor to the limit on expansion.
type expander struct {
	io.ReadCloser
	packed *counter
	bytes  int64
}

func (e *expander) Read(p []byte) (int, error) {
	n, err := e.ReadCloser.Read(p)
	e.bytes += int64(n)
	switch {
	case e.bytes > freeExpansion+maxRatio*e.packed.bytes:
		return n, fmt.Errorf("the file expands to more than %d times its size, which is the limit; if it is sound, decompress it first", maxRatio)
	case err != nil && err != io.EOF:
		return n, damaged(err)
	}
	return n, err
}

// Check returns an error if text is not UTF-8, or holds the zero bytes of a binary file.
func Check(text string) error {
	switch {
	case strings.IndexByte(text, 0) >= 0:
		return errors.New("zero bytes, as in a binary file or in UTF-16 without a byte-order mark; save the file as UTF-8 text")
	case !utf8.ValidString(text):
		return errors.New("the text is not UTF-8; save the file in that encoding (in Excel, as CSV UTF-8 or Unicode Text)")
	}
	return nil
}

// Error is a fault in a file. It prints as FILE:LINE: cause.
type Error struct {
	File string
	// Line counts from 1 in the uncompressed text. It is 0 if no one line is at fault.
	Line  int
	Cause error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Cause)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }
