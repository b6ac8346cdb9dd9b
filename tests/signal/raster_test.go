package signal_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"arrayd/internal/testing/testdb"
)

func TestRastersAgainstNaive(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 19))
		config := testdb.RandomConfig(random)
		if seed%8 == 0 {
			config.TaskCells = 1
		}
		t.Run(fmt.Sprint(seed, ",", config), func(t *testing.T) {
			db := testdb.Open(t, config)
			regions := drawRegions(random, 1+random.IntN(200), 4)
			store(db, "A", []string{"double", "int32"}[random.IntN(2)], regions)
			for range 4 {
				chr, left, width := 1+random.IntN(4), random.IntN(120), 1+random.IntN([]int{2, 40}[random.IntN(2)])
				right := left + 1 + random.IntN(200)
				query := fmt.Sprintf("region_raster(A, '%d:%d-%d', %d, value)", chr, left+1, right, width)
				var want [][]string
				for sid := range 5 {
					for bin := 0; left+bin*width < right; bin++ {
						if cell := naiveBin(regions, sid, chr, left+bin*width, min(left+(bin+1)*width, right)); cell != nil {
							want = append(want, append([]string{fmt.Sprint(sid), fmt.Sprint(bin)}, cell...))
						}
					}
				}
				if diff := testdb.Diff(db.Must(query).Rows, want); diff != "" {
					t.Fatalf("%s\n%s", query, diff)
				}
			}
		})
	}
}

// naiveBin returns the attributes of one cell of a raster, or nil if there is none.
func naiveBin(regions []region, sid, chr, left, right int) []string {
	var count, bases, sum int
	var values []int
	for _, r := range regions {
		shared := 0
		for base := left; base < right; base++ {
			if r.left <= base && base < r.right {
				shared++
			}
		}
		isPointInside := r.left == r.right && left <= r.left && r.left < right
		if r.sid != sid || r.chr != chr || shared == 0 && !isPointInside {
			continue
		}
		count, bases = count+1, bases+shared
		if r.value >= 0 {
			values, sum = append(values, r.value), sum+shared*r.value
		}
	}
	if count == 0 {
		return nil
	}
	perBase := func(total int) string { return fmt.Sprint(float64(total) / float64(right-left)) }
	cell := []string{"NULL", "NULL", "NULL"}
	if values != nil {
		cell = []string{perBase(sum), fmt.Sprint(slices.Min(values)), fmt.Sprint(slices.Max(values))}
	}
	return append(cell, fmt.Sprint(count), perBase(bases), fmt.Sprint(left), fmt.Sprint(right))
}
