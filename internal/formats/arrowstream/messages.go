package arrowstream

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"arrayd/internal/sqlerr"
)

// A message is the continuation mark, the length of its metadata, that metadata, and a body. A length of 0 ends the stream.
const (
	continuation = 0xffff_ffff
	prefixBytes  = 8
	// version5 is how a message says that it has the current version of the format.
	version5 = 4
	// A message's metadata may have maxMetadata bytes and its body maxBody. All dictionaries together count as one body.
	maxMetadata = 16 << 20
	maxBody     = 256 << 20
)

func errTooLong() error {
	return sqlerr.New(sqlerr.OverLimit, "an Arrow record batch, or all dictionaries together, may have %d MiB", maxBody>>20).
		WithHint("Write shorter batches, as pyarrow's write_table does when it is given max_chunksize.")
}

// readMessage passes the next message to use, which may panic on damage. It gives [io.EOF] after the end mark,
// and only if nothing follows that, so a stream that is cut between two messages is not taken for a whole one.
func readMessage(source io.Reader, use func(kind byte, header table, body []byte) error) error {
	prefix, err := readBytes(source, prefixBytes)
	if err != nil {
		return err
	}
	size := int64(binary.LittleEndian.Uint32(prefix[4:]))
	switch {
	case bytes.HasPrefix(prefix, []byte("ARROW1")):
		return invalid("it is an Arrow or Feather file").WithHint("Write it in the streaming format, as pyarrow.ipc.new_stream does.")
	case binary.LittleEndian.Uint32(prefix) != continuation:
		return invalid("a message does not start with the bytes ff ff ff ff")
	case size > maxMetadata:
		return sqlerr.New(sqlerr.OverLimit, "the metadata of an Arrow message is longer than %d MiB", maxMetadata>>20)
	case size == 0:
		if _, err := io.ReadFull(source, make([]byte, 1)); err != nil {
			return err
		}
		return invalid("there is data after its end")
	}
	metadata, err := readBytes(source, size)
	if err != nil {
		return err
	}
	var message table
	var bodyLength int64
	switch err := catchDamage(func() error {
		message = rootOf(metadata)
		bodyLength = message.GetInt64Slot(slot(messageBodyLength), 0)
		return nil
	}); {
	case err != nil:
		return err
	case bodyLength < 0:
		return invalid("a message has a negative length")
	case bodyLength > maxBody:
		return errTooLong()
	}
	body, err := readBytes(source, bodyLength)
	if err != nil {
		return err
	}
	return catchDamage(func() error {
		return use(message.GetByteSlot(slot(messageKind), 0), message.child(messageHeader), body)
	})
}

// catchDamage turns a panic into an error. The flatbuffers library tells of damage only by indexing out of range.
func catchDamage(read func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *sqlerr.Error:
			err = cause
		default:
			err = invalid("the metadata of a message is damaged")
		}
	}()
	return read()
}

// readBytes returns new memory, which strings may go on pointing into. A long field gets it as its bytes come.
func readBytes(source io.Reader, n int64) ([]byte, error) {
	const trusted = 16 << 20
	var data []byte
	for have := int64(0); have < n; have = int64(len(data)) {
		longer := make([]byte, min(n, max(2*have, trusted)))
		copy(longer, data)
		data = longer
		_, err := io.ReadFull(source, data[have:])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, invalid("it is cut short")
		}
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}

// Output takes a stream. It is told the size of each message first, so it can frame the message without a copy.
type Output interface {
	StartMessage(size int) error
	io.Writer
}

// padded rounds a length up to where the next part of a message may start.
func padded(length int) int { return (length + 7) &^ 7 }

// writeMessage sends a header that is in the builder, and the buffers of the body.
func writeMessage(out Output, b builder, kind byte, header written, buffers [][]byte) error {
	bodyLength := 0
	for _, buffer := range buffers {
		bodyLength += padded(len(buffer))
	}
	b.Finish(b.table(func() {
		b.PrependInt16Slot(messageVersion, version5, 0)
		b.PrependByteSlot(messageKind, kind, 0)
		b.link(messageHeader, header)
		b.PrependInt64Slot(messageBodyLength, int64(bodyLength), 0)
	}))
	metadata := b.FinishedBytes()
	err := out.StartMessage(prefixBytes + padded(len(metadata)) + bodyLength)
	var zeros [8]byte
	for _, part := range append([][]byte{prefixOf(padded(len(metadata))), metadata}, buffers...) {
		for _, data := range [][]byte{part, zeros[:padded(len(part))-len(part)]} {
			if err == nil && len(data) > 0 {
				_, err = out.Write(data)
			}
		}
	}
	return err
}

func writeEndMark(out Output) error {
	if err := out.StartMessage(prefixBytes); err != nil {
		return err
	}
	_, err := out.Write(prefixOf(0))
	return err
}

func prefixOf(metadataLength int) []byte {
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, continuation), uint32(metadataLength))
}
