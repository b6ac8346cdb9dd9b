// Package printable makes text from files and databases safe to show in a terminal.
package printable

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns text with every control character, and every byte that is not UTF-8,
// spelt as an escape such as \n or \x1b.
func Line(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, steersTerminal) {
		return text
	}
	var line strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if steersTerminal(r) || r == utf8.RuneError && size == 1 {
			line.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			line.WriteString(text[:size])
		}
		text = text[size:]
	}
	return line.String()
}

// Text is like [Line] but keeps line feeds.
func Text(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

func steersTerminal(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}
