package store

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/genome/region"
)

var mapped = array.RegionSchema([]array.Attribute{
	{Name: "name", Type: array.String}, {Name: "score", Type: array.Double}, {Name: "count", Type: array.Int64}, {Name: "note", Type: array.String},
})

// mappedRun returns a reference's regions on one chromosome, with a count that depends on the sample.
func mappedRun(sid, chr, cells int64) []row {
	rows := make([]row, cells)
	for i := range cells {
		left := 1000*i + i*i%977 + chr
		rows[i] = append(intRow(sid, chr, left, left+50+i%7, i%3, 0),
			array.Value{Type: array.String, Text: []string{"a", "b", "c"}[i%3]}, array.Value{Type: array.Double, Float: float64(i%100) / 4},
			array.Value{Type: array.Int64, Int: i * sid % 5}, array.Value{Type: array.String, Null: 1})
	}
	return rows
}

// disturb makes a run differ from the reference in one of the ways that a kept block must notice.
func disturb(rng *rand.Rand, rows []row) []row {
	at := headCells + rng.IntN(len(rows)-headCells)
	switch cell := rows[at]; rng.IntN(8) {
	case 0:
		return rows[:at]
	case 1:
		return slices.Delete(rows, at, at+1)
	case 2:
		cell[region.Left].Int--
	case 3:
		cell[region.Right].Int++
	case 4:
		cell[region.Rank].Text = "other"
	case 5:
		rows[at/100*100][region.Rank+1] = array.Value{Type: array.Double, Null: 1} // in place of a zero
	case 6:
		cell[region.Rank+3] = array.Value{Type: array.String}
	case 7:
		return mappedRun(cell[sidDim].Int, cell[chrDim].Int, int64(len(rows)+at))
	}
	return rows
}

// writeRuns writes samples of two chromosomes in batches of any length, and in several parts.
func writeRuns(t *testing.T, db *DB, rng *rand.Rand, samples int64, runOf func(sid, chr int64) []row) (all []row) {
	check(t, db.Update(t.Context(), []string{"A"}, func(txn *Txn) error {
		check(t, txn.Create("A", mapped, false))
		w, err := txn.Write("A", Replace)
		check(t, err)
		appender := w.NewAppender()
		for i := range 2 * samples {
			rows := runOf(1+i/2, i%2)
			for batch := range slices.Chunk(rows, headCells+rng.IntN(4000)) {
				b := batchOf(batch)
				notes := &b.Cols[region.Rank+3]
				*notes = *notes.Flat(b.Len, new(chunk.Vector))
				check(t, appender.Append(b))
			}
			all = append(all, rows...)
			if rng.IntN(5) == 0 {
				check(t, appender.Flush())
			}
		}
		return nil
	}))
	return all
}

func TestRepeatedRegionsGetBlocksOfTheirOwn(t *testing.T) {
	const samples = 5
	db := open(t, Options{})
	rows := writeRuns(t, db, rand.New(rand.NewPCG(1, 2)), samples, func(sid, chr int64) []row { return mappedRun(sid, chr, leastRepeated) })
	check(t, db.Tidy(t.Context()))
	wantRows(t, db, "A", 0, rows)
	if blocks := countBlocks(latest(t, db, "A")); blocks != 2*samples {
		t.Errorf("%d samples of 2 chromosomes are in %d blocks", samples, blocks)
	}
}

func TestRunsThatNearlyRepeat(t *testing.T) {
	for seed, blockCells := range []int{0, 3000, 5000} {
		t.Run(fmt.Sprint(blockCells), func(t *testing.T) {
			db, rng := open(t, Options{BlockCells: blockCells}), rand.New(rand.NewPCG(uint64(seed), 2))
			rows := writeRuns(t, db, rng, 10, func(sid, chr int64) []row {
				rows := mappedRun(sid, chr, leastRepeated+1000)
				if rng.IntN(2) == 0 {
					return disturb(rng, rows)
				}
				return rows
			})
			wantRows(t, db, "A", 0, rows)
			wantSound(t, db)
			wantNoGarbage(t, db)
		})
	}
}
