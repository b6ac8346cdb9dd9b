package genomics

import (
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

// blockLists is the attributes in which an operand lists each region's blocks, as BED12 does.
// The zero value has none, so that each region is its own only block.
type blockLists struct {
	// columns has blockSizes, blockStarts and, if there is one, blockCount. It may be empty.
	columns []int
	// operator and operand are for messages.
	operator, operand string
}

// findBlockLists returns o's lists of blocks. It goes by names and types, and finds both lists or neither.
func findBlockLists(o operand) blockLists {
	sizes, starts := o.textAttribute(region.BlockSizes), o.textAttribute(region.BlockStarts, region.ChromStarts)
	if sizes < 0 || starts < 0 {
		return blockLists{}
	}
	lists := blockLists{columns: []int{sizes, starts}, operator: o.operator, operand: o.text}
	if count := o.shape().Index(region.BlockCount); count >= region.Rank && countsBases(o.column(count)) {
		lists.columns = append(lists.columns, count)
	}
	return lists
}

// textAttribute returns the string attribute that has the first of some names that any has, or -1.
func (o operand) textAttribute(names ...string) int {
	for _, name := range names {
		if c := o.shape().Index(name); c >= region.Rank && o.column(c).Type == array.String {
			return c
		}
	}
	return -1
}

// blockReader reads the blocks of regions, for one worker.
type blockReader struct {
	blockLists
	parsed []region.Block
	blocks []stretch
}

func (l blockLists) newReader() *blockReader { return &blockReader{blockLists: l} }

// listsBlocks reports whether a cell has both lists.
func (l blockLists) listsBlocks(cells *chunk.Batch, cell int) bool {
	return len(l.columns) > 0 && !cells.Cols[l.columns[0]].IsNull(cell) && !cells.Cols[l.columns[1]].IsNull(cell)
}

// lostAllBlocks reports whether a cell without lists counts 0 blocks, as does a piece that was cut from between two.
func (l blockLists) lostAllBlocks(cells *chunk.Batch, cell int) bool {
	if len(l.columns) < 3 {
		return false
	}
	count, known := basesIn(cells.Cols[l.columns[2]].Value(cell))
	return known && count == 0
}

// read returns the blocks of one cell as positions on its chromosome, in the order of its lists, and lent until the
// next call. A block that sticks out of its region is cut. A region without lists is one block, unless its blockCount is 0.
// The cells must have left, right and the lists' columns.
func (r *blockReader) read(cells *chunk.Batch, cell int) ([]stretch, error) {
	whole := stretch{cells.Cols[region.Left].Int(cell), cells.Cols[region.Right].Int(cell)}
	r.blocks = r.blocks[:0]
	if !r.listsBlocks(cells, cell) {
		if !r.lostAllBlocks(cells, cell) {
			r.blocks = append(r.blocks, whole)
		}
		return r.blocks, nil
	}
	if err := r.parse(cells, cell); err != nil {
		return nil, err
	}
	for _, block := range r.parsed {
		left := whole.left + block.Start
		r.blocks = append(r.blocks, stretch{whole.clamp(left), whole.clamp(left + block.Size)})
	}
	return r.blocks, nil
}

// parse sets parsed from the lists of a cell that has both.
func (r *blockReader) parse(cells *chunk.Batch, cell int) error {
	sizes, starts := cells.Cols[r.columns[0]].Text(cell), cells.Cols[r.columns[1]].Text(cell)
	var ok bool
	if r.parsed, ok = region.AppendBlocks(r.parsed[:0], sizes, starts); !ok {
		return sqlerr.New(sqlerr.BadArgument, "%s: the region of %s from %d to %d has the blockSizes %q and the blockStarts %q; expected two lists of equally many whole numbers",
			r.operator, r.operand, cells.Cols[region.Left].Int(cell), cells.Cols[region.Right].Int(cell), sizes, starts).WithHint("Leave the blocks out with discard.")
	}
	return nil
}
