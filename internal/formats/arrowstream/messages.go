package arrowstream

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"arrayd/internal/sqlerr"
)

const (
	// continuation starts each message.
	continuation = 0xffff_ffff
	// A message's metadata may have maxMetadata bytes and its body maxBody. All dictionaries together count as one body.
	maxMetadata = 16 << 20
	maxBody     = 256 << 20
)

// messageReader cuts a stream into messages for Arrow's reader. Arrow's own would take a stream that
// is cut between two messages for a whole one, and would allocate whatever a length claims.
type messageReader struct {
	source io.Reader
	// dictionaries has the size of each dictionary that the reader holds, by its ID, and dictionaryBytes their sum.
	dictionaries    map[int64]int64
	dictionaryBytes int64
	// err is kept because Arrow's reader would bury it in words of its own.
	err error
}

// Retain and Release do nothing, since all memory is the garbage collector's.
func (*messageReader) Retain()  {}
func (*messageReader) Release() {}

// Message gives [io.EOF] after the end mark, and only if nothing follows that.
func (m *messageReader) Message() (message *ipc.Message, err error) {
	message, m.err = m.next()
	return message, m.err
}

func (m *messageReader) next() (*ipc.Message, error) {
	prefix, err := m.read(8)
	if err != nil {
		return nil, err
	}
	size := int64(binary.LittleEndian.Uint32(prefix[4:]))
	switch {
	case bytes.HasPrefix(prefix, []byte("ARROW1")):
		return nil, invalid("it is an Arrow or Feather file").WithHint("Write it in the streaming format, as pyarrow.ipc.new_stream does.")
	case binary.LittleEndian.Uint32(prefix) != continuation:
		return nil, invalid("a message does not start with the bytes ff ff ff ff")
	case size > maxMetadata:
		return nil, sqlerr.New(sqlerr.OverLimit, "the metadata of an Arrow message is longer than %d MiB", maxMetadata>>20)
	case size == 0:
		if _, err := io.ReadFull(m.source, make([]byte, 1)); err != nil {
			return nil, err
		}
		return nil, invalid("there is data after its end")
	}
	metadata, err := m.read(size)
	if err != nil {
		return nil, err
	}
	found, err := inspect(metadata)
	if err != nil {
		return nil, err
	}
	if found.isDictionary {
		m.dictionaryBytes += found.bodyLength - m.dictionaries[found.dictionaryID]
		m.dictionaries[found.dictionaryID] = found.bodyLength
	}
	if max(found.bodyLength, m.dictionaryBytes) > maxBody {
		return nil, sqlerr.New(sqlerr.OverLimit, "an Arrow record batch, or all dictionaries together, may have %d MiB", maxBody>>20).
			WithHint("Write shorter batches, as pyarrow's write_table does when it is given max_chunksize.")
	}
	body, err := m.read(found.bodyLength)
	if err != nil {
		return nil, err
	}
	return ipc.NewMessage(memory.NewBufferBytes(metadata), memory.NewBufferBytes(body)), nil
}

// read returns new memory, which strings may go on pointing into. A long field gets it as its bytes come.
func (m *messageReader) read(n int64) ([]byte, error) {
	const trusted = 16 << 20
	var data []byte
	for have := int64(0); have < n; have = int64(len(data)) {
		longer := make([]byte, min(n, max(2*have, trusted)))
		copy(longer, data)
		data = longer
		_, err := io.ReadFull(m.source, data[have:])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, invalid("it is cut short")
		}
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}
