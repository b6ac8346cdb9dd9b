package format

import (
	"net/url"
	"strings"

	"arrayd/internal/loadstream"
)

var gff3 = &Format{
	name:        "gff3",
	endings:     []string{"gff3", "gff"},
	marks:       []string{"##gff-version"},
	coordinates: []int{3, 4},
	layout: func(s *shape) (*Layout, error) {
		layout := annotationLayout("GFF3", "phase", gffValue, "ID", "Name", "Parent")
		layout.endMark = "##FASTA"
		return layout, s.refuseColumns("GFF3")
	},
}

// gffValue returns the value of a key in attributes such as: ID=x;Name=a%2Cb
func gffValue(attributes, key string) string {
	value, _ := pairValue(attributes, key)
	if unescaped, err := url.PathUnescape(value); err == nil && loadstream.ValidText(unescaped) {
		return unescaped
	}
	return value // a bare % is common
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
