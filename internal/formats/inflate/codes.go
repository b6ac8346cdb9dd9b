package inflate

import (
	"math/bits"
	"slices"
)

// entry says what a code means. From the lowest, it has 8 bits for the length of the code together with the extra bits
// that follow it, 4 for the length of the code alone, 4 for its kind, and 16 for its base. An entry of no kind is invalid.
type entry uint32

// The kinds of entry, and what the base is in each.
const (
	isLiteral entry = 1 << (12 + iota) // a byte
	isMatch                            // a length or a distance, to which the extra bits are added
	isLink                             // where the table for the rest of a long code starts
	isEnd
)

func newEntry(kind entry, base, extraBits int) entry { return entry(base<<16|extraBits) | kind }

func (e entry) withCodeLength(length int) entry { return e + entry(length<<8|length) }

func (e entry) bits() uint { return uint(e & 63) }

func (e entry) base() int { return int(e >> 16) }

// value adds the extra bits to the base. The word starts with the code.
func (e entry) value(word uint64) int { return e.base() + int(word&(1<<e.bits()-1)>>(e>>8&15)) }

// whyLast returns the error, if any, of an entry at which decoding has stopped.
func (e entry) whyLast() error {
	switch {
	case e&isEnd != 0:
		return nil
	case e&isLiteral != 0:
		return ErrFull
	}
	return errInvalid
}

const (
	longestCode = 15
	firstBits   = 10
	secondBits  = longestCode - firstBits
	// A second table has at least two of the 288 codes, so this is room for all.
	tableEntries = 8 << firstBits

	endSymbol                       = 256
	literalSymbols, distanceSymbols = 288, 32
)

// table finds a code by its first bits. A longer code has a link there, to a second table that finds it by the rest.
type table [tableEntries]entry

func (t *table) first(word uint64) entry { return t[word%(1<<firstBits)] }

func (t *table) second(link entry, word uint64) entry {
	return t[(uint64(link.base())+word>>firstBits%(1<<secondBits))%tableEntries]
}

// build fills the table from the length of each symbol's code, which is 0 if it has none.
// It reports whether the lengths make a code: a complete one, or one with at most a single symbol of one bit.
func (t *table) build(lengths []uint8, meanings []entry) bool {
	var counts, places [longestCode + 1]int
	for _, length := range lengths {
		counts[length]++
	}
	unused, symbols := 1<<longestCode, 0
	for length := 1; length <= longestCode; length++ {
		places[length] = symbols
		unused, symbols = unused-counts[length]<<(longestCode-length), symbols+counts[length]
	}
	if unused != 0 && (symbols > 1 || symbols != counts[1]) {
		return false
	}
	var byLength [literalSymbols]entry
	for symbol, length := range lengths {
		if length > 0 {
			byLength[places[length]] = meanings[symbol]
			places[length]++
		}
	}

	// Codes are given out in order, and are stored with their first bit lowest.
	t[0] = 0
	code, free := uint16(0), 1<<firstBits
	for length := 1; length <= longestCode; length++ {
		if length <= firstBits { // a shorter code holds whatever the next bit is
			copy(t[1<<(length-1):], t[:1<<(length-1)])
		}
		for _, meaning := range byLength[places[length]-counts[length] : places[length]] {
			e, reversed := meaning.withCodeLength(length), int(bits.Reverse16(code))
			code += 1 << (16 - length)
			if length <= firstBits {
				t[reversed] = e
				continue
			}
			link := &t[reversed%(1<<firstBits)]
			if *link == 0 {
				*link, free = newEntry(isLink, free, 0), free+1<<secondBits
			}
			for rest := reversed >> firstBits; rest < 1<<secondBits; rest += 1 << (length - firstBits) {
				t[link.base()+rest] = e
			}
		}
	}
	return true
}

// The meanings of the symbols, from section 3.2.5 of the RFC. The last two of each kind never occur in valid data.
var (
	literalMeanings = slices.Concat(
		bytesAsLiterals(), []entry{isEnd}, matches(28, 3, 4), []entry{newEntry(isMatch, 258, 0), 0, 0})
	distanceMeanings = append(matches(30, 1, 2), 0, 0)
)

func bytesAsLiterals() (meanings []entry) {
	for value := range endSymbol {
		meanings = append(meanings, newEntry(isLiteral, value, 0))
	}
	return meanings
}

// matches returns symbols whose ranges follow each other from a base. After the first two groups, each group has one more extra bit.
func matches(symbols, base, group int) (meanings []entry) {
	for symbol := range symbols {
		extraBits := max(0, symbol/group-1)
		meanings, base = append(meanings, newEntry(isMatch, base, extraBits)), base+1<<extraBits
	}
	return meanings
}

var (
	fixedLiteralLengths = slices.Concat(
		slices.Repeat([]uint8{8}, 144), slices.Repeat([]uint8{9}, 112), slices.Repeat([]uint8{7}, 24), slices.Repeat([]uint8{8}, 8))
	fixedDistanceLengths = slices.Repeat([]uint8{5}, distanceSymbols)
)

func (d *Decoder) useFixedCodes() {
	d.literals.build(fixedLiteralLengths, literalMeanings)
	d.distances.build(fixedDistanceLengths, distanceMeanings)
}

// lengthOrder is that in which a block states the codes of its codes' lengths.
var lengthOrder = [...]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}

// readCodes reads a block's own codes, whose lengths are themselves in a Huffman code (section 3.2.7).
func (d *Decoder) readCodes() error {
	const repeatLast, fewZeros, manyZeros = 16, 17, 18
	in := &d.input
	literals, distances, stated := in.take(5)+257, in.take(5)+1, in.take(4)+4
	var lengthsOfLengths [len(lengthOrder)]uint8
	for _, symbol := range lengthOrder[:stated] {
		lengthsOfLengths[symbol] = uint8(in.take(3))
	}
	lengthCodes := &d.distances // it is not needed until the lengths have been read
	if literals > literalSymbols-2 || distances > distanceSymbols-2 || !lengthCodes.build(lengthsOfLengths[:], literalMeanings) {
		return errInvalid
	}
	lengths := make([]uint8, 0, literalSymbols+distanceSymbols)
	for len(lengths) < literals+distances {
		e := lengthCodes.first(in.peek())
		in.take(e.bits())
		length, times := uint8(e.base()), 1
		switch {
		case e == 0 || length == repeatLast && len(lengths) == 0:
			return errInvalid
		case length == repeatLast:
			length, times = lengths[len(lengths)-1], 3+in.take(2)
		case length == fewZeros:
			length, times = 0, 3+in.take(3)
		case length == manyZeros:
			length, times = 0, 11+in.take(7)
		}
		for range times {
			lengths = append(lengths, length)
		}
	}
	if len(lengths) > literals+distances || !d.literals.build(lengths[:literals], literalMeanings) || !d.distances.build(lengths[literals:], distanceMeanings) {
		return errInvalid
	}
	return nil
}
