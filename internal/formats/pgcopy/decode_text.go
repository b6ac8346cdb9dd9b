package pgcopy

import (
	"slices"
	"strconv"
	"strings"

	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

// protector returns the byte that takes away the meaning of what follows it.
func (d Dialect) protector() byte {
	if d.Format == CSV {
		return d.Quote
	}
	return '\\'
}

func (d *Decoder) stepText() error {
	if d.data == "" {
		if d.ended = d.complete; d.ended {
			return nil
		}
		return errShort
	}
	if d.lines == 0 {
		d.data = strings.TrimPrefix(d.data, "\uFEFF") // spreadsheets write a byte order mark
	}
	if d.lines > 0 && (d.opened || d.Header == NoHeader) && d.keepPlainLines() {
		return nil
	}
	line, err := d.splitLine()
	switch {
	case err != nil:
		return err
	case line == EndMarker:
		d.ended = true
		return nil
	case line == "" && len(d.columns) > 1:
		return nil
	case d.Header != NoHeader && !d.opened:
		d.opened = true
		return d.checkHeader()
	}
	return d.keepRow()
}

// keepPlainLines adds lines to the batch for as long as they are of the usual sort, and reports
// whether any was. Any other, and any fault, it leaves to splitLine.
func (d *Decoder) keepPlainLines() bool {
	data, first := d.data, d.batch.Len
	for d.hasRoom() && !strings.HasPrefix(data, EndMarker) {
		length := d.keepPlainLine(data)
		if length == 0 {
			break
		}
		data = data[length:]
		d.batch.Len++
	}
	d.data, d.lines = data, d.lines+d.batch.Len-first
	return d.batch.Len > first
}

// keepPlainLine keeps the fields of a whole line that has no quote or escape, and returns its
// length, or 0. Unlike splitLine it stores no pointer, which costs dearly while garbage is collected.
func (d *Decoder) keepPlainLine(data string) int {
	start := 0
	for c := range d.columns {
		end, closer := start, d.Delimiter
		for end < len(data) && !d.special[data[end]] {
			end++
		}
		raw := data[start:end]
		if c == len(d.columns)-1 {
			closer = '\n'
			if end < len(data) && data[end] == '\r' {
				end++
			}
		}
		if end == len(data) || data[end] != closer || d.keep(c, value{raw, raw == d.Null}) != nil {
			return 0
		}
		start = end + 1
	}
	return start
}

// splitLine takes a line into d.row, and returns it without its ending: LF, CR LF or CR.
func (d *Decoder) splitLine() (line string, err error) {
	const spareFields = 1000 // counted for the message; any more are not worth their memory
	data, start, protected, breaks := d.data, 0, false, 0
	d.row = d.row[:0]
	end := 0
scan:
	for ; end < len(data); end++ {
		if !d.special[data[end]] {
			continue
		}
		switch data[end] {
		case d.Delimiter:
			if len(d.row) > len(d.columns)+spareFields {
				return "", d.wrongCount("over " + strconv.Itoa(len(d.row)))
			}
			d.addField(data[start:end], protected)
			start, protected = end+1, false
		case '\n', '\r':
			break scan
		default:
			last := d.skipProtected(data, end)
			if last >= len(data) {
				return "", errShort
			}
			breaks += strings.Count(data[end:last+1], "\n")
			end, protected = last, true
		}
	}
	rest := data[end:]
	if !d.complete && (rest == "" || rest == "\r") {
		return "", errShort
	}
	d.addField(data[start:end], protected)
	d.data = strings.TrimPrefix(strings.TrimPrefix(rest, "\r"), "\n")
	d.lines += 1 + breaks
	return data[:end], nil
}

// skipProtected returns the offset of the last byte that the protector at data[i] covers,
// which is past the end if data stops short of it.
func (d *Decoder) skipProtected(data string, i int) int {
	if d.Format == Text {
		return i + 1
	}
	length, _ := d.quoting.End(data[i+1:])
	return i + 1 + length
}

func (d *Decoder) addField(raw string, protected bool) {
	null := raw == d.Null
	if protected && !null {
		raw = d.unprotect(raw)
	}
	d.row = append(d.row, value{raw, null})
}

func (d *Decoder) unprotect(raw string) string {
	if d.Format == CSV {
		return d.unquote(raw)
	}
	return d.unescape(raw)
}

func (d *Decoder) unquote(raw string) string {
	inner := raw[1 : len(raw)-1]
	if raw[0] == d.Quote && strings.IndexByte(inner, d.Quote) < 0 && strings.IndexByte(inner, d.Escape) < 0 {
		return inner
	}
	text := d.scratch[:0]
	for open := strings.IndexByte(raw, d.Quote); open >= 0; open = strings.IndexByte(raw, d.Quote) {
		end := d.skipProtected(raw, open)
		text = d.quoting.AppendUnescaped(append(text, raw[:open]...), raw[open+1:end])
		raw = raw[end+1:]
	}
	text = append(text, raw...)
	d.scratch = text
	return string(text)
}

func (d *Decoder) unescape(raw string) string {
	text := d.scratch[:0]
	for i := 0; i < len(raw); i++ {
		c := raw[i]
		if c == '\\' {
			var size int
			c, size = readEscape(raw[i+1:])
			i += size
		}
		text = append(text, c)
	}
	d.scratch = text
	return string(text)
}

// readEscape reads what follows a backslash: a control's letter, up to three octal digits,
// x and up to two hex digits, or any other byte, which stands for itself.
func readEscape(s string) (c byte, size int) {
	if at := strings.IndexByte(ControlLetters, s[0]); at >= 0 {
		return Controls[at], 1
	}
	s = s[:min(3, len(s))]
	prefix, base, digits := 0, 8, "01234567"
	if s[0] == 'x' {
		prefix, base, digits = 1, 16, "0123456789abcdefABCDEF"
	}
	size = len(s) - len(strings.TrimLeft(s[prefix:], digits))
	if size == prefix {
		return s[0], 1
	}
	n, _ := strconv.ParseUint(s[prefix:size], base, 16)
	return byte(n), size
}

func (d *Decoder) checkHeader() error {
	want := d.names()
	got := make([]string, len(d.row))
	for c, field := range d.row {
		got[c] = field.text
	}
	reordered := slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
	if slices.Equal(got, want) || d.Header == AnyHeader || d.Header == OrderedHeader && !reordered {
		return nil
	}
	return d.fault(sqlerr.BadCopyData, "the header is %s, but the columns are %s",
		pgtext.Excerpt(strings.Join(got, ", ")), strings.Join(want, ", ")).
		WithHint("List the columns in the file's order: COPY name (first, second) FROM STDIN.")
}
