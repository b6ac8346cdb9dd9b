// Package maintenance keeps the stored state of views equal to their definitions, and reads it.
// The package views has a worked example.
//
// All change happens in a [Step]: rows are appended to a stream, or a commit changes an array, and the step
// carries that through every view and transform that depends on it, oldest first. Steps that may change
// the same object take turns, as turns.go explains. A step works on its own copy of what it changes, so one that fails
// leaves nothing.
//
// A view's state is a list of immutable runs, or with windows a list for each pane. A step adds a run and
// merges a few small ones. A [Reader] merges the rest, finishes the states and runs the tail. It takes no lock,
// and its result is cached until the view's next step.
package maintenance

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/stages"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/results"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// Options configures a [Maintainer].
type Options struct {
	Resources exec.Resources
	Labels    *bind.LabelCache
	// Planner is nil without a cluster.
	Planner *stages.Planner
	// OnStart, if set, starts further background work. It is called once, when the database is first seen to have a stream or a view.
	OnStart func(*Maintainer)
}

// Maintainer keeps the streams and views of one database. Its methods may be called concurrently.
type Maintainer struct {
	db       *store.DB
	options  Options
	cache    catalogue.Cache
	counters counters
	results  *results.Cache
	started  sync.Once

	mu         sync.Mutex
	subscribed []*Subscriber
	statuses   map[int64]*Status
}

// resultsShare is how many times larger the budget of memory is than the cache of views' results.
const resultsShare = 16

// New returns the maintainer of a database, which from now on updates its views in every commit.
func New(db *store.DB, options Options) *Maintainer {
	m := &Maintainer{db: db, options: options, counters: countersOf(db), statuses: map[int64]*Status{}}
	m.results = results.NewCache(int(options.Resources.Memory.Limit() / resultsShare))
	db.OnCommit(m.onCommit)
	db.OnFollow(m.onFollow)
	db.WhenPrimary(m.becomePrimary)
	return m
}

// becomePrimary forgets the statuses that a follower made, so that the time without a primary does not count as a stream's idleness.
func (m *Maintainer) becomePrimary() {
	m.mu.Lock()
	clear(m.statuses)
	m.mu.Unlock()
	snapshot := m.db.Snapshot()
	defer snapshot.Release()
	if catalogue.Exists(snapshot) {
		m.start()
	}
}

// Now returns the wall clock, in milliseconds since 1970.
func Now() int64 { return time.Now().UnixMilli() }

// Update makes one step, in which change may edit the object named start and those downstream of it. It returns the
// step's notices.
func (m *Maintainer) Update(ctx context.Context, start string, change func(*Step) error) (notices []string, err error) {
	return m.update(ctx, scope{names: []string{start}}, change)
}

func (m *Maintainer) update(ctx context.Context, sc scope, change func(*Step) error) (notices []string, err error) {
	var locks []string
	if sc.redefines {
		// With these locks no array takes a new object's name. And a write to an array that a new view uses either
		// commits before the view is first filled, or finds the view and updates it.
		locks = slices.Concat(sc.names, sc.uses)
	}
	err = m.db.Update(ctx, locks, func(txn *store.Txn) (err error) {
		notices, err = m.within(ctx, txn, sc, change)
		return err
	})
	if err != nil {
		return nil, err
	}
	return notices, nil
}

// onCommit brings views up to date with the arrays that a transaction has changed.
func (m *Maintainer) onCommit(txn *store.Txn) error {
	c, err := m.cache.Catalogue(txn.Snapshot())
	if err != nil || len(c.Objects) == 0 {
		return err
	}
	var used []string
	for _, name := range txn.Changed() {
		if o := c.ByName[name]; o != nil {
			return catalogue.ErrNameInUse(o)
		}
		if len(c.Users[name]) > 0 {
			used = append(used, name)
		}
	}
	if len(used) == 0 {
		return nil
	}
	_, err = m.within(txn.Context(), txn, scope{names: used}, func(s *Step) error {
		for _, name := range used {
			if err := s.arrayChanged(name); err != nil {
				return err
			}
		}
		return nil
	})
	return err
}

// arrayChanged refuses a change that would break an object that uses the array. Otherwise it marks the array as changed.
func (s *Step) arrayChanged(name string) error {
	old, _ := s.before.Arrays.Table(name)
	table, exists := s.Arrays.Table(name)
	for _, o := range s.Users[name] {
		refuse := func(what string) error {
			return sqlerr.New(sqlerr.ObjectIsRequired, "%s, because the %s %s uses it", what, o.Kind, o.Name).
				WithHint("Drop the " + o.Kind + " first: drop continuous " + o.Kind + " " + o.Name + " cascade")
		}
		switch {
		case old == nil: // the chromosomes, stored for the first time
			continue
		case !exists:
			return refuse(name + " cannot be removed or renamed")
		case !slices.Equal(catalogue.AttributesOf(plan.ShapeOf(old.Schema).Columns), catalogue.AttributesOf(plan.ShapeOf(table.Schema).Columns)):
			return refuse("the columns of " + name + " cannot change")
		}
		if pinned, ok := o.Pins[name]; ok {
			if _, err := table.At(pinned); err != nil || table.ID != old.ID {
				return refuse(fmt.Sprintf("version %d of %s cannot be removed", pinned, name))
			}
		}
		if table.ID != old.ID && o.Kind == catalogue.View && !o.Streamed {
			p, err := s.edit(o)
			if err != nil {
				return err
			}
			p.Stale = true
		}
	}
	s.changed[name] = exists && (old == nil || table.ID != old.ID || table.Latest() != old.Latest())
	return nil
}

// DB returns the database.
func (m *Maintainer) DB() *store.DB { return m.db }

// NewExecution returns what a plan needs to run outside any step. The caller must close it.
func (m *Maintainer) NewExecution(ctx context.Context) *exec.Run {
	return exec.NewRun(ctx, m.options.Resources)
}
