package arrowstream

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	arrowarray "github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

// byLibrary returns the stream that Arrow's library makes of some columns. Each record batch is given as JSON.
func byLibrary(t testing.TB, fields []arrow.Field, batches []string, options ...ipc.Option) []byte {
	var stream bytes.Buffer
	schema := arrow.NewSchema(fields, nil)
	w := ipc.NewWriter(&stream, append(options, ipc.WithSchema(schema))...)
	for _, rows := range batches {
		batch, _, err := arrowarray.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
		if err == nil {
			err = w.Write(batch)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return stream.Bytes()
}

// columnByLibrary returns a stream of one column, with a record batch for each list of values.
func columnByLibrary(t testing.TB, of arrow.DataType, lists ...string) []byte {
	var batches []string
	for _, values := range lists {
		batches = append(batches, `[{"v":`+strings.ReplaceAll(values, ";", `},{"v":`)+`}]`)
	}
	return byLibrary(t, []arrow.Field{{Name: "v", Type: of, Nullable: true}}, batches)
}

var libraryColumns = []struct {
	of           arrow.DataType
	values, want string
}{
	{arrow.Null, `null;null`, "||"},
	{arrow.FixedWidthTypes.Boolean, `true;null;false;false;false;false;false;false;true`, "|=t||=f|=f|=f|=f|=f|=f|=t"},
	{arrow.PrimitiveTypes.Int8, `-128;null;127`, "|=-128||=127"},
	{arrow.PrimitiveTypes.Uint8, `255;0`, "|=255|=0"},
	{arrow.PrimitiveTypes.Int16, `-32768;5`, "|=-32768|=5"},
	{arrow.PrimitiveTypes.Uint16, `65535;5`, "|=65535|=5"},
	{arrow.PrimitiveTypes.Int32, `-2147483648;5`, "|=-2147483648|=5"},
	{arrow.PrimitiveTypes.Uint32, `4294967295;5`, "|=4294967295|=5"},
	{arrow.PrimitiveTypes.Uint64, `"18446744073709551615"`, "|=18446744073709551615"},
	{arrow.FixedWidthTypes.Float16, `0.5;null;-2`, "|=0.5||=-2"},
	{arrow.PrimitiveTypes.Float32, `0.1;3`, "|=0.1|=3"},
	{arrow.PrimitiveTypes.Float64, `0.1;null`, "|=0.1|"},
	{arrow.FixedWidthTypes.Date32, `"1969-12-31";"2020-02-29"`, "|=1969-12-31 00:00:00|=2020-02-29 00:00:00"},
	{arrow.FixedWidthTypes.Date64, `"1969-12-31"`, "|=1969-12-31 00:00:00"},
	{&arrow.TimestampType{Unit: arrow.Nanosecond}, `"1969-12-31 23:59:59.5"`, "|=1969-12-31 23:59:59"},
	{&arrow.TimestampType{Unit: arrow.Millisecond}, `"2020-01-01 00:00:01.9"`, "|=2020-01-01 00:00:01"},
	{&arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}, `"2020-01-01T03:00:00+02:00"`, "|=2020-01-01 01:00:00+00"},
	{arrow.BinaryTypes.String, `"é";null;""`, "|=é||="},
	{arrow.BinaryTypes.Binary, `"AP8="`, `|=\x00ff`},
	{arrow.BinaryTypes.StringView, `"twelve bytes";null;"thirteen bytes";""`, "|=twelve bytes||=thirteen bytes|="},
	{arrow.BinaryTypes.BinaryView, `"AP8="`, `|=\x00ff`},
	{&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Uint8, ValueType: arrow.BinaryTypes.String}, `"b";null;"a";"b"`, "|=b||=a|=b"},
	{&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.PrimitiveTypes.Float64}, `1.5;2;1.5`, "|=1.5|=2|=1.5"},
	{&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}, `null;null`, "||"},
}

func TestEveryTypeOfTheLibrary(t *testing.T) {
	for _, c := range libraryColumns {
		got, err := read(columnByLibrary(t, c.of, c.values, c.values))
		if text := strings.ReplaceAll(string(got), "\n", ""); err != nil || text != c.want+c.want {
			t.Errorf("%s: got %s, %v; want %s twice", c.of, text, err, c.want)
		}
	}
}

func TestADictionaryIsReplaced(t *testing.T) {
	words := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}
	if got, err := read(columnByLibrary(t, words, `"a";"b"`, `"c"`)); err != nil || string(got) != "|=a\n|=b\n|=c\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWhatIsRefused(t *testing.T) {
	dimension := arrow.Field{Name: "i", Type: arrow.PrimitiveTypes.Int16, Metadata: arrow.NewMetadata([]string{"low", "high"}, []string{"0", "9"})}
	lists := func(name string) arrow.Field {
		return arrow.Field{Name: name, Type: arrow.LargeListOf(arrow.PrimitiveTypes.Int8)}
	}
	dense := func(rows string) []byte {
		return byLibrary(t, []arrow.Field{dimension, lists("v"), lists("w")}, []string{rows})
	}
	if got, err := read(dense(`[{"i":8,"v":[1,2],"w":[3,null]},{"i":0,"v":[],"w":[]}]`)); err != nil || string(got) != "|=8|=1|=3\n|=9|=2|\n" {
		t.Errorf("got %q, %v", got, err)
	}
	for want, stream := range map[string][]byte{
		"type decimal":            columnByLibrary(t, &arrow.Decimal128Type{Precision: 5}, `"1"`),
		"type struct":             columnByLibrary(t, arrow.StructOf(dimension), `{"i":1}`),
		"type duration":           columnByLibrary(t, arrow.FixedWidthTypes.Duration_s, `1`),
		"must have integer":       columnByLibrary(t, arrow.ListOf(arrow.PrimitiveTypes.Int8), `[1]`),
		"not valid UTF-8":         bytes.Replace(columnByLibrary(t, arrow.BinaryTypes.String, `"needle"`), []byte("needle"), []byte("nee\xffle"), 1),
		"compressed":              byLibrary(t, []arrow.Field{dimension}, []string{`[{"i":1}]`}, ipc.WithLZ4()),
		"differ in length":        dense(`[{"i":0,"v":[1],"w":[]},{"i":5,"v":[1],"w":[2,3]}]`),
		"null for a whole run":    dense(`[{"i":0,"v":[],"w":null}]`),
		"outside its bounds":      dense(`[{"i":9,"v":[1,2],"w":[1,2]}]`),
		"there is data after its": append(dense(`[]`), 0),
	} {
		if _, err := read(stream); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// TestTheLibraryReadsOurStreams has the library validate each record batch and write it again.
func TestTheLibraryReadsOurStreams(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for round := range 100 {
		schema, b := randomGrid(random, someBounds[round%len(someBounds)])
		r, err := ipc.NewReader(bytes.NewReader(write(t, random, schema, b)))
		if err != nil {
			t.Fatal(err)
		}
		var again bytes.Buffer
		w := ipc.NewWriter(&again, ipc.WithSchema(r.Schema()))
		for r.Next() {
			for _, column := range r.RecordBatch().Columns() {
				err = errors.Join(err, arrowarray.ValidateFull(column))
			}
			err = errors.Join(err, w.Write(r.RecordBatch()))
		}
		if err := errors.Join(err, r.Err(), w.Close()); err != nil {
			t.Fatal(err)
		}
		if got, err := read(again.Bytes()); err != nil || !bytes.Equal(got, asText(nil, b)) {
			t.Fatalf("round %d: got %v and\n%s\nwant\n%s", round, err, got, asText(nil, b))
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range libraryColumns {
		f.Add(columnByLibrary(f, c.of, c.values))
	}
	random := rand.New(rand.NewPCG(5, 5))
	schema, b := randomGrid(random, someBounds[2])
	b.View(b, 0, min(b.Len, 5))
	f.Add(write(f, random, schema, b))
	f.Fuzz(func(t *testing.T, stream []byte) {
		r, err := NewReader(bytes.NewReader(stream), pgtext.Zone{})
		for batches := 0; err == nil && batches < 10; batches++ { // a column of nulls takes no bytes, however long it is
			_, err = r.Next()
		}
		if err != nil && !errors.Is(err, io.EOF) && sqlerr.Code(err) == sqlerr.Internal {
			t.Fatal(err)
		}
	})
}
