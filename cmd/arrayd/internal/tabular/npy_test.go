package tabular

import (
	"fmt"
	"strings"
	"testing"
)

func npyOf(dtype, shape, data string) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }\n", dtype, shape)
	return "\x93NUMPY\x01\x00" + string([]byte{byte(len(header)), 0}) + header + data
}

func TestNPY(t *testing.T) {
	for content, want := range map[string]string{
		npyOf(">i2", "(2,)", "\xff\xfe\x01\x00"):     "<value:int16> [i=0:1] [0 -2] [1 256]",
		npyOf("|u1", "(2, 2)", "\x01\x02\x03\xff"):   "[0 0 1] [0 1 2] [1 0 3] [1 1 255]",
		npyOf("<f8", "(3,)", "12345678"):             "needs 24 bytes of values, and the file has 8",
		npyOf("<f8", "(4294967296, 4294967296)", ""): "and the file has 0",
		npyOf("|O", "(1,)", "x"):                     "the dtype is '|O'",
		npyOf("<f8", "(3,)", "")[:30]:                "f: ",
		"\x93NUMPY\x02\x00\xff\xff\xff\xff":          "not a valid NumPy file",
	} {
		cells, _, err := readAll(t, "npy", content, Options{})
		if got := fmt.Sprintln(cells, err); !strings.Contains(got, want) {
			t.Errorf("%q:\ngot  %swant %s", content, got, want)
		}
	}
}
