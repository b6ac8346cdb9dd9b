// Package regionsink writes regions as lines of text: BED and its kin, GTF, SAF and GMQL's folders. It also writes
// bigWig and bigBed, through package bbi.
//
// A [Format] arranges the features of some regions as a [Layout]. The layout makes the sinks: one for a
// single file, and one for a folder with a file for each sample. They take batches of regions, as package
// formats describes them, and write them in the order in which they come.
//
// A format is one file of this package, and an entry in [Formats].
package regionsink

import (
	"io"
	"os"
	"slices"

	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/formats/bbi"
	"arrayd/internal/notice"
)

// Formats lists every format.
var Formats = []*Format{BED, bed3, bed6, bed12, broadPeak, narrowPeak, gappedPeak, bedGraph, gmql, gtf, saf, bigWig, bigBed}

// Format is a kind of file.
type Format struct {
	Name string
	// Endings are those of its files. The first is given to new ones.
	Endings []string
	// IsSignal marks a format that gives each base one number, which must be the regions' only feature.
	IsSignal bool
	// IsBrief marks a format that has no column for a summit, a thick part or blocks.
	IsBrief bool
	// IsBED marks BED and its kin, which can have a header, and can be held to the BED specification.
	IsBED bool

	// arrange sets a layout's fields, or else its appendLine.
	arrange func(l *Layout) error
	// newIndexedSink is set for a format that is no stream of lines.
	newIndexedSink func(l *Layout, out bbi.Storage) (formats.Sink, error)
	// describeFolder, if set, adds to a folder the files that are not samples.
	describeFolder func(folder string, l *Layout) error
}

// IsFolder reports whether the format is always a folder.
func (f *Format) IsFolder() bool { return f.describeFolder != nil }

// IsIndexed reports whether the format is binary, with an index. It then needs [Options.Sizes] and [Layout.NewFileSink].
func (f *Format) IsIndexed() bool { return f.newIndexedSink != nil }

// Options are the user's choices.
type Options struct {
	// Header starts each file of BED or its kin with a comment that names its columns.
	Header bool
	// Notices takes what the user should know. If it is strict, BED and its kin keep to their specification.
	Notices *notice.Log
	// Sizes has the chromosomes, for a format that is indexed.
	Sizes []bbi.Chromosome
}

// Layout says how a region with certain features is written in one format.
type Layout struct {
	format   *Format
	notices  *notice.Log
	features []formats.Column
	sizes    []bbi.Chromosome

	header string
	// appendLine appends the line of region i. Several goroutines call it at once.
	appendLine func(line []byte, regions *chunk.Batch, i int) ([]byte, error)
	// fields follow chr, left and right, in a format whose lines start with those.
	fields []field
	// strictPlaces is set if lines must keep to the BED specification. It has the place on a line of each
	// of the format's own fields.
	strictPlaces map[string]int
}

// Layout arranges regions that have the given features. It fails if they lack one that the format needs.
func (f *Format) Layout(features []formats.Column, options Options) (*Layout, error) {
	l := &Layout{format: f, notices: options.Notices, features: features, sizes: options.Sizes}
	l.appendLine = l.appendFields
	if err := f.arrange(l); err != nil {
		return nil, err
	}
	if f.IsBED && options.Header {
		l.header = l.fieldNames()
	}
	if f.IsBED && l.notices != nil && l.notices.Strict {
		return l, l.makeStrict()
	}
	return l, nil
}

// NewSink returns a sink that writes the regions of all samples as one file.
func (l *Layout) NewSink(out io.Writer) formats.Sink {
	if l.strictPlaces != nil {
		out = &conformer{Layout: l, out: out}
	}
	return formats.NewLineSink(out, l.header, l.appendLines)
}

// NewFileSink is [Layout.NewSink] for any format, since an empty file lets it seek.
func (l *Layout) NewFileSink(file *os.File) (formats.Sink, error) {
	if l.format.IsIndexed() {
		return l.format.newIndexedSink(l, file)
	}
	return l.NewSink(file), nil
}

func (l *Layout) appendLines(lines []byte, regions *chunk.Batch) (_ []byte, err error) {
	for i := 0; i < regions.Len && err == nil; i++ {
		lines, err = l.appendLine(lines, regions, i)
	}
	return lines, err
}

// featureIndex returns the place of a feature among the layout's, or -1.
func (l *Layout) featureIndex(name string) int {
	return slices.IndexFunc(l.features, func(c formats.Column) bool { return c.Name == name })
}
