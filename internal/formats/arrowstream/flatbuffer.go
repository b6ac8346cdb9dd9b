package arrowstream

import (
	"encoding/binary"
	"maps"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
)

// A message's metadata is a flatbuffer. These are the numbers of its tables' fields, from Arrow's Message.fbs and Schema.fbs.
const (
	messageVersion, messageKind, messageHeader, messageBodyLength = 0, 1, 2, 3

	schemaEndianness, schemaFields, schemaMetadata = 0, 1, 2

	fieldName, fieldNullable, fieldTypeKind, fieldType = 0, 1, 2, 3
	fieldDictionary, fieldChildren, fieldMetadata      = 4, 5, 6

	encodingID, encodingIndexType = 0, 1
	pairKey, pairValue            = 0, 1

	dictionaryID, dictionaryData, dictionaryIsDelta = 0, 1, 2

	recordRows, recordNodes, recordBuffers, recordCompression, recordViewBuffers = 0, 1, 2, 3, 4

	// mostFields is that of the largest table.
	mostFields = 7
)

// The kinds of message.
const schemaMessage, dictionaryMessage, recordMessage = 1, 2, 3

// table is a table of a flatbuffer that is being read. Its methods panic on damage, as the library's do.
type table struct {
	flatbuffers.Table
	// allowance is the bytes that the message may still make its reader copy or visit. Offsets can share
	// their target, so without it a short message could stand for a vast one.
	allowance *int
}

func rootOf(metadata []byte) table {
	const sharing = 4 // writers do share some strings
	return table{flatbuffers.Table{Bytes: metadata, Pos: flatbuffers.GetUOffsetT(metadata)}, new(sharing * len(metadata))}
}

// slot returns where a table's vtable has the given field.
func slot(field int) flatbuffers.VOffsetT {
	return flatbuffers.VOffsetT((flatbuffers.VtableMetadataFields + field) * flatbuffers.SizeVOffsetT)
}

func (t table) has(field int) bool { return t.Offset(slot(field)) != 0 }

// at returns the table that the offset at a position leads to.
func (t table) at(position flatbuffers.UOffsetT) table {
	t.Pos = t.Indirect(position)
	return t
}

func (t table) child(field int) table {
	if !t.has(field) {
		panic(invalid("a message lacks one of its parts"))
	}
	return t.at(t.Pos + flatbuffers.UOffsetT(t.Offset(slot(field))))
}

// vector returns where a vector's items start and how many there are. Each uses so much of the allowance.
func (t table) vector(field, cost int) (start flatbuffers.UOffsetT, length int) {
	if !t.has(field) {
		return 0, 0
	}
	at := flatbuffers.UOffsetT(t.Offset(slot(field)))
	if *t.allowance -= cost * t.VectorLen(at); *t.allowance < 0 {
		panic(invalid("the metadata of a message claims more than it holds"))
	}
	return t.Vector(at), t.VectorLen(at)
}

func (t table) text(field int) string {
	start, length := t.vector(field, 1)
	return string(t.Bytes[start:][:length])
}

func (t table) children(field int) []table {
	const leastTableBytes = 16
	start, length := t.vector(field, leastTableBytes)
	children := make([]table, length)
	for i := range children {
		children[i] = t.at(start + flatbuffers.UOffsetT(i)*flatbuffers.SizeUOffsetT)
	}
	return children
}

// integers returns a vector whose items each are so many int64s, one after another.
func (t table) integers(field, perItem int) []int64 {
	start, length := t.vector(field, 8*perItem)
	integers := make([]int64, length*perItem)
	for i := range integers {
		integers[i] = int64(binary.LittleEndian.Uint64(t.Bytes[int(start)+8*i:]))
	}
	return integers
}

func (t table) pairs(field int) map[string]string {
	pairs := map[string]string{}
	for _, pair := range t.children(field) {
		pairs[pair.text(pairKey)] = pair.text(pairValue)
	}
	return pairs
}

// builder writes a flatbuffer. That is done from the end, so a table's parts are written before it, and vectors backwards.
type builder struct{ *flatbuffers.Builder }

// written says where something is in a builder.
type written = flatbuffers.UOffsetT

// table writes a table whose fields set gives.
func (b builder) table(set func()) written {
	b.StartObject(mostFields)
	set()
	return b.EndObject()
}

func (b builder) link(field int, to written) { b.PrependUOffsetTSlot(field, to, 0) }

// integers is the opposite of [table.integers].
func (b builder) integers(integers []int64, perItem int) written {
	b.StartVector(8*perItem, len(integers)/perItem, 8)
	for _, integer := range slices.Backward(integers) {
		b.PrependInt64(integer)
	}
	return b.EndVector(len(integers) / perItem)
}

func (b builder) pairs(pairs map[string]string) written {
	var tables []written
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		key, value := b.CreateString(name), b.CreateString(pairs[name])
		tables = append(tables, b.table(func() {
			b.link(pairKey, key)
			b.link(pairValue, value)
		}))
	}
	return b.CreateVectorOfTables(tables)
}
