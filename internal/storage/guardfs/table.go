package guardfs

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/cockroachdb/pebble/v2/sstable/block"
	"github.com/cockroachdb/pebble/v2/vfs"

	"arrayd/internal/reuse"
)

func isTable(name string) bool { return strings.HasSuffix(name, ".sst") }

// tableFile is an sstable that is open for reading. It verifies large blocks before Pebble does.
//
// When a checksum fails, Pebble searches for a flipped bit by computing the checksum again up to
// 327,680 times. For a block that holds a column that takes from seconds to minutes, and can be
// neither cancelled nor switched off. A read that fails is reported at once.
type tableFile struct {
	vfs.File
	path string
}

// largeBlockBytes is the size up to which Pebble's search takes only milliseconds. Every larger
// read is of one whole block with its trailer: the only other kind is of the small footer.
const largeBlockBytes = 4 << 10

func (f *tableFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(p, offset)
	switch {
	case n < len(p) && errors.Is(err, io.EOF):
		return n, &DamageError{Path: f.path, Fault: "is cut short"}
	case err == nil && n > largeBlockBytes && !hasValidTrailer(p):
		return 0, errChecksum(f.path, n, offset)
	}
	return n, err
}

// ReadBlock returns one block of an uncompressed sstable that an [FS] has opened, once its checksum is verified.
// It reuses the buffer's memory.
func ReadBlock(table vfs.File, path string, at block.Handle, buffer []byte) ([]byte, error) {
	size := int(at.Length) + block.TrailerLen
	buffer = reuse.Resized(buffer, size)
	if _, err := table.ReadAt(buffer, int64(at.Offset)); err != nil {
		return nil, err
	}
	if _, isGuarded := table.(*tableFile); (!isGuarded || size <= largeBlockBytes) && !hasValidTrailer(buffer) {
		return nil, errChecksum(path, size, int64(at.Offset))
	}
	return buffer[:at.Length], nil
}

func errChecksum(path string, size int, offset int64) error {
	return &DamageError{Path: path, Fault: fmt.Sprintf("fails its checksum in the %d bytes from offset %d", size, offset)}
}

// hasValidTrailer checks the end of a block: a byte for its compression, then the checksum.
func hasValidTrailer(stored []byte) bool {
	data, trailer := stored[:len(stored)-block.TrailerLen], stored[len(stored)-block.TrailerLen:]
	checksummer := block.Checksummer{Type: block.ChecksumTypeCRC32c}
	return checksummer.Checksum(data, trailer[0]) == binary.LittleEndian.Uint32(trailer[1:])
}
