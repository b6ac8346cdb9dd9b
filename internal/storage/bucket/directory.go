package bucket

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// directory keeps each object as a file under its path. A file is written under a temporary name, and then gets its own.
type directory string

func openDirectory(path string) (objectStore, error) { return directory(path), makeDirs(path, syncDir) }

// pathOf refuses a key that leads out of the directory. Keys may come from stored entries, which may be damaged.
func (d directory) pathOf(key string) (string, error) {
	if !filepath.IsLocal(key) {
		return "", errors.New("no object can have that name")
	}
	return filepath.Join(string(d), key), nil
}

func (d directory) open(_ context.Context, key string) (io.ReadCloser, error) { return d.openFile(key) }

func (d directory) openFile(key string) (*os.File, error) {
	path, err := d.pathOf(key)
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

func (d directory) openRange(_ context.Context, key string, start, _ int64) (io.ReadCloser, int64, error) {
	file, err := d.openFile(key)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil {
		_, err = file.Seek(start, io.SeekStart)
	}
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

// unfinishedFile is an object that is being written.
type unfinishedFile struct {
	*os.File
	dir       directory
	key, path string
}

// begin starts a file. It passes sync the parent of each folder that it makes for the file.
func (d directory) begin(key string, sync func(dir string) error) (*unfinishedFile, error) {
	path, err := d.pathOf(key)
	if err != nil {
		return nil, err
	}
	if d.isGone() {
		return nil, fs.ErrNotExist // it must not be made again, beneath the mount that is missing
	}
	if err := makeDirs(filepath.Dir(path), sync); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path+"."+rand.Text()+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	return &unfinishedFile{File: file, dir: d, key: key, path: path}, err
}

// newWriter syncs no folder, which is left to finish.
func (d directory) newWriter(_ context.Context, key string) (objectWriter, error) {
	return d.begin(key, func(string) error { return nil })
}

func (f *unfinishedFile) finish(durably bool) (err error) {
	if durably {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), f.path)
	}
	if err != nil {
		f.discard()
		return err
	}
	if durably {
		return f.dir.syncDirs(f.key)
	}
	return nil
}

// discard can do nothing about a failure. The garbage collector removes what is left.
func (f *unfinishedFile) discard() {
	_ = f.Close()
	_ = os.Remove(f.Name())
}

// create gives a finished file its name with a hard link, which unlike a rename fails if the name is taken.
func (d directory) create(_ context.Context, key string, data []byte) error {
	f, err := d.begin(key, syncDir)
	if err != nil {
		return err
	}
	defer f.discard()
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Link(f.Name(), f.path); errors.Is(err, fs.ErrExist) {
		return fs.ErrExist
	} else if err != nil {
		return err
	}
	return syncDir(filepath.Dir(f.path))
}

// remove also removes the folders that it leaves empty, but not the top ones, which a writer may be about to use.
func (d directory) remove(_ context.Context, key string) error {
	path, err := d.pathOf(key)
	if err != nil {
		return err
	}
	err = os.Remove(path)
	for folder := filepath.Dir(key); filepath.Dir(folder) != "."; folder = filepath.Dir(folder) {
		if os.Remove(filepath.Join(string(d), folder)) != nil {
			break
		}
	}
	return err
}

func (directory) lacksObject(err error) bool { return errors.Is(err, fs.ErrNotExist) }

// isGone reports whether the directory has gone since it was opened, as with its mount.
func (d directory) isGone() bool {
	_, err := os.Stat(string(d))
	return errors.Is(err, fs.ErrNotExist)
}

// syncDirs makes the name of an object durable.
func (d directory) syncDirs(key string) error {
	for key != "." {
		key = filepath.Dir(key)
		if err := syncDir(filepath.Join(string(d), key)); err != nil {
			return err
		}
	}
	return nil
}

// makeDirs is [os.MkdirAll], but syncs the parent of each directory that it makes. Otherwise
// a loss of power could take a new bucket's name, and with it objects that were synced.
func makeDirs(dir string, sync func(dir string) error) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(dir)
	if err := makeDirs(parent, sync); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return sync(parent)
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
