package server

import (
	"arrayd/afl"
	"arrayd/internal/sqlerr"
)

// defaultModes returns those that a transaction starts with.
func (s *pgSession) defaultModes() modes {
	return modes{isolation: s.settings.get(defaultIsolation), readOnly: s.settings.get(defaultReadOnly)}
}

// modes is the options of a transaction, as the values of their settings. One that a statement leaves out is "".
type modes struct{ isolation, readOnly string }

func (c *command) modes() (m modes) {
	for {
		switch {
		case c.accept("isolation"):
			c.expect("level")
			m.isolation = c.isolationLevel()
		case c.accept("read"):
			m.readOnly = "on"
			if !c.accept("only") {
				m.readOnly = "off"
				c.expect("write")
			}
		case c.accept("not"):
			c.expect("deferrable")
		case !c.accept("deferrable", ","):
			return m
		}
	}
}

func (c *command) isolationLevel() string {
	switch {
	case c.accept("serializable"):
		return string(afl.Serializable)
	case c.accept("repeatable"):
		c.expect("read")
		return string(afl.RepeatableRead)
	}
	c.expect("read")
	if !c.accept("uncommitted") {
		c.expect("committed")
	}
	return readCommitted
}

// setModes changes the modes that are given.
func (t *transaction) setModes(m modes) error {
	isTooLate := t.hasQueried || len(t.savepoints) > 0
	if m.isolation != "" && m.isolation != t.isolation {
		if isTooLate {
			return sqlerr.New(sqlerr.InTransaction, "the isolation level must be set before any query or savepoint")
		}
		t.isolation = m.isolation
	}
	if m.readOnly != "" && m.readOnly != t.readOnly {
		if m.readOnly == "off" && t.isReal() && isTooLate {
			return sqlerr.New(sqlerr.InTransaction, "READ WRITE must be set before any query or savepoint")
		}
		t.readOnly = m.readOnly
	}
	return nil
}
