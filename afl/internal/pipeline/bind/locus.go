package bind

import (
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/internal/description"
)

// A LocusFinder returns the stretch of a chromosome that an operator chooses regions from, or nil if there
// is no single one. It may read cells, since a gene's place is known only from its annotation.
type LocusFinder func(*exec.Run) (*description.Locus, error)

// SetLocus is for an operator that chooses the regions of one stretch of a chromosome.
func (c *Call) SetLocus(find LocusFinder) { c.tree.findLocus = find }

// Locus returns the stretch that t, or else its first operand and so on down, was asked for. It is nil if there is none.
func (t *Tree) Locus(r *exec.Run) (*description.Locus, error) {
	switch {
	case t.findLocus != nil:
		return t.findLocus(r)
	case len(t.Operands) == 0:
		return nil, nil
	}
	return t.Operands[0].Locus(r)
}
