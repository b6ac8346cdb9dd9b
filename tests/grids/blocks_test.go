package grids_test

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"

	"arrayd/internal/testing/testdb"
)

var blockCounts = regexp.MustCompile(`blocks read=(\d+) skipped=(\d+)`)

// TestSeriesAndMapsReadFewBlocks holds the layout in bands, which no result shows.
func TestSeriesAndMapsReadFewBlocks(t *testing.T) {
	db := testdb.Open(t, testdb.Config{Threads: 2})
	db.Must("store(build(<v:float>[day coords int32(1 to 240 by 1); lat coords double(-89.5 to 90 by 1); lon coords double(0 to 359 by 1)], day + lat), G)")
	for _, query := range []string{"slice(G, lat, nearest(40), lon, nearest(7))", "slice(G, day, 100)"} {
		plan := fmt.Sprint(db.Must("explain('" + query + "', analyze:true)").Rows)
		counts := blockCounts.FindStringSubmatch(plan)
		if counts == nil {
			t.Fatal(plan)
		}
		read, _ := strconv.Atoi(counts[1])
		skipped, _ := strconv.Atoi(counts[2])
		if read == 0 || skipped < 8*read {
			t.Errorf("%s reads %d blocks and skips %d", query, read, skipped)
		}
	}
}
