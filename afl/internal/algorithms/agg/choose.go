package agg

import (
	"strings"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
)

// choice is a rule for keeping one cell of a group.
type choice int

// The first two are the sign of the comparison by which a value beats the one kept.
const (
	chooseLeast    choice = -1
	chooseGreatest choice = 1
	chooseLast     choice = 0
)

// Last returns the aggregate that gives a column's value in a group's last cell, null or not.
func Last(shape plan.Shape, column int) Aggregate {
	result := shape.Columns[column].AsAttribute()
	return Aggregate{
		Label: "last " + result.Name, Result: result, Input: column, States: []array.Type{result.Type, array.Uint64}, Ordered: true,
		New: func() Accumulator { return newChooser(result.Type, chooseLast) },
	}
}

// chooser keeps one value of each group, and the number that it was chosen from.
type chooser[T scalar] struct {
	choice choice
	// kept has an entry in Nulls for every group. An empty group's value is null.
	kept      chunk.Vector
	counts    []int64
	textBytes int
}

func newChooser(t array.Type, c choice) Accumulator {
	kept := chunk.Vector{Type: t}
	switch t.Kind() {
	case array.IntKind:
		return &chooser[int64]{choice: c, kept: kept}
	case array.FloatKind:
		return &chooser[float64]{choice: c, kept: kept}
	default:
		return &chooser[string]{choice: c, kept: kept}
	}
}

func (c *chooser[T]) Reset(groups int) {
	c.kept.Reset(c.kept.Type, 0)
	c.counts, c.textBytes = c.counts[:0], 0
	c.Grow(groups)
}

func (c *chooser[T]) Grow(groups int) {
	values := fieldOf[T](&c.kept)
	*values, c.counts = grown(*values, groups), grown(c.counts, groups)
	for len(c.kept.Nulls) < groups {
		c.kept.Nulls = append(c.kept.Nulls, 1)
	}
}

func (c *chooser[T]) Add(to Groups, inputs []chunk.Vector) {
	v := &inputs[0]
	if c.choice != chooseLast && len(v.Texts) >= to.N && len(v.Nulls) == 0 {
		c.addTexts(to, v.Texts[:to.N])
		return
	}
	c.Merge(to, []chunk.Vector{*v, {Type: array.Uint64, Const: true, Ints: []int64{1}}})
}

// addTexts is Add for the least or the greatest of texts, none of them null.
func (c *chooser[T]) addTexts(to Groups, texts []string) {
	kept := c.kept.Texts
	for i, text := range texts {
		g := to.of(i)
		if c.counts[g] == 0 || strings.Compare(text, kept[g]) == int(c.choice) {
			c.textBytes += len(text) - len(kept[g])
			kept[g], c.kept.Nulls[g] = text, 0
		}
		c.counts[g]++
	}
}

func (c *chooser[T]) Merge(to Groups, states []chunk.Vector) {
	offered, counts := &states[0], &states[1]
	kept, values := valuesOf[T](&c.kept), valuesOf[T](offered)
	for i := range to.N {
		if counts.Int(i) == 0 || c.choice != chooseLast && offered.IsNull(i) {
			continue
		}
		g, at := to.of(i), min(i, len(values)-1) // a constant has one value
		if c.choice == chooseLast || c.counts[g] == 0 || offered.Compare(i, &c.kept, g) == int(c.choice) {
			if len(offered.Texts) > 0 {
				c.textBytes += len(offered.Texts[at]) - len(c.kept.Texts[g])
			}
			kept[g], c.kept.Nulls[g] = values[at], 0
			if len(offered.Nulls) > 0 {
				c.kept.Nulls[g] = offered.Nulls[at]
			}
		}
		c.counts[g] += counts.Int(i)
	}
}

func (c *chooser[T]) States(dst []chunk.Vector) {
	dst[0], dst[1] = c.kept, vectorOf(array.Uint64, c.counts)
}

func (c *chooser[T]) Finish() chunk.Vector { return withoutUnusedNulls(c.kept) }

func (c *chooser[T]) Bytes() int {
	const groupBytes = 16 + 8 + 1
	return groupBytes*len(c.counts) + c.textBytes
}
