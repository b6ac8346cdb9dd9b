package regionfile

import (
	"io"
	"math"
	"sync"

	"arrayd/internal/formats/bbi"
)

var (
	bigWig = binaryFormat("bigWig", "bigwig", "bw")
	bigBed = binaryFormat("bigBed", "bigbed", "bb")
)

// bbiReader reads bigWig or bigBed. Taking a piece only walks the index: its blocks are read by whoever decodes it.
type bbiReader struct {
	Request
	file   *bbi.File
	blocks *bbi.Blocks
	layout *Layout
	// taken counts the blocks in all the pieces so far.
	taken       int
	decodeBlock func(b *builder, decoder *bbi.Decoder, block bbi.Block, place int) (more bool, err error)
}

// placesInBlock is more than the entries that any block can have. It makes a place of a block's number and an entry's.
const placesInBlock = 1 << 24

var bbiDecoders = sync.Pool{New: func() any { return new(bbi.Decoder) }}

func openBBI(request Request, source io.ReaderAt, size int64) (RecordReader, error) {
	r := &bbiReader{Request: request}
	var err error
	if r.file, err = bbi.Open(source, size); err == nil {
		r.blocks, err = r.file.Blocks()
	}
	if err != nil {
		return nil, r.inFile(err)
	}
	if r.file.Kind == bbi.BigBed {
		r.decodeBlock = r.decodeEntries
		if r.layout, err = bigBedLayout(r.file.Table); err != nil {
			return nil, r.inFile(err)
		}
		return r, r.check(bigBed, ZeroBased)
	}
	r.decodeBlock, r.layout = r.decodeIntervals, signalLayout()
	r.layout.Lengths = r.file.Lengths()
	return r, r.check(bigWig, ZeroBased)
}

// signalLayout is that of bedGraph.
func signalLayout() *Layout { return newLayout([]column{realColumn("value")}) }

func (r *bbiReader) Next(_ *[]byte, size int) (*Piece, error) {
	piece, first := &Piece{Layout: r.layout}, r.taken
	var blocks []bbi.Block
	// An interval may take as little as 4 bytes, and so much less than a line of text.
	for room := size/2 + 1; room > 0 && !piece.Last; {
		block, found, err := r.blocks.Next()
		if err != nil {
			return nil, r.inFile(err)
		}
		piece.Last = !found
		if found {
			blocks, room = append(blocks, block), room-r.file.DecodedSize(block)
		}
	}
	r.taken += len(blocks)
	piece.End = r.taken * placesInBlock
	piece.decode = func(b *builder) error {
		decoder := bbiDecoders.Get().(*bbi.Decoder)
		defer bbiDecoders.Put(decoder)
		for i, block := range blocks {
			if more, err := r.decodeBlock(b, decoder, block, (first+i)*placesInBlock); err != nil || !more {
				return r.inFile(err)
			}
		}
		return nil
	}
	return piece, nil
}

func (r *bbiReader) decodeIntervals(b *builder, decoder *bbi.Decoder, block bbi.Block, _ int) (bool, error) {
	chromosome, intervals, err := decoder.Intervals(r.file, block)
	if err != nil || len(intervals) == 0 {
		return err == nil, err
	}
	// A block lies on one chromosome, so one row that is not kept finds the place of all.
	first, err := b.place(chromosome.Name, 0, 0)
	if err != nil {
		return false, &bbi.Error{Offset: block.Offset, Cause: err}
	}
	place, width := first.slots[placeSlot], len(first.slots)
	slots := b.rows.nextMany(len(intervals))
	for i, interval := range intervals {
		added := row{slots[i*width:][:width], &b.rows}
		added.slots[placeSlot], added.slots[leftSlot], added.slots[rightSlot] = place, int64(interval.Start), int64(interval.End)
		if value := float64(interval.Value); !math.IsNaN(value) {
			added.setReal(&r.layout.columns[0], value)
		}
	}
	b.rows.keepMany(len(intervals))
	return true, nil
}
