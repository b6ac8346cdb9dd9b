package block

import (
	"fmt"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/codec"
	"arrayd/internal/chunk/kernel"
)

// Encoder makes blocks. Its zero value is ready for use.
type Encoder struct {
	// Light keeps to the encodings that are quickest to read, at some cost in bytes.
	Light bool

	// The rest is scratch memory.
	codec   codec.Encoder
	data    []byte
	present []int32
	values  chunk.Vector
}

// Encode makes a block of b, which has 1 to MaxCells cells in row-major order, every column, and
// rank dimensions. It returns each column's bytes, nil for one that the Info alone describes.
// The results are the caller's to keep, and share nothing with b.
func (e *Encoder) Encode(b *chunk.Batch, rank int) (Info, [][]byte) {
	return e.EncodeLike(b, rank, Precedent{})
}

// Precedent is an earlier block of an array, which has some columns in common with a new one.
type Precedent struct {
	Info    Info
	Columns [][]byte
	// Same is set for each column that is the same in both, cell for cell.
	Same []bool
}

// has reports whether the precedent's description and bytes of a column are the column's own,
// and do not follow from the box of its block.
func (p *Precedent) has(column int) bool {
	return p.Same != nil && p.Same[column] && p.Info.Columns[column].form != dense
}

// EncodeLike is [Encoder.Encode] that spares the work for the columns that an earlier block has too.
// The two blocks share the bytes of those.
func (e *Encoder) EncodeLike(b *chunk.Batch, rank int, earlier Precedent) (Info, [][]byte) {
	if b.Len < 1 || b.Len > MaxCells {
		panic(fmt.Sprintf("block: cannot encode %d cells", b.Len))
	}
	info, columns := e.describe(b, rank, &earlier), make([][]byte, len(b.Cols))
	e.data = e.data[:0]
	var previous []int64
	afterShared := false
	for c := range info.Columns {
		column, v := &info.Columns[c], &b.Cols[c]
		options := codec.Options{Previous: previous, Zones: c < rank, Light: e.Light}
		shared := column.form == stored && earlier.has(c) && (afterShared || !codec.IsRelative(earlier.Columns[c]))
		previous, afterShared = nil, shared
		var encoded []byte
		switch start := len(e.data); {
		case column.form != stored:
			continue
		case shared:
			encoded, columns[c] = earlier.Columns[c], earlier.Columns[c]
		default:
			e.data = e.codec.Append(e.data, v, b.Len, options)
			encoded = e.data[start:]
		}
		column.Size = len(encoded)
		if v.Type.Kind() == array.IntKind && codec.CanPrecede(encoded) {
			previous = v.Ints[:b.Len]
		}
	}
	data := append([]byte(nil), e.data...)
	for c := range columns {
		if size := info.Columns[c].Size; size > 0 && columns[c] == nil {
			columns[c], data = data[:size:size], data[size:]
		}
	}
	return info, columns
}

// describe returns b's Info, all but the sizes.
func (e *Encoder) describe(b *chunk.Batch, rank int, earlier *Precedent) Info {
	corners := make([]int64, 2*rank)
	info := Info{Cells: b.Len, First: corners[:rank:rank], Last: corners[rank:], Columns: make([]ColumnInfo, len(b.Cols))}
	for c := range b.Cols {
		switch {
		case b.Cols[c].Type == 0:
			panic(fmt.Sprintf("block: column %d is absent", c))
		case earlier.has(c):
			info.Columns[c] = earlier.Info.Columns[c]
			info.Columns[c].Size = 0
		default:
			info.Columns[c] = e.summarize(&b.Cols[c], b.Len, c >= rank && b.Len >= LeastSummedCells)
		}
	}
	for d := range rank {
		info.First[d], info.Last[d] = b.Cols[d].Int(0), b.Cols[d].Int(b.Len-1)
	}
	if info.fillsBox() {
		for d := range rank {
			if info.Columns[d].form == stored && e.matchesGrid(b.Cols[d].Ints[:b.Len], info.grid(d)) {
				info.Columns[d].form = dense
			}
		}
	}
	return info
}

// matchesGrid holds for cells in row-major order that fill their box. It is checked all the
// same, so that cells given out of order are never stored under other coordinates.
func (e *Encoder) matchesGrid(coordinates []int64, g codec.Grid) bool {
	const strip = 1024
	e.values.Reset(array.Int64, strip)
	for from := 0; from < len(coordinates); from += strip {
		expected := e.values.Ints[:min(strip, len(coordinates)-from)]
		g.Fill(expected, from)
		if kernel.Mismatch(expected, coordinates[from:]) < len(expected) {
			return false
		}
	}
	return true
}
