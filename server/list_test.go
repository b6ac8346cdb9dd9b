package server

import (
	"encoding/binary"
	"testing"

	"arrayd/internal/sqlerr"
)

func TestListParameters(t *testing.T) {
	c := start(t, Options{}).connect()
	c.must(`store(apply(build(<v:int64>[i=0:9], i), s, 'it\'s "' + string(i) + '",\\'), A)`)
	words := func(all ...int32) (data []byte) {
		for _, word := range all {
			data = binary.BigEndian.AppendUint32(data, uint32(word))
		}
		return data
	}
	const text, inBinary, int4, int4List, numericList = 0, 1, 23, 1007, 1231
	for _, test := range []struct {
		predicate string
		oid       uint32
		format    int16
		data      []byte
		want      string
	}{
		{"v in ($1)", 0, text, []byte("{1, 2,30}"), "2"},
		{"v <> all($1)", 0, text, []byte("{}"), "10"},
		{"v not in ($1)", int4List, text, []byte("{1,NULL}"), "0"},
		{"v = any($1)", numericList, text, []byte("{4,5,6}"), "3"},
		{"s = any($1)", 0, text, []byte(`{"it's \"3\",\\",other}`), "1"},
		{"v in ($1)", int4, text, []byte("7"), "1"},
		{"v = any($1::int8[])", int4List, inBinary, words(1, 1, int4, 3, 1, 4, 7, -1, 4, 8), "2"},
		{"v = any($1)", int4List, inBinary, words(0, 0, int4), "0"},
		{"v = any($1)", int4List, text, nil, "0"},
		{"v = any($1)", int4List, inBinary, words(1, 0, int4, 1<<30, 1, 4, 7), sqlerr.BadBinary},
		{"v = any($1)", int4List, inBinary, words(1, 0, int4List, 0, 1), sqlerr.BadBinary},
		{"v = any($1)", int4List, inBinary, words(2, 0, int4, 1, 1, 1, 1, 4, 7), sqlerr.Unsupported},
		{"v = any($1)", 0, text, []byte("{{1}}"), sqlerr.BadText},
		{"v = $1", int4List, text, []byte("{1}"), sqlerr.Unsupported},
	} {
		query := "op_count(filter(A, " + test.predicate + "))"
		result := c.PgConn().ExecParams(t.Context(), query, [][]byte{test.data}, []uint32{test.oid}, []int16{test.format}, nil).Read()
		if result.Err != nil {
			equal(t, query+" of "+string(test.data), code(result.Err), test.want)
		} else {
			equal(t, query+" of "+string(test.data), string(result.Rows[0][1]), test.want)
		}
	}
}
