package genomics

import (
	"cmp"
	"fmt"
	"math"
	"sort"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/budget"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

// pooledOrder is the order of regions whose samples have been put together.
var pooledOrder = []int{region.Chr, region.Left, region.Right, region.Strand, region.Sid, region.X}

// pooling says how an operand is to be pooled.
type pooling struct {
	operand
	interval.Options
	// columns is those to keep, beyond the coordinates that searching needs.
	columns plan.ColumnSet
	// scratch is the bytes that each worker needs for each region of the chromosome it is at.
	scratch int
	// prepare, if set, may change a chromosome's cells once they are in memory.
	prepare func(*chunk.Batch)
	// blocks, if it has any lists, has each region's blocks read as it is loaded.
	blocks blockLists
}

// kept returns the columns to keep, and the order. Regions that differ only in what nobody
// will see may come in any order.
func (p pooling) kept() (plan.ColumnSet, exec.Order) {
	columns := p.columns.With(region.Chr, region.Left, region.Right).With(p.blocks.columns...)
	keys := pooledOrder[:3]
	if len(columns.List()) > len(keys) || p.Stranded() {
		keys = pooledOrder
	}
	if p.Stranded() {
		columns.Add(region.Strand)
	}
	return columns, exec.By(keys...)
}

// plan returns the step whose cells [pooling.open] takes.
func (p pooling) plan() *plan.Step { return p.planSome(p.operand) }

// planSome is [pooling.plan] for only some of the operand's regions.
func (p pooling) planSome(some operand) *plan.Step {
	columns, order := p.kept()
	if low, high := plan.Extent(p.node); low[region.Sid] == high[region.Sid] {
		order = exec.RowMajor(region.Rank) // which, for a single sample, is the same and needs no sort
	}
	return some.input(columns, order)
}

// pooled is an operand's regions, ready to be searched. If the budget cannot hold them all,
// each worker loads the chromosome it is at from disk.
type pooled struct {
	pooling
	run    *exec.Run
	memory *budget.Budget
	spool  *exec.Spool
	// piles is in the order of the chromosomes' numbers.
	piles []*pile
	// onDisk is set if no pile stays loaded, and oneAtATime if even two do not fit together.
	onDisk, oneAtATime bool
}

// loaded is a pile in memory. Workers may share it.
type loaded struct {
	// Set has the regions as they lie on the layout's line.
	*interval.Set
	layout
	// cells is in pooledOrder, with the regions' own coordinates. No column but chr is constant.
	cells  chunk.Batch
	blocks pileBlocks
	// firstRow is the place of the first of them among all the operand's regions.
	firstRow int
}

// regions returns the pile's regions at their own coordinates.
func (l *loaded) regions() interval.Regions {
	cols := l.cells.Cols
	return interval.Regions{Lefts: cols[region.Left].Ints, Rights: cols[region.Right].Ints, Strands: cols[region.Strand].Ints}
}

// open opens the planned step and pools its cells. If memory proves short it first calls makeRoom, unless that is nil.
func (p pooling) open(r *exec.Run, step *plan.Step, makeRoom func()) (*pooled, error) {
	sorted, err := step.Open(r)
	if err != nil {
		return nil, err
	}
	all := &pooled{pooling: p, run: r, memory: r.Memory.Share(), spool: r.NewSpool()}
	if err := all.gather(sorted); err != nil {
		return nil, err
	}
	rows := 0
	for _, pile := range all.piles {
		pile.firstRow, rows = rows, rows+pile.cells
	}
	return all, all.settle(makeRoom)
}

// extent returns a box around all the regions.
func (p *pooled) extent() extent {
	e := extent{chromosomes: where.OneOf(region.Chr, nil), left: array.MaxCoordinate}
	for _, pile := range p.piles {
		e.chromosomes.Ints = append(e.chromosomes.Ints, where.Range[int64]{Low: pile.first, High: pile.last})
		e.left, e.right = min(e.left, pile.left), max(e.right, pile.right)
	}
	return e
}

// settle loads all chromosomes if the budget allows, and else reserves room for the largest.
func (p *pooled) settle(makeRoom func()) error {
	var total, scratch int64
	largest := &pile{}
	for _, pile := range p.piles {
		if pile.cells >= math.MaxInt32/2 {
			return sqlerr.New(sqlerr.OverLimit, "%s: %s has %d regions on one chromosome; the limit is %d", p.operator, p.text, pile.cells, math.MaxInt32/2-1)
		}
		total, scratch = total+pile.bytes, max(scratch, int64(pile.cells*p.scratch))
		if pile.bytes > largest.bytes {
			largest = pile
		}
	}
	workers := int64(p.run.Threads)
	total += workers * scratch
	if total <= int64(p.run.Allowance) || p.memory.TryTake(total) {
		return p.loadAll()
	}
	if makeRoom != nil {
		makeRoom()
		if p.memory.TryTake(total) {
			return p.loadAll()
		}
	}
	if err := p.moveToDisk(); err != nil {
		return err
	}
	if p.memory.TryTake(total) {
		return p.loadAll()
	}
	p.onDisk, p.oneAtATime = true, !p.memory.TryTake(workers*(largest.bytes+scratch))
	if !p.oneAtATime {
		return nil
	}
	what := fmt.Sprintf("the %d regions of %s on chromosome %s", largest.cells, p.text, p.chromosomeName(largest.first))
	return insist(p.memory, largest.bytes+scratch, p.operator, what)
}

// moveToDisk frees the memory that the pages take.
func (p *pooled) moveToDisk() error {
	unbudgeted := *p.run
	unbudgeted.Memory = budget.New(0)
	old := p.spool
	defer old.Close()
	p.spool = unbudgeted.NewSpool()
	return p.run.Parallel(len(p.piles), func() func(int) error {
		var from, to exec.PageBuffer
		return func(i int) error {
			pages := p.piles[i].pages
			p.piles[i].pages = nil
			return old.Each(pages, &from, func(b *chunk.Batch) error {
				page, err := p.spool.Put(b, &to)
				p.piles[i].pages = append(p.piles[i].pages, page)
				return cmp.Or(err, p.run.Err())
			})
		}
	})
}

func (p *pooled) loadAll() error {
	defer p.spool.Close()
	return p.run.Parallel(len(p.piles), func() func(int) error {
		return func(i int) (err error) {
			pile := p.piles[i]
			pile.loaded, err = p.load(pile)
			pile.pages = nil
			return err
		}
	})
}

func (p *pooled) load(pile *pile) (*loaded, error) {
	l, single := &loaded{firstRow: pile.firstRow}, pile.first == pile.last
	l.cells.Reset(p.width())
	err := p.spool.Each(pile.pages, new(exec.PageBuffer), func(b *chunk.Batch) error {
		for c := range b.Cols {
			v := &l.cells.Cols[c]
			if b.Cols[c].Type != 0 && (c != region.Chr || !single) {
				if l.cells.Len == 0 {
					v.Reset(b.Cols[c].Type, pile.cells) // to allocate once
					v.Reset(v.Type, 0)
				}
				v.Append(&b.Cols[c], 0, b.Len)
			}
		}
		l.cells.Len += b.Len
		return p.run.Err()
	})
	if err != nil {
		return nil, err
	}
	cols, regions := l.cells.Cols, l.regions()
	if single {
		cols[region.Chr] = constant(pile.first)
		l.layout = layout{chromosomes: cols[region.Chr].Ints, rows: []int{0, pile.cells}}
	} else {
		l.layout, regions = layOut(&l.cells, regions)
	}
	if p.prepare != nil {
		p.prepare(&l.cells)
	}
	l.Set = interval.NewSet(regions, p.Options)
	l.blocks, err = readPileBlocks(p.blocks, l)
	return l, err
}

// find returns the place of the first pile that has chr or a later chromosome, and whether chr is within that pile's range.
func (p *pooled) find(chr int64) (int, bool) {
	i := sort.Search(len(p.piles), func(i int) bool { return p.piles[i].last >= chr })
	return i, i < len(p.piles) && p.piles[i].first <= chr
}

// span returns the widest range of chromosomes around chr that lies in one pile, or in none.
func (p *pooled) span(chr int64) (first, last int64) {
	i, found := p.find(chr)
	if found {
		return p.piles[i].first, p.piles[i].last
	}
	first, last = math.MinInt64, math.MaxInt64
	if i > 0 {
		first = p.piles[i-1].last + 1
	}
	if i < len(p.piles) {
		last = p.piles[i].first - 1
	}
	return first, last
}

// runEnd returns the first cell after from that needs another pile.
func (p *pooled) runEnd(b *chunk.Batch, from int) int {
	chrs := &b.Cols[region.Chr]
	if chrs.Const {
		return b.Len
	}
	first, last := p.span(chrs.Ints[from])
	end := from + 1
	for end < b.Len && first <= chrs.Ints[end] && chrs.Ints[end] <= last {
		end++
	}
	return end
}

// newLoader returns a function for one worker, which gives the pile of a chromosome until its next call.
// A chromosome that is in no pile has no regions.
func (p *pooled) newLoader() func(chr int64) (*loaded, error) {
	none := &loaded{Set: interval.NewSet(interval.Regions{}, p.Options)}
	none.cells.Reset(p.width())
	var current *loaded
	return func(chr int64) (_ *loaded, err error) {
		switch i, found := p.find(chr); {
		case !found:
			return none, nil
		case !p.onDisk:
			return p.piles[i].loaded, nil
		case current == nil || current.chromosomes[0] != p.piles[i].first:
			current = nil //nolint:wastedassign // lets the old one go while the new one loads
			current, err = p.load(p.piles[i])
		}
		return current, err
	}
}

// serving returns a stream whose readers use p. It runs on no more workers than there is
// memory for, and closing it frees p.
func (p *pooled) serving(s exec.Stream) exec.Stream {
	closeInput := s.Close
	if p.oneAtATime {
		s = s.Coarsen(1)
	}
	s.Release = func() {
		closeInput()
		p.piles = nil
		p.spool.Close()
		p.memory.GiveAll()
	}
	return s
}
