package genomics

import (
	"math"
	"slices"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_cover(regions, min [, max], aggregate... [, variant:'flat' or 'summit'] [, strand:'same'] [, by:(name, ...)])",
		Help: "Gives, as sample 1, the longest stretches where the depth over all samples is from min to max, with the greatest depth as " +
			"accumulation and aggregates over the regions that overlap them. 'flat' widens each stretch to the span of those regions. " +
			"'summit' gives only the runs that are deeper than both their neighbours. With strand:'same', the strands +, - and . are counted " +
			"separately. " + byHelp,
		Example:  "region_cover(example(peaks), 2, max(score))",
		Keywords: append([]string{"variant", "strand"}, groupKeywords...),
		Traits:   acrossSamples(traits.Cost{Nanos: 25, Blocking: true}),
		Bind:     bindCover,
	})
}

// cover is the node of the stretches themselves. It is shaped like its histogram.
type cover struct {
	histogram
	least, most int64
	summits     bool
}

func bindCover(c *bind.Call) (_ plan.Node, err error) {
	// With aggregates the operand runs twice, so each level doubles the work.
	const mostNested = 8
	if depth := coverDepth(c.Syntax); depth > mostNested {
		return nil, c.Errorf(c.Syntax, sqlerr.NestedTooDeeply, "it is nested %d deep in itself; the limit is %d", depth, mostNested).
			WithHint("Store an inner result first.")
	}
	n := cover{most: math.MaxInt64}
	if n.a, err = bindFirst(c, 2, bind.Many); err != nil {
		return nil, err
	}
	if n.least, err = c.AtLeast(c.Args[1], 1, "min"); err != nil {
		return nil, err
	}
	rest := c.Args[2:]
	if len(rest) > 0 && !agg.IsCall(rest[0]) {
		if n.most, err = c.Int(rest[0]); err != nil {
			return nil, err
		}
		if n.most < n.least && !c.Describing() {
			return nil, c.Errorf(rest[0], sqlerr.BadArgument, "max must be at least min, which is %d; got %d", n.least, n.most)
		}
		rest = rest[1:]
	}
	var aggregates agg.List
	if n.a, aggregates, err = bindAggregates(c, n.a, rest); err != nil {
		return nil, err
	}
	if n.apart, err = bindStrandsApart(c); err != nil {
		return nil, err
	}
	variant, err := choice(c, "variant", "flat", "summit")
	if err != nil {
		return nil, err
	}
	n.summits = variant == "summit"
	var span agg.List
	if variant == "flat" {
		if span, err = bindSpan(c); err != nil {
			return nil, err
		}
	}
	return bindPooling(c, n.a, func(a operand, _ *sampleGroups) plan.Node {
		over := n
		over.a = a
		if span != nil {
			return over.flattened(aggregates, span)
		}
		return over.withAggregates(aggregates)
	})
}

// coverDepth returns how deeply calls of region_cover are nested in an array's expression.
func coverDepth(n syntax.Node) (depth int) {
	switch n := n.(type) {
	case *syntax.Alias:
		return coverDepth(n.X)
	case *syntax.Call:
		for _, arg := range n.Args {
			depth = max(depth, coverDepth(arg))
		}
		if n.Name == "region_cover" {
			depth++
		}
	}
	return depth
}

// withAggregates maps the pooled regions onto the stretches, and drops the map's count.
func (n cover) withAggregates(aggregates agg.List) plan.Node {
	if len(aggregates) == 0 {
		return n
	}
	strands := interval.AnyStrand
	if n.apart {
		strands = interval.EqualStrand
	}
	stretches := n.a.over(n)
	stretches.text = "the cover of " + n.a.text
	mapped := newMapping(stretches, n.a.over(oneSample{n.a}), strands, defaultCount, aggregatesOf{list: aggregates})
	count := stretches.width()
	columns := slices.Delete(plan.Span(0, len(mapped.shape.Columns)), count, count+1)
	return plan.Select(mapped, n.a.resultShape(n.Shape().Attrs(), aggregates.Results()), columns)
}

// bindSpan returns the aggregates that find the span of some regions.
func bindSpan(c *bind.Call) (agg.List, error) {
	return agg.BindAll(c, c.Extend(plan.Shape{Columns: regionDims}), []syntax.Node{
		&syntax.Call{Name: "min", Args: []syntax.Node{&syntax.Name{Name: "left"}}},
		&syntax.Call{Name: "max", Args: []syntax.Node{&syntax.Name{Name: "right"}}},
	})
}

// flattened finds each stretch's span as two more aggregates, and moves the stretch there.
func (n cover) flattened(aggregates, span agg.List) plan.Node {
	spanned := n.a.over(n.withAggregates(slices.Concat(aggregates, span)))
	width := spanned.width() - len(span)
	moved := perRegion{
		label: "widen to the span", shape: spanned.shape(), a: spanned, effect: moves, growth: anyDistance, reads: []int{width, width + 1},
		find: func(a probes, _ int, _ *loaded, out *found) (int, error) {
			for i := range a.Lefts {
				out.moved(i, a.cells.Cols[width].Int(i), a.cells.Cols[width+1].Int(i))
			}
			return len(a.Lefts), nil
		},
	}
	return plan.Select(moved, n.a.resultShape(n.Shape().Attrs(), aggregates.Results()), plan.Span(0, width))
}

func (n cover) Push(c where.Condition) (plan.Node, bool) {
	pushed, ok := n.histogram.Push(c)
	if !ok {
		return nil, false
	}
	n.histogram = pushed.(histogram)
	return n, true
}

func (n cover) Plan(want plan.Request) *plan.Step {
	return n.plan("region_cover", true, func(r *exec.Run, runs exec.Stream) exec.Stream {
		return inOnePart(r, splitBy(runs, false, region.Chr, region.Strand).Wrap(func(read exec.Reader) exec.Reader {
			s := &stretcher{cover: n}
			return func(part int, emit exec.Emit) error {
				s.open, s.end, s.lefts, s.rights, s.depths = false, -1, s.lefts[:0], s.rights[:0], s.depths[:0]
				if err := read(part, func(in *chunk.Batch) error { return s.add(in, emit) }); err != nil {
					return err
				}
				return s.endTrack(emit)
			}
		}), want.Order)
	})
}

// stretcher turns a histogram's runs into stretches, for one worker.
type stretcher struct {
	cover
	chr, strand int64
	// The last run ended at end, and had that depth.
	end, depth            int64
	lefts, rights, depths []int64
	// open means that the last stretch takes in the last run, so the next may change it.
	open bool
}

func (s *stretcher) add(runs *chunk.Batch, emit exec.Emit) error {
	if chr, strand := runs.Cols[region.Chr].Int(0), runs.Cols[region.Strand].Int(0); chr != s.chr || strand != s.strand {
		if err := s.endTrack(emit); err != nil {
			return err
		}
		s.chr, s.strand = chr, strand
	}
	for i, left := range runs.Cols[region.Left].Ints {
		s.addRun(left, runs.Cols[region.Right].Ints[i], runs.Cols[region.Rank].Ints[i])
	}
	if len(s.lefts) < chunk.BatchSize {
		return nil
	}
	return s.flush(emit)
}

func (s *stretcher) addRun(left, right, depth int64) {
	if left != s.end {
		s.open, s.depth = false, 0
	}
	wanted, last := s.least <= depth && depth <= s.most, len(s.lefts)-1
	if s.summits {
		rising := depth > s.depth
		if s.open && rising { // the last was only a step on the way up
			s.lefts, s.rights, s.depths = s.lefts[:last], s.rights[:last], s.depths[:last]
		}
		s.open, wanted = false, wanted && rising
	}
	switch {
	case wanted && s.open:
		s.rights[last], s.depths[last] = right, max(s.depths[last], depth)
	case wanted:
		s.lefts, s.rights, s.depths = append(s.lefts, left), append(s.rights, right), append(s.depths, depth)
	}
	s.open, s.end, s.depth = wanted, right, depth
}

func (s *stretcher) endTrack(emit exec.Emit) error {
	s.open, s.end = false, -1
	return s.flush(emit)
}

// flush emits the stretches that can no longer change.
func (s *stretcher) flush(emit exec.Emit) error {
	done := len(s.lefts)
	if s.open {
		done--
	}
	if done == 0 {
		return nil
	}
	err := emit(newRegions(group{1, s.chr}, s.strand, s.lefts[:done], s.rights[:done], integers(s.depths[:done])))
	s.lefts, s.rights, s.depths = slices.Delete(s.lefts, 0, done), slices.Delete(s.rights, 0, done), slices.Delete(s.depths, 0, done)
	return err
}
