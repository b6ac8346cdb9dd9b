package codec

import (
	"encoding/binary"
	"math"
	"sort"

	"arrayd/internal/chunk/kernel"
)

const (
	// mostExceptions bounds the values of a piece that are left out of its frame.
	mostExceptions = 8
	// pieceEntryBytes is about what a piece takes in the tables.
	pieceEntryBytes = 4
)

// frame is how one piece is packed: the values from base to top fit, and the rest are exceptions.
type frame struct {
	base       int64
	width      int
	exceptions int
	// size is about how many bytes the piece takes.
	size int
}

func (f frame) top() int64 {
	if top := f.base + (1<<f.width - 1); top >= f.base && f.width < 64 {
		return top
	}
	return math.MaxInt64
}

// chooseFrame returns a frame that fits all of a piece, or a narrower one that fits all but a few.
func chooseFrame(piece []int64) frame {
	least, greatest := kernel.MinMaxInts(piece)
	whole := frame{base: least, width: widthOf(least, greatest)}
	whole.size = kernel.PackedSize(len(piece), whole.width)
	best := narrowFrame(piece, whole, least)
	if least < 0 && greatest >= 0 { // as are the deltas of a sorted column that starts again
		if other := narrowFrame(piece, whole, 0); other.size < best.size {
			return other
		}
	}
	return best
}

// narrowFrame returns the narrowest frame from base that leaves few exceptions, if it beats whole.
func narrowFrame(piece []int64, whole frame, base int64) frame {
	outside := func(width int) int {
		return len(piece) - kernel.CountInts(piece, base, frame{base: base, width: width}.top())
	}
	widest := max(whole.width-2, 0) // one bit less would not repay the patching
	if whole.width == 0 || outside(widest) > mostExceptions {
		return whole
	}
	f := frame{base: base}
	f.width = sort.Search(widest, func(width int) bool { return outside(width) <= mostExceptions })
	f.exceptions = outside(f.width)
	f.size = kernel.PackedSize(len(piece), f.width) + f.exceptions*(2+whole.width/7)
	if f.size >= whole.size {
		return whole
	}
	return f
}

// pieceWriter collects packed pieces and their tables.
type pieceWriter struct {
	bases, widths, offsets []int64
	data                   []byte
}

func (w *pieceWriter) reset() {
	w.bases, w.widths, w.offsets, w.data = w.bases[:0], w.widths[:0], append(w.offsets[:0], 0), w.data[:0]
}

func (w *pieceWriter) add(piece []int64) {
	f := chooseFrame(piece)
	w.data = kernel.Pack(w.data, piece, f.width, f.base)
	for i, top, left := 0, f.top(), f.exceptions; left > 0; i++ {
		if piece[i] < f.base || piece[i] > top {
			w.data = binary.AppendVarint(append(w.data, byte(i)), piece[i]-f.base)
			left--
		}
	}
	w.bases, w.widths = append(w.bases, f.base), append(w.widths, int64(f.width))
	w.offsets = append(w.offsets, int64(len(w.data)))
}

func (w *pieceWriter) appendTo(dst []byte) []byte {
	return AppendSized(appendTable(appendTable(appendTable(dst, w.bases), w.widths), w.offsets), w.data)
}

func estimatePatched(_ *Encoder, values []int64) int {
	return estimateBySample(values, func(piece []int64) int { return chooseFrame(piece).size + pieceEntryBytes })
}

func writePatched(e *Encoder, dst []byte, values []int64) ([]byte, bool) {
	e.pieces.reset()
	for p := range countPieces(len(values)) {
		e.pieces.add(pieceOf(values, p))
	}
	return e.pieces.appendTo(dst), true
}

// patched gives each piece a frame of its own, and lists the values that do not fit after it.
type patched struct {
	cells                  int
	bases, widths, offsets packed
	data                   []byte
	// starts is set if the pieces hold deltas.
	starts *packed

	// held is piece number heldPiece, kept for reads of less than a piece. It is allocated apart,
	// which aligns it for the kernels.
	held      *[PieceCells]int64
	heldPiece int
	// entries is the part of the tables that was last needed.
	entries pieceEntries
}

// entryGroup is how many entries of the tables are unpacked at once, which costs little more than one.
const entryGroup = 16

// pieceEntries describes the pieces from first on.
type pieceEntries struct {
	first                 int
	bases, widths, starts [entryGroup]int64
	offsets               [entryGroup + 1]int64
}

// entry returns where a piece is in p.entries, having brought it there.
func (p *patched) entry(piece int) int {
	e := &p.entries
	if first := piece &^ (entryGroup - 1); first != e.first {
		n := min(entryGroup, countPieces(p.cells)-first)
		p.bases.unpack(e.bases[:n], first)
		p.widths.unpack(e.widths[:n], first)
		p.offsets.unpack(e.offsets[:n+1], first)
		if p.starts != nil {
			p.starts.unpack(e.starts[:n], first)
		}
		e.first = first
	}
	return piece & (entryGroup - 1)
}

func openPatched(in *Input, n int) decoder[int64] { return readPatched(in, n) }

func readPatched(in *Input, n int) *patched {
	pieces := countPieces(n)
	return &patched{
		cells: n, heldPiece: -1, entries: pieceEntries{first: -1},
		bases: readTable(in, pieces), widths: readTable(in, pieces), offsets: readTable(in, pieces+1),
		data: in.Sized(),
	}
}

func (p *patched) pieceLen(piece int) int { return min(PieceCells, p.cells-piece*PieceCells) }

// decode fills dst, which is as long as the piece.
func (p *patched) decode(dst []int64, piece int) error {
	e, i := &p.entries, p.entry(piece)
	bits, exceptions, ok := p.bytesOf(i, len(dst))
	if !ok {
		return errPieceSize(piece)
	}
	kernel.Unpack(dst, bits, int(e.widths[i]), e.bases[i])
	if !patch(dst, exceptions, e.bases[i]) {
		return errException(piece)
	}
	if p.starts != nil {
		kernel.PrefixSum(dst, e.starts[i])
	}
	return nil
}

func errPieceSize(piece int) error { return Corrupt("piece %d does not fit its bytes", piece) }

func errException(piece int) error { return Corrupt("piece %d has a bad exception", piece) }

// bytesOf returns the packed values of the piece that has an entry, which run on to the end of the column, and its exceptions.
func (p *patched) bytesOf(entry, cells int) (bits, exceptions []byte, ok bool) {
	width, start, end := p.entries.widths[entry], p.entries.offsets[entry], p.entries.offsets[entry+1]
	size := int64(kernel.PackedSize(cells, int(width)))
	if uint64(width) > 64 || start < 0 || start > end || end > int64(len(p.data)) || end-start < size {
		return nil, nil, false
	}
	return p.data[start:], p.data[start+size : end], true
}

// patch puts a piece's exceptions in their places, and reports whether they were well formed.
func patch[T int32 | int64](piece []T, exceptions []byte, base int64) bool {
	for len(exceptions) > 0 {
		value, n := binary.Varint(exceptions[1:])
		if n <= 0 || int(exceptions[0]) >= len(piece) {
			return false
		}
		piece[exceptions[0]], exceptions = T(base+value), exceptions[1+n:]
	}
	return true
}

func (p *patched) hold(piece int) error {
	if piece == p.heldPiece {
		return nil
	}
	p.heldPiece = -1
	if p.held == nil {
		p.held = new([PieceCells]int64)
	}
	if err := p.decode(p.held[:p.pieceLen(piece)], piece); err != nil {
		return err
	}
	p.heldPiece = piece
	return nil
}

func (p *patched) read(dst []int64, from int) error {
	alone := len(dst) <= PieceCells // as after zones have narrowed a filter, which other reads follow
	for piece, skip := from/PieceCells, from%PieceCells; len(dst) > 0; piece, skip = piece+1, 0 {
		n := p.pieceLen(piece)
		if skip == 0 && n <= len(dst) && !alone {
			if err := p.decode(dst[:n], piece); err != nil {
				return err
			}
		} else {
			if err := p.hold(piece); err != nil {
				return err
			}
			n = copy(dst, p.held[skip:n])
		}
		dst = dst[n:]
	}
	return nil
}

func (p *patched) gather(dst []int64, cells []int32) error {
	for i, cell := range cells {
		if piece := int(uint32(cell) / PieceCells); piece != p.heldPiece {
			if err := p.hold(piece); err != nil {
				return err
			}
		}
		dst[i] = p.held[uint32(cell)%PieceCells]
	}
	return nil
}
