package load

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"arrayd/internal/formats/loadstream"
	"arrayd/internal/formats/regionfile"
	"arrayd/internal/formats/sheet"
	"arrayd/internal/notice"
)

// accessionColumn is ENCODE's name for a file less its endings.
const accessionColumn = "file accession"

// peaksColumn is DiffBind's name for the path of a sample's file.
const peaksColumn = "peaks"

var (
	// keyColumns say which sample a row describes, the surest first.
	keyColumns = []string{loadstream.FileKey, accessionColumn, loadstream.SampleKey, peaksColumn}
	// diffBindColumns tell DiffBind's header from a title that has the word Peaks in a cell.
	diffBindColumns = []string{"sampleid", "sample id", "tissue", "factor", "condition", "treatment", "replicate", "bamreads", "peakcaller"}
)

// sheetRow is one row of a sample sheet.
type sheetRow struct {
	loadstream.Annotation
	// path is the file or Peaks column, with forward slashes.
	path string
	// barcode is the column of that name. In a load by barcode, files is those in which the row's cell may be, or nil for all.
	barcode string
	files   []*file
}

// isByBarcode reports whether nothing but a barcode says which sample the row describes.
func (r *sheetRow) isByBarcode() bool {
	return len(r.Keys) == 1 && r.Keys[0].Name == loadstream.BarcodeKey
}

// columnKey returns a column's name without what varies between spellings of it.
func columnKey(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(strings.TrimLeft(name, "#"), "_", " "))), " ")
}

func isSheetHeader(cells []string) bool {
	hasAny := func(keys ...string) bool {
		return slices.ContainsFunc(cells, func(cell string) bool { return slices.Contains(keys, columnKey(cell)) })
	}
	return len(cells) > 1 && hasAny(loadstream.FileKey, accessionColumn, loadstream.SampleKey, loadstream.BarcodeKey) || hasAny(peaksColumn) && hasAny(diffBindColumns...)
}

func (l *Load) readSheet() ([]sheetRow, error) {
	name := shown(l.options.Sheet)
	text, err := l.open(l.options.Sheet, io.Discard)
	if err != nil {
		return nil, err
	}
	defer text.Close()
	table, err := sheet.NewReader(name, text, isSheetHeader)
	if errors.Is(err, sheet.ErrNoHeader) {
		return nil, fmt.Errorf("%w; a sample sheet is text with a column named file, sample, barcode or File accession, and at least one other, or DiffBind's, with SampleID and Peaks", err)
	}
	if err != nil {
		return nil, err
	}
	var rows []sheetRow
	for {
		cells, line, err := table.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return nil, err
		}
		row := newSheetRow(table.Header, cells)
		if !slices.Equal(cells, table.Header) { // sheets joined by cat repeat it
			row.Source = fmt.Sprintf("%s:%d", name, line)
			rows = append(rows, row)
		}
	}
}

func newSheetRow(header, cells []string) sheetRow {
	var row sheetRow
	keys := make([]loadstream.Pair, len(keyColumns))
	for i, value := range cells {
		name, key := header[i], columnKey(header[i])
		if name == "" || value == "" {
			continue
		}
		rank := slices.Index(keyColumns, key)
		switch key {
		case loadstream.BarcodeKey:
			row.barcode = value
		case loadstream.FileKey:
			row.path = cleanPath(value)
			name, value = key, path.Base(row.path)
			keys[rank] = loadstream.Pair{Name: name, Value: value}
		case peaksColumn:
			row.path = cmp.Or(row.path, cleanPath(value))
			keys[rank] = loadstream.Pair{Name: loadstream.FileKey, Value: path.Base(cleanPath(value))}
		case loadstream.SampleKey:
			name = key
			fallthrough
		case accessionColumn:
			keys[rank] = loadstream.Pair{Name: loadstream.SampleKey, Value: value}
		}
		row.Metadata = append(row.Metadata, loadstream.Pair{Name: name, Value: value})
	}
	row.Keys = slices.DeleteFunc(keys, func(key loadstream.Pair) bool { return key.Name == "" })
	// Libraries have barcodes too, which unrelated ones share, so a barcode is the key only in a sheet that has no other.
	if row.barcode != "" && !slices.ContainsFunc(header, func(name string) bool { return slices.Contains(keyColumns, columnKey(name)) }) {
		row.Keys = []loadstream.Pair{{Name: loadstream.BarcodeKey, Value: row.barcode}}
		row.dropBarcode()
	}
	return row
}

// dropBarcode takes the barcode out of the row's metadata, since the cell that it finds has that already.
func (r *sheetRow) dropBarcode() {
	r.Metadata = slices.DeleteFunc(r.Metadata, func(pair loadstream.Pair) bool { return columnKey(pair.Name) == loadstream.BarcodeKey })
}

func cleanPath(written string) string { return path.Clean(strings.ReplaceAll(written, `\`, "/")) }

// matchSheet gives each row's metadata to the files that it describes.
func (l *Load) matchSheet(rows []sheetRow) {
	index := map[loadstream.Pair][]*file{}
	for _, f := range l.files {
		for _, key := range []loadstream.Pair{{Name: loadstream.FileKey, Value: f.name}, {Name: loadstream.SampleKey, Value: f.sample}} {
			index[key] = append(index[key], f)
		}
	}
	var unmatched []*loadstream.Annotation
	var undescribed []string
	for _, row := range rows {
		files := row.match(index)
		if l.options.ByBarcode && row.barcode != "" && (len(files) > 0 || row.isByBarcode()) {
			row.dropBarcode()
			// A cell has a name of its own, and the row's is that of its file.
			row.Metadata = slices.DeleteFunc(row.Metadata, func(pair loadstream.Pair) bool { return pair.Name == loadstream.SampleKey })
			row.files, l.cellRows = files, append(l.cellRows, &row)
			continue
		}
		if len(files) == 0 {
			unmatched = append(unmatched, &row.Annotation)
		}
		for _, f := range files {
			f.metadata = append(f.metadata, row.Metadata...)
			if f.format == nil {
				f.format = row.format()
			}
		}
	}
	for _, f := range l.files {
		if f.metadata == nil && l.cellRows == nil {
			undescribed = append(undescribed, fmt.Sprintf("%s has no row in %s", shown(f.path), shown(l.options.Sheet)))
		}
	}
	if len(unmatched) > 0 { // no doubt, since one sheet often serves many loads
		l.options.Notices.Inform(loadstream.Unmatched(unmatched))
	}
	notice.TellFirst(l.options.Notices.Doubt, undescribed)
}

func (r *sheetRow) match(index map[loadstream.Pair][]*file) []*file {
	for _, key := range r.Keys {
		if files := index[key]; len(files) > 1 && key.Name == loadstream.FileKey {
			return r.nearest(files)
		} else if len(files) > 0 {
			return files
		}
	}
	return nil
}

// nearest tells files of one name apart by their folders, as rep1/peaks.bed from rep2/peaks.bed.
func (r *sheetRow) nearest(files []*file) []*file {
	want := strings.Split(r.path, "/")
	var nearest []*file
	most := min(len(want), 2) // a row that names a folder is for the files in a folder of that name
	for _, f := range files {
		absolute, _ := filepath.Abs(f.path)
		have, shared := strings.Split(filepath.ToSlash(absolute), "/"), 0
		for shared < min(len(want), len(have)) && want[len(want)-1-shared] == have[len(have)-1-shared] {
			shared++
		}
		if shared > most {
			nearest, most = nil, shared
		}
		if shared == most {
			nearest = append(nearest, f)
		}
	}
	return nearest
}

// format returns the peak format that ENCODE's sheet gives a file, whose name says only .bed.
func (r *sheetRow) format() *regionfile.Format {
	for _, pair := range r.Metadata {
		name := strings.TrimPrefix(pair.Value, "bed ")
		if strings.HasSuffix(name, "Peak") && strings.HasPrefix(columnKey(pair.Name), "file format") {
			if f, err := regionfile.Named(name); err == nil {
				return f
			}
		}
	}
	return nil
}
