package store

import (
	"slices"
	"testing"

	"arrayd/array"
	"arrayd/internal/budget"
)

// TestBandsFillTheirBlocksInLittleMemory has a budget in which the values of the open blocks fit, and their coordinates would not.
// One band of the last day is sparse, so that its runs must become coordinates again.
func TestBandsFillTheirBlocksInLittleMemory(t *testing.T) {
	const days, lats, lons = 6, 60, 512
	withCoords := func(name string, length int64) array.Dimension {
		values := &array.Coords{Type: array.Int64}
		for i := range length {
			values.Ints = append(values.Ints, i)
		}
		return array.Dimension{Name: name, High: length - 1, Coords: values}
	}
	schema := array.Schema{Dims: []array.Dimension{{Name: "day", High: days - 1}, withCoords("lat", lats), withCoords("lon", lons)}, Attrs: line.Attrs}
	var rows []row
	for i := range int64(days * lats * lons) {
		if isSparse := i >= days*lats*lons-lons*10; i%1000 != 7 && (!isSparse || i%2 == 0) {
			rows = append(rows, intRow(i/lons/lats, i/lons%lats, i%lons, i))
		}
	}
	db := open(t, Options{Budget: budget.New(32 << 20)})
	check(t, db.Update(t.Context(), []string{"A"}, func(txn *Txn) error {
		check(t, txn.Create("A", schema, false))
		w, err := txn.Write("A", Replace)
		check(t, err)
		appender := w.NewAppender()
		for cells := range slices.Chunk(rows, 4000) {
			check(t, appender.Append(batchOf(cells)))
		}
		bands := len(appender.open)
		check(t, appender.Flush())
		if bands < 4 || len(appender.sealed) != bands || appender.buffered != 0 {
			t.Errorf("%d bands have %d blocks, and %d bytes are still held", bands, len(appender.sealed), appender.buffered)
		}
		return nil
	}))
	wantRows(t, db, "A", 0, rows)
}
