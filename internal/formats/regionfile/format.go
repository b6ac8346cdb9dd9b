// Package regionfile reads the rows of genomic text files as regions.
//
// Nearly every format is lines of columns, so one [Parser] reads them all, following a [Layout]
// that says what each column means. A format is a file of this package that makes layouts,
// and an entry in [allFormats]. A [Head] reads the start of a file and settles its layout;
// from then on pieces of the file can be parsed on their own, in parallel.
//
// A file's format is the one that the user names, or else that its ending names, or else
// that a line above its data marks, or else the first that its header and first rows fit.
// What is left is BED, or a table whose header says where the regions are.
//
// Every file is read through a [RecordReader], from [OpenBinary] or else [OpenLines]. The few formats that are
// not such lines, as BAM and bigWig, each have their own.
package regionfile

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// allFormats lists every format that has a name, in the order in which they are tried on a file.
var allFormats = []*Format{
	bed, narrowPeak, broadPeak, gappedPeak, bedGraph, gtf, gff3, vcf, chromSizes,
	macs, homer, saf, featureCounts, granges, intervalList, ucsc, repeatMasker,
	bedMethyl, seacr, tagAlign, fragments, bedpe, positions,
	bigWig, wiggle, bigBed, bamFormat, samFormat, chain,
}

// Format is a kind of file.
type Format struct {
	name string
	// endings are those of its files' names, in lower case. They also serve as its names.
	endings []string
	// endingStays means that the ending is part of a sample's name. It was in the first release,
	// which read such files as BED, and queries and sample sheets go by those names.
	endingStays bool
	// hasRecords means that a [RecordReader] reads it, so that layout only says why a file is not of this format.
	hasRecords bool
	// marks are what a line above the data holds in this format only, in lower case.
	marks []string
	// preamble matches the lines above the data that are this format's own, and are no comments.
	preamble func() *regexp.Regexp
	// fits tells the format by a file's header or first rows. It may be nil.
	fits func(*shape) bool
	// origin is what the format's positions count from, if its definition says.
	origin Origin
	// coordinates are the columns that have a number in every row, and so tell a header.
	coordinates []int
	layout      func(*shape) (*Layout, error)
}

// Names returns the names of the formats.
func Names() []string {
	var names []string
	for _, f := range allFormats {
		names = append(names, f.name)
	}
	return names
}

// Named returns the format with a name, in any letter case. BED takes a number of
// standard columns and of further ones: bed6, bed6+, bed6+4.
func Named(name string) (*Format, error) {
	lower := strings.ToLower(name)
	if f, ok := namedBED(lower); ok {
		return f, nil
	}
	for _, f := range allFormats {
		if strings.EqualFold(f.name, name) || slices.Contains(f.endings, lower) {
			return f, nil
		}
	}
	return nil, fmt.Errorf("unknown format %q; the formats of regions are %s, and bedN+M with N from 3 to 9, or 12",
		name, strings.Join(Names(), ", "))
}

// recognise returns the format that a file's header or first rows show, or nil.
func recognise(s *shape) *Format {
	for _, f := range allFormats {
		if f.fits != nil && f.fits(s) {
			return f
		}
	}
	return nil
}

func withEnding(ending string) *Format {
	for _, f := range allFormats {
		if slices.Contains(f.endings, ending) {
			return f
		}
	}
	return nil
}

var (
	compressionEndings = []string{"gz", "gzip", "bgz", "bgzf", "zst", "zstd"}
	// vagueEndings leave the format open, or to the ending before them, as in x.narrowPeak.txt.
	vagueEndings = []string{"bed", "txt", "tsv", "csv", "tab", "gdm", "parquet", "pq"}
)

// WithoutCompression returns a path less its compression ending, if it has one.
func WithoutCompression(path string) string {
	if stem, ending := cutEnding(path); slices.Contains(compressionEndings, ending) {
		return stem
	}
	return path
}

// SplitName returns a file's name less its format and compression endings, and the format
// that they name, or nil.
func SplitName(file string) (sample string, f *Format) {
	sample = WithoutCompression(file)
	stem, outer := cutEnding(sample)
	if slices.Contains(vagueEndings, outer) {
		sample = stem
	}
	stem, ending := cutEnding(sample)
	// A name such as genes.gtf.bed tells only what the BED file was made from.
	if f = withEnding(ending); f == nil || outer == "bed" && !f.mayBeNamedBED() || f.hasRecords && outer != ending {
		return sample, nil
	}
	if f.endingStays {
		return sample, f
	}
	if shorter, before := cutEnding(stem); slices.Contains(f.endings, before+"."+ending) {
		stem = shorter
	}
	return stem, f
}

// mayBeNamedBED reports whether .bed after the format's own ending still means the format.
func (f *Format) mayBeNamedBED() bool { return f == bed || f.origin == ZeroBased }

func cutEnding(name string) (stem, ending string) {
	ending = filepath.Ext(name)
	if len(ending) == len(name) {
		return name, ""
	}
	return strings.TrimSuffix(name, ending), strings.ToLower(strings.TrimPrefix(ending, "."))
}
