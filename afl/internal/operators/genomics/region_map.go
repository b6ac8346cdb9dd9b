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
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_map(reference, regions, aggregate... [, strand:rule] [, count:name])",
		Help: "For each sample that has a region, gives every region of the reference (its samples pooled) with its attributes, " +
			"the count of the sample's regions that overlap it, and aggregates over those, which are null where the count is 0. " +
			countHelp + " " + strandHelp,
		Example:  "region_map(example(genes), example(peaks), max(score))",
		Keywords: []string{"strand", "count"},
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
	aggregates, err := agg.BindAll(c, a.shape(), c.Args[2:])
	if err != nil {
		return nil, err
	}
	return bindMapping(c, ref, a, aggregatesOf(aggregates))
}

// bindMapping binds the keywords that region_map and region_coverage share.
func bindMapping(c *bind.Call, ref, a operand, m measure) (plan.Node, error) {
	count, err := bindCount(c, ref.shape().Attrs(), m.columns())
	if err != nil {
		return nil, err
	}
	strands, err := bindStrands(c)
	return newMapping(ref, a, strands, count, m), err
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
	measure measure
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

// A gauge computes a measure for one worker, one sample and pile at a time.
type gauge interface {
	begin(ref *loaded)
	// add takes the sample's regions, in row-major order.
	add(a probes) error
	// end sets the wanted columns of dst, lent until the next begin.
	end(counts []int64, dst []chunk.Vector)
}

func newMapping(ref, a operand, strands interval.Strands, count plan.Column, m measure) mapping {
	shape := ref.resultShape(asInherited(ref.shape().Attrs()), []plan.Column{count}, m.columns())
	shape.Columns[region.Sid] = a.resultShape().Columns[region.Sid]
	return mapping{shape: shape, ref: ref, a: a, strands: strands, measure: m}
}

func (n mapping) Shape() plan.Shape { return n.shape }

func (n mapping) CanOrder(order exec.Order) bool { return isRowMajor(order) }

// Push keeps a condition on chr from A, all of which decides what samples there are.
func (n mapping) Push(c where.Condition) (plan.Node, bool) {
	switch {
	case c.Column == region.Sid:
		n.a = n.a.where(c)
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
	work := perSample{label: n.ref.operator, a: n.a, reads: n.a.shape().Set(), sortedDims: byChromosome, ref: n.pooling(want.Columns)}
	var m measuring
	if len(measured.List()) > 0 {
		m = n.measure.plan(measured, n.ref.operator)
		work.label = strings.TrimSpace(work.label + " " + m.label)
		work.reads, work.sortedDims = work.reads.With(m.reads...), region.Rank
		work.ref.scratch += m.scratch
	}
	work.newVisitor = func(r *exec.Run) visitor {
		v := &mapper{countColumn: countColumn, counts: want.Columns[countColumn] || m.newGauge != nil}
		v.all.Cols = make([]chunk.Vector, len(want.Columns))
		if m.newGauge != nil {
			v.gauge = m.newGauge(r)
		}
		return v
	}
	return work.plan(want.Order)
}

// pooling returns how to pool the reference for the given columns of the result.
func (n mapping) pooling(columns plan.ColumnSet) pooling {
	const pairBytes = 8
	p := pooling{
		operand: n.ref, Options: interval.Options{Strands: n.strands, Ends: true},
		columns: columns[:n.ref.width()].With(), scratch: n.strands.CounterBytes() + pairBytes,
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

// mapper is the visitor of a mapping.
type mapper struct {
	countColumn int
	// counts is false if nobody reads more than the reference's columns.
	counts  bool
	counter interval.Counter
	// gauge is nil if nobody reads the measure.
	gauge gauge

	ref *loaded
	// from is the first row to give.
	from            int
	placer          placer
	all, some, view chunk.Batch
}

func (m *mapper) begin(sid int64, ref *loaded, from int) {
	m.ref, m.from, m.all.Len = ref, ref.rows[from], ref.cells.Len
	copy(m.all.Cols, ref.cells.Cols)
	m.all.Cols[region.Sid] = constant(sid)
	if m.counts {
		m.counter.Start(ref.Set)
	}
	if m.gauge != nil {
		m.gauge.begin(ref)
	}
}

func (m *mapper) add(a probes, _ exec.Emit) error {
	if !m.counts {
		return nil
	}
	a.onLine = m.placer.place(&m.ref.layout, a, 0)
	m.counter.Add(a.onLine)
	if m.gauge == nil {
		return nil
	}
	return m.gauge.add(a)
}

func (m *mapper) end(to int, emit exec.Emit) error {
	if m.counts {
		counts := m.counter.Finish()
		m.all.Cols[m.countColumn] = integers(counts)
		if m.gauge != nil {
			m.gauge.end(counts, m.all.Cols[m.countColumn+1:])
		}
	}
	m.some.View(&m.all, m.from, m.ref.rows[to])
	return exec.EmitAll(&m.some, &m.view, emit)
}
