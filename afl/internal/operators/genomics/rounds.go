package genomics

import (
	"math"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
)

// Visits in row-major order pass over the whole pooled operand for each sample. If that operand is large, a chromosome's index
// has left the processor's cache, or even the memory, by the time the next sample needs it. So where nobody sees the order,
// the visits are made in rounds. A round takes all the samples through one chromosome, or through a few small ones.

// round is the visits of every sample to some neighbouring piles.
type round struct {
	// pooled has only those piles.
	pooled *pooled
	// The round's regions are in the parts from from to to-1 of the input.
	from, to int
}

// leastInRound is the fewest pooled regions that are worth a scan of their own.
const leastInRound = 8192

// cutIntoRounds divides the piles among rounds. It cuts only before a large pile, since how the small ones
// are shared depends on the memory, and the order of the visits must not.
func (p *pooled) cutIntoRounds() []round {
	const mostRounds = 64
	if len(p.piles) == 0 {
		return nil
	}
	last := p.piles[len(p.piles)-1]
	least := max(leastInRound, (last.firstRow+last.cells)/mostRounds)
	var rounds []round
	for from, to := 0, 1; to <= len(p.piles); to++ {
		if to == len(p.piles) || !p.piles[to].isSmall() && p.piles[to].firstRow-p.piles[from].firstRow >= least {
			some := *p
			some.piles = p.piles[from:to]
			rounds, from = append(rounds, round{pooled: &some}), to
		}
	}
	return rounds
}

// shareAmong returns the regions of each round, which together are all of o's.
// It returns nil unless storage can give each round its regions without reading many others.
func (o operand) shareAmong(rounds []round) []operand {
	whole := storedScan(o.node)
	if whole == nil || len(rounds) < 2 {
		return nil
	}
	shares, allowed := make([]operand, len(rounds)), 2*cellsToRead(whole)
	for i, r := range rounds {
		first, last := int64(math.MinInt64), int64(math.MaxInt64)
		if i > 0 {
			first = r.pooled.piles[0].first
		}
		if i+1 < len(rounds) {
			last = rounds[i+1].pooled.piles[0].first - 1
		}
		shares[i] = o.where(where.Between(region.Chr, first, last))
		scan := storedScan(shares[i].node)
		if scan == nil {
			return nil
		}
		if allowed -= cellsToRead(scan); allowed < 0 {
			return nil
		}
	}
	return shares
}

// inTurn returns a step that gives the input of one round after the other. Opening it tells the rounds their parts.
func inTurn(rounds []round, inputs []*plan.Step) *plan.Step {
	return plan.OverAll("a chromosome at a time", inputs, func(_ *exec.Run, streams []exec.Stream) (exec.Stream, error) {
		parts := 0
		for i := range streams {
			streams[i] = withAPart(streams[i])
			rounds[i].from, rounds[i].to = parts, parts+streams[i].Parts
			parts = rounds[i].to
		}
		return exec.Concat(streams...), nil
	})
}

// withAPart gives a stream without parts an empty one, whose reader can then visit the samples that have no region.
func withAPart(s exec.Stream) exec.Stream {
	if s.Parts > 0 {
		return s
	}
	s.Close()
	return exec.Of(new(chunk.Batch))
}
