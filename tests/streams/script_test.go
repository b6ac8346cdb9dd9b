// Package streams_test checks streams and continuous views from outside: by scripts, against
// their expressions run once, over the wire, and across crashes.
package streams_test

import (
	"testing"

	"arrayd/internal/testdb"
)

func TestScripts(t *testing.T) { testdb.RunScripts(t, true, testdb.Configs...) }
