package inflate

import "encoding/binary"

const (
	wordBytes = 8
	// paddingBytes lets a refill load a whole word, even when the last bit of the input is already in the reader's own.
	paddingBytes = 2 * wordBytes
)

// bitReader gives the bits of its input, from the lowest of each byte up, and then zeros without end.
type bitReader struct {
	// padded is a copy of the input, with zeros after it.
	padded []byte
	// The lowest count bits of word come next, and then those of padded[next:].
	word  uint64
	count uint
	next  int
}

func (r *bitReader) reset(src []byte) {
	*r = bitReader{padded: append(append(r.padded[:0], src...), make([]byte, paddingBytes)...)}
}

// refill returns a reader's fields with at least 56 bits counted, given the input's word at next.
// The other bits of the result are true too, and are loaded again by the next refill.
func refill(loaded, word uint64, count uint, next int) (uint64, uint, int) {
	return word | loaded<<(count&63), count | 56, next + 7 - int(count>>3)
}

// peek returns the next 64 bits.
func (r *bitReader) peek() uint64 {
	loaded := binary.LittleEndian.Uint64(r.padded[min(r.next, len(r.padded)-wordBytes):])
	r.word, r.count, r.next = refill(loaded, r.word, r.count, r.next)
	return r.word
}

// take returns a number of at most 16 bits.
func (r *bitReader) take(bits uint) int {
	value := r.peek() & (1<<bits - 1)
	r.word, r.count = r.word>>bits, r.count-bits
	return int(value)
}

// consumed returns the number of bytes of which any bit has been taken. It passes the input's end if the data is cut short.
func (r *bitReader) consumed() int { return r.next - int(r.count/8) }
