package regionsink

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/genome/region"
)

// field is one of the texts on a region's line, which have tabs between them.
type field struct {
	name string
	kind array.Type
	// column is the field's place in a batch of regions, or absent.
	column int
	// missing stands for a null, an empty text, an absent feature or an unknown strand.
	missing string
	// isExtra marks a field that is not one of the format's own.
	isExtra bool
}

const absent = -1

// placeFields start the lines of most formats. A region must have them all.
var placeFields = []field{{name: "chr", column: region.Chr}, {name: "left", column: region.Left}, {name: "right", column: region.Right}}

func strandField(missing string) field {
	return field{name: "strand", kind: array.Char, column: region.Strand, missing: missing}
}

// field returns the field for a feature, which the regions need not have.
func (l *Layout) field(name, missing string) field {
	i := l.featureIndex(name)
	if i < 0 {
		return field{name: name, column: absent, missing: missing}
	}
	return field{name: name, kind: l.features[i].Type, column: region.Rank + i, missing: missing}
}

// otherFields returns a field for each feature that is not among those used, so that nothing is lost.
func (l *Layout) otherFields(used []field) (others []field) {
	for i, feature := range l.features {
		if !slices.ContainsFunc(used, func(f field) bool { return f.column == region.Rank+i }) {
			others = append(others, field{name: feature.Name, kind: feature.Type, column: region.Rank + i, missing: ".", isExtra: true})
		}
	}
	return others
}

// appendFields is the [Layout.appendLine] of a format whose lines are chr, left, right and the layout's fields.
func (l *Layout) appendFields(line []byte, regions *chunk.Batch, i int) ([]byte, error) {
	line, err := appendEach(line, placeFields, regions, i)
	if err == nil {
		line, err = appendEach(line, l.fields, regions, i)
	}
	if err != nil {
		return nil, err
	}
	line[len(line)-1] = '\n'
	return line, nil
}

// appendEach appends some fields of region i, with a tab after each.
func appendEach(line []byte, fields []field, regions *chunk.Batch, i int) ([]byte, error) {
	for k := range fields {
		f, start := &fields[k], len(line)
		if f.column != absent && !regions.Cols[f.column].IsNull(i) {
			switch v := &regions.Cols[f.column]; v.Type {
			case array.Int64:
				line = append(pgtext.AppendInt(line, v.Int(i)), '\t')
				continue
			case array.Double:
				line = append(pgtext.AppendDouble(line, v.Float(i)), '\t')
				continue
			default:
				line = pgtext.Append(line, v, i)
			}
		}
		switch text := line[start:]; {
		case f.missing == "" && (len(text) == 0 || breaksLine(text)):
			return nil, fmt.Errorf("a region's %s is %q, which a line of regions cannot hold", f.name, text)
		case breaksLine(text):
			return nil, errBreaksLine(f.name, string(text))
		case len(text) == 0 || f.column == region.Strand && string(text) == ".":
			line = append(line[:start], f.missing...)
		}
		line = append(line, '\t')
	}
	return line, nil
}

// text returns a field of region i, or "" if it has none.
func (f field) text(regions *chunk.Batch, i int) string {
	if f.column == absent {
		return ""
	}
	return formats.TextOf(&regions.Cols[f.column], i)
}

func breaksLine(text []byte) bool {
	return bytes.ContainsFunc(text, func(r rune) bool { return r == '\t' || r == '\r' || r == '\n' })
}

func errBreaksLine(name, text string) error {
	return fmt.Errorf("the %s %q holds a tab or a line break, which a line of regions cannot: export as csv", name, text)
}

var toOneField = strings.NewReplacer("\t", " ", "\r", " ", "\n", " ")

// fieldNames returns the comment that names the columns of BED or its kin.
func (l *Layout) fieldNames() string {
	line := "#chrom\tstart\tend"
	for _, f := range l.fields {
		line += "\t" + toOneField.Replace(f.name)
	}
	return line + "\n"
}
