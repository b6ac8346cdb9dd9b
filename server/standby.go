package server

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/remote"
)

// This file has all that differs for a client when the database has a log, and so may be a follower or a deposed primary.

// PROMOTE makes a standby the primary.
func (s *pgSession) parsePromote(*command) *statement {
	return action("PROMOTE", func(ctx context.Context) error {
		defer s.noteRole()
		return s.session.Promote(ctx)
	})
}

// noteRole keeps in_hot_standby up to date. libpq chooses among hosts by it, and pg_is_in_recovery gives it to other drivers.
func (s *pgSession) noteRole() {
	role := "off"
	if s.server.store.IsFollower() {
		role = "on"
	}
	if s.settings.initial[inHotStandby] != role {
		s.settings.initial[inHotStandby] = role
		s.settings.changed()
	}
}

// refuseIfFollower is called before a statement that writes.
func (s *pgSession) refuseIfFollower() error {
	if s.server.store.IsFollower() {
		return remote.ErrFollower()
	}
	return nil
}

// asPrimary runs a statement as far as its first row, and withholds the outcome if the server had been deposed before it began.
// Even an error, such as that an array does not exist, could then be out of date.
func (s *pgSession) asPrimary(ctx context.Context, run func() (result, error)) (result, error) {
	mark := s.server.store.Mark()
	outcome, err := run()
	if sqlerr.Code(err) == sqlerr.OutcomeUnknown {
		return nil, err
	}
	doubt := s.server.store.Confirm(ctx, mark)
	if doubt == nil {
		return outcome, err
	}
	if err == nil {
		outcome.Close()
	}
	return nil, doubt
}

// addLog adds the metrics of a database that has a log.
func (m *metrics) addLog(replica *remote.Replica) {
	gauge := func(name, help string, value func() float64) {
		promauto.With(m.registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value)
	}
	gauge("arrayd_primary", "1 on the primary, and 0 on a follower or a standby.", func() float64 {
		if replica.Err() == nil {
			return 1
		}
		return 0
	})
	gauge("arrayd_log_position", "The number of the last object of the log that this server has.", func() float64 { return float64(replica.Position().Number) })
	gauge("arrayd_log_term", "The number of the last takeover that this server has.", func() float64 { return float64(replica.Position().Term) })
	gauge("arrayd_follower_lag_seconds", "Time since this follower last had the whole log. It is 0 on the primary.", func() float64 { return replica.Lag().Seconds() })
}
