package format

import "slices"

var broadPeak = &Format{
	name:        "broadPeak",
	endings:     []string{"broadpeak"},
	marks:       []string{"type=broadpeak"},
	coordinates: bedCoordinates,
	layout: func(s *shape) (*Layout, error) {
		return bedFamilyLayout(s, "broadPeak", slices.Concat(bed6, peakStatistics))
	},
}
