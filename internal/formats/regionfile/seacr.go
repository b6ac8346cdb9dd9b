package regionfile

import (
	"arrayd/internal/lazyregexp"
)

// seacr is SEACR's peaks, which are named .bed.
var seacr = &Format{
	name: "seacr",
	fits: func(s *shape) bool {
		return s.header == nil && s.width == len(seacrColumns) && locus().MatchString(s.first[5])
	},
	coordinates: bedCoordinates,
	layout:      func(s *shape) (*Layout, error) { return bedFamilyLayout(s, "SEACR", seacrColumns) },
}

var (
	seacrColumns = []column{chrColumn, startColumn, endColumn, realColumn("total_signal"), realColumn("max_signal"), textColumn("max_signal_region")}
	locus        = lazyregexp.New(`^\S+:[0-9]+-[0-9]+$`)
)
