package genomics

import (
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/genome/region"
)

// pile is one chromosome of a pooled operand, or several small ones.
type pile struct {
	// It has all the regions on the chromosomes from first to last, which lie between left and right.
	first, last int64
	left, right int64
	pages       []exec.Page
	cells       int
	bytes       int64
	// firstRow counts the regions in the piles before it.
	firstRow int
	// loaded is nil while the operand is on disk.
	loaded *loaded
}

// gather keeps the sorted regions in the spool, and divides them into piles.
func (p *pooled) gather(sorted exec.Stream) error {
	columns, _ := p.kept()
	byPart := make([][]*pile, sorted.Parts)
	err := p.run.Drain(plan.Only(sorted, columns), func(read exec.Reader) func(int) error {
		var buffer exec.PageBuffer
		var view chunk.Batch
		return func(part int) error {
			return read(part, func(b *chunk.Batch) error {
				for from := 0; from < b.Len; from += view.Len {
					view.View(b, from, pageEnd(b, from))
					page, err := p.spool.Put(&view, &buffer)
					if err != nil {
						return err
					}
					byPart[part] = addPile(byPart[part], p.pileOf(&view, page), sameChromosome)
				}
				return nil
			})
		}
	})
	var whole []*pile
	for _, piece := range slices.Concat(byPart...) {
		whole = addPile(whole, piece, sameChromosome)
	}
	for _, next := range whole {
		p.piles = addPile(p.piles, next, p.mayShare)
	}
	return err
}

// A chromosome is small if it has fewer than longRun regions, and none of them ends beyond smallBases.
// So a batch of them end to end is far shorter than the greatest coordinate.
const smallBases = 1 << 40

// pageEnd returns where the page ends that starts at a cell. A page has one chromosome, or several small ones that
// it has whole. So those cannot include the batch's first or last, which other batches may have more of.
func pageEnd(b *chunk.Batch, from int) int {
	end := from
	for from > 0 {
		next := runEnd(b, end, region.Chr)
		if next == b.Len || next-end >= longRun || endsBeyond(&b.Cols[region.Right], end, next, smallBases) {
			break
		}
		end = next
	}
	if end > from {
		return end
	}
	return runEnd(b, from, region.Chr)
}

func endsBeyond(rights *chunk.Vector, from, to int, limit int64) bool {
	for i := from; i < to; i++ {
		if rights.Int(i) > limit {
			return true
		}
	}
	return false
}

// pileOf returns the pile that has only one page.
func (p *pooled) pileOf(cells *chunk.Batch, page exec.Page) *pile {
	const overhead, layoutBytes = 1 << 10, 5 * 8
	chrs := &cells.Cols[region.Chr]
	one := &pile{first: chrs.Int(0), last: chrs.Int(cells.Len - 1), pages: []exec.Page{page}, cells: cells.Len}
	one.left, _ = kernel.MinMaxInts(cells.Cols[region.Left].Ints)
	_, one.right = kernel.MinMaxInts(cells.Cols[region.Right].Ints)
	one.bytes = int64(overhead + page.FlatBytes() + cells.Len*p.BytesPerRegion() + pileBlocksBytes(p.blocks, cells))
	if one.isSmall() {
		one.bytes += int64(cells.Len * layoutBytes)
	}
	return one
}

func (p *pile) isSmall() bool { return p.first != p.last || p.cells < longRun && p.right <= smallBases }

func sameChromosome(a, b *pile) bool { return a.last == b.first }

// mayShare reports whether two neighbouring piles may become one. A pile must be small enough to load even when memory is short.
func (p *pooled) mayShare(a, b *pile) bool {
	return a.isSmall() && b.isSmall() && a.cells+b.cells <= chunk.BatchSize && a.bytes+b.bytes <= int64(p.run.Allowance)
}

// addPile appends a pile, or adds it to the last if the two belong together.
func addPile(piles []*pile, next *pile, together func(last, next *pile) bool) []*pile {
	if len(piles) == 0 || !together(piles[len(piles)-1], next) {
		return append(piles, next)
	}
	last := piles[len(piles)-1]
	last.last, last.left, last.right = next.last, min(last.left, next.left), max(last.right, next.right)
	last.pages, last.cells, last.bytes = append(last.pages, next.pages...), last.cells+next.cells, last.bytes+next.bytes
	return piles
}
