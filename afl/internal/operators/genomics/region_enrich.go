package genomics

import (
	"arrayd/afl/internal/algorithms/significance"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/genome/region"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_enrich(query, regions, universe [, tail:'greater'|'less'|'two'] [, samples:array])",
		Help: "For every sample, counts as LOLA does the regions of the universe (its samples pooled) that are overlapped " +
			"by both the query and the sample, by the query alone, by the sample alone, and by neither. " + enrichmentHelp,
		Example:  "region_enrich('1 250 320', example(peaks), region_pool(example(peaks)))",
		Keywords: enrichmentKeywords,
		Traits:   enrichmentTraits(12),
		Bind: func(c *bind.Call) (plan.Node, error) {
			n, err := bindEnrichment(c, "the universe")
			n.counting = universeCounting{query: n.query, a: n.a, universe: n.background}
			return n, err
		},
	})
}

// universeCounting fills tables with the regions of a universe. It first marks those that the query hits.
// A sample's sorted regions then give each one that they hit once, so no sample costs a pass over the universe.
type universeCounting struct{ query, a, universe operand }

func (n universeCounting) pooling() pooling {
	const hitBytes = 4
	return pooling{operand: n.universe, columns: n.universe.shape().Set(), scratch: hitBytes}
}

func (n universeCounting) plan() []*plan.Step {
	return []*plan.Step{
		n.query.input(n.query.shape().Set(), exec.By(region.Chr, region.Left).Grouped(1)),
		n.a.input(n.a.shape().Set(region.Sid), exec.RowMajor(region.Left+1).Grouped(byChromosome)),
		n.pooling().plan(),
	}
}

func (n universeCounting) count(r *exec.Run, step *plan.Step, ledger *sampleLedger) (func(sampleCounts) significance.Table, error) {
	universe, err := n.pooling().open(r, step.Inputs[backgroundInput], nil)
	if err != nil {
		return nil, err
	}
	defer universe.close()
	marks, err := n.markQuery(r, step.Inputs[queryInput], universe)
	if err != nil {
		return nil, err
	}
	var all, inQuery int64
	for _, inPile := range marks {
		all += int64(len(inPile))
		for _, mark := range inPile {
			inQuery += int64(mark)
		}
	}
	return func(sample sampleCounts) significance.Table {
		sampleAlone := sample.total - sample.shared
		return significance.Table{N11: sample.shared, N12: inQuery - sample.shared, N21: sampleAlone, N22: all - inQuery - sampleAlone}
	}, countMarked(step.Inputs[samplesInput], universe, marks, ledger)
}

// markQuery returns, for each row of each pile of the universe, 1 if the query hits it and otherwise 0.
func (n universeCounting) markQuery(r *exec.Run, query *plan.Step, universe *pooled) ([][]uint8, error) {
	marks, memory := make([][]uint8, len(universe.piles)), r.Memory.Share()
	for i, pile := range universe.piles {
		if err := insist(memory, int64(pile.cells), n.universe.operator, "a mark for each region of "+n.universe.text); err != nil {
			return nil, err
		}
		marks[i] = make([]uint8, pile.cells)
	}
	// No chromosome is split between parts, so no two workers mark one row.
	return marks, universe.drainBeside(query, exec.Order{}, func(read exec.Reader) func(int) error {
		finder := newHitFinder(universe)
		return func(part int) error {
			finder.restart()
			return read(part, func(in *chunk.Batch) error {
				return finder.find(in, func(pile int, rows []int32) {
					for _, row := range rows {
						marks[pile][row] = 1
					}
				})
			})
		}
	})
}

// countMarked notes how many of the universe's regions each sample hits, and how many of those are marked.
func countMarked(samples *plan.Step, universe *pooled, marks [][]uint8, ledger *sampleLedger) error {
	chromosomeMajor := exec.By(region.Chr, region.Sid, region.Left).Grouped(byChromosome)
	return universe.drainBeside(samples, chromosomeMajor, func(read exec.Reader) func(int) error {
		finder, page := newHitFinder(universe), ledgerPage{ledger: ledger}
		var sample chunk.Batch
		var sid int64
		take := func(in *chunk.Batch) error {
			for from, to := range runsOf(in, region.Sid) {
				if next := in.Cols[region.Sid].Int(from); next != sid {
					sid = next
					finder.restart()
				}
				entry := page.entry(sid)
				sample.View(in, from, to)
				err := finder.find(&sample, func(pile int, rows []int32) {
					entry.total += int64(len(rows))
					for _, row := range rows {
						entry.shared += int64(marks[pile][row])
					}
				})
				if err != nil {
					return err
				}
			}
			return nil
		}
		return func(part int) error {
			finder.restart()
			return page.fill(read, part, take)
		}
	})
}

// hitFinder finds the regions of the universe that one list of regions hits, for one worker.
type hitFinder struct {
	universe *pooled
	load     func(chr int64) (*loaded, error)
	// It has got to the pile at this place, and has passed so many of its rows.
	pile, passed int

	flat   flattener
	placer placer
	view   chunk.Batch
	rows   []int32
}

func newHitFinder(universe *pooled) *hitFinder {
	return &hitFinder{universe: universe, load: universe.newLoader()}
}

// restart begins another list.
func (f *hitFinder) restart() { f.passed = 0 }

// find takes the list's next regions, by chromosome and left, and gives the rows that none before them has hit.
func (f *hitFinder) find(in *chunk.Batch, found func(pile int, rows []int32)) error {
	for from := 0; from < in.Len; from += f.view.Len {
		f.view.View(in, from, f.universe.runEnd(in, from))
		chr := f.view.Cols[region.Chr].Int(0)
		place, exists := f.universe.find(chr)
		if !exists {
			continue
		}
		if place != f.pile {
			f.pile, f.passed = place, 0
		}
		pile, err := f.load(chr)
		if err != nil {
			return err
		}
		onLine := f.placer.place(&pile.layout, probes{Regions: f.flat.regions(&f.view, false), cells: &f.view}, 0)
		f.rows, f.passed = pile.FirstHits(f.rows[:0], onLine, f.passed)
		found(place, f.rows)
	}
	return nil
}
