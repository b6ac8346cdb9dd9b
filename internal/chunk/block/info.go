// Package block stores up to [MaxCells] cells, in row-major order, as one byte string for each
// column and an [Info] that describes them all.
//
// A block never changes, so goroutines share its Info and bytes without locks; each has its own
// [Encoder] or [Reader]. Damaged bytes give an error that matches [ErrCorrupt], never a panic.
// docs/format.md describes the bytes.
package block

import (
	"math"

	"arrayd/array"
	"arrayd/internal/chunk/codec"
	"arrayd/internal/chunk/where"
)

// MaxCells is the most cells that a block holds.
const MaxCells = 65536

// ErrCorrupt is matched by every error about damaged bytes. Its SQLSTATE is sqlerr.Corrupt.
var ErrCorrupt = codec.ErrCorrupt

// Info is a block's entry in the index. It never changes.
type Info struct {
	Cells int
	// First and Last are the coordinates of the first and last cell.
	First, Last []int64
	// Columns has the dimensions, then the attributes.
	Columns []ColumnInfo
}

// ColumnInfo describes one column of a block. It is small, since every block's stays in memory.
type ColumnInfo struct {
	// Size is the number of bytes stored. It is 0 for a column that the Info alone describes.
	Size   int
	Nulls  int32
	Type   array.Type
	HasNaN bool

	form   form
	hasSum bool
	// null is [array.Value.Null] for both bounds. Unless the column is constant it is 0 or 1.
	null uint8
	// The bounds: integers, or the bits of floats, or else texts.
	low, high int64
	texts     *[2]string
	// sum is an integer or the bits of a float. See [Info.Sum].
	sum int64
}

// form says where a column's values come from.
type form uint8

const (
	stored   form = iota // its bytes
	constant             // its least value
	dense                // the block's box
)

// Min returns the least value that is neither null nor NaN, or a null if there is none.
// For long texts it returns a short one that is no greater.
func (c *ColumnInfo) Min() array.Value { return c.bound(c.low, 0) }

// Max is [ColumnInfo.Min] for the greatest value. For long texts it returns a short one that
// is no less, or a null in the rare case that there is no such text.
func (c *ColumnInfo) Max() array.Value {
	high := c.bound(c.high, 1)
	if high.Text == unbounded {
		return array.Value{Type: c.Type, Null: 1}
	}
	return high
}

func (c *ColumnInfo) bound(bits int64, end int) array.Value {
	v := array.Value{Type: c.Type, Null: c.null}
	switch {
	case c.null != 0:
	case c.Type.Kind() == array.IntKind:
		v.Int = bits
	case c.Type.Kind() == array.FloatKind:
		v.Float = math.Float64frombits(uint64(bits))
	default:
		v.Text = c.texts[end]
	}
	return v
}

func (c *ColumnInfo) setBounds(low, high array.Value) {
	switch c.null = low.Null; {
	case c.null != 0:
	case c.Type.Kind() == array.IntKind:
		c.low, c.high = low.Int, high.Int
	case c.Type.Kind() == array.FloatKind:
		c.low, c.high = int64(math.Float64bits(low.Float)), int64(math.Float64bits(high.Float))
	default:
		c.texts = &[2]string{low.Text, high.Text}
	}
}

// Bounds returns the least and greatest coordinate along a dimension.
func (info *Info) Bounds(dimension int) (low, high int64) {
	return info.Columns[dimension].low, info.Columns[dimension].high
}

// Size returns the bytes stored for all columns.
func (info *Info) Size() int {
	size := 0
	for c := range info.Columns {
		size += info.Columns[c].Size
	}
	return size
}

// Judge says for how many of the block's cells all the conditions hold.
func (info *Info) Judge(conds []*where.Condition) where.Verdict {
	verdict := where.All
	for _, cond := range conds {
		if verdict = min(verdict, info.Columns[cond.Column].judge(cond)); verdict == where.None {
			break
		}
	}
	return verdict
}

func (c *ColumnInfo) judge(cond *where.Condition) where.Verdict {
	var verdict where.Verdict
	switch {
	case c.null != 0:
		return where.None
	case c.Type.Kind() == array.IntKind:
		verdict = cond.JudgeInts(c.low, c.high)
	case c.Max().Null != 0, c.HasNaN && cond.NaN:
		return where.Some
	default:
		verdict = cond.Judge(c.Min(), c.Max())
	}
	if c.Nulls > 0 || c.HasNaN {
		return min(verdict, where.Some)
	}
	return verdict
}
