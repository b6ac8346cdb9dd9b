package regionfile

import (
	"slices"

	"arrayd/internal/lazyregexp"
)

// ucsc is a table of the UCSC Genome Browser, as its Table Browser writes it, with a header.
var ucsc = &Format{
	name:        "ucsc",
	fits:        func(s *shape) bool { return s.headerHas("chromstart", "chromend") },
	origin:      ZeroBased,
	coordinates: bedCoordinates,
	layout:      func(s *shape) (*Layout, error) { return s.tableLayout("the Table Browser") },
}

// ucscPlaces has the names of the chromosome, start and end in the tables of BED, of genes, of
// repeats, and of alignments and chains.
var ucscPlaces = [][3]string{
	{"chrom", "chromStart", "chromEnd"},
	{"chrom", "txStart", "txEnd"},
	{"genoName", "genoStart", "genoEnd"},
	{"tName", "tStart", "tEnd"},
}

// ucscQualifier is what stands before a name when tables are joined, as in hg38.knownGene.chrom.
var ucscQualifier = lazyregexp.New(`^#?(\w+\.\w+\.)?`)

// withUCSCNames returns the header of any UCSC table with BED's names for the columns that place a
// region, and any other header as it is.
func withUCSCNames(names []string) []string {
	if indexOfPlace(names, startColumn) >= 0 {
		return names
	}
	bare := make([]string, len(names))
	for i, name := range names {
		bare[i] = ucscQualifier().ReplaceAllString(name, "")
	}
	indexOf := func(want string) int {
		return slices.IndexFunc(bare, func(name string) bool { return plain(name) == plain(want) })
	}
	for _, places := range ucscPlaces {
		chr, start, end := indexOf(places[0]), indexOf(places[1]), indexOf(places[2])
		if min(chr, start, end) >= 0 {
			bare[chr], bare[start], bare[end] = "chrom", "chromStart", "chromEnd"
			return bare
		}
	}
	return names
}
