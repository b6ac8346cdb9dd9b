package tabular

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/parquet-go/parquet-go"

	"arrayd/array"
	"arrayd/internal/formats"
	"arrayd/internal/formats/parquetfile"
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

func TestFilesOfPyarrow(t *testing.T) {
	const sevens = "<v:int64> [row=0:*] [7] [7] [7] [7] [7] [7] [7] [7] [9]"
	codecs := "<none:int64,snappy:int64,gzip:int64,brotli:int64,zstd:int64,lz4:int64> [row=0:*]"
	for i := range 150 {
		value := fmt.Sprint(i / 3)
		if i%7 == 0 {
			value = "null"
		}
		codecs += fmt.Sprint(" ", slices.Repeat([]string{value}, 6))
	}
	for name, want := range map[string]string{
		"empty.parquet":         "<id:int64,name:string> [row=0:*]",
		"lz4_hadoop.parquet":    sevens,
		"lz4_bare.parquet":      sevens,
		"codecs_v1.parquet":     codecs,
		"codecs_v2.parquet":     codecs,
		"null_page_v2.parquet":  "<v:float> [row=0:*] [null] [null]",
		"checksums.parquet":     "<gene:string> [row=0:*] ['BRCA1'] ['TP53'] ['BRCA1']",
		"named_index.parquet":   "<v:double,position:int64> [row=0:*] [1.5 30] [2.5 20] [3.5 10]",
		"default_index.parquet": "<v:double> [row=0:*] [1.5] [2.5] [3.5]",
		"types.parquet": "<half:float,id:string,price:double,day:datetime,nothing:string,ok:bool> [row=0:*]" +
			" [5.9604645e-08 '00000000-0000-0000-0000-0000000000ff' 0.1 '1969-12-31 00:00:00' null true] [-65504 null -1.23456725e+06 null null false]",
		"null_pages_encoded.parquet": "<dictionary:int64,delta:int64> [row=0:*] [null null] [null null]",
		"partitioned":                "<v:int64,year:int64,tissue:string> [row=0:*] [1 9 'a/b c'] [2 10 '007'] [3 10 'gut'] [4 null 'gut']",
	} {
		if cells, doubts, err := readPath(t, filepath.Join("testdata", name), Options{}); err != nil || doubts != "" || cells != want {
			t.Errorf("%s: got %v, %q and\n%s\nwant\n%s", name, err, doubts, cells, want)
		}
	}
}

func TestDecimalsKeepTheirDigitsOrSaySo(t *testing.T) {
	for schema, want := range map[string]string{
		"<id:int64>":  "[1] [9007199254740993]",
		"<id:string>": "['1'] ['9007199254740993']",
		"<id:double>": "<id:double>",
		"":            "<id:double>",
	} {
		cells, doubts, err := readPath(t, "testdata/long_decimals.parquet", Options{Schema: schema})
		if err != nil || !strings.Contains(cells, want) || strings.Contains(doubts, "rounds 9007199254740993") != (schema == "") {
			t.Errorf("%q: got %v, %q and %s, want %s", schema, err, doubts, cells, want)
		}
	}
}

func TestPandasTimesStoredAsCountsAreDoubted(t *testing.T) {
	cells, doubts, err := readPath(t, "testdata/periods.parquet", Options{})
	if err != nil || !strings.HasSuffix(cells, "[600 90]") || !strings.Contains(doubts, "month is period[M]") || !strings.Contains(doubts, "wait is timedelta64[s]") {
		t.Errorf("got %v, %q and %s", err, doubts, cells)
	}
	if _, doubts, _ := readPath(t, "testdata/duration.parquet", Options{}); !strings.Contains(doubts, "wait is a duration in units of 1ms") {
		t.Errorf("pyarrow's durations gave %q", doubts)
	}
	if _, doubts, _ := readPath(t, "testdata/periods.parquet", Options{Schema: "<wait:int64>"}); strings.Contains(doubts, "wait") {
		t.Errorf("the schema left the doubt %q", doubts)
	}
}

func TestFolders(t *testing.T) {
	narrow, wide := fixture(t, "parts/narrow.parquet"), fixture(t, "parts/wide.parquet")
	number, text := fixture(t, "parts/fewer.parquet"), fixture(t, "parts/text.parquet")
	type files = map[string]string
	for name, c := range map[string]struct {
		files files
		// want is part of the cells or of the error.
		schema, want, doubt string
	}{
		"types widen, and parts are in numeric order": {files: files{"part.10.parquet": wide, "part.2.parquet": narrow},
			want: "<id:int64,v:double,note:int64> [row=0:*] [1 0.5 null] [1099511627776 0.1 7]"},
		"bookkeeping": {files: files{"000000_0": number, "_SUCCESS": "", ".000000_0.crc": "crc", "a.crc": "crc", "_metadata": wide, "_old/a.parquet": wide},
			want: "<id:int64> [row=0:*] [3]<nil>"},
		"types of keys": {files: files{"chr=1/_day=2020-01-31/dose=5%/a.parquet": number},
			want: "<id:int64,chr:string,_day:datetime,dose:string> [row=0:*] [3 '1' '2020-01-31 00:00:00' '5%']"},
		"a key that is stored too":   {files: files{"id=3/a.parquet": number}, want: "<id:int64> [row=0:*] [3]"},
		"a key that is contradicted": {files: files{"id=4/a.parquet": number}, want: "[3]", doubt: "not what its folder says"},
		"a missing column":           {files: files{"a.parquet": wide, "b.parquet": number}, want: "[null null 3]", doubt: "only 1 of the 2 files have the column note"},
		"types that clash":           {files: files{"a.parquet": number, "b.parquet": text}, want: "the column id is int64 in t.parquet/a.parquet and string in t.parquet/b.parquet"},
		"a settled clash":            {files: files{"a.parquet": number, "b.parquet": text}, schema: "<id:string>", want: "['3'] ['x']"},
		"another file":               {files: files{"a.parquet": number, "b.csv": "id\n4\n"}, want: "[3]", doubt: "b.csv is not Parquet"},
		"an unfinished job":          {files: files{"a.parquet": number, "_temporary/0/b.parquet": number}, want: "[3]", doubt: "has not finished"},
		"a part cut short":           {files: files{"a.parquet": number, "b.parquet": ""}, want: "t.parquet/b.parquet: the file is cut short"},
		"no parts":                   {files: files{"_SUCCESS": ""}, want: "holds no Parquet file"},
		"Delta Lake":                 {files: files{"a.parquet": number, "_delta_log/0.json": ""}, want: "a table of Delta Lake"},
		"Iceberg":                    {files: files{"data/a.parquet": number, "metadata/v1.metadata.json": ""}, want: "a table of Iceberg"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			folder := fstest.MapFS{}
			for path, content := range c.files {
				folder[path] = &fstest.MapFile{Data: []byte(content)}
			}
			if err := os.CopyFS("t.parquet", folder); err != nil {
				t.Fatal(err)
			}
			cells, doubts, err := readPath(t, "t.parquet", Options{Schema: c.schema})
			if got := cells + fmt.Sprint(err); !strings.Contains(got, c.want) || !strings.Contains(doubts, c.doubt) || c.doubt == "" && doubts != "" {
				t.Errorf("got %s and %q\nwant %s and %q", got, doubts, c.want, c.doubt)
			}
		})
	}
}

func TestParquetCanBeScannedTwiceByItsPath(t *testing.T) {
	table, err := parquetfile.Open(&formats.Input{Path: "testdata/named_index.parquet"})
	if err != nil {
		t.Fatal(err)
	}
	types := make([]array.Type, 2)
	err = table.Settle(t.Context(), types)
	got := fmt.Sprintf("%v %v", table.Headings(), types)
	for range 2 {
		rows, scanErr := printRows(t, table)
		got, err = got+rows, errors.Join(err, scanErr)
	}
	if want := "[v position] [double int64]" + strings.Repeat(" [1.5 30] [2.5 20] [3.5 10]", 2); err != nil || got != want {
		t.Errorf("got %v and %s, want %s", err, got, want)
	}
}

func TestDamagedParquet(t *testing.T) {
	whole := smallParquet(t)
	for name, content := range map[string]string{
		"cut short":          whole[:len(whole)-9],
		"changed dictionary": strings.Replace(fixture(t, "checksums.parquet"), "TP53", "TP63", 1),
		"changed LZ4 block":  strings.Replace(fixture(t, "lz4_bare.parquet"), "\x07\x00\x01\x00", "\x07\x00\xff\xff", 1),
		"huge footer":        whole[:len(whole)-8] + "\xff\xff\xff\x7fPAR1",
		"changed page":       strings.Replace(whole, "\x83\xff\xff\xff\xff\xff\xff\xff\x10\x27", "\x84\xff\xff\xff\xff\xff\xff\xff\x10\x27", 1),
	} {
		if cells, _, err := readAll(t, "parquet", content, Options{}); !strings.HasPrefix(fmt.Sprint(err), "f: ") {
			t.Errorf("%s: got %s and %v, want an error that names the file", name, cells, err)
		}
	}
}
