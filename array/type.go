// Package array describes arrays: their types, values, schemas and labels, and the
// two shapes that make a genomic dataset.
//
// An array has int64 dimensions and typed attributes. A cell is present or empty, and
// a value in a present cell may be null. Wherever columns are numbered, the dimensions
// come first, then the attributes.
package array

import "strings"

// Type is the type of an attribute. The numbers are part of the stored format.
type Type uint8

// The types. The zero Type is none of them.
const (
	Bool Type = iota + 1
	Char
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float
	Double
	String
	Binary
	Datetime
	DatetimeTZ
)

var typeNames = [...]string{
	Bool: "bool", Char: "char",
	Int8: "int8", Int16: "int16", Int32: "int32", Int64: "int64",
	Uint8: "uint8", Uint16: "uint16", Uint32: "uint32", Uint64: "uint64",
	Float: "float", Double: "double", String: "string", Binary: "binary",
	Datetime: "datetime", DatetimeTZ: "datetimetz",
}

// ParseType returns the type of the given AFL name, in any letter case.
func ParseType(name string) (Type, bool) {
	for t := Bool; t <= DatetimeTZ; t++ {
		if strings.EqualFold(name, typeNames[t]) {
			return t, true
		}
	}
	return 0, false
}

// String returns the type's AFL name.
func (t Type) String() string {
	if item, isList := t.Item(); isList {
		return item.String() + "[]"
	}
	if t < Bool || t > DatetimeTZ {
		return "unknown"
	}
	return typeNames[t]
}

// IsInteger reports whether t is one of the eight integer types.
func (t Type) IsInteger() bool { return Int8 <= t && t <= Uint64 }

// IsUnsigned reports whether t is an unsigned integer type.
func (t Type) IsUnsigned() bool { return Uint8 <= t && t <= Uint64 }

// IsNumeric reports whether t is an integer type, float or double.
func (t Type) IsNumeric() bool { return Int8 <= t && t <= Double }

// Kind is the Go type that holds a Type's values in memory.
type Kind uint8

const (
	// IntKind is int64. It holds the integers (a uint64 by its bits), bool as 0 or 1,
	// char as its byte, datetime as seconds since 1970, and datetimetz as [PackTZ] makes it.
	IntKind Kind = iota
	// FloatKind is float64. It holds double, and float widened exactly.
	FloatKind
	// TextKind is string. It holds string and binary.
	TextKind
)

// Kind returns how values of type t are held in memory.
func (t Type) Kind() Kind {
	switch t {
	case Float, Double:
		return FloatKind
	case String, Binary:
		return TextKind
	default:
		return IntKind
	}
}
