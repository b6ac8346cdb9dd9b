package feeds

import (
	"context"
	"time"

	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/maintenance"
	"arrayd/internal/wait"
)

// lookEvery is how soon background work notices what a step has committed.
const lookEvery = 50 * time.Millisecond

// supervise keeps work running for each object that wants it, until the database closes. It starts the work afresh when
// the object's settings change.
func supervise[Settings comparable](m *maintenance.Maintainer,
	wants func(*maintenance.Reader, *catalogue.Object) (Settings, bool), work func(context.Context, *catalogue.Object, Settings),
) {
	type job struct {
		id       int64
		settings Settings
	}
	running := map[job]context.CancelFunc{}
	m.Every(lookEvery, func(ctx context.Context, c *catalogue.Catalogue) {
		snapshot := m.DB().Snapshot()
		defer snapshot.Release()
		reader, wanted := m.At(snapshot), map[job]*catalogue.Object{}
		for _, o := range c.Objects {
			if settings, ok := wants(reader, o); ok {
				wanted[job{o.ID, settings}] = o
			}
		}
		for j, stop := range running {
			if wanted[j] == nil {
				stop()
				delete(running, j)
			}
		}
		for j, o := range wanted {
			if running[j] == nil {
				working, stop := context.WithCancel(ctx)
				running[j] = stop
				m.DB().Go(func(context.Context) { work(working, o, j.settings) })
			}
		}
	})
}

// backOff is the pause after a failure. It doubles while attempts keep failing soon.
type backOff struct{ pause time.Duration }

// wait pauses after the failure of an attempt that began at a given time.
func (b *backOff) wait(ctx context.Context, began time.Time) {
	const leastPause, mostPause = 100 * time.Millisecond, 10 * time.Second
	if time.Since(began) > mostPause {
		b.pause = 0
	}
	b.pause = min(max(2*b.pause, leastPause), mostPause)
	wait.For(ctx, b.pause)
}
