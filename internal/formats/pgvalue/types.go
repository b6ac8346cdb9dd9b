// Package pgvalue maps AFL's types to PostgreSQL's, and reads and writes their binary forms.
// The text forms are in package pgtext.
package pgvalue

import "arrayd/array"

// OID is PostgreSQL's number for a type.
type OID = uint32

// The types that are sent or accepted. All are built in, so no driver has to look them up.
const (
	Bool        OID = 16
	Bytea       OID = 17
	Name        OID = 19
	Int8        OID = 20
	Int2        OID = 21
	Int4        OID = 23
	Text        OID = 25
	Float4      OID = 700
	Float8      OID = 701
	Unknown     OID = 705
	Bpchar      OID = 1042
	Varchar     OID = 1043
	Date        OID = 1082
	Timestamp   OID = 1114
	TimestampTZ OID = 1184
	Numeric     OID = 1700
)

var oids = [...]OID{
	array.Bool: Bool, array.Char: Text, array.String: Text, array.Binary: Bytea,
	array.Int8: Int2, array.Uint8: Int2, array.Int16: Int2, array.Uint16: Int4, array.Int32: Int4,
	array.Uint32: Int8, array.Int64: Int8, array.Uint64: Numeric,
	array.Float: Float4, array.Double: Float8,
	array.Datetime: Timestamp, array.DatetimeTZ: TimestampTZ,
}

// Of returns the narrowest PostgreSQL type that holds every value of t.
func Of(t array.Type) OID {
	if item, isList := t.Item(); isList {
		return listOIDs[oids[item]]
	}
	return oids[t]
}

// Info describes a PostgreSQL type.
type Info struct {
	Name string
	// Size is that of the binary form, or -1 if it varies.
	Size int16
	// Type is that of a parameter declared so. It is zero if the context must decide.
	Type array.Type
}

var infos = map[OID]Info{
	0:           {"unknown", -1, 0},
	Unknown:     {"unknown", -1, 0},
	Bool:        {"boolean", 1, array.Bool},
	Bytea:       {"bytea", -1, array.Binary},
	Int2:        {"smallint", 2, array.Int64},
	Int4:        {"integer", 4, array.Int64},
	Int8:        {"bigint", 8, array.Int64},
	Numeric:     {"numeric", -1, 0},
	Float4:      {"real", 4, array.Float},
	Float8:      {"double precision", 8, array.Double},
	Text:        {"text", -1, array.String},
	Name:        {"name", -1, array.String},
	Bpchar:      {"character", -1, array.String},
	Varchar:     {"character varying", -1, array.String},
	Date:        {"date", 4, array.Datetime},
	Timestamp:   {"timestamp without time zone", 8, array.Datetime},
	TimestampTZ: {"timestamp with time zone", 8, array.DatetimeTZ},
}

// Lookup describes a type, if it is one that arrayd accepts.
func Lookup(oid OID) (Info, bool) {
	info, ok := infos[oid]
	return info, ok
}
