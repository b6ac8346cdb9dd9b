package group

import (
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

// These hashes are never stored, but they decide the order of groups that nobody sorts. So they
// take no random seed. The constants are odd, and have about as many ones as zeros.
const (
	firstHash  = 0x2d358dccaa6c78a5
	multiplier = 0x9e3779b97f4a7c15
	textSalt   = 0x8bb84b93962eacc9
)

// scramble makes each bit of its result depend on all those of a and b.
func scramble(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

// extend makes a hash depend on one more key.
func extend(hash, key uint64) uint64 { return scramble(hash^key, multiplier) }

// hashKeys returns, in the memory of hashes, a hash of each of n cells. Cells that agree in all
// the keys have the same one. A null is hashed as the zero that stands in its place.
func hashKeys(hashes []uint64, keys []chunk.Vector, n int) []uint64 {
	hashes = reuse.Resized(hashes, n)
	shared := uint64(firstHash)
	for ; len(keys) > 0 && keys[0].Const; keys = keys[1:] {
		shared = extend(shared, keyWord(&keys[0]))
	}
	for i := range hashes {
		hashes[i] = shared
	}
	for k := range keys {
		extendAll(hashes, &keys[k])
	}
	return hashes
}

func extendAll(hashes []uint64, key *chunk.Vector) {
	switch {
	case key.Const:
		word := keyWord(key)
		for i, hash := range hashes {
			hashes[i] = extend(hash, word)
		}
	case key.Type.Kind() == array.IntKind:
		for i, value := range key.Ints[:len(hashes)] {
			hashes[i] = extend(hashes[i], uint64(value))
		}
	case key.Type.Kind() == array.FloatKind:
		for i, value := range key.Floats[:len(hashes)] {
			hashes[i] = extend(hashes[i], floatWord(value))
		}
	default:
		extendByTexts(hashes, key.Texts)
	}
}

// keyWord returns the 64 bits that stand for a constant key.
func keyWord(key *chunk.Vector) uint64 {
	switch key.Type.Kind() {
	case array.IntKind:
		return uint64(key.Ints[0])
	case array.FloatKind:
		return floatWord(key.Floats[0])
	}
	var word [1]uint64
	textWords(word[:], key.Texts)
	return word[0]
}

// floatWord is the same for 0 and -0, and for all NaNs. It moves the exponent to the low bits,
// since the doubles of whole numbers differ in little else.
func floatWord(value float64) uint64 {
	if math.IsNaN(value) {
		return math.MaxUint64
	}
	return bits.RotateLeft64(math.Float64bits(value+0), 32)
}

func extendByTexts(hashes []uint64, texts []string) {
	var strip [256]uint64
	for len(hashes) > 0 {
		words := strip[:min(len(strip), len(hashes))]
		textWords(words, texts)
		for i, word := range words {
			hashes[i] = extend(hashes[i], word)
		}
		hashes, texts = hashes[len(words):], texts[len(words):]
	}
}

// textWords sets each word to 64 bits that stand for a text. It reads a short text as two numbers, which overlap if need be.
func textWords(words []uint64, texts []string) {
	for i, text := range texts[:len(words)] {
		var head, tail uint64
		switch n := len(text); {
		case n > 16:
			head = xxhash.Sum64String(text)
		case n >= 8:
			head, tail = kernel.Load64(text), kernel.Load64(text[n-8:])
		case n >= 4:
			head, tail = uint64(kernel.Load32(text)), uint64(kernel.Load32(text[n-4:]))
		case n > 0:
			head = uint64(text[0]) | uint64(text[n/2])<<8 | uint64(text[n-1])<<16
		}
		words[i] = scramble(head^textSalt, tail^multiplier) + uint64(len(text))
	}
}
