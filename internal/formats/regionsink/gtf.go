package regionsink

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"arrayd/chunk"
	"arrayd/internal/formats"
)

var gtf = &Format{Name: "gtf", Endings: []string{".gtf"}, arrange: arrangeGTF}

// gtfLines makes the lines of GTF. The ninth column starts from the feature "attributes", in which a
// load keeps that of GTF or GFF3. Every feature without a column of its own is then set there.
type gtfLines struct {
	*Layout
	// before and after are the columns on either side of the first and last base.
	before, after []field
	attributes    field
	genes, others []field
	// keys has the name of each of the others, as a key of GTF.
	keys []string
}

func arrangeGTF(l *Layout) error {
	frame := l.field("frame", ".")
	if frame.column == absent {
		frame = l.field("phase", ".")
	}
	g := &gtfLines{
		Layout: l, attributes: l.field("attributes", "."), genes: l.geneFields(),
		before: []field{placeFields[0], l.field("source", "arrayd"), l.field("feature", "exon")},
		after:  []field{l.field("score", "."), strandField("."), frame},
	}
	g.others = l.otherFields(slices.Concat(g.before, g.after, []field{g.attributes}))
	for _, f := range g.others {
		g.keys = append(g.keys, f.name)
	}
	g.keys = formats.Names(g.keys)
	l.appendLine = g.appendRegion
	l.doubtNearestGenes()
	return l.doubtBlocks()
}

func (g *gtfLines) appendRegion(line []byte, regions *chunk.Batch, i int) ([]byte, error) {
	b, err := g.basesOf(regions, i)
	if err != nil {
		return nil, err
	}
	if line, err = appendEach(line, g.before, regions, i); err != nil {
		return nil, err
	}
	if line, err = appendEach(b.appendTo(line), g.after, regions, i); err != nil {
		return nil, err
	}
	for _, a := range g.attributesOf(regions, i, b) {
		if line, err = a.appendTo(line); err != nil {
			return nil, err
		}
	}
	line[len(line)-1] = '\n'
	return line, nil
}

// gtfAttribute is one item of the ninth column.
type gtfAttribute struct {
	key, value string
	// isBare marks a value that came without quotes, as in: level 2;
	isBare bool
}

// attributesOf returns the items of region i, which always include gene_id.
func (g *gtfLines) attributesOf(regions *chunk.Batch, i int, b bases) []gtfAttribute {
	list := parseAttributes(g.attributes.text(regions, i))
	find := func(key string) int { return slices.IndexFunc(list, func(a gtfAttribute) bool { return a.key == key }) }
	for k, f := range g.others {
		a := gtfAttribute{key: g.keys[k], value: f.text(regions, i)}
		switch at := find(a.key); {
		case a.value == "":
		case at < 0:
			list = append(list, a)
		case strings.TrimSpace(list[at].value) != a.value:
			list[at] = a
		}
	}
	if find("gene_id") >= 0 {
		return list
	}
	gene := geneOf(g.genes, regions, i, b)
	if find("transcript_id") < 0 {
		list = slices.Insert(list, 0, gtfAttribute{key: "transcript_id", value: gene})
	}
	return slices.Insert(list, 0, gtfAttribute{key: "gene_id", value: gene})
}

// parseAttributes reads the ninth column of GTF (gene_id "X"; level 2;) or of GFF3 (ID=X;Name=Y).
func parseAttributes(text string) (list []gtfAttribute) {
	for {
		text = strings.TrimLeft(text, "; ")
		if text == "" {
			return list
		}
		end := strings.IndexAny(text+";", " =;")
		a, rest := gtfAttribute{key: text[:end]}, strings.TrimLeft(text[end:], " ")
		if encoded, isGFF3 := strings.CutPrefix(rest, "="); isGFF3 {
			encoded, text, _ = strings.Cut(encoded, ";")
			decoded, _ := url.PathUnescape(encoded) // a stray % stands for itself
			a.value = cmp.Or(decoded, encoded)
		} else if quoted, isQuoted := strings.CutPrefix(rest, `"`); isQuoted {
			a.value, text, _ = strings.Cut(quoted, `"`)
		} else {
			a.value, text, _ = strings.Cut(rest, ";")
			a.isBare = a.value != ""
		}
		list = append(list, a)
	}
}

// appendTo appends the item, and a space.
func (a gtfAttribute) appendTo(line []byte) ([]byte, error) {
	if strings.ContainsAny(a.key+a.value, "\"\t\r\n") {
		return nil, fmt.Errorf("the %s %q holds a quote, a tab or a line break, which GTF cannot: export as csv", a.key, a.value)
	}
	line = append(append(line, a.key...), ' ')
	if a.isBare {
		return append(append(line, a.value...), "; "...), nil
	}
	return append(append(append(line, '"'), a.value...), `"; `...), nil
}
