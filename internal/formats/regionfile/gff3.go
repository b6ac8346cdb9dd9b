package regionfile

import (
	"bytes"
	"net/url"
	"strings"

	"arrayd/internal/formats/loadstream"
)

var gff3 = &Format{
	name:        "gff3",
	endings:     []string{"gff3", "gff"},
	marks:       []string{"##gff-version"},
	coordinates: []int{3, 4},
	layout:      gff3Layout,
}

func gff3Layout(s *shape) (*Layout, error) {
	layout := annotationLayout("GFF3", "phase", gffValue, "ID", "Name", "Parent")
	layout.endMarks = []string{"##FASTA", ">"}
	// The fast path takes only the chromosomes that it knows, and those have no escapes.
	layout.respell = func(fields []string) ([]string, error) {
		fields[0] = unescape(fields[0])
		return fields, nil
	}
	takeKeys, escapable := layout.derive, []int{layout.slotOf("source"), layout.slotOf("feature")}
	layout.derive = func(r row) error {
		for _, slot := range escapable {
			if bytes.IndexByte(textAt(r.rows.texts, r.slots[slot]), '%') >= 0 {
				r.setText(slot, unescape(r.text(slot)))
			}
		}
		return takeKeys(r)
	}
	if s.attributesMatch(gtfAttribute()) {
		layout.doubt("read as GFF3, but its attributes are GTF's, so ID, Name and Parent are null; --format gtf gives gene_id, transcript_id and gene_name")
	}
	return layout, s.columns.refuse("GFF3")
}

// gffValue returns the value of a key in attributes such as: ID=x;Name=a%2Cb
func gffValue(attributes, key string) string {
	value, _ := pairValue(attributes, key)
	return unescape(value)
}

func unescape(text string) string {
	if unescaped, err := url.PathUnescape(text); err == nil && loadstream.ValidText(unescaped) {
		return unescaped
	}
	return text // a bare % is common
}

// pairValue finds a key in a list of key=value, separated by semicolons.
func pairValue(pairs, key string) (string, bool) {
	for pair := range strings.SplitSeq(pairs, ";") {
		if name, value, _ := strings.Cut(strings.TrimSpace(pair), "="); name == key {
			return value, true
		}
	}
	return "", false
}
