package pair

import (
	"slices"
	"sort"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/rowmajor"
	"arrayd/internal/chunk/where"
)

// PlanBroadcast is [Join.Plan] for an inner join whose right keys are all of the right's dimensions, and whose left keys
// lie within their bounds. A left cell then has one partner at most, whose offset in the right's box is a matter of arithmetic.
//
// The right is kept as pages in the order of those offsets, on disk if need be, and the left streams past. A dense row of
// the left finds its partners side by side in one page, and so nothing is hashed or copied. That works best if the keys are
// listed as the left's cells are ordered.
func (j Join) PlanBroadcast(label string, want plan.Request, leftOrder exec.Order) *plan.Step {
	var box rowmajor.Box
	for _, dim := range j.Right.Node.Shape().Pick(j.Right.Keys) {
		box = append(box, where.Range[int64]{Low: dim.Low, High: dim.High})
	}
	if _, ok := box.Volume(); !ok {
		return j.Plan(label, want, leftOrder)
	}
	split := len(j.Left.Node.Shape().Columns)
	left, right := want.Columns[:split], want.Columns[split:]
	inputs := []*plan.Step{
		plan.Input(j.located(left), plan.Request{Columns: left.With(j.Left.Keys...), Order: leftOrder, Aggregated: want.Aggregated}),
		plan.Input(j.Right.Node, plan.Request{Columns: right, Order: exec.By(j.Right.Keys...)}),
	}
	return plan.OverAll(label, inputs, func(r *exec.Run, in []exec.Stream) (exec.Stream, error) {
		table := &pagedTable{spool: r.NewSpool(), box: box, wanted: right.List(), width: len(right)}
		if err := table.fill(r, in[1], j.Right.Keys); err != nil {
			return exec.Stream{}, err
		}
		paired := in[0].Through(func() exec.Stage { return table.newProber(j.Left.Keys, left).probe })
		paired.Release = func() {
			in[0].Close()
			table.spool.Close()
		}
		return paired, nil
	})
}

// located returns the left. If its rows run along the right's, and nobody else reads their coordinates, those may be strided.
func (j Join) located(wanted plan.ColumnSet) plan.Node {
	rank := j.Left.Node.Shape().Rank
	if j.Left.Keys[len(j.Left.Keys)-1] != rank-1 || slices.Contains(wanted[1:rank], true) {
		return j.Left.Node
	}
	strided := slices.DeleteFunc(slices.Clone(j.Left.Keys), func(key int) bool { return key == 0 })
	return plan.WithShortcuts(j.Left.Node, plan.Reading{LongBatches: true, Strided: strided})
}

// pagedTable is the right of a broadcast. A page has the wanted columns in their places, and
// then the cells' offsets unless those are consecutive.
type pagedTable struct {
	spool  *exec.Spool
	box    rowmajor.Box
	wanted []int
	width  int
	pages  []tablePage
}

type tablePage struct {
	exec.Page
	first, last int64
}

func (p *tablePage) isDense() bool { return p.last-p.first+1 == int64(p.Len) }

func (t *pagedTable) fill(r *exec.Run, cells exec.Stream, keys []int) error {
	parts := make([][]tablePage, cells.Parts)
	err := r.Drain(cells, func(read exec.Reader) func(int) error {
		var locator rowmajor.Locator
		var buffer exec.PageBuffer
		page := chunk.Batch{Cols: make([]chunk.Vector, t.width+1)}
		return func(part int) error {
			return read(part, func(b *chunk.Batch) (err error) {
				offsets := locator.Locate(t.box, keys, b)
				entry := tablePage{first: offsets.First, last: offsets.First + int64(b.Len) - 1}
				page.Len, page.Cols[t.width] = b.Len, chunk.Vector{}
				if each := offsets.Each; each != nil {
					entry.first, entry.last, page.Cols[t.width] = each[0], each[b.Len-1], chunk.Vector{Type: array.Int64, Ints: each}
				}
				for _, c := range t.wanted {
					page.Cols[c] = b.Cols[c]
				}
				entry.Page, err = t.spool.Put(&page, &buffer)
				parts[part] = append(parts[part], entry)
				return err
			})
		}
	})
	t.pages = slices.Concat(parts...)
	return err
}

// prober is one worker's share of a broadcast.
type prober struct {
	*pagedTable
	keys, leftWanted []int
	locator          rowmajor.Locator

	// page is the one in hand, if any, and cells its content.
	page   *tablePage
	cells  *chunk.Batch
	buffer exec.PageBuffer

	// paired is the left's cells that have a partner, and partners the latest of those, which are all in the page in hand.
	paired, partners []int32
	// The columns of gathered are the prober's own memory, and those of out and rest are views.
	gathered, out, rest chunk.Batch
	scratch             chunk.Vector
}

func (t *pagedTable) newProber(keys []int, left plan.ColumnSet) *prober {
	p := &prober{pagedTable: t, keys: keys, leftWanted: left.List()}
	p.gathered.Reset(len(left) + t.width)
	p.out.Reset(len(left) + t.width)
	return p
}

// turnTo takes in hand the page whose range has an offset, and reports whether there is one.
func (p *prober) turnTo(offset int64) (found bool, err error) {
	if p.page != nil && p.page.first <= offset && offset <= p.page.last {
		return true, nil
	}
	i := sort.Search(len(p.pages), func(i int) bool { return p.pages[i].last >= offset })
	if i == len(p.pages) || p.pages[i].first > offset {
		return false, nil
	}
	p.page = &p.pages[i]
	p.cells, err = p.spool.Get(p.page.Page, &p.buffer)
	return err == nil, err
}

func (p *prober) probe(left *chunk.Batch, emit exec.Emit) error {
	return p.locator.LocatePieces(p.box, p.keys, left, func(offsets rowmajor.Offsets, piece *chunk.Batch) error {
		done, err := p.pairInPlace(offsets, piece, emit)
		if err != nil || done == piece.Len {
			return err
		}
		if offsets.Consecutive {
			offsets.First += int64(done)
		}
		p.rest.View(piece, done, piece.Len)
		return p.pairByCopying(offsets, &p.rest, emit)
	})
}

// pairInPlace emits as many leading cells as have their partners side by side in dense pages, or all have one, and returns their number.
func (p *prober) pairInPlace(offsets rowmajor.Offsets, left *chunk.Batch, emit exec.Emit) (done int, err error) {
	split := len(p.out.Cols) - p.width
	for offsets.Each == nil && done < left.Len {
		first := offsets.First + int64(done)
		if found, err := p.turnTo(first); err != nil || !found || !p.page.isDense() {
			return done, err
		}
		from, partners := int(first-p.page.first), 1
		p.out.Len = left.Len
		if offsets.Consecutive {
			partners = min(left.Len-done, p.page.Len-from)
			p.out.Len = partners
		}
		for _, c := range p.leftWanted {
			p.out.Cols[c] = left.Cols[c].Slice(done, done+p.out.Len)
		}
		for _, c := range p.wanted {
			p.out.Cols[split+c] = p.cells.Cols[c].Slice(from, from+partners)
			p.out.Cols[split+c].Const = p.cells.Cols[c].Const || !offsets.Consecutive
		}
		done += p.out.Len
		if err := emit(&p.out); err != nil {
			return done, err
		}
	}
	return done, nil
}

func (p *prober) pairByCopying(offsets rowmajor.Offsets, left *chunk.Batch, emit exec.Emit) error {
	split := len(p.out.Cols) - p.width
	if err := p.gatherPartners(p.locator.Listed(offsets, left.Len), p.gathered.Cols[split:]); err != nil || len(p.paired) == 0 {
		return err
	}
	copy(p.out.Cols[split:], p.gathered.Cols[split:])
	p.out.Len = len(p.paired)
	for _, c := range p.leftWanted {
		p.out.Cols[c] = left.Cols[c]
		if p.out.Len < left.Len {
			p.gathered.Cols[c].Gather(&left.Cols[c], p.paired)
			p.out.Cols[c] = p.gathered.Cols[c]
		}
	}
	return emit(&p.out)
}

// gatherPartners sets p.paired to the offsets at which the right has a cell, and dst to those cells.
func (p *prober) gatherPartners(offsets []int64, dst []chunk.Vector) error {
	p.paired = p.paired[:0]
	for _, c := range p.wanted {
		dst[c].Reset(0, 0)
	}
	for i := 0; i < len(offsets); {
		found, err := p.turnTo(offsets[i])
		if err != nil {
			return err
		}
		if !found {
			i++
			continue
		}
		i = p.pairWithinPage(offsets, i)
		if len(p.partners) == 0 {
			continue
		}
		for _, c := range p.wanted {
			p.scratch.Gather(&p.cells.Cols[c], p.partners)
			dst[c].Append(&p.scratch, 0, len(p.partners))
		}
	}
	return nil
}

// pairWithinPage pairs the offsets from i on, for as long as they are in the range of the page in hand. It returns where it stopped.
func (p *prober) pairWithinPage(offsets []int64, i int) int {
	first, last, isDense, held := p.page.first, p.page.last, p.page.isDense(), p.cells.Cols[p.width].Ints
	paired, partners := p.paired, p.partners[:0]
	for next := 0; i < len(offsets) && first <= offsets[i] && offsets[i] <= last; i++ {
		partner, found := int(offsets[i]-first), true
		switch {
		case isDense:
		case next < len(held) && held[next] == offsets[i]: // as when both sides lack the same cells
			partner = next
		default:
			partner, found = slices.BinarySearch(held, offsets[i])
		}
		if found {
			paired, partners, next = append(paired, int32(i)), append(partners, int32(partner)), partner+1
		}
	}
	p.paired, p.partners = paired, partners
	return i
}
