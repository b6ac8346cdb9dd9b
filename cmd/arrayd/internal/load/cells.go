package load

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"os"
	"slices"
	"strings"
	"sync"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/formats/loadstream"
)

// The limits of a load by barcode.
const (
	maxCells         = 5_000_000
	maxCellFragments = 5_000_000
)

// fragmentFeatures are those of a file of fragments: the barcode and the number of read pairs.
var fragmentFeatures = []array.Attribute{{Name: "name", Type: array.String}, {Name: "score", Type: array.Double}}

// cellTable deals fragments out to their cells.
//
// A file of fragments is sorted by position, so every piece has a few fragments of every cell. Sent as they
// come, they would make a frame each, and the server's index of frames would outgrow its memory. So they are
// gathered here first, some ten bytes each, and moved to a temporary file whenever they take too much memory.
type cellTable struct {
	// mostBytes is how much is gathered in memory.
	mostBytes int

	mutex sync.Mutex
	// byBarcode has the cells of each file.
	byBarcode   []map[string]*cell
	cells       []*cell
	chromosomes []string
	numbers     map[string]int
	bytes       int
	spill       *os.File
	spilled     int64
}

type cell struct {
	file    int
	barcode string
	// rows are those of the sample sheet that describe the cell.
	rows      []*loadstream.Annotation
	fragments int
	// The cell's fragments are encoded in some extents of the temporary file, and then in latest.
	extents []extent
	latest  []byte
}

type extent struct{ offset, size int64 }

// fragment is a region of a cell. Its piece keeps equal regions in the order of the file, whichever worker came first.
type fragment struct {
	chromosome, piece int32
	left, right       int64
	strand            uint8
	// pairs is NaN for a null.
	pairs float64
}

func (f *fragment) appendTo(dst []byte) []byte {
	// The bits of a small whole number end in zeros, so they are short once they are reversed.
	for _, field := range [...]uint64{
		uint64(f.chromosome), uint64(f.piece), uint64(f.left), uint64(f.right-f.left)<<2 | uint64(f.strand), bits.ReverseBytes64(math.Float64bits(f.pairs)),
	} {
		dst = binary.AppendUvarint(dst, field)
	}
	return dst
}

func appendFragments(dst []fragment, encoded []byte) []fragment {
	next := func() uint64 {
		field, size := binary.Uvarint(encoded)
		encoded = encoded[size:]
		return field
	}
	for len(encoded) > 0 {
		f := fragment{chromosome: int32(next()), piece: int32(next()), left: int64(next())}
		lengthAndStrand := next()
		f.right, f.strand, f.pairs = f.left+int64(lengthAndStrand>>2), uint8(lengthAndStrand&3), math.Float64frombits(bits.ReverseBytes64(next()))
		dst = append(dst, f)
	}
	return dst
}

func newCellTable(files, mostBytes int) *cellTable {
	t := &cellTable{mostBytes: mostBytes, numbers: map[string]int{}}
	for range files {
		t.byBarcode = append(t.byBarcode, map[string]*cell{})
	}
	return t
}

// add takes some sorted regions of a piece, which have the [fragmentFeatures].
func (t *cellTable) add(file, piece int, chromosome string, batch *chunk.Batch) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	number, known := t.numbers[chromosome]
	if !known {
		number = len(t.chromosomes)
		t.chromosomes, t.numbers[chromosome] = append(t.chromosomes, chromosome), number
	}
	columns := batch.Cols
	barcodes, pairs := &columns[loadstream.Features], &columns[loadstream.Features+1]
	for i := range batch.Len {
		f := fragment{
			chromosome: int32(number), piece: int32(piece), left: columns[loadstream.Left].Int(i), right: columns[loadstream.Right].Int(i),
			strand: uint8(columns[loadstream.Strand].Int(i)), pairs: pairs.Float(i),
		}
		if pairs.IsNull(i) {
			f.pairs = math.NaN()
		}
		if barcodes.IsNull(i) {
			return fmt.Errorf("the fragment %s:%d-%d has no barcode", chromosome, f.left, f.right)
		}
		c, err := t.cellOf(file, barcodes.Text(i))
		if err != nil {
			return err
		}
		t.bytes -= cap(c.latest)
		c.latest, c.fragments = f.appendTo(c.latest), c.fragments+1
		t.bytes += cap(c.latest)
	}
	if t.bytes < t.mostBytes {
		return nil
	}
	return t.moveToDisk()
}

// cellOf returns a cell that has room for another fragment.
func (t *cellTable) cellOf(file int, barcode string) (*cell, error) {
	const longestBarcode = 255
	c := t.byBarcode[file][barcode]
	switch {
	case c != nil && c.fragments == maxCellFragments:
		return nil, fmt.Errorf("the barcode %s has more than the limit of %d fragments for a cell", barcode, maxCellFragments)
	case c != nil:
		return c, nil
	case len(t.cells) == maxCells:
		return nil, fmt.Errorf("more than the limit of %d barcodes; leave out those that are not cells", maxCells)
	case len(barcode) > longestBarcode:
		return nil, fmt.Errorf("the barcode %.60q is longer than the limit of %d bytes", barcode, longestBarcode)
	}
	c = &cell{file: file, barcode: strings.Clone(barcode)}
	t.cells, t.byBarcode[file][c.barcode] = append(t.cells, c), c
	return c, nil
}

func (t *cellTable) moveToDisk() (err error) {
	if t.spill == nil {
		if t.spill, err = formats.NewScratchFile(); err != nil {
			return err
		}
	}
	out := bufio.NewWriterSize(t.spill, 1<<20)
	for _, c := range t.cells {
		if size := int64(len(c.latest)); size > 0 {
			_, _ = out.Write(c.latest) // Flush reports the error
			c.extents, c.latest = append(c.extents, extent{t.spilled, size}), nil
			t.spilled += size
		}
	}
	t.bytes = 0
	return out.Flush()
}

// sort puts the cells in the order of their samples: file by file, and by barcode.
func (t *cellTable) sort() error {
	if len(t.cells) == 0 {
		return errors.New("there are no fragments, and so no cells to load")
	}
	slices.SortFunc(t.cells, func(a, b *cell) int { return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.barcode, b.barcode)) })
	return nil
}

// read appends a cell's fragments, sorted within each chromosome. Once all are added, workers may read at once.
func (t *cellTable) read(dst []fragment, c *cell, buffer *[]byte) ([]fragment, error) {
	for _, at := range c.extents {
		*buffer = slices.Grow((*buffer)[:0], int(at.size))[:at.size]
		if _, err := t.spill.ReadAt(*buffer, at.offset); err != nil {
			return nil, err
		}
		dst = appendFragments(dst, *buffer)
	}
	dst = appendFragments(dst, c.latest)
	slices.SortStableFunc(dst, func(a, b fragment) int {
		switch {
		case a.chromosome != b.chromosome:
			return cmp.Compare(a.chromosome, b.chromosome)
		case a.left != b.left:
			return cmp.Compare(a.left, b.left)
		}
		return cmp.Or(cmp.Compare(a.right, b.right), cmp.Compare(a.strand, b.strand), cmp.Compare(a.piece, b.piece))
	})
	return dst, nil
}

func (t *cellTable) close() {
	if t.spill != nil {
		t.spill.Close()
	}
}
