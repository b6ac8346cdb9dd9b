package genomics

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/genome/region"
)

// landmarks is an operand's attributes that name bases within each region: the summit, the ends
// of the thick part, and the blocks. When a region gets other ends they stay at the same bases,
// as far as those are still in the region. The zero value has none.
type landmarks struct {
	// Each list holds columns, and is empty if the operand lacks them. Blocks has the sizes, the
	// starts and, if there is one, the count.
	peak, thick, blocks []int
	// operator and operand are for messages.
	operator, operand string
	// travel, if set, says how far the landmarks of a region move along with it, instead of staying at their bases.
	travel func(r stretch, strand int64) int64
}

// findLandmarks returns the landmarks among some attributes of o. It goes by names and types.
func findLandmarks(c *bind.Call, o operand, attrs []int) landmarks {
	l := landmarks{
		peak: o.attributesNamed(attrs, countsBases, region.Peak), thick: o.attributesNamed(attrs, countsBases, region.ThickStart, region.ThickEnd),
		operator: o.operator, operand: o.text,
	}
	isText := func(column plan.Column) bool { return column.Type == array.String }
	starts := o.attributesNamed(attrs, isText, region.BlockStarts, region.ChromStarts)
	lists := append(o.attributesNamed(attrs, isText, region.BlockSizes), starts[:min(len(starts), 1)]...)
	blocks := slices.Concat(lists, o.attributesNamed(attrs, countsBases, region.BlockCount))
	if len(lists) == 2 {
		l.blocks = blocks
	} else if len(blocks) > 0 {
		c.Notices.Doubt(fmt.Sprintf("%s: blocks can follow a region's new ends only with both blockSizes and blockStarts, so %s of %s still describes the old region. "+
			"Keep both until after %[1]s.", o.operator, o.column(blocks[0]).Name, o.text))
	}
	return l
}

// attributesNamed returns, for each of some names in turn, the first of attrs that has the name, if that attribute suits.
func (o operand) attributesNamed(attrs []int, suits func(plan.Column) bool, names ...string) (columns []int) {
	for _, name := range names {
		if i := slices.IndexFunc(attrs, func(a int) bool { return o.column(a).Name == name }); i >= 0 && suits(o.column(attrs[i])) {
			columns = append(columns, attrs[i])
		}
	}
	return columns
}

// countsBases reports whether a column can be a number of bases. A GMQL dataset may declare those as
// doubles, but a double that the query computed, as in max(signalValue) as peak, is something else.
func countsBases(column plan.Column) bool {
	return column.Type.IsInteger() || column.Type.IsNumeric() && !column.Computed
}

// adjust returns the shape of the moved regions, in which a landmark may be cut off, or be further
// from the left than a narrow type can count.
func (l landmarks) adjust(shape plan.Shape) plan.Shape {
	shape = shape.Clone()
	for _, c := range slices.Concat(l.peak, l.blocks) {
		shape.Columns[c].Nullable = true
	}
	for _, c := range slices.Concat(l.peak, l.thick) {
		if column := &shape.Columns[c]; column.Type.IsInteger() {
			column.Type = array.Int64
		} else {
			column.Type = array.Double
		}
	}
	return shape
}

// newMover returns a mover of the wanted landmarks for one worker. Shape is that of the moved regions.
func (l landmarks) newMover(shape plan.Shape, wanted plan.ColumnSet) *landmarkMover {
	l = l.only(wanted)
	lists := blockLists{columns: l.blocks, operator: l.operator, operand: l.operand}
	return &landmarkMover{landmarks: l, shape: shape, moved: make([]chunk.Vector, len(shape.Columns)), reader: lists.newReader()}
}

// only returns the landmarks that are needed to give the wanted columns.
func (l landmarks) only(wanted plan.ColumnSet) landmarks {
	isUnwanted := func(c int) bool { return !wanted[c] }
	l.peak, l.thick = slices.DeleteFunc(slices.Clone(l.peak), isUnwanted), slices.DeleteFunc(slices.Clone(l.thick), isUnwanted)
	if !slices.ContainsFunc(l.blocks, func(c int) bool { return wanted[c] }) {
		l.blocks = nil
	}
	return l
}

func (l landmarks) columns() []int { return slices.Concat(l.peak, l.thick, l.blocks) }

// stretch is the bases from left to right-1.
type stretch struct{ left, right int64 }

func (s stretch) length() int64 { return s.right - s.left }

func (s stretch) clamp(position int64) int64 { return min(max(position, s.left), s.right) }

// landmarkMover computes the landmarks of moved regions.
type landmarkMover struct {
	landmarks
	shape plan.Shape
	// moved has the vectors that are filled, each in its column's place.
	moved  []chunk.Vector
	reader *blockReader
	// remaining, sizes and starts are scratch for one region's blocks and their lists.
	remaining     []stretch
	sizes, starts []byte
}

// move sets the landmarks in out, which are lent until the next call. Region i of out is the cell
// picks[i] of in, with the ends lefts[i] and rights[i].
func (m *landmarkMover) move(out, in *chunk.Batch, picks []int32, lefts, rights []int64) error {
	columns := m.columns()
	if len(columns) == 0 {
		return nil
	}
	for _, c := range columns {
		m.moved[c].Reset(m.shape.Columns[c].Type, 0)
	}
	for i, pick := range picks {
		cell := int(pick)
		from, to := stretch{in.Cols[region.Left].Int(cell), in.Cols[region.Right].Int(cell)}, stretch{lefts[i], rights[i]}
		// Landmarks that travel are cut as if the new region had come back to them.
		var travelled int64
		if m.travel != nil {
			travelled = m.travel(from, in.Cols[region.Strand].Int(cell))
			to = stretch{to.left - travelled, to.right - travelled}
		}
		if from == to && travelled == 0 {
			m.keep(columns, in, cell)
			continue
		}
		for _, c := range m.peak {
			m.moved[c].AppendValue(movedPeak(in.Cols[c].Value(cell), from, to))
		}
		for _, c := range m.thick {
			m.moved[c].AppendValue(movedThickEnd(in.Cols[c].Value(cell), from, to, travelled))
		}
		if err := m.moveBlocks(in, cell, from, to); err != nil {
			return err
		}
	}
	for _, c := range columns {
		out.Cols[c] = m.moved[c]
	}
	return nil
}

func (m *landmarkMover) keep(columns []int, in *chunk.Batch, cell int) {
	for _, c := range columns {
		m.moved[c].AppendValue(in.Cols[c].Value(cell))
	}
}

// basesIn returns the number of bases in a value. It fails for a null and for a fraction.
func basesIn(v array.Value) (bases int64, ok bool) {
	if v.Type.IsInteger() {
		return v.Int, v.Null == 0
	}
	return int64(v.Float), v.Null == 0 && v.Float == math.Trunc(v.Float) && math.Abs(v.Float) <= array.MaxCoordinate
}

// basesValue returns a number of bases for a vector of any numeric type.
func basesValue(n int64) array.Value { return array.Value{Int: n, Float: float64(n)} }

// movedPeak leaves a negative peak alone, since that is how the peak formats say that there is none.
func movedPeak(peak array.Value, from, to stretch) array.Value {
	offset, ok := basesIn(peak)
	if !ok || offset < 0 {
		return peak
	}
	if summit := from.left + offset; to.left <= summit && summit < to.right {
		return basesValue(summit - to.left)
	}
	return array.Value{Null: 1}
}

// movedThickEnd leaves a 0 outside the region alone, since that is how gappedPeak says that nothing is thick.
func movedThickEnd(end array.Value, from, to stretch, travelled int64) array.Value {
	position, ok := basesIn(end)
	if !ok || position == 0 && from.left > 0 {
		return end
	}
	return basesValue(to.clamp(position) + travelled)
}

// moveBlocks appends what is left of one region's blocks.
func (m *landmarkMover) moveBlocks(in *chunk.Batch, cell int, from, to stretch) error {
	if !m.reader.listsBlocks(in, cell) {
		m.keep(m.blocks, in, cell)
		return nil
	}
	if err := m.reader.parse(in, cell); err != nil {
		return err
	}
	m.remaining = m.remaining[:0]
	for _, block := range m.reader.parsed {
		if left, right := to.clamp(from.left+block.Start), to.clamp(from.left+block.Start+block.Size); left < right {
			m.remaining = append(m.remaining, stretch{left, right})
		}
	}
	m.appendBlocks(in, cell, m.remaining, to.left)
	return nil
}

// appendBlocks appends the new blocks of a cell, whose region now starts at left. If there are none, the count is 0 and the lists are null.
func (m *landmarkMover) appendBlocks(in *chunk.Batch, cell int, blocks []stretch, left int64) {
	m.sizes, m.starts = m.sizes[:0], m.starts[:0]
	for _, block := range blocks {
		m.sizes = append(strconv.AppendInt(m.sizes, block.length(), 10), ',')
		m.starts = append(strconv.AppendInt(m.starts, block.left-left, 10), ',')
	}
	m.moved[m.blocks[0]].AppendValue(listLike(in.Cols[m.blocks[0]].Text(cell), m.sizes))
	m.moved[m.blocks[1]].AppendValue(listLike(in.Cols[m.blocks[1]].Text(cell), m.starts))
	for _, c := range m.blocks[2:] {
		m.moved[c].AppendValue(basesValue(int64(len(blocks))))
	}
}

// listLike returns a list that has a comma after each number, less the last comma if the model has none.
func listLike(model string, list []byte) array.Value {
	switch {
	case len(list) == 0:
		return array.Value{Null: 1}
	case !strings.HasSuffix(model, ","):
		list = list[:len(list)-1]
	}
	return array.Value{Text: string(list)}
}
