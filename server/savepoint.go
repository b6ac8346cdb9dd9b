package server

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"arrayd/internal/sqlerr"
)

const maxSavepoints = 1000

// savepoint is a moment of a transaction that a rollback can return to.
type savepoint struct {
	name string
	// undoWrites is nil if no query came before it.
	undoWrites func()
	settings   savedSettings
	readOnly   string
	// portals is how many the session had made, and kept how many writes a transaction that is not real had made.
	portals, kept int
}

func (s *pgSession) newSavepoint(name string) savepoint {
	t := s.transaction
	point := savepoint{name: name, settings: s.settings.save(), readOnly: t.readOnly, portals: s.portalsMade, kept: t.kept.count}
	if t.work != nil {
		point.undoWrites = t.work.Savepoint()
	}
	return point
}

// rollBackTo undoes all that a real transaction has done since a savepoint. In any other it says what stays.
func (s *pgSession) rollBackTo(point savepoint) error {
	if !s.transaction.isReal() {
		return s.doubtRollback(point.kept)
	}
	s.returnTo(point)
	return nil
}

func (s *pgSession) returnTo(point savepoint) {
	t := s.transaction
	s.closePortals(func(p *portal) bool { return p.number > point.portals })
	s.settings.restore(point.settings)
	t.readOnly, t.failed = point.readOnly, false
	if point.undoWrites != nil {
		point.undoWrites()
	} else if t.work != nil {
		t.undoAllWrites()
	}
}

// SAVEPOINT name
func (s *pgSession) parseSavepoint(c *command) *statement {
	name := c.savepointName()
	return action("SAVEPOINT", func(context.Context) error {
		if err := s.needTransaction("a savepoint"); err != nil {
			return err
		}
		if len(s.transaction.savepoints) >= maxSavepoints {
			return sqlerr.New(sqlerr.OverLimit, "a transaction may have %d savepoints", maxSavepoints)
		}
		s.transaction.savepoints = append(s.transaction.savepoints, s.newSavepoint(name))
		return nil
	})
}

// savepointName cuts a long name short, as PostgreSQL does, and does not keep the query's text alive.
func (c *command) savepointName() string {
	const longest = 63
	name := c.foldedName()
	return strings.Clone(name[:min(len(name), longest)])
}

// RELEASE [SAVEPOINT] name
func (s *pgSession) parseRelease(c *command) *statement {
	return s.atSavepoint(c, "RELEASE", func(t *transaction, at int) error {
		t.savepoints = slices.Delete(t.savepoints, at, len(t.savepoints))
		return nil
	})
}

func (s *pgSession) parseRollbackTo(c *command) *statement {
	st := s.atSavepoint(c, "ROLLBACK", func(t *transaction, at int) error {
		t.savepoints = slices.Delete(t.savepoints, at+1, len(t.savepoints))
		return s.rollBackTo(t.savepoints[at])
	})
	st.rollsBack = true
	return st
}

// atSavepoint returns a statement that acts on the latest savepoint of a name.
func (s *pgSession) atSavepoint(c *command, tag string, do func(t *transaction, at int) error) *statement {
	c.accept("savepoint")
	name := c.savepointName()
	return action(tag, func(context.Context) error {
		if err := s.needTransaction("a savepoint"); err != nil {
			return err
		}
		for at, point := range slices.Backward(s.transaction.savepoints) {
			if point.name == name {
				return do(s.transaction, at)
			}
		}
		return sqlerr.New(noSuchSavepoint, "there is no savepoint %q", name)
	})
}

// keptWrites remembers the writes of a transaction that is not real, so as to say that ROLLBACK leaves them.
type keptWrites struct {
	count  int
	latest []string
}

// noteWritten is told of the arrays or accounts that each statement has changed.
func (s *pgSession) noteWritten(written []string) {
	const mostNamed = 20
	if s.transaction == nil || s.transaction.isReal() {
		return
	}
	k := &s.transaction.kept
	k.count += len(written)
	k.latest = append(k.latest, written...)
	k.latest = k.latest[max(0, len(k.latest)-mostNamed):]
}

// after names the writes after the first few, or returns "" if there are none.
func (k keptWrites) after(first int) string {
	count := k.count - first
	named := k.latest[max(0, len(k.latest)-count):]
	text := strings.Join(named, ", ")
	if count > len(named) {
		text += fmt.Sprintf(" and %d before them", count-len(named))
	}
	return text
}

// doubtRollback tells the client of the writes that a rollback leaves, and the log too, since most drivers hide a warning.
func (s *pgSession) doubtRollback(writesBefore int) error {
	kept := s.transaction.kept.after(writesBefore)
	if kept == "" {
		return nil
	}
	s.log.Warn("ROLLBACK undid nothing", "kept", kept)
	return s.doubt("ROLLBACK undoes nothing at READ COMMITTED, where each statement commits alone. These changes stay: " + kept +
		". To bring back an earlier version of an array, store it again, as in store(scan(A@3), A). For a transaction that can be" +
		" rolled back, use BEGIN ISOLATION LEVEL SERIALIZABLE, or SET default_transaction_isolation = 'serializable'.")
}
