package printable

import (
	"strings"
	"testing"
)

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		`plain "Zoë" \ 废 �`: `plain "Zoë" \ 废 �`,
		"a\tb\r\n":          `a\tb\r\n`,
		"\x1b]0;title\a":    `\x1b]0;title\a`,
		"\u009b2J\x7f":      `\u009b2J\x7f`,
		"cut \xe5\xba":      `cut \xe5\xba`,
		"\u202edeb.sample":  `\u202edeb.sample`,
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestWriterKeepsTabsAndCharactersSplitAcrossWrites(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out)
	for _, b := range []byte("é\t\x1b[2J\n废\n") {
		if _, err := w.Write([]byte{b}); err != nil {
			t.Fatal(err)
		}
	}
	if want := "é\t\\x1b[2J\n废\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}
