package genomics

import (
	"fmt"
	"slices"
	"sync"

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
		Signature: "region_liftover(regions, chains [, min_match:f] [, unmapped:true])",
		Help: "Moves regions to another assembly through a loaded chain file, as UCSC's liftOver does. A region maps if just one chain aligns " +
			"the fraction min_match of its bases, by default 0.95, and then spans the first to the last of those. A region with blocks " +
			"counts only the blocks' bases, takes the chain that aligns most, and needs both ends of each block and of the thick part to " +
			"align. A reverse chain swaps + and -. The summit, the thick part and the blocks stay at their bases; a summit that has no new " +
			"place is null. A region of length 0 goes with the base after it. With unmapped it gives the regions that do not map, unchanged, " +
			"with a reason: 'deleted', 'partially deleted', 'split' among chains, 'duplicated', 'block end deleted' or 'thick end deleted'.",
		Example:  "region_liftover(example(genes), apply(example(sizes), chain, 1, chr2, 2, left2, 0, right2, 1000, strand2, '-'))",
		Keywords: []string{"min_match", "unmapped"},
		Traits:   withinSamples(150, region.Sid),
		Bind:     bindLiftover,
	})
}

// The reasons why a region does not map.
const (
	deleted          = "deleted"
	partiallyDeleted = "partially deleted"
	splitAmongChains = "split"
	duplicated       = "duplicated"
	blockEndDeleted  = "block end deleted"
	thickEndDeleted  = "thick end deleted"
)

// liftRules is what decides a region's new place.
type liftRules struct {
	chains    chains
	minMatch  float64
	landmarks landmarks
	lists     blockLists
}

func bindLiftover(c *bind.Call) (plan.Node, error) {
	unmapped, err := c.Flag(c.Keyword("unmapped"))
	if err != nil {
		return nil, err
	}
	if unmapped { // Those stay where they are. Binding an operand may take these promises back, so they come first.
		c.Traits.RowByRow, c.Traits.Division = traits.First, traits.CellByCell{}
	}
	a, err := bindFirst(c, 2, 2)
	if err != nil {
		return nil, err
	}
	rules, err := bindLiftRules(c, &a)
	if err != nil {
		return nil, err
	}
	n := perRegion{
		label: c.Syntax.Name, a: a, b: rules.chains.operand, effect: keeps, bReads: rules.chains.columns(),
		reads:  slices.Concat([]int{region.Strand}, rules.landmarks.columns(), rules.lists.columns),
		margin: 1, // for the base after a region of length 0
	}
	if unmapped {
		return rules.listUnmapped(n), nil
	}
	notices := c.Notices
	return rules.lift(n, sync.OnceFunc(func() {
		notices.Inform(fmt.Sprintf("region_liftover: some regions of %s do not map, and are left out. With unmapped:true it lists them, and says why.", a.text))
	})), nil
}

func bindLiftRules(c *bind.Call, a *operand) (_ *liftRules, err error) {
	rules := &liftRules{minMatch: 0.95, lists: findBlockLists(*a), landmarks: findLandmarks(c, *a, plan.Span(region.Rank, a.width()))}
	if rules.chains, err = bindChains(c, a, c.Args[1]); err != nil {
		return nil, err
	}
	if thick := rules.landmarks.thick; len(thick) == 1 {
		c.Notices.Doubt(fmt.Sprintf("region_liftover: the thick part can follow a region only with both thickStart and thickEnd, so %s of %s is still of the old assembly. "+
			"Keep both until after region_liftover.", a.column(thick[0]).Name, a.text))
		rules.landmarks.thick = nil
	}
	if arg := c.Keyword("min_match"); arg != nil {
		rules.minMatch, err = bindShare(c, arg, "min_match")
	}
	return rules, err
}

// listUnmapped completes n as the operator that keeps the regions which do not map.
func (rules *liftRules) listUnmapped(n perRegion) plan.Node {
	reasons := n.a.width()
	n.shape = plan.NewShape(n.a.shape().Dims(), n.a.shape().Attrs(), []plan.Column{{Name: "reason", Type: array.String}}).Disambiguated()
	n.makes = []int{reasons}
	n.newFind = func() finder {
		return rules.newLifter().finder(func(out *found, _ *probes, i int, reason string) {
			if reason != "" {
				out.Picks = append(out.Picks, int32(i))
				out.made[reasons].AppendValue(array.Value{Text: reason})
			}
		})
	}
	return n
}

// lift completes n as the operator that gives the regions which map. It calls lost for any other.
func (rules *liftRules) lift(n perRegion, lost func()) plan.Node {
	n.shape = rules.landmarks.adjust(n.a.resultShape(n.a.shape().Attrs()))
	n.makes = append([]int{region.Chr, region.Left, region.Right, region.Strand}, rules.landmarks.columns()...)
	n.newFind = func() finder {
		l, mover := rules.newLifter(), rules.landmarks.newMover(n.shape, n.shape.All())
		return l.finder(func(out *found, regions *probes, i int, reason string) {
			if reason != "" {
				lost()
				return
			}
			out.Picks, mover.moved = append(out.Picks, int32(i)), out.made
			l.appendLifted(mover, regions, i)
		})
	}
	return lifted{n}
}

// lifted sorts and numbers the regions that its step has given new coordinates.
type lifted struct{ unsorted perRegion }

func (n lifted) Shape() plan.Shape { return n.unsorted.shape }

func (n lifted) CanOrder(order exec.Order) bool { return isRowMajor(order) }

func (n lifted) Push(c where.Condition) (plan.Node, bool) {
	if c.Column != region.Sid {
		return nil, false
	}
	n.unsorted.a = n.unsorted.a.where(c)
	return n, true
}

func (n lifted) Plan(want plan.Request) *plan.Step {
	after := arrangeSortedBy(want, 0)
	return after.apply(n.unsorted.planRegions(after.columns, exec.Order{}, after.number))
}

// lifter finds the new places of regions, for one worker.
type lifter struct {
	*liftRules
	reader *blockReader

	// These describe the latest region. Bases is its blocks if hasBlocks, and otherwise all of it.
	bases     []stretch
	hasBlocks bool
	alignment alignment
}

func (rules *liftRules) newLifter() *lifter {
	return &lifter{liftRules: rules, reader: rules.lists.newReader()}
}

// finder returns a finder that tells take of each region in turn: why it does not map, or "" if it does.
func (l *lifter) finder(take func(out *found, regions *probes, i int, reason string)) finder {
	return func(regions probes, i int, pile *loaded, out *found) (int, error) {
		// A long region may meet much of the chains and give nothing, so the work is counted too. The caller then heeds a cancel.
		const mostRows = 16 * chunk.BatchSize
		for rowsSeen := 0; i < len(regions.Lefts) && !out.full() && rowsSeen < mostRows; i++ {
			if err := l.readBases(&regions, i); err != nil {
				return i, err
			}
			near := out.overlapping(regions, i, pile)
			rowsSeen += len(near)
			rows, reason := l.chooseChain(&pile.cells, near)
			if reason == "" {
				if err := l.chains.align(&l.alignment, &pile.cells, rows); err != nil {
					return i, err
				}
				reason = l.checkEnds(regions.cells, i)
			}
			take(out, &regions, i, reason)
		}
		return i, nil
	}
}

func (l *lifter) readBases(regions *probes, i int) error {
	l.bases = l.bases[:0]
	if l.lists.listsBlocks(regions.cells, i) {
		blocks, err := l.reader.read(regions.cells, i)
		if err != nil {
			return err
		}
		l.bases = slices.DeleteFunc(append(l.bases, blocks...), func(block stretch) bool { return block.length() == 0 })
	}
	l.hasBlocks = len(l.bases) > 0
	if !l.hasBlocks {
		l.bases = append(l.bases, stretch{regions.Lefts[i], max(regions.Rights[i], regions.Lefts[i]+1)})
	}
	return nil
}

// chooseChain returns those of the rows near the region that are of the chain to take, or else why there is none.
func (l *lifter) chooseChain(chains *chunk.Batch, near []int32) (chosen []int32, reason string) {
	var total, most int64
	for _, s := range l.bases {
		total += s.length()
	}
	needed := l.minMatch * float64(total)
	// These count the chains that align any base, enough of them, and as many as the best.
	var touching, sufficient, best int
	slices.SortStableFunc(near, func(a, b int32) int { return l.chains.compare(chains, a, b) })
	for len(near) > 0 {
		end := 1
		for end < len(near) && l.chains.compare(chains, near[0], near[end]) == 0 {
			end++
		}
		aligned := l.alignedBases(chains, near[:end])
		if aligned > 0 {
			touching++
		}
		if float64(aligned) >= needed {
			sufficient++
		}
		if aligned > most {
			chosen, most, best = near[:end], aligned, 0
		}
		if aligned == most {
			best++
		}
		near = near[end:]
	}
	switch {
	case touching == 0:
		return nil, deleted
	case sufficient == 0 && (touching == 1 || l.hasBlocks):
		return nil, partiallyDeleted
	case sufficient == 0:
		return nil, splitAmongChains
	case best > 1 || sufficient > 1 && !l.hasBlocks:
		return nil, duplicated
	}
	return chosen, ""
}

// alignedBases returns how many of the region's bases lie in some rows of one chain.
func (l *lifter) alignedBases(chains *chunk.Batch, rows []int32) (aligned int64) {
	lefts, rights := chains.Cols[region.Left].Ints, chains.Cols[region.Right].Ints
	for _, row := range rows {
		for _, s := range l.bases {
			aligned += s.clamp(rights[row]) - s.clamp(lefts[row])
		}
	}
	return aligned
}

// checkEnds returns why a region with blocks does not map through the chosen chain after all, or "".
func (l *lifter) checkEnds(cells *chunk.Batch, i int) string {
	if !l.hasBlocks {
		return ""
	}
	for _, block := range l.bases {
		if !l.alignment.hasEnds(block) {
			return blockEndDeleted
		}
	}
	if thick, known := l.thickPart(cells, i); known && thick.length() > 0 && !l.alignment.hasEnds(thick) {
		return thickEndDeleted
	}
	return ""
}

// thickPart returns what of a region is thick. It reports false if nothing says, as when gappedPeak has 0 for both ends.
func (l *lifter) thickPart(cells *chunk.Batch, i int) (thick stretch, known bool) {
	if len(l.landmarks.thick) == 0 {
		return thick, false
	}
	whole := stretch{cells.Cols[region.Left].Int(i), cells.Cols[region.Right].Int(i)}
	start, hasStart := basesIn(cells.Cols[l.landmarks.thick[0]].Value(i))
	end, hasEnd := basesIn(cells.Cols[l.landmarks.thick[1]].Value(i))
	return stretch{whole.clamp(start), whole.clamp(end)}, hasStart && hasEnd && (end > 0 || whole.left == 0)
}

// appendLifted appends the new coordinates and landmarks of the latest region, which maps.
func (l *lifter) appendLifted(m *landmarkMover, regions *probes, i int) {
	old, strand := stretch{regions.Lefts[i], regions.Rights[i]}, regions.Strands[i]
	to := l.liftBases()
	switch {
	case old.length() > 0:
	case l.alignment.reverse:
		to.left = to.right
	default:
		to.right = to.left
	}
	if l.alignment.reverse && strand != region.Unstranded {
		strand = region.Forward + region.Reverse - strand
	}
	for c, coordinate := range [...]int64{l.alignment.chr, to.left, to.right, strand} {
		m.moved[region.Chr+c].AppendValue(integer(coordinate))
	}
	for _, c := range m.peak {
		m.moved[c].AppendValue(l.liftedPeak(regions.cells.Cols[c].Value(i), old, to))
	}
	l.appendThickPart(m, regions.cells, i, to)
	if l.hasBlocks && len(m.blocks) > 0 {
		m.appendBlocks(regions.cells, i, l.bases, to.left)
	} else {
		m.keep(m.blocks, regions.cells, i)
	}
}

// liftBases gives the region's bases their new places, from left to right, and returns their span.
func (l *lifter) liftBases() stretch {
	span := stretch{left: array.MaxCoordinate}
	for b, old := range l.bases {
		l.bases[b], _ = l.alignment.lift(old)
		span = stretch{min(span.left, l.bases[b].left), max(span.right, l.bases[b].right)}
	}
	if l.alignment.reverse {
		slices.Reverse(l.bases)
	}
	return span
}

func (l *lifter) liftedPeak(peak array.Value, from, to stretch) array.Value {
	offset, known := basesIn(peak)
	if !known || offset < 0 {
		return peak
	}
	if summit, aligns := l.alignment.liftBase(from.left + min(offset, from.length())); aligns && to.left <= summit && summit < to.right {
		return basesValue(summit - to.left)
	}
	return array.Value{Null: 1}
}

// appendThickPart puts a thick part of which nothing aligns at the region's left, with no bases.
func (l *lifter) appendThickPart(m *landmarkMover, cells *chunk.Batch, i int, to stretch) {
	thick, known := l.thickPart(cells, i)
	if !known {
		m.keep(m.thick, cells, i)
		return
	}
	thick, _ = l.alignment.lift(thick)
	m.moved[m.thick[0]].AppendValue(basesValue(to.clamp(thick.left)))
	m.moved[m.thick[1]].AppendValue(basesValue(to.clamp(thick.right)))
}
