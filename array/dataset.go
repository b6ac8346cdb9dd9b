package array

import (
	"crypto/sha256"
	"encoding/binary"
)

// The arrays that label chromosomes and strands in every dataset.
const (
	Chromosomes = "CHROMOSOMES"
	Strands     = "STRANDS"
)

// A real sample has only some 2,000 regions on a chromosome, so a chunk spans many samples.
const (
	regionChunkSamples   = 32
	metadataChunkSamples = 4096
)

// RegionSchema returns the shape of a dataset's regions, DS_RD, with the given features.
// Left and right are 0-based and half-open; x numbers a sample's equal regions.
func RegionSchema(features []Attribute) Schema {
	return Schema{Attrs: features, Dims: []Dimension{
		{Name: "sid", Low: 1, High: MaxCoordinate, Chunk: regionChunkSamples},
		{Name: "chr", High: MaxCoordinate, Chunk: 1, Labels: Chromosomes},
		whole("left"),
		whole("right"),
		{Name: "strand", High: 2, Chunk: 3, Labels: Strands},
		whole("x"),
	}}
}

// MetadataSchema returns the shape of a dataset's metadata, DS_MD. A pair lies at the
// [Hash] of its name and that of its value.
func MetadataSchema() Schema {
	return Schema{
		Attrs: []Attribute{{Name: "name", Type: String}, {Name: "value", Type: String}},
		Dims: []Dimension{
			{Name: "sid", Low: 1, High: MaxCoordinate, Chunk: metadataChunkSamples},
			whole("nid_1"), whole("nid_2"), whole("vid_1"), whole("vid_2"),
		},
	}
}

// whole returns an unbounded dimension that one chunk spans.
func whole(name string) Dimension {
	return Dimension{Name: name, High: MaxCoordinate, Chunk: MaxCoordinate + 1}
}

// Hash returns the two coordinates of a metadata name or value: the first two big-endian
// 64-bit words of its SHA-256 digest, each less its top two bits.
func Hash(text string) (first, second int64) {
	sum := sha256.Sum256([]byte(text))
	return int64(binary.BigEndian.Uint64(sum[:]) & MaxCoordinate), int64(binary.BigEndian.Uint64(sum[8:]) & MaxCoordinate)
}
