package transactions_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
	"arrayd/internal/testing/testenv"
	"arrayd/internal/testing/testpg"
)

// TestLikePostgres sends each script to both servers, and demands the same rows, tags, error codes and status after every line.
func TestLikePostgres(t *testing.T) {
	config := testpg.Start(t).Config()
	postgres := fmt.Sprintf("host=%s port=%d user=%s dbname=%s", config.Host, config.Port, config.User, config.Database)
	text, err := os.ReadFile(filepath.Join("testdata", "postgres.txt"))
	testenv.Check(t, err)
	for script := range strings.SplitSeq(string(text), "\n\n") {
		title, _, _ := strings.Cut(strings.TrimPrefix(script, "# "), "\n")
		for _, extended := range []bool{false, true} {
			t.Run(fmt.Sprint(title, ",extended=", extended), func(t *testing.T) {
				ours, theirs := newClients(t, serve(t, testdb.Config{}), extended), newClients(t, postgres, extended)
				theirs.named("a").must("DROP TABLE IF EXISTS t, u")
				for _, both := range []*clients{ours, theirs} {
					both.named("a").must("CREATE TABLE t (v bigint)")
					both.named("a").must("INSERT INTO t VALUES (1)")
				}
				for _, l := range parseScript(script) {
					answer := func(c *client) string { return fmt.Sprintf("%s, status %c", c.outcome(l.statement), c.TxStatus()) }
					if got, want := answer(ours.named(l.client)), answer(theirs.named(l.client)); got != want {
						t.Errorf("%s: %s\n got %s\nwant %s", l.client, l.statement, got, want)
					}
				}
			})
		}
	}
}
