package regionfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"arrayd/internal/formats/bbi"
	"arrayd/internal/formats/textfile"
)

// placeColumns counts the columns that an entry of bigBed has as numbers: its chromosome, start and end.
const placeColumns = 3

// bigBedLayout gives the standard columns BED's names, whatever the autoSql calls them, so that the
// file loads together with the BED or narrowPeak that it was made from.
func bigBedLayout(table bbi.Table) (*Layout, error) {
	if err := checkWidth(len(table.Columns)); err != nil {
		return nil, err
	}
	columns := slices.Clone(bed12[:min(table.Standard, len(bed12))])
	for _, declared := range table.Columns[len(columns):] {
		columns = append(columns, furtherBigBedColumn(declared, columns))
	}
	layout, err := newBEDLayout(columns)
	if err != nil {
		return nil, err
	}
	return layout.fixed("the header"), nil
}

func furtherBigBedColumn(declared bbi.Column, before []column) column {
	c := column{name: cmp.Or(strings.ToValidUTF8(declared.Name, "\ufffd"), fmt.Sprint("column", len(before)+1)), role: roleOf(declared.Type())}
	standard := slices.IndexFunc(standardFeatures, func(known column) bool { return known.name == c.name && known.isFeature() })
	switch {
	case c.name == strandColumn.name && declared.Declared == "char[1]" && !slices.Contains(before, strandColumn):
		return strandColumn
	case c.name == "reserved": // it is declared as a number, and holds a colour such as 255,0,0
		return textColumn("itemRgb")
	case standard >= 0 && c.role != textRole && (standardFeatures[standard].role != integerRole || c.role == integerRole):
		return standardFeatures[standard]
	}
	return c
}

func (r *bbiReader) decodeEntries(b *builder, decoder *bbi.Decoder, block bbi.Block, place int) (bool, error) {
	entries, err := decoder.Entries(r.file, block)
	for i, entry := range entries {
		if cause := b.takeEntry(entry); cause != nil {
			cause = fmt.Errorf("%s:%d-%d: %w", shown(entry.Chromosome.Name), entry.Start, entry.End, cause)
			if !b.bad(place+i, r.inFile(&bbi.Error{Offset: block.Offset, Cause: cause})) {
				return false, nil
			}
		}
	}
	return true, err
}

func (b *builder) takeEntry(entry bbi.Entry) error {
	added, err := b.place(entry.Chromosome.Name, int64(entry.Start), int64(entry.End))
	if err := cmp.Or(err, textfile.Check(entry.Rest)); err != nil {
		return err
	}
	columns, rest, more := b.layout.columns, entry.Rest, true
	for i := placeColumns; i < len(columns); i++ {
		if !more {
			return b.layout.widthError(i)
		}
		var field string
		field, rest, more = strings.Cut(rest, "\t")
		if err := b.takeField(added, &columns[i], field); err != nil {
			return err
		}
	}
	if rest = strings.TrimRight(rest, "\t"); rest != "" {
		return b.layout.widthError(len(columns) + 1 + strings.Count(rest, "\t"))
	}
	b.rows.keep()
	return nil
}
