package manual_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
	"arrayd/internal/testing/testenv"
)

// statementsAndResult is a block of SQL, and the block of CSV that may follow it.
var statementsAndResult = regexp.MustCompile("(?s)```sql\n(.*?)```\n(?:\n```csv\n(.*?)\n```)?")

// TestTheDashboardIsBuilt runs the statements of the page on streams in order, and compares each result that it shows.
func TestTheDashboardIsBuilt(t *testing.T) {
	db, results := testdb.Open(t, testdb.Config{}), 0
	for _, block := range statementsAndResult.FindAllStringSubmatch(read(t, filepath.Join(testenv.Root(t), "docs/streams.md")), -1) {
		table := db.Must(block[1])
		if block[2] == "" {
			continue
		}
		lines := []string{strings.Join(table.Names, ",")}
		for _, row := range table.Rows {
			lines = append(lines, strings.ReplaceAll(strings.Join(row, ","), "NULL", ""))
		}
		if got := strings.Join(lines, "\n"); got != block[2] {
			t.Errorf("%sgives\n%s\nand the page shows\n%s", block[1], got, block[2])
		}
		results++
	}
	if results == 0 {
		t.Error("the page shows no result")
	}
}
