package console

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/internal/lex"
)

func init() { register("POST /api/watch", reading, watchViews) }

const (
	maxWatchedViews = 32
	// watchInterval is the least time between two events. A view may change thousands of times a second.
	watchInterval = 200 * time.Millisecond
	// heartbeat is the most time between two events, by which a client can tell a quiet view from a lost connection.
	heartbeat = 5 * time.Second
)

// watchEvent is a line of the reply.
type watchEvent struct {
	// Changed names the views that have changed since the line before.
	Changed []string `json:"changed"`
	// Ended has the reason for each view whose subscription has ended since then.
	Ended map[string]*failure `json:"ended,omitempty"`
}

// subscription is what a view's goroutine has seen, and the reply has not yet told.
type subscription struct {
	view       string
	hasChanged atomic.Bool
	ending     atomic.Pointer[failure]
}

// watchViews subscribes to views, and tells which of them change. One reply serves a whole dashboard,
// because a browser opens only six connections to a server.
func watchViews(r *request) (any, error) {
	var body struct {
		Views []string `json:"views"`
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	views := slices.Compact(slices.Sorted(slices.Values(body.Views)))
	if len(views) > maxWatchedViews {
		return nil, badRequest("there are %d views to watch; expected at most %d", len(views), maxWatchedViews)
	}
	var followers sync.WaitGroup
	defer followers.Wait()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	subscriptions := make([]subscription, len(views))
	for i, view := range views {
		s := &subscriptions[i]
		s.view = view
		followers.Go(func() { s.ending.Store(failureOf(s.follow(ctx, r.conn))) })
	}
	for lastSent, ticks := (time.Time{}), time.Tick(watchInterval); ctx.Err() == nil; {
		if event := takeNews(subscriptions); len(event.Changed)+len(event.Ended) > 0 || time.Since(lastSent) >= heartbeat {
			if err := r.sendEvent(event); err != nil {
				return nil, err
			}
			lastSent = time.Now()
		}
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
	return nil, nil
}

// follow returns the reason why the subscription ended. Its first rows are the view's cells,
// so a client that reads the view at each event misses no change.
func (s *subscription) follow(ctx context.Context, like *connect.Conn) error {
	conn, err := like.Another(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	rows, err := conn.Query(ctx, "subscribe("+lex.QuoteName(s.view)+")")
	if err == nil {
		s.hasChanged.Store(true)
		err = rows.Each(func(connect.Row) error {
			s.hasChanged.Store(true)
			return nil
		})
	}
	if err == nil {
		err = errors.New("the subscription has ended")
	}
	return err
}

func takeNews(subscriptions []subscription) watchEvent {
	event := watchEvent{Changed: []string{}, Ended: map[string]*failure{}}
	for i := range subscriptions {
		s := &subscriptions[i]
		if s.hasChanged.Swap(false) {
			event.Changed = append(event.Changed, s.view)
		}
		if reason := s.ending.Swap(nil); reason != nil {
			event.Ended[s.view] = reason
		}
	}
	return event
}
