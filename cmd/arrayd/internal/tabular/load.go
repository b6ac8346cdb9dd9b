package tabular

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/internal/formats"
	"arrayd/internal/formats/parquetfile"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/genome/region"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

// Result is what a load has stored.
type Result struct {
	Cells  int64
	Schema array.Schema
}

// loader is one load.
type loader struct {
	Options
	conn  *connect.Conn
	name  string // quoted
	input *formats.Input
}

// Load loads a file into the array of the given name.
func Load(ctx context.Context, conn *connect.Conn, name string, options Options) (Result, error) {
	l := &loader{Options: options, conn: conn, name: lex.QuoteName(name)}
	arrays, err := conn.Names(ctx, "arrays")
	if err != nil {
		return Result{}, err
	}
	streams, err := conn.Names(ctx, "streams")
	if err != nil {
		return Result{}, err
	}
	if slices.Contains(streams, name) {
		return Result{}, sqlerr.New(sqlerr.WrongObjectKind, "%s is a stream, and load makes arrays", name).
			WithHint(`In arrayd shell or psql, send it the file with \copy ` + l.name + " from FILE csv header")
	}
	exists := slices.Contains(arrays, name)
	if exists && !l.Append && !l.Replace {
		return Result{}, sqlerr.New(sqlerr.ArrayExists, "the array %s exists", name).WithHint("Give --append or --replace.")
	}
	if !exists && l.Append && slices.Contains(arrays, region.RegionsOf(name)) {
		return Result{}, sqlerr.New(sqlerr.WrongObjectKind, "%s is a dataset, and this file would make a general array", name).
			WithHint("Give --meta before a sample sheet, or --format bed for regions.")
	}
	if i := slices.IndexFunc(arrays, func(other string) bool { return strings.EqualFold(other, name) }); !exists && l.Append && i >= 0 {
		l.Notices.Doubt(fmt.Sprintf("--append makes a new array %s, and does not add to %s: letter case counts in the name of an array", name, arrays[i]))
	}
	file, err := l.openFile()
	if err != nil {
		return Result{}, err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })() // ends a scan
	l.input = l.newInput(file)
	l.input.Zone = pgtext.ZoneNamed(conn.ParameterStatus("TimeZone"))
	s, err := l.Format.open(l.input, &l.Options)
	if err != nil {
		return Result{}, err
	}
	l.noteRepeatedHeadings(s.Headings())
	if exists && l.Append {
		return l.appendTo(ctx, s)
	}
	return l.create(ctx, s)
}

// noteRepeatedHeadings says what becomes of the first column whose heading an earlier one has.
func (l *loader) noteRepeatedHeadings(headings []string) {
	seen := map[string]bool{}
	for i, heading := range headings {
		if seen[heading] {
			l.Notices.Inform(fmt.Sprintf("%s: several columns are headed %s, so column %d is named %s", l.Path, pgtext.Excerpt(heading), i+1, formats.Names(headings)[i]))
			return
		}
		seen[heading] = heading != ""
	}
}

// openFile returns a file that can be read more than once, copying a pipe to get one.
func (l *loader) openFile() (*os.File, error) {
	pipe := l.Stdin
	if l.Path == "-" {
		l.Path = "stdin"
	} else {
		file, err := os.Open(l.Path)
		if err != nil {
			return nil, err
		}
		info, err := file.Stat()
		if err == nil && (info.Mode().IsRegular() || info.IsDir() && l.Format.holds != nil) {
			return file, nil
		}
		defer file.Close()
		if err == nil && info.IsDir() {
			return nil, fmt.Errorf("%s is a folder, and only Parquet is loaded from one: load its files one by one with --append", l.Path)
		}
		pipe = file
	}
	copied, err := formats.NewScratchFile()
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(copied, pipe); err != nil {
		copied.Close()
		return nil, fmt.Errorf("%s: %w", l.Path, err)
	}
	return copied, nil
}

func (l *loader) create(ctx context.Context, s formats.Source) (result Result, err error) {
	var declared array.Schema
	if l.Schema != "" {
		if declared, err = l.conn.ParseSchema(ctx, l.Schema); err != nil {
			return result, fmt.Errorf("--schema: %w", err)
		}
	}
	if len(declared.Dims) > 0 && len(l.Dims) > 0 {
		return result, errors.New("both --dims and --schema name the dimensions: give them once")
	}
	p, err := newPlan(ctx, s, declared, l.Dims)
	if err != nil {
		return result, err
	}
	mode := "create"
	if l.Append {
		mode = "append" // to an array that another load may make meanwhile
	} else if l.Replace {
		mode = "replace"
	}
	result.Schema = p.schema
	result.Cells, err = l.copyCells(ctx, p, fmt.Sprintf(", mode '%s', schema %s", mode, lex.QuoteString(quoted(p.schema).String())))
	return result, err
}

func (l *loader) appendTo(ctx context.Context, s formats.Source) (Result, error) {
	schema, err := l.conn.Schema(ctx, "scan("+l.name+")")
	if err != nil {
		return Result{}, err
	}
	if schema.Dataframe {
		return Result{}, fmt.Errorf("%s is a dataframe, which a file cannot be added to", l.name)
	}
	if table, ok := s.(*parquetfile.Table); ok {
		if err := table.OmitIndexesNotIn(columnNames(schema)); err != nil {
			return Result{}, err
		}
	}
	p, err := newPlan(ctx, s, schema, nil)
	if err != nil {
		return Result{}, fmt.Errorf("cannot add to %s %s: %w", l.name, Summary(withoutChunks(schema)), err)
	}
	// An export of a table has its rows' numbers, and whoever appends that to another table seldom means them.
	if len(schema.Dims) == 1 && formats.IsRowDimension(schema.Dims[0].Name) && s.Shape() == nil && p.columns[0] != rowNumber && len(l.Dims) == 0 {
		l.input.Doubt("%s: the column %s says where each row goes, so rows of %s with the same numbers are replaced: "+
			"leave that column out to add after the last row, or give --dims %[2]s to accept this", l.Path, schema.Dims[0].Name, l.name)
	}
	l.doubtMatchesByPlace(p)
	cells, err := l.copyCells(ctx, p, "")
	return Result{Cells: cells, Schema: schema}, err
}

// doubtMatchesByPlace warns of the first column that an append has matched by a name which depends on the order of the columns.
// The array does not record its first file's headings, so nothing else would show that two columns have changed places.
func (l *loader) doubtMatchesByPlace(p *plan) {
	headings, stored := p.source.Headings(), columnNames(p.schema)
	for _, column := range formats.NamedByPlace(headings) {
		if i := slices.Index(p.columns, column); i >= 0 && stored[i] != headings[column] {
			l.input.Doubt("%s: the heading %s gives no name of its own, so its column goes to %s only because of its place: "+
				"check that the columns are in the first file's order, or give them plain names", l.Path, pgtext.Excerpt(headings[column]), stored[i])
			return
		}
	}
}

func withoutChunks(schema array.Schema) array.Schema {
	schema.Dims = slices.Clone(schema.Dims)
	for i := range schema.Dims {
		schema.Dims[i].Chunk, schema.Dims[i].Overlap = 0, 0
	}
	return schema
}

// quoted returns a schema whose text can be part of a statement.
func quoted(schema array.Schema) array.Schema {
	schema.Dims, schema.Attrs = slices.Clone(schema.Dims), slices.Clone(schema.Attrs)
	for i, d := range schema.Dims {
		schema.Dims[i].Name = lex.QuoteName(d.Name)
	}
	for i, a := range schema.Attrs {
		schema.Attrs[i].Name = lex.QuoteName(a.Name)
	}
	return schema
}
