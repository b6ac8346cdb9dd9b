package kernel

// layout tells the assembly where the values of a group lie, for one width. It loads 16 bytes
// from the byte in which a pair (for 64-bit lanes) or a four (for 32-bit lanes) starts; a shuffle
// then picks each lane's bytes, and a shift drops the bits of the value before.
type layout struct {
	shuffle64  [8 * group]byte
	shifts64   [group]uint64
	shuffle32  [4 * group]byte
	shifts32   [group]uint32
	pairShifts [group / 2]uint64

	// AVX-512 loads 64 bytes from where a group starts, and permutes them into its 64-bit lanes, or with the next group's into 32-bit lanes.
	permutation64, permutation32 [wideBytes]byte
	wideShifts32                 [wideGroup]uint32
}

// The widths at which a value, or for packing a pair, fits its lane wherever in a byte it starts.
const (
	widestUnpacked = 57 // and 64, which always starts a byte
	widestSelected = 25
	widestPacked   = 28
)

// How much AVX2 and AVX-512 read at once.
const loadBytes, wideBytes = 16, 64

var layouts = makeLayouts()

func makeLayouts() *[65]layout {
	var all [65]layout
	for width := range all {
		l := &all[width]
		for i := range group {
			at, shift := i*width/8, i*width%8
			l.shifts64[i], l.shifts32[i] = uint64(shift), uint32(shift)
			for b := range 8 {
				l.shuffle64[8*i+b], l.permutation64[8*i+b] = byte(at-(i-i%2)*width/8+b), byte(at+b)
			}
			for b := range 4 {
				l.shuffle32[4*i+b] = byte(at - (i-i%4)*width/8 + b)
			}
			if i%2 == 0 {
				l.pairShifts[i/2] = uint64(shift)
			}
		}
		for i := range wideGroup {
			l.wideShifts32[i] = uint32(i * width % 8)
			for b := range 4 {
				l.permutation32[4*i+b] = byte(i*width/8 + b)
			}
		}
	}
	return &all
}

// loadable returns how many of n packed values the assembly can take without reading past size bytes.
func loadable(n, width, size int) int {
	n = vectorised(n, group)
	for n > 0 && (n-2)*width/8+loadBytes > size {
		n -= group
	}
	return n
}

// widelyLoadable is [loadable] for AVX-512, which takes step values at a time.
func widelyLoadable(n, step, width, size int) int {
	n = widelyVectorised(n, step)
	for n > 0 && (n-step)*width/8+wideBytes > size {
		n -= step
	}
	return n
}
