package regionfile

import (
	"bytes"
	"fmt"
	"strings"

	"arrayd/internal/formats/delimited"
)

// isBlank reports whether a line has no data: a spreadsheet's empty row keeps its separators,
// and DOS ends a file with a Ctrl-Z.
func isBlank(line string) bool { return strings.TrimLeft(line, " \t,;\"\x1a\u00a0\ufeff") == "" }

// isRemark reports whether a line is a comment, or is meant for a genome browser.
func isRemark(line string) bool {
	line = strings.TrimLeft(line, " \"\ufeff")
	if strings.HasPrefix(strings.TrimLeft(line, "\t"), "#") {
		return true
	}
	for _, word := range []string{"track", "browser"} {
		if rest, ok := strings.CutPrefix(line, word); ok {
			settings := strings.TrimLeft(rest, " \t")
			return rest == "" || settings != rest && !startsLikeNumber(settings) // or else a chromosome is so named
		}
	}
	return false
}

// firstDataLine returns the first of some whole lines that is neither blank nor a remark, without its end, or "" if there is none.
func firstDataLine(text []byte) string {
	for line := range bytes.Lines(text) {
		if row := string(bytes.TrimSuffix(line, []byte{'\n'})); !isBlank(row) && !isRemark(row) {
			return row
		}
	}
	return ""
}

// withoutByteOrderMark drops the mark that cat leaves at the start of each file that it joins.
func withoutByteOrderMark(line string) string { return strings.TrimPrefix(line, "\ufeff") }

// separatorOf returns the [Layout.separator] of a file with the given row.
func separatorOf(line string) byte {
	if strings.Contains(strings.TrimSpace(line), "\t") {
		return 0
	}
	// The chromosome comes first, and has none of these in its name.
	if i := strings.IndexAny(strings.TrimSpace(line), " ,;"); i >= 0 {
		if rest := strings.TrimSpace(strings.TrimSpace(line)[i:]); rest[0] == ',' || rest[0] == ';' {
			return rest[0]
		}
	}
	return 0
}

// splitAlone splits a line that need not be separated as the rest of its file is.
func splitAlone(line string) []string { return split(nil, line, separatorOf(line)) }

// split appends a line's fields, without the space and quotes around them. It stops once
// there are more than any layout has.
func split(fields []string, line string, separator byte) []string {
	if separator == 0 {
		separator = '\t'
		if trimmed := strings.TrimRight(line, " \t"); strings.IndexByte(trimmed, '\t') < 0 {
			line, separator = strings.TrimSpace(trimmed), ' '
		}
	}
	for isLast := false; !isLast && len(fields) <= maxColumns; {
		var cell delimited.Cell
		cell, line = cutField(line, separator)
		fields, isLast = append(fields, strings.TrimSpace(cell.Text)), cell.IsLast
	}
	return fields
}

// A spreadsheet doubles a quote within quotes, and R puts a backslash before it.
var quotings = []delimited.Quoting{{Quote: '"', IsDoubled: true, Escape: '\\', Escaped: `"`, Meant: `"`}}

// cutField takes a quote as text unless it encloses the whole field. Between tabs, no field has a tab.
func cutField(line string, separator byte) (cell delimited.Cell, rest string) {
	grammar := delimited.Grammar{Separator: separator, Quotings: quotings, TrimsSpaces: true}
	cell, rest, err := grammar.Cut(line)
	if err != nil || cell.Quote != 0 && separator == '\t' && strings.Contains(cell.Text, "\t") {
		grammar.Quotings = nil
		cell, rest, _ = grammar.Cut(line) // only quotes have faults
	}
	return cell, rest
}

// Unquote returns a field without the space and quotes around it.
func Unquote(field string) string {
	field = strings.TrimSpace(field)
	grammar := delimited.Grammar{Quotings: quotings}
	if cell, _, err := grammar.Cut(field); err == nil && cell.Quote != 0 && cell.IsLast {
		return cell.Text
	}
	return field
}

// AppendRow appends the line that a [Parser] reads as the given fields. It refuses the few rows
// that no line stands for.
func AppendRow(text []byte, fields []string) ([]byte, error) {
	start := len(text)
	for _, field := range fields {
		if strings.ContainsAny(field, "\t\r\n") {
			return nil, fmt.Errorf("the text %s has a tab or a line break, which a region's feature cannot", shown(field))
		}
		if strings.HasPrefix(strings.TrimLeft(field, " "), `"`) {
			// A backslash before a doubled quote, or before the closing one, would escape it. The space is trimmed.
			field = `"` + strings.ReplaceAll(field, `"`, `\"`) + ` "`
		}
		text = append(append(text, field...), '\t')
	}
	if line := string(text[start:]); isRemark(line) {
		return nil, fmt.Errorf("a row that starts with %s would be taken for a comment; put the chromosome's column first", shown(fields[0]))
	}
	text[len(text)-1] = '\n'
	return text, nil
}

// withoutPadding drops the empty fields that a row ends in.
func withoutPadding(fields []string) []string {
	for len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}
