package genomics

import (
	"arrayd/afl/internal/algorithms/depth"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_histogram(regions [, strand:'same'] [, split:true] [, by:(name, ...)])",
		Help: "Gives the longest runs of equal, positive depth over all samples, as sample 1 with the depth as accumulation. With " +
			"strand:'same', the strands +, - and . are counted separately. With split:true, only BED12's blocks pile up. " + byHelp,
		Example:  "region_histogram(example(peaks))",
		Keywords: append([]string{"strand", "split"}, groupKeywords...),
		Traits: traits.Traits{
			Purity: traits.Pure, Decomposes: true,
			Division: traits.Sweep{Track: region.Chr, StateKey: changesKey}, Cost: traits.Cost{Nanos: 25, Blocking: true},
		},
		Bind: bindHistogram,
	})
}

type histogram struct {
	a operand
	// apart piles up each strand by itself.
	apart bool
}

func bindHistogram(c *bind.Call) (plan.Node, error) {
	a, err := bindFirst(c, 1, 1)
	if err != nil {
		return nil, err
	}
	apart, err := bindStrandsApart(c)
	if err != nil {
		return nil, err
	}
	split, err := bindSplit(c, a)
	if err != nil {
		return nil, err
	}
	if split {
		a = a.inBlocks()
	}
	return bindPooling(c, a, func(a operand, _ *sampleGroups) plan.Node { return histogram{a, apart} })
}

func (n histogram) Shape() plan.Shape {
	return n.a.resultShape([]plan.Column{intColumn("accumulation")})
}

// CanOrder knows that the strands of a chromosome, if apart, come one after the other.
func (n histogram) CanOrder(order exec.Order) bool {
	return isRowMajor(order) && (!n.apart || len(order.Keys) <= byChromosome)
}

func (n histogram) Push(c where.Condition) (plan.Node, bool) {
	if c.Column != region.Chr {
		return nil, false
	}
	n.a = n.a.where(c)
	return n, true
}

func (n histogram) Plan(want plan.Request) *plan.Step {
	return n.plan("region_histogram", want.Order.Whole == byChromosome, func(r *exec.Run, runs exec.Stream) exec.Stream {
		return inOnePart(r, runs, want.Order)
	})
}

// plan returns a step that gives what finish makes of the runs. With unsplit, no chromosome is split between parts.
func (n histogram) plan(label string, unsplit bool, finish func(*exec.Run, exec.Stream) exec.Stream) *plan.Step {
	trackDims := []int{region.Chr}
	if n.apart {
		trackDims = append(trackDims, region.Strand)
	}
	return plan.Over(label, n.a.input(n.a.shape().Set(trackDims...), exec.Order{}), func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		pile := depth.NewPile(r)
		err := r.Drain(in, func(read exec.Reader) func(int) error {
			collect := n.newCollector(pile, trackDims)
			return func(part int) error { return read(part, collect) }
		})
		if err != nil {
			return exec.Stream{}, err
		}
		runs, err := pile.Runs(unsplit)
		return finish(r, runs), err
	})
}

// newCollector returns what adds one worker's regions to the pile, a run on one track at a time.
func (n histogram) newCollector(pile *depth.Pile, trackDims []int) exec.Emit {
	collector := pile.NewCollector()
	var flat flattener
	return func(in *chunk.Batch) error {
		regions := flat.regions(in, n.apart)
		for from, to := range runsOf(in, trackDims...) {
			track := depth.Track{Chr: in.Cols[region.Chr].Int(from), Strand: regions.Strands[from]}
			if err := collector.Add(track, regions.Lefts[from:to], regions.Rights[from:to]); err != nil {
				return err
			}
		}
		return nil
	}
}
