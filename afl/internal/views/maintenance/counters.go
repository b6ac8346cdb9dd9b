package maintenance

import (
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/runs"
	"arrayd/internal/storage/store"
)

// counters numbers objects, runs and steps. Steps that run side by side draw from it, and each stores how far it has got.
type counters struct{ lastID, lastStep *store.Counter }

func countersOf(db *store.DB) counters {
	return counters{lastID: db.Counter("views/ids"), lastStep: db.Counter("views/steps")}
}

// load makes sure that no number is given again which an earlier process stored.
func (c counters) load(from runs.Storage) error {
	var stored catalogue.Counters
	err := catalogue.Decode(from, catalogue.CountersKey, &stored)
	c.lastID.RaiseTo(stored.LastID)
	c.lastStep.RaiseTo(stored.Step)
	return err
}

// save stores the counters. It does so in the last turn, so that no commit stores lower numbers than the one before.
func (c counters) save(txn *store.Txn) error {
	if err := txn.TakeLastTurn(); err != nil {
		return err
	}
	return catalogue.Encode(txn, catalogue.CountersKey, catalogue.Counters{LastID: c.lastID.Last(), Step: c.lastStep.Last()})
}

// newID returns an ID for an object or a run.
func (s *Step) newID() int64 { return s.Maintainer.counters.lastID.Next() }
