package array

import (
	"encoding/binary"
	"math"
)

// listBit marks the type of a list. Only a statement's parameter can have such a type, so it is never stored.
const listBit Type = 0x40

// ListOf returns the type of a parameter that holds a list of t's values, as in filter(A, v in ($1)).
func ListOf(t Type) Type { return t | listBit }

// Item returns the type of a list's items, and whether t is the type of a list.
func (t Type) Item() (item Type, isList bool) {
	item = t &^ listBit
	return item, item != t && item <= DatetimeTZ
}

// List returns the value of a parameter that holds a list. The items are taken to be of type t, and may be null.
func List(t Type, items ...Value) Value {
	// The items are packed into Text, so that values can still be compared with ==.
	var packed []byte
	for _, item := range items {
		packed = append(packed, item.Null)
		switch t.Kind() {
		case IntKind:
			packed = binary.LittleEndian.AppendUint64(packed, uint64(item.Int))
		case FloatKind:
			packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(item.Float))
		case TextKind:
			packed = append(binary.LittleEndian.AppendUint64(packed, uint64(len(item.Text))), item.Text...)
		}
	}
	return Value{Type: ListOf(t), Text: string(packed)}
}

// Items returns the items of a value that [List] made.
func (v Value) Items() (items []Value) {
	const headerBytes = 9
	t, isList := v.Type.Item()
	for packed := v.Text; isList && len(packed) >= headerBytes; {
		item, word := Value{Type: t, Null: packed[0]}, binary.LittleEndian.Uint64([]byte(packed[1:headerBytes]))
		packed = packed[headerBytes:]
		switch t.Kind() {
		case IntKind:
			item.Int = int64(word)
		case FloatKind:
			item.Float = math.Float64frombits(word)
		case TextKind:
			length := min(word, uint64(len(packed)))
			item.Text, packed = packed[:length], packed[length:]
		}
		items = append(items, item)
	}
	return items
}
