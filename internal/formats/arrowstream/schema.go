package arrowstream

import (
	"bytes"
	"maps"
	"strconv"
	"time"

	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// Schema describes a stream that is to be written.
type Schema struct {
	Fields []Field
	// Dimensions makes the stream dense. It has the bounds of the first fields, which are int64.
	Dimensions []Bounds
	Metadata   map[string]string
}

// Field is one column of a stream.
type Field struct {
	Name     string
	Type     array.Type
	Nullable bool
	Metadata map[string]string
}

func (b builder) writeSchema(s Schema) written {
	var all []written
	for c, f := range s.Fields {
		metadata := map[string]string{}
		maps.Copy(metadata, f.Metadata)
		kind, parameters := b.writeType(f.Type)
		var children []written
		if c < len(s.Dimensions) {
			metadata[lowKey], metadata[highKey] = strconv.FormatInt(s.Dimensions[c].Low, 10), strconv.FormatInt(s.Dimensions[c].High, 10)
		} else if len(s.Dimensions) > 0 {
			children = append(children, b.writeField(Field{Name: "item", Nullable: f.Nullable}, kind, parameters, nil))
			kind, parameters, f.Nullable = listKind, b.table(func() {}), false
		}
		f.Metadata = metadata
		all = append(all, b.writeField(f, kind, parameters, children))
	}
	fields, metadata := b.CreateVectorOfTables(all), b.pairs(s.Metadata)
	return b.table(func() {
		b.link(schemaFields, fields)
		b.link(schemaMetadata, metadata)
	})
}

func (b builder) writeField(f Field, k kind, parameters written, children []written) written {
	name, childList, metadata := b.CreateString(f.Name), b.CreateVectorOfTables(children), b.pairs(f.Metadata)
	return b.table(func() {
		b.link(fieldName, name)
		b.PrependBoolSlot(fieldNullable, f.Nullable, false)
		b.PrependByteSlot(fieldTypeKind, byte(k), 0)
		b.link(fieldType, parameters)
		b.link(fieldChildren, childList)
		b.link(fieldMetadata, metadata)
	})
}

// field is a column of a stream that is being read.
type field struct {
	name     string
	metadata map[string]string
	// values is the type of the values, even if they lie in lists or in a dictionary.
	values dataType
	// lists and indexes have the kind 0 unless the values lie in lists, or in the dictionary with that ID.
	lists, indexes dataType
	dictionaryID   int64
}

// Durations returns the unit of each column of durations in a schema's message, by the column's name.
// Parquet has no such type, so Arrow's writers store bare integers, and this message beside them.
func Durations(message []byte) (map[string]time.Duration, error) {
	units := map[string]time.Duration{}
	return units, readMessage(bytes.NewReader(message), func(_ byte, header table, _ []byte) error {
		for _, f := range readFields(header) {
			if f.values.kind == durationKind {
				units[f.name] = time.Second / time.Duration(f.values.perSecond)
			}
		}
		return nil
	})
}

func readFields(schema table) []field {
	if schema.GetInt16Slot(slot(schemaEndianness), 0) != 0 {
		panic(sqlerr.New(sqlerr.Unsupported, "COPY does not read big-endian Arrow streams"))
	}
	var fields []field
	for _, t := range schema.children(schemaFields) {
		f := field{name: t.text(fieldName), metadata: t.pairs(fieldMetadata), values: typeOfField(t)}
		if f.values.isList() && !t.has(fieldDictionary) {
			t = t.children(fieldChildren)[0]
			f.lists, f.values = f.values, typeOfField(t)
		}
		if t.has(fieldDictionary) {
			encoding := t.child(fieldDictionary)
			f.dictionaryID, f.indexes = encoding.GetInt64Slot(slot(encodingID), 0), dataType{kind: intKind, afl: array.Int32, width: 4}
			if encoding.has(encodingIndexType) {
				f.indexes = readType(intKind, encoding.child(encodingIndexType))
			}
			if f.indexes.afl == 0 {
				panic(invalid("the dictionary of %s has no valid type of index", f.name))
			}
		}
		fields = append(fields, f)
	}
	return fields
}

func typeOfField(t table) dataType {
	return readType(kind(t.GetByteSlot(slot(fieldTypeKind), 0)), t.child(fieldType))
}
