package genomics

import (
	"fmt"
	"math/big"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/algorithms/significance"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/genome/region"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_fisher(query, regions, sizes [, tail:'greater'|'less'|'two'] [, samples:array])",
		Help: "For every sample, makes the table of bedtools fisher: the pairs of a region of the query and one of the sample that overlap, " +
			"the query's regions less those pairs, the sample's less those pairs, and an estimate of how many more regions the genome has room for. " + enrichmentHelp,
		Example:  "region_fisher('1 250 320', example(peaks), example(sizes))",
		Keywords: enrichmentKeywords,
		Traits:   enrichmentTraits(2),
		Bind: func(c *bind.Call) (plan.Node, error) {
			n, err := bindEnrichment(c, "the list of sizes")
			n.counting = pairCounting{query: n.query, a: n.a, sizes: chromosomeSizes{operand: n.background, regionsText: n.a.text, notices: c.Notices}}
			return n, err
		},
	})
}

// pairCounting fills tables as bedtools fisher does. It holds the query, and reads A once, in any order.
type pairCounting struct {
	query, a operand
	sizes    chromosomeSizes
}

func (n pairCounting) pooling() pooling {
	return pooling{operand: n.query, Options: interval.Options{Ends: true}, columns: n.query.shape().Set()}
}

func (n pairCounting) plan() []*plan.Step {
	return []*plan.Step{n.pooling().plan(), n.planSamples(n.a.node), n.sizes.pooling().plan()}
}

// planSamples plans A's cells as they are. A [pairCounter] checks that they are regions.
func (n pairCounting) planSamples(a plan.Node) *plan.Step {
	return plan.Input(a, plan.Request{Columns: n.a.shape().Set(region.Sid, region.Chr, region.Left, region.Right)})
}

// withInt32Ends returns a node whose lefts and rights may come in 32 bits, if they come straight from storage.
func withInt32Ends(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Scan:
		return n.WithInt32s(region.Left, region.Right)
	case samples:
		// A scan with very many conditions takes no more, and a filter would have to choose the samples.
		if scan, ok := n.input.(*plan.Scan); ok && scan.IsWhole() {
			n.input = withInt32Ends(scan)
		}
		return n
	}
	return n
}

func (n pairCounting) count(r *exec.Run, step *plan.Step, ledger *sampleLedger) (func(sampleCounts) significance.Table, error) {
	genome, err := n.sizes.readTable(r, step.Inputs[backgroundInput])
	if err != nil {
		return nil, err
	}
	query, err := n.indexQuery(r, step.Inputs[queryInput], genome)
	if err != nil {
		return nil, err
	}
	defer query.close()
	if query.intervals != nil {
		step.Replan(samplesInput, n.planSamples(withInt32Ends(n.a.node)))
	}
	err = query.drainBeside(step.Inputs[samplesInput], exec.By(region.Chr), func(read exec.Reader) func(int) error {
		counter := n.newCounter(genome, query, ledger)
		return func(part int) error { return counter.page.fill(read, part, counter.add) }
	})
	whole := query.whole
	return func(sample sampleCounts) significance.Table { return fisherTable(whole, sample, genome.bases) }, err
}

// fisherTable returns a sample's table. A region may be in several pairs, so a difference that would be negative is 0.
func fisherTable(query, sample sampleCounts, genomeBases int64) significance.Table {
	pairs := sample.shared
	table := significance.Table{N11: pairs, N12: max(query.total-pairs, 0), N21: max(sample.total-pairs, 0)}
	if query.total == 0 || sample.total == 0 {
		return table
	}
	// The genome is taken to have room for its length over the sum of the two mean lengths, each plus 1.
	width := new(big.Rat).SetFrac(query.bases.big(), big.NewInt(query.total))
	width.Add(width, new(big.Rat).SetFrac(sample.bases.big(), big.NewInt(sample.total))).Add(width, big.NewRat(2, 1))
	room := big.NewInt(genomeBases)
	room.Mul(room, width.Denom()).Quo(room, width.Num())
	table.N22 = max(room.Int64()-table.N11-table.N12-table.N21, 0)
	return table
}

// indexedQuery is the query's regions, ready to be searched.
type indexedQuery struct {
	*pooled
	// whole counts those that are on the genome's chromosomes, and their bases.
	whole sampleCounts
	// intervals has the same regions by chromosome, in a form that is far faster to search where it can be used.
	// It is nil if memory is short, and has nil for a chromosome whose coordinates are too great.
	intervals map[int64]*kernel.Intervals
}

func (n pairCounting) indexQuery(r *exec.Run, step *plan.Step, genome sizeTable) (*indexedQuery, error) {
	all, err := n.pooling().open(r, step, nil)
	if err != nil {
		return nil, err
	}
	query := &indexedQuery{pooled: all}
	if !all.onDisk {
		bytes := 0
		for _, pile := range all.piles {
			bytes += kernel.IntervalsBytes(pile.cells) + len(pile.loaded.chromosomes)*kernel.IntervalsBytes(0)
		}
		if bytes <= r.Allowance || all.memory.TryTake(int64(bytes)) {
			query.intervals = map[int64]*kernel.Intervals{}
		}
	}
	return query, all.eachPile(func(pile *loaded) error {
		regions := pile.regions()
		for place, chr := range pile.chromosomes {
			if _, sized := genome.lengths[chr]; !sized {
				n.doubtUnsized(n.query)
				continue
			}
			from, to := pile.rows[place], pile.rows[place+1]
			lefts, rights := regions.Lefts[from:to], regions.Rights[from:to]
			query.whole.addRegions(lefts, rights)
			if query.intervals != nil {
				query.intervals[chr] = kernel.NewIntervals(lefts, rights)
			}
		}
		return nil
	})
}

// doubtUnsized says that some regions are left out. One odd scaffold in one of thousands of samples must not fail a search.
func (n pairCounting) doubtUnsized(o operand) {
	n.sizes.notices.Doubt(fmt.Sprintf("%s: %s has regions on chromosomes that are not in %s, and those are not counted. Check that both are of one assembly, "+
		"or leave them out first with region_filter(regions, sizes).", o.operator, o.text, n.sizes.text))
}
