package afl_test

import (
	"slices"
	"strconv"
	"testing"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/internal/testing/testdb"
)

// A long list is tested by the scan where it meets a column, and by the evaluator where it meets anything else.
func TestLongListParameter(t *testing.T) {
	const cells, step = 20_000, 1_000_003
	var items []array.Value
	for i := int64(0); i < 2*cells; i += 8 {
		items = append(items, array.Value{Int: i * step})
	}
	for _, config := range []testdb.Config{{Threads: 2}, {Threads: 2, TaskCells: cells / 4}} {
		db := testdb.Open(t, config)
		db.Must("store(build(<v:int64>[i=0:" + strconv.Itoa(cells-1) + "], i * " + strconv.Itoa(step) + "), A)")
		for _, operand := range []string{"v", "v + 0"} {
			statement, err := db.Prepare("op_count(filter(A, "+operand+" in ($1)))", nil)
			if err != nil || !slices.Equal(statement.Params(), []array.Type{array.ListOf(array.Int64)}) {
				t.Fatalf("preparing gave %v, %v", statement, err)
			}
			result, err := statement.Run(afl.WithClient(t.Context(), db.Client), []array.Value{array.List(array.Int64, items...)})
			if err != nil {
				t.Fatal(err)
			}
			if table, err := testdb.Read(result); err != nil || table.Rows[0][1] != strconv.Itoa(cells/8) {
				t.Errorf("with %s, %s is in the list for %v cells: %v", config, operand, table.Rows, err)
			}
		}
	}
}
