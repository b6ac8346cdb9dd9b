package regionfile

import (
	"bytes"
	"encoding/binary"
	"math"

	"arrayd/internal/chunk/kernel"
	"arrayd/internal/genome/region"
)

// The fast path finds where the fields of a strip of lines end, and then reads the strip column by column, each in a
// tight loop. A function that takes a column returns the first line whose field is not plain. The strip ends there.

const wordBytes = 8

// fastLimit returns where the fast path must stop in a piece. It reads a word at a time but
// starts none past a line's end, so it is safe in all but the last few lines.
func fastLimit(l *Layout, piece []byte) int {
	// Its chromosome is what shows a line to be no comment.
	if l.separator != 0 || l.columns[0].role != chrRole {
		return 0
	}
	return bytes.LastIndexByte(piece[:max(0, len(piece)-wordBytes)], '\n') + 1
}

// takePlainRows takes rows from text[at:limit] until one is not plain. It returns where it stopped and how many it took.
func (p *Parser) takePlainRows(text []byte, at, limit int) (end, taken int) {
	for at < limit {
		s := p.strips.next(text, at, limit, len(p.layout.columns))
		lines := s.lines
		p.takeStrip(&s)
		p.strips.pass(&s)
		at, taken = s.lineStart(s.lines), taken+s.lines
		if s.lines < max(lines, 1) {
			break
		}
	}
	return at, taken
}

// takeStrip takes a strip's lines up to the first that is not plain, and leaves it with only those.
func (p *Parser) takeStrip(s *strip) {
	rows := rowRange{p.rows.nextMany(s.lines), len(p.layout.blank), &p.rows}
	for c := 1; c < s.columns && s.lines > 0; c++ {
		switch column, fields := &p.layout.columns[c], s.column(c); column.role {
		case leftRole, rightRole:
			s.lines = rows.takeCoordinates(column, &fields)
		case strandRole:
			s.lines = rows.takeStrands(&fields)
		case textRole:
			s.lines = rows.takeTexts(column, &fields)
		case integerRole:
			s.lines = rows.mend(column, &fields, fields.ReadWholes(rows.slots[column.slot:], rows.width), takeSignedInteger)
		case realRole:
			s.lines = rows.mend(column, &fields, fields.ReadDecimals(rows.slots[column.slot:], rows.width), takeOtherReal)
		case chrRole:
			s.lines = 0
		case skipRole:
		}
	}
	s.lines = p.completeRows(s, rows)
	p.rows.keepMany(s.lines)
}

// rowRange is the rows that are being read from a strip.
type rowRange struct {
	slots []int64
	width int
	rows  *Rows
}

func (r rowRange) at(line int) row { return row{r.slots[line*r.width:][:r.width], r.rows} }

func (r rowRange) takeCoordinates(c *column, fields *kernel.Fields) int {
	if fields.ReadWholes(r.slots[c.slot:], r.width) == 0 {
		return fields.Count
	}
	line := 0
	for r.slots[line*r.width+c.slot] != kernel.Unread {
		line++
	}
	return line
}

// plainStrands has 1 more than the strand for each byte that is one.
var plainStrands = [256]uint8{'.': 1 + region.Unstranded, '*': 1 + region.Unstranded, '+': 1 + region.Forward, '-': 1 + region.Reverse}

func (r rowRange) takeStrands(fields *kernel.Fields) int {
	text, ends, stride := fields.Text, fields.Ends, fields.Stride
	for line := range fields.Count {
		from := ends[line*stride] + 1
		strand := plainStrands[text[from]]
		if strand == 0 || ends[line*stride+1] != from+1 {
			return line
		}
		r.slots[line*r.width+placeSlot] |= int64(strand - 1)
	}
	return fields.Count
}

func isDot(field []byte) bool { return len(field) == 1 && field[0] == '.' }

// takeTexts takes those that start with neither a space nor a quote.
func (r rowRange) takeTexts(c *column, fields *kernel.Fields) int {
	for line := range fields.Count {
		field := fields.At(line)
		if isDot(field) {
			continue
		}
		for len(field) > 0 && field[len(field)-1] == ' ' { // as GTF's lines have
			field = field[:len(field)-1]
		}
		if len(field) == 0 || field[0] == ' ' || field[0] == '"' || isDot(field) {
			return line
		}
		r.at(line).setBytes(c.slot, field)
	}
	return fields.Count
}

// mend deals with the given number of fields that a kernel has left unread: a dot is a null, and take is given the others.
func (r rowRange) mend(c *column, fields *kernel.Fields, unread int, take func(row, *column, []byte) bool) int {
	null := r.rows.layout.blank[c.slot]
	for line := 0; unread > 0; line++ {
		slot := &r.slots[line*r.width+c.slot]
		if *slot != kernel.Unread {
			continue
		}
		*slot, unread = null, unread-1
		if field := fields.At(line); !isDot(field) && !take(r.at(line), c, field) {
			return line
		}
	}
	return fields.Count
}

func isNegative(field []byte) bool { return len(field) > 0 && field[0] == '-' }

func takeSignedInteger(r row, c *column, field []byte) bool {
	if !isNegative(field) {
		return false
	}
	value := kernel.Whole(field[1:])
	r.setInteger(c, -value)
	return value != kernel.Unread
}

// takeOtherReal leaves to strconv what is not the negative of a short decimal.
func takeOtherReal(r row, c *column, field []byte) bool {
	if isNegative(field) {
		if bits := kernel.Decimal(field[1:]); bits != kernel.Unread {
			r.setReal(c, -math.Float64frombits(uint64(bits)))
			return true
		}
	}
	value, err := c.parseReal(string(field))
	r.setReal(c, value)
	return err == nil
}

// completeRows takes each line's chromosome, and finishes its row.
func (p *Parser) completeRows(s *strip, rows rowRange) int {
	const mixer = 0xc4ceb9fe1a85ec53 // MurmurHash's, under which the usual names do not collide
	l, text, start := p.layout, s.text, s.start
	always := l.oneBased || l.derive != nil
	for line := range s.lines {
		ends, slots := s.ends[line*s.columns:][:s.columns], rows.slots[line*rows.width:][:featureSlots]
		var word uint64 // the name, if it fits
		if length := uint(int(ends[0]) - start); length < wordBytes {
			word = binary.LittleEndian.Uint64(text[start:start+wordBytes]) & (1<<(8*length) - 1)
		}
		cached := &p.chromosomes.short[word*mixer>>(64-shortNameBits)]
		if cached.word != word || word == 0 {
			number, ok := p.plainChromosome(text[start:ends[len(ends)-1]], int(ends[0])-start)
			if !ok {
				return line
			}
			cached.word, cached.number = word, number
		}
		slots[placeSlot] |= int64(cached.number) << strandBits
		if (always || slots[leftSlot] > slots[rightSlot]) && l.complete(rows.at(line)) != nil {
			return line
		}
		start = int(ends[len(ends)-1]) + 1
	}
	return s.lines
}

// plainChromosome returns the number of the chromosome that the first bytes of a line name.
// It takes a new one only if the careful path would find nothing in it to trim, to unquote or to respell, as GFF3 does its escapes.
func (p *Parser) plainChromosome(line []byte, length int) (int32, bool) {
	name := line[:length]
	if number, known := p.chromosomes.numbers[string(name)]; known {
		return number, true
	}
	written := string(name)
	if p.layout.respell != nil || bytes.ContainsAny(name, ` "'`) || isRemark(string(line)) || checkChromosome(written) != nil {
		return 0, false
	}
	return p.chromosomes.add(written, p.Rename), true
}
