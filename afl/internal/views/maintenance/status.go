package maintenance

import (
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/costs"
)

const (
	// MostUncommitted is the bytes that may wait for the steps of one stream.
	MostUncommitted = 64 << 20
	// MostWait is the longest that a row of a COPY waits for others.
	MostWait = 100 * time.Millisecond
)

// Status is what the server knows of an object but does not store.
type Status struct {
	// Uncommitted bounds the input that waits for a step.
	Uncommitted *semaphore.Weighted
	// since is when this process first looked at the object, by the wall clock.
	since int64
	// ticking is set while a goroutine sees to the object's ticks.
	ticking atomic.Bool
	// expiry spares each tick the search for the next row to expire.
	expiry atomic.Pointer[knownExpiry]
	// Lag is how many records of a Kafka stream's topic are still to be read.
	Lag atomic.Int64
	// Intake chooses who reads that topic.
	Intake costs.Intake
	// Staging is set while tasks read it. The stream has rows on their way then, and so is not idle.
	Staging atomic.Bool
	// fault is why its background work last failed, or empty.
	fault   atomic.Pointer[string]
	planner atomic.Pointer[costs.Planner]
	// Activations counts the calls of activate on a stream that was active already. Each accepts a gap in its topic.
	Activations atomic.Int64
	// Pauses counts the times that a stream was deactivated. Each ends the reader of its topic, however short the pause.
	Pauses atomic.Int64
	// bulky is nil until [Maintainer.isBulky] has found out.
	bulky atomic.Pointer[bool]
	// restsUntil is the wall clock before which the background does not merge all of a bulky view's runs again.
	restsUntil atomic.Int64
}

// Report records why background work failed, for list('streams'). A nil error clears that.
func (st *Status) Report(err error) {
	text := ""
	if err != nil {
		text = err.Error()
	}
	st.fault.Store(&text)
}

// Status returns an object's status, which is made on first use.
func (m *Maintainer) Status(o *catalogue.Object) *Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.statuses[o.ID] == nil {
		m.statuses[o.ID] = &Status{Uncommitted: semaphore.NewWeighted(MostUncommitted), since: Now()}
		m.statuses[o.ID].Report(nil)
	}
	return m.statuses[o.ID]
}
