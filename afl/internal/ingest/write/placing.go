package write

import (
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/coords"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// Placing says where cells go in a stored array. Where both have coords, a cell goes to the position that has its value,
// and values past the array's last extend it. Along any other dimension a cell keeps its position.
type Placing struct {
	// Schema is the array's, with the coords that the cells add.
	Schema array.Schema
	moves  []move
}

// move takes cells to other positions along one dimension.
type move struct {
	dimension int
	// positions has the new position for each of the cells' coords, and index finds which of those a cell has.
	positions []int64
	index     func(held int64) (int, error)
}

// Place returns the placing of cells with the given dimensions.
func Place(dims []array.Dimension, target array.Schema) (Placing, error) {
	p := newPlacing(target)
	for d, dim := range dims {
		if dim.Coords == nil || target.Dims[d].Coords == nil {
			continue
		}
		positions, err := p.extend(d, dim.Coords)
		if err != nil {
			return p, err
		}
		if stay := len(positions) == 0 || positions[0] == dim.Low && positions[len(positions)-1] == dim.High; !stay {
			p.moves = append(p.moves, move{d, positions, func(position int64) (int, error) { return int(position - dim.Low), checkPosition(dim, position) }})
		}
	}
	return p, nil
}

func newPlacing(target array.Schema) Placing {
	target.Dims = slices.Clone(target.Dims)
	return Placing{Schema: target}
}

// extend adds incoming coords to a dimension, and returns the position of each.
func (p *Placing) extend(d int, incoming *array.Coords) (positions []int64, err error) {
	dim := &p.Schema.Dims[d]
	extended, indexes, err := coords.Extend(dim.Name, dim.Coords, incoming)
	if err != nil {
		return nil, err
	}
	dim.Coords, dim.High = extended, dim.Low+int64(extended.Len())-1
	for _, index := range indexes {
		positions = append(positions, dim.Low+int64(index))
	}
	return positions, nil
}

// Moves reports whether any cell changes its position.
func (p Placing) Moves() bool { return len(p.moves) > 0 }

// Write extends the named array's coords, and writes cells that are in row-major order where they were.
func (p Placing) Write(r *exec.Run, txn *store.Txn, name string, mode store.Mode, cells exec.Stream) (_ Written, err error) {
	if err := txn.Annotate(name, p.Schema); err != nil {
		return Written{}, err
	}
	if p.Moves() {
		cells = cells.Through(p.newMover)
	}
	if rank := len(p.Schema.Dims); slices.ContainsFunc(p.moves, func(m move) bool { return !slices.IsSorted(m.positions) }) {
		if cells, err = r.Sort(cells, exec.RowMajor(rank).Grouped(rank)); err != nil {
			return Written{}, err
		}
	}
	return writeStream(r, txn, name, p.Schema, mode, cells)
}

func (p Placing) newMover() exec.Stage {
	var out chunk.Batch
	moved := make([]chunk.Vector, len(p.moves))
	return func(in *chunk.Batch, emit exec.Emit) error {
		out.Len, out.Cols = in.Len, append(out.Cols[:0], in.Cols...)
		for i, m := range p.moves {
			from, to := &in.Cols[m.dimension], &moved[i]
			to.Reset(array.Int64, len(from.Ints))
			to.Const = from.Const
			for cell, held := range from.Ints {
				index, err := m.index(held)
				if err != nil {
					return err
				}
				to.Ints[cell] = m.positions[index]
			}
			out.Cols[m.dimension] = *to
		}
		return emit(&out)
	}
}

func checkPosition(dim array.Dimension, position int64) error {
	if position < dim.Low || position > dim.High {
		return sqlerr.New(sqlerr.OutOfBounds, "%s has coords for the positions %d to %d; got %d", dim.Name, dim.Low, dim.High, position)
	}
	return nil
}
