package regionfile

import (
	"errors"

	"arrayd/internal/lazyregexp"
)

// intervalList is Picard's list of intervals, which starts with a SAM header. GATK's tables of
// counts and segments start so too, and then name their columns.
var intervalList = &Format{
	name:        "interval_list",
	endings:     []string{"interval_list"},
	preamble:    lazyregexp.New(`^"?@(HD|SQ|RG|PG|CO)\b`),
	origin:      OneBased,
	coordinates: bedCoordinates,
	layout: func(s *shape) (*Layout, error) {
		const samWidth = 11
		if s.header == nil && s.width >= samWidth {
			return nil, errors.New("the file is SAM, not a list of intervals; give --format sam")
		}
		return s.tableLayout("interval_list", chrColumn, startColumn, endColumn, strandColumn, nameColumn)
	},
}
