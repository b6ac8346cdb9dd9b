package alignment

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/biogo/hts/sam"
)

// The columns of SAM.
const (
	nameColumn = iota
	flagColumn
	referenceColumn
	positionColumn
	mapQColumn
	cigarColumn
	mateReferenceColumn
	matePositionColumn
	templateLengthColumn
	sequenceColumn
	qualityColumn
	samColumns
)

// IsSAMHeader reports whether a line is one of those that SAM has above its reads.
func IsSAMHeader(line []byte) bool { return len(line) > 0 && line[0] == '@' }

// ParseSAM fills the read from a line that has no line end.
func (r *Read) ParseSAM(line []byte) (err error) {
	var fields [samColumns][]byte
	for i, more := 0, true; i < len(fields); i++ {
		if !more {
			return fmt.Errorf("SAM has at least %d columns with tabs between them, and the row has %d", samColumns, i)
		}
		fields[i], line, more = bytes.Cut(line, []byte{'\t'})
	}
	number := func(column int, name string, least, most int64) int64 {
		value, parseErr := strconv.ParseInt(string(fields[column]), 10, 64)
		if err == nil && (parseErr != nil || value < least || value > most) {
			err = fmt.Errorf("%s %.60q is not a whole number from %d to %d", name, string(fields[column]), least, most)
		}
		return value
	}
	const farthest = 1 << 60 // SAM's own limit is 2^31, but htslib writes longer chromosomes too
	r.Name = fields[nameColumn]
	r.Flags = sam.Flags(number(flagColumn, "FLAG", 0, math.MaxUint16))
	r.Start = number(positionColumn, "POS", 0, farthest) - 1
	r.MapQ = int(number(mapQColumn, "MAPQ", 0, math.MaxUint8))
	r.MateStart = number(matePositionColumn, "PNEXT", 0, farthest) - 1
	r.TemplateLength = number(templateLengthColumn, "TLEN", -farthest, farthest)
	if err != nil {
		return err
	}
	reference, mateReference := fields[referenceColumn], fields[mateReferenceColumn]
	r.MateIsNear = string(mateReference) == "=" || bytes.Equal(mateReference, reference)
	switch string(reference) {
	case "*":
		r.Reference = ""
	case r.Reference: // as it mostly is, which spares a copy
	default:
		r.Reference = string(reference)
	}
	if err := r.parseCigar(fields[cigarColumn]); err != nil {
		return err
	}
	return r.checkLengths(fields[sequenceColumn], fields[qualityColumn])
}

// checkLengths compares the three fields that tell a read's length, as samtools does.
// SAM has no end marker and no checksum, so nothing else shows that a row was cut short.
func (r *Read) checkLengths(sequence, quality []byte) error {
	if string(sequence) == "*" {
		return nil
	}
	if string(quality) != "*" && len(quality) != len(sequence) {
		return fmt.Errorf("the row is damaged or cut short: SEQ has %d bases, and QUAL has %d", len(sequence), len(quality))
	}
	if _, bases := r.Cigar.Lengths(); len(r.Cigar) > 0 && bases != len(sequence) {
		return fmt.Errorf("the row is damaged: SEQ has %d bases, and CIGAR has %d", len(sequence), bases)
	}
	return nil
}

// cigarLetters has the operations in the order of their numbers.
const cigarLetters = "MIDNSHP=X"

// parseCigar is stricter than sam.ParseCigar, which takes "M" and "5M3", and it reuses the read's memory.
func (r *Read) parseCigar(text []byte) error {
	const longestOperation = 1<<28 - 1
	r.Cigar = r.Cigar[:0]
	if string(text) == "*" { // samtools too takes such a read for unmapped
		r.Flags |= sam.Unmapped
		return nil
	}
	for rest := text; len(rest) > 0 || len(r.Cigar) == 0; {
		digits, length := 0, 0
		for ; digits < len(rest) && '0' <= rest[digits] && rest[digits] <= '9' && length <= longestOperation; digits++ {
			length = 10*length + int(rest[digits]-'0')
		}
		operation := -1
		if 0 < digits && digits < len(rest) && length <= longestOperation {
			operation = strings.IndexByte(cigarLetters, rest[digits])
		}
		if operation < 0 {
			return fmt.Errorf("CIGAR %.60q is not a list of lengths, each with one of %s", text, cigarLetters)
		}
		r.Cigar, rest = append(r.Cigar, sam.NewCigarOp(sam.CigarOpType(operation), length)), rest[digits+1:]
	}
	return nil
}
