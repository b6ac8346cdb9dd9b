package genomics

import (
	"slices"
	"strings"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_map(reference, regions, aggregate... [, sparse:true] " + emptySyntax + " " + overlapSyntax + " [, strand:rule] [, count:name])",
		Help: "For each sample that has a region, gives every region of the reference (its samples pooled) with its attributes, " +
			"the count of the sample's regions that overlap it, and aggregates over those, which are null where the count is 0. " +
			"An aggregate may read overlap, the number of bases that the two regions share, unless the regions have an attribute of that name. " +
			"sparse:true leaves out the cells whose count is 0, and takes no time for them. " +
			"empty:true gives the samples that have no region too, with counts of 0. " + rosterHelp + " " +
			overlapHelp + " fraction refers to the reference's region. " + countHelp + " " + strandHelp,
		Example:  "region_map(example(genes), example(peaks), max(score))",
		Keywords: withOverlapKeywords("sparse", "empty", bind.RosterKeyword, "strand", "count"),
		Traits:   mappingTraits(traits.Second),
		Bind:     bindMap,
	})
}

func bindMap(c *bind.Call) (plan.Node, error) {
	ref, a, err := bindTwo(c, bind.Many)
	if err != nil {
		return nil, err
	}
	a = a.forAggregates()
	pairs := withOverlap(a.shape())
	cells := c.Extend(pairs)
	aggregates, err := agg.BindAll(c, cells, c.Args[2:])
	if err != nil {
		return nil, err
	}
	n, err := bindMapping(c, ref, a, aggregatesOf{list: aggregates, computed: cells.Exprs(), firstComputed: len(pairs.Columns)})
	if err != nil {
		return nil, err
	}
	if n.sparse, err = c.Flag(c.Keyword("sparse")); n.sparse {
		if n.roster != nil {
			return nil, c.Errorf(c.Keyword("empty"), sqlerr.BadArgument, "empty:true adds only cells whose count is 0, which sparse:true leaves out")
		}
		c.Traits.Cost.Cells = nil
	}
	return n, err
}

// withOverlap returns the columns that a map's aggregates may read: those of the regions, and then the bases that a pair shares.
func withOverlap(regions plan.Shape) plan.Shape {
	const name = "overlap"
	if regions.Index(name) >= 0 {
		return regions
	}
	return plan.NewShape(regions.Dims(), regions.Attrs(), []plan.Column{intColumn(name)})
}

// bindMapping binds the keywords that region_map and region_coverage share.
func bindMapping(c *bind.Call, ref, a operand, m measure) (mapping, error) {
	count, err := bindCount(c, ref.shape().Attrs(), m.columns())
	if err != nil {
		return mapping{}, err
	}
	strands, err := bindStrands(c)
	if err != nil {
		return mapping{}, err
	}
	rule, err := bindOverlapRule(c, ref, a)
	if err != nil {
		return mapping{}, err
	}
	n := newMapping(ref, a, strands, count, m)
	n.rule = rule.swapped()
	n.roster, err = bindEmptySamples(c, a, bind.RosterKeyword)
	return n, err
}

// mappingTraits returns the traits of an operator whose node is a [mapping].
func mappingTraits(sampleBySample traits.Operands) traits.Traits {
	return traits.Traits{
		Purity: traits.Pure, SampleBySample: sampleBySample, Samples: traits.Second,
		Division: traits.ByKey{Operand: 1, Keys: []int{region.Sid}}, Cost: traits.Cost{Nanos: 10, Cells: mappedCells},
	}
}

// mappedCells is the reference's regions, once for each sample.
func mappedCells(result plan.Shape, operands []traits.Size) float64 {
	reference, regions := operands[0], operands[1]
	return reference.Cells * min(regions.Distinct(result.Columns[region.Sid].Name), regions.Cells)
}

// mapping is the node of the operators that give every region of a reference for each sample
// of A: the reference's columns, the count of overlaps, and what a measure makes of them.
type mapping struct {
	shape   plan.Shape
	ref, a  operand
	strands interval.Strands
	rule    overlapRule
	measure measure
	// roster, if set, lists the samples to give even if they have no region.
	roster *roster
	// sparse leaves out the cells whose count is 0. With countsPieces, the count is of the stretches that blocks share.
	sparse, countsPieces bool
	// late is conditions on the reference's attributes: see [planLate].
	late []where.Condition
}

// A measure is columns computed from the regions of a sample that overlap each of the reference's.
type measure interface {
	columns() []plan.Column
	// plan returns how to compute the wanted columns, of which there is at least one.
	plan(wanted plan.ColumnSet, operator string) measuring
}

type measuring struct {
	label string
	// reads is the columns of A that a gauge needs, and scratch its bytes for each reference region.
	reads    []int
	scratch  int
	newGauge func(*exec.Run) gauge
}

func newMapping(ref, a operand, strands interval.Strands, count plan.Column, m measure) mapping {
	return mapping{shape: mappedShape(ref, a, []plan.Column{count}, m.columns()), ref: ref, a: a, strands: strands, measure: m}
}

// mappedShape returns the shape of the reference's regions in the samples of A, with more attributes.
func mappedShape(ref, a operand, added ...[]plan.Column) plan.Shape {
	shape := ref.resultShape(asInherited(ref.shape().Attrs()), slices.Concat(added...))
	shape.Columns[region.Sid] = a.resultShape().Columns[region.Sid]
	return shape
}

func (n mapping) Shape() plan.Shape { return n.shape }

func (n mapping) CanOrder(order exec.Order) bool { return isRowMajor(order) }

// Push keeps a condition on chr from A, all of which decides what samples there are.
func (n mapping) Push(c where.Condition) (plan.Node, bool) {
	switch {
	case c.Column == region.Sid:
		n.a, n.roster = n.a.where(c), narrowedRoster(n.roster, c)
	case c.Column < region.X:
		n.ref = n.ref.where(c)
	case region.Rank <= c.Column && c.Column < n.ref.width():
		n.late = append(slices.Clip(n.late), c)
	default:
		return nil, false
	}
	return n, true
}

func (n mapping) Plan(want plan.Request) *plan.Step {
	if late := n.late; late != nil {
		n.late = nil
		early := n
		early.ref = n.ref.where(late...)
		return planLate(want, late, n, early)
	}
	countColumn := n.ref.width()
	measured := want.Columns[countColumn+1:]
	work := n.visits(want.Columns)
	var m measuring
	if len(measured.List()) > 0 {
		m = n.measure.plan(measured, n.ref.operator)
		work.label = strings.TrimSpace(work.label + " " + m.label)
		work.reads, work.sortedDims = work.reads.With(plan.Except(slices.Clone(m.reads), []int{n.a.width()})...), region.Rank
		work.ref.scratch += m.scratch
	}
	work.newVisitor = func(r *exec.Run) visitor {
		v := &mapper{
			run: r, countColumn: countColumn, counts: want.Columns[countColumn] || m.newGauge != nil || n.sparse,
			countsPieces: n.countsPieces, groups: rowGroups{sparse: n.sparse},
		}
		v.all.Cols = make([]chunk.Vector, len(want.Columns))
		if n.rule.judges() || slices.Contains(m.reads, n.a.width()) {
			v.hits.matcher = n.rule.newMatcher(r)
		}
		if m.newGauge != nil {
			v.setGauge(m.newGauge(r))
		}
		return v
	}
	if n.sparse || n.rule.judges() || m.newGauge != nil {
		const pairCountBytes = 8
		work.ref.scratch += pairCountBytes + rowGroupBytes
	}
	work.anyOrder = want.Aggregated && len(want.Order.Keys) == 0
	step := work.plan(want.Order)
	if !n.sparse {
		return step
	}
	// A sample may have only a few hits on each chromosome.
	return plan.Over("join small batches", step, func(_ *exec.Run, in exec.Stream) (exec.Stream, error) { return coalesced(in, want.Columns), nil })
}

// visits returns the work for the given columns of the result, as far as it is the same for any visitor.
func (n mapping) visits(columns plan.ColumnSet) perSample {
	return perSample{
		label: n.ref.operator, a: n.a, reads: n.a.shape().Set(n.rule.ownBlocks.columns...), sortedDims: byChromosome,
		ref: n.pooling(columns), occupiedOnly: n.sparse, roster: n.roster,
	}
}

// pooling returns how to pool the reference for the given columns of the result.
func (n mapping) pooling(columns plan.ColumnSet) pooling {
	const pairBytes = 8
	p := pooling{
		operand: n.ref, Options: interval.Options{Strands: n.strands, Ends: true},
		columns: columns[:n.ref.width()].With(), scratch: n.strands.CounterBytes() + pairBytes, blocks: n.rule.partnerBlocks,
	}
	p.columns[region.Sid] = false
	if columns[region.X] {
		p.columns.Add(region.Strand)
		p.prepare = func(cells *chunk.Batch) {
			numbers := numberer{numbers: cells.Cols[region.X].Ints}
			cells.Cols[region.X] = numbers.number(cells, place[region.Chr:])
		}
	}
	return p
}
