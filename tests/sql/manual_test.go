package sql_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
	"arrayd/internal/testing/testenv"
)

// example matches a block of SQL, and the block of text with its result if one follows.
var example = regexp.MustCompile("(?s)```sql\n(.*?)```\n(?:\n```text\n(.*?)\n```)?")

// TestManual runs the examples of docs/sql.md, one after the other.
func TestManual(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "sql.md"))
	examples := example.FindAllStringSubmatch(string(manual), -1)
	if len(examples) == 0 {
		t.Fatalf("found no examples (%v)", err)
	}
	db := testdb.Open(t, testdb.Config{})
	for _, e := range examples {
		got := db.Must(e[1])
		if e[2] == "" {
			continue
		}
		var shown [][]string
		for line := range strings.SplitSeq(e[2], "\n") {
			shown = append(shown, regexp.MustCompile(` *\| *`).Split(strings.TrimSpace(line), -1))
		}
		if fault := differ(got, testdb.Table{Names: shown[0], Rows: shown[1:]}, true); fault != "" {
			t.Errorf("%s\n%s", e[1], fault)
		}
	}
}
