package server

import (
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// Each type goes in as text and as pgx's binary, and comes out as both.
func TestEveryTypeInBothFormats(t *testing.T) {
	c := start(t, Options{}).connect()
	moment := time.Date(1960, 1, 2, 3, 4, 5, 0, time.UTC)
	for n, test := range []struct {
		typ   string
		oid   uint32
		text  string
		value any
	}{
		{"bool", pgtype.BoolOID, "t", true},
		{"char", pgtype.TextOID, "x", "x"},
		{"int8", pgtype.Int2OID, "-128", -128},
		{"uint8", pgtype.Int2OID, "255", 255},
		{"int16", pgtype.Int2OID, "-32768", -32768},
		{"uint16", pgtype.Int4OID, "65535", 65535},
		{"int32", pgtype.Int4OID, "-2147483648", math.MinInt32},
		{"uint32", pgtype.Int8OID, "4294967295", int64(math.MaxUint32)},
		{"int64", pgtype.Int8OID, "-9223372036854775808", int64(math.MinInt64)},
		{"uint64", pgtype.NumericOID, "18446744073709551615", uint64(math.MaxUint64)},
		{"uint64", pgtype.NumericOID, "100000001", uint64(100000001)},
		{"float", pgtype.Float4OID, "0.1", float32(0.1)},
		{"double", pgtype.Float8OID, "-Infinity", math.Inf(-1)},
		{"string", pgtype.TextOID, "é'\\", "é'\\"},
		{"string", pgtype.TextOID, "", ""},
		{"binary", pgtype.ByteaOID, `\x00ff`, []byte{0, 255}},
		{"datetime", pgtype.TimestampOID, "1960-01-02 03:04:05", moment},
		{"datetimetz", pgtype.TimestamptzOID, "1960-01-02 03:04:05+00", moment},
	} {
		t.Run(test.typ, func(t *testing.T) {
			binary, err := c.TypeMap().Encode(test.oid, pgx.BinaryFormatCode, test.value, []byte{})
			check(t, err)
			name := fmt.Sprint("A", n)
			c.must("create array " + name + " <v:" + test.typ + ">[i=0:9]")
			check(t, c.copyIn("COPY "+name+" FROM STDIN csv", "0,\""+test.text+"\"\n1,\n"))
			_, err = c.CopyFrom(t.Context(), pgx.Identifier{name}, []string{"i", "v"}, pgx.CopyFromRows([][]any{{2, test.value}}))
			check(t, err)

			for format, want := range [][]byte{[]byte(test.text), binary} {
				formats := []int16{int16(format)}
				all := c.PgConn().ExecParams(t.Context(), "project("+name+", v)", nil, nil, nil, []int16{0, int16(format)}).Read()
				check(t, all.Err)
				equal(t, "type", all.FieldDescriptions[1].DataTypeOID, test.oid)
				equal(t, "cells", show(all), "0|"+string(want)+"; 1|NULL; 2|"+string(want))

				found := c.PgConn().ExecParams(t.Context(), "filter("+name+", v = $1)", [][]byte{want}, nil, formats, nil).Read()
				check(t, found.Err)
				equal(t, "cells equal to the parameter", len(found.Rows), 2)
			}
		})
	}
}

func TestDeclaredParameterTypes(t *testing.T) {
	c := start(t, Options{}).connect()
	const echo, above = "apply(build(<v:int64>[i=0:0], 0), p, $1)", "filter(build(<v:int64>[i=0:2], i), v > $1)"
	numeric := func(digits int64, exponent int32) pgtype.Numeric {
		return pgtype.Numeric{Int: big.NewInt(digits), Exp: exponent, Valid: true}
	}
	for _, test := range []struct {
		query string
		oid   uint32
		value any
		want  string
	}{
		{echo, pgtype.Int2OID, -3, "0|0|-3"},
		{echo, pgtype.VarcharOID, "a", "0|0|a"},
		{echo, pgtype.Int4OID, nil, "0|0|NULL"},
		{echo, pgtype.DateOID, time.Date(1999, 12, 31, 0, 0, 0, 0, time.UTC), "0|0|1999-12-31 00:00:00"},
		{echo, pgtype.TimestampOID, time.Date(1999, 12, 31, 0, 0, 1, 5e8, time.UTC), "0|0|1999-12-31 00:00:01"},
		{echo, pgtype.NumericOID, numeric(-125, -5), "0|0|-0.00125"},
		{echo, pgtype.NumericOID, numeric(1, 30), "0|0|1e+30"},
		{above, pgtype.NumericOID, numeric(10, -1), "2|2"},
		{above, pgtype.NumericOID, numeric(15, -1), "2|2"},
		{"filter(build(<v:int64>[i=0:0], 9223372036854775807), v < $1)", pgtype.NumericOID, uint64(1 << 63), "0|9223372036854775807"},
		{"filter(build(<v:uint64>[i=0:0], 18446744073709551615), v = $1)", pgtype.NumericOID, uint64(math.MaxUint64), "0|18446744073709551615"},
		{"filter(build(<v:uint64>[i=0:0], 18446744073709551615), v > $1)", pgtype.Int8OID, -1, "0|18446744073709551615"},
		{"build(<v:int64>[i=0:0], $1)", pgtype.NumericOID, uint64(1 << 63), "22003"},
		{above, pgtype.Float8OID, 0.5, "1|1; 2|2"},
		{echo, pgtype.Int8ArrayOID, []int64{1}, "0A000"},
		{echo, pgtype.TextOID, "a\x00", "22021"},
	} {
		for _, format := range []int16{pgx.TextFormatCode, pgx.BinaryFormatCode} {
			data, err := c.TypeMap().Encode(test.oid, format, test.value, nil)
			check(t, err)
			result := c.PgConn().ExecParams(t.Context(), test.query, [][]byte{data}, []uint32{test.oid}, []int16{format}, nil).Read()
			got := show(result)
			if result.Err != nil {
				got = code(result.Err)
			}
			equal(t, fmt.Sprint(test.value, " in format ", format), got, test.want)
		}
	}
}

func TestPeriodAsParameter(t *testing.T) {
	c := start(t, Options{}).connect()
	_, err := c.Exec(t.Context(), "store(build(<v:int64>[time coords datetime('2008-05-31', '2008-06-01', '2008-06-30', '2009-01-01')], position(time)), P)")
	check(t, err)
	for _, test := range []struct{ query, period, want string }{
		{"SELECT v FROM P WHERE time = $1", "2008-06", "1; 2"},
		{"SELECT v FROM P WHERE time > $1", "2008", "3"},
		{"aggregate(filter(P, time <= $1), count(*))", "2008-06", "0|3"},
		{"aggregate(between(P, $1, $1), count(*))", "2008-06", "0|2"},
		{"SELECT v FROM P WHERE time = $1", "2008-13", "22007"},
		{"SELECT $1::timestamp", "2008-06", "22007"},
	} {
		result := c.PgConn().ExecParams(t.Context(), test.query, [][]byte{[]byte(test.period)}, nil, nil, nil).Read()
		got := show(result)
		if result.Err != nil {
			got = code(result.Err)
		}
		equal(t, test.query+" with "+test.period, got, test.want)
	}
}

func TestInferredParameterTypes(t *testing.T) {
	c := start(t, Options{}).connect()
	described, err := c.Prepare(t.Context(), "p", "apply(filter(between(build(<v:double>[i=0:9], i), $1, 9), v > $2), s, $3)")
	check(t, err)
	equal(t, "types", fmt.Sprint(described.ParamOIDs), fmt.Sprint([]int{pgtype.Int8OID, pgtype.Float8OID, pgtype.TextOID}))
	equal(t, "a bad value", c.extended("between(build(<v:double>[i=0:9], i), $1, 9)", "one"), "22P02")
}

func TestCountsAreInt8(t *testing.T) {
	var count any
	c := start(t, Options{}).connect()
	check(t, c.QueryRow(t.Context(), "project(aggregate(build(<v:int64>[i=1:7], i), count(*) as n), n)").Scan(nil, &count))
	equal(t, "count", count, any(int64(7)))
}

func TestBytesThatAreNotTextReachClientsAsText(t *testing.T) {
	c := start(t, Options{}).connect()
	const query = "build(<s:string>[i=0:0], 'a' + substr('é', 0, 1))"
	equal(t, "result", c.simple(query), "0|a\ufffd")
	equal(t, "COPY", c.copyOut("COPY ("+query+") TO STDOUT"), "0\ta\ufffd\n")
	equal(t, "in a query", c.simple(strings.Replace(query, "é", "\xe9", 1)), "22021")
}
