package csvfile

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/formats/delimited"
	"arrayd/internal/testing/randomcells"
)

func open(t *testing.T, text string) *textFile {
	path := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	source, err := Open(&formats.Input{File: file, Path: "f"}, Options{HeaderLine: 1})
	if err != nil {
		t.Fatal(err)
	}
	return source.(*textFile)
}

// addPlainly is [profile.add] with no short cut.
func addPlainly(p *profile, c cell) {
	if isMissing(c.text) {
		return
	}
	p.values++
	if strings.EqualFold(c.text, "true") || strings.EqualFold(c.text, "false") {
		p.bools++
	}
	if p.isLookingFor(&p.numbers) {
		p.addNumber(c)
	}
	if p.isLookingFor(&p.dates) {
		p.addDate(c)
	}
}

func TestASurveyOnAllCoresFindsWhatOnePassDoes(t *testing.T) {
	kinds := []string{"", "NA", "7", "-7", "007", "0", "1.5", "-1.5", "45.123", "-45.123", "1e5", "2.5E-03", "1,5", "1,234", "9007199254740993", "nan",
		"TRUE", "word", "2020-01-31", "2020-01-31 10:00:00.5", "2020-01-31T10:00:00Z", "01/02/2020", "13/02/2020"}
	const columns, rows = 92, 3000
	random := rand.New(rand.NewPCG(1, 1))
	want := make([]profile, columns)
	for c := range want {
		want[c] = *newProfile()
	}
	text := []byte(strings.Repeat("h\t", columns-1) + "h\n")
	for row := range rows {
		for c := range columns {
			kind := kinds[c%len(kinds)]
			if random.IntN(rows) < c/len(kinds) {
				kind = kinds[random.IntN(len(kinds))]
			}
			addPlainly(&want[c], cell{row + 2, kind})
			text = append(append(text, kind...), '\t')
		}
		text[len(text)-1] = '\n'
	}
	f := open(t, string(text))
	s, err := f.survey(t.Context())
	if err != nil || len(f.pieceRows) < 6 {
		t.Fatalf("got %v and %d pieces", err, len(f.pieceRows))
	}
	for c, got := range s.profiles {
		got.dateReaders = want[c].dateReaders
		if got.isText() && want[c].isText() { // counting stops at the end of the piece that shows it
			got.values, got.bools = want[c].values, want[c].bools
		}
		if !reflect.DeepEqual(got, want[c]) {
			t.Errorf("column %d: got\n%+v\nwant\n%+v", c, got, want[c])
		}
	}
}

func TestISODatesAreReadAsTheLibraryReadsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 5000 {
		text := []byte(time.Unix(random.Int64N(1<<37)-1<<35, 0).UTC().Format(time.DateTime))
		text[random.IntN(len(text))] = "0123456789a"[random.IntN(11)]
		for _, layout := range []string{time.DateOnly, time.DateTime} {
			got, isRead := readISODate(string(text[:len(layout)]))
			want, err := time.Parse(layout, string(text[:len(layout)]))
			if isRead != (err == nil) || isRead && got != want.Unix() {
				t.Fatalf("%s: got %d and %v, want %v and %v", text[:len(layout)], got, isRead, want, err)
			}
		}
	}
}

func scanAll(t *testing.T, f *textFile, types ...array.Type) (string, error) {
	if err := f.Settle(t.Context(), types); err != nil {
		return "", err
	}
	var text strings.Builder
	numbered := func(dst []byte, rows *chunk.Batch, first int64) ([]byte, error) {
		if rows.Len > 0 && rows.Cols[0].Int(0) != first {
			return nil, fmt.Errorf("row %d came as row %d", rows.Cols[0].Int(0), first)
		}
		return randomcells.AppendText(dst, rows, first)
	}
	err := f.Scan(t.Context(), func() formats.Encoder { return numbered }, func(encoded []byte) error {
		text.Write(encoded)
		return nil
	})
	return text.String(), err
}

func TestManyPiecesComeInOrderAndTheFirstFaultIsTold(t *testing.T) {
	const rows = 60_000
	var text, want strings.Builder
	text.WriteString("n,note,v\n")
	for i := range rows {
		fmt.Fprintf(&text, "%d,\"two\n\"\"lines\"\"\",%d\n", i, i/200)
		fmt.Fprintf(&want, "%d %s %d \n", i, array.Value{Type: array.String, Text: "two\n\"lines\""}, i/200)
	}
	if got, err := scanAll(t, open(t, text.String()), 0, 0, 0); err != nil || got != want.String() {
		t.Errorf("got %v and %.100q, want %.100q", err, got, want.String())
	}
	const fault = `f:51202: column v: "128" is out of range for int8`
	if _, err := scanAll(t, open(t, text.String()), 0, 0, array.Int8); fmt.Sprint(err) != fault {
		t.Errorf("got %v, want %s", err, fault)
	}
}

func TestQuotesKeepTheSpaceOfTextButNotOfNumbers(t *testing.T) {
	const text = "n,\" note \",v\n0,\" a \",\" 7\"\n1, b ,\"8 \",\" \"\n2, \" \",\" \"\n3,\"c\n\", 9\n"
	notes := chunk.Vector{Type: array.String, Texts: []string{" a ", "b", " ", "c\n"}}
	rows := &chunk.Batch{Len: 4, Cols: []chunk.Vector{
		{Type: array.Int64, Ints: []int64{0, 1, 2, 3}}, notes, {Type: array.Int64, Ints: []int64{7, 8, 0, 9}, Nulls: []uint8{0, 0, 1, 0}},
	}}
	want, _ := randomcells.AppendText(nil, rows, 0)
	var exported strings.Builder
	sink := NewSink(&exported, []formats.Column{{Name: "n"}, {Name: "note"}, {Name: "v"}}, delimited.Style{Separator: '\t'})
	if err := errors.Join(sink.Write(rows), sink.Close()); err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{text, exported.String()} {
		f := open(t, file)
		if got, err := scanAll(t, f, 0, 0, 0); err != nil || got != string(want) || f.header[1] != "note" {
			t.Errorf("%q: got %v, the names %q and %q; want %q", file, err, f.header, got, want)
		}
	}
}

func TestSinkQuotesAndGuards(t *testing.T) {
	rows := &chunk.Batch{Len: 4, Cols: []chunk.Vector{
		{Type: array.String, Texts: []string{"废动", "=a,\"\n", "", "-"}},
		{Type: array.Double, Floats: []float64{-1.5, 0, 100, 2}, Nulls: []uint8{0, 1, 0, 0}},
	}}
	var out strings.Builder
	sink := NewSink(&out, []formats.Column{{Name: "name"}, {Name: "v"}}, delimited.Style{Separator: '\t', GuardFormulas: true})
	err := errors.Join(sink.Write(rows), sink.Close())
	if want := "name\tv\n废动\t-1.5\n\"'=a,\"\"\n\"\t\n\"\"\t100\n-\t2\n"; err != nil || out.String() != want {
		t.Errorf("got %v and %q, want %q", err, &out, want)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestSinkFailsBeforeTheRowsEnd(t *testing.T) {
	columns := randomcells.Columns(array.Int64)
	sink, rows := NewSink(fullDisk{}, columns, delimited.Style{Separator: ','}), randomcells.Batch(rand.New(rand.NewPCG(1, 1)), columns, chunk.BatchSize)
	var err error
	for i := 0; i < 1000 && err == nil; i++ {
		err = sink.Write(rows)
	}
	if closeErr := sink.Close(); !errors.Is(err, io.ErrShortWrite) || !errors.Is(closeErr, io.ErrShortWrite) {
		t.Errorf("got %v and %v, want the error of a write", err, closeErr)
	}
}
