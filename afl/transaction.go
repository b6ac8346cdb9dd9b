package afl

import (
	"context"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/internal/sqlerr"
)

// Isolation says what the commit of a [Transaction] checks. Its values are PostgreSQL's names for the levels.
type Isolation string

const (
	// RepeatableRead fails if others have meanwhile changed what the transaction writes.
	RepeatableRead Isolation = "repeatable read"
	// Serializable also fails if they have changed what it has read, unless it writes nothing.
	Serializable Isolation = "serializable"
)

// Transaction is an [Engine] whose statements and loads read one snapshot and their own writes, and commit as one. It
// takes no locks until then. A conflict with another writer is an [Error] with the code 40001, after which the whole
// transaction should be tried again. A statement that fails changes nothing, and the transaction may go on.
//
// Views show the snapshot, and are updated by the commit. Statements that change streams or views are refused.
//
// It belongs to one goroutine at a time, and must end with Commit or Rollback. Its results may be read after that.
type Transaction struct{ *Engine }

// Begin starts a transaction at the latest commit. Any level but [RepeatableRead] means [Serializable].
func (e *Engine) Begin(level Isolation) *Transaction {
	within := *e
	within.branch = e.db.Branch(level != RepeatableRead)
	within.data = within.branch
	return &Transaction{&within}
}

// Commit ends the transaction. All its writes are durable and visible when it returns, or after an error none.
// Only if the disk or the bucket fails may the outcome be unknown, and the error then says so.
func (t *Transaction) Commit(ctx context.Context) error {
	defer t.Rollback()
	if !t.branch.HasWrites() {
		return t.branch.Err()
	}
	if err := mayWrite(ctx); err != nil {
		return err
	}
	_, err := t.start(ctx, "COMMIT", func(result *Result) error { return t.branch.Commit(result.run.Context()) })
	return err
}

// Rollback ends the transaction and drops its writes. After the end it does nothing.
func (t *Transaction) Rollback() { t.branch.Rollback() }

// Savepoint returns a function that undoes the transaction's writes since this call. The function may be called
// repeatedly, but not after rolling back to an earlier savepoint.
func (t *Transaction) Savepoint() (rollBack func()) { return t.branch.Savepoint() }

// Statement returns a copy of a prepared statement that runs on e. Use it to run a statement
// within a [Transaction] that was prepared outside it, or the other way round.
func (e *Engine) Statement(prepared *Statement) *Statement {
	if prepared.engine == e {
		return prepared
	}
	moved := *prepared
	moved.engine = e
	return &moved
}

// checkOpen fails if the engine is that of a transaction which has ended.
func (e *Engine) checkOpen() error {
	if e.branch == nil {
		return nil
	}
	return e.branch.Err()
}

// checkTakesPart refuses, in a transaction, a statement that commits by itself or follows the commits of others.
func (e *Engine) checkTakesPart(placed bind.Placement) error {
	switch command := placed.Command; {
	case e.branch == nil:
	case command == nil && placed.Tree.Traits.Endless:
		return sqlerr.CannotTakePart("a subscription")
	case command != nil && len(command.Targets) == 0 && !command.Harmless && !command.StoresNothing:
		return sqlerr.CannotTakePart("a change to a stream, a transform or a view")
	}
	return nil
}
