package maintenance

import (
	"context"
	"time"

	"arrayd/afl/internal/views/catalogue"
)

// start starts the background work, which a database without streams or views never does.
func (m *Maintainer) start() {
	m.started.Do(func() {
		m.Every(50*time.Millisecond, m.tickAll)
		m.Every(time.Second, m.mergeBulky)
		m.Every(time.Second, (&relayKeeper{m: m}).keep)
		if m.options.OnStart != nil {
			m.options.OnStart(m)
		}
	})
}

// Every calls look at intervals with the latest definitions, until the database closes.
func (m *Maintainer) Every(interval time.Duration, look func(context.Context, *catalogue.Catalogue)) {
	m.db.Go(func(ctx context.Context) {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			snapshot := m.db.Snapshot()
			c, _ := m.cache.Catalogue(snapshot) // statements report the damage
			snapshot.Release()
			look(ctx, c)
		}
	})
}
