package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/budget"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/where"
	"arrayd/internal/sqlerr"
)

func TestAppendRefuses(t *testing.T) {
	schema := array.Schema{
		Dims:  []array.Dimension{{Name: "i", Low: 1, High: 9}, {Name: "j", High: 9}},
		Attrs: []array.Attribute{{Name: "v", Type: array.Int64, NotNull: true}},
	}
	null := append(intRow(2, 2), array.Value{Type: array.Int64, Null: 1})
	for _, test := range []struct {
		parts      [][]row
		code, text string
	}{
		{[][]row{{intRow(0, 0, 0), intRow(1, 0, 0)}}, sqlerr.OutOfBounds, "i = 0 is outside array A, where it runs from 1 to 9"},
		{[][]row{{intRow(1, 0, 0), intRow(1, 10, 0)}}, sqlerr.OutOfBounds, "j = 10 is outside"},
		{[][]row{{intRow(1, 0, 0), null}}, sqlerr.NullNotAllowed, "v of array A cannot be null"},
		{[][]row{{intRow(1, 2, 0), intRow(1, 2, 1)}}, sqlerr.Collision, "two cells at {i=1, j=2}"},
		{[][]row{{intRow(1, 1, 0), intRow(2, 2, 0), intRow(2, 2, 1)}}, sqlerr.Collision, "two cells at {i=2, j=2}"},
		{[][]row{{intRow(1, 2, 0)}, {intRow(1, 2, 1)}}, sqlerr.Collision, "two cells at {i=1, j=2}"},
		{[][]row{{intRow(2, 2, 0), intRow(2, 1, 1)}}, sqlerr.Collision, "out of order"},
		{[][]row{{intRow(1, 1, 0), intRow(3, 3, 0)}, {intRow(2, 2, 0)}}, sqlerr.Collision, "out of order"},
		{[][]row{{intRow(1, 1)}}, sqlerr.TypeMismatch, "has 3 columns; got 2"},
		{[][]row{{append(intRow(1, 1), array.Value{Type: array.Double})}}, sqlerr.TypeMismatch, "has type int64; got double"},
	} {
		err := open(t, Options{}).Update(t.Context(), []string{"A"}, func(txn *Txn) error {
			check(t, txn.Create("A", schema, false))
			w, err := txn.Write("A", Replace)
			check(t, err)
			a := w.NewAppender()
			for _, part := range test.parts {
				if err := cmp.Or(a.Append(batchOf(part)), a.Flush()); err != nil {
					return err
				}
			}
			return nil
		})
		wantCode(t, err, test.code)
		if !strings.Contains(err.Error(), test.text) {
			t.Errorf("got %q, want %q", err, test.text)
		}
	}
}

func TestResolveChunks(t *testing.T) {
	for _, test := range []struct{ declared, want []int64 }{
		{[]int64{0}, []int64{1000000}},
		{[]int64{0, 0}, []int64{1000, 1000}},
		{[]int64{0, 0, 0}, []int64{100, 100, 100}},
		{[]int64{50, 0}, []int64{50, 20000}},
		{[]int64{1 << 62, 1 << 62, 0}, []int64{1 << 62, 1 << 62, 1}},
	} {
		var schema array.Schema
		for _, length := range test.declared {
			schema.Dims = append(schema.Dims, array.Dimension{Chunk: length})
		}
		if got := resolveChunks(schema).Dims; !slices.EqualFunc(got, test.want, func(d array.Dimension, n int64) bool { return d.Chunk == n }) {
			t.Errorf("%v: got %v, want %v", test.declared, got, test.want)
		}
	}
}

func TestChooseGrid(t *testing.T) {
	const most, sampleCells = array.MaxCoordinate, 65536
	plane := func(high, length int64) []array.Dimension {
		return []array.Dimension{{High: high, Chunk: length}, {High: high, Chunk: length}}
	}
	for _, test := range []struct {
		name          string
		dims          []array.Dimension
		width, stride int64 // of the sample's rows, and between their cells
		want          grid
	}{
		{"wide tiles stay", plane(65535, 8192), 65536, 1, grid{8192, 8192}},
		{"narrow tiles widen past a batch", plane(65535, 1000), 65536, 1, grid{1000, 8000}},
		{"a row is not cut in two", plane(8191, 1000), 8192, 1, grid{1000, 16000}},
		{"tiny tiles grow", plane(8191, 1), 8192, 1, grid{32, 8192}},
		{"sparse tiles make slabs", plane(999_999, 1000), 100, 10_000, grid{4000, 1_024_000}},
		{"an unbounded dimension is whole", plane(most, 1024), 8192, 1, grid{1024, 1 << 62}},
		{"the widest dimension", []array.Dimension{{High: 0, Chunk: 1}, {Low: -most, High: most, Chunk: 1 << 62}}, sampleCells, 1, grid{1, 1 << 63}},
	} {
		var rows []row
		for n := range int64(sampleCells) {
			rows = append(rows, intRow(n/test.width, n%test.width*test.stride))
		}
		if got := chooseGrid(test.dims, []*chunk.Batch{batchOf(rows)}, sampleCells); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
	}
}

// The instance is part of the stored format.
func TestInstanceIsStable(t *testing.T) {
	db := open(t, Options{})
	var got []int
	for chr := range int64(6) {
		got = append(got, (&Table{instances: db.instances}).instanceOf([]int64{1, chr, 0, 0, 0, 0}))
	}
	if want := []int{1, 10, 6, 1, 4, 10}; !slices.Equal(got, want) {
		t.Errorf("got %#v, want %v", got, want)
	}
}

var regions = array.RegionSchema([]array.Attribute{{Name: "v", Type: array.Int64}})

// sampleRows returns samples from to to-1 with the same number of regions on each chromosome.
func sampleRows(from, to, chromosomes, each int64) []row {
	var rows []row
	for sid := from; sid < to; sid++ {
		for n := range chromosomes * each {
			rows = append(rows, intRow(sid, n/each, n%each*100, n%each*100+50, n%3, 0, sid*n))
		}
	}
	return rows
}

func TestManyContigs(t *testing.T) {
	db := open(t, Options{BlockCells: 64})
	rows := sampleRows(1, 40, 3*mostReaders, 2)
	check(t, put(t, db, "A", regions, Replace, rows))
	wantRows(t, db, "A", 0, rows)
	if got := latest(t, db, "A").table.grid; !slices.Equal(got, declaredGrid(regions.Dims)) {
		t.Errorf("regions have the grid %v", got)
	}
}

func TestScanSkipsAndBalances(t *testing.T) {
	db := open(t, Options{BlockCells: 1000})
	check(t, put(t, db, "A", regions, Replace, sampleRows(1, 65, 4, 25)))
	cells := latest(t, db, "A")
	chr, stats := where.Between(1, 2, 2), new(ScanStats)
	_, err := scanParts(cells.Scan(ScanOptions{Where: []*where.Condition{&chr}, Threads: 4, Stats: stats}))
	if err != nil || stats.BlocksRead.Load() != 2 || stats.BlocksSkipped.Load() != 6 {
		t.Errorf("read %d blocks and skipped %d: %v", stats.BlocksRead.Load(), stats.BlocksSkipped.Load(), err)
	}
	for _, rowMajor := range []bool{false, true} {
		parts, err := scanParts(cells.Scan(ScanOptions{RowMajor: rowMajor, Whole: 1, Threads: 2}))
		check(t, err)
		for _, part := range parts {
			if len(part) > 1300 {
				t.Errorf("a part has %d of 6,400 cells", len(part))
			}
		}
	}
}

func blocksOf(cells *Cells) []*storedBlock {
	var blocks []*storedBlock
	for _, c := range cells.table.chunks {
		for _, s := range c.latest() {
			blocks = append(blocks, s.block)
		}
	}
	return blocks
}

func TestWritesRewriteOnlyWhatTheyTouch(t *testing.T) {
	db := open(t, smallSizes(nil))
	schema := array.Schema{Dims: []array.Dimension{{Name: "i", High: 999, Chunk: 1000}}, Attrs: line.Attrs}
	check(t, put(t, db, "A", schema, Replace, lineRows(0, 320, 0)))
	wantLost := func(want int, change func(*Txn) error) {
		t.Helper()
		before := blocksOf(latest(t, db, "A"))
		check(t, db.Update(t.Context(), []string{"A"}, change))
		after := blocksOf(latest(t, db, "A"))
		if lost := slices.DeleteFunc(before, func(b *storedBlock) bool { return slices.Contains(after, b) }); len(lost) != want {
			t.Errorf("%d blocks were rewritten, want %d", len(lost), want)
		}
	}
	wantLost(0, func(txn *Txn) error { return writeRows(txn, "A", schema, Overwrite, lineRows(320, 330, 0)) })
	wantLost(2, func(txn *Txn) error {
		return writeRows(txn, "A", schema, Overwrite, []row{intRow(5, 0), intRow(300, 0)})
	})
	wantLost(1, func(txn *Txn) error {
		return deleteWhere(txn, func(i int64) bool { return i == 100 })
	})
}

func TestWritesKeepToTheBudget(t *testing.T) {
	const limit = 16 << 20
	memory := budget.New(limit)
	db := open(t, Options{Budget: memory, ManualTidy: true})
	schema := array.RegionSchema([]array.Attribute{{Name: "text", Type: array.String}})
	var rows []row
	for _, r := range sampleRows(1, 5, 100, 10) {
		rows = append(rows, append(r[:6], array.Value{Type: array.String, Text: fmt.Sprintf("%10000d", r[6].Int)}))
	}
	check(t, db.Update(t.Context(), []string{"A"}, func(txn *Txn) error {
		check(t, txn.Create("A", schema, false))
		w, err := txn.Write("A", Replace)
		check(t, err)
		a := w.NewAppender()
		for batch := range slices.Chunk(rows, 50) {
			check(t, a.Append(batchOf(batch)))
		}
		return nil
	}))
	check(t, db.Tidy(t.Context()))
	wantRows(t, db, "A", 0, rows)
	if memory.Peak() > limit/4 {
		t.Errorf("40 MB of cells took %d bytes", memory.Peak())
	}
}

func TestLongTextsMakeShortBlocks(t *testing.T) {
	db := open(t, Options{Budget: budget.New(16 << 20)})
	schema := array.Schema{Dims: line.Dims, Attrs: []array.Attribute{{Name: "text", Type: array.String}}}
	var rows []row
	for i := range int64(100) {
		rows = append(rows, append(intRow(i), array.Value{Type: array.String, Text: fmt.Sprintf("%100000d", i)}))
	}
	check(t, put(t, db, "A", schema, Replace, rows))
	check(t, db.Tidy(t.Context()))
	wantRows(t, db, "A", 0, rows)
	if blocks := countBlocks(latest(t, db, "A")); blocks < 9 {
		t.Errorf("10 MB of text is in %d blocks of at most 1 MiB", blocks)
	}
}

// A warm scan must not go to the disk at all.
func TestCacheHoldsLargeColumns(t *testing.T) {
	const blocks = 48
	db := open(t, Options{CacheBytes: 48 << 20, ManualTidy: true})
	cells := batchOf(lineRows(0, block.MaxCells, 0))
	check(t, db.Update(t.Context(), []string{"A"}, func(txn *Txn) error {
		check(t, txn.Create("A", line, false))
		w, err := txn.Write("A", Replace)
		check(t, err)
		a := w.NewAppender()
		for range blocks {
			check(t, a.Append(cells))
			for i := range cells.Cols[0].Ints {
				cells.Cols[0].Ints[i] += block.MaxCells
			}
		}
		return nil
	}))
	scan := latest(t, db, "A").Scan(ScanOptions{Columns: []bool{false, true}})
	misses := func() int64 {
		before, read := db.space.cache.missed, scan.NewReader()
		for part := range scan.Parts {
			check(t, read(part, func(*chunk.Batch) error { return nil }))
		}
		return (db.space.cache.missed - before) / (8 * block.MaxCells)
	}
	if cold, warm := misses(), misses(); cold < blocks || warm > 0 {
		t.Errorf("%d columns missed the cache %d times, then %d", blocks, cold, warm)
	}
}
