package block

import (
	"math/rand/v2"
	"testing"

	"arrayd/chunk"
)

// check32 reads some cells with the shortcut allowed for some dimensions, and returns how many values came in 32 bits.
func check32(t *testing.T, r *rand.Rand, s *sample, reader *Reader, dimensions ...int) (in32 int) {
	t.Helper()
	reader.Shortcuts.Int32s = dimensions
	defer func() { reader.Shortcuts = Shortcuts{} }()
	at := r.IntN(s.cells.Len)
	to := at + 1 + r.IntN(s.cells.Len-at)
	err := reader.Read(at, to, allColumns(len(s.cells.Cols)), nil, func(b *chunk.Batch) error {
		for c := range s.info.First {
			values := Int32sOf(&b.Cols[c], b.Len)
			in32 += len(values)
			for i := range b.Len {
				if want := s.cells.Cols[c].Int(at + i); values != nil && int64(values[i]) != want || values == nil && b.Cols[c].Int(i) != want {
					t.Fatalf("cell %d of column %d is not %d, with %v in 32 bits", at+i, c, want, dimensions)
				}
			}
		}
		at += b.Len
		return nil
	})
	if err != nil || at != to {
		t.Fatalf("the read ended at %d, not %d: %v", at, to, err)
	}
	return in32
}

func TestDimensionsIn32Bits(t *testing.T) {
	const left, right = 2, 3
	for _, shape := range []shape{paper, genome} {
		s, r, in32 := encode(new(Encoder), shape.cells(), name), rand.New(rand.NewPCG(1, 2)), 0
		var reader Reader
		s.open(&reader)
		for range 5 {
			check32(t, r, s, &reader, left)
			check32(t, r, s, &reader, right)
			in32 += check32(t, r, s, &reader, left, right)
		}
		if in32 == 0 {
			t.Errorf("no region of the %s shape came in 32 bits", shape.name)
		}
	}
	forSamples(t, func(t *testing.T, r *rand.Rand, s *sample, reader *Reader) {
		check32(t, r, s, reader, r.Perm(len(s.info.First))[r.IntN(len(s.info.First)+1):]...)
	})
}
