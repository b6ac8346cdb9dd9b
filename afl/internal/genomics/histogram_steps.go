package genomics

import (
	"slices"

	"arrayd/afl/internal/exec"
	"arrayd/afl/internal/genomics/depth"
	"arrayd/afl/internal/plan"
	"arrayd/chunk"
	"arrayd/internal/region"
	"arrayd/internal/where"
)

// The columns of a histogram's steps.
const (
	stepChr = iota
	stepStrand
	stepPosition
	stepChange
)

// StepsShape is the shape of a histogram as the places where its depth changes. The steps of two
// histograms, taken together, are those of their sum, which is how a view keeps one current.
var StepsShape = plan.Shape{Columns: []plan.Column{intColumn("chr"), intColumn("strand"), intColumn("position"), intColumn("change")}}

// Steps returns the steps of a node that region_histogram or [FromSteps] made.
func Steps(histogram plan.Node) plan.Node { return steps{histogram} }

type steps struct{ histogram plan.Node }

func (steps) Shape() plan.Shape { return StepsShape }

func (steps) CanOrder(order exec.Order) bool {
	return order.Whole == 0 && len(order.Keys) <= stepChange && order.IsRowMajor(stepChange)
}

func (n steps) Push(c where.Condition) (_ plan.Node, ok bool) {
	if c.Column == stepChr {
		c.Column = region.Chr
		n.histogram, ok = plan.Push(n.histogram, c)
	}
	return n, ok
}

func (n steps) Plan(plan.Request) *plan.Step {
	input := n.histogram.Plan(plan.Request{Columns: n.histogram.Shape().All()})
	return plan.Streaming("changes of depth", input, func() exec.Stage {
		var positions, changes []int64
		// A batch of runs has one chromosome and one strand, and rises.
		return func(in *chunk.Batch, emit exec.Emit) error {
			positions, changes = positions[:0], changes[:0]
			lefts, rights := in.Cols[region.Left].Ints, in.Cols[region.Right].Ints
			for i, level := range in.Cols[region.Rank].Ints {
				if last := len(positions) - 1; last >= 0 && positions[last] == lefts[i] {
					changes[last] += level
				} else {
					positions, changes = append(positions, lefts[i]), append(changes, level)
				}
				positions, changes = append(positions, rights[i]), append(changes, -level)
			}
			return emit(&chunk.Batch{
				Len: len(positions), Cols: []chunk.Vector{in.Cols[region.Chr], in.Cols[region.Strand], integers(positions), integers(changes)},
			})
		}
	})
}

// FromSteps returns a node like the one that region_histogram made, whose depth is the running
// sum of the given steps. They may come in any order.
func FromSteps(like, steps plan.Node) plan.Node { return stepped{like: like.(histogram), steps: steps} }

type stepped struct {
	like  histogram
	steps plan.Node
	// edges is further steps, which make those of one range add up to nothing.
	edges []step
}

func (n stepped) Shape() plan.Shape { return n.like.Shape() }

func (n stepped) CanOrder(order exec.Order) bool { return n.like.CanOrder(order) }

func (n stepped) Push(c where.Condition) (plan.Node, bool) {
	if c.Column != region.Chr {
		return nil, false
	}
	n.edges = slices.DeleteFunc(slices.Clone(n.edges), func(s step) bool { return c.JudgeInts(s[stepChr], s[stepChr]) == where.None })
	c.Column = stepChr
	n.steps = plan.Where(n.steps, c)
	return n, true
}

func (n stepped) Plan(want plan.Request) *plan.Step {
	input := n.steps.Plan(plan.Request{Columns: StepsShape.All()})
	return plan.Over("region_histogram from its changes of depth", input, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		pile := depth.NewPile(r)
		if len(n.edges) > 0 {
			in = exec.Concat(in, exec.Of(batchOf(n.edges...)))
		}
		err := r.Drain(splitBy(in, true, stepChr, stepStrand), func(read exec.Reader) func(int) error {
			collect := newStepCollector(pile.NewCollector())
			return func(part int) error { return read(part, collect) }
		})
		if err != nil {
			return exec.Stream{}, err
		}
		runs, err := pile.Runs(want.Order.Whole == byChromosome)
		return inOnePart(r, runs, want.Order), err
	})
}

// newStepCollector piles each step up as so many starts or ends.
func newStepCollector(collector *depth.Collector) exec.Emit {
	var events [2][]int64
	var flatPositions, flatChanges chunk.Vector
	return func(in *chunk.Batch) error {
		track := depth.Track{Chr: in.Cols[stepChr].Int(0), Strand: in.Cols[stepStrand].Int(0)}
		flush := func() error {
			starts, ends := events[0], events[1]
			events[0], events[1] = starts[:0], ends[:0]
			return collector.Add(track, starts, ends)
		}
		positions := in.Cols[stepPosition].Flat(in.Len, &flatPositions).Ints
		for i, change := range in.Cols[stepChange].Flat(in.Len, &flatChanges).Ints {
			side := &events[uint64(change)>>63]
			for range max(change, -change) {
				*side = append(*side, positions[i])
			}
			if len(*side) > chunk.BatchSize {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		return flush()
	}
}
