package bbi

import "encoding/binary"

// The structures in this file are the format's own, field for field, so encoding/binary reads and writes them.

const (
	magicBytes          = 4
	chromosomeTreeMagic = 0x78ca_8c91
	indexMagic          = 0x2468_ace0
	// latestVersion is the first whose files end in their magic number.
	latestVersion = 4
)

type header struct {
	Magic                       uint32
	Version, ZoomLevels         uint16
	ChromosomeTree, Data, Index uint64
	// Columns counts those of bigBed, of which the first StandardColumns are BED's own.
	Columns, StandardColumns uint16
	AutoSQL, TotalSummary    uint64
	// LargestBlock bounds a block once it is decompressed. It is 0 if blocks are not compressed.
	LargestBlock uint32
	Extension    uint64
}

// zoomHeader follows the header, once for each zoom level.
type zoomHeader struct {
	// Reduction is the most bases that one summary stands for.
	Reduction, _ uint32
	Data, Index  uint64
}

type totalSummary struct {
	Bases                     uint64
	Min, Max, Sum, SumSquares float64
}

type chromosomeTreeHeader struct {
	Magic, Fanout, KeyBytes, ValueBytes uint32
	Chromosomes, _                      uint64
}

// chromosomeValueBytes is the size of what follows a key: in a leaf a number and a length, and elsewhere a child's offset.
const chromosomeValueBytes = 8

// nodeHeader starts a node of either tree.
type nodeHeader struct {
	IsLeaf, _ uint8
	Items     uint16
}

// span reaches from a base of one chromosome to a base of the same or a later one.
type span struct{ FirstChromosome, Start, LastChromosome, End uint32 }

type indexHeader struct {
	Magic, Fanout    uint32
	Blocks           uint64
	Span             span
	DataEnd          uint64
	ItemsPerBlock, _ uint32
}

type indexLeaf struct {
	Span         span
	Offset, Size uint64
}

type indexBranch struct {
	Span  span
	Child uint64
}

// sectionHeader starts a block of bigWig.
type sectionHeader struct {
	Chromosome, Start, End uint32
	// Step and Width are those of the items that do not have their own.
	Step, Width uint32
	Kind, _     uint8
	Items       uint16
}

// The kinds of section, and what each item of theirs has.
const (
	bedGraphSection     = 1 // a start, an end and a value
	variableStepSection = 2 // a start and a value
	fixedStepSection    = 3 // a value
)

// zoomRecord is an item of a zoom level. For bigBed, a base's value is the number of entries that cover it.
type zoomRecord struct {
	Chromosome, Start, End, Bases uint32
	Min, Max, Sum, SumSquares     float32
}

// entryHeaderBytes is the size of an entry's chromosome, start and end. Its further columns follow, ended by a zero.
const entryHeaderBytes = 12

// dataCountBytes is the size of the count of sections or entries that stands before the first block.
const dataCountBytes = 8

var (
	headerBytes        = binary.Size(header{})
	nodeHeaderBytes    = binary.Size(nodeHeader{})
	indexLeafBytes     = binary.Size(indexLeaf{})
	indexBranchBytes   = binary.Size(indexBranch{})
	sectionHeaderBytes = binary.Size(sectionHeader{})
	zoomRecordBytes    = binary.Size(zoomRecord{})
)

// appendFixed appends numbers and the structures above as the writer stores them.
func appendFixed(dst []byte, values ...any) []byte {
	for _, value := range values {
		var err error
		if dst, err = binary.Append(dst, binary.LittleEndian, value); err != nil {
			panic(err) // the value has no fixed size
		}
	}
	return dst
}
