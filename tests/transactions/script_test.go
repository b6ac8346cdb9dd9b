package transactions_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
	"arrayd/internal/testing/testenv"
)

// TestScripts covers what PostgreSQL cannot be asked. Each script starts with an array A of the cells 0 to 9, all 100,
// and with connections whose plain BEGIN is serializable. A line without an outcome must succeed.
func TestScripts(t *testing.T) {
	text, err := os.ReadFile(filepath.Join("testdata", "arrays.txt"))
	testenv.Check(t, err)
	for script := range strings.SplitSeq(string(text), "\n\n") {
		title, _, _ := strings.Cut(strings.TrimPrefix(script, "# "), "\n")
		for _, config := range []testdb.Config{{}, {Threads: 3, BlockCells: 2, Memory: 1}, {BlockCells: 5, TaskCells: 1}} {
			if config.TaskCells > 0 && strings.HasSuffix(title, "on the server") {
				continue
			}
			t.Run(fmt.Sprint(title, ",", config), func(t *testing.T) {
				all := newClients(t, serve(t, config)+"&default_transaction_isolation=serializable", config.Threads > 0)
				all.named("a").must("store(build(<v:int64>[i=0:9], 100), A)")
				for _, l := range parseScript(script) {
					c := all.named(l.client)
					if l.want == "" {
						c.must(l.statement)
					} else {
						c.want(l.statement, l.want)
					}
				}
			})
		}
	}
}

// TestManual runs the examples of docs/transactions.md on one connection. An output is that of its block's last statement.
func TestManual(t *testing.T) {
	c := connect(t, serve(t, testdb.Config{}))
	for _, example := range testenv.Examples(t, "transactions.md", "sql") {
		got := c.must(example.Code)
		_, rows := example.Table()
		var lines []string
		for _, row := range rows {
			lines = append(lines, strings.Join(row, "|"))
		}
		if want := strings.Join(lines, "; "); example.Output != "" && got != want {
			t.Errorf("%s\n got %s\nwant %s", example.Code, got, want)
		}
	}
}
