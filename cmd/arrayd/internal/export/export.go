// Package export writes a query's result as a file, or as a folder with a file per sample.
//
// The formats themselves are in internal/formats. A file here registers one, and holds its job: the query
// that gives its [formats.Sink] the right columns in the right order, the samples' names, and the files.
// Results stream, and the server does any sorting. Nothing that is read from the database is ever put into a query.
package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/outfile"
	"arrayd/cmd/arrayd/internal/printable"
	"arrayd/internal/description"
	"arrayd/internal/formats"
	"arrayd/internal/formats/regionsink"
	"arrayd/internal/notice"
)

// Format is a way to write a result. It has one of write and writeAt.
type Format struct {
	Name string
	// endings are those of its files. The first is given to new ones.
	endings []string
	write   func(ctx context.Context, j *job, out io.Writer) error
	// writeAt is write for a format that must seek.
	writeAt func(ctx context.Context, j *job, out *os.File) error
	// regionText is set for the formats that have a line for each region, which can also be written as a folder.
	regionText *regionsink.Format
	isBinary   bool
	// hasSampleColumns marks a matrix, and hasSideFiles a format that puts other files beside its own.
	hasSampleColumns, hasSideFiles bool
	// isBrief marks a format of regions that has no column for a summit, a thick part or blocks.
	isBrief bool
}

var knownFormats []*Format

func register(f *Format) { knownFormats = append(knownFormats, f) }

// Names returns the names of the formats, sorted.
func Names() []string {
	var names []string
	for _, f := range knownFormats {
		names = append(names, f.Name)
	}
	slices.Sort(names)
	return names
}

// Choose returns the format of the given name or, without one, that of path's ending.
// With neither it is CSV.
func Choose(name, path string) (*Format, error) {
	if name == "" && path == "" {
		name = "csv"
	}
	fits := func(ending string) bool { return name == "" && hasEnding(strings.TrimSuffix(path, gzipEnding), ending) }
	for _, f := range knownFormats {
		if strings.EqualFold(f.Name, name) || slices.ContainsFunc(f.endings, fits) {
			return f, nil
		}
	}
	if name == "" && namesFolder(path) {
		return nil, folderError(path)
	}
	if name == "" {
		return nil, fmt.Errorf("cannot tell a format from the name %s: give --format, one of %s", path, strings.Join(Names(), ", "))
	}
	return nil, fmt.Errorf("there is no format %q: expected one of %s", name, strings.Join(Names(), ", "))
}

// namesFolder reports whether a path is that of a folder, or is written as one.
func namesFolder(path string) bool {
	info, err := os.Stat(path)
	return strings.HasSuffix(path, "/") || err == nil && info.IsDir()
}

func folderError(path string) error {
	return fmt.Errorf("-o %s is a folder: name a file in it, or give --per-sample for a file of regions for each sample", path)
}

func hasEnding(path, ending string) bool {
	return strings.HasSuffix(strings.ToLower(path), strings.ToLower(ending))
}

// Options say what to write and where.
type Options struct {
	Format *Format
	// Path is the file or folder to make. If it is empty the result goes to Stdout.
	Path   string
	Stdout io.Writer
	// Notices takes what the user should know. If it is strict, BED and its kin also keep to their specification.
	Notices *notice.Log
	// PerSample makes Path a folder with a region file and a .meta file for each sample.
	PerSample bool
	// Header starts each file of regions with a comment that names its columns.
	Header bool
	// Metadata is the array that names the samples. By default it is the one beside the query's regions.
	Metadata string
	// Value is the attribute to write in a format that has room for only one.
	Value string
	// Sizes is a chrom.sizes file, or an array loaded from one, for bigWig and bigBed.
	Sizes string
	// Fill is what a matrix has where a sample has no value.
	Fill string
	// ColumnData is the file to make with the metadata of a matrix's columns, if any.
	ColumnData string
	// GuardFormulas keeps a spreadsheet from running text as a formula.
	GuardFormulas bool
	// ScratchFolder, if set, gets the temporary files, which the caller can then measure and must remove.
	ScratchFolder string
}

// Check reports options that do not go together.
func (o Options) Check() error {
	isIndexed := o.Format.regionText != nil && o.Format.regionText.IsIndexed()
	switch {
	case isIndexed && o.Sizes == "":
		return fmt.Errorf("%s needs the chromosomes' lengths: give --sizes, with a chrom.sizes file or an array loaded from one", o.Format.Name)
	case !isIndexed && o.Sizes != "":
		return fmt.Errorf("--sizes is for bigWig and bigBed; got %s", o.Format.Name)
	case isIndexed && o.Header:
		return fmt.Errorf("--header is for text, and %s is not", o.Format.Name)
	case o.PerSample && o.Format.regionText == nil:
		return fmt.Errorf("--per-sample needs a format of regions, such as bed; got %s", o.Format.Name)
	case o.Header && (o.Format.regionText == nil || !o.Format.regionText.IsBED):
		return fmt.Errorf("--header is for BED and its kin; got %s", o.Format.Name)
	case o.Fill != "" && o.Format != matrixFormat:
		return fmt.Errorf("--fill is for the format matrix; got %s", o.Format.Name)
	case o.ColumnData != "" && !o.Format.hasSampleColumns:
		return fmt.Errorf("--coldata describes the columns of matrix or mtx; got %s", o.Format.Name)
	case !o.isFolder() && namesFolder(o.Path):
		return folderError(o.Path)
	case namesFolder(o.ColumnData):
		return fmt.Errorf("--coldata %s is a folder: name a file in it", o.ColumnData)
	case o.ColumnData != "" && isSamePath(o.ColumnData, o.Path):
		return errors.New("--coldata and -o name the same file")
	case o.Format.hasSideFiles && (o.Path == "" || outfile.IsSpecial(o.Path)):
		return fmt.Errorf("%s is written as several files: give -o NAME%s", o.Format.Name, o.Format.endings[0])
	case o.isFolder() && o.Path == "":
		return errors.New("a file per sample needs a folder: give -o FOLDER")
	case o.Format.isBinary && o.Path == "" && printable.IsTerminal(o.Stdout):
		return fmt.Errorf("%s is not text: give -o FILE, or redirect the output", o.Format.Name)
	}
	return nil
}

func isSamePath(a, b string) bool {
	a, aErr := filepath.Abs(a)
	b, bErr := filepath.Abs(b)
	return aErr == nil && bErr == nil && a == b
}

// FileName returns a name with the format's ending, or without one if the export makes a folder.
func (o Options) FileName(stem string) string {
	if o.isFolder() || len(o.Format.endings) == 0 {
		return stem
	}
	return stem + o.Format.endings[0]
}

func (o Options) isFolder() bool {
	return o.PerSample || o.Format.regionText != nil && o.Format.regionText.IsFolder()
}

// job is one export.
type job struct {
	Options
	conn *connect.Conn
	// written is the user's query, and query is the same unless [job.relocate] changed it.
	written, query string
	// description is what the server says of the query, and schema comes from it.
	description description.Description
	// schema and columns both describe the query's result: as AFL sees it, and on the wire.
	schema  array.Schema
	columns []connect.Column
	// If [job.relocate] changed the query, repeats names the attributes that now only repeat a coordinate.
	isRelocated bool
	repeats     []string
}

// Run writes the result of a query, or the cells of an array.
func Run(ctx context.Context, conn *connect.Conn, text string, options Options) error {
	j := &job{Options: options, conn: conn}
	err := j.run(ctx, text)
	if j.isRelocated {
		hideRelocation(err)
	}
	return err
}

func (j *job) run(ctx context.Context, text string) error {
	if err := j.describe(ctx, text); err != nil {
		return err
	}
	j.written = j.query
	if j.isFolder() {
		return outfile.Folder(j.Path, func(folder string) error { return j.writeSamples(ctx, folder) })
	}
	fill := func(out io.Writer) error {
		if j.Format.writeAt != nil {
			return j.writeThroughScratch(ctx, out)
		}
		return j.Format.write(ctx, j, out)
	}
	switch {
	case j.Path != "" && j.Format.writeAt != nil && !strings.HasSuffix(j.Path, gzipEnding) && !outfile.IsSpecial(j.Path):
		return outfile.Replace(j.Path, func(file *os.File) error { return j.Format.writeAt(ctx, j, file) })
	case j.Path != "":
		return writeFile(j.Path, fill)
	case printable.IsTerminal(j.Stdout):
		return outfile.Buffered(printable.NewWriter(j.Stdout), fill)
	default:
		return outfile.Buffered(j.Stdout, fill)
	}
}

// writeFile makes a file, which is compressed if its name says so.
func writeFile(path string, fill func(io.Writer) error) error {
	if strings.HasSuffix(path, gzipEnding) {
		return outfile.Write(path, func(out io.Writer) error { return compressed(out, fill) })
	}
	return outfile.Write(path, fill)
}

// writeThroughScratch lets a format that must seek be compressed, or go to a pipe.
func (j *job) writeThroughScratch(ctx context.Context, out io.Writer) error {
	scratch, err := j.newScratchFile()
	if err != nil {
		return err
	}
	defer scratch.Close()
	if err := j.Format.writeAt(ctx, j, scratch); err != nil {
		return err
	}
	_, err = io.Copy(out, scratch)
	return err
}

func (j *job) newScratchFile() (*os.File, error) {
	if j.ScratchFolder == "" {
		return formats.NewScratchFile()
	}
	return os.CreateTemp(j.ScratchFolder, "scratch-")
}

func (j *job) describe(ctx context.Context, text string) (err error) {
	if j.query, err = connect.AsQuery(text); err != nil {
		return err
	}
	if j.columns, err = j.conn.Columns(ctx, j.query); err != nil {
		return err
	}
	if len(j.columns) == 0 {
		return errors.New("there is nothing to export: the statement returns no cells, and was not run")
	}
	j.description, err = j.conn.Describe(ctx, j.query)
	j.schema = j.description.Schema()
	return err
}

// absent is the place of an attribute or a dimension that the result lacks.
const absent = -1

// attribute returns the place of an attribute among the result's, or [absent].
func (j *job) attribute(name string) int {
	return slices.IndexFunc(j.schema.Attrs, func(a array.Attribute) bool { return a.Name == name })
}

// dimension returns the place of a dimension among the result's, or [absent].
func (j *job) dimension(name string) int {
	return slices.IndexFunc(j.schema.Dims, func(d array.Dimension) bool { return d.Name == name })
}
