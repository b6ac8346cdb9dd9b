package maintenance

import (
	"math"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/runs"
	"arrayd/array"
	"arrayd/internal/chunk/where"
)

// expiry says which rows exist: those whose time is above the horizon.
type expiry struct {
	// column is -1 if nothing expires.
	column  int
	typ     array.Type
	horizon int64
}

func newExpiry(shape plan.Shape, name string, clock, life int64) expiry {
	if life <= 0 {
		return expiry{column: -1}
	}
	e := expiry{column: shape.Index(name), horizon: clock - life}
	if e.typ = shape.Columns[e.column].Type; e.typ == array.Datetime {
		e.horizon = floorSeconds(e.horizon)
	}
	return e
}

func (e expiry) apply(n plan.Node) plan.Node {
	if e.column < 0 {
		return n
	}
	alive := where.Between(e.column, e.horizon+1, 1<<63-1)
	alive.Type = e.typ
	return plan.Where(n, alive)
}

func (v *boundView) expiry() expiry { return v.expiryAt(v.p.Clock) }

func (v *boundView) expiryAt(clock int64) expiry {
	if v.o.Kind == catalogue.Stream {
		return newExpiry(v.core.Shape(), retainedTimeName(v.o), clock, v.o.Retain)
	}
	return newExpiry(v.core.Shape(), v.o.TTLColumn, clock, v.o.TTL)
}

func (v *boundView) unexpired(n plan.Node) plan.Node { return v.expiry().apply(n) }

// expire drops the runs whose rows have all expired, and rewrites those of which about half have. With all set, it
// rewrites every run that has an expired row.
func (u *updater) expire(all bool) error {
	e := u.expiring
	if e.column < 0 {
		return nil
	}
	var kept []runs.Descriptor
	for _, run := range u.p.Runs {
		switch {
		case run.High <= e.horizon:
		case run.Low <= e.horizon && (all || run.Low/2+run.High/2 <= e.horizon):
			rest, err := u.merge([]runs.Descriptor{run})
			if err != nil {
				return err
			}
			kept = append(kept, rest...)
		default:
			kept = append(kept, run)
		}
	}
	u.p.Runs = kept
	return nil
}

// changeExpiry makes an object's runs suit a definition with another ttl or retain.
func (s *Step) changeExpiry(old, o *catalogue.Object) error {
	before, err := s.updater(old)
	if err != nil {
		return err
	}
	if old.Kind == catalogue.Stream { // whose reads go by a clock that may be ahead of the stored one
		clock, err := s.presentClock(catalogue.Ref{Name: old.Name})
		if err != nil {
			return err
		}
		before.expiring = before.expiryAt(clock)
	}
	// What has expired must not come back under a longer life.
	if err := before.expire(true); err != nil {
		return err
	}
	u, err := s.updater(o)
	if err != nil {
		return err
	}
	s.changed[o.Name] = o.Kind == catalogue.View
	switch {
	case o.Kind == catalogue.Stream && o.Retain == 0:
		u.p.Runs = nil
	case u.expiring.column >= 0 && u.expiring.column != before.expiring.column:
		// The runs do not know the bounds of the column that now expires, and learn them by being written again.
		for i := range u.p.Runs {
			u.p.Runs[i].Low, u.p.Runs[i].High = math.MinInt64, math.MaxInt64
		}
		return u.expire(true)
	}
	return u.expire(false)
}
