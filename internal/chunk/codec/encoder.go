package codec

import (
	"iter"
	"slices"

	"arrayd/array"
	"arrayd/chunk"
)

// A column's first byte says which of these it has. A constant has none of the others.
const (
	isConstant = 1 << iota
	hasNulls
	hasZones
	isRelative
)

// Options says how to encode a column.
type Options struct {
	// Previous is the column before, if this one may be stored relative to it: it holds integers,
	// and is neither constant nor relative, nor has nulls.
	Previous []int64
	// Zones asks for the least and greatest integer of each piece, if the column has no nulls.
	Zones bool
	// Light favours speed over size.
	Light bool
}

// Encoder encodes columns. It holds only scratch memory, and its zero value is ready for use.
type Encoder struct {
	light bool

	// These hold a column's values at one stage or another.
	hiddenInts, differences, converted, codes []int64
	hiddenFloats, restored                    []float64

	// These belong to one encoding each.
	runEnds, runValues            []int64
	pieces                        pieceWriter
	pieceStarts, zones            []int64
	deltas                        [PieceCells]int64
	exceptionCells, exceptionBits []int64
	wordCodes                     map[string]int64
}

// Append appends the first n cells of v, at least one. The type and n are for the caller to keep.
func (e *Encoder) Append(dst []byte, v *chunk.Vector, n int, options Options) []byte {
	if IsConstant(v, n) {
		return AppendValue(append(dst, isConstant), v.Value(0))
	}
	e.light = options.Light
	flags := len(dst)
	dst = append(dst, 0)
	var nulls []uint8
	if len(v.Nulls) > 0 && CountNulls(v.Nulls[:n]) > 0 {
		nulls = v.Nulls[:n]
		dst[flags] |= hasNulls
		dst = e.appendNulls(dst, nulls)
	}
	switch v.Type.Kind() {
	case array.FloatKind:
		return appendFirstSuited(e, dst, floatEncodings, hideNulls(&e.hiddenFloats, v.Floats[:n], nulls))
	case array.TextKind:
		return appendFirstSuited(e, dst, textEncodings, v.Texts[:n])
	}
	values := hideNulls(&e.hiddenInts, v.Ints[:n], nulls)
	if options.Zones && nulls == nil && n > PieceCells {
		dst[flags] |= hasZones
		dst = e.appendZones(dst, values)
	}
	if options.Previous != nil {
		if differences := e.differencesFrom(options.Previous, values); differences != nil {
			dst[flags] |= isRelative
			values = differences
		}
	}
	return e.appendInts(dst, values)
}

// CanPrecede reports whether an encoded column of integers may be another's [Options.Previous].
func CanPrecede(column []byte) bool { return column[0]&(isConstant|hasNulls|isRelative) == 0 }

// IsRelative reports whether an encoded column is stored relative to the one before it.
func IsRelative(column []byte) bool { return column[0]&isRelative != 0 }

func appendFirstSuited[T any](e *Encoder, dst []byte, encodings []encoding[T], values []T) []byte {
	for _, candidate := range encodings {
		if candidate.heavy && e.light {
			continue
		}
		if written, suited := candidate.write(e, append(dst, candidate.tag), values); suited {
			return written
		}
	}
	panic("codec: the last encoding must suit any values")
}

// chooseInts returns the encoding that promises the fewest bytes, its estimate, and the exact size of the first encoding.
func (e *Encoder) chooseInts(values []int64) (best *encoding[int64], size, ceiling int) {
	best = &intEncodings[0]
	ceiling = best.estimate(e, values)
	size = ceiling
	for i := 1; i < len(intEncodings); i++ {
		candidate := &intEncodings[i]
		if candidate.heavy && e.light {
			continue
		}
		const headerBytes = 8
		if estimate := candidate.estimate(e, values) + headerBytes; estimate < size-size/8 {
			best, size = candidate, estimate
		}
	}
	return best, size, ceiling
}

func (e *Encoder) appendInts(dst []byte, values []int64) []byte {
	start := len(dst)
	best, size, ceiling := e.chooseInts(values)
	dst, _ = best.write(e, append(slices.Grow(dst, size), best.tag), values)
	if plainest := &intEncodings[0]; best != plainest && len(dst)-start > ceiling { // the sample misled
		dst, _ = plainest.write(e, append(dst[:start], plainest.tag), values)
	}
	return dst
}

func pieceOf(values []int64, piece int) []int64 {
	return values[piece*PieceCells : min((piece+1)*PieceCells, len(values))]
}

// samplePieces yields the numbers of a few pieces, spread over n cells.
func samplePieces(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		pieces := countPieces(n)
		taken := min(pieces, 3+pieces/64)
		for i := range taken {
			if !yield((2*i + 1) * pieces / (2 * taken)) {
				return
			}
		}
	}
}

// estimateBySample scales the size of a few pieces up to all the values.
func estimateBySample(values []int64, sizeOf func(piece []int64) int) int {
	size, cells := 0, 0
	for p := range samplePieces(len(values)) {
		piece := pieceOf(values, p)
		size, cells = size+sizeOf(piece), cells+len(piece)
	}
	return size * len(values) / cells
}
