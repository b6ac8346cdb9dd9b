package exec

import "encoding/binary"

// codedBytes is how many bytes of a text go into its code.
const codedBytes = 7

// textCodes fills codes with numbers that sort as the texts at the indexes do, and reports whether
// unequal texts got unequal codes. A code has the bytes after the texts' common prefix, and then the
// length of what is left, which tells a text that ends from one that goes on with zeros.
func textCodes(codes []uint64, texts []string, indexes []int32) (faithful bool) {
	common, longest := commonPrefix(texts, indexes), 0
	for i, at := range indexes {
		rest := texts[at][common:]
		codes[i] = leadingBytes(rest) | uint64(min(len(rest), codedBytes+1))
		longest = max(longest, len(rest))
	}
	const worthCompacting = 2048
	if len(indexes) >= worthCompacting {
		compact(codes[:len(indexes)])
	}
	return longest <= codedBytes
}

// commonPrefix returns the length of the prefix that the texts at the indexes share.
func commonPrefix(texts []string, indexes []int32) int {
	prefix := texts[indexes[0]]
	for _, at := range indexes {
		text := texts[at]
		if len(text) >= len(prefix) && text[:len(prefix)] == prefix {
			continue
		}
		shared := 0
		for shared < len(text) && text[shared] == prefix[shared] {
			shared++
		}
		prefix = prefix[:shared]
		if shared == 0 {
			break
		}
	}
	return len(prefix)
}

// leadingBytes returns the first codedBytes of a text, padded with zeros, in the top of a word.
func leadingBytes(text string) (word uint64) {
	switch n := len(text); {
	case n > codedBytes:
		return binary.BigEndian.Uint64([]byte(text[:8])) &^ 0xff
	case n >= 4: // two loads that overlap
		head, tail := binary.BigEndian.Uint32([]byte(text[:4])), binary.BigEndian.Uint32([]byte(text[n-4:]))
		return uint64(head)<<32 | uint64(tail)<<(uint(64-8*n)&63)
	}
	for i := range len(text) {
		word |= uint64(text[i]) << (56 - 8*i)
	}
	return word
}

// compact makes codes as small as the bytes that occur allow, and keeps their order. Each byte
// becomes its rank among those at its place, as a digit of a number in mixed bases. Six decimal
// digits then take 20 bits, not 48, so a radix sort orders them in two passes and leaves no ties.
func compact(codes []uint64) {
	var worth [8][256]uint64
	for _, code := range codes {
		worth[0][byte(code)], worth[1][byte(code>>8)], worth[2][byte(code>>16)], worth[3][byte(code>>24)] = 1, 1, 1, 1
		worth[4][byte(code>>32)], worth[5][byte(code>>40)], worth[6][byte(code>>48)], worth[7][byte(code>>56)] = 1, 1, 1, 1
	}
	unit := uint64(1)
	for place := range worth {
		var next uint64
		for value, occurs := range worth[place] {
			worth[place][value], next = next, next+occurs*unit
		}
		unit = next
	}
	for i, code := range codes {
		codes[i] = worth[0][byte(code)] + worth[1][byte(code>>8)] + worth[2][byte(code>>16)] + worth[3][byte(code>>24)] +
			worth[4][byte(code>>32)] + worth[5][byte(code>>40)] + worth[6][byte(code>>48)] + worth[7][byte(code>>56)]
	}
}
