package bind

import "arrayd/internal/description"

// SetLocus is for an operator that chooses the regions of one stretch of a chromosome.
func (c *Call) SetLocus(locus description.Locus) { c.tree.locus = &locus }

// Locus returns the stretch that t, or else its first operand and so on down, was asked for. It is nil if there is none.
func (t *Tree) Locus() *description.Locus {
	if t.locus != nil || len(t.Operands) == 0 {
		return t.locus
	}
	return t.Operands[0].Locus()
}
