package session

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
	"arrayd/storage"
)

// Check reads the whole database and reports any damage, for an admin.
func (s *Session) Check(ctx context.Context) (storage.Report, error) {
	if _, err := s.needAdmin(); err != nil {
		return storage.Report{}, err
	}
	return s.manager.db.Check(ctx)
}

// Backup copies the database to a directory under [Options.Files], for an admin.
func (s *Session) Backup(directory string) error {
	if _, err := s.needAdmin(); err != nil {
		return err
	}
	path, err := confine(s.manager.options.Files, directory)
	if err != nil {
		return err
	}
	if err := s.manager.db.Backup(path); err != nil {
		return err
	}
	s.log.Info("backup made", "directory", path)
	return nil
}

// Promote makes a standby the primary, for an admin.
func (s *Session) Promote(ctx context.Context) error {
	if _, err := s.needAdmin(); err != nil {
		return err
	}
	s.log.Info("asked to take over")
	return (*store.DB)(s.manager.db).Promote(ctx)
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
