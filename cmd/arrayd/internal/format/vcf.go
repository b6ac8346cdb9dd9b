package format

import (
	"errors"
	"fmt"
	"strings"

	"arrayd/array"
)

// vcf reads sites. The genotype columns are passed over.
var vcf = &Format{
	name:        "vcf",
	endings:     []string{"vcf"},
	marks:       []string{"##fileformat=vcf", "#chrom\tpos\tid\tref\talt"},
	coordinates: []int{1},
	layout:      vcfLayout,
}

func vcfLayout(s *shape) (*Layout, error) {
	layout := newLayout([]column{
		chrColumn, {name: "POS", role: leftRole}, textColumn("id"), textColumn("ref"), textColumn("alt"),
		realColumn("qual"), textColumn("filter"), textColumn("info"),
	}).atLeast("VCF")
	layout.oneBased, layout.openEnded = true, true
	refSlot, altSlot, infoSlot := layout.slotOf("ref"), layout.slotOf("alt"), layout.slotOf("info")
	layout.derive = func(r row) (err error) {
		r.slots[rightSlot], err = variantEnd(r.slots[leftSlot], r.text(refSlot), r.text(altSlot), r.text(infoSlot))
		return err
	}
	return layout, s.refuseColumns("VCF")
}

// variantEnd returns the last base of a variant, counted from 1. REF spells out the bases,
// unless ALT is symbolic or absent: then END does, or SVLEN for all but an insertion.
func variantEnd(pos int64, ref, alt, info string) (int64, error) {
	if ref == "" {
		return 0, errors.New("REF is empty")
	}
	end := pos - 1 + int64(len(ref))
	if alt != "" && !strings.Contains(alt, "<") {
		return checkEnd(end)
	}
	if text, ok := pairValue(info, "END"); ok && !isMissing(text) {
		stated, err := parseCoordinate(text)
		if err != nil {
			return 0, fmt.Errorf("END %s %w", shown(text), err)
		}
		if _, elsewhere := pairValue(info, "CHR2"); elsewhere && strings.Contains(alt, "<TRA") || strings.Contains(alt, "<BND") {
			return checkEnd(end) // END is on the other chromosome
		}
		return checkEnd(max(end, stated))
	}
	if text, ok := pairValue(info, "SVLEN"); ok && !strings.HasPrefix(alt, "<INS") {
		text, _, _ = strings.Cut(text, ",")
		if length, err := parseCoordinate(strings.TrimPrefix(text, "-")); err == nil {
			end = max(end, pos+length)
		}
	}
	return checkEnd(end)
}

func checkEnd(end int64) (int64, error) {
	if end > array.MaxCoordinate {
		return 0, fmt.Errorf("the variant's end %w", errTooLarge)
	}
	return end, nil
}
