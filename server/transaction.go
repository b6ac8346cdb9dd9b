package server

import (
	"context"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// readCommitted is the isolation level of a transaction that is not real.
const readCommitted = "read committed"

// transaction is the time from BEGIN to COMMIT or ROLLBACK. It keeps cursors open, and is of one of two kinds.
//
// At REPEATABLE READ or SERIALIZABLE it is real, and behaves as PostgreSQL's. At READ COMMITTED its statements commit
// one by one, since drivers send BEGIN by themselves, and programs that were written for the first release may never commit.
type transaction struct {
	modes
	// start is what ROLLBACK returns to.
	start      savepoint
	savepoints []savepoint
	// hasQueried is set by the first statement that looks at the database. The isolation level is fixed from then on.
	hasQueried bool

	// work is the engine's transaction. As in PostgreSQL, a real transaction takes its snapshot at its first query.
	work *afl.Transaction
	// undoAllWrites is a savepoint at the start of work.
	undoAllWrites func()
	// failed is set from an error in a real transaction until a rollback.
	failed bool
	// kept is the writes of a transaction that is not real.
	kept keptWrites
}

// isReal may be called on nil, outside a transaction.
func (t *transaction) isReal() bool { return t != nil && t.isolation != readCommitted }

// engine returns the engine that the session's next statement runs on.
func (s *pgSession) engine() *afl.Engine {
	t := s.transaction
	if t != nil {
		t.hasQueried = true
	}
	if !t.isReal() {
		return s.server.engine
	}
	if t.work == nil {
		t.work = s.server.engine.Begin(afl.Isolation(t.isolation))
		t.undoAllWrites = t.work.Savepoint()
	}
	return t.work.Engine
}

// noteError spoils a real transaction.
func (s *pgSession) noteError() {
	if s.transaction.isReal() {
		s.transaction.failed = true
	}
}

func (s *pgSession) hasFailed() bool { return s.transaction != nil && s.transaction.failed }

var errFailedTransaction = sqlerr.New(inFailedTransaction, "current transaction is aborted, commands ignored until end of transaction block").
	WithHint("Send ROLLBACK, or ROLLBACK TO a savepoint.")

// checkNotFailed refuses all but a way out, once an error has spoilt the transaction.
func (s *pgSession) checkNotFailed(st *statement) error {
	if s.hasFailed() && !st.rollsBack {
		return errFailedTransaction
	}
	return nil
}

// status is that of ReadyForQuery.
func (s *pgSession) status() byte {
	switch {
	case s.transaction == nil:
		return 'I'
	case s.transaction.failed:
		return 'E'
	}
	return 'T'
}

func (s *pgSession) readOnly() bool {
	if s.server.store.IsFollower() {
		return true
	}
	if s.transaction != nil {
		return s.transaction.readOnly == "on"
	}
	return s.settings.get(defaultReadOnly) == "on"
}

// BEGIN [WORK | TRANSACTION] modes
func (s *pgSession) parseBegin(c *command) *statement {
	c.accept("work", "transaction")
	return s.beginning("BEGIN", c.modes())
}

// START TRANSACTION modes
func (s *pgSession) parseStart(c *command) *statement {
	return s.beginning("START TRANSACTION", c.modes())
}

func (s *pgSession) beginning(tag string, m modes) *statement {
	return action(tag, func(context.Context) error {
		if s.transaction != nil {
			s.warn(sqlerr.InTransaction, "there is already a transaction in progress")
		} else {
			s.begin(s.defaultModes())
		}
		return s.transaction.setModes(m)
	})
}

func (s *pgSession) begin(m modes) {
	s.transaction = &transaction{modes: m}
	s.transaction.start = s.newSavepoint("")
}

// {COMMIT | END} [WORK | TRANSACTION] [AND [NO] CHAIN]
func (s *pgSession) parseCommit(c *command) *statement {
	c.accept("work", "transaction")
	return s.ending(c, func(ctx context.Context) (tag string, err error) {
		t := s.transaction
		if t != nil && t.work != nil && !t.failed {
			err = t.work.Commit(ctx)
		}
		if err == nil && !s.hasFailed() {
			return "COMMIT", nil
		}
		s.returnTo(t.start)
		return "ROLLBACK", err
	})
}

// {ROLLBACK | ABORT} [WORK | TRANSACTION] [AND [NO] CHAIN | TO [SAVEPOINT] name]
func (s *pgSession) parseRollback(c *command) *statement {
	c.accept("work", "transaction")
	if c.accept("to") {
		return s.parseRollbackTo(c)
	}
	return s.ending(c, func(context.Context) (string, error) {
		if s.transaction == nil {
			return "ROLLBACK", nil
		}
		return "ROLLBACK", s.rollBackTo(s.transaction.start)
	})
}

// ending returns a statement that ends the transaction even if it fails, or a pool could never use the connection again.
func (s *pgSession) ending(c *command, end func(context.Context) (tag string, err error)) *statement {
	chains := false
	if c.accept("and") {
		chains = !c.accept("no")
		c.expect("chain")
	}
	return &statement{rollsBack: true, run: func(ctx context.Context, _ []array.Value) (result, error) {
		if err := s.needTransaction("AND CHAIN"); err != nil && chains {
			return nil, err
		}
		var ended modes
		if chains {
			ended = s.transaction.modes
		}
		tag, err := end(ctx)
		s.endTransaction()
		if chains && err == nil {
			s.begin(ended)
		}
		return &answer{tag: tag}, err
	}}
}

// endTransaction drops whatever has not been committed.
func (s *pgSession) endTransaction() {
	s.closeUnheldPortals()
	if t := s.transaction; t != nil && t.work != nil {
		t.work.Rollback()
	}
	s.transaction = nil
	s.settings.endTransaction()
}

// abandonTransaction is for the end of a connection.
func (s *pgSession) abandonTransaction() {
	if t := s.transaction; t != nil && t.kept.count > 0 {
		s.log.Warn("connection ended without COMMIT, which undid nothing", "kept", t.kept.after(0))
	}
	s.endTransaction()
}

func (s *pgSession) needTransaction(what string) error {
	if s.transaction == nil {
		return sqlerr.New(sqlerr.NotInTransaction, "%s can only be used after BEGIN", what)
	}
	return nil
}

// refuseInRealTransaction is for one of the server's own commands that no rollback could undo.
func (s *pgSession) refuseInRealTransaction(what string) error {
	if s.transaction.isReal() {
		return sqlerr.CannotTakePart(what)
	}
	return nil
}
