// Package words gives texts their dictionary codes back, so that work is done once for each word
// and not once for each cell.
//
// A scan decodes a dictionary once, and every cell with the same word gets the same string: the
// same length at the same address. Filters, joins, iif and substr all keep that so. The address
// therefore serves as the code, and no vector has to carry codes that some operator might leave stale.
// Equal texts at different addresses just count as different words.
package words

import (
	"unsafe"

	"arrayd/internal/reuse"
)

const (
	// The words of a dictionary lie one after the other, so while they have fewer bytes than
	// there are slots, no two end at the same slot.
	slotCount = 1 << 16
	// mostWords is when the words are forgotten. It leaves room for a few blocks' dictionaries.
	mostWords = 3 << 12
	// fewestCells is the least that is worth setting up the slots for.
	fewestCells = 256
	// restCells is how many cells are refused after the words were found not to repeat.
	restCells = 64 * mostWords
)

// Dictionary numbers the words that it meets. Its zero value is ready for use, by one goroutine.
type Dictionary struct {
	// slots has the code of the latest word to end at each address, modulo slotCount.
	slots *[slotCount]uint16
	// words keeps the strings alive, so that their addresses are never given to others.
	words []string
	// cells counts those that the present words have served, and resting those still to be refused.
	cells, resting int
	codes          []int32
}

// Encode returns a code for each of the texts, or nil if texts have lately not repeated. Codes below known
// mean what they meant before, and known+i is the code of fresh[i]. All is lent until the next call.
func (d *Dictionary) Encode(texts []string) (codes []int32, known int, fresh []string) {
	if !d.accepts(len(texts)) {
		return nil, 0, nil
	}
	known = len(d.words)
	d.codes = reuse.Resized(d.codes, len(texts))
	for i := 0; ; i++ {
		i += encodeKnown(d.codes[i:], texts[i:], d.slots, d.words)
		if i == len(texts) {
			return d.codes, known, d.words[known:]
		}
		d.codes[i], d.slots[slotOf(texts[i])] = int32(len(d.words)), uint16(len(d.words))
		d.words = append(d.words, texts[i])
	}
}

// Forget drops all words.
func (d *Dictionary) Forget() {
	clear(d.words)
	d.words, d.cells = d.words[:0], 0
}

func (d *Dictionary) accepts(cells int) bool {
	if len(d.words) >= mostWords {
		if d.cells < 2*len(d.words) {
			d.resting = restCells
		}
		d.Forget()
	}
	if d.resting > 0 {
		d.resting -= cells
		return false
	}
	if d.slots == nil && cells < fewestCells || cells > slotCount-mostWords {
		return false
	}
	if d.slots == nil {
		d.slots = new([slotCount]uint16)
	}
	d.cells += cells
	return true
}

// encodeKnown encodes texts up to the first that is not among the words, and returns how many those are.
// It is a function of its own so that the loop has no call in it, and keeps all its values in registers.
//
//go:noinline
func encodeKnown(codes []int32, texts []string, slots *[slotCount]uint16, words []string) int {
	codes = codes[:len(texts)]
	for i, text := range texts {
		code := slots[slotOf(text)]
		if int(code) >= len(words) || unsafe.StringData(words[code]) != unsafe.StringData(text) || len(words[code]) != len(text) {
			return i
		}
		codes[i] = int32(code)
	}
	return len(texts)
}

func slotOf(text string) uint16 {
	return uint16(uintptr(unsafe.Pointer(unsafe.StringData(text))) + uintptr(len(text)))
}
