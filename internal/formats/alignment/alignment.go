// Package alignment reads aligned reads from BAM and SAM, and says which regions a read stands for.
//
// Flags and CIGAR operations are those of biogo/hts. Records are decoded here, in place and without their
// sequences, so that many workers can share a file, and so that a record which contradicts itself is an error.
package alignment

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/biogo/hts/sam"
)

// Read is where one read is aligned. Its slices are lent until it is filled again.
type Read struct {
	Name  []byte
	Flags sam.Flags
	MapQ  int
	// Reference is empty for a read that has no place. Start counts from 0.
	Reference string
	Start     int64
	Cigar     sam.Cigar
	// MateIsNear means that the mate lies on the same reference, at MateStart.
	MateIsNear                bool
	MateStart, TemplateLength int64
}

// Selection says which reads become regions, and how. The zero value gives what bedtools bamtobed does.
type Selection struct {
	MinMapQ int
	// A read must have all of the Required flags, and none of the Excluded.
	Required, Excluded sam.Flags
	// Split gives a region for each stretch between a read's skips, which in RNA are its introns.
	Split bool
	// Fragments gives a region for each proper pair, and none for other reads.
	Fragments bool
}

// Span is some bases of a reference, from Start up to End.
type Span struct{ Start, End int64 }

// AppendSpans appends the regions that a read stands for, if it is selected.
func (s Selection) AppendSpans(dst []Span, r *Read) []Span {
	isMapped := r.Flags&sam.Unmapped == 0 && r.Reference != "" && r.Start >= 0
	if !isMapped || r.MapQ < s.MinMapQ || r.Flags&s.Required != s.Required || r.Flags&s.Excluded != 0 {
		return dst
	}
	if s.Fragments {
		return appendFragment(dst, r)
	}
	span := Span{r.Start, r.Start}
	for _, op := range r.Cigar {
		length := int64(op.Len() * op.Type().Consumes().Reference)
		if s.Split && op.Type() == sam.CigarSkipped {
			dst = append(dst, span)
			span.Start = span.End + length
		}
		span.End += length
	}
	return append(dst, span)
}

// appendFragment takes a pair from its first read alone, so the file may be in any order, and no pair counts twice.
func appendFragment(dst []Span, r *Read) []Span {
	const (
		wanted   = sam.Paired | sam.ProperPair | sam.Read1
		unwanted = sam.MateUnmapped | sam.Secondary | sam.Supplementary
	)
	switch {
	case r.Flags&(wanted|unwanted) != wanted || !r.MateIsNear || r.MateStart < 0 || r.TemplateLength == 0:
		return dst
	case r.TemplateLength > 0:
		return append(dst, Span{r.Start, r.Start + r.TemplateLength})
	}
	return append(dst, Span{r.MateStart, r.MateStart - r.TemplateLength})
}

// AppendName appends the name of a read's regions, which ends in /1 or /2 for one read of a pair.
func (s Selection) AppendName(dst []byte, r *Read) []byte {
	dst = append(dst, r.Name...)
	if !s.Fragments && r.Flags&sam.Read1 != 0 {
		dst = append(dst, "/1"...)
	}
	if !s.Fragments && r.Flags&sam.Read2 != 0 {
		dst = append(dst, "/2"...)
	}
	return dst
}

// IsReverse reports whether the read lies on the reverse strand.
func (r *Read) IsReverse() bool { return r.Flags&sam.Reverse != 0 }

// flagNames are those of samtools, from the lowest bit up.
var flagNames = []string{"PAIRED", "PROPER_PAIR", "UNMAP", "MUNMAP", "REVERSE", "MREVERSE", "READ1", "READ2", "SECONDARY", "QCFAIL", "DUP", "SUPPLEMENTARY"}

// ParseFlags reads flags as samtools does: a number such as 1804 or 0x400, or names such as DUP,SECONDARY.
func ParseFlags(text string) (sam.Flags, error) {
	if number, err := strconv.ParseUint(text, 0, 16); err == nil {
		return sam.Flags(number), nil
	}
	var flags sam.Flags
	for name := range strings.SplitSeq(text, ",") {
		var named sam.Flags
		for bit, known := range flagNames {
			if strings.EqualFold(strings.TrimSpace(name), known) {
				named = 1 << bit
			}
		}
		if named == 0 {
			return 0, fmt.Errorf("%q is neither a number below 65536 nor one of %s", name, strings.Join(flagNames, ", "))
		}
		flags |= named
	}
	return flags, nil
}
