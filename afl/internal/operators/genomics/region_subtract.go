package genomics

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/internal/genome/region"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_subtract(regions, others " + overlapSyntax + " [, strand:rule])",
		Help: "Gives the pieces of each region that none of the others covers, with the region's attributes. " +
			overlapHelp + " An overlapping region that counts is subtracted over its whole span, even with split. " + strandHelp,
		Example:  "region_subtract(example(peaks), example(genes))",
		Keywords: withOverlapKeywords("strand"),
		Traits:   withinSamples(30, region.Sid, region.Chr),
		Bind: func(c *bind.Call) (plan.Node, error) {
			n, err := bindAgainst(c, moves)
			if n.rule.judges() {
				n.find = findByMatches(addUncovered)
			} else {
				n.find, n.options.Union = findUncovered, true
			}
			return n, err
		},
	})
}

// findUncovered is for when all overlaps count, so that the union of the others will do.
func findUncovered(a probes, i int, b *loaded, out *found) (int, error) {
	for ; i < len(a.Lefts) && !out.full(); i++ {
		// The region may have been cut short on the line, so a piece that reaches its end there goes on to its real end.
		shift, end := a.Lefts[i]-a.onLine.Lefts[i], a.onLine.Rights[i]
		b.Uncovered(a.onLine, i, func(left, right int64) {
			if right == end {
				out.moved(i, left+shift, a.Rights[i])
			} else {
				out.moved(i, left+shift, right+shift)
			}
		})
	}
	return i, nil
}

// addUncovered adds the pieces of region i that none of some rising rows covers.
func addUncovered(a probes, i int, b *loaded, rows []int32, out *found) {
	left, right, others := a.Lefts[i], a.Rights[i], b.regions()
	for _, row := range rows {
		if others.Lefts[row] == others.Rights[row] { // It covers no base, and so cuts nothing in two.
			continue
		}
		if left < others.Lefts[row] {
			out.moved(i, left, others.Lefts[row])
		}
		left = max(left, others.Rights[row])
	}
	if left < right || len(rows) == 0 {
		out.moved(i, left, right)
	}
}
