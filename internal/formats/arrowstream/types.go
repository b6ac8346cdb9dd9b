package arrowstream

import (
	"fmt"

	"arrayd/array"
)

// kind is a member of the union Type in Arrow's Schema.fbs.
type kind byte

const (
	nullKind        kind = 1
	intKind         kind = 2
	floatKind       kind = 3
	binaryKind      kind = 4
	stringKind      kind = 5
	boolKind        kind = 6
	dateKind        kind = 8
	timestampKind   kind = 10
	listKind        kind = 12
	durationKind    kind = 18
	largeBinaryKind kind = 19
	largeStringKind kind = 20
	largeListKind   kind = 21
	binaryViewKind  kind = 23
	stringViewKind  kind = 24
)

// otherKinds names those that AFL has no type for.
var otherKinds = map[kind]string{
	7: "decimal", 9: "time", 11: "interval", listKind: "list", 13: "struct", 14: "union", 15: "fixed_size_binary", 16: "fixed_size_list",
	17: "map", durationKind: "duration", largeListKind: "large_list", 22: "run_end_encoded", 25: "list_view", 26: "large_list_view",
}

// The fields of the tables that hold a type's parameters.
const (
	intBits, intIsSigned    = 0, 1
	floatPrecision          = 0 // half, single or double
	timeUnit, timestampZone = 0, 1
)

var unitsPerSecond = []int64{1, 1e3, 1e6, 1e9}

// dataType is one of Arrow's types.
type dataType struct {
	kind kind
	// afl is the type in which the values are read, or 0 if there is none.
	afl array.Type
	// width is the bytes of a value, or else of an offset or a view. A bool takes one bit, and has none.
	width int
	// perSecond is how many of a time's units make a second. It is 0 for a date in days.
	perSecond int64
}

// plainTypes has the types without parameters.
var plainTypes = map[kind]dataType{
	nullKind:   {afl: array.String}, // a null converts to any type
	boolKind:   {afl: array.Bool},
	binaryKind: {afl: array.Binary, width: 4}, largeBinaryKind: {afl: array.Binary, width: 8}, binaryViewKind: {afl: array.Binary, width: 16},
	stringKind: {afl: array.String, width: 4}, largeStringKind: {afl: array.String, width: 8}, stringViewKind: {afl: array.String, width: 16},
	listKind: {width: 4}, largeListKind: {width: 8},
}

func readType(k kind, parameters table) dataType {
	t := plainTypes[k]
	t.kind = k
	switch k {
	case intKind:
		bits, name := parameters.GetInt32Slot(slot(intBits), 0), "uint"
		if parameters.GetBoolSlot(slot(intIsSigned), false) {
			name = "int"
		}
		t.afl, _ = array.ParseType(fmt.Sprint(name, bits))
		t.width = int(bits / 8)
	case floatKind:
		precision := parameters.GetInt16Slot(slot(floatPrecision), 0)
		t.afl, t.width = []array.Type{array.Float, array.Float, array.Double}[precision], 2<<precision
	case dateKind:
		t.afl, t.width = array.Datetime, 4
		if parameters.GetInt16Slot(slot(timeUnit), 1) != 0 {
			t.width, t.perSecond = 8, 1000
		}
	case durationKind:
		t.perSecond = unitsPerSecond[parameters.GetInt16Slot(slot(timeUnit), 1)]
	case timestampKind:
		t.afl, t.width, t.perSecond = array.Datetime, 8, unitsPerSecond[parameters.GetInt16Slot(slot(timeUnit), 0)]
		if parameters.text(timestampZone) != "" {
			t.afl = array.DatetimeTZ
		}
	}
	return t
}

func (t dataType) isList() bool { return t.kind == listKind || t.kind == largeListKind }
func (t dataType) isView() bool { return t.kind == binaryViewKind || t.kind == stringViewKind }

// hasOffsets reports whether a value reaches from its offset to the next.
func (t dataType) hasOffsets() bool {
	return t.isList() || t.kind != nullKind && !t.isView() && t.afl.Kind() == array.TextKind
}

func (t dataType) String() string {
	if name, isOther := otherKinds[t.kind]; isOther {
		return name
	} else if t.afl == 0 {
		return fmt.Sprint("number ", byte(t.kind))
	}
	return t.afl.String()
}

var integerBits = map[array.Type]int32{
	array.Int8: 8, array.Int16: 16, array.Int32: 32, array.Int64: 64, array.Uint8: 8, array.Uint16: 16, array.Uint32: 32, array.Uint64: 64,
}

// writeType writes the parameters of the type in which one of AFL's is sent.
func (b builder) writeType(t array.Type) (kind, written) {
	switch t {
	case array.Bool:
		return boolKind, b.table(func() {})
	case array.Char, array.String:
		return largeStringKind, b.table(func() {})
	case array.Binary:
		return largeBinaryKind, b.table(func() {})
	case array.Float:
		return floatKind, b.table(func() { b.PrependInt16Slot(floatPrecision, 1, 0) })
	case array.Double:
		return floatKind, b.table(func() { b.PrependInt16Slot(floatPrecision, 2, 0) })
	case array.Datetime: // the unit is seconds by default
		return timestampKind, b.table(func() {})
	case array.DatetimeTZ:
		zone := b.CreateString("UTC")
		return timestampKind, b.table(func() { b.link(timestampZone, zone) })
	}
	return intKind, b.table(func() {
		b.PrependInt32Slot(intBits, integerBits[t], 0)
		b.PrependBoolSlot(intIsSigned, !t.IsUnsigned(), false)
	})
}
