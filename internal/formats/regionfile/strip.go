package regionfile

import (
	"bytes"

	"arrayd/internal/chunk/kernel"
)

// A strip is consecutive lines that each have just the layout's number of fields, between tabs, and only printable ASCII in them.
type strip struct {
	text []byte
	// start is where the first line starts, and ends has where each field ends, line after line.
	start          int
	ends           []int32
	lines, columns int
}

// column returns one field of each line. It cannot be the first.
func (s *strip) column(c int) kernel.Fields {
	return kernel.Fields{Text: s.text, Ends: s.ends[c-1:], Stride: s.columns, Count: s.lines}
}

// lineStart returns where a line starts. After the last line, that is where the strip ends.
func (s *strip) lineStart(line int) int {
	if line == 0 {
		return s.start
	}
	return int(s.ends[line*s.columns-1]) + 1
}

// stripper cuts a piece into strips.
type stripper struct {
	// listed has where the unprintable bytes of some of the piece are, and ahead is those that have not been passed.
	listed, ahead []int32
	// lines is the most that the next strip has.
	lines int
}

// mostLines keeps a strip's text and rows in the processor's nearest cache.
const mostLines = 128

func (s *stripper) reset() { s.ahead, s.lines = nil, mostLines }

// next returns the strip that starts at a line, within text[:limit]. It may have no lines.
func (s *stripper) next(text []byte, start, limit, columns int) strip {
	const listedBytes = 16 << 10
	for len(s.ahead) > 0 && int(s.ahead[0]) < start {
		s.ahead = s.ahead[1:]
	}
	if len(s.ahead) < columns {
		s.listed = kernel.SelectUnprintable(s.listed, text[start:min(start+listedBytes, limit)], start)
		s.ahead = s.listed
	}
	found := strip{text: text, start: start, ends: s.ahead, columns: columns}
	for most := min(s.lines, len(s.ahead)/columns); found.lines < most && text[s.ahead[(found.lines+1)*columns-1]] == '\n'; {
		found.lines++
	}
	// Counting the tabs is quicker than looking at each.
	if bytes.Count(text[start:found.lineStart(found.lines)], []byte{'\t'}) != found.lines*(columns-1) {
		found.lines = found.tabbedLines()
	}
	return found
}

// tabbedLines returns the first line that has a field, other than its last, that does not end at a tab.
func (s *strip) tabbedLines() int {
	for i, end := range s.ends[:s.lines*s.columns] {
		if s.text[end] != '\t' && (i+1)%s.columns != 0 {
			return i / s.columns
		}
	}
	return s.lines
}

// pass notes that a strip has been cut down to the lines that were taken. The work on its other lines was in vain,
// so strips are short where few lines are plain.
func (s *stripper) pass(taken *strip) {
	s.ahead = s.ahead[taken.lines*taken.columns:]
	s.lines = min(2*taken.lines+1, mostLines)
}
