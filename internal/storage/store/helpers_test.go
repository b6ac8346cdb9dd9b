package store

import (
	"fmt"
	"log/slog"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

// row is one cell: its coordinates, then its attributes.
type row []array.Value

func (r row) cell(rank int) []int64 {
	cell := make([]int64, rank)
	for d := range cell {
		cell[d] = r[d].Int
	}
	return cell
}

func intRow(values ...int64) row {
	r := make(row, len(values))
	for c, value := range values {
		r[c] = array.Value{Type: array.Int64, Int: value}
	}
	return r
}

func sortRows(rows []row, rank int) {
	slices.SortFunc(rows, func(a, b row) int { return slices.CompareFunc(a[:rank], b[:rank], array.Value.Compare) })
}

func sameRows(a, b []row) bool {
	return slices.EqualFunc(a, b, func(x, y row) bool { return slices.EqualFunc(x, y, identical) })
}

// batchOf makes a batch in which every column that can be constant is.
func batchOf(rows []row) *chunk.Batch {
	b := &chunk.Batch{Len: len(rows), Cols: make([]chunk.Vector, len(rows[0]))}
	for c := range b.Cols {
		if !slices.ContainsFunc(rows, func(r row) bool { return !identical(r[c], rows[0][c]) }) {
			b.Cols[c].SetConst(rows[0][c])
			continue
		}
		b.Cols[c].Reset(rows[0][c].Type, 0)
		for _, r := range rows {
			b.Cols[c].AppendValue(r[c])
		}
	}
	return b
}

func rowsOf(b *chunk.Batch) []row {
	rows := make([]row, b.Len)
	for i := range rows {
		rows[i] = make(row, len(b.Cols))
		for c := range b.Cols {
			if b.Cols[c].Type != 0 {
				rows[i][c] = b.Cols[c].Value(i)
			}
		}
	}
	return rows
}

// line is the schema <v:int64>[i=0:*:0:10].
var line = array.Schema{
	Dims:  []array.Dimension{{Name: "i", High: array.MaxCoordinate, Chunk: 10}},
	Attrs: []array.Attribute{{Name: "v", Type: array.Int64}},
}

// lineRows returns cells from to to-1 of a line, with values that do not compress.
func lineRows(from, to, salt int64) []row {
	var rows []row
	for i := from; i < to; i++ {
		mixed := uint64(i+salt<<32) * 0x9e3779b97f4a7c15
		rows = append(rows, intRow(i, int64((mixed^mixed>>29)*0xbf58476d1ce4e5b9)))
	}
	return rows
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	if err == nil || sqlerr.Code(err) != code {
		t.Fatalf("got %v (%s), want an error with code %s", err, sqlerr.Code(err), code)
	}
}

const testDir = "/data"

var quiet = slog.New(slog.DiscardHandler)

// open opens a database, by default in memory, until the test ends.
func open(t testing.TB, options Options) *DB {
	t.Helper()
	if options.FS == nil {
		options.FS = vfs.NewMem()
	}
	options.Logger = quiet
	db, err := Open(testDir, options)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

// writeRows writes one part to an array, which it creates if need be.
func writeRows(txn *Txn, name string, schema array.Schema, mode Mode, rows []row) error {
	if txn.lookUp(name) == nil {
		if err := txn.Create(name, schema, false); err != nil {
			return err
		}
	}
	w, err := txn.Write(name, mode)
	if err != nil || len(rows) == 0 {
		return err
	}
	return w.NewAppender().Append(batchOf(rows))
}

func put(t testing.TB, db *DB, name string, schema array.Schema, mode Mode, rows []row) error {
	return db.Update(t.Context(), []string{name}, func(txn *Txn) error { return writeRows(txn, name, schema, mode, rows) })
}

// matching makes matchers for [Txn.Delete] from a test on one cell.
func matching(doomed func(row) bool) func() func(*chunk.Batch) ([]int32, error) {
	return func() func(*chunk.Batch) ([]int32, error) {
		return func(b *chunk.Batch) (found []int32, _ error) {
			for i, r := range rowsOf(b) {
				if doomed(r) {
					found = append(found, int32(i))
				}
			}
			return found, nil
		}
	}
}

// deleteWhere deletes the cells of array A whose first coordinate passes a test.
func deleteWhere(txn *Txn, doomed func(int64) bool) error {
	_, err := txn.Delete("A", DeleteOptions{Columns: []bool{true}, NewMatcher: matching(func(r row) bool { return doomed(r[0].Int) })})
	return err
}

// scanParts reads a scan, the last part first, and returns the parts in order.
func scanParts(scan *Scan) ([][]row, error) {
	parts, read := make([][]row, scan.Parts), scan.NewReader()
	for part := range slices.Backward(parts) {
		err := read(part, func(b *chunk.Batch) error {
			parts[part] = append(parts[part], rowsOf(b)...)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// readRows returns a version's cells in row-major order.
func readRows(s *Snapshot, name string, version int64) ([]row, error) {
	table, ok := s.Table(name)
	if !ok {
		return nil, errNoArray(name)
	}
	cells, err := table.At(version)
	if err != nil {
		return nil, err
	}
	parts, err := scanParts(cells.Scan(ScanOptions{Columns: allColumns(table), RowMajor: true}))
	return slices.Concat(parts...), err
}

func wantRows(t *testing.T, db *DB, name string, version int64, want []row) {
	t.Helper()
	s := db.Snapshot()
	defer s.Release()
	got, err := readRows(s, name, version)
	check(t, err)
	if !sameRows(got, want) {
		t.Fatalf("%s@%d has %d cells that are not the %d wanted", name, version, len(got), len(want))
	}
}

// dump returns all that a database holds as text.
func dump(db *DB) (string, error) {
	s := db.Snapshot()
	defer s.Release()
	text := fmt.Append(nil, s.Records(""))
	for _, table := range s.Tables() {
		text = fmt.Appendf(text, "\n%s%s", table.Name, table.Schema)
		for _, v := range table.Versions() {
			rows, err := readRows(s, table.Name, v.Number)
			if err != nil {
				return "", err
			}
			text = fmt.Append(text, "\n@", v.Number, rows)
		}
	}
	return string(text), nil
}

func latest(t testing.TB, db *DB, name string) *Cells {
	t.Helper()
	s := db.Snapshot()
	defer s.Release()
	table, ok := s.Table(name)
	if !ok {
		t.Fatalf("there is no array %s", name)
	}
	cells, err := table.At(0)
	check(t, err)
	return cells
}

func countBlocks(cells *Cells) (blocks int) {
	for _, summary := range cells.Summary() {
		blocks += summary.Blocks
	}
	return blocks
}

func wantSound(t *testing.T, db *DB) {
	t.Helper()
	report, err := db.Check(t.Context())
	if err != nil || len(report.Damage) > 0 {
		t.Fatal(err, report.Damage)
	}
}

// wantNoGarbage tidies a database, and checks that it then has only segments in use.
func wantNoGarbage(t *testing.T, db *DB) {
	t.Helper()
	check(t, db.Tidy(t.Context()))
	used := map[uint64]bool{}
	for _, table := range db.current.Load().tables {
		for _, c := range table.chunks {
			for e := range c.all() {
				used[e.block.segment.id] = true
			}
		}
	}
	keys, err := pebbleOf(db).NewIter(nil)
	check(t, err)
	defer keys.Close()
	for ok := keys.First(); ok; ok = keys.Next() {
		key := keys.Key()
		if slices.Contains([]byte{segmentPrefix, inlinePrefix, ingestedPrefix}, key[0]) && !used[keyNumber(key, 0)] {
			t.Fatalf("key %x is of a segment that nothing uses", key)
		}
	}
	if db.Remote() != nil {
		wantTidyBucket(t, db)
	}
	if used := db.space.budget.Used(); used != 0 {
		t.Fatalf("%d bytes of the budget were not given back", used)
	}
}
