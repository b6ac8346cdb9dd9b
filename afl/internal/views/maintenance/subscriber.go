package maintenance

import (
	"slices"
	"sync"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

const (
	// mostBehind is the bytes that may wait for one subscriber.
	mostBehind            = 64 << 20
	insufficientResources = "53000"
)

// Subscriber is the queue of rows that wait for one subscription. Steps fill it, and the subscription's own goroutine
// runs the rows through its head, so that a slow client delays no step.
type Subscriber struct {
	m *Maintainer
	// source is the stream that it reads, and owner the object that the stream belongs to.
	source catalogue.Ref
	owner  *catalogue.Object
	// hasSideInputs means that its head joins the rows to arrays, so each delivery needs a snapshot.
	hasSideInputs bool
	// startsWithCells means that the first delivery is the view's present cells.
	startsWithCells bool
	ready           Signal

	mu    sync.Mutex
	queue []Delivery
	bytes int
	ended error
}

// Delivery is the rows of one step. One without batches asks for the view's present cells to be sent.
type Delivery struct {
	Step    int64
	Batches []*StreamBatch
	// Snapshot is what the cells, or the other side of a join, are read from.
	Snapshot *store.Snapshot
}

// Release frees the delivery's snapshot.
func (d Delivery) Release() {
	if d.Snapshot != nil {
		d.Snapshot.Release()
	}
}

// NewSubscriber returns a subscriber to the source of a head. It gets nothing before [Subscriber.Begin].
func (m *Maintainer) NewSubscriber(head, owner *catalogue.Object, startsWithCells bool) *Subscriber {
	return &Subscriber{
		m: m, source: head.Source, owner: owner, hasSideInputs: len(head.SideInputs) > 0, startsWithCells: startsWithCells,
		ready: NewSignal(),
	}
}

// subscribersOf returns the subscribers to the streams of the named objects.
func (m *Maintainer) subscribersOf(names map[string]bool) []*Subscriber {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.subscribed), func(sub *Subscriber) bool { return !names[sub.owner.Name] })
}

// isRead reports whether a view, a transform or a subscription reads a stream.
func (m *Maintainer) isRead(c *catalogue.Catalogue, stream catalogue.Ref) bool {
	latest := m.db.Snapshot()
	defer latest.Release()
	return c.IsRead[stream] || hasRelay(latest, stream) ||
		slices.ContainsFunc(m.subscribersOf(map[string]bool{stream.Name: true}), func(sub *Subscriber) bool { return sub.source == stream })
}

// Begin adds the subscriber to those that steps deliver to. It needs a step that starts at its source, so that it gets
// all the rows of any other or none.
func (sub *Subscriber) Begin(s *Step) error {
	if _, err := s.Current(sub.owner); err != nil {
		return err
	}
	if sub.startsWithCells {
		sub.deliver(Delivery{Step: s.number, Snapshot: s.before.Arrays.Share()})
	}
	s.Maintainer.mu.Lock()
	defer s.Maintainer.mu.Unlock()
	s.Maintainer.subscribed = append(slices.Clip(s.Maintainer.subscribed), sub)
	return nil
}

// reserveFor counts a batch towards the subscriber's backlog, and reports whether that is still within the limit.
func (s *Step) reserveFor(sub *Subscriber, batch *StreamBatch) bool {
	s.deliveryBytes[sub] += batch.Rows.Bytes()
	return sub.hasRoomFor(s.deliveryBytes[sub])
}

func (sub *Subscriber) hasRoomFor(bytes int) bool {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	return sub.bytes+bytes <= mostBehind
}

func (sub *Subscriber) errFellBehind() error {
	return sqlerr.New(insufficientResources, "the subscription to %s fell more than %d MiB behind", sub.owner.Name, mostBehind>>20).
		WithHint("Subscribe again, and read faster.")
}

// pinForJoins holds the database as a step found it, if the subscription joins its rows to arrays.
func (sub *Subscriber) pinForJoins(before *store.Snapshot) *store.Snapshot {
	if !sub.hasSideInputs {
		return nil
	}
	return before.Share()
}

// notifySubscribers gives subscribers the rows of a step that has been committed, and forgets what it dropped.
func (s *Step) notifySubscribers() {
	for _, sub := range s.subscribers {
		switch {
		case s.IsDropped(sub.owner):
			sub.End(catalogue.ErrDropped(sub.owner.Name))
		case s.deliveryBytes[sub] == 0:
		case !s.reserveFor(sub, new(StreamBatch)):
			sub.End(sub.errFellBehind())
		default:
			sub.deliver(Delivery{Step: s.number, Batches: s.deliveries[sub], Snapshot: sub.pinForJoins(s.before.Arrays)})
		}
	}
	for _, o := range s.edited {
		if s.IsDropped(o) {
			s.Maintainer.forget(o)
		}
	}
}

// forget frees what is kept in memory for an object that has been dropped.
func (m *Maintainer) forget(o *catalogue.Object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.statuses, o.ID)
	m.cache.Forget(o)
}

func (sub *Subscriber) deliver(d Delivery) {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	if sub.ended != nil {
		d.Release()
		return
	}
	for _, batch := range d.Batches {
		sub.bytes += batch.Rows.Bytes()
	}
	sub.queue = append(sub.queue, d)
	sub.ready.Raise()
}

// End stops the subscription. If the cause is that its source was dropped, the rows that wait are still delivered first.
func (sub *Subscriber) End(cause error) {
	m := sub.m
	m.mu.Lock()
	m.subscribed = slices.DeleteFunc(slices.Clone(m.subscribed), func(other *Subscriber) bool { return other == sub })
	m.mu.Unlock()
	sub.mu.Lock()
	defer sub.mu.Unlock()
	if sqlerr.Code(cause) != sqlerr.NoSuchArray {
		for _, d := range sub.queue {
			d.Release()
		}
		sub.queue = nil
	}
	sub.ended = cause
	sub.ready.Raise()
}

// Next waits for the next delivery, which the caller must release. Once there will be none it returns the cause.
func (sub *Subscriber) Next(r *exec.Run) (Delivery, error) {
	for {
		sub.mu.Lock()
		queue, ended := sub.queue, sub.ended
		if len(queue) > 0 {
			defer sub.mu.Unlock()
			d := queue[0]
			queue[0], sub.queue = Delivery{}, queue[1:]
			for _, batch := range d.Batches {
				sub.bytes -= batch.Rows.Bytes()
			}
			return d, nil
		}
		sub.mu.Unlock()
		if ended != nil {
			return Delivery{}, ended
		}
		select {
		case <-sub.ready:
		case <-r.Context().Done():
			return Delivery{}, r.Err()
		}
	}
}
