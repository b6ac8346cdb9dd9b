package format

import "slices"

var gappedPeak = &Format{
	name:        "gappedPeak",
	endings:     []string{"gappedpeak"},
	marks:       []string{"type=gappedpeak"},
	coordinates: bedCoordinates,
	layout: func(s *shape) (*Layout, error) {
		return bedFamilyLayout(s, "gappedPeak", slices.Concat(bed12, peakStatistics))
	},
}
