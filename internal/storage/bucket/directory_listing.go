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
)

// listDirectory reads each folder once. A folder that cannot be read is an error, and is not taken for empty.
func (b *Bucket) listDirectory(ctx context.Context, prefix string, visit func(Object) error) error {
	folder := folderOf(prefix)
	entries, err := b.readFolder(ctx, prefix)
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !strings.HasPrefix(folder+entry.Name(), prefix) })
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
