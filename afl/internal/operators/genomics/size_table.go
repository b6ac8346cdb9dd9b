package genomics

import (
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// sizeTable is all the chromosomes' sizes at once, for an operator that needs the whole genome.
type sizeTable struct {
	lengths map[int64]int64
	// bases is the sum of the lengths.
	bases int64
}

func (s *chromosomeSizes) pooling() pooling {
	return pooling{operand: s.operand, columns: s.shape().Set()}
}

// readTable runs the step that the sizes' pooling has planned.
func (s *chromosomeSizes) readTable(r *exec.Run, step *plan.Step) (sizeTable, error) {
	const entryBytes = 40
	table, memory := sizeTable{lengths: map[int64]int64{}}, r.Memory.Share()
	all, err := s.pooling().open(r, step, nil)
	if err != nil {
		return table, err
	}
	defer all.close()
	err = all.eachPile(func(pile *loaded) error {
		for place, chr := range pile.chromosomes {
			length := s.lengthOf(pile, place)
			table.lengths[chr], table.bases = length, table.bases+length
			if table.bases > array.MaxCoordinate {
				return sqlerr.New(sqlerr.OverLimit, "%s: the chromosomes of %s are longer together than the limit of 2^62 - 1 bases", s.operator, s.text)
			}
		}
		return insistUpTo(memory, len(table.lengths)*entryBytes, s.operator, "the sizes in "+s.text)
	})
	return table, err
}
