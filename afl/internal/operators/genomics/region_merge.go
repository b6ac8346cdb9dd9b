package genomics

import (
	"slices"
	"strings"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/reuse"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_merge(regions, aggregate... [, gap:n] [, strand:'same'] [, count:name])",
		Help: "Fuses each sample's regions that overlap, touch, or have at most n bases between them; a negative n requires that many shared " +
			"bases. Gives the count of the regions fused, and aggregates over them. With strand:'same', the strands +, - and . are fused " +
			"separately. " + countHelp,
		Example:  "region_merge(example(peaks), max(score), gap:10)",
		Keywords: []string{"gap", "strand", "count"},
		Traits:   withinSamples(30, region.Sid, region.Chr),
		Bind:     bindMerge,
	})
}

type merge struct {
	a          operand
	gap        int64
	count      plan.Column
	aggregates agg.List
	// apart fuses each strand by itself.
	apart bool
}

func bindMerge(c *bind.Call) (_ plan.Node, err error) {
	var n merge
	if n.a, err = bindFirst(c, 1, bind.Many); err != nil {
		return nil, err
	}
	if n.a, n.aggregates, err = bindAggregates(c, n.a, c.Args[1:]); err != nil {
		return nil, err
	}
	if n.count, err = bindCount(c, n.aggregates.Results()); err != nil {
		return nil, err
	}
	if gap := c.Keyword("gap"); gap != nil {
		if n.gap, err = c.Int(gap); err != nil {
			return nil, err
		}
	}
	n.apart, err = bindStrandsApart(c)
	return n, err
}

func (n merge) Shape() plan.Shape {
	return n.a.resultShape([]plan.Column{n.count}, n.aggregates.Results())
}

func (n merge) CanOrder(order exec.Order) bool { return isRowMajor(order) }

func (n merge) Push(c where.Condition) (plan.Node, bool) {
	if c.Column >= byChromosome {
		return nil, false
	}
	n.a = n.a.where(c)
	return n, true
}

func (n merge) Plan(want plan.Request) *plan.Step {
	after := arrange(want, !n.apart)
	wanted := want.Columns[region.Rank+1:]
	aggregates, _ := n.aggregates.Wanted(wanted, 0)

	tracks := []int{region.Sid, region.Chr}
	if n.apart {
		tracks = append(tracks, region.Strand)
	}
	keys := slices.Concat(tracks, []int{region.Left, region.Right})
	if len(aggregates) > 0 { // some depend on the order, and sums of doubles do a little
		if !n.apart {
			keys = append(keys, region.Strand)
		}
		keys = append(keys, region.X)
	}
	reads, order := n.a.shape().Set(aggregates.Inputs()...).With(keys...), exec.By(keys...).Grouped(wholeUpTo(want.Order, byChromosome))
	var input *plan.Step
	if n.apart && order.Whole == byChromosome && plan.CanOrder(n.a.node, wholeChromosomes) {
		after.runDims = byChromosome
		input = plan.Over("sort by sid, chr, strand, left, right", n.a.input(reads, wholeChromosomes), func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
			return sortWithinRuns(r, plan.Only(in, reads), byChromosome, order)
		})
	} else {
		input = n.a.input(reads, order)
	}

	label := strings.TrimSpace("region_merge " + aggregates.String())
	return after.apply(plan.Over(label, input, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		return in.Wrap(func(read exec.Reader) exec.Reader {
			m := &merger{merge: n, trackDims: tracks, aggregator: newAggregator(r, n.a.operator, n.aggregates, wanted), attrs: make([]chunk.Vector, 1+len(wanted))}
			return func(part int, emit exec.Emit) error {
				m.reset()
				if err := read(part, func(in *chunk.Batch) error { return m.add(in, emit) }); err != nil {
					return err
				}
				return m.flush(emit)
			}
		}), nil
	}))
}

// merger fuses sorted regions, for one worker.
type merger struct {
	merge
	aggregator *aggregator
	flat       flattener

	trackDims []int

	// The fused regions so far. The last is on the track at, where it may still grow if open is set.
	tracks                trackList
	lefts, rights, counts []int64
	at                    track
	open                  bool

	// groups has the fused region of each cell of the present batch.
	groups []int32
	view   chunk.Batch
	attrs  []chunk.Vector
}

func (m *merger) reset() {
	m.lefts, m.rights, m.counts, m.open = m.lefts[:0], m.rights[:0], m.counts[:0], false
	m.tracks.reset()
	m.aggregator.Reset(0)
}

func (m *merger) add(in *chunk.Batch, emit exec.Emit) error {
	regions := m.flat.regions(in, m.apart)
	m.groups = reuse.Resized(m.groups, in.Len)
	aggregated := 0
	flushAt := func(cell int) error {
		err := m.aggregate(in, aggregated, cell)
		aggregated = cell
		if err != nil {
			return err
		}
		return m.flush(emit)
	}
	for from, to := range runsOf(in, m.trackDims...) {
		if next := (track{in.Cols[region.Sid].Int(from), in.Cols[region.Chr].Int(from), regions.Strands[from]}); next != m.at {
			m.at, m.open = next, false
		}
		// A long track gets batches of its own.
		mustFlush := !m.open && len(m.lefts) > 0 && max(to-from, len(m.lefts)-m.tracks.lastFirst()) >= longRun
		for ; from < to; mustFlush = true {
			if mustFlush {
				if err := flushAt(from); err != nil {
					return err
				}
			}
			if !m.open {
				m.tracks.begin(m.at, len(m.lefts))
			}
			from += m.fuse(regions.Lefts[from:to], regions.Rights[from:to], m.groups[from:to])
		}
	}
	return m.aggregate(in, aggregated, in.Len)
}

func (m *merger) aggregate(in *chunk.Batch, from, to int) error {
	m.aggregator.Grow(len(m.lefts))
	if from == to {
		return nil
	}
	m.view.View(in, from, to)
	return m.aggregator.add(m.groups[from:to], m.view.Cols)
}

// fuse takes regions of one track until one would overfill the batch, and returns how many. It sets groups to where each went.
func (m *merger) fuse(lefts, rights []int64, groups []int32) int {
	const room = chunk.BatchSize
	last, gap, open, taken := len(m.lefts)-1, m.gap, m.open, len(lefts)
	if cap(m.lefts) == 0 {
		m.lefts, m.rights, m.counts = make([]int64, 0, room), make([]int64, 0, room), make([]int64, 0, room)
	}
	starts, ends, counts := m.lefts[:room], m.rights[:room], m.counts[:room]
	end := ends[max(last, 0)]
	for i, left := range lefts {
		if !open || left-end > gap {
			if last == room-1 {
				taken = i
				break
			}
			last++
			starts[last], counts[last], end, open = left, 0, left, true
		}
		end = max(end, rights[i])
		ends[last], groups[i] = end, int32(last)
		counts[last]++
	}
	m.lefts, m.rights, m.counts, m.open = m.lefts[:last+1], m.rights[:last+1], m.counts[:last+1], open
	return taken
}

func (m *merger) flush(emit exec.Emit) error {
	if len(m.lefts) == 0 {
		return nil
	}
	defer m.reset()
	m.attrs[0] = integers(m.counts)
	if err := m.aggregator.finish(m.attrs[1:]); err != nil {
		return err
	}
	return emit(m.tracks.take(m.lefts, m.rights, m.attrs...))
}
