package sql_test

import (
	"testing"

	"arrayd/internal/testing/testdb"
	"arrayd/internal/testing/testenv"
)

// TestManual runs the examples of docs/sql.md, one after the other.
func TestManual(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	for _, example := range testenv.Examples(t, "sql.md", "sql") {
		got := db.Must(example.Code)
		if example.Output == "" {
			continue
		}
		names, rows := example.Table()
		if fault := differ(got, testdb.Table{Names: names, Rows: rows}, true); fault != "" {
			t.Errorf("%s\n%s", example.Code, fault)
		}
	}
}
