package catalogue

import (
	"errors"
	"iter"
	"maps"
	"slices"
	"sort"

	"arrayd/afl/internal/views/costs"
	"arrayd/afl/internal/views/kafka"
	"arrayd/afl/internal/views/panes"
	"arrayd/afl/internal/views/runs"
	"arrayd/internal/storage/store"
)

// Progress is the part of an object that steps change: its clock, its counts, and the runs that hold its state.
type Progress struct {
	Inactive bool  `json:"inactive,omitempty"`
	Clock    int64 `json:"clock"`
	// WallClock is the clock of the output streams that follow the wall clock: changes(V) of a view over arrays, and
	// rejected(S).
	WallClock   int64 `json:"wall_clock"`
	RowsIn      int64 `json:"rows_in,omitempty"`
	RowsSkipped int64 `json:"rows_skipped,omitempty"`
	RowsLate    int64 `json:"rows_late,omitempty"`
	// LastRow is when a stream with the option idle last had a row, by the wall clock. Its clock includes the time that
	// has passed until IdleUntil.
	LastRow   int64 `json:"last_row,omitempty"`
	IdleUntil int64 `json:"idle_until,omitempty"`
	// NextRowNo has the next row_no of each output stream, and NextValueNo is the next value_no of a join in the head.
	NextRowNo   map[string]int64 `json:"emitted,omitempty"`
	NextValueNo int64            `json:"listed,omitempty"`

	// Runs is a stream's retained rows, or the state of a view without a window.
	Runs []runs.Descriptor `json:"runs,omitempty"`
	// Panes is sorted by End. Panes are stored in records of their own, called pages, so that a step writes only the pages
	// near its rows. Pages lists the numbers of those.
	Panes []Pane  `json:"-"`
	Pages []int64 `json:"pages,omitempty"`
	// Running is what the incremental plan keeps: the merged states of the whole window that ends at its End.
	Running *Pane `json:"total,omitempty"`
	// FirstClock is the earliest clock that a view with windows has had. It knows nothing of the windows that ended before.
	FirstClock *int64 `json:"first_clock,omitempty"`
	// LastClosed is what changes(V, per:'window') compares the next window with. It is nil while that has no reader.
	LastClosed *ClosedWindow `json:"last_closed,omitempty"`
	// Frozen holds the cells of an inactive view whose tail reads an array that may change, and so cannot be run again.
	Frozen *Pane `json:"frozen,omitempty"`

	// Version is the version of the source array that the state describes. Stale means that the state must be computed
	// afresh.
	Version int64 `json:"version,omitempty"`
	Stale   bool  `json:"stale,omitempty"`
	// Staged means that the view's latest first fill, catch-up or recomputation ran on the cluster.
	Staged bool `json:"staged,omitempty"`

	Plan  costs.Plan `json:"plan,omitempty"`
	Slide int64      `json:"slide,omitempty"`
	// Position is how far a Kafka topic has been read.
	kafka.Position
	// Sent is the row_no of the first record that a sink has yet to send. Runs holds those from there on.
	Sent int64 `json:"sent,omitempty"`
}

func newProgress() *Progress { return &Progress{Clock: panes.NoClock, WallClock: panes.NoClock} }

// HasClock reports whether the object has seen any time.
func (p *Progress) HasClock() bool { return p.Clock != panes.NoClock }

// ClosedWindow is the cells of a window that has closed, in the form and order of the view's output streams.
type ClosedWindow struct {
	Runs    []runs.Descriptor `json:"runs,omitempty"`
	HadRows bool              `json:"had_rows,omitempty"`
}

// Pane is the runs that hold the rows, or their states, of the stretch of time that ends at End.
type Pane struct {
	End  int64             `json:"end"`
	Runs []runs.Descriptor `json:"runs,omitempty"`
}

// unpagedRuns returns the runs that p's own record names.
func (p *Progress) unpagedRuns() []runs.Descriptor {
	list := slices.Clone(p.Runs)
	if p.LastClosed != nil {
		list = append(list, p.LastClosed.Runs...)
	}
	for _, in := range []*Pane{p.Running, p.Frozen} {
		if in != nil {
			list = append(list, in.Runs...)
		}
	}
	return list
}

// AllRuns gives the runs that p needs. A run that is both in a pane and in the running state comes twice.
func (p *Progress) AllRuns() iter.Seq[runs.Descriptor] {
	return func(yield func(runs.Descriptor) bool) {
		for _, in := range append(slices.Clip(p.Panes), Pane{Runs: p.unpagedRuns()}) {
			for _, run := range in.Runs {
				if !yield(run) {
					return
				}
			}
		}
	}
}

// loadedProgress is an object's progress, and why it could not be read whole, if it could not.
type loadedProgress struct {
	*Progress
	damage error
}

// Progress returns an object's progress. It is read once, and the snapshot's owner may change it.
func (s *Snapshot) Progress(o *Object) (*Progress, error) {
	if known, ok := s.loaded[o.ID]; ok {
		return known.Progress, known.damage
	}
	p := newProgress()
	err := Decode(s.Storage, progressKey(o), p)
	if err == nil && len(p.Pages) > 0 {
		err = s.loadPanes(o, p)
	}
	if s.loaded == nil {
		s.loaded = map[int64]loadedProgress{}
	}
	s.loaded[o.ID] = loadedProgress{p, err}
	return p, err
}

// A page holds 1<<pageBits consecutive panes.
const pageBits = 6

// parsedPage is a page, and the record that it came from.
type parsedPage struct {
	encoded []byte
	panes   []Pane
}

// loadPanes reads p's pages, and parses only those that have changed since they were last read.
func (s *Snapshot) loadPanes(o *Object, p *Progress) error {
	pages := make(map[int64]parsedPage, len(p.Pages))
	last, _ := s.cache.pages.Load(o.ID)
	known, _ := last.(map[int64]parsedPage)
	lists := make([][]Pane, len(p.Pages))
	for i, number := range p.Pages {
		key, page := pageKey(o, number), known[number]
		encoded, _ := s.Storage.Record(key)
		if len(encoded) == 0 {
			return ErrDamaged(key, errors.New("it is missing"))
		}
		if page.encoded == nil || &page.encoded[0] != &encoded[0] {
			page = parsedPage{encoded: encoded}
			if err := Decode(s.Storage, key, &page.panes); err != nil {
				return err
			}
			for j := range page.panes { // Snapshots share these lists, so appending to one must copy it.
				page.panes[j].Runs = slices.Clip(page.panes[j].Runs)
			}
		}
		pages[number], lists[i] = page, page.panes
	}
	p.Panes = slices.Concat(lists...)
	s.cache.pages.Store(o.ID, pages)
	return nil
}

// paged cuts a view's panes into pages.
func (o *Object) paged(all []Pane) map[int64][]Pane {
	pages, length := map[int64][]Pane{}, o.Pane()
	for len(all) > 0 {
		number, n := all[0].End/length>>pageBits, 1
		for n < len(all) && all[n].End/length>>pageBits == number {
			n++
		}
		pages[number], all = all[:n], all[n:]
	}
	return pages
}

func samePanes(a, b []Pane) bool {
	return slices.EqualFunc(a, b, func(a, b Pane) bool { return a.End == b.End && slices.Equal(a.Runs, b.Runs) })
}

// SaveProgress writes the records in which an object's progress differs from what it was before, or deletes them all if
// the object has been dropped. It adds to unneeded the IDs of the runs that the object no longer names, and removes
// those of the runs that it still does.
func (s *Snapshot) SaveProgress(txn *store.Txn, before *Snapshot, o *Object, unneeded map[int64]bool) error {
	old, err := before.Progress(o)
	if err != nil {
		return err
	}
	p, dropped := s.Loaded(o), s.IsDropped(o)
	if dropped {
		p = newProgress()
	}
	oldPages, pages, released := o.paged(old.Panes), o.paged(p.Panes), old.unpagedRuns()
	for number, page := range oldPages {
		if !samePanes(page, pages[number]) {
			txn.DeleteRecord(pageKey(o, number))
			for _, in := range page {
				released = append(released, in.Runs...)
			}
		}
	}
	for _, run := range released {
		unneeded[run.ID] = true
	}
	if dropped {
		txn.DeleteRecord(progressKey(o))
		return nil
	}
	for run := range p.AllRuns() {
		delete(unneeded, run.ID)
	}
	for number, page := range pages {
		if !samePanes(page, oldPages[number]) {
			err = errors.Join(err, Encode(txn, pageKey(o, number), page))
		}
	}
	p.Pages = slices.Sorted(maps.Keys(pages))
	return errors.Join(err, Encode(txn, progressKey(o), p))
}

// Loaded returns the progress of an object for which [Snapshot.Progress] has been called.
func (s *Snapshot) Loaded(o *Object) *Progress { return s.loaded[o.ID].Progress }

// PanesIn returns the panes that cover (from, to].
func (p *Progress) PanesIn(from, to int64) []Pane {
	after := func(time int64) int {
		return sort.Search(len(p.Panes), func(i int) bool { return p.Panes[i].End > time })
	}
	return p.Panes[after(from):after(to)]
}

// RunsIn returns the runs of the panes that cover (from, to].
func (p *Progress) RunsIn(from, to int64) (list []runs.Descriptor) {
	for _, in := range p.PanesIn(from, to) {
		list = append(list, in.Runs...)
	}
	return list
}
