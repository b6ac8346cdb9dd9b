package genomics

import (
	"math"
	"slices"
	"sort"
	"sync/atomic"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/chunk"
	"arrayd/internal/genome/region"
)

// group is a sample on a chromosome.
type group struct{ sid, chr int64 }

// The groups that come before and after all real ones.
var beforeAll, afterAll = group{math.MinInt64, math.MinInt64}, group{math.MaxInt64, math.MinInt64}

func groupAt(b *chunk.Batch, i int) group {
	return group{b.Cols[region.Sid].Int(i), b.Cols[region.Chr].Int(i)}
}

// walker leads one worker's visitor through A's groups and those that A lacks. The ones
// between two parts belong to the earlier, which looks ahead to see where the later starts.
type walker struct {
	perSample
	rounds   []round
	load     func(chr int64) (*loaded, error)
	visitor  visitor
	read     exec.Reader
	stranded bool
	// wholeSamples means that no sample may be split between parts.
	wholeSamples bool
	// sids, if set, lists the samples to visit, of which the input may lack some altogether.
	sids []int64
	// heads has the group at which each part starts, once some worker has seen it. It is nil if parts stand alone.
	heads []atomic.Pointer[group]

	// all has the piles of the present round.
	all *pooled
	// The walker is in the visit that starts at the group from, and that goes to the end of the pile at the given place.
	from group
	pile int
	// ref is that pile, once the visitor has begun on it.
	ref *loaded

	flat flattener
	view chunk.Batch
}

func (w *walker) walk(part int, emit exec.Emit) error {
	round := w.rounds[sort.Search(len(w.rounds), func(i int) bool { return part < w.rounds[i].to })]
	w.all = round.pooled
	w.enter(beforeAll)
	started := part == round.from || w.heads == nil
	err := w.read(part, func(in *chunk.Batch) error {
		if !started {
			started = true
			head := w.headOf(in)
			w.heads[part].Store(&head)
			w.enter(head)
		}
		return w.add(in, emit)
	})
	if err != nil || !started {
		return err
	}
	next, err := w.firstHeadIn(part+1, round.to)
	if err != nil {
		return err
	}
	if err := w.moveTo(next, emit); err != nil {
		return err
	}
	return w.endVisit(next.chr, emit)
}

// add gives the visitor each run of regions that are of one sample and within one pile.
func (w *walker) add(in *chunk.Batch, emit exec.Emit) error {
	for from, sampleEnd := range runsOf(in, region.Sid) {
		for ; from < sampleEnd; from += w.view.Len {
			at := groupAt(in, from)
			_, last := w.all.span(at.chr)
			length := sort.Search(sampleEnd-from, func(i int) bool { return in.Cols[region.Chr].Int(from+i) > last })
			w.view.View(in, from, from+length)
			if err := w.addRun(at, emit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walker) addRun(at group, emit exec.Emit) error {
	if err := w.moveTo(at, emit); err != nil {
		return err
	}
	if w.pile == len(w.all.piles) || at.chr < w.all.piles[w.pile].first {
		if w.stray != nil {
			return w.stray(at.chr)
		}
		return nil
	}
	if err := w.beginVisit(); err != nil {
		return err
	}
	return w.visitor.add(probes{Regions: w.flat.regions(&w.view, w.stranded), cells: &w.view}, emit)
}

func (w *walker) enter(from group) {
	w.from, w.ref = from, nil
	w.pile, _ = w.all.find(from.chr)
}

// moveTo ends the present visit and makes all the others that come before the one that has a given group.
func (w *walker) moveTo(next group, emit exec.Emit) error {
	pile, _ := w.all.find(next.chr)
	for w.from.sid != next.sid || w.pile != pile {
		if err := w.endVisit(math.MaxInt64, emit); err != nil {
			return err
		}
		if w.occupiedOnly {
			w.enter(next)
			break
		}
		if w.from.sid == next.sid || w.hasPile() {
			w.from.chr, w.pile, w.ref = math.MinInt64, w.pile+1, nil
			continue
		}
		sid := next.sid
		if i, _ := slices.BinarySearch(w.sids, w.from.sid+1); i < len(w.sids) {
			sid = min(sid, w.sids[i])
		}
		w.enter(group{sid, math.MinInt64})
	}
	return nil
}

// hasPile reports whether the present visit is of a real sample to a real pile.
func (w *walker) hasPile() bool {
	return w.pile < len(w.all.piles) && w.from.sid != beforeAll.sid && w.from.sid != afterAll.sid
}

func (w *walker) beginVisit() (err error) {
	if w.ref != nil {
		return nil
	}
	if w.ref, err = w.load(w.all.piles[w.pile].first); err == nil {
		w.visitor.begin(w.from.sid, w.ref, w.ref.placeOf(w.from.chr, 0))
	}
	return err
}

// endVisit ends the present visit before a chromosome.
func (w *walker) endVisit(before int64, emit exec.Emit) error {
	if !w.hasPile() || before <= w.all.piles[w.pile].first || w.occupiedOnly && w.ref == nil {
		return nil
	}
	if err := w.beginVisit(); err != nil {
		return err
	}
	return w.visitor.end(w.ref.placeOf(before, 0), emit)
}

// headOf returns the group at which a part starts, given its first batch.
func (w *walker) headOf(first *chunk.Batch) group {
	head := groupAt(first, 0)
	if w.wholeSamples {
		head.chr = math.MinInt64
	}
	return head
}

// firstHeadIn returns the group at which the regions in the parts from from to to-1 start.
func (w *walker) firstHeadIn(from, to int) (group, error) {
	for part := from; part < min(to, len(w.heads)); part++ {
		if head := w.heads[part].Load(); head != nil {
			return *head, nil
		}
		for first, err := range exec.Batches(w.read, part) {
			if err != nil {
				return afterAll, err
			}
			return w.headOf(first), nil
		}
	}
	return afterAll, nil
}
