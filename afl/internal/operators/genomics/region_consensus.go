package genomics

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"sync"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/notice"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_consensus(regions [, min_samples:n or min_fraction:f] [, method:'merge' or 'summit'] [, width:n] [, rank_by:attribute] [, by:(name, ...)])",
		Help: "Gives, as sample 1, disjoint regions that enough samples support, with their number as n_samples. A region needs min_samples, " +
			"by default 2, or min_fraction of the samples, rounded up. 'merge', as in DiffBind, fuses all regions that overlap or touch, and " +
			"counts the samples in each. 'summit' resizes every region around its summit to width, by default 501, keeps the one that ranks " +
			"highest (by signalValue, or else score), drops those that overlap it, and so on. It counts the samples that overlap each one " +
			"kept. " + byHelp,
		Example:  "region_consensus(example(peaks), min_samples:3)",
		Keywords: append([]string{"min_samples", "min_fraction", "method", "width", "rank_by"}, groupKeywords...),
		Traits:   acrossSamples(traits.Cost{Nanos: 80, Blocking: true}),
		Bind:     bindConsensus,
	})
}

type consensus struct {
	a operand
	// A region needs minSamples samples or, if that is 0, minFraction of those in its group, or else on the roster.
	minSamples  int64
	minFraction float64
	groups      *sampleGroups
	roster      roster
	// summits is nil for the method 'merge'.
	summits *summitMethod
	notices *notice.Log
	// readsAll means that the node reads all of the operand, and not just some chromosomes, as a task or a view's step does.
	readsAll bool
}

func bindConsensus(c *bind.Call) (_ plan.Node, err error) {
	n := consensus{notices: c.Notices, readsAll: c.IsClientsOwn()}
	if n.a, err = bindFirst(c, 1, 1); err != nil {
		return nil, err
	}
	if err := n.bindSupport(c); err != nil {
		return nil, err
	}
	method, err := choice(c, "method", "merge", "summit")
	if err != nil {
		return nil, err
	}
	if method == "summit" {
		n.summits, n.a, err = bindSummitMethod(c, n.a)
	} else if stray := cmp.Or(c.Keyword("width"), c.Keyword("rank_by")); stray != nil {
		err = c.Errorf(stray, sqlerr.BadArgument, "width: and rank_by: are for method:'summit'")
	}
	if err != nil {
		return nil, err
	}
	return bindPooling(c, n.a, func(a operand, groups *sampleGroups) plan.Node {
		over := n
		over.a, over.groups = a, groups
		return over
	})
}

// bindSupport binds how many samples a region needs.
func (n *consensus) bindSupport(c *bind.Call) (err error) {
	count, fraction := c.Keyword("min_samples"), c.Keyword("min_fraction")
	switch {
	case count != nil && fraction != nil:
		return c.Misuse(fraction, "give min_samples or min_fraction, not both")
	case count != nil:
		n.minSamples, err = c.AtLeast(count, 1, "min_samples")
		return err
	case fraction == nil:
		n.minSamples = 2
		return nil
	}
	if n.minFraction, err = bindShare(c, fraction, "min_fraction"); err != nil {
		return err
	}
	if c.Keyword("by") == nil {
		n.roster, err = bindRoster(c, n.a)
	}
	return err
}

func (n consensus) Shape() plan.Shape {
	attrs := []plan.Column{intColumn("n_samples")}
	if n.summits != nil {
		attrs = append(attrs, n.summits.columns(n.a)...)
	}
	return n.a.resultShape(attrs)
}

func (n consensus) CanOrder(order exec.Order) bool { return isRowMajor(order) }

func (n consensus) Push(c where.Condition) (plan.Node, bool) {
	if c.Column != region.Chr {
		return nil, false
	}
	n.a, n.readsAll = n.a.where(c), false
	return n, true
}

func (n consensus) Plan(want plan.Request) *plan.Step {
	reads := n.a.shape().Set(region.Sid)
	if n.summits != nil {
		reads.Add(n.summits.rank)
	}
	step := &plan.Step{Label: "region_consensus", Inputs: []*plan.Step{n.a.input(reads, exec.By(region.Chr, region.Left, region.Right).Grouped(1))}}
	if n.summits != nil {
		step.Label += fmt.Sprint(" of summits, ", n.summits.width, " wide")
	}
	if n.roster.node != nil {
		step.Inputs = append(step.Inputs, n.roster.plan())
	}
	step.Start = func(r *exec.Run) (exec.Stream, error) {
		needed, err := n.samplesNeeded(r, step.Inputs[1:])
		if err != nil {
			return exec.Stream{}, err
		}
		n.noteSmallGroups()
		in, err := step.Inputs[0].Open(r)
		endPart := n.watchSamples(in.Parts)
		return inOnePart(r, in.Wrap(func(read exec.Reader) exec.Reader {
			out := &supported{needed: needed, lastCounted: map[int64]int64{}}
			var finder consensusFinder = &fuser{out: out}
			if n.summits != nil {
				finder = n.summits.newFinder(r, out)
			}
			return func(part int, emit exec.Emit) error {
				err := out.findAll(finder, read, part, emit)
				if err == nil {
					endPart(maps.Keys(out.lastCounted))
				}
				return err
			}
		}), want.Order), err
	}
	return step
}

// noteSmallGroups tells the user if some groups have too few samples for any region.
func (n consensus) noteSmallGroups() {
	if n.groups != nil && slices.ContainsFunc(n.groups.sizes, func(size int64) bool { return size < n.minSamples }) {
		n.notices.Inform(fmt.Sprintf("region_consensus: some groups of %s have fewer than %d samples, so they get no regions. Lower min_samples, or give min_fraction.",
			n.a.text, n.minSamples))
	}
}

// watchSamples returns a function that workers call at the end of each part, with the samples that they have met.
// After the last part it tells the user if those are too few for any region.
func (n consensus) watchSamples(parts int) func(sids iter.Seq[int64]) {
	var mu sync.Mutex
	met := map[int64]bool{}
	isTooFew := func() bool { return int64(len(met)) < n.minSamples }
	return func(sids iter.Seq[int64]) {
		mu.Lock()
		defer mu.Unlock()
		for sid := range sids {
			if !isTooFew() {
				return
			}
			met[sid] = true
		}
		parts--
		if parts == 0 && isTooFew() && len(met) > 0 && n.readsAll && n.groups == nil {
			n.notices.Inform(fmt.Sprintf("region_consensus: the result is empty, since a region needs %d samples and %s has regions of only %d. Lower min_samples.",
				n.minSamples, n.a.text, len(met)))
		}
	}
}

// samplesNeeded returns a function that says how many samples a region on a chromosome needs. It runs the roster's step, if there is one.
func (n consensus) samplesNeeded(r *exec.Run, roster []*plan.Step) (func(chr int64) int64, error) {
	// A product such as 0.07 * 100 comes out a hair above the whole number that it means.
	const hair = 1e-9
	fractionOf := func(samples int64) int64 { return int64(math.Ceil(n.minFraction*float64(samples) - hair)) }
	switch {
	case n.minSamples > 0:
		return func(int64) int64 { return n.minSamples }, nil
	case n.groups != nil:
		return func(chr int64) int64 { return fractionOf(n.groups.size(chr >> groupShift)) }, nil
	}
	sids, err := n.roster.sids(r, roster[0])
	return func(int64) int64 { return fractionOf(int64(len(sids))) }, err
}

// A consensusFinder is one method, for one worker. It takes a chromosome's regions in order, and offers what it finds to a [supported].
type consensusFinder interface {
	// add takes the cells from from up to to, whose coordinates are given too.
	add(in *chunk.Batch, lefts, rights []int64, from, to int) error
	endChromosome()
	// attrs returns the method's own attributes for the regions that the [supported] holds.
	attrs() []chunk.Vector
}

// supported counts the samples behind one candidate after another, and keeps the candidates that have enough.
type supported struct {
	needed func(chr int64) int64
	// least is what is needed on the present chromosome.
	least int64
	// Candidates are numbered, and lastCounted has the last one for which each sample was counted.
	candidate, samples int64
	lastCounted        map[int64]int64

	flat                  flattener
	tracks                trackList
	lefts, rights, counts []int64
}

// begin starts a candidate.
func (s *supported) begin() { s.candidate, s.samples = s.candidate+1, 0 }

// count notes that a sample has a region behind the candidate.
func (s *supported) count(sid int64) {
	if s.lastCounted[sid] != s.candidate {
		s.lastCounted[sid] = s.candidate
		s.samples++
	}
}

// offer ends the candidate, and reports whether it is kept.
func (s *supported) offer(left, right int64) bool {
	if s.samples < s.least {
		return false
	}
	s.lefts, s.rights, s.counts = append(s.lefts, left), append(s.rights, right), append(s.counts, s.samples)
	return true
}

// findAll emits the consensus of one part.
func (s *supported) findAll(finder consensusFinder, read exec.Reader, part int, emit exec.Emit) error {
	var at *track
	var view chunk.Batch
	flush := func() error {
		if len(s.lefts) == 0 {
			s.tracks.reset()
			return nil
		}
		cells := s.tracks.take(s.lefts, s.rights, append([]chunk.Vector{integers(s.counts)}, finder.attrs()...)...)
		s.lefts, s.rights, s.counts = s.lefts[:0], s.rights[:0], s.counts[:0]
		return exec.EmitAll(cells, &view, emit)
	}
	err := read(part, func(in *chunk.Batch) error {
		regions := s.flat.regions(in, false)
		for from, to := range runsOf(in, region.Chr) {
			if chr := in.Cols[region.Chr].Int(from); at == nil || at.chr != chr {
				finder.endChromosome()
				at, s.least = &track{sid: 1, chr: chr}, s.needed(chr)
				s.tracks.begin(*at, len(s.lefts))
			}
			if err := finder.add(in, regions.Lefts, regions.Rights, from, to); err != nil {
				return err
			}
		}
		if len(s.lefts) < chunk.BatchSize/2 {
			return nil
		}
		defer s.tracks.begin(*at, 0)
		return flush()
	})
	if err != nil {
		return err
	}
	finder.endChromosome()
	return flush()
}

// fuser is the method 'merge'.
type fuser struct {
	out *supported
	// If open, the candidate runs from left to right so far.
	open        bool
	left, right int64
}

func (f *fuser) add(in *chunk.Batch, lefts, rights []int64, from, to int) error {
	sids := &in.Cols[region.Sid]
	for i := from; i < to; i++ {
		if !f.open || lefts[i] > f.right {
			f.endChromosome()
			f.out.begin()
			f.open, f.left, f.right = true, lefts[i], rights[i]
		}
		f.right = max(f.right, rights[i])
		f.out.count(sids.Int(i))
	}
	return nil
}

func (f *fuser) endChromosome() {
	if f.open {
		f.out.offer(f.left, f.right)
	}
	f.open = false
}

func (*fuser) attrs() []chunk.Vector { return nil }
