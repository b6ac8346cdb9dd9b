package genomics

import (
	"slices"
	"sort"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_bins(sizes, width [, step:n])",
		Help: "Cuts each chromosome of a loaded chrom.sizes file, or each of any other regions, into bins of one width. A bin starts every n " +
			"bases, by default its width, and is cut where its region ends. It has that region's attributes, and bin, which counts from 1 at " +
			"the left. Bins are made as they are read, so even bins of one base over a whole genome take no memory.",
		Example:  "region_bins(example(sizes), 400, step:300)",
		Keywords: []string{"step"},
		Traits:   withinSamples(3, region.Sid, region.Chr),
		Bind:     bindBins,
	})
}

// bins is the node of region_bins. One region may have billions of bins, so workers do not share the regions, as
// they do for other operators. The regions are read first and their bins counted, and each part is a range of those.
type bins struct {
	a           operand
	shape       plan.Shape
	landmarks   landmarks
	width, step int64
	// Only the bins are made that start from firstLeft to lastLeft.
	firstLeft, lastLeft int64
}

func bindBins(c *bind.Call) (_ plan.Node, err error) {
	n := bins{lastLeft: array.MaxCoordinate}
	if n.a, err = bindFirst(c, 2, 2); err != nil {
		return nil, err
	}
	if n.width, err = c.AtLeast(c.Args[1], 1, "the width"); err != nil {
		return nil, err
	}
	n.step = n.width
	if step := c.Keyword("step"); step != nil {
		if n.step, err = c.AtLeast(step, 1, "step"); err != nil {
			return nil, err
		}
	}
	n.width, n.step = min(n.width, farthest), min(n.step, farthest)
	n.landmarks = findLandmarks(c, n.a, plan.Span(region.Rank, n.a.width()))
	n.shape = n.landmarks.adjust(n.a.resultShape(n.a.shape().Attrs(), []plan.Column{intColumn("bin")}))
	return n, nil
}

func (n bins) Shape() plan.Shape { return n.shape }

func (n bins) CanOrder(order exec.Order) bool { return isRowMajor(order) }

// Push takes conditions on the coordinates, so that a locus makes only the bins near it.
func (n bins) Push(c where.Condition) (plan.Node, bool) {
	switch {
	case c.Column == region.Sid || c.Column == region.Chr || c.Column == region.Strand:
		n.a = n.a.where(c)
		return n, true
	case c.Column >= region.X || len(c.Ints) == 0:
		return nil, false
	}
	low, high := max(c.Ints[0].Low, 0), max(c.Ints[len(c.Ints)-1].High, -1)
	if c.Column == region.Right {
		low -= n.width
	}
	n.firstLeft, n.lastLeft = max(n.firstLeft, min(low, farthest)), min(n.lastLeft, high)
	return plan.Filtered(n, c), true
}

// binsOf returns which of a region's bins to make: those from first to end-1, counting from 0.
func (n *bins) binsOf(left, right int64) (first, end int64) {
	lastLeft := min(right-1, n.lastLeft)
	if lastLeft < max(left, n.firstLeft) {
		return 0, 0
	}
	return (max(n.firstLeft-left, 0) + n.step - 1) / n.step, (lastLeft-left)/n.step + 1
}

func (n bins) Plan(want plan.Request) *plan.Step {
	ifOverlapping := arrange(want, false)
	columns := want.Columns.With(ifOverlapping.columns.List()...)
	reads := columns[:n.a.width()].With(n.landmarks.only(columns).columns()...).With(region.Sid, region.Chr, region.Left, region.Right)
	reads[region.X] = false
	// Each bin of regions that lie apart has a place of its own, so only whole samples or chromosomes restrict the parts.
	order := exec.RowMajor(region.Rank)
	if want.Order.Whole <= byChromosome {
		order.Whole = want.Order.Whole
	}
	return plan.Over("region_bins", n.a.input(reads, order), func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		census, err := n.count(r, plan.Only(in, reads))
		if err != nil {
			return exec.Stream{}, err
		}
		cuts := census.partStarts
		if order.Whole == 0 {
			cuts = evenCuts(census.total, r.Threads)
		}
		made := n.stream(census, append(cuts, census.total), columns)
		if !census.overlapping {
			return made, nil
		}
		unsorted := &plan.Step{Start: func(*exec.Run) (exec.Stream, error) { return made, nil }}
		return ifOverlapping.apply(unsorted).Open(r)
	})
}

// binCensus is the regions to be cut, and how many bins come before each page of them.
type binCensus struct {
	spool *exec.Spool
	pages []binPage
	// partStarts has the first bin of each of the input's parts.
	partStarts []int64
	total      int64
	// overlapping means that some regions of one sample overlap, so that their bins have to be sorted and numbered.
	overlapping bool
}

// binPage is some regions, in row-major order.
type binPage struct {
	exec.Page
	firstBin, bins int64
	// head is where the first region starts, and tail where the last ends.
	head, tail  samplePosition
	overlapping bool
}

// samplePosition is a position on a chromosome of a sample.
type samplePosition struct {
	group
	position int64
}

func (p samplePosition) isBefore(other samplePosition) bool {
	return p.group == other.group && p.position < other.position
}

// count reads the regions and keeps them.
func (n bins) count(r *exec.Run, regions exec.Stream) (*binCensus, error) {
	census, byPart := &binCensus{spool: r.NewSpool()}, make([][]binPage, regions.Parts)
	err := r.Drain(regions, func(read exec.Reader) func(int) error {
		var buffer exec.PageBuffer
		return func(part int) error {
			return read(part, func(b *chunk.Batch) (err error) {
				page := n.countPage(b)
				page.Page, err = census.spool.Put(b, &buffer)
				byPart[part] = append(byPart[part], page)
				return err
			})
		}
	})
	if err != nil {
		return nil, err
	}
	var tail samplePosition
	for _, pages := range byPart {
		census.partStarts = append(census.partStarts, census.total)
		for _, page := range pages {
			page.firstBin, census.total = census.total, census.total+page.bins
			if census.total > array.MaxCoordinate {
				return nil, sqlerr.New(sqlerr.OverLimit, "region_bins: %s has more than %d bins, which is the limit", n.a.text, int64(array.MaxCoordinate))
			}
			census.overlapping = census.overlapping || page.overlapping || page.head.isBefore(tail)
			census.pages, tail = append(census.pages, page), page.tail
		}
	}
	return census, nil
}

func (n bins) countPage(b *chunk.Batch) binPage {
	lefts, rights := &b.Cols[region.Left], &b.Cols[region.Right]
	page := binPage{head: samplePosition{groupAt(b, 0), lefts.Int(0)}}
	for i := range b.Len {
		first, end := n.binsOf(lefts.Int(i), rights.Int(i))
		page.bins = min(page.bins+end-first, farthest)
		start := samplePosition{groupAt(b, i), lefts.Int(i)}
		page.overlapping = page.overlapping || start.isBefore(page.tail)
		page.tail = samplePosition{start.group, rights.Int(i)}
	}
	return page
}

// evenCuts returns the first bin of each part, for parts of equal size.
func evenCuts(total int64, threads int) (cuts []int64) {
	const usualBins, mostParts, partsPerThread = 64 * chunk.BatchSize, 1 << 16, 4
	size := max(min(total/int64(partsPerThread*threads), usualBins), total/mostParts, 1)
	for first := int64(0); first < total; first += size {
		cuts = append(cuts, first)
	}
	return cuts
}

// stream returns the bins, of which part i has those from cuts[i] to cuts[i+1]-1.
func (n bins) stream(census *binCensus, cuts []int64, columns plan.ColumnSet) exec.Stream {
	parts := len(cuts) - 1
	return exec.Stream{
		Parts: parts, Release: census.spool.Close,
		Sizes: func() ([]int64, error) {
			sizes := make([]int64, parts)
			for part := range sizes {
				sizes[part] = cuts[part+1] - cuts[part]
			}
			return sizes, nil
		},
		NewReader: func() exec.Reader {
			m := n.newMaker(census, columns)
			return func(part int, emit exec.Emit) error { return m.makeRange(cuts[part], cuts[part+1], emit) }
		},
	}
}

// binMaker makes batches of bins, for one worker.
type binMaker struct {
	bins
	census *binCensus
	buffer exec.PageBuffer
	mover  *landmarkMover
	// inherited is the wanted columns that bins take from their regions as they are.
	inherited []int

	// picks has the region of each bin that has yet to be emitted.
	picks                  []int32
	lefts, rights, numbers []int64
	own                    []chunk.Vector
	out                    chunk.Batch
}

func (n bins) newMaker(census *binCensus, columns plan.ColumnSet) *binMaker {
	m := &binMaker{bins: n, census: census, mover: n.landmarks.newMover(n.shape, columns), own: make([]chunk.Vector, len(columns))}
	m.inherited = plan.Except(columns[:n.a.width()].List(), append(m.mover.columns(), region.Left, region.Right, region.X))
	m.out.Cols = make([]chunk.Vector, len(columns))
	m.out.Cols[region.X] = constant(0)
	return m
}

// makeRange emits the bins from from to to-1.
func (m *binMaker) makeRange(from, to int64, emit exec.Emit) error {
	pages := m.census.pages
	pages = pages[sort.Search(len(pages), func(i int) bool { return pages[i].firstBin+pages[i].bins > from }):]
	for ; len(pages) > 0 && pages[0].firstBin < to; pages = pages[1:] {
		regions, err := m.census.spool.Get(pages[0].Page, &m.buffer)
		if err != nil {
			return err
		}
		if err := m.makeOf(regions, from-pages[0].firstBin, to-pages[0].firstBin, emit); err != nil {
			return err
		}
	}
	return nil
}

// makeOf emits the bins of some regions from from to to-1, counting from the first bin that these regions have.
func (m *binMaker) makeOf(regions *chunk.Batch, from, to int64, emit exec.Emit) error {
	for i, before := 0, int64(0); i < regions.Len && before < to; i++ {
		whole := stretch{regions.Cols[region.Left].Int(i), regions.Cols[region.Right].Int(i)}
		first, end := m.binsOf(whole.left, whole.right)
		for next, stop := first+max(from-before, 0), min(end, first+min(to-before, end)); next < stop; {
			count := min(stop-next, int64(chunk.BatchSize-len(m.picks)))
			m.add(i, whole, next, int(count))
			next += count
			if len(m.picks) < chunk.BatchSize {
				continue
			}
			if err := m.flush(regions, emit); err != nil {
				return err
			}
		}
		before += end - first
	}
	return m.flush(regions, emit)
}

// add appends some bins of region i, starting with the given one.
func (m *binMaker) add(i int, whole stretch, first int64, count int) {
	had := len(m.picks)
	m.picks, m.numbers = slices.Grow(m.picks, count)[:had+count], slices.Grow(m.numbers, count)[:had+count]
	m.lefts, m.rights = slices.Grow(m.lefts, count)[:had+count], slices.Grow(m.rights, count)[:had+count]
	picks, lefts, rights, numbers := m.picks[had:], m.lefts[had:], m.rights[had:], m.numbers[had:]
	left, width, step := whole.left+first*m.step, m.width, m.step
	for b := range picks {
		picks[b], lefts[b], rights[b], numbers[b] = int32(i), left, min(left+width, whole.right), first+int64(b)+1
		left += step
	}
}

func (m *binMaker) flush(regions *chunk.Batch, emit exec.Emit) error {
	if len(m.picks) == 0 {
		return nil
	}
	first, last := m.picks[0], m.picks[len(m.picks)-1]
	for _, c := range m.inherited {
		if first == last {
			m.own[c].SetConst(regions.Cols[c].Value(int(first)))
		} else {
			m.own[c].Gather(&regions.Cols[c], m.picks)
		}
		m.out.Cols[c] = m.own[c]
	}
	m.out.Len = len(m.picks)
	m.out.Cols[region.Left], m.out.Cols[region.Right], m.out.Cols[m.a.width()] = integers(m.lefts), integers(m.rights), integers(m.numbers)
	err := m.mover.move(&m.out, regions, m.picks, m.lefts, m.rights)
	m.picks, m.lefts, m.rights, m.numbers = m.picks[:0], m.lefts[:0], m.rights[:0], m.numbers[:0]
	if err != nil {
		return err
	}
	return emit(&m.out)
}
