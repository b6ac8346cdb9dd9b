// Package sql_test tests SQL from text to rows: by scripts, whose format package tests/afl describes, against a real
// PostgreSQL, and by the examples of the manual.
package sql_test

import (
	"testing"

	"arrayd/internal/testing/testdb"
)

var inStages = testdb.Config{Threads: 2, BlockCells: 2, TaskCells: 1}

func TestScripts(t *testing.T) {
	testdb.RunScripts(t, false, testdb.Configs...)
}

func TestScriptsInStages(t *testing.T) {
	testdb.RequireStages(t, testdb.RunScripts(t, false, inStages), 10)
}
