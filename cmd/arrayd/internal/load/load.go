// Package load is the client's side of loading a dataset: it finds the files and their
// metadata, parses and sorts them in parallel, and writes the load stream.
//
// Each worker holds one piece of one file, so memory and open files are bounded by the
// number of workers, however many and however large the files are. Only a load that makes a sample of
// each cell must see all its files before it sends anything: see [cellTable].
package load

import (
	"errors"
	"io"
	"slices"

	"arrayd/array"
	"arrayd/internal/formats/alignment"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/formats/regionfile"
	"arrayd/internal/notice"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Options says what to load and how.
type Options struct {
	// Paths are files and folders. With none, Sheet describes samples that are loaded already.
	Paths []string
	// Sheet is the path of a sample sheet, if there is one.
	Sheet string
	// Format is that of every file, or nil to go by each one's name and first lines.
	Format  *regionfile.Format
	Columns regionfile.Columns
	// Origin is what the files' positions count from, if the user has said.
	Origin regionfile.Origin
	// Reads chooses among those of BAM and SAM, and says which regions they give.
	Reads alignment.Selection
	// Bin, if not 0, is the width of the bins in which signal is averaged.
	Bin int64
	// ByBarcode makes a sample of each cell in files of fragments.
	ByBarcode bool
	// SkipBad is how many bad rows may be left out.
	SkipBad int
	// Rename, if not nil, changes chromosomes' names.
	Rename func(string) string
	Stdin  io.Reader
	// Notices is told what the user should know. If it refuses a doubt, nothing is stored.
	Notices *notice.Log
}

// checkApplyTo refuses an option that a file's content gives no meaning.
func (o *Options) checkApplyTo(layout *regionfile.Layout) error {
	switch features := layout.Features; {
	case o.Reads != alignment.Selection{} && !layout.HasReads:
		return errors.New("--fragments, --split, --min-mapq and the filters of flags are for BAM and SAM")
	case o.Bin > 0 && (len(features) != 1 || features[0].Type != array.Double):
		return errors.New("--bin is for signal: bigWig, wiggle and bedGraph")
	case o.ByBarcode && !slices.Equal(features, fragmentFeatures):
		return errors.New("--sample-by barcode is for fragments, whose columns are a chromosome, a start, an end, a barcode and a count")
	}
	return nil
}

// Load is a load whose files have been found.
type Load struct {
	options     Options
	files       []*file
	annotations []loadstream.Annotation
	// cellRows are the sheet's rows that describe single cells, which are known only once the files have been read.
	cellRows []*sheetRow
	// pieceBytes is how much text is sorted at a time.
	pieceBytes int
	// cellBytes is how much memory the fragments of cells may take before they go to disk.
	cellBytes int
}

// Plan finds the files and matches the sheet to them.
func Plan(options Options) (*Load, error) {
	l := &Load{options: options, pieceBytes: 8 << 20, cellBytes: 128 << 20}
	if err := l.findFiles(); err != nil {
		return nil, err
	}
	if options.Sheet == "" {
		return l, nil
	}
	rows, err := l.readSheet()
	if err != nil {
		return nil, err
	}
	if len(options.Paths) > 0 {
		l.matchSheet(rows)
		return l, nil
	}
	for _, row := range rows {
		l.annotations = append(l.annotations, row.Annotation)
	}
	return l, nil
}

// Bytes returns the size of all the files as they are stored, or -1 if it is not known.
func (l *Load) Bytes() int64 {
	var total int64
	for _, f := range l.files {
		if f.size < 0 {
			return -1
		}
		total += f.size
	}
	return total
}
