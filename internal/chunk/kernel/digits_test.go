package kernel

import (
	"math"
	"strconv"
	"strings"
	"testing"
)

// field returns some digits, a few of which may be other bytes.
func (t trial) field() string {
	const odd = "...-/: e\xff\xb0"
	field := make([]byte, t.IntN(1+t.IntN(20)))
	for i := range field {
		field[i] = byte('0' + t.IntN(10))
		if t.IntN(10) == 0 {
			field[i] = odd[t.IntN(len(odd))]
		}
	}
	return string(field)
}

func TestReadNumbersAsStrconvDoes(t *testing.T) {
	forLengths(t, func(t trial) {
		var text []byte
		var ends []int32
		wholes, decimals := make([]int64, 2*t.n), make([]int64, 2*t.n)
		var unreadWholes, unreadDecimals int
		for i := range t.n {
			field := t.field()
			ends = append(ends, int32(len(text)), int32(len(text)+1+len(field)), 0)
			text = append(append(text, "5."[i%2]), field...)
			whole, err := strconv.ParseUint(field, 10, 64)
			wholes[2*i] = int64(whole)
			if err != nil || len(field) > longestWhole {
				wholes[2*i], unreadWholes = Unread, unreadWholes+1
			}
			decimal, err := strconv.ParseFloat(field, 64)
			decimals[2*i] = int64(math.Float64bits(decimal))
			if err != nil || len(field) > longestDecimal || strings.ContainsAny(field, "-e") {
				decimals[2*i], unreadDecimals = Unread, unreadDecimals+1
			}
		}
		fields := Fields{Text: fenced[byte](t.T, len(text)), Ends: ends, Stride: 3, Count: t.n}
		copy(fields.Text, text)
		got := make([]int64, 2*t.n)
		t.same("unread wholes", fields.ReadWholes(got, 2), unreadWholes)
		t.same("wholes", got, wholes)
		t.same("unread decimals", fields.ReadDecimals(got, 2), unreadDecimals)
		t.same("decimals", got, decimals)
	})
}
