package regionfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"arrayd/internal/formats/textfile"
	"arrayd/internal/genome/chromosome"
	"arrayd/internal/genome/region"
)

// Parser turns pieces of files into rows. Each worker has one, which reuses its memory.
//
// A line is first tried by the fast path, which takes only what is spelled in the most
// usual way and reports no error. Any other line goes to the careful path, which defines
// what a file means.
type Parser struct {
	// Rename, if not nil, changes chromosomes' names.
	Rename func(string) string

	layout      *Layout
	rows        Rows
	chromosomes chromosomeTable
	fields      []string
	strips      stripper
}

// cutTail returns the part of a piece that has regions, and whether they end there, before
// the file does.
func (l *Layout) cutTail(piece []byte) (regions []byte, ended bool) {
	for _, mark := range l.endMarks {
		if bytes.HasPrefix(piece, []byte(mark)) {
			return nil, true
		}
		if i := bytes.Index(piece, []byte("\n"+mark)); i >= 0 {
			piece, ended = piece[:i+1], true
		}
	}
	return piece, ended
}

// checkTail refuses a row of regions in a piece from below where [Layout.cutTail] found their end,
// as when files that each end in sequences have been joined.
func (l *Layout) checkTail(file string, piece []byte, line int) error {
	for text := range bytes.Lines(piece) {
		if text[0] != '>' && bytes.Count(bytes.TrimSpace(text), []byte{'\t'}) >= len(l.columns)-1 {
			return &textfile.Error{File: file, Line: line, Cause: errors.New("a row of regions among the sequences that end the file; load joined files one by one")}
		}
		line++
	}
	return nil
}

// parseLines reads a piece from [textfile.Lines] whose first line has the given number. It calls
// bad for each row that it cannot take, and stops if that returns false. The rows are lent
// until the next call.
func (p *Parser) parseLines(layout *Layout, piece []byte, line int, bad func(line int, cause error) bool) *Rows {
	p.start(layout)
	limit := fastLimit(layout, piece)
	p.strips.reset()
	for at := 0; at < len(piece); line++ {
		var taken int
		at, taken = p.takePlainRows(piece, at, limit)
		line += taken
		end := at + bytes.IndexByte(piece[at:], '\n')
		if err := p.takeLine(string(piece[at:end])); err != nil && !bad(line, err) {
			break
		}
		at = end + 1
	}
	p.rows.chromosomes = p.chromosomes.names
	return &p.rows
}

// start forgets the piece before.
func (p *Parser) start(layout *Layout) {
	p.layout = layout
	p.rows.reset(layout)
	p.rows.rename = p.Rename
	p.chromosomes.reset()
}

// takeLine is the careful path.
func (p *Parser) takeLine(line string) error {
	if isBlank(line) || isRemark(line) {
		return nil
	}
	if err := textfile.Check(line); err != nil {
		return err
	}
	l := p.layout
	p.fields = split(p.fields[:0], withoutByteOrderMark(line), l.separator)
	if l.respell != nil {
		respelled, err := l.respell(p.fields)
		if err != nil {
			return err
		}
		p.fields = respelled
	}
	if used := len(withoutPadding(p.fields)); len(p.fields) < len(l.columns) || used > len(l.columns) && !l.openEnded {
		return l.explain(l.widthError(used), p.fields)
	}
	r := p.rows.next()
	for i := range l.columns {
		if err := p.takeField(r, &l.columns[i], p.fields[i]); err != nil {
			if l.hint != "" && i >= l.hintFrom {
				err = fmt.Errorf("%w (%s)", err, l.hint)
			}
			return l.explain(err, p.fields)
		}
	}
	if err := l.complete(r); err != nil {
		return err
	}
	if l.readFurther != nil && len(p.fields) > len(l.columns) {
		if err := l.readFurther(r, line); err != nil {
			return err
		}
	}
	p.rows.keep()
	return nil
}

// explain adds to the error for a line with no coordinates at all that it may be a title.
func (l *Layout) explain(err error, fields []string) error {
	for i, c := range l.columns[:min(len(l.columns), len(fields))] {
		if (c.role == leftRole || c.role == rightRole) && fields[i] != "" && !isName(fields[i]) {
			return err
		}
	}
	return fmt.Errorf("%w (a title, a note or a second header must start with #)", err)
}

func (l *Layout) widthError(columns int) error {
	if columns == 1 {
		return fmt.Errorf("1 column where %s %d", l.widthFrom, len(l.columns))
	}
	return fmt.Errorf("%d columns where %s %d", columns, l.widthFrom, len(l.columns))
}

func (p *Parser) takeField(r row, c *column, field string) (err error) {
	switch c.role {
	case chrRole:
		return p.takeChromosome(r, field)
	case leftRole, rightRole:
		r.slots[c.slot], err = parseCoordinate(field)
	case strandRole:
		err = p.takeStrand(r, field)
	case textRole:
		if field != "" && field != "." {
			r.setText(c.slot, field)
		}
	case integerRole:
		if !isMissing(field) {
			var value int64
			value, err = parseWhole(field)
			r.setInteger(c, value)
		}
	case realRole:
		if !isMissing(field) {
			var value float64
			value, err = c.parseReal(field)
			r.setReal(c, value)
		}
	case skipRole:
	}
	switch {
	case err == nil:
		return nil
	case field == "":
		return fmt.Errorf("%s is empty", c.name)
	}
	return fmt.Errorf("%s %s %w", c.name, shown(field), err)
}

func (p *Parser) takeChromosome(r row, name string) error {
	number, known := p.chromosomes.numbers[name]
	if !known {
		if err := checkChromosome(name); err != nil {
			return err
		}
		number = p.chromosomes.add(strings.Clone(name), p.Rename)
	}
	r.slots[placeSlot] |= int64(number) << strandBits
	return nil
}

func checkChromosome(name string) error {
	switch {
	case name == "":
		return errors.New("chromosome is empty")
	case slices.Contains([]string{"total", "totals", "grand total", "sum"}, strings.ToLower(name)):
		return fmt.Errorf("%s is a spreadsheet's row of sums, not a chromosome", shown(name))
	case len(name) > chromosome.MaxName:
		return fmt.Errorf("chromosome %s is longer than the limit of %d bytes", shown(name), chromosome.MaxName)
	case strings.ContainsFunc(name, func(r rune) bool { return r == '"' || !unicode.IsGraphic(r) }):
		return fmt.Errorf("chromosome %s has a quote or an invisible character", shown(name))
	}
	return nil
}

var errStrand = errors.New("is not +, -, . or *")

func (p *Parser) takeStrand(r row, field string) error {
	switch {
	case field == "+":
		r.slots[placeSlot] |= region.Forward
	case field == "-" || field == "\u2212":
		r.slots[placeSlot] |= region.Reverse
	case field != "*" && !isMissing(field) && (field != "?" || !p.layout.unknownStrand):
		return errStrand
	}
	return nil
}

// complete finishes a row whose columns have been read.
func (l *Layout) complete(r row) error {
	if l.derive != nil {
		if err := l.derive(r); err != nil {
			return err
		}
	}
	left, right := r.slots[leftSlot], r.slots[rightSlot]
	switch {
	case l.oneBased && left == 0:
		return errors.New("start 0 is not a position, since this format counts from 1")
	case left > right && (!l.mayBeEmpty || left-1 > right):
		return fmt.Errorf("start %d is greater than end %d", left, right)
	case l.oneBased:
		r.slots[leftSlot]--
	}
	return nil
}

func (r row) setInteger(c *column, value int64) {
	if value != -1 || !c.optional {
		r.slots[c.slot] = value
	}
}

func (r row) setReal(c *column, value float64) {
	if value != -1 || !c.optional {
		r.slots[c.slot] = int64(math.Float64bits(value))
	}
}

// chromosomeTable numbers the chromosomes of one piece as they come.
type chromosomeTable struct {
	// names has each chromosome's name, as renamed.
	names []string
	// numbers has each name as written, and as renamed.
	numbers map[string]int32
	// short caches numbers for the names that fit in a word, by a hash of the word.
	short [1 << shortNameBits]struct {
		word   uint64
		number int32
	}
}

const shortNameBits = 10

func (t *chromosomeTable) reset() {
	if t.numbers == nil || len(t.numbers) > len(t.short) { // a large map would be slow to clear for every small piece
		t.numbers = map[string]int32{}
	}
	t.names = t.names[:0]
	clear(t.numbers)
	clear(t.short[:])
}

// add numbers a name that the table lacks.
func (t *chromosomeTable) add(written string, rename func(string) string) int32 {
	name := written
	if rename != nil {
		name = rename(written)
	}
	if name == written {
		number := int32(len(t.names))
		t.names, t.numbers[name] = append(t.names, name), number
		return number
	}
	number, known := t.numbers[name]
	if !known {
		number = t.add(name, nil)
	}
	t.numbers[written] = number
	return number
}
