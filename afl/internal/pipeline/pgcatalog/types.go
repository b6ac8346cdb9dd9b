package pgcatalog

import (
	"cmp"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/internal/formats/pgvalue"
)

// Type is the type of one of the catalogue's columns, parameters or results, by PostgreSQL's name for it.
// The engine holds several of them alike: an OID of any kind as an int64, and a [TextArray] as its text, '{a,b}'.
type Type string

// TextArray is the only type of array that has values.
const TextArray Type = "text[]"

// Held returns the type in which the engine holds values of t.
func (t Type) Held() array.Type {
	switch {
	case t == "bool":
		return array.Bool
	case t == "int2":
		return array.Int16
	case t == "int4":
		return array.Int32
	case t == "int8", t == "oid", t.IsAlias():
		return array.Int64
	case t == "float4":
		return array.Float
	case t == "timestamptz":
		return array.DatetimeTZ
	}
	return array.String
}

// Written returns the type in which clients give and get values of t.
func (t Type) Written() array.Type { return choose(t.IsAlias(), array.String, t.Held()) }

// IsAlias reports whether t is one of PostgreSQL's aliases for oid, such as regclass, which are read and shown as names.
func (t Type) IsAlias() bool { return strings.HasPrefix(string(t), "reg") }

// dataType is a row of pg_type.
type dataType struct {
	oid int64
	// name is the one in pg_type, and sqlName the one that format_type gives.
	name, sqlName string
	size          int64
	category      string
	// element is the OID of an array's elements, and array that of the arrays of any other type.
	element, array int64
	// routines starts the names of the functions that read and write it, by which drivers know a type.
	routines string
}

// dataTypes is the types that the server sends or accepts, and then their arrays.
var dataTypes = func() (all []*dataType) {
	var arrays []*dataType
	for _, t := range []dataType{
		{oid: int64(pgvalue.Bool), name: "bool", category: "B", array: 1000},
		{oid: int64(pgvalue.Bytea), name: "bytea", category: "U", array: 1001},
		{oid: int64(pgvalue.Name), name: "name", category: "S", array: 1003},
		{oid: int64(pgvalue.Int8), name: "int8", category: "N", array: 1016},
		{oid: int64(pgvalue.Int2), name: "int2", category: "N", array: 1005},
		{oid: int64(pgvalue.Int4), name: "int4", category: "N", array: 1007},
		{oid: int64(pgvalue.Text), name: "text", category: "S", array: 1009},
		{oid: int64(pgvalue.Float4), name: "float4", category: "N", array: 1021},
		{oid: int64(pgvalue.Float8), name: "float8", category: "N", array: 1022},
		{oid: int64(pgvalue.Bpchar), name: "bpchar", category: "S", array: 1014},
		{oid: int64(pgvalue.Varchar), name: "varchar", category: "S", array: 1015},
		{oid: int64(pgvalue.Date), name: "date", category: "D", array: 1182, routines: "date_"},
		{oid: int64(pgvalue.Timestamp), name: "timestamp", category: "D", array: 1115, routines: "timestamp_"},
		{oid: int64(pgvalue.TimestampTZ), name: "timestamptz", category: "D", array: 1185, routines: "timestamptz_"},
		{oid: int64(pgvalue.Numeric), name: "numeric", category: "N", array: 1231, routines: "numeric_"},
	} {
		info, _ := pgvalue.Lookup(pgvalue.OID(t.oid))
		t.sqlName, t.size, t.routines = info.Name, int64(info.Size), cmp.Or(t.routines, t.name)
		all = append(all, &t)
		arrays = append(arrays, &dataType{
			oid: t.array, name: "_" + t.name, sqlName: t.sqlName + "[]", size: -1, category: "A", element: t.oid, routines: "array_",
		})
	}
	return append(all, arrays...)
}()

// typeNumbered returns the type with an OID, or nil.
func typeNumbered(oid int64) *dataType {
	if at := slices.IndexFunc(dataTypes, func(t *dataType) bool { return t.oid == oid }); at >= 0 {
		return dataTypes[at]
	}
	return nil
}

func typeOf(t array.Type) *dataType { return typeNumbered(int64(pgvalue.Of(t))) }

func (t *dataType) collation() int64 { return choose[int64](t.category == "S", defaultCollation, 0) }

// precision returns the binary digits of a number, or nil.
func (t *dataType) precision() any {
	return map[string]any{"int2": 16, "int4": 32, "int8": 64, "float4": 24, "float8": 53}[t.name]
}

// routines is the names of the types' functions. One's OID is its index plus firstRoutineOID.
var routines = func() (names []string) {
	for _, t := range dataTypes {
		names = append(names, t.routines+"in", t.routines+"out", t.routines+"recv", t.routines+"send")
	}
	slices.Sort(names)
	return slices.Compact(names)
}()

const firstRoutineOID = 9000

// routine returns the OID of the type's function "in", "out", "recv" or "send".
func (t *dataType) routine(suffix string) int {
	return firstRoutineOID + slices.Index(routines, t.routines+suffix)
}

func (t *dataType) isInteger() bool { return strings.HasPrefix(t.name, "int") }
