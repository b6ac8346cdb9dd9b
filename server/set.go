package server

import (
	"context"
	"strconv"
	"strings"

	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

// setting takes a setting's name, or one of SQL's phrases for one.
func (c *command) setting() *setting {
	var name string
	switch {
	case c.accept("time"):
		c.expect("zone")
		name = "TimeZone"
	case c.accept("schema"):
		name = "search_path"
	case c.accept("names"):
		name = "client_encoding"
	case c.accept("transaction"):
		c.expect("isolation", "level")
		name = "transaction_isolation"
	default:
		name = c.name()
		if c.accept(".") {
			name += "." + c.name()
		}
	}
	setting, err := findSetting(name)
	c.fail(err)
	return setting
}

// acceptIquerySetting takes one of the settings of SciDB's client, with which its users'
// scripts begin: lang afl, [no] fetch, [no] timer, [no] verbose.
func (c *command) acceptIquerySetting() bool {
	switch {
	case c.accept("lang"):
		c.expect("afl")
	case c.accept("fetch", "timer", "verbose"):
	case c.accept("no"):
		if !c.accept("timer", "verbose") {
			c.expect("fetch")
		}
	default:
		return false
	}
	return true
}

// SET [SESSION | LOCAL] name {= | TO} {value, ... | DEFAULT}
// SET [SESSION | LOCAL] TIME ZONE {value | LOCAL | INTERVAL 'offset' [HOUR TO MINUTE]}
// SET {SESSION AUTHORIZATION DEFAULT | ROLE NONE}
// SET TRANSACTION modes
// SET SESSION CHARACTERISTICS AS TRANSACTION modes
func (s *pgSession) parseSet(c *command) *statement {
	if c.acceptIquerySetting() {
		return noAction("SET")
	}
	local := c.accept("local")
	c.accept("session")
	if c.accept("authorization", "role") {
		c.accept("=", "to")
		if !c.accept("default", "none") {
			c.fail(sqlerr.At(c.token.Pos, sqlerr.Unsupported, "a session cannot change its user or role: connect as the other user"))
		}
		return noAction("SET")
	}
	isolation, readOnly := transactionIsolation, transactionReadOnly
	if c.accept("characteristics") {
		c.expect("as")
		isolation, readOnly = defaultIsolation, defaultReadOnly
	}
	if c.accept("transaction") {
		m := c.modes()
		return action("SET", func(context.Context) (err error) {
			if m.isolation != "" {
				err = s.set(isolation, m.isolation, local)
			}
			if m.readOnly != "" && err == nil {
				err = s.set(readOnly, m.readOnly, local)
			}
			return err
		})
	}
	setting := c.setting()
	c.accept("=", "to")
	if c.accept("default") || setting == timeZone && c.accept("local") {
		return action("SET", func(context.Context) error { return s.reset(setting, local) })
	}
	var values []string
	if setting == timeZone && c.accept("interval") {
		values = []string{c.intervalZone()}
	} else {
		c.list(func() { values = append(values, c.word()) })
	}
	return action("SET", func(context.Context) error { return s.set(setting, strings.Join(values, ", "), local) })
}

// intervalZone takes an offset east of UTC, and returns its zone in POSIX's notation, which counts westwards.
func (c *command) intervalZone() string {
	offset := c.text()
	if c.accept("hour") && c.accept("to") {
		c.expect("minute")
	}
	if west, negative := strings.CutPrefix(offset, "-"); negative {
		return "<" + offset + ">+" + west
	}
	return "<" + offset + ">-" + strings.TrimPrefix(offset, "+")
}

func (s *pgSession) set(setting *setting, value string, local bool) error {
	value, err := setting.accept(value)
	if err == nil && setting == timeZone && value != s.settings.atStart(timeZone) {
		if unknown := pgtext.ZoneNamed(value).Check(); unknown != nil {
			err = s.doubt(unknown.Error())
		}
	}
	switch {
	case err != nil:
		return err
	case s.transaction == nil && (local || setting == transactionReadOnly || setting == transactionIsolation):
		s.warn(sqlerr.NotInTransaction, "this SET has no effect outside a transaction")
	case setting == transactionReadOnly:
		return s.transaction.setModes(modes{readOnly: value})
	case setting == transactionIsolation:
		return s.transaction.setModes(modes{isolation: value})
	default:
		s.settings.set(setting, value, local)
	}
	return nil
}

// reset gives a setting the value that the session started with.
func (s *pgSession) reset(setting *setting, local bool) error {
	err := s.set(setting, s.settings.atStart(setting), local)
	if err == nil && !local {
		delete(s.settings.session, setting)
	}
	return err
}

func (s *pgSession) parseReset(c *command) *statement {
	if c.accept("all") {
		return action("RESET", func(context.Context) error {
			s.settings.resetAll()
			return nil
		})
	}
	if c.accept("session") {
		c.expect("authorization")
		return noAction("RESET")
	}
	if c.accept("role") {
		return noAction("RESET")
	}
	setting := c.setting()
	return action("RESET", func(context.Context) error { return s.reset(setting, false) })
}

func (s *pgSession) parseShow(c *command) *statement {
	if c.accept("all") {
		return listing("SHOW", textColumns("name", "setting"), func(context.Context) (rows [][]any, err error) {
			for _, setting := range allSettings {
				rows = append(rows, []any{setting.name, s.show(setting)})
			}
			return rows, nil
		})
	}
	setting := c.setting()
	if setting == nil {
		return nil
	}
	return listing("SHOW", textColumns(setting.name), func(context.Context) ([][]any, error) {
		return [][]any{{s.show(setting)}}, nil
	})
}

// realIdleLimit is the default of idle_in_transaction_session_timeout within a real transaction,
// which keeps memory, and the space of all that is removed meanwhile.
const realIdleLimit = "10min"

func (s *pgSession) show(setting *setting) string {
	switch {
	case setting == transactionReadOnly:
		value, _ := checkBool(strconv.FormatBool(s.readOnly()))
		return value
	case setting == transactionIsolation && s.transaction != nil:
		return s.transaction.isolation
	case setting == transactionIsolation:
		return s.settings.get(defaultIsolation)
	case setting == idleInTransactionTimeout && s.transaction.isReal():
		return s.settings.getOr(setting, realIdleLimit)
	}
	return s.settings.get(setting)
}
