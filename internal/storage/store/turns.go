package store

import (
	"context"
	"slices"

	"arrayd/internal/sqlerr"
)

// A turn is a lock on derived data. Unlike an array's lock it passes on as soon as its holder's commit is
// sequenced, so that commits which must take turns still share a sync. commit.go has the invariants.

// TakeTurns waits for the transaction's turn at each of the names that needed returns, and then moves [Txn.Snapshot] on to
// include the commits of all earlier turns. Those may not be durable yet, so nothing that is read from then on may be
// shown to anyone before the transaction has ended without an error, or in [Txn.AfterCommit].
//
// The names may depend on what is stored, so needed is last called with the snapshot that the transaction then has.
// Turns are taken all at once, and after every other lock, so they cannot deadlock.
func (txn *Txn) TakeTurns(needed func(*Snapshot) []string) error {
	if txn.holdsTurns() {
		return sqlerr.New(sqlerr.Internal, "a transaction takes turns twice")
	}
	for names := needed(txn.snapshot); ; {
		release, err := txn.db.turns.acquire(txn.ctx, names)
		if err != nil {
			return err
		}
		head, held := txn.db.headSnapshot(), names
		names = needed(head)
		if !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(held, name) }) {
			txn.releaseTurns = release
			txn.advanceTo(head)
			return nil
		}
		head.Release()
		release()
	}
}

// TakeLastTurn follows [Txn.TakeTurns], just before the commit. It waits for one more turn, which is the same for all
// transactions, so those that take it commit in the order that they took it.
func (txn *Txn) TakeLastTurn() error {
	// The wait is too short to need a limit, and a lock timeout would now waste all the work.
	releaseLast, err := txn.db.turns.acquire(context.Background(), []string{lastTurn})
	if err != nil {
		return err
	}
	releaseOthers := txn.releaseTurns
	txn.releaseTurns = func() {
		releaseLast()
		releaseOthers()
	}
	return nil
}

// lastTurn is a name that no statement can spell.
const lastTurn = "\x00"

func (txn *Txn) holdsTurns() bool { return txn.releaseTurns != nil }

// passTurns gives up the turns that the transaction holds.
func (txn *Txn) passTurns() {
	if txn.holdsTurns() {
		txn.releaseTurns()
		txn.releaseTurns = nil
	}
}
