package export

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/connect"
)

// The coordinates of a region, in the order in which sortedRegions appends them to a row.
const (
	chrColumn = iota
	leftColumn
	rightColumn
	strandColumn
	sidColumn
	xColumn
	coordinateCount
)

var coordinateNames = [coordinateCount]string{"chr", "left", "right", "strand", "sid", "x"}

// region is one row of sortedRegions, lent.
type region struct{ attributes, coordinates connect.Row }

// sortedRegions lends each region to visit, ordered by the given coordinates. Chromosomes
// sort by their bytes. The coordinates may be dimensions or attributes of the result, and
// all but chr, left and right may be absent.
func (j *job) sortedRegions(ctx context.Context, order []int, visit func(region) error) error {
	standIns := [coordinateCount]string{strandColumn: "'.'", sidColumn: "1", xColumn: "0"}
	applied, keys := []string{j.query}, []string{}
	for i, name := range coordinateNames {
		expression := name
		switch {
		case connect.Find(j.columns, name) < 0 && standIns[i] == "":
			return fmt.Errorf("%s needs regions, with chr, left and right, and the result has no %s", j.Format.Name, name)
		case connect.Find(j.columns, name) < 0:
			expression = standIns[i]
		case i == chrColumn || i == strandColumn:
			expression = "string(" + name + ")"
		}
		applied = append(applied, "export_"+name, expression)
	}
	for _, i := range order {
		keys = append(keys, "export_"+coordinateNames[i])
	}
	query := fmt.Sprintf("sort(apply(%s), %s)", strings.Join(applied, ", "), strings.Join(keys, ", "))
	return j.each(ctx, query, func(row connect.Row) error {
		end := len(row) - coordinateCount
		return visit(region{attributes: row[end-len(j.schema.Attrs) : end], coordinates: row[end:]})
	})
}

// layout is a region's line: chr, left, right, then these fields, with tabs between.
type layout []field

type field struct {
	name string
	kind array.Type
	// attribute is the field's place among the result's attributes, absent or theStrand.
	attribute int
	// missing stands for a null, an absent attribute or an unknown strand.
	missing string
}

const (
	absent    = -1
	theStrand = -2
)

// field returns the field for an attribute, which the result need not have.
func (j *job) field(name, missing string) field {
	f := field{name: name, attribute: j.attribute(name), missing: missing}
	if f.attribute != absent {
		f.kind = j.schema.Attrs[f.attribute].Type
	}
	return f
}

// withTheRest appends the attributes that l lacks, so that nothing is lost.
func (j *job) withTheRest(l layout, missing string) layout {
	for i, a := range j.schema.Attrs {
		if !slices.Contains(coordinateNames[:], a.Name) && !slices.ContainsFunc(l, func(f field) bool { return f.attribute == i }) {
			l = append(l, field{name: a.Name, kind: a.Type, attribute: i, missing: missing})
		}
	}
	return l
}

func (l layout) appendLine(line []byte, r region) ([]byte, error) {
	for i, text := range r.coordinates[:strandColumn] {
		if len(text) == 0 || breaksLine(text) {
			return nil, fmt.Errorf("a region's %s is %q, which a line of regions cannot hold", coordinateNames[i], text)
		}
		line = append(append(line, text...), '\t')
	}
	for _, f := range l {
		var text []byte
		if f.attribute >= 0 {
			text = r.attributes[f.attribute]
		} else if f.attribute == theStrand && string(r.coordinates[strandColumn]) != "." {
			text = r.coordinates[strandColumn]
		}
		if breaksLine(text) {
			return nil, fmt.Errorf("the %s %q holds a tab or a line break, which a line of regions cannot: export as csv", f.name, text)
		}
		if len(text) == 0 {
			line = append(line, f.missing...)
		}
		line = append(append(line, text...), '\t')
	}
	line[len(line)-1] = '\n'
	return line, nil
}

func breaksLine(text []byte) bool { return bytes.ContainsAny(text, "\t\r\n") }

// header returns the line that names a layout's columns, if one is wanted.
func (j *job) header(l layout) string {
	if !j.Header {
		return ""
	}
	line := "#chrom\tstart\tend"
	for _, f := range l {
		line += "\t" + toOneField.Replace(f.name)
	}
	return line + "\n"
}

// writeRegions writes the regions of all samples as one file.
func (j *job) writeRegions(ctx context.Context, out io.Writer) error {
	l, err := j.Format.layout(j)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(out, j.header(l)); err != nil {
		return err
	}
	var line []byte
	order := []int{chrColumn, leftColumn, rightColumn, strandColumn, sidColumn, xColumn}
	return j.sortedRegions(ctx, order, func(r region) (err error) {
		if line, err = l.appendLine(line[:0], r); err == nil {
			_, err = out.Write(line)
		}
		return err
	})
}
