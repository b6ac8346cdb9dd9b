package regionfile

import (
	"bytes"
	"errors"
	"regexp"
	"strings"

	"arrayd/internal/lazyregexp"
)

var gtf = &Format{
	name:        "gtf",
	endings:     []string{"gtf"},
	marks:       []string{"##gtf-version", "##gff-version 2", "##format: gtf"},
	coordinates: []int{3, 4},
	layout: func(s *shape) (*Layout, error) {
		layout := annotationLayout("GTF", "frame", gtfValue, "gene_id", "transcript_id", "gene_name")
		takeKeys, attributesSlot := layout.derive, layout.slotOf("attributes")
		layout.derive = func(r row) error {
			if endsInsideQuotes(textAt(r.rows.texts, r.slots[attributesSlot])) {
				return errors.New("the last attribute has no closing quote; is the file cut short?")
			}
			return takeKeys(r)
		}
		if s.attributesMatch(gff3Attribute()) {
			layout.doubt("read as GTF, but its attributes are GFF3's, so gene_id, transcript_id and gene_name are null; --format gff3 gives ID, Name and Parent")
		}
		return layout, s.columns.refuse("GTF")
	},
}

// How the attributes of each format start.
var (
	gtfAttribute  = lazyregexp.New(`^\w+ +("|[^=;]+;)`)
	gff3Attribute = lazyregexp.New(`^\w+=`)
)

// attributesMatch reports whether the first row that has attributes has them in a style.
func (s *shape) attributesMatch(style *regexp.Regexp) bool {
	const attributes = 8
	for _, fields := range s.firstRows() {
		if len(fields) > attributes && strings.ContainsAny(fields[attributes], " =") {
			return style.MatchString(fields[attributes])
		}
	}
	return false
}

// annotationLayout is what GTF and GFF3 share. The ninth column is kept whole, and the given
// keys are also taken from it as features of their own.
func annotationLayout(format, eighth string, valueOf func(attributes, key string) string, keys ...string) *Layout {
	layout := newLayout([]column{
		chrColumn, textColumn("source"), textColumn("feature"), startColumn, endColumn,
		scoreColumn, strandColumn, integerColumn(eighth), textColumn("attributes"),
	}).fixed(format)
	layout.oneBased, layout.unknownStrand = true, true
	attributesSlot := layout.slotOf("attributes")
	for _, key := range keys {
		layout.addFeature(textColumn(key))
	}
	layout.derive = func(r row) error {
		attributes := r.text(attributesSlot)
		for i, key := range keys {
			if value := valueOf(attributes, key); value != "" {
				r.setText(attributesSlot+1+i, value)
			}
		}
		return nil
	}
	return layout
}

// gtfValue returns the first value of a key in attributes such as: gene_id "X"; level 2;
func gtfValue(attributes, key string) string {
	for attributes != "" {
		var name, value string
		if name, value, attributes, _ = cutGTFAttribute(attributes); name == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// endsInsideQuotes reports whether the last of some attributes opens a quote and does not close it.
func endsInsideQuotes(attributes []byte) (isOpen bool) {
	if bytes.Count(attributes, []byte{'"'})%2 == 0 {
		return false
	}
	// A quote within a value opens nothing.
	for rest := string(attributes); rest != ""; {
		_, _, rest, isOpen = cutGTFAttribute(rest)
	}
	return isOpen
}

// cutGTFAttribute splits off the first of some attributes. It is open if its value lacks the closing quote.
func cutGTFAttribute(attributes string) (name, value, rest string, isOpen bool) {
	name, rest, _ = strings.Cut(strings.TrimLeft(attributes, "; "), " ")
	rest, isQuoted := strings.CutPrefix(strings.TrimLeft(rest, " "), `"`)
	end := ";"
	if isQuoted {
		end = `"`
	}
	value, rest, hasEnd := strings.Cut(rest, end)
	return name, value, rest, isQuoted && !hasEnd
}
