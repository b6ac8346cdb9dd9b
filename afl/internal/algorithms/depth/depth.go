// Package depth finds how deeply regions pile up along chromosomes.
//
// Chromosomes are cut into windows. Workers drop each region into a bucket of their own for its
// window, as one word. The depth on entering a window follows from the regions that cross the edges
// of those before it, so windows are swept in parallel, and one in which no region starts or ends
// costs nothing.
//
// Within a window, a region is two events: +1 at its start and -1 at its end. A crowded window adds
// its events into an array with a delta for each base, and passes over that array. The events of the
// other windows are sorted by radix, a few thousand at a time. Either way the work stays in the
// processor's cache, and gives the positions at which the depth changes. Each two of those make a run.
package depth

import (
	"math"
	"sync"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

const (
	windowBits  = 18
	windowBases = 1 << windowBits
)

// Track is a line along which regions pile up: a chromosome, or one strand of it.
type Track struct{ Chr, Strand int64 }

// Pile takes regions through its collectors, and then gives their depth.
type Pile struct {
	run  *exec.Run
	file *exec.SpillFile

	mu         sync.Mutex
	collectors []*Collector
}

// NewPile returns an empty pile.
func NewPile(r *exec.Run) *Pile {
	p := &Pile{run: r, file: r.NewSpillFile()}
	r.Defer(p.release)
	return p
}

func (p *Pile) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.collectors {
		c.release()
	}
	p.collectors = nil
	p.file.Close()
}

// place names a window.
type place struct {
	track  Track
	number int64
}

// window is what all the collectors hold for one place.
type window struct {
	place
	buckets []*bucket
	entries int64
	// depth is that of the last base before the window.
	depth int64
}

// sortedBuckets returns the buckets of all collectors, by track and then by position.
func (p *Pile) sortedBuckets() []*bucket {
	var buckets []*bucket
	for _, c := range p.collectors {
		buckets = append(buckets, c.buckets...)
	}
	keys := chunk.Batch{Len: len(buckets), Cols: make([]chunk.Vector, 3)}
	for c := range keys.Cols {
		keys.Cols[c].Reset(array.Int64, keys.Len)
	}
	for i, b := range buckets {
		keys.Cols[0].Ints[i], keys.Cols[1].Ints[i], keys.Cols[2].Ints[i] = b.track.Chr, b.track.Strand, b.number
	}
	order, _ := new(exec.Permuter).Sort(&keys, exec.By(0, 1, 2).Keys)
	sorted := make([]*bucket, len(buckets))
	for i, index := range order {
		sorted[i] = buckets[index]
	}
	return sorted
}

// windows returns those that have entries, in order.
func (p *Pile) windows() ([]window, error) {
	buckets := p.sortedBuckets()
	windows := make([]window, 0, len(buckets)/max(len(p.collectors), 1))
	var depth int64
	for i, b := range buckets {
		if i == 0 || b.place != buckets[i-1].place {
			windows = append(windows, window{place: b.place, buckets: buckets[i:i], depth: depth})
		}
		w := &windows[len(windows)-1]
		w.buckets = w.buckets[:len(w.buckets)+1]
		w.entries += b.retired + int64(len(b.tail))
		depth += b.net
		if w.entries > math.MaxInt32 {
			return nil, sqlerr.New(sqlerr.OverLimit, "more than %d regions start or end within %d bases", math.MaxInt32, windowBases)
		}
	}
	return windows, nil
}

// Runs returns the longest runs of equal, positive depth, by track and then by position, as
// cells of sample 1 with the depth as their attribute. With wholeChromosomes no chromosome
// is split between parts. Tracks with few runs share batches. The collectors must have finished.
func (p *Pile) Runs(wholeChromosomes bool) (exec.Stream, error) {
	windows, err := p.windows()
	if err != nil {
		return exec.Stream{}, err
	}
	firsts := p.cut(windows, wholeChromosomes)
	return exec.Stream{Parts: len(firsts) - 1, Release: p.release, NewReader: func() exec.Reader {
		s := newSweeper(p, windows)
		return func(part int, emit exec.Emit) error { return s.sweep(firsts[part], firsts[part+1], emit) }
	}}, nil
}

// cut returns the first window of each part, and then the number of windows.
func (p *Pile) cut(windows []window, wholeChromosomes bool) []int {
	// A part that starts within a chromosome reads the window before it too.
	const leastWindows, usualEntries = 8, 1 << 17
	partEntries := int64(min(usualEntries, p.run.Allowance/32))
	firsts := []int{0}
	var entries int64
	for i := 1; i < len(windows); i++ {
		entries += windows[i-1].entries
		mayCut := windows[i].track.Chr != windows[i-1].track.Chr || !wholeChromosomes && i-firsts[len(firsts)-1] >= leastWindows
		if mayCut && entries >= partEntries {
			firsts, entries = append(firsts, i), 0
		}
	}
	return append(firsts, len(windows))
}
