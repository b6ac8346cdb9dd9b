package genomics

import (
	"slices"
	"sync/atomic"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/internal/genome/region"
)

// perSample is the work of the operators that give something for every sample of A on every
// chromosome of a pooled operand, even where the sample has no region.
type perSample struct {
	label string
	a     operand
	// reads is the columns of A that a visitor needs, and sortedDims how many of its
	// dimensions they must be sorted by.
	reads      plan.ColumnSet
	sortedDims int
	ref        pooling
	newVisitor func(*exec.Run) visitor
	// margin is how far from the pooled regions those of A matter.
	margin int64
	// stray, if set, gives the error for a chromosome that only A has.
	stray func(chr int64) error
	// occupiedOnly leaves out the visits to piles on which a sample has no region.
	occupiedOnly bool
	// roster, if set, lists more samples to visit, which A may lack altogether.
	roster *roster
	// anyOrder lets the visits be made in rounds.
	anyOrder bool
}

// A visitor does one sample on one pile at a time, for one worker. Where two workers share a pile, each
// does only some of its chromosomes: those from the place given to begin, up to the place given to end.
type visitor interface {
	begin(sid int64, ref *loaded, from int)
	add(a probes, emit exec.Emit) error
	end(to int, emit exec.Emit) error
}

// plan returns the visits by sample and chromosome, in parts that suit the given order.
func (p perSample) plan(order exec.Order) *plan.Step {
	whole, reads := wholeUpTo(order, byChromosome), p.reads.With(region.Sid)
	stranded := p.ref.Strands != interval.AnyStrand
	if stranded {
		reads.Add(region.Strand)
	}
	planInput := func(a operand) *plan.Step { return a.input(reads, exec.RowMajor(p.sortedDims).Grouped(whole)) }
	step := &plan.Step{Label: p.label, Inputs: []*plan.Step{planInput(p.a), p.ref.plan()}}
	if p.roster != nil {
		step.Inputs = append(step.Inputs, p.roster.plan())
	}
	step.Start = func(r *exec.Run) (exec.Stream, error) {
		all, err := p.ref.open(r, step.Inputs[1], nil)
		if err != nil {
			return exec.Stream{}, err
		}
		input, rounds := p.replan(all, planInput)
		var sids []int64
		if input != nil {
			step.Replan(0, input)
		}
		if input != nil && !p.occupiedOnly {
			if sids, err = sidsOf(r, planSids(p.a.node)); err != nil {
				return exec.Stream{}, err
			}
		}
		if p.roster != nil {
			listed, err := p.roster.sids(r, step.Inputs[2])
			if err != nil {
				return exec.Stream{}, err
			}
			sids = append(sids, listed...)
			slices.Sort(sids)
			sids = slices.Compact(sids)
		}
		in, err := step.Inputs[0].Open(r)
		if err != nil {
			return exec.Stream{}, err
		}
		if sids != nil {
			in = withAPart(in)
		}
		if rounds == nil {
			rounds = []round{{pooled: all, to: in.Parts}}
		}
		var heads []atomic.Pointer[group]
		if whole == byChromosome && !p.occupiedOnly || sids != nil {
			heads = make([]atomic.Pointer[group], in.Parts)
		}
		return all.serving(in.Wrap(func(read exec.Reader) exec.Reader {
			w := &walker{
				perSample: p, rounds: rounds, load: all.newLoader(), visitor: p.newVisitor(r), read: read,
				stranded: stranded, wholeSamples: whole < byChromosome, sids: sids, heads: heads,
			}
			return w.walk
		})), nil
	}
	return step
}

// replan returns a better step for A's regions now that the pooled operand is known, or else nil. Such a step may lack
// a sample that must be visited. If it gives the regions in rounds, those are returned too.
func (p perSample) replan(all *pooled, planInput func(operand) *plan.Step) (*plan.Step, []round) {
	a, isNarrowed := p.narrowed(all)
	if !isNarrowed {
		a = p.a
	}
	if p.anyOrder {
		rounds := all.cutIntoRounds()
		var inputs []*plan.Step
		for _, share := range a.shareAmong(rounds) {
			inputs = append(inputs, planInput(share))
		}
		if inputs != nil {
			return inTurn(rounds, inputs), rounds
		}
	}
	if isNarrowed {
		return planInput(a), nil
	}
	return nil, nil
}

// narrowed returns A's regions around those of the pooled operand, if storage can skip most of the others.
// That pays for reading A's sids by themselves, since a sample with no region there must be visited too.
func (p perSample) narrowed(all *pooled) (operand, bool) {
	scan := storedScan(p.a.node)
	if scan == nil || p.stray != nil {
		return p.a, false
	}
	narrowed, ok := p.a.within(all.extent(), p.margin)
	fewer := storedScan(narrowed.node)
	return narrowed, ok && fewer != nil && 2*cellsToRead(fewer) < cellsToRead(scan)
}
