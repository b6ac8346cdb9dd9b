package remote

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"time"

	"arrayd/internal/chunk/codec"
	"arrayd/internal/storage/bucket"
	"arrayd/internal/storage/checksum"
	"arrayd/internal/storage/datadir"
	"arrayd/internal/storage/storeerr"
)

// This file has the stored form of a checkpoint, as docs/format.md gives it.

func writeCheckpoint(w io.Writer, taken time.Time, entries Entries) error {
	sum := crc32.New(checksum.Table)
	out := io.MultiWriter(w, sum)
	piece := binary.AppendVarint(fmt.Appendf(nil, datadir.FormatLine, datadir.FormatVersion), taken.UnixNano())
	for ok := entries.First(); ok; ok = entries.Next() {
		if entries.Key()[0] == OwnershipNote {
			continue
		}
		if _, err := out.Write(codec.AppendSized(codec.AppendSized(piece, entries.Key()), entries.Value())); err != nil {
			return err
		}
		piece = piece[:0]
	}
	if err := entries.Error(); err != nil {
		return storeerr.IO("read", "the catalogue", err)
	}
	if _, err := out.Write(codec.AppendSized(piece, "")); err != nil {
		return err
	}
	return binary.Write(w, binary.LittleEndian, sum.Sum32())
}

// readCheckpoint lends each entry of a checkpoint to visit, and only then knows if they were sound.
func readCheckpoint(ctx context.Context, b *bucket.Bucket, key string, visit func(key, value []byte) error) (taken time.Time, err error) {
	name := b.String() + "/" + key
	err = b.Read(ctx, key, func(object io.Reader) error {
		in := &checkpointReader{in: bufio.NewReaderSize(object, 64<<10)}
		if _, err := datadir.ParseFormatLine(name, in.line()); in.err == nil && err != nil {
			return err
		}
		nanoseconds, _ := binary.ReadVarint(in) // in keeps a failure, and the checksum tells of a bad number
		taken = time.Unix(0, nanoseconds).UTC()
		var key, value bytes.Buffer
		for in.sized(&key) && key.Len() > 0 && in.sized(&value) {
			if err := visit(key.Bytes(), value.Bytes()); err != nil {
				return err
			}
		}
		return in.finish(name)
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = storeerr.Damaged(name, errors.New("it is missing"))
	}
	return taken, err
}

// checkpointReader sums what is read through it, and keeps the first failure.
type checkpointReader struct {
	in       *bufio.Reader
	checksum uint32
	err      error
}

func (c *checkpointReader) Read(data []byte) (n int, _ error) {
	if c.err == nil {
		n, c.err = c.in.Read(data)
		c.checksum = crc32.Update(c.checksum, checksum.Table, data[:n])
	}
	return n, c.err
}

func (c *checkpointReader) ReadByte() (byte, error) {
	var b [1]byte
	_, err := io.ReadFull(c, b[:])
	return b[0], err
}

func (c *checkpointReader) line() string {
	const longest = 64
	var line []byte
	for len(line) < longest && !bytes.HasSuffix(line, []byte("\n")) {
		b, _ := c.ReadByte() // c keeps a failure
		line = append(line, b)
	}
	return string(line)
}

// sized reads a field, and allocates only as its bytes arrive, since its length may be damaged.
func (c *checkpointReader) sized(field *bytes.Buffer) bool {
	field.Reset()
	length, err := binary.ReadUvarint(c)
	if err == nil {
		_, err = io.CopyN(field, c, int64(length))
	}
	return err == nil
}

func (c *checkpointReader) finish(name string) error {
	sum := c.checksum
	var stored uint32
	switch err := binary.Read(c, binary.LittleEndian, &stored); {
	case err != nil && !errors.Is(c.err, io.EOF):
		return storeerr.IO("read", name, err)
	case err != nil || stored != sum:
		return storeerr.Damaged(name, checksum.ErrMismatch)
	}
	return nil
}
