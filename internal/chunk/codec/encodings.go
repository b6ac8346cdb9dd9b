// Package codec turns one column of cells into bytes and back.
//
// An [Encoder] picks the encoding that suits the values. A [Column] reads any of the cells at
// about their own cost, and tests conditions on values that are still encoded. Opening one reads
// only its headers, so damage may show later: every method reports it as [ErrCorrupt], and none
// panics. Nothing here detects a changed value; checksums are the job of whoever keeps the bytes.
//
// Each encoding has a file of its own and an entry below. docs/format.md describes the bytes.
package codec

import (
	"slices"

	"arrayd/internal/sqlerr"
)

// PieceCells is the number of cells in a piece, the least that some encodings can decode
// and the unit in which zones skip.
const PieceCells = 128

// ErrCorrupt is matched by every error about bytes that no encoder wrote.
var ErrCorrupt error = sqlerr.New(sqlerr.Corrupt, "corrupt data")

// encoding is one way to store values of type T.
type encoding[T any] struct {
	// tag is the first byte of the stored form.
	tag byte
	// estimate guesses the size in bytes. Only integer encodings have it.
	estimate func(e *Encoder, values []T) int
	// write appends the values, or reports that the encoding does not suit them.
	write func(e *Encoder, dst []byte, values []T) ([]byte, bool)
	// open reads the headers of n values. It reports damage to in.
	open func(in *Input, n int) decoder[T]
	// heavy marks what [Options.Light] leaves out.
	heavy bool
}

// Integer encodings compete on their estimates. The faster to decode come first and win near ties.
var intEncodings = []encoding[int64]{
	{tag: 1, estimate: estimatePacked, write: writePacked, open: openPacked},
	{tag: 2, estimate: estimateRuns, write: writeRuns, open: openRuns},
	{tag: 3, estimate: estimatePatched, write: writePatched, open: openPatched, heavy: true},
	{tag: 4, estimate: estimateDelta, write: writeDelta, open: openDelta, heavy: true},
}

// Of the float and text encodings the first that suits is taken. The last suits anything.
var (
	floatEncodings = []encoding[float64]{
		{tag: 16, write: writeDecimal, open: openDecimal},
		{tag: 17, write: writeSingle, open: openSingle},
		{tag: 18, write: writeDouble, open: openDouble},
	}
	textEncodings = []encoding[string]{
		{tag: 32, write: writeDictionary, open: openDictionary},
		{tag: 33, write: writeZstd, open: openZstd, heavy: true},
		{tag: 34, write: writePlain, open: openPlain},
	}
)

// decoder reads encoded values. Its callers keep within the number it was opened with.
type decoder[T any] interface {
	// read fills dst with the values from the given one on.
	read(dst []T, from int) error
	// gather fills dst with the values of the cells, which ascend.
	gather(dst []T, cells []int32) error
}

// open reads a tag and the headers that follow it.
func open[T any](in *Input, encodings []encoding[T], n int) decoder[T] {
	tag := in.Byte()
	i := slices.IndexFunc(encodings, func(e encoding[T]) bool { return e.tag == tag })
	if i < 0 {
		in.Fail("unknown encoding %d", tag)
		return nil
	}
	return encodings[i].open(in, n)
}

// gatherByPiece gathers by reading from each piece the span that holds wanted cells.
func gatherByPiece[T any](d decoder[T], dst []T, cells []int32, scratch *[PieceCells]T) error {
	for len(cells) > 0 {
		first := cells[0]
		n, _ := slices.BinarySearch(cells[:min(len(cells), PieceCells)], first-first%PieceCells+PieceCells)
		if err := d.read(scratch[:cells[n-1]-first+1], int(first)); err != nil {
			return err
		}
		for i, cell := range cells[:n] {
			dst[i] = scratch[cell-first]
		}
		dst, cells = dst[n:], cells[n:]
	}
	return nil
}

// stripCells is how many values go through several kernels at a time, so that they stay in the nearest cache.
const stripCells = 8 * PieceCells

// firstStrip returns the start of dst, which is for the cells from the given one on, up to the end of a piece.
func firstStrip[T any](dst []T, from int) []T { return dst[:min(stripCells-from%PieceCells, len(dst))] }

func countPieces(cells int) int { return (cells + PieceCells - 1) / PieceCells }
