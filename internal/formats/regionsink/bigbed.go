package regionsink

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"arrayd/array"
	"arrayd/internal/formats"
	"arrayd/internal/formats/bbi"
	"arrayd/internal/lazyregexp"
)

// bigBed has the lines of [BED] as its entries, and an autoSql that names their columns.
var bigBed = &Format{
	Name: "bigBed", Endings: []string{".bb", ".bigBed"}, IsBED: true,
	arrange: func(l *Layout) error {
		err := BED.arrange(l)
		// Genome browsers read these as numbers, so a null is what BED and the peak formats have for one.
		for i, f := range l.fields {
			switch {
			case f.name == "score":
				l.fields[i].missing = "0"
			case slices.Contains([]string{"pValue", "qValue", "peak"}, f.name) && f.kind.IsNumeric():
				l.fields[i].missing = "-1"
			}
		}
		return err
	},
	newIndexedSink: func(l *Layout, out bbi.Storage) (formats.Sink, error) {
		file, err := bbi.NewBedWriter(out, l.sizes, l.autoSQLTable())
		if err != nil {
			return nil, err
		}
		entries := &entryWriter{file: file}
		entries.Sink = l.NewSink(lineTaker(entries.take))
		return entries, nil
	},
}

// bedDeclarations are BED's twelve columns as UCSC declares them.
var bedDeclarations = []bbi.Column{
	{Name: "chrom", Declared: "string"}, {Name: "chromStart", Declared: "uint"}, {Name: "chromEnd", Declared: "uint"},
	{Name: "name", Declared: "string"}, {Name: "score", Declared: "uint"}, {Name: "strand", Declared: "char[1]"},
	{Name: "thickStart", Declared: "uint"}, {Name: "thickEnd", Declared: "uint"}, {Name: "reserved", Declared: "uint"},
	{Name: "blockCount", Declared: "int"}, {Name: "blockSizes", Declared: "int[blockCount]"}, {Name: "chromStarts", Declared: "int[blockCount]"},
}

// notInAutoSQLName matches each character that cannot stand in a name, and the place before a leading digit.
var notInAutoSQLName = lazyregexp.New(`\W|^(\d)`)

func (l *Layout) autoSQLTable() bbi.Table {
	const withoutBlocks = 9
	standard := firstField
	for _, f := range l.fields {
		if !f.isExtra {
			standard++
		}
	}
	if standard < len(bedDeclarations) { // BED has all three columns of the blocks, or none
		standard = min(standard, withoutBlocks)
	}
	table := bbi.Table{Columns: slices.Clone(bedDeclarations[:standard]), Standard: standard}
	for _, f := range l.fields[standard-firstField:] {
		table.Columns = append(table.Columns, bbi.Column{Name: notInAutoSQLName().ReplaceAllString(f.name, "_$1"), Declared: autoSQLType(f.kind)})
	}
	return table
}

func autoSQLType(t array.Type) string {
	switch {
	case !t.IsNumeric() || t == array.Uint64:
		return "lstring"
	case t.IsInteger():
		return "bigint"
	}
	return "double"
}

// entryWriter is a sink of lines of BED, which it makes entries of.
type entryWriter struct {
	formats.Sink
	file       *bbi.BedWriter
	chromosome string
}

// lineTaker is a writer that is given whole lines.
type lineTaker func(line []byte) error

func (take lineTaker) Write(lines []byte) (int, error) {
	for line := range bytes.Lines(lines) {
		if err := take(line[:len(line)-1]); err != nil {
			return 0, err
		}
	}
	return len(lines), nil
}

func (w *entryWriter) take(line []byte) error {
	var place [firstField][]byte
	for i := range place {
		place[i], line, _ = bytes.Cut(line, []byte{'\t'})
	}
	if string(place[chrColumn]) != w.chromosome {
		w.chromosome = string(place[chrColumn])
	}
	left, leftErr := strconv.ParseInt(string(place[leftColumn]), 10, 64)
	right, rightErr := strconv.ParseInt(string(place[rightColumn]), 10, 64)
	if cmp.Or(leftErr, rightErr) != nil {
		return errNoPlace(w.chromosome, string(place[leftColumn]), string(place[rightColumn]))
	}
	return w.file.Add(w.chromosome, left, right, line)
}

func (w *entryWriter) Close() error {
	if err := w.Sink.Close(); err != nil {
		return err
	}
	return w.file.Close()
}
