package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"arrayd/internal/account"
	"arrayd/internal/sqlerr"
)

func (s *session) needAdmin(role account.Role) error {
	if role != account.Admin {
		return sqlerr.New(sqlerr.NotAllowed, "user %q is not an admin", s.who.Load().user)
	}
	return nil
}

// permitAdmin is asked under the accounts' lock, so two trusted sessions cannot both add the first.
func (s *session) permitAdmin(roster *account.Roster) error {
	role, err := s.roleIn(roster)
	if err != nil {
		return err
	}
	return s.needAdmin(role)
}

// accountChange returns a statement that changes the named account.
func (s *session) accountChange(tag, name string, change func(context.Context) error) *statement {
	st := action(tag, func(ctx context.Context) error {
		if s.readOnly() {
			return s.mayWrite()
		}
		if err := change(ctx); err != nil {
			return err
		}
		s.log.Info("accounts changed", "change", tag, "account", name)
		s.block.noteWritten([]string{"user " + name})
		s.expelOthers()
		return nil
	})
	st.source = unplaced(tag) // so that no log sees the verifier
	return st
}

// CREATE USER name ROLE {read | write | admin} PASSWORD 'verifier'
func (s *session) parseCreateUser(c *command) *statement {
	name := c.name()
	c.expect("role")
	role := account.Role(strings.ToLower(c.word()))
	c.expect("password")
	verifier := c.text()
	return s.accountChange("CREATE USER", name, func(ctx context.Context) error {
		created, err := s.server.accounts.Create(ctx, s.permitAdmin, name, role, verifier)
		if err == nil && s.origin != inProcess && s.who.Load().accountID == "" {
			// Trust has just ended. This session set the first admin's password, so it goes on as that admin.
			s.who.Store(&identity{user: name, accountID: created.ID})
		}
		return err
	})
}

// ALTER USER name PASSWORD 'verifier'
func (s *session) parseAlterUser(c *command) *statement {
	name := c.name()
	c.accept("with")
	c.expect("password")
	verifier := c.text()
	permit := func(roster *account.Roster) error {
		if who := s.who.Load(); who.accountID != "" && who.accountID == roster.Accounts[name].ID {
			return nil
		}
		return s.permitAdmin(roster)
	}
	return s.accountChange("ALTER USER", name, func(ctx context.Context) error {
		return s.server.accounts.SetPassword(ctx, permit, name, verifier)
	})
}

func (s *session) parseDropUser(c *command) *statement {
	name := c.name()
	return s.accountChange("DROP USER", name, func(ctx context.Context) error {
		return s.server.accounts.Drop(ctx, s.permitAdmin, name)
	})
}

func (s *session) parseShowUsers(*command) *statement {
	return listing("SHOW", textColumns("name", "role"), func(context.Context) (rows [][]any, err error) {
		if err := s.needAdmin(s.role); err != nil {
			return nil, err
		}
		roster, err := s.server.accounts.Roster()
		if err != nil {
			return nil, err
		}
		for _, a := range roster.Sorted() {
			rows = append(rows, []any{a.Name, string(a.Role)})
		}
		return rows, nil
	})
}

// BACKUP TO 'directory'
func (s *session) parseBackup(c *command) *statement {
	c.expect("to")
	given := c.text()
	return action("BACKUP", func(context.Context) error {
		if err := s.needAdmin(s.role); err != nil {
			return err
		}
		path, err := confine(s.server.options.Files, given)
		if err != nil {
			return err
		}
		if err := s.server.db.Backup(path); err != nil {
			return err
		}
		s.log.Info("backup made", "directory", path)
		return nil
	})
}

// confine returns where a path leads, which must be under root and pass through no link.
func confine(root, given string) (string, error) {
	if root == "" {
		return "", sqlerr.New(sqlerr.NotAllowed, "the server writes no backup unless it is started with --files DIR")
	}
	root, err := filepath.Abs(root)
	if err != nil {
		return "", err
	}
	relative := strings.TrimPrefix(given, strings.TrimSuffix(root, string(filepath.Separator))+string(filepath.Separator))
	steps := strings.Split(filepath.ToSlash(relative), "/")
	if !filepath.IsLocal(relative) || slices.Contains(steps, "..") || filepath.Clean(relative) == "." {
		return "", sqlerr.New(sqlerr.NotAllowed, "%q is not a path under the server's --files directory", given)
	}
	path := root
	for _, step := range steps {
		path = filepath.Join(path, step)
		switch info, err := os.Lstat(path); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return "", sqlerr.New(sqlerr.BadArgument, "cannot back up to %q: %w", given, errors.Unwrap(err))
		case !info.IsDir() && path != root:
			return "", sqlerr.New(sqlerr.NotAllowed, "%q passes through %q, which is a link or a file", given, step)
		}
	}
	return path, nil
}

// CHECK DATABASE gives a row for each thing that is damaged.
func (s *session) parseCheck(*command) *statement {
	return listing("SELECT", textColumns("damage"), func(ctx context.Context) (rows [][]any, err error) {
		if err := s.needAdmin(s.role); err != nil {
			return nil, err
		}
		report, err := s.server.db.Check(ctx)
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
