package delimited

import (
	"encoding/csv"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func cutAll(g Grammar, line string) (texts []string, err error) {
	for cell := (Cell{}); !cell.IsLast; texts = append(texts, cell.Text) {
		if cell, line, err = g.Cut(line); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

func TestCutsAsTheStrictStandardLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 20_000 {
		text := strings.TrimLeft(randomText(random), "\n") + "a\n"
		theirs := csv.NewReader(strings.NewReader(text))
		want, wantErr := theirs.Read()
		if errors.Is(wantErr, csv.ErrBareQuote) { // a grammar takes it as text
			continue
		}
		lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
		got, err := cutAll(Grammar{Separator: ',', Quotings: []Quoting{Doubled}, NextLine: func() (string, error) {
			lines = lines[1:]
			if len(lines) == 0 {
				return "", nil
			}
			return "\n" + lines[0], nil
		}}, lines[0])
		if (err != nil) != (wantErr != nil) || err == nil && !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, %v; want %q, %v", text, got, err, want, wantErr)
		}
	}
}

func TestGrammarOptions(t *testing.T) {
	single := Quoting{Quote: '\'', IsDoubled: true, Escape: '\\', Escaped: `'\n`, Meant: "'\\\n"}
	g := Grammar{Separator: '|', Quotings: []Quoting{Doubled, single}, TrimsSpaces: true}
	for line, want := range map[string][]string{
		` a b | "c|d" |`:         {"a b", "c|d", ""},
		`'it''s \'\n\\ \q'|"\n"`: {"it's '\n\\ \\q", `\n`},
		`5' UTR|' '`:             {"5' UTR", " "},
	} {
		if got, err := cutAll(g, line); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v; want %q", line, got, err, want)
		}
	}
	for line, want := range map[string]error{`'a\'`: ErrOpenQuote, `'a\`: ErrOpenQuote, `"a" b`: ErrTextAfterQuote} {
		if _, err := cutAll(g, line); !errors.Is(err, want) {
			t.Errorf("%s: got %v; want %v", line, err, want)
		}
	}
}
