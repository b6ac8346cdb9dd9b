package regionfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
)

// scanAsTable returns a file's headings, and then each row after its number. Scores are read as the given type.
func scanAsTable(t *testing.T, content string, scores array.Type) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "regions")
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	s, err := OpenSource(&formats.Input{File: file, Path: "regions"}, Request{})
	if err != nil {
		return "", err
	}
	types := make([]array.Type, len(s.Headings()))
	types[len(types)-1] = scores
	if err := s.Settle(t.Context(), types); err != nil {
		return "", err
	}
	text := []byte(strings.Join(s.Headings(), " ") + "\n")
	encode := func(dst []byte, rows *chunk.Batch, first int64) ([]byte, error) {
		for i := range rows.Len {
			dst = fmt.Append(dst, first+int64(i))
			for c := range rows.Cols {
				dst = append(append(dst, ' '), formats.TextOf(&rows.Cols[c], i)...)
			}
			dst = append(dst, '\n')
		}
		return dst, nil
	}
	err = s.Scan(t.Context(), func() formats.Encoder { return encode }, func(encoded []byte) error {
		text = append(text, encoded...)
		return nil
	})
	return string(text), err
}

func TestASourceGivesRowsInTheOrderOfTheFile(t *testing.T) {
	var bed, want strings.Builder
	want.WriteString("chr left right strand name score\n")
	for i := 0; bed.Len() < 5*sourcePieceBytes/2; i++ {
		left, strand := i*7919%100_000, "+-."[i%3]
		fmt.Fprintf(&bed, "chr%d\t%d\t%d\tp%d\t%d\t%c\n", i%5, left, left+9, i, i%100, strand)
		fmt.Fprintf(&want, "%d chr%d %d %d %c p%d %d\n", i, i%5, left, left+9, strand, i, i%100)
	}
	if got, err := scanAsTable(t, bed.String(), array.Int8); err != nil || got != want.String() {
		t.Errorf("got %.200q, %v; want %.200q", got, err, want.String())
	}
	const wiggle = "fixedStep chrom=chr2 start=11 step=10 span=5\n1.5\n2\n"
	if got, err := scanAsTable(t, wiggle, 0); err != nil || got != "chr left right strand value\n0 chr2 10 15 . 1.5\n1 chr2 20 25 . 2\n" {
		t.Errorf("wiggle gave %q, %v", got, err)
	}
}

func TestASourceSaysWhereAFaultIs(t *testing.T) {
	for content, want := range map[string]string{
		"# note\nchr1\t1\t2\ta\t1\nchr1\t9\t2\tb\t1\n":   "regions:3: start 9 is greater",
		"# note\nchr1\t1\t2\ta\t1\nchr1\t1\t2\tb\t900\n": "regions: region 2: column score",
	} {
		if _, err := scanAsTable(t, content, array.Int8); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}
