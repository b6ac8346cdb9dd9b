package kernel

// SumPacked returns the sum and the number of those packed values, from from to to-1, that without
// their base lie from low to high. It unpacks, compares and adds in one pass, and stores nothing.
func SumPacked(src []byte, from, to, width int, low, high uint64) (sum uint64, count int) {
	if high = min(high, maskOf(width)); low > high {
		return 0, 0
	}
	for from < to {
		rest := src[from/group*width:]
		if from%group == 0 && width <= widestSelected {
			// So many values cannot overflow the lanes of 32 bits.
			most := min(to-from, group<<min(32-width, 20))
			n, sumAll := widelyLoadable(most, wideGroup, width, len(rest)), sumWideGroups
			if n == 0 {
				n, sumAll = loadable(most, width, len(rest)), sumGroups
			}
			if n > 0 {
				s, c := sumAll(rest, n, width, low, high)
				sum, count, from = sum+s, count+c, from+n
				continue
			}
		}
		value := uint64(Field(src, from, width))
		inside := bit(value-low <= high-low)
		sum, count, from = sum+value*uint64(inside), count+int(inside), from+1
	}
	return sum, count
}

func sumGroups(src []byte, n, width int, low, high uint64) (sum uint64, count int) {
	var sums, counts [group]uint32
	l := &layouts[width]
	if high-low == maskOf(width) {
		sumPackedAVX2(&sums, src, n, width, &l.shuffle32, &l.shifts32, maskOf(width))
		counts[0] = uint32(n)
	} else {
		sumPackedBetweenAVX2(&sums, &counts, src, n, width, &l.shuffle32, &l.shifts32, maskOf(width), low, high-low)
	}
	for lane := range group {
		sum, count = sum+uint64(sums[lane]), count+int(counts[lane])
	}
	return sum + low*uint64(count), count
}

func sumWideGroups(src []byte, n, width int, low, high uint64) (sum uint64, count int) {
	var sums [wideGroup]uint32
	l, count := &layouts[width], n
	if high-low == maskOf(width) {
		sumPackedAVX512(&sums, src, n, width, &l.permutation32, &l.wideShifts32, maskOf(width))
	} else {
		count = sumPackedBetweenAVX512(&sums, src, n, width, &l.permutation32, &l.wideShifts32, maskOf(width), low, high-low)
	}
	for _, lane := range sums {
		sum += uint64(lane)
	}
	return sum + low*uint64(count), count
}

// SumsPackedQuickly reports whether [SumPacked] beats unpacking values of a width and then adding them.
func SumsPackedQuickly(width int) bool { return width <= widestSelected }
