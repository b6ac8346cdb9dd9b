package delimited

import "bytes"

// Style is a way to write cells. A null is an empty cell and an empty string is "", a difference
// that encoding/csv cannot write.
type Style struct {
	Separator byte
	// GuardFormulas puts an apostrophe before text that a spreadsheet would run as a formula.
	GuardFormulas bool
	// HasShortBools asks for PostgreSQL's t and f, which pandas and R take for text, and not TRUE and FALSE.
	HasShortBools bool
}

// Protect takes a line that ends in a cell of text, from line[start] on, and quotes the cell if it must be.
func (s Style) Protect(line []byte, start int) []byte {
	text := line[start:]
	isGuarded := s.GuardFormulas && startsFormula(text)
	isQuoted := len(text) == 0 || len(bytes.TrimSpace(text)) < len(text) // readers may drop space that has no quotes
	for _, c := range text {
		if c <= ';' && (c == '"' || c == '\r' || c == '\n' || c == ';') || c == s.Separator {
			isQuoted = true
			break
		}
	}
	if !isGuarded && !isQuoted {
		return line
	}
	text, line = bytes.ReplaceAll(text, []byte(`"`), []byte(`""`)), line[:start] // ReplaceAll makes a copy
	if isQuoted {
		line = append(line, '"')
	}
	if isGuarded {
		line = append(line, '\'')
	}
	line = append(line, text...)
	if isQuoted {
		line = append(line, '"')
	}
	return line
}

// startsFormula follows OWASP's list of dangerous first characters. One of them alone,
// such as a strand, is only text.
func startsFormula(text []byte) bool {
	text = bytes.TrimLeft(text, " ")
	return len(text) > 1 && bytes.ContainsAny(text[:1], "=+-@\t\r\n")
}
