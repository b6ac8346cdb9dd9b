package group

import (
	"arrayd/afl/internal/algorithms/agg"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/words"
	"arrayd/internal/reuse"
)

// locator is an [index] with shortcuts, by which the usual shapes of input seldom need a hash:
// long runs of one key, dense rows, small integers and the words of a dictionary.
type locator struct {
	index
	// latest is the group of the last piece's first cell.
	latest int
	box    box
	// If the only key is a text, wordGroups has the group of each word in the dictionary.
	dictionary words.Dictionary
	wordGroups []int32
	// vocabularies number the words of each text among several keys. The numbers stand in for the texts in the box.
	vocabularies []*locator
	standIns     chunk.Batch
	numbers      []int64

	// codeGroups has the group plus 1, or 0, of each of the blockWords that a scan gave with its codes.
	blockWords []string
	codeGroups []int32

	ids, missed, missedIDs []int32
	some, view             chunk.Batch
}

func (l *locator) reset() {
	l.index.reset()
	l.box.reset()
	l.dictionary.Forget()
	l.blockWords = nil
	for _, vocabulary := range l.vocabularies {
		vocabulary.reset()
	}
}

func (l *locator) bytes() int {
	bytes := l.index.bytes()
	for _, vocabulary := range l.vocabularies {
		bytes += vocabulary.bytes()
	}
	return bytes
}

// locatePiece returns the groups of as many leading cells as go to one group, or to consecutive ones.
func (l *locator) locatePiece(keys *chunk.Batch) agg.Groups {
	if l.latest >= l.keys.Len || !equalKeys(keys, 0, &l.keys, l.latest) {
		l.ids = reuse.Resized(l.ids, 1)
		l.view.View(keys, 0, 1)
		l.locate(l.ids, &l.view)
		l.latest = int(l.ids[0])
	}
	if n := leadingRun(keys); n > 1 || !allPlain(keys) || !allPlain(&l.keys) {
		return agg.One(l.latest, n)
	}
	return agg.Each(l.latest, l.repeated(keys, l.latest))
}

// repeated returns how many leading keys are those of the groups from first on, as each row
// of a dense array repeats the columns of the row above. All keys are plain, and the first agrees.
func (l *locator) repeated(keys *chunk.Batch, first int) int {
	n := min(keys.Len, l.keys.Len-first)
	for k := range keys.Cols {
		known := l.keys.Cols[k].Ints[first : first+n]
		if keys.Cols[k].Const {
			n = 1 + kernel.Mismatch(known[1:], known)
		} else {
			n = kernel.Mismatch(known, keys.Cols[k].Ints)
		}
	}
	return n
}

// locateAll returns the group of each cell, lent until the next call.
func (l *locator) locateAll(keys *chunk.Batch) []int32 {
	if l.setStandIns(keys) && l.box.cover(&l.standIns) {
		l.locateInBox(keys)
		return l.ids
	}
	return l.locateScattered(keys)
}

// locateScattered is locateAll for keys that are known not to lie close together.
func (l *locator) locateScattered(keys *chunk.Batch) []int32 {
	if len(keys.Cols) > 1 || !l.locateWords(&keys.Cols[0], keys.Len) {
		l.ids = reuse.Resized(l.ids, keys.Len)
		l.locate(l.ids, keys)
	}
	return l.ids
}

// locateWords sets l.ids for n cells, if the key is texts that came from a dictionary.
func (l *locator) locateWords(key *chunk.Vector, n int) bool {
	if len(key.Texts) < n || len(key.Nulls) > 0 {
		return false
	}
	l.ids = l.ids[:0]
	return l.appendWords(key.Type, key.Texts[:n])
}

// appendWords adds the groups of some texts to l.ids, if they came from a dictionary.
func (l *locator) appendWords(t array.Type, texts []string) bool {
	codes, known, fresh := l.dictionary.Encode(texts)
	if codes == nil {
		return false
	}
	if len(fresh) > 0 {
		l.wordGroups = append(l.wordGroups[:known], make([]int32, len(fresh))...)
		l.locate(l.wordGroups[known:], &chunk.Batch{Len: len(fresh), Cols: []chunk.Vector{{Type: t, Texts: fresh}}})
	}
	l.ids = appendGathered(l.ids, l.wordGroups, codes)
	return true
}

// setStandIns makes l.standIns integers that are equal where the keys are, and reports whether it could.
func (l *locator) setStandIns(keys *chunk.Batch) bool {
	l.standIns.Len, l.standIns.Cols = keys.Len, append(l.standIns.Cols[:0], keys.Cols...)
	for k := range keys.Cols {
		key := &l.standIns.Cols[k]
		if isPlain(key) {
			continue
		}
		if len(keys.Cols) == 1 || len(key.Texts) == 0 {
			return false
		}
		for len(l.vocabularies) <= k {
			l.vocabularies = append(l.vocabularies, new(locator))
		}
		if !l.vocabularies[k].replaceByNumbers(key) {
			return false
		}
	}
	return true
}

// replaceByNumbers makes a vector of words that of their groups, lent until the next call.
func (l *locator) replaceByNumbers(texts *chunk.Vector) bool {
	if texts.Const {
		l.ids = reuse.Resized(l.ids, 1)
		l.locate(l.ids, &chunk.Batch{Len: 1, Cols: []chunk.Vector{*texts}})
	} else if !l.locateWords(texts, len(texts.Texts)) {
		return false
	}
	l.numbers = reuse.Resized(l.numbers, len(l.ids))
	for i, id := range l.ids {
		l.numbers[i] = int64(id)
	}
	*texts = chunk.Vector{Type: array.Int64, Const: texts.Const, Ints: l.numbers}
	return true
}

// locateInBox sets l.ids from the box, and asks the index for those that the box does not know yet.
func (l *locator) locateInBox(keys *chunk.Batch) {
	places, known := l.box.placesOf(&l.standIns), l.box.groups
	if l.lookUp(places, known) {
		return
	}
	ids := l.ids
	l.missed = reuse.Resized(l.missed, len(ids))
	missed, n := l.missed, 0
	for i, id := range ids {
		missed[n] = int32(i)
		n += int(uint32(id) >> 31)
	}
	l.some.Gather(keys, missed[:n])
	l.missedIDs = reuse.Resized(l.missedIDs, n)
	l.locate(l.missedIDs, &l.some)
	for m, id := range l.missedIDs {
		ids[missed[m]], known[places[missed[m]]] = id, id+1
	}
}

// lookUp sets l.ids from an array of groups plus 1, and reports whether that knew them all. The others become -1.
func (l *locator) lookUp(places []int64, known []int32) bool {
	l.ids = reuse.Resized(l.ids, len(places))
	ids, signs := l.ids[:len(places)], int32(0)
	for i, place := range places {
		id := known[place] - 1
		ids[i], signs = id, signs|id
	}
	return signs >= 0
}

// locateCodes is locateAll for a lone key of the given type that came as dictionary codes.
// Only the words that cells have become groups.
func (l *locator) locateCodes(t array.Type, coded *chunk.Vector) []int32 {
	if l.blockWords == nil || &l.blockWords[0] != &coded.Texts[0] {
		l.blockWords, l.codeGroups = coded.Texts, append(l.codeGroups[:0], make([]int32, len(coded.Texts))...)
	}
	if l.lookUp(coded.Ints, l.codeGroups) {
		return l.ids
	}
	const asked = -1
	l.missed = l.missed[:0]
	for _, code := range coded.Ints {
		if l.codeGroups[code] == 0 {
			l.codeGroups[code], l.missed = asked, append(l.missed, int32(code))
		}
	}
	l.some.Gather(&chunk.Batch{Cols: []chunk.Vector{{Type: t, Texts: coded.Texts}}}, l.missed)
	l.missedIDs = reuse.Resized(l.missedIDs, len(l.missed))
	l.locate(l.missedIDs, &l.some)
	for m, code := range l.missed {
		l.codeGroups[code] = l.missedIDs[m] + 1
	}
	l.lookUp(coded.Ints, l.codeGroups)
	return l.ids
}
