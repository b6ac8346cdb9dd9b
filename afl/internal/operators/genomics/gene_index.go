package genomics

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"arrayd/internal/genome/region"
)

// geneIndex says what a region is to the genes of one chromosome. It never changes, so workers share it.
// The zero geneIndex has no genes.
type geneIndex struct {
	// starts has the first base of each transcript, in order. Of the transcripts that start at one base, genes has only the first.
	starts []int64
	genes  []startingGene

	promoters, exons, bodies coveredBases
}

type startingGene struct {
	geneNames
	reverse bool
}

// promoterWindow is how many bases before and after a transcript's first belong to its promoter.
type promoterWindow struct{ up, down int64 }

func (t transcript) start() int64 {
	if t.strand == region.Reverse {
		return t.right - 1
	}
	return t.left
}

func (w promoterWindow) around(t transcript) stretch {
	below, above := w.up, w.down
	if t.strand == region.Reverse {
		below, above = above, below
	}
	return stretch{t.start() - below, t.start() + 1 + above}
}

// newGeneIndex takes over the models' memory.
func newGeneIndex(models *geneModels, promoter promoterWindow) *geneIndex {
	slices.SortFunc(models.transcripts, func(a, b transcript) int {
		if byStart := cmp.Compare(a.start(), b.start()); byStart != 0 {
			return byStart
		}
		return cmp.Or(cmp.Compare(a.strand, b.strand), cmp.Compare(a.gene.name, b.gene.name), cmp.Compare(a.gene.id, b.gene.id))
	})
	x := new(geneIndex)
	var promoters, bodies []stretch
	for _, t := range models.transcripts {
		if len(x.starts) == 0 || x.starts[len(x.starts)-1] != t.start() {
			x.starts, x.genes = append(x.starts, t.start()), append(x.genes, startingGene{t.gene, t.strand == region.Reverse})
		}
		promoters, bodies = append(promoters, promoter.around(t)), append(bodies, t.stretch)
	}
	x.promoters, x.exons, x.bodies = basesCoveredBy(promoters), basesCoveredBy(models.exons), basesCoveredBy(bodies)
	return x
}

// nearest returns the gene whose start is nearest to a region, the lowest if several are, and the distance.
// That is negative if the region lies upstream of the start. The gene is nil if there is none.
func (x *geneIndex) nearest(r stretch) (gene *startingGene, distance int64) {
	// The start at higher is the first that is not below the region.
	higher, _ := slices.BinarySearch(x.starts, r.left)
	toLower, toHigher := int64(math.MaxInt64), int64(math.MaxInt64)
	if higher > 0 {
		toLower = r.left - x.starts[higher-1]
	}
	if higher < len(x.starts) {
		toHigher = max(x.starts[higher]-r.right+1, 0)
	}
	switch {
	case len(x.starts) == 0:
		return nil, 0
	case toLower <= toHigher:
		gene, distance = &x.genes[higher-1], toLower
	default:
		gene, distance = &x.genes[higher], -toHigher
	}
	if gene.reverse {
		distance = -distance
	}
	return gene, distance
}

// classOf returns the first of promoter, exon and intron that a region overlaps, or else intergenic.
func (x *geneIndex) classOf(r stretch) string {
	switch {
	case x.promoters.overlaps(r):
		return "promoter"
	case x.exons.overlaps(r):
		return "exon"
	case x.bodies.overlaps(r):
		return "intron"
	}
	return "intergenic"
}

// coveredBases is stretches that do not overlap, from left to right.
type coveredBases []stretch

// basesCoveredBy fuses stretches, in their own memory. Those that only touch stay apart, since
// a region of length 0 between them overlaps neither.
func basesCoveredBy(stretches []stretch) coveredBases {
	slices.SortFunc(stretches, func(a, b stretch) int { return cmp.Compare(a.left, b.left) })
	fused := stretches[:0]
	for _, s := range stretches {
		if last := len(fused) - 1; last >= 0 && s.left < fused[last].right {
			fused[last].right = max(fused[last].right, s.right)
		} else {
			fused = append(fused, s)
		}
	}
	return fused
}

func (c coveredBases) overlaps(r stretch) bool {
	i := sort.Search(len(c), func(i int) bool { return c[i].right > r.left })
	return i < len(c) && c[i].left < r.right
}
