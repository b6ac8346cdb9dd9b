package regionfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"arrayd/internal/formats/textfile"
	"arrayd/internal/genome/region"
)

// chain is UCSC's format for the alignment of an old assembly with a new one, which liftOver reads. Each chain is a header,
//
//	chain SCORE  NAME SIZE STRAND START END  NAME SIZE STRAND START END  ID
//
// with the old place first, and then a line for each stretch that aligns without a gap: its length, and the
// gaps that follow it in the old and in the new assembly. The last has only its length. Each stretch becomes a region.
var chain = &Format{name: "chain", endings: []string{"chain"}, hasRecords: true, layout: onlyAsText}

// chainHeaderWidth leaves out the id, which is optional. Ids need not be unique either, so chains are numbered afresh.
const chainHeaderWidth = 12

func isStrand(field string) bool { return field == "+" || field == "-" }

// startsLikeChain reports whether the first line that is no remark is a chain's header.
func startsLikeChain(text []byte) bool {
	fields := strings.Fields(firstDataLine(text))
	return len(fields) >= chainHeaderWidth && fields[0] == "chain" && isStrand(fields[4]) && isStrand(fields[9])
}

// chainReader reads a chain file. A line's place follows from all those above it, so no bad line can be skipped.
type chainReader struct {
	Request
	text   textPieces
	layout *Layout
	// cursor holds where the next piece starts.
	cursor chainCursor
}

// chainCursor is a place between two lines of a chain file.
type chainCursor struct {
	// number counts the chains. The rest is of the present chain, whose headerLine is 0 once it has ended.
	number, headerLine int
	score              float64
	from, to           chainSide
}

// chainSide is where a chain lies in one assembly. The next stretch starts at position.
// On the reverse strand, positions count from the chromosome's end.
type chainSide struct {
	chromosome, strand  string
	size, position, end int64
}

// chainStretch is bases that align without a gap. Both lefts count along the + strand.
type chainStretch struct{ oldLeft, newLeft, length int64 }

func openChain(request Request, text textPieces) (RecordReader, error) {
	layout := newLayout([]column{
		scoreColumn, integerColumn(region.Chain),
		textColumn(region.Chr2), integerColumn(region.Left2), integerColumn(region.Right2), textColumn(region.Strand2),
	})
	return &chainReader{Request: request, text: text, layout: layout}, request.check(chain, ZeroBased)
}

// Next adds up a piece's lines to learn where the next piece starts, and so finds any fault in them.
func (r *chainReader) Next(buffer *[]byte, size int) (*Piece, error) {
	lines, err := r.text.next(buffer, size)
	if err != nil {
		return nil, err
	}
	text, first, cursor, isLast := string(lines), r.text.line, r.cursor, r.text.lines.Ended()
	if err := r.walk(&r.cursor, text, first, func(chainStretch) error { return nil }); err != nil {
		return nil, err
	}
	if isLast && r.cursor.headerLine > 0 {
		return nil, r.inLine(r.cursor.headerLine, errors.New("the file ends within this chain, so it was probably cut short"))
	}
	return &Piece{Layout: r.layout, Last: isLast, End: first, decode: func(b *builder) error {
		return r.walk(&cursor, text, first, func(s chainStretch) error { return b.takeChainStretch(&cursor, s) })
	}}, nil
}

// walk moves a cursor over some lines, and calls visit for each stretch that has any bases.
func (r *chainReader) walk(c *chainCursor, text string, number int, visit func(chainStretch) error) error {
	var fields []string
	for line := range strings.Lines(text) {
		line = withoutByteOrderMark(line[:len(line)-1])
		fields = slices.AppendSeq(fields[:0], strings.FieldsSeq(line))
		var s chainStretch
		var err error
		switch {
		case len(fields) == 0 || isBlank(line) || isRemark(line):
		case fields[0] == "chain":
			if err = textfile.Check(line); err == nil {
				err = c.begin(fields, number)
			}
		default:
			s, err = c.pass(fields)
		}
		if err == nil && s.length > 0 {
			err = visit(s)
		}
		if err != nil {
			return r.inLine(number, err)
		}
		number++
	}
	return nil
}

// begin takes a chain's header.
func (c *chainCursor) begin(fields []string, line int) (err error) {
	switch {
	case c.headerLine > 0:
		return fmt.Errorf("a chain starts, but the one of line %d has not ended with a line of one number", c.headerLine)
	case len(fields) != chainHeaderWidth && len(fields) != chainHeaderWidth+1:
		return fmt.Errorf("%d columns where a chain's header has %d or %d", len(fields), chainHeaderWidth, chainHeaderWidth+1)
	}
	c.number, c.headerLine = c.number+1, line
	if c.score, err = parseReal(fields[1]); err != nil {
		return fmt.Errorf("score %s %w", shown(fields[1]), err)
	}
	if c.from, err = parseChainSide(fields[2:7]); err != nil {
		return err
	}
	if c.from.strand != "+" {
		return errors.New("the chain runs along the - strand of the old assembly, and liftOver's chains run along +")
	}
	c.to, err = parseChainSide(fields[7:12])
	return err
}

func parseChainSide(fields []string) (chainSide, error) {
	side := chainSide{chromosome: fields[0], strand: fields[2]}
	if err := checkChromosome(side.chromosome); err != nil {
		return side, err
	}
	if !isStrand(side.strand) {
		return side, fmt.Errorf("strand %s is not + or -", shown(side.strand))
	}
	numbers, err := parseChainNumbers([]string{fields[1], fields[3], fields[4]}, "size", "start", "end")
	side.size, side.position, side.end = numbers[0], numbers[1], numbers[2]
	if err == nil && (side.position > side.end || side.end > side.size) {
		err = fmt.Errorf("the chain goes from %d to %d on %s, which has %d bases", side.position, side.end, side.chromosome, side.size)
	}
	return side, err
}

// parseChainNumbers reads up to three numbers of bases, which have the given names in errors.
func parseChainNumbers(fields []string, names ...string) (numbers [3]int64, err error) {
	for i := 0; i < len(fields) && err == nil; i++ {
		numbers[i], err = parseNamedCoordinate(names[i], fields[i])
	}
	return numbers, err
}

// pass takes the line of a stretch.
func (c *chainCursor) pass(fields []string) (s chainStretch, err error) {
	isLast := len(fields) == 1
	switch {
	case c.headerLine == 0:
		return s, errors.New("expected a line that starts with chain")
	case !isLast && len(fields) != 3:
		return s, fmt.Errorf("%d columns where a chain has a length and two gaps, or in its last line only a length", len(fields))
	}
	numbers, err := parseChainNumbers(fields, "length", "gap", "gap")
	if err != nil {
		return s, err
	}
	oldLeft, oldFits := c.from.advance(numbers[0], numbers[1])
	newLeft, newFits := c.to.advance(numbers[0], numbers[2])
	if !oldFits || !newFits || isLast && (c.from.position != c.from.end || c.to.position != c.to.end) {
		return s, fmt.Errorf("the lengths and gaps do not add up to the ends that the chain's header gives in line %d", c.headerLine)
	}
	if isLast {
		c.headerLine = 0
	}
	return chainStretch{oldLeft, newLeft, numbers[0]}, nil
}

// advance passes a stretch and the gap after it. It returns the stretch's left along the + strand, and whether both fit in the chain.
func (s *chainSide) advance(length, gap int64) (left int64, fits bool) {
	left, fits = s.position, length+gap <= s.end-s.position
	if s.strand == "-" {
		left = s.size - s.position - length
	}
	s.position += length + gap
	return left, fits
}

func (b *builder) takeChainStretch(c *chainCursor, s chainStretch) error {
	added, err := b.place(c.from.chromosome, s.oldLeft, s.oldLeft+s.length)
	if err != nil {
		return err
	}
	chr2 := c.to.chromosome
	if b.Rename != nil {
		chr2 = b.Rename(chr2)
	}
	b.rows.mention(chr2)
	columns := b.layout.columns
	added.setReal(&columns[0], c.score)
	added.setInteger(&columns[1], int64(c.number))
	added.setText(columns[2].slot, chr2)
	added.setInteger(&columns[3], s.newLeft)
	added.setInteger(&columns[4], s.newLeft+s.length)
	added.setText(columns[5].slot, c.to.strand)
	b.rows.keep()
	return nil
}
