package codec

import (
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/where"
	"arrayd/internal/reuse"
)

// zones is the least and greatest value of each piece.
type zones struct{ least, greatest packed }

func (e *Encoder) appendZones(dst []byte, values []int64) []byte {
	pieces := countPieces(len(values))
	e.zones = reuse.Resized(e.zones, 2*pieces)
	least, greatest := e.zones[:pieces], e.zones[pieces:]
	for p := range pieces {
		least[p], greatest[p] = kernel.MinMaxInts(pieceOf(values, p))
	}
	return appendTable(appendTable(dst, least), greatest)
}

func readZones(in *Input, n int) *zones {
	return &zones{readTable(in, countPieces(n)), readTable(in, countPieces(n))}
}

// narrow appends the parts of the span that lie in pieces where c may hold.
// It reports whether c is sure to hold in all of them.
func (z *zones) narrow(dst []Span, span Span, c *where.Condition) (_ []Span, exact bool) {
	const step = 64
	var least, greatest [step]int64
	exact = true
	for first, end := span.From/PieceCells, countPieces(span.To); first < end; first += step {
		n := min(step, end-first)
		z.least.unpack(least[:n], first)
		z.greatest.unpack(greatest[:n], first)
		for i := range n {
			ranges := c.Ints[firstReaching(c.Ints, least[i]):]
			if len(ranges) == 0 || ranges[0].Low > greatest[i] {
				continue
			}
			exact = exact && ranges[0].Low <= least[i] && greatest[i] <= ranges[0].High
			from := (first + i) * PieceCells
			dst = appendSpan(dst, Span{max(from, span.From), min(from+PieceCells, span.To)})
		}
	}
	return dst, exact
}
