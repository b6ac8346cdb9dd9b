// Package datadir lays out the directory of a database: it locks the directory, and marks it with the
// version of the stored format. A directory counts as a database only once it has that mark, so
// whoever fills one writes the mark last.
package datadir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/guardfs"
	"arrayd/internal/storage/storeerr"
)

// FormatVersion is the version of the stored format that arrayd writes.
const FormatVersion = 3

// What a database's directory holds.
const (
	FormatFile = "FORMAT"
	lockFile   = "LOCK"
	PebbleDir  = "pebble"
	TempDir    = "tmp"
	CacheDir   = "cache"
)

// FormatLine is what the FORMAT file holds, and what a checkpoint starts with.
const FormatLine = "arrayd data format %d\n"

// unfinished ends the name of the FORMAT file while that is being written.
const unfinished = ".new"

// Claim locks dir for this process, and makes it a database's if it is empty.
func Claim(disk vfs.FS, dir string) (io.Closer, error) {
	if err := disk.MkdirAll(dir, 0o700); err != nil {
		return nil, storeerr.IO("create", dir, err)
	}
	names, err := disk.List(dir)
	if err != nil {
		return nil, storeerr.IO("open", dir, err)
	}
	isNew := !slices.Contains(names, FormatFile)
	if isNew && slices.ContainsFunc(names, isForeign) {
		return nil, sqlerr.New(sqlerr.BadArgument, "%s is not empty and is not an arrayd database: it has no %s file", dir, FormatFile)
	}
	lock, err := disk.Lock(disk.PathJoin(dir, lockFile))
	if _, isFileError := errors.AsType[*fs.PathError](err); isFileError {
		return nil, storeerr.IO("open", dir, err)
	} else if err != nil {
		return nil, sqlerr.New(sqlerr.IO, "%s is in use by another arrayd (%w)", dir, err).
			WithHint("Connect to that server, or stop it first.")
	}
	if err := prepare(disk, dir, isNew); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// CheckEmpty refuses to make a new database where there are files.
func CheckEmpty(disk vfs.FS, dir, verb string) error {
	names, err := disk.List(dir)
	if slices.ContainsFunc(names, func(name string) bool { return name != "lost+found" }) {
		return sqlerr.New(sqlerr.BadArgument, "cannot %s %s: it is not empty", verb, dir)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return storeerr.IO(verb, dir, err)
	}
	return nil
}

// Clear removes all that a database keeps in dir, the mark first.
func Clear(disk vfs.FS, dir string) error {
	var errs []error
	for _, name := range []string{FormatFile, PebbleDir, TempDir, CacheDir, lockFile} {
		errs = append(errs, disk.RemoveAll(disk.PathJoin(dir, name)))
	}
	return errors.Join(errs...)
}

// isForeign reports whether a file has no place in a directory about to become a database.
func isForeign(name string) bool {
	return name != lockFile && name != FormatFile+unfinished && name != "lost+found" && !strings.HasPrefix(name, ".")
}

func prepare(disk vfs.FS, dir string, isNew bool) error {
	if isNew {
		if err := WriteFormat(disk, dir); err != nil {
			return storeerr.IO("create", dir, err)
		}
	}
	if _, err := readFormat(disk, dir); err != nil {
		return err
	}
	for _, err := range []error{
		disk.RemoveAll(disk.PathJoin(dir, TempDir)),
		disk.MkdirAll(disk.PathJoin(dir, TempDir), 0o700),
		disk.MkdirAll(disk.PathJoin(dir, PebbleDir), 0o700),
		guardfs.SyncDir(disk, dir),
	} {
		// Reading an existing database needs none of these steps.
		if err != nil && (isNew || !storeerr.IsDiskFull(err)) {
			return storeerr.IO("open", dir, err)
		}
	}
	return nil
}

// RaiseFormat marks a database of an earlier format as one of the present format, which must be done before
// anything is written that an earlier arrayd could not read.
func RaiseFormat(disk vfs.FS, dir string) error {
	version, err := readFormat(disk, dir)
	if err != nil || version == FormatVersion {
		return err
	}
	if err := WriteFormat(disk, dir); err != nil {
		return storeerr.IO("upgrade", dir, err)
	}
	return nil
}

// WriteFormat durably marks dir as a database.
func WriteFormat(disk vfs.FS, dir string) error {
	path := disk.PathJoin(dir, FormatFile)
	f, err := disk.Create(path+unfinished, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = f.Write(fmt.Appendf(nil, FormatLine, FormatVersion))
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := disk.Rename(path+unfinished, path); err != nil {
		return err
	}
	return errors.Join(guardfs.SyncDir(disk, dir), guardfs.SyncDir(disk, disk.PathDir(dir)))
}

func readFormat(disk vfs.FS, dir string) (version int, err error) {
	path := disk.PathJoin(dir, FormatFile)
	f, err := disk.Open(path)
	if err != nil {
		return 0, storeerr.IO("read", path, err)
	}
	defer f.Close()
	content, err := io.ReadAll(f)
	if err != nil {
		return 0, storeerr.IO("read", path, err)
	}
	return ParseFormatLine(path, string(content))
}

// ParseFormatLine returns the version in what a directory's FORMAT file or a checkpoint starts with.
func ParseFormatLine(path, line string) (version int, err error) {
	if _, err := fmt.Sscanf(line, FormatLine, &version); err != nil || version < 1 {
		return 0, storeerr.Damaged(path, errors.New("it names no data format"))
	}
	if version > FormatVersion {
		return 0, sqlerr.New(sqlerr.Unsupported, "%s has data format %d, but this arrayd reads only up to format %d", path, version, FormatVersion).
			WithHint("Use a newer arrayd.")
	}
	return version, nil
}
