package bucket

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
)

func openDirectory(dir string) (*blob.Bucket, error) {
	if err := makeDirs(dir, syncDir); err != nil {
		return nil, err
	}
	return fileblob.OpenBucket(dir, &fileblob.Options{NoTempDir: true, Metadata: fileblob.MetadataDontWrite})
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

// syncDirs makes the name of an object in a directory durable.
func (b *Bucket) syncDirs(key string) error {
	for key != "." {
		key = filepath.Dir(key)
		if err := syncDir(filepath.Join(b.dir, key)); err != nil {
			return err
		}
	}
	return nil
}

// removeEmptyDirs spares the top directories, which a writer may be about to use.
func (b *Bucket) removeEmptyDirs(key string) {
	for dir := filepath.Dir(key); filepath.Dir(dir) != "."; dir = filepath.Dir(dir) {
		if os.Remove(filepath.Join(b.dir, dir)) != nil {
			return
		}
	}
}

// dirIsGone reports whether the bucket is a directory that has gone since it was opened, as with its mount.
func (b *Bucket) dirIsGone() bool {
	if b.dir == "" {
		return false
	}
	_, err := os.Stat(b.dir)
	return errors.Is(err, fs.ErrNotExist)
}

// listDirectory reads each folder once. The listing of fileblob walks from the start for every
// page, and passes over a folder that it cannot read as if that were empty.
func (b *Bucket) listDirectory(ctx context.Context, prefix string, visit func(Object) error) error {
	folder := folderOf(prefix)
	entries, err := b.readFolder(ctx, prefix)
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		// No object can have a name that ends so, which fileblob keeps for its own files.
		return !strings.HasPrefix(folder+entry.Name(), prefix) || strings.HasSuffix(entry.Name(), ".attrs")
	})
	for page := range slices.Chunk(entries, pageSize) {
		files, err := b.describe(ctx, prefix, page)
		if err != nil {
			return err
		}
		for _, file := range files {
			key := folder + file.Name()
			if file.IsDir() {
				err = b.listDirectory(ctx, key+"/", visit)
			} else {
				err = visit(Object{Key: key, Written: file.ModTime()})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// readFolder returns all entries of the folder that a prefix lies in.
func (b *Bucket) readFolder(ctx context.Context, prefix string) ([]fs.DirEntry, error) {
	var entries []fs.DirEntry
	err := b.do(ctx, "list", prefix, func(context.Context) (err error) {
		entries, err = os.ReadDir(filepath.Join(b.dir, folderOf(prefix)))
		// A folder exists only while it has objects, and until then its name may be an object's.
		if (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)) && !b.dirIsGone() {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return entries, nil
}

// describe leaves out the entries that have gone since their folder was read.
func (b *Bucket) describe(ctx context.Context, prefix string, entries []fs.DirEntry) ([]fs.FileInfo, error) {
	var files []fs.FileInfo
	err := b.do(ctx, "list", prefix, func(context.Context) error {
		for _, entry := range entries {
			if file, err := entry.Info(); err == nil {
				files = append(files, file)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}
