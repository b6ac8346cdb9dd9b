package depth

import (
	"cmp"
	"math"
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

// This file finds the depth from stored lists of its changes, as a view keeps them. Each list is in the order of its
// points, so nothing is piled up: the lists are merged as they are read, and a running sum gives the depth.
//
// Every track's changes add up to 0. So the depth on entering a page of a list is the sum of all the pages before it,
// which is known without reading them. That lets workers start anywhere, and a locus read only the pages around it.

// The columns of a list of changes.
const (
	ChangeChr = iota
	ChangeStrand
	ChangePosition
	ChangeAmount
)

// Point is a position on a track.
type Point struct {
	Track
	Position int64
}

func (t Track) compare(u Track) int {
	return cmp.Or(cmp.Compare(t.Chr, u.Chr), cmp.Compare(t.Strand, u.Strand))
}

func (p Point) compare(q Point) int {
	return cmp.Or(p.Track.compare(q.Track), cmp.Compare(p.Position, q.Position))
}

// Before returns a point that comes before all those of a chromosome.
func Before(chr int64) Point { return Point{Track{chr, math.MinInt64}, math.MinInt64} }

// After returns a point that comes after all those of a chromosome.
func After(chr int64) Point { return Point{Track{chr, math.MaxInt64}, math.MaxInt64} }

// Span is the points from From on and before To.
type Span struct{ From, To Point }

// list is a stored list of changes.
type list struct {
	plan.PagedRun
	pages []plan.Page
}

// bound returns a point that none in a page comes after. It is the page's last, unless the page has several tracks.
func bound(page plan.Page) Point {
	return Point{Track{page.Highs[ChangeChr], page.Highs[ChangeStrand]}, page.Highs[ChangePosition]}
}

// seek returns a place in the list that comes before all its changes from a point on, and the sum of those before the place.
func (l list) seek(from Point) (place, depth int64) {
	sum := int64(0)
	for _, page := range l.pages {
		sum += page.Sums[ChangeAmount]
		if bound(page).compare(from) < 0 {
			place, depth = page.End, sum
		}
	}
	return place, depth
}

// OfLists is [Pile.Runs] for the sum of one or more lists of changes. It gives the runs that have a base within some spans,
// and may give some just before them. The spans must be in order, and no two on one track.
func OfLists(r *exec.Run, stored []plan.PagedRun, spans []Span, wholeChromosomes bool) (exec.Stream, error) {
	lists := make([]list, len(stored))
	for i, run := range stored {
		pages, err := run.Pages(r)
		if err != nil {
			return exec.Stream{}, err
		}
		lists[i] = list{run, pages}
	}
	slices.SortStableFunc(lists, func(a, b list) int { return cmp.Compare(b.Rows(), a.Rows()) })
	type part struct {
		Span
		// isFirst marks the first part of a span. Any other leaves the run that is under way at its start to the part before.
		isFirst bool
	}
	var parts []part
	for _, span := range spans {
		from := span.From
		for _, to := range append(cuts(lists, span, r.Threads, wholeChromosomes), span.To) {
			parts, from = append(parts, part{Span{from, to}, from == span.From}), to
		}
	}
	runs := exec.Stream{Parts: len(parts), NewReader: func() exec.Reader {
		var c changes
		return func(i int, emit exec.Emit) error {
			return c.sweepLists(r, lists, parts[i].Span, parts[i].isFirst, emit)
		}
	}}
	if wholeChromosomes && len(spans) > 1 { // as for the strands of one chromosome
		runs = runs.Coarsen(1)
	}
	return runs, nil
}

// cuts returns the points within a span at which to cut it into parts. The longest of the lists is the first.
func cuts(lists []list, span Span, threads int, wholeChromosomes bool) (points []Point) {
	// Each part reads about a page of every list in vain.
	const partsPerThread, pagesPerList = 16, 4
	pages := lists[0].pages
	stride := max(len(pages)/(partsPerThread*threads), pagesPerList*len(lists))
	for i := stride - 1; i < len(pages)-1; i += stride {
		point := bound(pages[i])
		if wholeChromosomes {
			point = Before(point.Chr)
		}
		if span.From.compare(point) < 0 && point.compare(span.To) < 0 {
			points = append(points, point)
		}
	}
	slices.SortFunc(points, Point.compare)
	return slices.Compact(points)
}

// sweepLists emits the runs that start within a span. With fromRunStart it also emits the one that is under way at the span's start.
func (c *changes) sweepLists(r *exec.Run, lists []list, span Span, fromRunStart bool, emit exec.Emit) error {
	open := openLists
	if fromRunStart {
		open = openAtRunStart
	}
	in, err := open(r, lists, span.From)
	if err != nil {
		return err
	}
	defer in.close()
	return c.sweepMerged(in, span.To, emit)
}

// openAtRunStart is [openLists] for a point that is no later than the start of the run under way at the given one.
// How far back that lies is not known, so it looks ever further, and in the end from the start of the track.
func openAtRunStart(r *exec.Run, lists []list, at Point) (*mergedLists, error) {
	const firstReach, growth, farthest = 1 << 12, 1 << 8, 1 << 52
	for reach := int64(firstReach); ; reach *= growth {
		from := Point{at.Track, math.MinInt64}
		if reach <= farthest && at.Position > math.MinInt64+reach {
			from.Position = at.Position - reach
		}
		in, err := openLists(r, lists, from)
		if err != nil || in.depth == 0 || in.head.isEmpty() || in.head.start().compare(at) <= 0 || from.Position == math.MinInt64 {
			return in, err
		}
		in.close()
	}
}

// sweepMerged emits the runs that start at the changes before a point. The first change from there on ends the last of them.
func (c *changes) sweepMerged(in *mergedLists, to Point, emit exec.Emit) error {
	if in.head.isEmpty() {
		return nil
	}
	if last, ok := in.source.(*merger); ok {
		last.room = c.room // The sums then lie where addStretch would copy them.
	}
	c.reset(in.head.track, in.head.positions[0], in.depth+in.head.amounts[0])
	for done := in.head.take(1).start().compare(to) >= 0; !done; {
		if err := refill(in.source, &in.head); err != nil {
			return err
		}
		n := in.head.countBefore(to)
		done = n < len(in.head.positions) || in.head.isEmpty()
		c.addStretch(in.head.take(min(n+1, len(in.head.positions))))
		if len(c.positions) > chunk.BatchSize/2 || done {
			if err := c.flush(emit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *changes) addStretch(s stretch) {
	track, _, depth := c.last()
	if s.isEmpty() {
		return
	}
	if s.track != track {
		c.turnTo(s.track)
	}
	from := len(c.depths)
	c.positions, c.depths = append(c.positions, s.positions...), append(c.depths, s.amounts...)
	kernel.PrefixSum(c.depths[from:], depth)
}
