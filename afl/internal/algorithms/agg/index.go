package agg

import (
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
)

// repeated is a value that stands for so many cells.
type repeated struct {
	value array.Value
	cells int
}

// indexRule returns a few values that an aggregate takes just as it would take one column of a whole block,
// and finds them in the block's index entry. It fails if the entry does not say enough.
type indexRule func(info *block.Info, column int) (equivalent []repeated, ok bool)

// valuesIn returns the number of a block's cells in which a column is not null, or of all for -1.
func valuesIn(info *block.Info, column int) int {
	if column < 0 {
		return info.Cells
	}
	return info.Cells - int(info.Columns[column].Nulls)
}

// UsesIndex reports whether the index entries of blocks may be enough for all the aggregates.
func (l List) UsesIndex() bool {
	for _, a := range l {
		if a.fromIndex == nil {
			return false
		}
	}
	return len(l) > 0
}

// AddBlock adds all the cells of a block to group 0, if its index entry is enough for every
// aggregate, and reports whether it did. The set's list must be one that [List.UsesIndex].
func (s *Set) AddBlock(info *block.Info) bool {
	equivalents := make([][]repeated, len(s.list))
	for i, a := range s.list {
		if valuesIn(info, a.Input) == 0 {
			continue
		}
		var ok bool
		if equivalents[i], ok = a.fromIndex(info, a.Input); !ok {
			return false
		}
	}
	var v [1]chunk.Vector
	for i, equivalent := range equivalents {
		for _, r := range equivalent {
			if r.cells > 0 {
				v[0].SetConst(r.value)
				s.members[i].Add(One(0, r.cells), v[:])
			}
		}
	}
	return true
}
