package interval

// This file counts overlaps for all of a sample at once, where a [Counter] counts them for each region of the set.
// The set must be under [AnyStrand].

// CountPairs returns how many pairs of one of some regions and one of the set's overlap, without forming them.
// The set needs [Options.Ends].
func (s *Set) CountPairs(regions Regions) (pairs int64) {
	x := s.partners[0]
	for i, left := range regions.Lefts {
		right := regions.Rights[i]
		started := x.starts.below(right)
		if left == right {
			started = x.pastPoints(started, left, right)
		}
		pairs += int64(started - x.ends.below(left+1))
	}
	return pairs
}

// FirstHits appends the rows that overlap any of some regions, each once, however many of those it overlaps.
// The regions must be sorted by left. They may come in several calls: passed is 0 for the first,
// and for each later one what the call before returned.
func (s *Set) FirstHits(dst []int32, regions Regions, passed int) (_ []int32, nowPassed int) {
	// The first passed rows start before the end of some earlier region, which starts no later than this one.
	// So any of them that ends after this region's start has overlapped the earlier region already.
	x := s.partners[0]
	for i, left := range regions.Lefts {
		started := x.starts.below(regions.Rights[i])
		for row := started - 1; row >= passed && x.reach[row+1] > left; row-- {
			if x.rights[row] > left {
				dst = append(dst, int32(row))
			} else {
				row = int(x.outer[row]) + 1 // None in between ends later.
			}
		}
		passed = max(passed, started)
	}
	return dst, passed
}
