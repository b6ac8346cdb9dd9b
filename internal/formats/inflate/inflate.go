// Package inflate decompresses DEFLATE (RFC 1951) from one slice into another.
//
// BAM, bigWig and bigBed are made of small compressed blocks of a known greatest size, and decompressing them is
// most of the work of loading them. The libraries read a stream: they take a byte at a time, and pass all output through
// a window. With both ends in memory, input is taken a word at a time and a match is copied within the output.
package inflate

import (
	"encoding/binary"
	"errors"
	"hash/adler32"
	"slices"
)

// ErrFull means that the data does not fit the slice that was given for it.
var ErrFull = errors.New("the data is larger than the room for it")

var (
	errCut      = errors.New("the compressed data is cut short")
	errInvalid  = errors.New("the compressed data is invalid")
	errChecksum = errors.New("the checksum is wrong")
)

// Decoder holds the tables of Huffman codes. The zero value is ready, and serves one goroutine.
type Decoder struct {
	input bitReader
	// literals has the codes of literals, of the lengths of matches and of a block's end.
	literals, distances table
}

// Zlib is [Decoder.Raw] for data with zlib's header and checksum (RFC 1950). It ignores what follows the checksum.
func (d *Decoder) Zlib(dst, src []byte) (written int, err error) {
	const (
		headerBytes, checksumBytes = 2, 4
		// The method must be DEFLATE, with a window of at most 32 KiB and no preset dictionary.
		fixedBits, wantedBits = 0x8f20, 0x0800
	)
	if len(src) < headerBytes {
		return 0, errCut
	}
	if header := binary.BigEndian.Uint16(src); header&fixedBits != wantedBits || header%31 != 0 {
		return 0, errInvalid
	}
	written, rest, err := d.Raw(dst, src[headerBytes:])
	switch {
	case err != nil:
		return 0, err
	case len(rest) < checksumBytes:
		return 0, errCut
	case binary.BigEndian.Uint32(rest) != adler32.Checksum(dst[:written]):
		return 0, errChecksum
	}
	return written, nil
}

// Raw decompresses the start of src into dst, and returns the size of the data and the rest of src.
// It may change the bytes of dst that follow the data.
func (d *Decoder) Raw(dst, src []byte) (written int, rest []byte, err error) {
	const stored, fixedCodes, dynamicCodes = 0, 1, 2
	d.input.reset(src)
	for isLast := false; !isLast && err == nil; {
		isLast = d.input.take(1) == 1
		switch d.input.take(2) {
		case stored:
			written, err = d.copyStored(dst, written, src)
		case fixedCodes:
			d.useFixedCodes()
			written, err = d.decodeSymbols(dst, written)
		case dynamicCodes:
			if err = d.readCodes(); err == nil {
				written, err = d.decodeSymbols(dst, written)
			}
		default:
			err = errInvalid
		}
		if d.input.consumed() > len(src) { // any other error came from the zeros that stand in for the missing bytes
			err = errCut
		}
	}
	if err != nil {
		return 0, nil, err
	}
	return written, src[d.input.consumed():], nil
}

// copyStored appends a block that is not compressed to dst[:written].
func (d *Decoder) copyStored(dst []byte, written int, src []byte) (int, error) {
	in := &d.input
	in.take(in.count % 8)
	size, complement := in.take(16), in.take(16)
	from := in.consumed()
	switch {
	case size != complement^0xffff:
		return 0, errInvalid
	case from+size > len(src):
		return 0, errCut
	case size > len(dst)-written:
		return 0, ErrFull
	}
	*in = bitReader{padded: in.padded, next: from + size}
	return written + copy(dst[written:], src[from:from+size]), nil
}

// decodeSymbols appends a block's literals and matches to dst[:written].
//
// A refill leaves 64 true bits in the word, of which a match takes at most 48. So the next symbol can
// be looked up before the next refill, and the processor does the two at once.
func (d *Decoder) decodeSymbols(dst []byte, written int) (int, error) {
	e := d.literals.first(d.input.peek())
	// The reader is taken apart, and the slices' capacities are dropped, so that all stays in registers.
	src, word, count, next := slices.Clip(d.input.padded), d.input.word, d.input.count, d.input.next
	dst = slices.Clip(dst)
	var err error
	for {
		if next+wordBytes > len(src) {
			err = errCut
			break
		}
		word, count, next = refill(binary.LittleEndian.Uint64(src[next:next+wordBytes]), word, count, next)
		if e&isLiteral != 0 && uint(written) < uint(len(dst)) {
			dst[written] = byte(e.base())
			word, count, written = word>>e.bits(), count-e.bits(), written+1
			e = d.literals.first(word)
			continue
		}
		if e&isMatch == 0 {
			if e&isLink != 0 {
				e = d.literals.second(e, word)
				continue
			}
			word, count, err = word>>e.bits(), count-e.bits(), e.whyLast()
			break
		}
		length := e.value(word)
		word, count = word>>e.bits(), count-e.bits()
		if e = d.distances.first(word); e&isLink != 0 {
			e = d.distances.second(e, word)
		}
		distance := e.value(word)
		word, count = word>>e.bits(), count-e.bits()
		if e&isMatch == 0 || distance > written {
			err = errInvalid
			break
		}
		e = d.literals.first(word)
		end := written + length
		if end > len(dst) {
			err = ErrFull
			break
		}
		if distance >= wordBytes && end+wordBytes <= len(dst) {
			for ; written < end; written += wordBytes {
				*(*[wordBytes]byte)(dst[written : written+wordBytes]) = [wordBytes]byte(dst[written-distance : written-distance+wordBytes])
			}
		} else {
			for ; written < end; written++ {
				dst[written] = dst[written-distance]
			}
		}
		written = end
	}
	d.input.word, d.input.count, d.input.next = word, count, next
	return written, err
}
