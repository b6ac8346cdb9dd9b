// Package loadstream is the stream that carries a load from the client to the server, as
// the data of COPY DATASET. The bytes are described in docs/format/load-stream.md.
//
// A stream is a header, frames, and an [End] that counts them, so one that is cut short
// is never taken for a whole. Each frame says which sample it belongs to: workers send
// theirs as they finish, in any order.
//
// The client cuts a sample into pieces and sorts each. The regions of one piece on one
// chromosome are a run, sent in order as one or more [Regions]. Merging a sample's runs,
// earlier pieces first among equals, gives its regions sorted with ties in file order.
package loadstream

import (
	"fmt"

	"arrayd/array"
)

// Version is the version of the stream that this package writes and reads.
const Version = 1

const magic = "ARRAYDLD"

// The limits of a stream.
const (
	// MaxFrame is the most bytes in a frame's payload.
	MaxFrame = 64 << 20
	// MaxRegions is the most regions in a frame.
	MaxRegions = 4096
	// MaxFeatures is the most features that a sample may have.
	MaxFeatures = 1000
	// MaxPairs is the most pairs of metadata in a frame.
	MaxPairs = 100_000
)

// Kind says what a frame holds.
type Kind byte

// The kinds of frame.
const (
	KindSample     Kind = 'S'
	KindRegions    Kind = 'R'
	KindFewRegions Kind = 'F'
	KindAnnotation Kind = 'A'
	KindChromosome Kind = 'C'
	KindRestyled   Kind = 'Y'
	KindEnd        Kind = 'E'
)

// The metadata that every sample has.
const (
	SampleKey = "sample"
	FileKey   = "file"
)

// BarcodeKey is the metadata that has the barcode of a sample that is one cell of its file.
const BarcodeKey = "barcode"

// The columns of the batch in a [Regions]. The sample's features follow, from Features.
const (
	Left = iota
	Right
	Strand
	Features
)

// Pair is one item of metadata.
type Pair struct{ Name, Value string }

// Sample describes one sample. Each is sent once.
type Sample struct {
	// Number counts the load's samples from 0, in the order of their sids.
	Number int
	// Source names the sample's file in messages.
	Source string
	// Features have only a name and a type.
	Features []array.Attribute
	Metadata []Pair
}

// Regions is the next part of a run, sorted by left, right and strand.
type Regions struct {
	Sample, Piece int
	Chromosome    string
	Count         int
	// Batch is as block.AppendBatch writes it, unless it is Plain. See [Regions.SetBatch].
	Batch []byte
	Plain bool
}

// Annotation is metadata for samples that the dataset has already: those that have the
// first of the Keys that any sample has.
type Annotation struct {
	// Source names the sheet and its line in messages.
	Source   string
	Keys     []Pair
	Metadata []Pair
}

// Unmatched returns the one notice that no sample has any of the keys of some rows of a sheet.
func Unmatched(rows []*Annotation) string {
	first := rows[0]
	text := first.Source + ": the row names no file or sample, and is passed over"
	if len(first.Keys) > 0 {
		text = fmt.Sprintf("%s: %s %q matches no sample", first.Source, first.Keys[0].Name, first.Keys[0].Value)
	}
	if len(rows) > 1 {
		text += fmt.Sprintf("; in all, %d rows match none and are passed over", len(rows))
	}
	return text
}

// End closes a stream with the totals of what came before.
type End struct{ Samples, Regions, Annotations int }
