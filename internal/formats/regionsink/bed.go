package regionsink

import (
	"fmt"
	"slices"
)

var (
	// blockColumns are BED's columns 7 to 12.
	blockColumns = []string{"thickStart", "thickEnd", "itemRgb", "blockCount", "blockSizes", "blockStarts"}
	// signalColumns follow the BED columns of every peak format.
	signalColumns = []string{"signalValue", "pValue", "qValue"}
)

// BED is BED6, then as many of the columns of BED12 as the regions have, then their other features.
var BED = &Format{Name: "bed", Endings: []string{".bed"}, IsBED: true, arrange: func(l *Layout) error {
	l.fields = l.bed6Fields()
	for _, name := range blockColumns {
		if l.featureIndex(name) < 0 {
			break
		}
		l.fields = append(l.fields, l.field(name, "."))
	}
	l.fields = append(l.fields, l.otherFields(l.fields)...)
	return nil
}}

var (
	bed3 = &Format{Name: "bed3", Endings: []string{".bed3"}, IsBED: true, IsBrief: true, arrange: func(*Layout) error { return nil }}
	bed6 = &Format{Name: "bed6", Endings: []string{".bed6"}, IsBED: true, IsBrief: true, arrange: func(l *Layout) error {
		l.fields = l.bed6Fields()
		return nil
	}}
	bed12      = extendedBED("bed12", blockColumns)
	broadPeak  = extendedBED("broadPeak", signalColumns)
	narrowPeak = extendedBED("narrowPeak", signalColumns, []string{"peak"})
	gappedPeak = extendedBED("gappedPeak", blockColumns, signalColumns)
)

func (l *Layout) bed6Fields() []field {
	return []field{l.field("name", "."), l.field("score", "."), strandField(".")}
}

// extendedBED returns a format of BED's six columns and some groups of others.
func extendedBED(format string, groups ...[]string) *Format {
	return &Format{Name: format, Endings: []string{"." + format}, IsBED: true, arrange: func(l *Layout) error {
		l.fields = l.bed6Fields()
		for _, name := range slices.Concat(groups...) {
			switch {
			case name == "pValue" || name == "qValue" || name == "peak":
				l.fields = append(l.fields, l.field(name, "-1"))
			case l.featureIndex(name) < 0:
				return fmt.Errorf("%s needs the attribute %s: add it with apply, or export as bed", format, name)
			default:
				l.fields = append(l.fields, l.field(name, "."))
			}
		}
		l.fields = append(l.fields, l.otherFields(l.fields)...)
		return nil
	}}
}
