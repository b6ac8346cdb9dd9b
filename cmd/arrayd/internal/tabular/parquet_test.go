package tabular

import (
	"fmt"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func smallParquet(t testing.TB) string {
	type row struct {
		Count uint32  `parquet:"count"`
		Price int64   `parquet:"price,decimal(2:10)"`
		Time  int64   `parquet:"time,timestamp(microsecond)"`
		Note  *string `parquet:"a note,optional"`
	}
	var file strings.Builder
	if err := parquet.Write(&file, []row{{4294967295, -125, -1, nil}, {1, 10000, 2e6, new("x")}}); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestParquet(t *testing.T) {
	cells, warnings, err := readAll(t, "parquet", smallParquet(t), Options{})
	const want = "<count:uint32,price:double,time:datetimetz,a_note:string> [row=0:*] " +
		"[4294967295 -1.25 '1969-12-31 23:59:59 +00:00' null] [1 100 '1970-01-01 00:00:02 +00:00' 'x']"
	if err != nil || cells != want || !strings.Contains(warnings, fractionsDropped) {
		t.Errorf("got %v, %q and\n%s\nwant\n%s", err, warnings, cells, want)
	}
}

func TestDamagedParquet(t *testing.T) {
	whole := smallParquet(t)
	for name, content := range map[string]string{
		"cut short":    whole[:len(whole)-9],
		"huge footer":  whole[:len(whole)-8] + "\xff\xff\xff\x7fPAR1",
		"changed page": strings.Replace(whole, "\x83\xff\xff\xff\xff\xff\xff\xff\x10\x27", "\x84\xff\xff\xff\xff\xff\xff\xff\x10\x27", 1),
	} {
		if cells, _, err := readAll(t, "parquet", content, Options{}); !strings.HasPrefix(fmt.Sprint(err), "f: ") {
			t.Errorf("%s: got %s and %v, want an error that names the file", name, cells, err)
		}
	}
}
