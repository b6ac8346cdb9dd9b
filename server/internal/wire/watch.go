package wire

import (
	"errors"
	"os"
	"sync"
	"time"
)

const (
	// watchDelay is how long a statement runs before anybody listens for the client's going.
	watchDelay = 25 * time.Millisecond
	// maxReadAhead bounds the pipelined messages that are read in order to see what follows them.
	maxReadAhead = 1 << 20
)

// watch is the state of [Conn.Watch]. The timer is left running from one statement to the
// next, so a run of short statements pays for neither a timer nor a goroutine each.
type watch struct {
	mu    sync.Mutex
	timer *time.Timer
	armed bool
	// since is when the statement began, or zero between statements.
	since time.Time
	// reading is closed when the background read is over. It is nil if there is none.
	reading chan struct{}
}

// Watch ends the connection if the client goes away before [Conn.Unwatch].
// Nothing may be received meanwhile.
func (c *Conn) Watch() {
	w := &c.watch
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since = time.Now()
	switch {
	case w.timer == nil:
		w.timer = time.AfterFunc(watchDelay, c.listen)
	case !w.armed:
		w.timer.Reset(watchDelay)
	}
	w.armed = true
}

// Unwatch undoes [Conn.Watch], if it was called.
func (c *Conn) Unwatch() {
	w := &c.watch
	w.mu.Lock()
	reading := w.reading
	w.since, w.reading = time.Time{}, nil
	w.mu.Unlock()
	if reading != nil {
		c.interruptRead()
		<-reading
		c.resumeRead()
	}
}

func (c *Conn) listen() {
	reading := c.watch.startReading()
	if reading == nil {
		return
	}
	defer close(reading)
	for len(c.in.unread()) < maxReadAhead {
		if err := c.in.fill(c.stream); err != nil {
			if !errors.Is(err, os.ErrDeadlineExceeded) {
				_ = c.lost(err)
			}
			return
		}
	}
}

// startReading returns nil unless a statement has run for long enough.
func (w *watch) startReading() chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.armed = false
	if w.since.IsZero() || w.reading != nil {
		return nil
	}
	if wait := watchDelay - time.Since(w.since); wait > 0 {
		w.armed = true
		w.timer.Reset(wait)
		return nil
	}
	w.reading = make(chan struct{})
	return w.reading
}
