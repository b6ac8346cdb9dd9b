// Package where holds the tests on one column that are simple enough for storage to
// apply by itself: to a block's least and greatest value, and to values still encoded.
package where

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"arrayd/array"
	"arrayd/chunk"
)

// Range is the values from Low to High, both included.
type Range[T int64 | float64] struct{ Low, High T }

// Condition holds for the cells whose column has one of a set of values. A null is in
// no set. Only the field that Type.Kind names is in use; Type is never uint64.
type Condition struct {
	Column int
	Type   array.Type
	// Ints is sorted, and its ranges neither overlap nor are empty.
	Ints   []Range[int64]
	Floats Range[float64]
	// NaN adds NaN to the floats, as SQL's v > 0 does.
	NaN bool
	// Texts is sorted.
	Texts []string
}

// Between returns the condition that an int64 column lies from low to high.
func Between(column int, low, high int64) Condition {
	c := Condition{Column: column, Type: array.Int64}
	if low <= high {
		c.Ints = []Range[int64]{{low, high}}
	}
	return c
}

// OneOf returns the condition that an int64 column has one of the values.
func OneOf(column int, values []int64) Condition {
	c := Condition{Column: column, Type: array.Int64}
	for _, value := range slices.Sorted(slices.Values(values)) {
		if last := len(c.Ints) - 1; last >= 0 && uint64(value-c.Ints[last].High) <= 1 {
			c.Ints[last].High = value
		} else {
			c.Ints = append(c.Ints, Range[int64]{value, value})
		}
	}
	return c
}

// Positions returns the condition that an int64 column is low + i, for an i below n that is chosen.
func Positions(column int, low int64, n int, chosen func(i int) bool) Condition {
	var values []int64
	for i := range n {
		if chosen(i) {
			values = append(values, low+int64(i))
		}
	}
	return OneOf(column, values)
}

// Verdict says for how many of some cells a condition holds.
type Verdict uint8

// The verdicts. Some is the safe answer: it means that the cells must be looked at.
const (
	None Verdict = iota
	Some
	All
)

// JudgeInts gives the verdict on integers that lie from least to greatest.
func (c *Condition) JudgeInts(least, greatest int64) Verdict {
	i := sort.Search(len(c.Ints), func(i int) bool { return c.Ints[i].High >= least })
	if i == len(c.Ints) {
		return None
	}
	return c.Ints[i].judge(least, greatest)
}

func (r Range[T]) judge(least, greatest T) Verdict {
	switch {
	case greatest < r.Low || least > r.High:
		return None
	case r.Low <= least && greatest <= r.High:
		return All
	}
	return Some
}

// Judge gives the verdict on values, none null or NaN, that lie from least to greatest.
func (c *Condition) Judge(least, greatest array.Value) Verdict {
	switch c.Type.Kind() {
	case array.IntKind:
		return c.JudgeInts(least.Int, greatest.Int)
	case array.FloatKind:
		return c.Floats.judge(least.Float, greatest.Float)
	}
	i, _ := slices.BinarySearch(c.Texts, least.Text)
	switch {
	case i == len(c.Texts) || c.Texts[i] > greatest.Text:
		return None
	case least.Text == greatest.Text:
		return All
	}
	return Some
}

// Holds reports whether the condition holds for cell i of its column, v.
func (c *Condition) Holds(v *chunk.Vector, i int) bool {
	value := v.Value(i)
	return value.Null == 0 && (c.NaN && math.IsNaN(value.Float) || c.Judge(value, value) == All)
}

// Describe returns the condition as text, given its column's name.
func (c *Condition) Describe(name string) string {
	const mostShown = 4
	var terms []string
	switch c.Type.Kind() {
	case array.IntKind:
		for _, r := range c.Ints {
			terms = append(terms, r.describe(math.MinInt64, math.MaxInt64))
		}
	case array.FloatKind:
		terms = append(terms, c.Floats.describe(math.Inf(-1), math.Inf(1)))
		if c.NaN {
			terms = append(terms, "nan")
		}
	case array.TextKind:
		for _, text := range c.Texts {
			terms = append(terms, array.Value{Type: array.String, Text: text}.String())
		}
	}
	if len(terms) > mostShown {
		terms = append(terms[:mostShown], fmt.Sprintf("and %d more", len(terms)-mostShown))
	}
	return name + " in {" + strings.Join(terms, ", ") + "}"
}

func (r Range[T]) describe(least, greatest T) string {
	switch {
	case r.Low == r.High:
		return fmt.Sprint(r.Low)
	case r.Low == least:
		return fmt.Sprint("..", r.High)
	case r.High == greatest:
		return fmt.Sprint(r.Low, "..")
	}
	return fmt.Sprint(r.Low, "..", r.High)
}

// Pointers returns the conditions as a scan takes them.
func Pointers(conditions []Condition) []*Condition {
	list := make([]*Condition, len(conditions))
	for i := range conditions {
		list[i] = &conditions[i]
	}
	return list
}
