// Package budget shares one amount of memory among everything that can do with less.
//
// Nobody waits for memory, so nobody can deadlock on it: whoever is refused spills what
// it holds, or works in smaller pieces.
package budget

import "sync/atomic"

// Budget is an amount of memory, and perhaps a share of a larger one.
// Its methods may be called concurrently.
type Budget struct {
	parent     *Budget
	limit      int64
	used, peak atomic.Int64
}

// New returns a budget of the given number of bytes.
func New(limit int64) *Budget { return &Budget{limit: limit} }

// Share returns a budget that draws on b and keeps its own count, so that all it holds
// can be given back at once.
func (b *Budget) Share() *Budget { return &Budget{parent: b, limit: b.limit} }

// TryTake takes n bytes if they are free, and reports whether they were.
func (b *Budget) TryTake(n int64) bool {
	if b.parent != nil && !b.parent.TryTake(n) {
		return false
	}
	used := b.used.Add(n)
	if b.parent == nil && used > b.limit {
		b.used.Add(-n)
		return false
	}
	b.notePeak(used)
	return true
}

// Take takes n bytes even if they are not free. It is for the least that work needs to
// go on; the others then find less.
func (b *Budget) Take(n int64) {
	for ; b != nil; b = b.parent {
		b.notePeak(b.used.Add(n))
	}
}

// Insist is [Budget.TryTake] for work that cannot spill. So that it does not fail because other work
// holds memory that it could spill, a modest total is granted even beyond the limit.
func (b *Budget) Insist(n int64) bool {
	const alwaysModest = 4 << 20
	if b.TryTake(n) {
		return true
	}
	isModest := b.Used()+n <= max(b.limit/4, alwaysModest)
	if isModest {
		b.Take(n)
	}
	return isModest
}

func (b *Budget) notePeak(used int64) {
	for peak := b.peak.Load(); used > peak && !b.peak.CompareAndSwap(peak, used); {
		peak = b.peak.Load()
	}
}

// Give gives n bytes back.
func (b *Budget) Give(n int64) { b.Take(-n) }

// GiveAll gives back everything that b holds. No other call on b may be under way.
func (b *Budget) GiveAll() { b.Give(b.Used()) }

// Limit returns the size of the whole budget.
func (b *Budget) Limit() int64 { return b.limit }

// Used returns what b holds.
func (b *Budget) Used() int64 { return b.used.Load() }

// Peak returns the most that b has held.
func (b *Budget) Peak() int64 { return b.peak.Load() }
