package genomics

import (
	"cmp"
	"fmt"
	"slices"

	"arrayd/afl/internal/algorithms/profile"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_profile(reference, regions, before, after [, bin:bases] [, anchor:place] [, body:bases] [, missing:'zero'] [, empty:true] [, samples:array])",
		Help: "The signal around each region of the reference (its samples pooled), as deepTools' computeMatrix gives it: an array of " +
			"sid by region by bin. The reference's regions are numbered from 0 by position. Bins have 10 bases unless bin says otherwise, and " +
			"run from upstream to downstream of the anchor, which is 'start', 'center' or 'end'. With body, the whole region is scaled to that many bases instead. " +
			"A bin's value is the mean of the attribute value over the bases that have one, or null. With missing:'zero' it is the sum over all the bin's bases, divided by their number. " +
			"If the regions have no such attribute, it is their mean depth, in which each counts as its accumulation if it has one. " +
			"Each cell also has the offset of its bin from the anchor, and the reference's place and attributes. " +
			"empty:true gives the samples that have no region too. " + rosterHelp,
		Example:  "project(region_profile(example(genes), samples(example(peaks), target = 'YY1'), 100, 100, bin:50), value, offset, name)",
		Keywords: []string{"bin", "anchor", "body", "missing", "empty", bind.RosterKeyword},
		Traits: traits.Traits{
			Purity: traits.Pure, SampleBySample: traits.Second, Samples: traits.Second,
			Division: traits.ByKey{Operand: 1, Keys: []int{region.Sid}}, Cost: traits.Cost{Nanos: 8, Cells: profiledCells},
		},
		Bind: bindProfile,
	})
}

// The columns of a profile. The reference's attributes follow those of its place.
const (
	profileSid = iota
	profileRegion
	profileBin
	profileValue
	profileOffset
	profileReference

	profileRank = profileValue
)

// maxProfileBins bounds the work that one interval of signal can cause.
const maxProfileBins = 100_000

func profiledCells(result plan.Shape, operands []traits.Size) float64 {
	return mappedCells(result, operands) * float64(result.Columns[profileBin].Length())
}

func bindProfile(c *bind.Call) (plan.Node, error) {
	if err := c.Arity(4, 4); err != nil {
		return nil, err
	}
	ref, a, err := bindTwo(c, 4)
	if err != nil {
		return nil, err
	}
	n := profiling{ref: ref, a: a, signal: a.shape().Index("value")}
	isDepth := n.signal < 0
	if isDepth {
		n.signal = a.shape().Index("accumulation")
	}
	if n.signal >= 0 && !a.column(n.signal).Type.IsNumeric() {
		return nil, c.Errorf(c.Args[1], sqlerr.TypeMismatch, "the attribute %s of %s is %s, not a number", a.column(n.signal).Name, a.text, a.column(n.signal).Type).
			WithHint("Convert it with apply, or leave it out with project to get the depth.")
	}
	if n.layout, err = bindProfileLayout(c); err != nil {
		return nil, err
	}
	missing, err := choice(c, "missing", "zero")
	if err != nil {
		return nil, err
	}
	n.missingIsZero = missing != "" || isDepth
	if n.roster, err = bindEmptySamples(c, a, bind.RosterKeyword); err != nil {
		return nil, err
	}
	n.copied = append([]int{region.Chr, region.Left, region.Right, region.Strand}, plan.Span(region.Rank, ref.width())...)
	var copies []plan.Column
	for _, column := range n.copied {
		copies = append(copies, ref.column(column).AsAttribute())
	}
	dims := []plan.Column{
		a.resultShape().Columns[region.Sid], plan.Dimension("region", 0, array.MaxCoordinate), plan.Dimension("bin", 0, int64(n.layout.Bins()-1)),
	}
	n.shape = plan.NewShape(dims, []plan.Column{nullable("value", array.Double), intColumn("offset")}, asInherited(copies)).Disambiguated()
	// The profile's own columns come first and keep their names, so whoever writes value gets the one that they expect.
	for own := range profileReference {
		n.shape.Columns[own].Displaced = ""
	}
	return n, nil
}

var profileAnchors = map[string]profile.Anchor{"": profile.Start, "start": profile.Start, "center": profile.Center, "end": profile.End}

func bindProfileLayout(c *bind.Call) (profile.Layout, error) {
	const usualWidth = 10
	layout, body := profile.Layout{Width: usualWidth}, c.Keyword("body")
	anchor, err := choice(c, "anchor", "start", "center", "end")
	if err != nil {
		return layout, err
	}
	layout.Anchor = profileAnchors[anchor]
	if body != nil {
		layout.Anchor = profile.Body
		if anchor != "" {
			return layout, c.Misuse(body, "body puts the bins around the whole region, so it takes no anchor")
		}
	}
	if width := c.Keyword("bin"); width != nil {
		if layout.Width, err = c.AtLeast(width, 1, "bin"); err != nil {
			return layout, err
		}
	}
	for _, part := range []struct {
		name  string
		bases syntax.Node
		bins  *int
	}{{"before", c.Args[2], &layout.Before}, {"after", c.Args[3], &layout.After}, {"body", body, &layout.Within}} {
		bases, err := bindBases(c, part.bases, part.name)
		if err != nil {
			return layout, err
		}
		if bases%layout.Width != 0 && !c.Describing() {
			return layout, c.Errorf(part.bases, sqlerr.BadArgument, "%s must be a multiple of bin, which is %d; got %d", part.name, layout.Width, bases)
		}
		*part.bins = int(min(bases/layout.Width, maxProfileBins+1))
	}
	switch {
	case c.Describing():
		layout.Before, layout.Within, layout.After = 0, 0, 1
	case body != nil && layout.Within == 0:
		return layout, c.Errorf(body, sqlerr.BadArgument, "body must be at least bin, which is %d; got 0", layout.Width)
	case layout.Bins() == 0:
		return layout, c.Errorf(c.Args[2], sqlerr.BadArgument, "before and after are both 0, so there are no bins")
	case layout.Bins() > maxProfileBins:
		return layout, c.Errorf(c.Args[2], sqlerr.OverLimit, "a region would have more than the limit of %d bins", maxProfileBins).WithHint("Give a larger bin.")
	}
	return layout, nil
}

// profiling is the node of region_profile.
type profiling struct {
	shape  plan.Shape
	ref, a operand
	layout profile.Layout
	// roster, if set, lists the samples to give even if they have no region.
	roster *roster
	// signal is the column of A that has the values, or -1 if each region counts as 1.
	signal        int
	missingIsZero bool
	// copied has the reference's column for each of the result's from profileReference on.
	copied []int
}

func (n profiling) Shape() plan.Shape { return n.shape }

func (n profiling) CanOrder(order exec.Order) bool { return order.IsRowMajor(profileRank) }

// Push takes no condition on the reference, since leaving out some of its regions would renumber the others.
func (n profiling) Push(c where.Condition) (plan.Node, bool) {
	if c.Column != profileSid {
		return nil, false
	}
	n.a, n.roster = n.a.where(c), narrowedRoster(n.roster, c)
	return n, true
}

func (n profiling) Plan(want plan.Request) *plan.Step {
	layout := n.layout
	work := perSample{
		label: fmt.Sprintf("region_profile of depth in %d bins", layout.Bins()), a: n.a, reads: n.a.shape().Set(), sortedDims: region.Rank,
		ref:    pooling{operand: n.ref, columns: n.ref.shape().Set(region.Strand), scratch: profile.RegionBytes},
		margin: int64(max(layout.Before, layout.After)) * layout.Width, roster: n.roster,
	}
	if n.signal >= 0 {
		work.label, work.reads = fmt.Sprintf("region_profile of %s in %d bins", n.a.column(n.signal).Name, layout.Bins()), work.reads.With(n.signal)
	}
	copied := want.Columns[profileReference:].List()
	for _, c := range copied {
		work.ref.columns.Add(n.copied[c])
	}
	bins, offsets := make([]int64, layout.Bins()), make([]int64, layout.Bins())
	for b := range bins {
		bins[b], offsets[b] = int64(b), int64(b-layout.Before)*layout.Width
	}
	work.newVisitor = func(r *exec.Run) visitor {
		memory := r.Memory.Share()
		p := &profiler{profiling: n, wanted: copied, out: chunk.Batch{Len: len(bins), Cols: make([]chunk.Vector, len(want.Columns))}}
		p.out.Cols[profileBin], p.out.Cols[profileOffset], p.out.Cols[profileRegion] = integers(bins), integers(offsets), constant(0)
		p.sweep = profile.Sweep{Layout: layout, MissingIsZero: n.missingIsZero, Advance: r.Advance, Grow: func(bytes int) error {
			return insistUpTo(memory, bytes, n.ref.operator, "the bins of regions that lie near each other")
		}}
		return p
	}
	return work.plan(want.Order)
}

// profiler is the visitor of a profiling.
type profiler struct {
	profiling
	// wanted indexes copied.
	wanted []int
	sweep  profile.Sweep
	pile   *loaded
	// The sweep is on the chromosome at this place in the pile.
	place int

	lefts, rights []int64
	values        []float64
	out, view     chunk.Batch
}

func (p *profiler) begin(sid int64, ref *loaded, from int) {
	p.pile, p.out.Cols[profileSid] = ref, constant(sid)
	p.enter(from)
}

func (p *profiler) enter(place int) {
	p.place = place
	if place < len(p.pile.chromosomes) {
		p.sweep.Start(p.pile.regions().Slice(p.pile.rows[place], p.pile.rows[place+1]))
	}
}

// moveTo gives the remaining profiles of each chromosome before the one at a place.
func (p *profiler) moveTo(place int, emit exec.Emit) error {
	for ; p.place < place; p.enter(p.place + 1) {
		p.sweep.End()
		if err := p.emitFinished(emit); err != nil {
			return err
		}
	}
	return nil
}

func (p *profiler) add(a probes, emit exec.Emit) error {
	for from, to := range runsOf(a.cells, region.Chr) {
		place, found := slices.BinarySearch(p.pile.chromosomes, a.cells.Cols[region.Chr].Int(from))
		if !found {
			continue
		}
		if err := p.moveTo(place, emit); err != nil {
			return err
		}
		if err := p.sweep.Add(p.signalOf(a, from, to)); err != nil {
			return err
		}
		if err := p.emitFinished(emit); err != nil {
			return err
		}
	}
	return nil
}

// signalOf returns some of the regions, less those whose value is null. They are lent until the next call.
func (p *profiler) signalOf(a probes, from, to int) (lefts, rights []int64, values []float64) {
	if p.signal < 0 {
		return a.Lefts[from:to], a.Rights[from:to], nil
	}
	v := &a.cells.Cols[p.signal]
	if v.Type.Kind() == array.FloatKind && !v.Const && len(v.Nulls) == 0 {
		return a.Lefts[from:to], a.Rights[from:to], v.Floats[from:to]
	}
	p.lefts, p.rights, p.values = p.lefts[:0], p.rights[:0], p.values[:0]
	for i := from; i < to; i++ {
		if !v.IsNull(i) {
			p.lefts, p.rights, p.values = append(p.lefts, a.Lefts[i]), append(p.rights, a.Rights[i]), append(p.values, realAt(v, i))
		}
	}
	return p.lefts, p.rights, p.values
}

// emitFinished gives each region a batch of its own, in which only the bin, the offset and the value are not constant.
func (p *profiler) emitFinished(emit exec.Emit) error {
	for number, means := p.sweep.Next(); means != nil; number, means = p.sweep.Next() {
		row, columns := p.pile.rows[p.place]+number, p.out.Cols
		columns[profileRegion].Ints[0], columns[profileValue] = int64(p.pile.firstRow+row), *means
		for _, c := range p.wanted {
			columns[profileReference+c] = p.pile.cells.Cols[p.copied[c]].Slice(row, row+1)
			columns[profileReference+c].Const = true
		}
		if err := cmp.Or(exec.EmitAll(&p.out, &p.view, emit), p.sweep.Advance(p.out.Len)); err != nil {
			return err
		}
	}
	return nil
}

func (p *profiler) end(to int, emit exec.Emit) error { return p.moveTo(to, emit) }
