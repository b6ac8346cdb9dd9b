// Package costs chooses how a windowed view is kept, from a model of its work whose
// coefficients are measured. It knows of no clock but the times that it is given.
package costs

import (
	"cmp"
	"math"
	"time"
)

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
	// Emitted is groups that are sorted and given out, as states or as the cells of closed windows.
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

// refit takes one step of online least squares on the relative error, in which coefficients stay positive.
// Most of an error is put down to the machine, and moves them all alike: otherwise the plans that are not
// running would keep the costs of the calibration's warm caches, and always look cheap. The rest moves
// each by its share of the prediction.
func (m *Model) refit(work Work, took time.Duration) {
	const commonPace, ownPace, mostError = 0.2, 0.1, 1.0
	predicted := float64(m.Predict(work))
	if predicted == 0 {
		return
	}
	relativeError, pace := float64(took)/predicted-1, ownPace
	if relativeError > mostError { // perhaps it was merely kept waiting, which says nothing of its work
		relativeError, pace = mostError, 0
	}
	for kind, amount := range work {
		m[kind] *= 1 + relativeError*(commonPace+pace*m[kind]*amount/predicted)
	}
}

// Load is what a view's stream brings.
type Load struct {
	// Rate is rows in a millisecond of the stream's time.
	Rate float64
	// PaneGroups and Groups are the groups in a pane and in a window, or 0 if not known.
	PaneGroups, Groups float64
	// StepRows is the rows in a step, or 0 if not known.
	StepRows float64
}

// Window is the lengths of a view's window, slide and pane in milliseconds.
type Window struct{ Range, Slide, Pane int64 }

// groupsIn estimates the groups that so many rows fall in, taking rows to choose among the window's at random.
func (load Load) groupsIn(rows float64) float64 {
	all := max(load.Groups, load.PaneGroups)
	if all == 0 {
		return rows
	}
	return all * (1 - math.Exp(-rows/all))
}

// workPerSlide returns the work that a plan does in one slide.
func workPerSlide(plan Plan, w Window, load Load) Work {
	rows := load.Rate * float64(w.Slide)
	inWindow, inSlide := float64(w.Range/w.Pane), float64(w.Slide/w.Pane)
	paneRows := rows / inSlide
	paneGroups := min(paneRows, cmp.Or(load.PaneGroups, load.groupsIn(paneRows)))
	groups := max(load.Groups, paneGroups)
	// Each step leaves a run in each pane that it touches, and a pane with no row is not there to be opened.
	runRows := max(1, min(paneRows, cmp.Or(load.StepRows, paneRows)))
	present := min(1, paneRows)
	work := Work{Emitted: groups, Opened: 1 + rows/runRows}
	if plan == Recompute {
		work[Written], work[Reread] = rows, rows*inWindow/inSlide
		work[Opened] += present * inWindow
		return work
	}
	made := rows / runRows * min(paneGroups, load.groupsIn(runRows))
	if runRows < paneRows { // the pane's runs are merged into one
		work[Merged], made = made, made+paneGroups*inSlide
	}
	if plan == Panes {
		work[Merged] += paneGroups * inWindow
		work[Opened] += present * inWindow
	} else { // the running state is merged, stored and read again
		work[Merged] += 2*paneGroups*inSlide + 2*groups
		work[Opened] += 3 + 2*present*inSlide
		made += groups
	}
	work[Folded], work[Written], work[Emitted] = rows, made, groups+made
	return work
}
