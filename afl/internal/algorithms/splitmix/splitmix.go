// Package splitmix computes the outputs of the random generator SplitMix64, each by itself.
//
// Stored sketches and the results of seeded queries depend on these numbers, so they must never change.
package splitmix

// increment is what the generator adds to its state for each output.
const increment = 0x9e3779b97f4a7c15

// Hash scrambles the bits of x. It is the first output of the generator seeded with x.
func Hash(x uint64) uint64 {
	x += increment
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Output returns the output of the given number, counted from 0, of the generator with a seed. It may serve as the seed
// for a further number. So a worker can compute any one draw, whatever it or the others drew before.
func Output(seed uint64, number int64) uint64 { return Hash(seed + uint64(number)*increment) }
