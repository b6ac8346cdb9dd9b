package expr

import (
	"arrayd/chunk"
	"arrayd/internal/formats/afltext"
	"arrayd/internal/sqlerr"
)

// This file turns functions of single values into bodies. That costs a call for each cell,
// so the common operators have loops of their own.

// scalar is the Go types that hold values.
type scalar interface{ int64 | float64 | string }

func valuesOf[T scalar](v *chunk.Vector) []T {
	if values, ok := any(&v.Ints).(*[]T); ok {
		return *values
	}
	if values, ok := any(&v.Floats).(*[]T); ok {
		return *values
	}
	return *any(&v.Texts).(*[]T)
}

// indexMask returns the m for which cell i of v is at index i&m, whether or not v is constant.
func indexMask(v *chunk.Vector) int {
	if v.Const {
		return 0
	}
	return -1
}

func map1[A, R scalar](f func(A) R) body {
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		results, a := valuesOf[R](out), valuesOf[A](args[0])
		for i := range results {
			results[i] = f(a[i])
		}
		return nil
	}
}

func map2[A, B, R scalar](f func(A, B) R) body {
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		results, a, b := valuesOf[R](out), valuesOf[A](args[0]), valuesOf[B](args[1])
		aMask, bMask := indexMask(args[0]), indexMask(args[1])
		for i := range results {
			results[i] = f(a[i&aMask], b[i&bMask])
		}
		return nil
	}
}

// try makes a body from a function that computes cell i and may fail. It is not asked about nulls.
func try[R scalar](f func(args []*chunk.Vector, i int) (R, error)) body {
	return func(out *chunk.Vector, args []*chunk.Vector) (err error) {
		results := valuesOf[R](out)
		for i := 0; i < len(results) && err == nil; i++ {
			if !out.IsNull(i) {
				results[i], err = f(args, i)
			}
		}
		return err
	}
}

// tryOrNull is [try] for a function that may have no value for a cell, which is then null.
func tryOrNull[R scalar](f func(args []*chunk.Vector, i int) (result R, found bool, err error)) body {
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		return try(func(args []*chunk.Vector, i int) (R, error) {
			result, found, err := f(args, i)
			if !found {
				out.SetNull(i, 0)
			}
			return result, err
		})(out, args)
	}
}

// textOr returns cell i of an argument that may have been left out.
func textOr(args []*chunk.Vector, arg, i int, absent string) string {
	if arg >= len(args) {
		return absent
	}
	return args[arg].Text(i)
}

// intOr is [textOr] for an integer.
func intOr(args []*chunk.Vector, arg, i int, absent int64) int64 {
	if arg >= len(args) {
		return absent
	}
	return args[arg].Int(i)
}

// The limits on the strings that an expression makes, in bytes.
const (
	// MaxString is the longest string.
	MaxString = afltext.MaxString
	// maxBatchText is the most that an expression holds at once for one batch of cells.
	maxBatchText = 256 << 20
)

func errStringTooLong() error {
	return sqlerr.New(sqlerr.OverLimit, "the string would be longer than the limit of %d bytes", MaxString)
}

func errBatchTextTooLong() error {
	return sqlerr.New(sqlerr.OverLimit, "the strings for one batch of cells would pass the limit of %d bytes", maxBatchText)
}

// buildTexts makes a body from a function that appends the text of cell i. It is not asked about
// nulls. The strings of a batch share a few allocations.
func buildTexts(f func(dst []byte, args []*chunk.Vector, i int) ([]byte, error)) body {
	const runCells, runBytes = 512, 16 << 10
	return func(out *chunk.Vector, args []*chunk.Vector) (err error) {
		var ends [runCells]int
		var text []byte
		total := 0
		for i := 0; i < len(out.Texts); {
			first := i
			for text = text[:0]; i < len(out.Texts) && i-first < runCells && len(text) < runBytes; i++ {
				start := len(text)
				if !out.IsNull(i) {
					if text, err = f(text, args, i); err != nil {
						return err
					}
				}
				if len(text)-start > MaxString {
					return errStringTooLong()
				}
				ends[i-first] = len(text)
			}
			total += len(text)
			if total > maxBatchText {
				return errBatchTextTooLong()
			}
			cut(out.Texts[first:i], string(text), ends[:])
		}
		return nil
	}
}

func cut(pieces []string, text string, ends []int) {
	start := 0
	for i := range pieces {
		pieces[i], start = text[start:ends[i]], ends[i]
	}
}
