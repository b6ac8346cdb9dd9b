package genomics

import (
	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_jaccard(first, second [, empty:true [, samples:array] [, b_samples:array]] " + overlapSyntax + " [, strand:'same'])",
		Help: "Compares every sample of the first, sid, with every sample of the second, b_sid, each merged. Gives the bases in their " +
			"intersection and in their union, the ratio as jaccard, and the number of pieces of the intersection. With strand:'same' + and - " +
			"count separately, and regions on . do not count. The fractions say which overlaps of merged regions count, as in region_filter, " +
			"and split:true takes BED12's blocks in the place of the regions. empty:true gives the samples that have no region too. " + rosterHelp + " b_samples does the same for the second.",
		Example:  "region_jaccard(example(peaks), example(peaks))",
		Keywords: withOverlapKeywords("empty", bind.RosterKeyword, "b_samples", "strand"),
		Traits:   traits.Traits{Purity: traits.Pure, Division: traits.OnServer{}, Cost: traits.Cost{Nanos: 20}, Samples: traits.First, Partners: traits.Second},
		Bind:     bindJaccard,
	})
}

type jaccard struct {
	a, b      operand
	apart     bool
	fractions interval.Fractions
	// rosters has for each side the samples to compare even if they have no region, or nil.
	rosters [2]*roster
}

func bindJaccard(c *bind.Call) (plan.Node, error) {
	a, b, err := bindTwo(c, 2)
	if err != nil {
		return nil, err
	}
	n := jaccard{a: a, b: b}
	if n.apart, err = bindStrandsApart(c); err != nil {
		return nil, err
	}
	if n.fractions, err = bindFractions(c); err != nil {
		return nil, err
	}
	if n.rosters[0], err = bindEmptySamples(c, a, bind.RosterKeyword); err != nil {
		return nil, err
	}
	if n.rosters[1], err = bindEmptySamples(c, b, "b_samples"); err != nil {
		return nil, err
	}
	split, err := bindSplit(c, a, b)
	if split {
		n.a, n.b = a.inBlocks(), b.inBlocks()
	}
	return n, err
}

func (n jaccard) Shape() plan.Shape {
	dim := func(name string, of operand) plan.Column {
		return plan.Dimension(name, min(1, of.column(region.Sid).Low), array.MaxCoordinate)
	}
	return plan.NewShape([]plan.Column{dim("sid", n.a), dim("b_sid", n.b)}, []plan.Column{
		intColumn("intersection"), intColumn("union"), {Name: "jaccard", Type: array.Double, Nullable: true}, intColumn("pieces"),
	})
}

func (n jaccard) CanOrder(order exec.Order) bool { return order.IsRowMajor(2) }

func (n jaccard) Push(c where.Condition) (plan.Node, bool) {
	switch c.Column {
	case 0:
		n.a, n.rosters[0] = n.a.where(c), narrowedRoster(n.rosters[0], c)
	case 1:
		c.Column = region.Sid
		n.b, n.rosters[1] = n.b.where(c), narrowedRoster(n.rosters[1], c)
	default:
		return nil, false
	}
	return n, true
}

// merged returns an operand with each sample merged. The merge does the watching of names.
func (n jaccard) merged(o operand) operand {
	merged := o.over(merge{a: o, count: defaultCount, apart: n.apart})
	merged.saw = nil
	return merged
}

func (n jaccard) Plan(plan.Request) *plan.Step {
	step := &plan.Step{Label: "region_jaccard"}
	for _, o := range []operand{n.merged(n.a), n.merged(n.b)} {
		step.Inputs = append(step.Inputs, o.input(o.shape().Set(region.Sid, region.Strand), exec.Order{}))
	}
	for _, ro := range n.rosters {
		if ro != nil {
			step.Inputs = append(step.Inputs, ro.plan())
		}
	}
	step.Start = func(r *exec.Run) (exec.Stream, error) {
		samples := newCensus(n.apart)
		for side, listing := range step.Inputs[2:] {
			sids, err := n.rosters[side].sids(r, listing)
			if err != nil {
				return exec.Stream{}, err
			}
			samples.expected[side] = sids
		}
		if n.suitsSearch(r.Memory.Limit()) {
			return n.search(r, step, samples)
		}
		return n.sweep(r, step, samples)
	}
	return step
}

// emitJaccard gives a cell for each pair of a sample in rows and one in columns. What they share is the sum of their entries in the tables.
func emitJaccard(rows, columns []*comparedSample, tables [][]interval.Shared, emit exec.Emit) error {
	out := chunk.Batch{Cols: make([]chunk.Vector, 6)}
	sids, otherSids, intersections, unions, ratios, pieces := &out.Cols[0], &out.Cols[1], &out.Cols[2], &out.Cols[3], &out.Cols[4], &out.Cols[5]
	for from, entries := 0, len(rows)*len(columns); from < entries; from += out.Len {
		out.Len = min(entries-from, chunk.BatchSize)
		for _, v := range []*chunk.Vector{sids, otherSids, intersections, unions, pieces} {
			v.Reset(array.Int64, out.Len)
		}
		ratios.Reset(array.Double, out.Len)
		for i := range out.Len {
			var total interval.Shared
			for _, table := range tables {
				total.Bases, total.Pieces = total.Bases+table[from+i].Bases, total.Pieces+table[from+i].Pieces
			}
			a, b := rows[(from+i)/len(columns)], columns[(from+i)%len(columns)]
			union := a.bases + b.bases - total.Bases
			sids.Ints[i], otherSids.Ints[i] = a.sid, b.sid
			intersections.Ints[i], unions.Ints[i], pieces.Ints[i] = total.Bases, union, total.Pieces
			ratios.Floats[i] = float64(total.Bases) / float64(union)
			if union == 0 {
				ratios.SetNull(i, 0)
			}
		}
		if err := emit(&out); err != nil {
			return err
		}
	}
	return nil
}
