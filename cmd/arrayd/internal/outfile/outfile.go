// Package outfile writes files and folders that appear whole or not at all.
package outfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
)

// Write makes the file at path hold what fill writes. If anything fails, a file that was
// there stays as it was. A device or a pipe is written to directly.
func Write(path string, fill func(io.Writer) error) error {
	if IsSpecial(path) {
		return writeInPlace(path, os.O_WRONLY, fill)
	}
	return Replace(path, func(file *os.File) error { return Buffered(file, fill) })
}

// Replace is [Write] for a path that is no device or pipe, so that fill can write at any offset.
func Replace(path string, fill func(*os.File) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)),
		renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return cannotWrite(path, err)
	}
	defer file.Cleanup() //nolint:errcheck // it only removes an unfinished file
	if err := fillAndSync(file.File, fill); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// fillAndSync has the disk write a large file while it is being filled. Otherwise the disk would
// only start once the file is complete, and the user would wait for the one and then for the other.
func fillAndSync(file *os.File, fill func(*os.File) error) error {
	const pause = 50 * time.Millisecond
	filled, synced := make(chan struct{}), make(chan error)
	go func() {
		var err error // The system reports a failed write to only one sync, so this one's error must not be lost.
		for err == nil {
			select {
			case <-filled:
				synced <- nil
				return
			case <-time.After(pause):
				err = file.Sync()
			}
		}
		synced <- err
	}()
	err := fill(file)
	close(filled)
	return cmp.Or(err, <-synced)
}

// IsSpecial reports whether path is something other than a file, such as a device or a pipe.
func IsSpecial(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

// writeInPlace opens path with the given flags and writes what fill writes, in place.
func writeInPlace(path string, flags int, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(Buffered(file, fill), file.Close())
}

// Buffered gives fill a buffer in front of out, and flushes it if fill succeeds.
func Buffered(out io.Writer, fill func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(out, 64<<10)
	if err := fill(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

// Folder makes a folder at path with the files that fill puts in the folder it is given.
// It never replaces one that holds anything.
func Folder(path string, fill func(folder string) error) error {
	path = filepath.Clean(path)
	if entries, err := os.ReadDir(path); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s exists and is not an empty folder", path)
	}
	scratch, err := os.MkdirTemp(filepath.Dir(path), ".unfinished-")
	if err != nil {
		return cannotWrite(path, err)
	}
	defer os.RemoveAll(scratch)
	// MkdirTemp's own folder is private, whatever the umask.
	folder := filepath.Join(scratch, "files")
	if err := os.Mkdir(folder, 0o777); err != nil {
		return err
	}
	if err := fill(folder); err != nil {
		return err
	}
	_ = os.Remove(path) // Rename will not replace even an empty folder, and reports what is left
	return os.Rename(folder, path)
}

// cannotWrite names the path that the user gave, in place of a temporary one.
func cannotWrite(path string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
