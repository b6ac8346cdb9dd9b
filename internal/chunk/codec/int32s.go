package codec

import "arrayd/internal/chunk/kernel"

// decoder32 is a decoder of integers that can give the low 32 bits of each, for about half the work.
type decoder32 interface {
	// read32 fills dst with whole pieces, from the given one on.
	read32(dst []int32, piece int) error
}

// own32 returns the decoder of the column's own bytes, and whether those are differences from the column before.
func (c *Column) own32() (own decoder32, isRelative bool) {
	ints := c.ints
	r, isRelative := ints.(*relative)
	if isRelative {
		ints = r.differences
	}
	own, _ = ints.(decoder32)
	return own, isRelative
}

// CanRead32 reports whether [Column.Read32] can be used, with or without the column before at hand.
func (c *Column) CanRead32(withPrevious bool) bool {
	own, isRelative := c.own32()
	return own != nil && c.nulls == nil && (withPrevious || !isRelative)
}

// Read32 fills dst with the low 32 bits of the cells of whole pieces, from the given piece on.
// Previous is the same of the column before, or nil.
func (c *Column) Read32(dst []int32, piece int, previous []int32) error {
	own, isRelative := c.own32()
	err := own.read32(dst, piece)
	if isRelative {
		kernel.Add32(dst, previous)
	}
	return err
}

func (p *packed) read32(dst []int32, piece int) error { //nolint:unparam // other encodings can fail
	kernel.Unpack32(dst, p.bits[piece*PieceCells/8*p.width:], p.width, p.base)
	return nil
}

func (p *patched) read32(dst []int32, piece int) error {
	for ; len(dst) > 0; piece++ {
		values, i := dst[:p.pieceLen(piece)], p.entry(piece)
		base := p.entries.bases[i]
		bits, exceptions, ok := p.bytesOf(i, len(values))
		if !ok {
			return errPieceSize(piece)
		}
		kernel.Unpack32(values, bits, int(p.entries.widths[i]), base)
		if !patch(values, exceptions, base) {
			return errException(piece)
		}
		if p.starts != nil {
			kernel.PrefixSum32(values, p.entries.starts[i])
		}
		dst = dst[len(values):]
	}
	return nil
}
