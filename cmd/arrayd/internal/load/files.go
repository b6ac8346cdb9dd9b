package load

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"arrayd/internal/formats/loadstream"
	"arrayd/internal/formats/regionfile"
	"arrayd/internal/formats/textfile"
)

// file is a sample that is still to be read.
type file struct {
	path string
	// name is the last part of the path, and sample is that less its endings.
	name, sample string
	// size is -1 for a pipe.
	size   int64
	format *regionfile.Format
	// metadata is from the sheet.
	metadata []loadstream.Pair
}

// shown returns what messages call a path.
func shown(path string) string {
	if path == Stdin {
		return "stdin"
	}
	return strings.ToValidUTF8(path, "\ufffd")
}

// finder turns the user's paths into files.
type finder struct {
	*Load
	sheet fs.FileInfo
	// schemas has the GMQL format, or nil, of each folder that has been looked at.
	schemas map[string]*regionfile.Format
}

func (l *Load) findFiles() error {
	f := finder{Load: l, schemas: map[string]*regionfile.Format{}}
	f.sheet, _ = os.Stat(l.options.Sheet) // if it is missing, reading it will say so
	for _, path := range l.options.Paths {
		if err := f.addPath(path); err != nil {
			return err
		}
	}
	if len(l.files) == 0 && len(l.options.Paths) > 0 {
		return fmt.Errorf("%s: no files of regions", shown(l.options.Paths[0]))
	}
	return nil
}

func (f *finder) addPath(path string) error {
	if path == Stdin {
		f.files = append(f.files, &file{path: path, name: shown(path), sample: shown(path), size: -1, format: f.options.Format})
		return nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fileError(path, err)
	case info.IsDir() && !isParquetName(path):
		return f.addFolder(path)
	}
	return f.addFile(path, info)
}

func (f *finder) addFolder(folder string) error {
	if err := textfile.CheckFolder(folder); err != nil {
		return fileError(folder, err)
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return fileError(folder, err)
	}
	schema, err := f.schemaOf(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") || schema != nil && slices.Contains(gmqlReports, entry.Name()) {
			continue
		}
		if entry.Type().IsRegular() && isCompanion(entry.Name()) { // which spares a look at every second file
			continue
		}
		switch info, err := os.Stat(path); {
		case err != nil:
			return fileError(path, err)
		case !info.Mode().IsRegular() && !isParquetName(path):
			f.options.Notices.Inform(shown(path) + " is not a file, and is passed over")
		default:
			if err := f.addFile(path, info); err != nil {
				return err
			}
		}
	}
	return nil
}

var (
	// companionEndings are those of files that go with a sample and are not one.
	companionEndings = []string{metaEnding, ".tbi", ".csi", ".bai", ".crai", ".gzi", ".md5"}
	// gmqlReports are what GMQL writes beside the samples of a dataset.
	gmqlReports = []string{"profile.xml", "web_profile.xml", "vocabulary.txt", "info.txt", "query.txt", "_SUCCESS"}
)

func isCompanion(name string) bool {
	return slices.Contains(companionEndings, filepath.Ext(regionfile.WithoutCompression(name))) || slices.Contains(regionfile.GMQLSchemaFiles, name)
}

// addFile passes over a sample's companions wherever they come from, so that DIR/* loads as DIR does.
func (f *finder) addFile(path string, info fs.FileInfo) error {
	name := filepath.Base(path)
	if isCompanion(name) || f.sheet != nil && os.SameFile(info, f.sheet) {
		return nil
	}
	schema, err := f.schemaOf(filepath.Dir(path))
	if err != nil {
		return err
	}
	added := &file{path: path, name: strings.ToValidUTF8(name, "\ufffd"), size: info.Size()}
	added.sample, added.format = regionfile.SplitName(added.name)
	added.format = cmp.Or(f.options.Format, schema, added.format)
	if added.format == nil && filepath.Ext(regionfile.WithoutCompression(name)) == ".gdm" {
		return fmt.Errorf("%s: a GMQL sample needs its dataset's schema.xml in the same folder", shown(path))
	}
	if !info.Mode().IsRegular() {
		added.size = -1
	}
	f.files = append(f.files, added)
	return nil
}

func (f *finder) schemaOf(folder string) (*regionfile.Format, error) {
	schema, known := f.schemas[folder]
	if known || f.options.Format != nil {
		return schema, nil
	}
	for _, name := range regionfile.GMQLSchemaFiles {
		path := filepath.Join(folder, name)
		text, err := f.open(path, io.Discard)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		schema, err = regionfile.GMQL(text)
		text.Close()
		if err != nil {
			return nil, fileError(path, err)
		}
		break
	}
	f.schemas[folder] = schema
	return schema, nil
}

// openText is the text of an open file.
type openText struct {
	io.ReadCloser
	file io.Closer
}

func (t openText) Close() error { return errors.Join(t.ReadCloser.Close(), t.file.Close()) }

// open returns the text at a path. The stored bytes go to progress as they are read.
func (l *Load) open(path string, progress io.Writer) (io.ReadCloser, error) {
	stored, err := l.openStored(path, progress)
	if err != nil {
		return nil, err
	}
	return textOf(path, stored)
}

// textOf returns the text of a file, and takes over the closing of it.
func textOf(path string, stored *storedFile) (io.ReadCloser, error) {
	text, err := textfile.Decode(stored.Reader)
	if err != nil {
		stored.Close()
		return nil, fileError(path, err)
	}
	return openText{text, stored}, nil
}

func fileError(path string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return &textfile.Error{File: shown(path), Cause: err}
}
