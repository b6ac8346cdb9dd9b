package genomics

import (
	"fmt"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/internal/genome/region"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_blocks(regions)",
		Help: "Gives each block of BED12 or gappedPeak, such as a transcript's exon, as a region with the attributes of the whole. In the " +
			"place of blockCount and the two lists comes block, which counts from 1 along the strand, with . read as +. A region whose lists " +
			"are null is one block.",
		Example: "region_blocks(example(genes))",
		Traits:  withinSamples(40, region.Sid, region.Chr),
		Bind:    bindBlocks,
	})
}

func bindBlocks(c *bind.Call) (plan.Node, error) {
	a, err := bindFirst(c, 1, 1)
	if err != nil {
		return nil, err
	}
	lists, number := findBlockLists(a), a.width()
	if len(lists.columns) == 0 {
		c.Notices.Doubt(fmt.Sprintf("region_blocks: %s has no blockSizes and blockStarts, so each region is one block. "+
			"Keep both until after region_blocks; the exons of a GTF or GFF3 are filter(..., feature = 'exon').", a.text))
	}
	n := perRegion{
		label: c.Syntax.Name, shape: a.resultShape(a.shape().Attrs(), []plan.Column{intColumn("block")}), a: a, effect: moves,
		reads: append([]int{region.Strand}, lists.columns...), makes: []int{number},
		newFind: func() finder { return findBlocks(lists.newReader(), number) },
	}.withLandmarks(c)
	kept := plan.Except(plan.Span(0, number+1), lists.columns)
	return plan.Select(n, plan.Shape{Columns: n.shape.Pick(kept), Rank: region.Rank}, kept), nil
}

// findBlocks returns a finder of each region's blocks, which it numbers in the given column.
func findBlocks(reader *blockReader, number int) finder {
	return func(a probes, i int, _ *loaded, out *found) (int, error) {
		for ; i < len(a.Lefts) && !out.full(); i++ {
			blocks, err := reader.read(a.cells, i)
			if err != nil {
				return i, err
			}
			for b, block := range blocks {
				before := b
				if a.Strands[i] == region.Reverse {
					before = len(blocks) - 1 - b
				}
				out.moved(i, block.left, block.right)
				out.made[number].AppendValue(integer(int64(before + 1)))
			}
		}
		return i, nil
	}
}
