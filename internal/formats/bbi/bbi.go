// Package bbi reads and writes bigWig and bigBed, the "big binary indexed" files of the UCSC Genome
// Browser (Kent and others, Bioinformatics 26:2204, 2010).
//
// Both formats are the same container, in either byte order:
//
//	header            where the other parts are, with an entry for each zoom level
//	autoSql           bigBed only: the names and types of the columns
//	total summary     the covered bases, and the extremes and sums of their values
//	chromosome tree   a B+ tree from a name to a number and a length
//	data              a count, and then blocks that are each compressed with zlib, or not at all
//	index             an R tree from ranges of the genome to blocks
//	zoom levels       each has blocks of summaries, and an index of its own
//	magic number      again, from version 4 on
//
// A block of bigWig is a section of [Interval]s, and a block of bigBed a list of [Entry]s.
//
// A [File] is made for reading everything: one goroutine walks the index with [File.Blocks], and any
// number of others decode the blocks, each with a [Decoder]. No count, size or offset in a file is
// trusted. Each is held against the file's size or a limit before it costs memory or time.
package bbi

import (
	"encoding/binary"
	"fmt"
)

// Kind tells bigWig from bigBed. Its value is the number that a file starts with.
type Kind uint32

// The kinds of file.
const (
	BigWig Kind = 0x888f_fc26
	BigBed Kind = 0x8789_f2eb
)

func (k Kind) String() string {
	if k == BigBed {
		return "bigBed"
	}
	return "bigWig"
}

// KindOf returns the kind of a file that starts with the given bytes, or 0 if it is neither.
func KindOf(start []byte) Kind {
	kind, _ := kindAndOrder(start)
	return kind
}

func kindAndOrder(start []byte) (Kind, binary.ByteOrder) {
	if len(start) < magicBytes {
		return 0, nil
	}
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if kind := Kind(order.Uint32(start)); kind == BigWig || kind == BigBed {
			return kind, order
		}
	}
	return 0, nil
}

// Chromosome is one of a file's sequences.
type Chromosome struct {
	Name   string
	Length uint32
}

// Interval is an item of bigWig: some bases, counted from 0 and without End, that have one value.
type Interval struct {
	Start, End uint32
	Value      float32
}

// Entry is an item of bigBed.
type Entry struct {
	Chromosome *Chromosome
	Start, End uint32
	// Rest has the columns after the third, with tabs between them.
	Rest string
}

// The limits of a file.
const (
	maxBlockBytes   = 64 << 20
	maxAutoSQLBytes = 1 << 20
	maxChromosomes  = 1 << 22
	maxNameBytes    = 1 << 10
	// maxTreeDepth is that of a binary tree with more leaves than any file can have.
	maxTreeDepth = 64
)

// Error is a fault in a file, with its place.
type Error struct {
	// Offset is where the part that is at fault starts.
	Offset uint64
	Cause  error
}

func (e *Error) Error() string { return fmt.Sprintf("at byte %d: %v", e.Offset, e.Cause) }

func (e *Error) Unwrap() error { return e.Cause }

func errorAt(offset uint64, format string, args ...any) error {
	return &Error{Offset: offset, Cause: fmt.Errorf(format, args...)}
}

func damagedAt(offset uint64, format string, args ...any) error {
	return errorAt(offset, "the file is damaged: "+format, args...)
}
