package window

import (
	"math"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/chunk"
)

// Unbounded is a number of rows that is beyond the end of any partition, and can be added to a row's number.
const Unbounded = 1 << 61

// Frame is the rows that an aggregate of [Over] takes: those from From to To rows after the current one.
// From is at most To. Each is within [Unbounded] of zero.
type Frame struct {
	From, To int64
	// Peers makes an end of 0 take in all the rows that tie with the current one. Each end is then 0 or unbounded.
	Peers bool
}

// First returns the first row of a row's frame. If the frame is empty, that is after [Frame.Last].
func (f Frame) First(p Place) int64 {
	if f.Peers && f.From == 0 {
		return p.FirstPeer
	}
	return max(p.Row+f.From, 0)
}

// Last returns the last row of a row's frame.
func (f Frame) Last(p Place) int64 {
	switch {
	case f.Peers && f.To == 0:
		return p.LastPeer
	case f.To <= 0:
		return p.Row + f.To
	}
	return min(p.Row+f.To, p.Rows-1)
}

// Needs returns what [Frame.Last] needs.
func (f Frame) Needs() Needs {
	return Needs{Rows: f.To > 0, LastPeer: f.Peers && f.To == 0}
}

func (f Frame) isJustPeers() bool { return f == Frame{Peers: true} }

// runs reports whether the frame's aggregates are the running ones of its last row.
func (f Frame) runs() bool { return f.From == -Unbounded || f.isJustPeers() }

// reach returns a window that has its own row in it, and that for some row is the frame of any other.
func (f Frame) reach() Reach {
	switch {
	case f.runs():
		return running
	case f.To == Unbounded:
		return Reach{After: math.MaxInt64}
	case f.To < 0:
		return Reach{Before: f.To - f.From}
	case f.From > 0:
		return Reach{After: f.To - f.From}
	}
	return Reach{Before: -f.From, After: f.To}
}

// isOwnWindow reports whether each row's frame is its own window of [Frame.reach].
func (f Frame) isOwnWindow() bool {
	if f.runs() {
		return f.To == 0 && !f.Peers
	}
	return f.From <= 0 && 0 <= f.To && f.To < Unbounded
}

// fetching returns the function that gives an aggregate of the frame, given the column that has it for [Frame.reach].
// The function has no Fetch if that column is the result already.
func (f Frame) fetching(a agg.Aggregate, column int) Function {
	empty, ofNothing := agg.List{a}.NewSet(), make([]chunk.Vector, 1)
	empty.Reset(1)
	_ = empty.Finish(ofNothing) // the aggregates of no cells cannot fail
	fetch := Function{Column: column, Default: -1, otherwise: ofNothing[0].Value(0)}
	switch {
	case f.isOwnWindow():
	case f.runs() || f.To < 0:
		fetch.Fetch, fetch.Needs = f.Last, f.Needs()
	default:
		fetch.Fetch = f.First
	}
	return fetch
}
