package region

import (
	"strconv"
	"strings"
)

// The attributes of BED12 and the peak formats that name bases within a region.
const (
	// Peak is the summit, counted from the region's left.
	Peak = "peak"
	// ThickStart and ThickEnd are positions on the chromosome.
	ThickStart = "thickStart"
	ThickEnd   = "thickEnd"
	// BlockSizes and BlockStarts are lists of BlockCount numbers. Starts count from the region's left.
	BlockCount  = "blockCount"
	BlockSizes  = "blockSizes"
	BlockStarts = "blockStarts"
	// ChromStarts is what UCSC's tables call BlockStarts.
	ChromStarts = "chromStarts"
)

// Landmarks lists the attributes that must change when a region's ends do, to stay at the same bases.
var Landmarks = []string{Peak, ThickStart, ThickEnd, BlockCount, BlockSizes, BlockStarts, ChromStarts}

// Block is one exon, or the like, of a region. Start counts from the region's left.
type Block struct{ Start, Size int64 }

// ParseBlocks reads the lists [BlockSizes] and [BlockStarts], each of which may end in a comma.
// It fails unless they hold equally many whole numbers, none of them negative.
func ParseBlocks(sizes, starts string) (blocks []Block, ok bool) {
	return AppendBlocks(nil, sizes, starts)
}

// AppendBlocks is [ParseBlocks] for a caller that has memory for the blocks.
func AppendBlocks(blocks []Block, sizes, starts string) (_ []Block, ok bool) {
	const bits = 61 // so that a start and a size can be added to a coordinate
	for sizes != "" || starts != "" {
		var sizeText, startText string
		sizeText, sizes, _ = strings.Cut(sizes, ",")
		startText, starts, _ = strings.Cut(starts, ",")
		size, sizeErr := strconv.ParseUint(strings.TrimSpace(sizeText), 10, bits)
		start, startErr := strconv.ParseUint(strings.TrimSpace(startText), 10, bits)
		if sizeErr != nil || startErr != nil {
			return nil, false
		}
		blocks = append(blocks, Block{Start: int64(start), Size: int64(size)})
	}
	return blocks, true
}
