package genomics

import (
	"slices"

	"arrayd/afl/internal/algorithms/depth"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
)

// This file decomposes a histogram. Its states are the places where the depth changes, and by how
// much. Those of two sets of regions, taken together, are those of all their regions.

// The columns of the changes of depth, which a view stores.
const (
	changeChr      = depth.ChangeChr
	changeStrand   = depth.ChangeStrand
	changePosition = depth.ChangePosition
	changeAmount   = depth.ChangeAmount
)

var changesShape = plan.Shape{Columns: []plan.Column{intColumn("chr"), intColumn("strand"), intColumn("position"), intColumn("change")}}

// changesKey is the columns by which the changes of depth are in order.
var changesKey = []int{changeChr, changeStrand, changePosition}

// Decompose implements [plan.Decomposable].
func (n histogram) Decompose(purpose plan.Purpose) (plan.Decomposition, bool) {
	finish := func(changes plan.Node) plan.Node {
		if sorted, ok := changes.(plan.SortedRuns); ok {
			return storedHistogram{like: n, runs: sorted.Runs}
		}
		return sweptChanges{like: n, changes: changes}
	}
	return plan.Decomposition{
		Partial: depthChanges{n},
		Merge:   func(changes plan.Node) plan.Node { return depthChanges{finish(changes)} },
		Finish:  finish,
		States:  plan.States{Sorted: len(changesKey), Additive: changeAmount, Bulky: true},
	}, purpose != plan.Ranges && purpose != plan.Sessions
}

// depthChanges is the node of a histogram's changes of depth.
type depthChanges struct{ histogram plan.Node }

func (depthChanges) Shape() plan.Shape { return changesShape }

func (depthChanges) CanOrder(order exec.Order) bool {
	return order.Whole == 0 && len(order.Keys) <= changeAmount && order.IsRowMajor(changeAmount)
}

func (n depthChanges) Push(c where.Condition) (_ plan.Node, ok bool) {
	if c.Column == changeChr {
		c.Column = region.Chr
		n.histogram, ok = plan.Push(n.histogram, c)
	}
	return n, ok
}

func (n depthChanges) Plan(plan.Request) *plan.Step {
	input := n.histogram.Plan(plan.Request{Columns: n.histogram.Shape().All()})
	return plan.Over("changes of depth", input, func(_ *exec.Run, runs exec.Stream) (exec.Stream, error) {
		return splitBy(runs, false, region.Chr, region.Strand).Wrap(findChanges), nil
	})
}

// findChanges takes a reader of rising runs, in batches of one chromosome and one strand. It holds back the end of
// each batch's last run, since the next may start there.
func findChanges(read exec.Reader) exec.Reader {
	var track depth.Track
	var positions, changes []int64
	flush := func(n int, emit exec.Emit) (err error) {
		if n > 0 {
			err = emit(&chunk.Batch{Len: n, Cols: []chunk.Vector{constant(track.Chr), constant(track.Strand), integers(positions[:n]), integers(changes[:n])}})
		}
		positions, changes = append(positions[:0], positions[n:]...), append(changes[:0], changes[n:]...)
		return err
	}
	return func(part int, emit exec.Emit) error {
		positions, changes = positions[:0], changes[:0]
		err := read(part, func(in *chunk.Batch) error {
			if next := (depth.Track{Chr: in.Cols[region.Chr].Int(0), Strand: in.Cols[region.Strand].Int(0)}); next != track {
				if err := flush(len(positions), emit); err != nil {
					return err
				}
				track = next
			}
			positions, changes = appendChanges(positions, changes, in)
			return flush(len(positions)-1, emit)
		})
		if err != nil {
			return err
		}
		return flush(len(positions), emit)
	}
}

func appendChanges(positions, changes []int64, runs *chunk.Batch) (_, _ []int64) {
	lefts, rights := runs.Cols[region.Left].Ints, runs.Cols[region.Right].Ints
	for i, level := range runs.Cols[region.Rank].Ints {
		if last := len(positions) - 1; last >= 0 && positions[last] == lefts[i] {
			changes[last] += level
		} else {
			positions, changes = append(positions, lefts[i]), append(changes, level)
		}
		positions, changes = append(positions, rights[i]), append(changes, -level)
	}
	return positions, changes
}

// sweptChanges is the histogram whose depth is the running sum of some changes, which may come in any order.
type sweptChanges struct {
	like    histogram
	changes plan.Node
	// ranges, if set, sums up all ranges of the changes, of which this node has one.
	ranges plan.Node
	// chromosomes is the conditions that have been pushed down to the changes.
	chromosomes []where.Condition
}

func (n sweptChanges) Shape() plan.Shape { return n.like.Shape() }

func (n sweptChanges) CanOrder(order exec.Order) bool { return n.like.CanOrder(order) }

func (n sweptChanges) Push(c where.Condition) (plan.Node, bool) {
	if c.Column != region.Chr {
		return nil, false
	}
	c.Column = changeChr
	n.changes, n.chromosomes = plan.Where(n.changes, c), append(slices.Clip(n.chromosomes), c)
	return n, true
}

func (n sweptChanges) Plan(want plan.Request) *plan.Step {
	input := n.changes.Plan(plan.Request{Columns: changesShape.All()})
	readEdges := n.planEdges()
	return plan.Over("region_histogram from its changes of depth", input, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		edges, err := readEdges(r)
		if err != nil {
			return exec.Stream{}, err
		}
		if len(edges) > 0 {
			in = exec.Concat(in, exec.Of(batchOf(changesShape, edges...)))
		}
		pile := depth.NewPile(r)
		err = r.Drain(splitBy(in, true, changeChr, changeStrand), func(read exec.Reader) func(int) error {
			collect := newChangeCollector(pile.NewCollector())
			return func(part int) error { return read(part, collect) }
		})
		if err != nil {
			return exec.Stream{}, err
		}
		runs, err := pile.Runs(want.Order.Whole == byChromosome)
		return inOnePart(r, runs, want.Order), err
	})
}

// newChangeCollector piles each change up as so many starts or ends.
func newChangeCollector(collector *depth.Collector) exec.Emit {
	var events [2][]int64
	var flatPositions, flatChanges chunk.Vector
	return func(in *chunk.Batch) error {
		track := depth.Track{Chr: in.Cols[changeChr].Int(0), Strand: in.Cols[changeStrand].Int(0)}
		flush := func() error {
			starts, ends := events[0], events[1]
			events[0], events[1] = starts[:0], ends[:0]
			return collector.Add(track, starts, ends)
		}
		positions := in.Cols[changePosition].Flat(in.Len, &flatPositions).Ints
		for i, change := range in.Cols[changeAmount].Flat(in.Len, &flatChanges).Ints {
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
