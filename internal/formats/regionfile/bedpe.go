package regionfile

import (
	"errors"
	"slices"
	"strings"

	"arrayd/internal/lazyregexp"
)

// bedpe is bedtools' format for pairs of regions. A pair is stored by its first end, and has the
// second as features.
var bedpe = &Format{
	name:        "bedpe",
	endings:     []string{"bedpe"},
	endingStays: true,
	fits: func(s *shape) bool {
		return namesPair(s.header) || s.header == nil && s.width >= pairWidth && isPairRow(s.first)
	},
	coordinates: bedCoordinates,
	layout:      bedpeLayout,
}

// pairWidth counts the columns that place the two ends.
const pairWidth = 6

var bedpeColumns = []column{
	chrColumn, startColumn, endColumn,
	textColumn("chr2"), {name: "left2", role: integerRole, optional: true}, {name: "right2", role: integerRole, optional: true},
	nameColumn, {name: "score"}, strandColumn, textColumn("strand2"), // the score may be any text
}

var pairHeader = lazyregexp.New(`^(chr|chrom|chromosome|seqnames)[1a] \S+ \S+ (chr|chrom|chromosome|seqnames)[2b] `)

// namesPair reports whether a header starts with the chromosomes and coordinates of two ends.
func namesPair(names []string) bool {
	if len(names) < pairWidth || !isName(names[1]) {
		return false
	}
	var text string
	for _, name := range names[:pairWidth] {
		text += plain(name) + " "
	}
	return pairHeader().MatchString(text)
}

// isPairRow wants a name for the second chromosome, since a number there may be a count.
func isPairRow(fields []string) bool {
	first, second := fields[0], fields[3]
	isChromosome := second == "." || isName(second) && (second == first || strings.HasPrefix(second, "chr"))
	n := numbersAt(fields, 4, 5)
	return isChromosome && n != nil && n[0] <= n[1] && (second != "." || n[0] == -1)
}

func bedpeLayout(s *shape) (*Layout, error) {
	if s.first != nil && s.width < pairWidth { // MACS calls it BEDPE when each row spans a whole pair
		return bedLayout(s)
	}
	layout, err := withBEDHint(newBEDLayout(s.extend(pairColumns(s))))
	if err != nil {
		return nil, err
	}
	layout.respell = func(fields []string) ([]string, error) {
		if fields[0] == "." {
			return nil, errors.New("the pair's first end is unknown, and a pair is stored by that end; --skip-bad leaves such pairs out")
		}
		return fields, nil
	}
	chr2, left2 := layout.slotOf("chr2"), layout.slotOf("left2")
	layout.derive = func(r row) error {
		if r.rows.rename != nil && r.slots[chr2] != nullInt {
			r.setText(chr2, r.rows.rename(r.text(chr2)))
		}
		if layout.oneBased && r.slots[left2] > 0 {
			r.slots[left2]--
		}
		return nil
	}
	if s.origin == Unstated && s.headerHas("seqnames1") {
		layout.doubt("the header is R's, which counts from 1, and the pairs are read from 0, as BEDPE is; give --zero-based or --one-based")
	}
	return layout, nil
}

// pairColumns returns the standard columns that a file has. After the two ends, a header's names win.
func pairColumns(s *shape) []column {
	columns := slices.Clone(bedpeColumns[:min(max(s.width-len(s.columns.list), pairWidth), len(bedpeColumns))])
	if s.columns.list != nil {
		return columns
	}
	for i := pairWidth; i < len(s.header); i++ {
		if i == len(columns) {
			columns = append(columns, column{name: s.nameOf(i)})
		}
		switch name := s.header[i]; {
		case plain(name) == "strand1":
			columns[i] = strandColumn
		case !s.isUnnamed(i):
			columns[i] = column{name: name}
		}
	}
	return columns
}
