package codec

import (
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/reuse"
)

// Column reads an encoded column. One goroutine uses it, and may open it again and again,
// which reuses its scratch memory. After a failed Open only opening is allowed.
type Column struct {
	layout

	scratch, previousValues []int64
	tested                  chunk.Vector
	testedNulls             []uint8
	matches                 []int32
	pattern                 pattern
}

// layout is what Open finds. Of the decoders of values only one is set, and none for a constant.
type layout struct {
	typ      array.Type
	cells    int
	constant bool
	value    array.Value
	zones    *zones
	nulls    decoder[int64]
	ints     decoder[int64]
	floats   decoder[float64]
	texts    decoder[string]
}

// inRuns is a decoder that knows where its values change.
type inRuns interface {
	meanRun(cells int) int
	runEnd(cell int) int64
	// narrow appends exactly the parts of the span where c holds.
	narrow(dst []Span, span Span, c *where.Condition) ([]Span, error)
}

// Open makes c the n cells of type t in data, which must not change while c is in use. It calls
// previous, which may be nil if there is none, only if the column is relative to the one before.
func (c *Column) Open(data []byte, t array.Type, n int, previous func() (*Column, error)) error {
	c.layout = layout{typ: t, cells: n}
	in := NewInput(data)
	flags := in.Byte()
	if flags == isConstant {
		c.OpenConstant(in.Value(t), n)
		return in.Finish()
	}
	allowed := byte(hasNulls)
	if t.Kind() == array.IntKind {
		allowed |= hasZones | isRelative
	}
	if flags&^allowed != 0 || flags&hasNulls != 0 && flags&hasZones != 0 || flags&isRelative != 0 && previous == nil {
		return Corrupt("a column of %s has the flags %#x", t, flags)
	}
	if flags&hasNulls != 0 {
		c.nulls = open(in, intEncodings, n)
	}
	if flags&hasZones != 0 {
		c.zones = readZones(in, n)
	}
	switch t.Kind() {
	case array.IntKind:
		c.ints = open(in, intEncodings, n)
	case array.FloatKind:
		c.floats = open(in, floatEncodings, n)
	case array.TextKind:
		c.texts = open(in, textEncodings, n)
	}
	if err := in.Finish(); err != nil || flags&isRelative == 0 {
		return err
	}
	return c.relateTo(previous)
}

func (c *Column) relateTo(previous func() (*Column, error)) error {
	before, err := previous()
	if err != nil {
		return err
	}
	if _, chained := before.ints.(*relative); chained || before.ints == nil || before.nulls != nil {
		return Corrupt("a column is relative to one that cannot precede it")
	}
	c.ints = &relative{previous: before.ints, differences: c.ints, scratch: &c.previousValues}
	return nil
}

// OpenConstant makes c n cells of one value.
func (c *Column) OpenConstant(value array.Value, n int) {
	c.layout = layout{typ: value.Type, cells: n, constant: true, value: value}
}

// OpenGrid makes c n coordinates of a dense block.
func (c *Column) OpenGrid(g Grid, n int) { c.layout = layout{typ: array.Int64, cells: n, ints: &g} }

// Read makes dst the given cells, at least one. A constant column gives a constant vector.
// previous is nil, or the same cells of the column before, which saves decoding them again.
func (c *Column) Read(dst *chunk.Vector, cells Cells, previous *chunk.Vector) (err error) {
	if c.constant {
		dst.SetConst(c.value)
		return nil
	}
	dst.Reset(c.typ, cells.Len())
	switch r, isRelative := c.ints.(*relative); {
	case isRelative && previous != nil && len(previous.Ints) == len(dst.Ints):
		err = r.decode(dst.Ints, cells, previous.Ints)
	case c.ints != nil:
		err = decode(c.ints, dst.Ints, cells)
	case c.floats != nil:
		err = decode(c.floats, dst.Floats, cells)
	default:
		err = decode(c.texts, dst.Texts, cells)
	}
	if err != nil || c.nulls == nil {
		return err
	}
	dst.Nulls, err = c.readNulls(dst.Nulls, cells)
	clearNulls(dst.Ints, dst.Nulls)
	clearNulls(dst.Floats, dst.Nulls)
	clearNulls(dst.Texts, dst.Nulls)
	return err
}

// Int returns one cell of a column of integers without nulls.
func (c *Column) Int(cell int) (int64, error) {
	if c.constant {
		return c.value.Int, nil
	}
	c.scratch = reuse.Resized(c.scratch, 1)
	err := c.ints.read(c.scratch, cell)
	return c.scratch[0], err
}

// runs returns the column's runs, if it is stored so that it knows them.
func (c *Column) runs() (inRuns, bool) {
	r, ok := c.ints.(inRuns)
	return r, ok && c.nulls == nil
}

// MeanRun returns the mean length of the runs that [Column.RunEnd] tells of.
func (c *Column) MeanRun() int {
	if r, ok := c.runs(); ok {
		return r.meanRun(c.cells)
	}
	if c.constant {
		return c.cells
	}
	return 1
}

// RunEnd returns a later cell up to which the given cell's value is known to last.
func (c *Column) RunEnd(cell int) int {
	if r, ok := c.runs(); ok {
		return int(min(r.runEnd(cell), int64(c.cells)))
	}
	if c.constant {
		return c.cells
	}
	return cell + 1
}

// Narrow appends the parts of the ascending spans in which cond may hold, as far as runs and
// zones tell without decoding a piece. It reports whether cond is sure to hold in all of them.
func (c *Column) Narrow(dst, spans []Span, cond *where.Condition) (_ []Span, exact bool, err error) {
	const shortestRun = 16 // below which testing every cell is faster
	r, known := c.runs()
	if _, dense := r.(*Grid); known && (dense || c.MeanRun() >= shortestRun) {
		for _, span := range spans {
			if dst, err = r.narrow(dst, span, cond); err != nil {
				return nil, false, err
			}
		}
		return dst, true, nil
	}
	if c.zones == nil {
		return append(dst, spans...), false, nil
	}
	exact = true
	for _, span := range spans {
		var sure bool
		dst, sure = c.zones.narrow(dst, span, cond)
		exact = exact && sure
	}
	return dst, exact, nil
}
