package alignment

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
)

const bamMagic = "BAM\x01"

// The limits of a BAM file.
const (
	maxHeaderBytes = 1 << 30
	maxReferences  = 1 << 22
	maxNameBytes   = 1 << 10
	maxRecordBytes = 64 << 20
)

// IsBAM reports whether a file that starts with the given bytes is BAM. A few kilobytes are enough to tell.
func IsBAM(start []byte) bool {
	if isBGZF(start) {
		block, err := gzip.NewReader(bytes.NewReader(start))
		if err != nil {
			return false
		}
		start, _ = io.ReadAll(io.LimitReader(block, int64(len(bamMagic)))) // the block may well be cut short
	}
	return bytes.HasPrefix(start, []byte(bamMagic))
}

// BAM cuts a file into pieces of whole records. One goroutine at a time takes a piece, and any number decode theirs.
type BAM struct {
	stream     io.Reader
	references []string
	// rest is the start of a record that the last piece had no room for.
	rest []byte
	// records counts those in all the pieces so far.
	records int
}

// OpenBAM reads the header of a file that [IsBAM] knows. The file may have been decompressed.
func OpenBAM(stored *bufio.Reader) (*BAM, error) {
	b := &BAM{stream: stored}
	if start, _ := stored.Peek(len(bamMagic)); string(start) != bamMagic {
		b.stream = &bgzfReader{stored: stored}
	}
	if err := b.readHeader(); err != nil {
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("the file is cut short")
		}
		return nil, fmt.Errorf("in the header: %w", err)
	}
	return b, nil
}

func (b *BAM) readHeader() error {
	if _, err := io.CopyN(io.Discard, b.stream, int64(len(bamMagic))); err != nil {
		return err
	}
	textBytes, err := b.readCount("bytes of text", maxHeaderBytes)
	if err != nil {
		return err
	}
	if _, err := io.CopyN(io.Discard, b.stream, int64(textBytes)); err != nil {
		return err
	}
	references, err := b.readCount("references", maxReferences)
	for headerBytes := 0; err == nil && len(b.references) < references; {
		var nameBytes int
		if nameBytes, err = b.readCount("bytes in a reference's name", maxNameBytes); err != nil {
			break
		}
		if headerBytes += nameBytes; headerBytes > maxHeaderBytes/4 {
			return fmt.Errorf("the names of the references pass the limit of %d MiB", maxHeaderBytes/4>>20)
		}
		nameAndLength := make([]byte, nameBytes+4)
		_, err = io.ReadFull(b.stream, nameAndLength)
		name, ended := bytes.CutSuffix(nameAndLength[:nameBytes], []byte{0})
		if err == nil && (!ended || len(name) == 0) {
			return fmt.Errorf("reference %d has no valid name", len(b.references)+1)
		}
		b.references = append(b.references, string(name))
	}
	return err
}

func (b *BAM) readCount(things string, limit uint32) (int, error) {
	var count uint32
	if err := binary.Read(b.stream, binary.LittleEndian, &count); err != nil {
		return 0, err
	}
	if count > limit {
		return 0, fmt.Errorf("%d %s; the limit is %d", count, things, limit)
	}
	return int(count), nil
}

// Records is a piece of a BAM file.
type Records struct {
	// First is the number of the first record, counted from 1 in the file, and Count how many there are.
	First, Count int
	// Last means that the file ends with this piece.
	Last bool
	// Data has the records, each after its size.
	Data       []byte
	references []string
}

// sizeBytes is the width of the size that stands before a record.
const sizeBytes = 4

// Next returns a piece of about size bytes, in buffer's memory if that is enough.
func (b *BAM) Next(buffer []byte, size int) (Records, error) {
	piece := Records{First: b.records + 1, references: b.references}
	data, whole := buffer[:0], 0
	data = append(data, b.rest...)
	for ; piece.Count == 0 && !piece.Last; size *= 2 {
		var readErr error
		data, readErr = fill(data, b.stream, size)
		for len(data)-whole >= sizeBytes {
			recordBytes := int(binary.LittleEndian.Uint32(data[whole:]))
			if recordBytes < fixedBytes || recordBytes > maxRecordBytes {
				return Records{}, recordError(piece.First+piece.Count,
					fmt.Errorf("the file is damaged: a record has from %d bytes to the limit of %d MiB, and this claims %d", fixedBytes, maxRecordBytes>>20, recordBytes))
			}
			if recordBytes > len(data)-whole-sizeBytes {
				break
			}
			whole, piece.Count = whole+sizeBytes+recordBytes, piece.Count+1
		}
		piece.Last = errors.Is(readErr, io.EOF)
		switch {
		case piece.Last && whole < len(data):
			return Records{}, recordError(piece.First+piece.Count, errors.New("the file is cut short within the record"))
		case readErr != nil && !piece.Last:
			return Records{}, recordError(piece.First+piece.Count, readErr)
		}
	}
	b.rest, b.records, piece.Data = append(b.rest[:0], data[whole:]...), b.records+piece.Count, data[:whole]
	return piece, nil
}

// fill reads until data has size bytes, or there is an error.
func fill(data []byte, from io.Reader, size int) (_ []byte, err error) {
	data = slices.Grow(data, max(0, size-len(data)))
	for len(data) < size && err == nil {
		var n int
		n, err = from.Read(data[len(data):size])
		data = data[:len(data)+n]
	}
	return data, err
}

func recordError(number int, cause error) error { return fmt.Errorf("record %d: %w", number, cause) }
