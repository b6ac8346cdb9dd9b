package rowmajor

import (
	"math/rand/v2"
	"slices"
	"testing"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/codec"
	"arrayd/internal/chunk/where"
)

// randomCells returns coordinates that are mostly those of a dense block's cells, in both forms, and a box around them.
func randomCells(random *rand.Rand) (strided, flat *chunk.Batch, box Box) {
	rank, n, start, stride := 1+random.IntN(3), 1+random.IntN(600), random.Int64N(1000), int64(1)
	strided, flat, box = &chunk.Batch{Len: n, Cols: make([]chunk.Vector, rank)}, &chunk.Batch{Len: n, Cols: make([]chunk.Vector, rank)}, make(Box, rank)
	rarely := func(most int64) int64 { return max(0, random.Int64N(8*most)-7*most+1) }
	for d := range slices.Backward(box) {
		g := codec.Grid{Low: random.Int64N(9) - 4, Extent: []int64{1, 3, 20, 70, 700}[random.IntN(5)], Stride: stride + rarely(2), Start: start + rarely(2)}
		box[d], stride = where.Range[int64]{Low: g.Low - rarely(2), High: g.Low + g.Extent - 1 + rarely(2)}, stride*g.Extent
		flat.Cols[d].Reset(array.Int64, n)
		g.Fill(flat.Cols[d].Ints, 0)
		block.SetGrid(&strided.Cols[d], g)
		switch {
		case slices.Min(flat.Cols[d].Ints) == slices.Max(flat.Cols[d].Ints) && random.IntN(2) == 0:
			strided.Cols[d].SetConst(flat.Cols[d].Value(0))
		case rarely(1) > 0:
			strided.Cols[d] = flat.Cols[d]
		}
	}
	return strided, flat, box
}

func TestStridedCellsAreWhereFlatOnesAre(t *testing.T) {
	random, inRuns := rand.New(rand.NewPCG(1, 1)), 0
	for trial := range 3000 {
		strided, flat, box := randomCells(random)
		want, ascends := make([]int64, flat.Len), true
		for i := range want {
			for d, side := range box {
				want[i] = want[i]*(side.High-side.Low+1) + flat.Cols[d].Ints[i] - side.Low
			}
			ascends = ascends && (i == 0 || want[i-1] < want[i])
		}
		var locator Locator
		var got []int64
		_ = locator.LocatePieces(box, []int{0, 1, 2}[:len(box)], strided, func(offsets Offsets, piece *chunk.Batch) error {
			if got = append(got, locator.Listed(offsets, piece.Len)...); piece != strided {
				inRuns++
			}
			return nil
		})
		if !slices.Equal(got, want) || locator.Ascends(strided) != ascends {
			t.Fatalf("trial %d: %v in %v has the offsets %v, want %v; ascending is %v", trial, strided, box, got, want, ascends)
		}
	}
	if inRuns < 1000 {
		t.Errorf("only %d pieces were runs", inRuns)
	}
}
