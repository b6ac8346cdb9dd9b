package regionfile

import (
	"errors"
	"fmt"
	"strings"

	"arrayd/array"
	"arrayd/internal/formats/textfile"
)

// wiggle is UCSC's text format for signal. A declaration names a chromosome, and the rows below it have a
// value, or a position and a value. Positions count from 1. Rows of bedGraph may stand anywhere among them.
var wiggle = &Format{name: "wiggle", endings: []string{"wig", "wiggle"}, hasRecords: true, layout: onlyAsText}

const (
	fixedStep    = "fixedStep"
	variableStep = "variableStep"
)

func isDeclaration(line string) bool {
	line = strings.TrimLeft(line, " \t")
	return strings.HasPrefix(line, fixedStep) || strings.HasPrefix(line, variableStep)
}

// isMeantAsDeclaration also knows one that is misspelt. That must never be skipped as a bad row, since the
// rows below it would then be placed by the declaration above.
func isMeantAsDeclaration(line string) bool {
	return isDeclaration(line) || strings.Contains(line, "=") && strings.Contains(strings.ToLower(line), "chrom=")
}

// startsLikeWiggle reports whether the first line that is no remark is a declaration.
func startsLikeWiggle(text []byte) bool {
	return isDeclaration(firstDataLine(text))
}

// declaration says what the rows below it mean.
type declaration struct {
	// kind is fixedStep or variableStep, or empty above the first declaration.
	kind, chromosome string
	// start is where the next row of fixedStep starts, counted from 1.
	start, step, span int64
}

func parseDeclaration(line string) (declaration, error) {
	if err := textfile.Check(line); err != nil {
		return declaration{}, err
	}
	words := strings.Fields(line)
	d := declaration{kind: words[0], step: 1, span: 1}
	numbers := map[string]*int64{"span": &d.span}
	switch d.kind {
	case fixedStep:
		numbers["start"], numbers["step"] = &d.start, &d.step
	case variableStep:
	default:
		return d, fmt.Errorf("%s is neither %s nor %s", shown(d.kind), fixedStep, variableStep)
	}
	for _, word := range words[1:] {
		name, value, _ := strings.Cut(word, "=")
		value = Unquote(value)
		switch number, err := parseNamedCoordinate(name, value); {
		case name == "chrom":
			d.chromosome = strings.Clone(value)
		case numbers[name] == nil:
			return d, fmt.Errorf("%s has no setting %s", d.kind, shown(word))
		case err != nil:
			return d, err
		case number == 0:
			return d, fmt.Errorf("%s is 0, and must be 1 or more, since wiggle counts from 1", name)
		default:
			*numbers[name] = number
		}
	}
	switch {
	case d.chromosome == "":
		return d, fmt.Errorf("%s lacks chrom=", d.kind)
	case d.kind == fixedStep && d.start == 0:
		return d, fmt.Errorf("%s lacks start=", d.kind)
	}
	return d, nil
}

type wiggleReader struct {
	Request
	text   textPieces
	layout *Layout
	// current holds where the next piece starts.
	current declaration
}

func openWiggle(request Request, text textPieces) (RecordReader, error) {
	return &wiggleReader{Request: request, text: text, layout: signalLayout()}, request.check(wiggle, OneBased)
}

// Next follows the declarations and counts the rows, which is all that the next piece needs to know. The numbers are left to the decoding.
func (r *wiggleReader) Next(buffer *[]byte, size int) (*Piece, error) {
	lines, err := r.text.next(buffer, size)
	if err != nil {
		return nil, err
	}
	text, first, d := string(lines), r.text.line, r.current
	if err := r.walk(&r.current, text, first, func(string, int) bool { return true }); err != nil {
		return nil, err
	}
	return &Piece{Layout: r.layout, Last: r.text.lines.Ended(), End: first, decode: func(b *builder) error {
		return r.walk(&d, text, first, func(row string, number int) bool {
			err := b.takeWiggleRow(&d, row)
			return err == nil || b.bad(number, r.inLine(number, err))
		})
	}}, nil
}

// walk keeps d up to date, and calls visit for each row of data for as long as that returns true.
func (r *wiggleReader) walk(d *declaration, text string, firstLine int, visit func(row string, line int) bool) (err error) {
	number := firstLine - 1
	for line := range strings.Lines(text) {
		line, number = withoutByteOrderMark(line[:len(line)-1]), number+1
		isPlainRow := startsLikeNumber(line)
		switch {
		case !isPlainRow && (isBlank(line) || isRemark(line)):
		case !isPlainRow && isMeantAsDeclaration(line):
			if *d, err = parseDeclaration(line); err != nil {
				return r.inLine(number, err)
			}
		case !visit(line, number):
			return nil
		case d.kind == fixedStep && !isBedGraphRow(line):
			d.start = min(d.start+d.step, array.MaxCoordinate+1)
		}
	}
	return nil
}

const bedGraphWidth = 4

// isBedGraphRow reports whether a row has a place of its own, and so takes no step of a fixedStep.
func isBedGraphRow(line string) bool {
	width := 0
	for range strings.FieldsSeq(line) {
		width++
	}
	return width == bedGraphWidth
}

func (b *builder) takeWiggleRow(d *declaration, line string) error {
	b.fields = b.fields[:0]
	for field := range strings.FieldsSeq(line) {
		if b.fields = append(b.fields, field); len(b.fields) > bedGraphWidth {
			break
		}
	}
	fields, chromosome := b.fields, d.chromosome
	var left, right int64
	var err error
	switch {
	case len(fields) == bedGraphWidth:
		chromosome = fields[0]
		if left, err = parseNamedCoordinate("start", fields[1]); err == nil {
			right, err = parseNamedCoordinate("end", fields[2])
		}
	case len(fields) == 1 && d.kind == fixedStep:
		left, right = d.start-1, d.start-1+d.span
	case len(fields) == 2 && d.kind == variableStep:
		left, err = parseNamedCoordinate("position", fields[0])
		left, right = left-1, left-1+d.span
	case d.kind == fixedStep:
		err = errors.New("a row of fixedStep has just a value")
	case d.kind == variableStep:
		err = errors.New("a row of variableStep has a position and a value")
	default:
		err = errors.New("a row above any fixedStep or variableStep must have bedGraph's four columns")
	}
	switch {
	case err != nil:
		return err
	case left < 0:
		return errors.New("position 0 is not a position, since wiggle counts from 1")
	case left > right:
		return fmt.Errorf("start %d is greater than end %d", left, right)
	case right > array.MaxCoordinate:
		return fmt.Errorf("the position %w", errTooLarge)
	}
	added, err := b.place(chromosome, left, right)
	if err == nil {
		err = b.takeField(added, &b.layout.columns[0], fields[len(fields)-1])
	}
	if err == nil {
		b.rows.keep()
	}
	return err
}
