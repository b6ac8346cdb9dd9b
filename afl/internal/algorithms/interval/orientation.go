package interval

import "arrayd/internal/genome/region"

// Orientation says which of a region's partners are upstream, and so at a negative distance. The others are downstream.
type Orientation uint8

// The orientations. Each but the first puts upstream partners before downstream ones at the same distance.
const (
	// Unsigned has the sides of ByOwnStrand, but no negative distance. Partners at one distance come by position.
	Unsigned Orientation = iota
	// ByPosition has upstream the partners at lower coordinates.
	ByPosition
	// ByOwnStrand is ByPosition, reversed for a region on the reverse strand.
	ByOwnStrand
	// ByPartnerStrand is ByPosition, reversed for a partner on the forward strand. So a distance is
	// negative where the region is upstream of its partner.
	ByPartnerStrand
)

// Sign negates those of the [Distances] of some pairs in which the partner is upstream.
func (o Orientation) Sign(distances []int64, a, b Regions, picks, rows []int32) {
	if o == Unsigned {
		return
	}
	for i, pick := range picks {
		row := rows[i]
		reversed := o == ByOwnStrand && a.Strands[pick] == region.Reverse || o == ByPartnerStrand && b.Strands[row] == region.Forward
		if lower := b.Rights[row] <= a.Lefts[pick]; lower != reversed {
			distances[i] = -distances[i]
		}
	}
}
