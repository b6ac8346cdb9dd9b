package regionfile

import (
	"errors"
	"slices"
	"strings"
)

// vcf reads sites. Of the genotype columns only the lengths of reference blocks count.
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
	layout.oneBased, layout.mayBeEmpty, layout.openEnded = true, true, true
	refSlot, altSlot, infoSlot := layout.slotOf("ref"), layout.slotOf("alt"), layout.slotOf("info")
	layout.derive = func(r row) (err error) {
		r.slots[rightSlot], err = variantEnd(r.slots[leftSlot], r.text(refSlot), r.text(altSlot), r.text(infoSlot))
		r.slots[leftSlot] = max(r.slots[leftSlot], 1) // POS 0 is the telomere, before the first base
		return err
	}
	layout.readFurther = func(r row, line string) error {
		if alt := r.text(altSlot); !strings.Contains(alt, "<*>") && !strings.Contains(alt, "<NON_REF>") {
			return nil
		}
		length, err := longestBlock(line)
		if err == nil {
			r.slots[rightSlot], err = checkEnd(max(r.slots[rightSlot], r.slots[leftSlot]+length))
		}
		return err
	}
	return layout, s.columns.refuse("VCF")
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
		stated, err := parseNamedCoordinate("END", text)
		if err != nil {
			return 0, err
		}
		isTranslocation := strings.Contains(alt, "<TRA") || strings.Contains(alt, "<CTX")
		if _, elsewhere := pairValue(info, "CHR2"); elsewhere && isTranslocation || strings.Contains(alt, "<BND") {
			return checkEnd(end) // END is on the other chromosome
		}
		return checkEnd(max(end, stated))
	}
	lengths, _ := pairValue(info, "SVLEN")
	return checkEnd(max(end, pos+longestAllele(alt, lengths)))
}

// longestAllele returns the most bases after POS that a symbolic allele covers, or -1. SVLEN has a
// length for each allele, though older files give one for all.
func longestAllele(alt, svlen string) int64 {
	longest, lengths := int64(-1), strings.Split(svlen, ",")
	for i, allele := range strings.Split(alt, ",") {
		if allele != "" && allele[0] != '<' || strings.HasPrefix(allele, "<INS") {
			continue
		}
		if length, err := parseCoordinate(strings.TrimPrefix(lengths[min(i, len(lengths)-1)], "-")); err == nil {
			longest = max(longest, length)
		}
	}
	return longest
}

// longestBlock returns the greatest LEN of a line's samples, or 0. Since VCF 4.5 it gives the
// length of a reference block, which END did before.
func longestBlock(line string) (longest int64, err error) {
	const formatColumn = 8
	fields := strings.Fields(line)
	if strings.Contains(line, "\t") {
		fields = strings.Split(line, "\t")
	}
	if len(fields) <= formatColumn {
		return 0, nil
	}
	key := slices.Index(strings.Split(Unquote(fields[formatColumn]), ":"), "LEN")
	if key < 0 {
		return 0, nil
	}
	for _, sample := range fields[formatColumn+1:] {
		values := strings.Split(Unquote(sample), ":")
		if key >= len(values) || isMissing(values[key]) {
			continue
		}
		length, err := parseNamedCoordinate("LEN", values[key])
		if err != nil {
			return 0, err
		}
		longest = max(longest, length)
	}
	return longest, nil
}
