package regionsink

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/genome/region"
)

// Folder is a sink that writes a region file and a .meta file for each sample, one sample at a time.
type Folder struct {
	*Layout
	path      string
	unwritten formats.Samples
	names     formats.DistinctNames
	starts    []bool

	// The sample at hand has this sid, and its lines go to file.
	sid   string
	file  *os.File
	lines formats.Sink
}

// NewFolder returns a sink that fills an empty folder. The regions of each sample must come together.
func (l *Layout) NewFolder(path string, samples formats.Samples) *Folder {
	return &Folder{Layout: l, path: path, unwritten: maps.Clone(samples), names: formats.DistinctNames{}}
}

// Write takes regions.
func (f *Folder) Write(regions *chunk.Batch) error {
	f.starts = formats.MarkChanges(f.starts, regions, region.Sid)
	for run := range formats.Runs(regions, f.starts) {
		if sid := formats.TextOf(&run.Cols[region.Sid], 0); f.file == nil || f.sid != sid {
			if err := f.openSample(sid); err != nil {
				return err
			}
		}
		if err := f.lines.Write(run); err != nil {
			return err
		}
	}
	return nil
}

// AddEmptySamples gives an empty file to each of the samples that had no region. It may follow Close.
func (f *Folder) AddEmptySamples() error {
	for _, sid := range slices.Sorted(maps.Keys(f.unwritten)) {
		if err := f.openSample(sid); err != nil {
			return err
		}
	}
	return cmp.Or(f.closeSample(), f.notices.Err())
}

// Close completes the last sample's file, and adds any that describe the folder.
func (f *Folder) Close() error {
	if err := cmp.Or(f.closeSample(), f.notices.Err()); err != nil || !f.format.IsFolder() {
		return err
	}
	return f.format.describeFolder(f.path, f.Layout)
}

func (f *Folder) openSample(sid string) error {
	if err := f.closeSample(); err != nil {
		return err
	}
	path := filepath.Join(f.path, f.names.Claim(fileName(f.unwritten.Name(sid)), fileName(sid))+f.format.Endings[0])
	if err := os.WriteFile(path+".meta", f.metaText(sid), 0o666); err != nil {
		return err
	}
	delete(f.unwritten, sid)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if f.lines, err = f.NewFileSink(file); err != nil {
		return errors.Join(err, file.Close())
	}
	f.sid, f.file = sid, file
	return nil
}

func (f *Folder) closeSample() error {
	file := f.file
	if file == nil {
		return nil
	}
	f.file = nil
	return errors.Join(f.lines.Close(), file.Sync(), file.Close())
}

func (f *Folder) metaText(sid string) []byte {
	var text []byte
	for _, p := range f.unwritten[sid].Metadata {
		if breaksLine([]byte(p.Name + p.Value)) {
			f.notices.Doubt(fmt.Sprintf("sample %q: a .meta file cannot hold the tabs and line breaks in %q, so they are written as spaces. Export the metadata as csv to keep them.", sid, p.Name))
		}
		text = fmt.Appendf(text, "%s\t%s\n", toOneField.Replace(p.Name), toOneField.Replace(p.Value))
	}
	return text
}

// fileName turns any text into the name of a visible file in the folder itself, which no
// command takes for an option.
func fileName(text string) string {
	const longest = 200 // of the 255 bytes allowed, leaving room for a sid and endings
	name := strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, text)
	if strings.HasPrefix(name, ".") || strings.HasPrefix(name, "-") {
		name = "_" + name[1:]
	}
	return strings.ToValidUTF8(name[:min(len(name), longest)], "")
}
