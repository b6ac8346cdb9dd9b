package regionfile

import (
	"slices"

	"arrayd/internal/lazyregexp"
)

// fragments is the fragments.tsv of 10x Genomics: BED5 or BED6, with a cell's barcode as the name
// and the number of read pairs as the score.
var fragments = &Format{name: "fragments", coordinates: bedCoordinates, layout: bedLayout}

var barcode = lazyregexp.New(`[ACGTN]{4,}-[0-9]+|[ACGTN]{8,}`)

// StartsWithFragment reports whether the first row of some whole lines is a 10x fragment. Such a
// file is named as a table is, but has no header.
func StartsWithFragment(text []byte) bool {
	fields := withoutPadding(splitAlone(firstDataLine(text)))
	isNarrow := len(fields) == 5 || len(fields) == 6 && slices.Contains([]string{"+", "-", "."}, fields[5])
	return isNarrow && numbersAt(fields, 1, 2, 4) != nil && barcode().MatchString(fields[3])
}
