package array

import (
	"maps"
	"slices"
	"strconv"
)

// Labels gives names to coordinates, as an enum does to numbers. It never changes,
// so goroutines share it freely.
type Labels struct {
	texts   map[int64]string
	numbers map[string]int64
}

// NewLabels returns the labels in texts. Of equal texts, the lowest coordinate owns the name.
func NewLabels(texts map[int64]string) *Labels {
	l := &Labels{texts: maps.Clone(texts), numbers: make(map[string]int64, len(texts))}
	for number, text := range texts {
		if other, taken := l.numbers[text]; !taken || number < other {
			l.numbers[text] = number
		}
	}
	return l
}

// Text returns the label of a coordinate, or its digits if it has none.
func (l *Labels) Text(number int64) string {
	if text, ok := l.texts[number]; ok {
		return text
	}
	return strconv.FormatInt(number, 10)
}

// Number returns the coordinate that carries a label.
func (l *Labels) Number(text string) (int64, bool) {
	number, ok := l.numbers[text]
	return number, ok
}

// Texts returns all the labels, sorted by their bytes.
func (l *Labels) Texts() []string { return slices.Sorted(maps.Keys(l.numbers)) }
