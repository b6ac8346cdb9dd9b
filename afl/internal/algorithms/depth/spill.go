package depth

import (
	"encoding/binary"

	"arrayd/afl/internal/pipeline/exec"
)

// A spill writes a record for each bucket that has entries. A record names the bucket's
// previous one, so the memory that lists them does not grow with the number of spills.
//
//	previous offset, previous size: uint64;  dense: byte;  deltas, if dense;  entries
const recordHeader = 17

// spill moves all the collector's entries to disk.
func (c *Collector) spill() error {
	const writeBytes = 1 << 20
	var records []byte
	var waiting []*bucket
	for i, b := range c.buckets {
		if b.tail != nil {
			from := len(records)
			records = b.appendRecord(records)
			b.retired += int64(len(b.tail))
			b.tail, b.full, b.dense, b.listed = nil, nil, nil, 0
			b.spilled = exec.Extent{Offset: int64(from), Size: len(records) - from}
			waiting = append(waiting, b)
		}
		if len(records) >= writeBytes || i == len(c.buckets)-1 {
			if err := c.write(records, waiting); err != nil {
				return err
			}
			records, waiting = records[:0], waiting[:0]
		}
	}
	c.freeEntries()
	return nil
}

// write appends the records of some buckets, whose extents count from the first.
func (c *Collector) write(records []byte, buckets []*bucket) error {
	extent, err := c.pile.file.Append(records)
	if err != nil {
		return err
	}
	for _, b := range buckets {
		b.spilled.Offset += extent.Offset
	}
	return c.pile.run.Err()
}

func (b *bucket) appendRecord(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(b.spilled.Offset))
	dst = binary.LittleEndian.AppendUint64(dst, uint64(b.spilled.Size))
	if b.dense != nil {
		dst = appendWords(append(dst, 1), b.dense[:])
	} else {
		dst = append(dst, 0)
	}
	for _, segment := range b.full {
		dst = appendWords(dst, segment)
	}
	return appendWords(dst, b.tail)
}

func appendWords[T ~int32 | ~uint32](dst []byte, words []T) []byte {
	for _, word := range words {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(word))
	}
	return dst
}

// record is a spilled record, read back.
type record struct {
	bytes []byte
	// dense is empty if the bucket had no deltas.
	dense   []int32
	entries []entry
}

// read reads the record at an extent, and returns where the previous one is.
func (r *record) read(file *exec.SpillFile, extent exec.Extent) (previous exec.Extent, err error) {
	if r.bytes, err = file.Read(extent, r.bytes); err != nil {
		return previous, err
	}
	words := r.bytes[recordHeader:]
	r.dense = r.dense[:0]
	if r.bytes[recordHeader-1] != 0 {
		r.dense, words = decodeWords(r.dense, words[:windowBases*entryBytes]), words[windowBases*entryBytes:]
	}
	r.entries = decodeWords(r.entries[:0], words)
	return exec.Extent{Offset: int64(binary.LittleEndian.Uint64(r.bytes)), Size: int(binary.LittleEndian.Uint64(r.bytes[8:]))}, nil
}

func decodeWords[T ~int32 | ~uint32](dst []T, bytes []byte) []T {
	for ; len(bytes) > 0; bytes = bytes[entryBytes:] {
		dst = append(dst, T(binary.LittleEndian.Uint32(bytes)))
	}
	return dst
}
