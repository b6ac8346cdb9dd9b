// Package costs chooses how a windowed view is kept, from a model of its work whose
// coefficients are measured. It knows of no clock but the times that it is given.
package costs

import "time"

// Plan is a way to keep a view.
type Plan string

// The plans.
const (
	Incremental Plan = "incremental"
	Panes       Plan = "panes"
	Recompute   Plan = "recompute"
)

// Plans lists them all.
var Plans = []Plan{Incremental, Panes, Recompute}

// The kinds of work.
const (
	// Folded is new rows that are added to states.
	Folded = iota
	// Written is rows and states that are stored.
	Written
	// Merged is stored states that are read and merged.
	Merged
	// Reread is stored rows that are read and aggregated.
	Reread
	// Emitted is cells of closed windows.
	Emitted
	// Opened is runs that are read or written, whatever their size.
	Opened
	kinds
)

// Work is an amount of each kind of work.
type Work [kinds]float64

// Model is the nanoseconds that a unit of each kind of work takes.
type Model [kinds]float64

// Predict returns how long some work takes.
func (m *Model) Predict(work Work) time.Duration {
	var nanoseconds float64
	for kind, amount := range work {
		nanoseconds += m[kind] * amount
	}
	return time.Duration(min(nanoseconds, 1<<62))
}

// Refit takes one step of online least squares on the relative error. Each coefficient moves
// by its share of the prediction, so it stays positive, and work that was not done teaches nothing.
func (m *Model) Refit(work Work, took time.Duration) {
	// A step that was merely kept waiting must not count for much.
	const pace, mostError = 0.1, 1.0
	predicted := float64(m.Predict(work))
	if predicted == 0 {
		return
	}
	relativeError := min(float64(took)/predicted-1, mostError)
	for kind, amount := range work {
		m[kind] *= 1 + pace*relativeError*m[kind]*amount/predicted
	}
}

// Load is what a view's stream brings.
type Load struct {
	// Rate is rows in a millisecond of the stream's time.
	Rate float64
	// PaneGroups and Groups are the groups in a pane and in a window, or 0 if not known.
	PaneGroups, Groups float64
}

// Window is the lengths of a view's window, slide and pane in milliseconds.
type Window struct{ Range, Slide, Pane int64 }

// PerSlide returns the work that a plan does in one slide.
func PerSlide(plan Plan, w Window, load Load) Work {
	rows := load.Rate * float64(w.Slide)
	inWindow, inSlide := float64(w.Range/w.Pane), float64(w.Slide/w.Pane)
	paneGroups := min(rows/inSlide, max(load.PaneGroups, 1))
	if load.PaneGroups == 0 && load.Groups > 0 {
		paneGroups = min(rows/inSlide, load.Groups)
	}
	groups := max(load.Groups, paneGroups)
	// A pane with no row is not there to be opened.
	present := min(1, rows/inSlide)
	work := Work{Emitted: groups, Opened: 1 + present*(inWindow+inSlide)}
	switch plan {
	case Incremental:
		// The running state is merged, stored and read again.
		work[Folded], work[Written], work[Merged] = rows, paneGroups*inSlide+groups, 2*paneGroups*inSlide+2*groups
		work[Opened] = 4 + 3*present*inSlide
	case Panes:
		work[Folded], work[Written], work[Merged] = rows, paneGroups*inSlide, paneGroups*inWindow
	case Recompute:
		work[Written], work[Reread] = rows, rows*inWindow/inSlide
	}
	return work
}
