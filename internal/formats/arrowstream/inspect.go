package arrowstream

import (
	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

	"arrayd/internal/sqlerr"
)

// A message's metadata is a flatbuffer, which Arrow's reader believes: it allocates as many fields as a vector
// claims to have, and follows a field's children even if they lead back to it. Running out of memory or of stack
// ends a Go process, so each message is walked here first. The reader recovers from any other damage by itself.

// The slots of the tables in Arrow's Message.fbs and Schema.fbs.
const (
	messageKind, messageHeader, messageBodyLength, messageMetadata    = 1, 2, 3, 4
	schemaFields, schemaMetadata                                      = 1, 2
	fieldName, fieldTypeKind, fieldType, fieldChildren, fieldMetadata = 0, 2, 3, 5, 6
	dictionaryID, dictionaryData, dictionaryIsDelta                   = 0, 1, 2
	recordCompression                                                 = 3
	pairKey, pairValue                                                = 0, 1
	timestampZone                                                     = 1
)

// The members of the union Type that have a field of variable length.
const timestampKind, unionKind = 10, 14

// maxDepth is far more than the nesting of any type that can be stored, so that the others are refused by their names.
const maxDepth = 16

// summary is what a [messageReader] needs to know of a message.
type summary struct {
	bodyLength, dictionaryID int64
	isDictionary             bool
}

// inspection is one walk of a message. It panics if the message is refused, as flatbuffers does on damage.
type inspection struct {
	// allowance is the bytes that the reader may still be made to copy or visit. Offsets can share their
	// target, so without it a short message could stand for a vast one.
	allowance int
}

func inspect(metadata []byte) (s summary, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *sqlerr.Error:
			err = cause
		default:
			err = invalid("the metadata of a message is damaged")
		}
	}()
	const sharing = 4 // writers do share some strings
	in := inspection{allowance: sharing * len(metadata)}
	message := table{flatbuffers.Table{Bytes: metadata, Pos: flatbuffers.GetUOffsetT(metadata)}}
	in.pairs(message, messageMetadata)
	switch header := message.child(messageHeader); ipc.MessageType(message.GetByteSlot(slot(messageKind), 0)) {
	case ipc.MessageSchema:
		in.pairs(header, schemaMetadata)
		in.each(header, schemaFields, func(field table) { in.field(field, 1) })
	case ipc.MessageDictionaryBatch:
		if header.GetBoolSlot(slot(dictionaryIsDelta), false) {
			return s, sqlerr.New(sqlerr.Unsupported, "COPY does not read Arrow's dictionary deltas").WithHint("Send each dictionary whole.")
		}
		s.isDictionary, s.dictionaryID = true, header.GetInt64Slot(slot(dictionaryID), 0)
		in.record(header.child(dictionaryData))
	case ipc.MessageRecordBatch:
		in.record(header)
	default:
		return s, invalid("a message is neither a schema, a dictionary nor a record batch")
	}
	if s.bodyLength = message.GetInt64Slot(slot(messageBodyLength), 0); s.bodyLength < 0 {
		return s, invalid("a message has a negative length")
	}
	return s, nil
}

func (in *inspection) record(batch table) {
	if batch.has(recordCompression) {
		panic(sqlerr.New(sqlerr.Unsupported, "COPY does not read compressed Arrow streams").WithHint("Write the stream without compression."))
	}
}

func (in *inspection) field(field table, depth int) {
	switch kind := field.GetByteSlot(slot(fieldTypeKind), 0); {
	case depth > maxDepth:
		panic(invalid("its types are nested more than %d deep", maxDepth))
	case kind == unionKind:
		panic(sqlerr.New(sqlerr.Unsupported, "AFL has no type for Arrow's unions"))
	case kind == timestampKind:
		in.text(field.child(fieldType), timestampZone)
	}
	in.text(field, fieldName)
	in.pairs(field, fieldMetadata)
	in.each(field, fieldChildren, func(child table) { in.field(child, depth+1) })
}

func (in *inspection) pairs(t table, index int) {
	in.each(t, index, func(pair table) {
		in.text(pair, pairKey)
		in.text(pair, pairValue)
	})
}

// each visits the tables in a vector.
func (in *inspection) each(t table, index int, visit func(table)) {
	const leastTableBytes = 16
	if !t.has(index) {
		return
	}
	at := flatbuffers.UOffsetT(t.Offset(slot(index)))
	in.spend(leastTableBytes * t.VectorLen(at))
	for i := range flatbuffers.UOffsetT(t.VectorLen(at)) {
		visit(t.at(t.Vector(at) + i*flatbuffers.SizeUOffsetT))
	}
}

func (in *inspection) text(t table, index int) {
	if t.has(index) {
		in.spend(t.VectorLen(flatbuffers.UOffsetT(t.Offset(slot(index)))))
	}
}

func (in *inspection) spend(bytes int) {
	if in.allowance -= bytes; in.allowance < 0 {
		panic(invalid("the metadata of a message claims more than it holds"))
	}
}

type table struct{ flatbuffers.Table }

// slot returns where a table's vtable has the field of the given index.
func slot(index int) flatbuffers.VOffsetT {
	return flatbuffers.VOffsetT((flatbuffers.VtableMetadataFields + index) * flatbuffers.SizeVOffsetT)
}

func (t table) has(index int) bool { return t.Offset(slot(index)) != 0 }

// at returns the table that the offset at a position leads to.
func (t table) at(position flatbuffers.UOffsetT) table {
	return table{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(position)}}
}

func (t table) child(index int) table {
	if !t.has(index) {
		panic(invalid("a message lacks one of its parts"))
	}
	return t.at(t.Pos + flatbuffers.UOffsetT(t.Offset(slot(index))))
}
