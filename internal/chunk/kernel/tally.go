package kernel

// A tally counts what happened at one place. It has 32 bits, so that many fit the processor's cache.
// The kernels here drain tallies: they read each one once and leave a zero, ready for the next count.

// DrainNonZero lists the tallies that are not zero. It sets places to first+i for each, and amounts to
// tallies[i], and returns how many there are. It may write over as many as len(tallies) elements of both.
func DrainNonZero(places, amounts []int64, tallies []int32, first int64) int {
	places, amounts = places[:len(tallies)], amounts[:len(tallies)]
	found, n := 0, vectorised(len(tallies), group)
	if n > 0 {
		found = drainNonZeroAVX2(places, amounts, tallies[:n], first)
	}
	for i := n; i < len(tallies); i++ {
		places[found], amounts[found] = first+int64(i), int64(tallies[i])
		found += int(bit(tallies[i] != 0))
		tallies[i] = 0
	}
	return found
}

// DrainSums sets dst[i] to the sum of the tallies up to and including the i-th.
func DrainSums(dst, tallies []uint32) {
	tallies = tallies[:len(dst)]
	var sum uint32
	n := vectorised(len(dst), group)
	if n > 0 {
		drainSumsAVX2(dst[:n], tallies)
		sum = dst[n-1]
	}
	for i := n; i < len(dst); i++ {
		sum += tallies[i]
		tallies[i] = 0
		dst[i] = sum
	}
}

// DrainDifferences sets dst[i] to values[indexes[i]], less the sum of the tallies up to and including the i-th.
// The difference wraps round at 32 bits.
func DrainDifferences(dst []int64, values []uint32, indexes []int32, tallies []uint32) {
	indexes, tallies = indexes[:len(dst)], tallies[:len(dst)]
	sum, fits := uint32(0), true
	n := vectorised(min(len(dst), len(values)), group)
	if n > 0 {
		sum, fits = drainDifferencesAVX2(dst[:n], values, indexes, tallies, uint64(len(values)-1))
	}
	if !fits {
		panic("kernel: an index is out of range")
	}
	for i := n; i < len(dst); i++ {
		sum += tallies[i]
		tallies[i] = 0
		dst[i] = int64(values[indexes[i]] - sum)
	}
}

// Tally adds 1 to tallies[place] for each of the places.
func Tally(tallies []uint32, places []int32) {
	for ; len(places) >= 4; places = places[4:] {
		a, b, c, d := places[0], places[1], places[2], places[3]
		tallies[a]++
		tallies[b]++
		tallies[c]++
		tallies[d]++
	}
	for _, place := range places {
		tallies[place]++
	}
}
