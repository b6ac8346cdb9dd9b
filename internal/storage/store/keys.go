package store

import "encoding/binary"

// The first byte of a key says what it is. Everything that passes through Pebble's
// memtable sorts before the ingested segments, so that no flush or compaction ever
// overlaps one. Numbers in keys are big-endian.
const (
	headerPrefix  = 'a'
	tablePrefix   = 'b' // table
	versionPrefix = 'c' // table, version
	segmentPrefix = 'd' // segment
	blockPrefix   = 'e' // table, segment, ordinal
	recordPrefix  = 'f' // the record's key
	// Here come the notes of the bucket, whose keys package remote makes.
	inlinePrefix = 'i' // segment, instance, column, ordinal
	// Here comes the position in the bucket's log.
	ingestedPrefix = 's' // likewise
)

func makeKey(prefix byte, numbers ...uint64) []byte {
	key := append(make([]byte, 0, 1+8*len(numbers)), prefix)
	for _, number := range numbers {
		key = binary.BigEndian.AppendUint64(key, number)
	}
	return key
}

// keyNumber returns the i-th number of a key that [makeKey] made, or 0 if it has none.
func keyNumber(key []byte, i int) uint64 {
	if len(key) < 1+8*(i+1) {
		return 0
	}
	return binary.BigEndian.Uint64(key[1+8*i:])
}

func tableKey(t *Table) []byte { return makeKey(tablePrefix, uint64(t.ID)) }

func versionKey(t *Table, number int64) []byte {
	return makeKey(versionPrefix, uint64(t.ID), uint64(number))
}

func blockKey(t *Table, b *storedBlock) []byte {
	return makeKey(blockPrefix, uint64(t.ID), b.segment.id, uint64(b.ordinal))
}

func recordKey(key string) []byte { return append([]byte{recordPrefix}, key...) }

// appendColumnKey appends the key of one column of a block.
func appendColumnKey(dst []byte, b *storedBlock, column int) []byte {
	dst = binary.BigEndian.AppendUint64(append(dst, b.segment.prefix()), b.segment.id)
	dst = binary.BigEndian.AppendUint16(dst, uint16(b.instance))
	dst = binary.BigEndian.AppendUint32(dst, uint32(column))
	return binary.BigEndian.AppendUint32(dst, uint32(b.ordinal))
}

func parseColumnKey(key []byte) (column, ordinal int) {
	return int(binary.BigEndian.Uint32(key[len(key)-8:])), int(binary.BigEndian.Uint32(key[len(key)-4:]))
}
