package interval

import "math"

// Fractions says how much two regions must share for their overlap to count. The zero value demands nothing.
type Fractions struct {
	// Own is the least share of the region that is searched for, and Partner that of the row that is found.
	Own, Partner float64
	// Either is content with one of the two.
	Either bool
}

// Any reports whether anything is demanded.
func (f Fractions) Any() bool { return f.Own > 0 || f.Partner > 0 }

// Swapped returns the same demand as the partner sees it.
func (f Fractions) Swapped() Fractions { return Fractions{f.Partner, f.Own, f.Either} }

// Admit reports whether so many shared bases are enough for two overlapping regions of the given lengths.
func (f Fractions) Admit(shared, own, partner int64) bool {
	if f.Either {
		return suffice(shared, own, f.Own) || suffice(shared, partner, f.Partner)
	}
	return suffice(shared, own, f.Own) && suffice(shared, partner, f.Partner)
}

// suffice reports whether some bases make up a fraction of a length. Any do of a length of 0.
func suffice(bases, length int64, fraction float64) bool {
	return length == 0 || float64(bases)/float64(length) >= fraction
}

// LeastBases returns the fewest bases that make up a fraction of a length, or 0 for a length of 0.
// What counts is their quotient as a double, which the rounded product may miss by a little.
func LeastBases(fraction float64, length int64) int64 {
	bases := min(int64(math.Ceil(fraction*float64(length))), length)
	for bases > 1 && suffice(bases-1, length, fraction) {
		bases--
	}
	for bases < length && !suffice(bases, length, fraction) {
		bases++
	}
	return bases
}
