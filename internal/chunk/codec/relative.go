package codec

import (
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

// relative is a column stored as its differences from the column before it.
type relative struct {
	previous, differences decoder[int64]
	scratch               *[]int64
}

// differencesFrom returns values minus previous if that is clearly cheaper to store, and
// otherwise nil. It has to be clearly, because reading them back takes two columns.
func (e *Encoder) differencesFrom(previous, values []int64) []int64 {
	e.differences = reuse.Resized(e.differences, len(values))
	sample := func(piece int) int {
		own := pieceOf(values, piece)
		differences := pieceOf(e.differences, piece)
		kernel.SubInts(differences, own, pieceOf(previous, piece))
		deltas, _ := deltasOf(own, &e.deltas)
		alone := min(chooseFrame(own).size, chooseFrame(deltas).size)
		return 15*alone - 16*chooseFrame(differences).size - 16*pieceEntryBytes
	}
	gain := 0
	for piece := range samplePieces(len(values)) {
		gain += sample(piece)
	}
	if gain <= 0 {
		return nil
	}
	kernel.SubInts(e.differences, values, previous)
	return e.differences
}

func (r *relative) read(dst []int64, from int) error {
	return r.decode(dst, Cells{Span: Span{from, from + len(dst)}}, nil)
}

func (r *relative) gather(dst []int64, cells []int32) error {
	return r.decode(dst, Cells{Only: cells}, nil)
}

// decode reads the cells. previous is their values in the column before, or nil if not at hand.
func (r *relative) decode(dst []int64, cells Cells, previous []int64) error {
	if previous == nil {
		*r.scratch = reuse.Resized(*r.scratch, len(dst))
		previous = *r.scratch
		if err := decode(r.previous, previous, cells); err != nil {
			return err
		}
	}
	for done := 0; done < len(dst); {
		strip := firstStrip(dst[done:], int(cells.at(done)))
		if err := decode(r.differences, strip, cells.part(done, done+len(strip))); err != nil {
			return err
		}
		kernel.AddInts(strip, strip, previous[done:])
		done += len(strip)
	}
	return nil
}
