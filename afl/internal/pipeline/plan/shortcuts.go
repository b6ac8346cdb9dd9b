package plan

import "slices"

// Reading says how a grouping, or a client, reads its input. It asks for no order, and a grouping for no other columns.
type Reading struct {
	Keys []int
	// Values is the columns that it aggregates. OnlySums says that it needs just their sums over cells with equal keys.
	Values   []int
	OnlySums bool
	// LongBatches says that it gains nothing from batches that end where a row of a grid does.
	LongBatches bool
	// Strided is dimensions that it only locates, in a way that takes them as progressions too.
	Strided []int
}

// Lengthener is a node that only moves its input's cells, so that it too gains nothing from short batches.
type Lengthener interface {
	WithLongBatches() Node
}

// WithShortcuts returns a node that may give columns in the forms that the package block describes for its
// Shortcuts: the values as their sums, a lone key as dictionary codes, and coordinates as progressions. Those cannot pass
// through an operator that reads them.
func WithShortcuts(n Node, r Reading) Node {
	switch n := n.(type) {
	case *Scan:
		return n.withShortcuts(r)
	case *selection:
		r.Keys, r.Values = n.sourcesOf(r.Keys), n.sourcesOf(r.Values)
		r.Strided = slices.DeleteFunc(n.sourcesOf(r.Strided), n.repeats)
		return &selection{input: WithShortcuts(n.input, r), shape: n.shape, sources: n.sources}
	case Filter:
		// A batch in which the key is coded has no null there, and so passes whole.
		if n.OnlyDropsNulls && len(r.Keys) == 1 && slices.Equal(n.Reads, r.Keys) {
			r.OnlySums, r.Strided = false, nil
			n.Input = WithShortcuts(n.Input, r)
		}
		return n
	case Apply:
		// An expression of a row's coordinate is computed once for a batch that is a row, so such batches stay.
		read := n.Input.Shape().Set()
		for _, e := range n.Exprs {
			e.Columns(read.Add)
		}
		strided := slices.DeleteFunc(slices.Clone(r.Strided), func(c int) bool { return c >= len(read) })
		if len(strided) > 0 && !slices.ContainsFunc(strided, func(c int) bool { return read[c] }) {
			n.Input = WithShortcuts(n.Input, Reading{LongBatches: r.LongBatches, Strided: strided})
		}
		return n
	case Lengthener:
		if r.LongBatches {
			return n.WithLongBatches()
		}
	}
	return n
}

func (s *Scan) withShortcuts(r Reading) *Scan {
	scan := *s
	scan.shortcuts.LongBatches, scan.shortcuts.Strided = r.LongBatches, r.Strided
	// A dimension may come as a constant, and a key must come as it is.
	if r.OnlySums && !slices.ContainsFunc(r.Values, func(c int) bool { return c < s.shape.Rank || slices.Contains(r.Keys, c) }) {
		scan.shortcuts.Summed = slices.Compact(slices.Sorted(slices.Values(r.Values)))
	}
	if len(r.Keys) == 1 && !slices.Contains(r.Values, r.Keys[0]) {
		scan.shortcuts.Coded = r.Keys
	}
	return &scan
}

// WithInt32s returns a scan that may give some dimensions in 32 bits, as the package block describes.
// Its consumer must ask for no order.
func (s *Scan) WithInt32s(dimensions ...int) *Scan {
	scan := *s
	scan.shortcuts.Int32s = dimensions
	return &scan
}

// repeats reports whether the selection has a column of its input more than once.
func (s *selection) repeats(source int) bool {
	return slices.Contains(s.sources[slices.Index(s.sources, source)+1:], source)
}

func (s *selection) sourcesOf(columns []int) []int {
	sources := make([]int, len(columns))
	for i, c := range columns {
		sources[i] = s.sources[c]
	}
	return sources
}
