package server

import (
	"context"
	"fmt"
	"strings"

	"arrayd/internal/account"
)

// accountChange returns a statement that changes the named account.
func (s *pgSession) accountChange(tag, name string, change func(context.Context) error) *statement {
	st := action(tag, func(ctx context.Context) error {
		if s.readOnly() {
			return s.mayWrite()
		}
		if err := s.refuseInRealTransaction(tag); err != nil {
			return err
		}
		if err := change(ctx); err != nil {
			return err
		}
		s.noteWritten([]string{"user " + name})
		return nil
	})
	st.source = unplaced(tag) // so that no log sees the verifier
	return st
}

// CREATE USER name ROLE {read | write | admin} PASSWORD 'verifier'
func (s *pgSession) parseCreateUser(c *command) *statement {
	name := c.name()
	c.expect("role")
	role := account.Role(strings.ToLower(c.word()))
	c.expect("password")
	verifier := c.text()
	return s.accountChange("CREATE USER", name, func(ctx context.Context) error {
		return s.session.CreateUser(ctx, name, role, verifier)
	})
}

// ALTER USER name PASSWORD 'verifier'
func (s *pgSession) parseAlterUser(c *command) *statement {
	name := c.name()
	c.accept("with")
	c.expect("password")
	verifier := c.text()
	return s.accountChange("ALTER USER", name, func(ctx context.Context) error {
		return s.session.SetPassword(ctx, name, verifier)
	})
}

func (s *pgSession) parseDropUser(c *command) *statement {
	name := c.name()
	return s.accountChange("DROP USER", name, func(ctx context.Context) error {
		return s.session.DropUser(ctx, name)
	})
}

func (s *pgSession) parseShowUsers(*command) *statement {
	return listing("SHOW", textColumns("name", "role"), func(context.Context) (rows [][]any, err error) {
		users, err := s.session.Users()
		for _, user := range users {
			rows = append(rows, []any{user.Name, string(user.Role)})
		}
		return rows, err
	})
}

// BACKUP TO 'directory'
func (s *pgSession) parseBackup(c *command) *statement {
	c.expect("to")
	given := c.text()
	return action("BACKUP", func(context.Context) error {
		if err := s.refuseInRealTransaction("BACKUP"); err != nil {
			return err
		}
		return s.session.Backup(given)
	})
}

// CHECK DATABASE gives a row for each thing that is damaged.
func (s *pgSession) parseCheck(*command) *statement {
	return listing("SELECT", textColumns("damage"), func(ctx context.Context) (rows [][]any, err error) {
		report, err := s.session.Check(ctx)
		if err != nil {
			return nil, err
		}
		s.notify(fmt.Sprintf("checked %d arrays, %d blocks and %d cells", report.Arrays, report.Blocks, report.Cells))
		for _, damage := range report.Damage {
			rows = append(rows, []any{damage.Error()})
		}
		return rows, nil
	})
}
