// Package console_test drives the web console in a real Chromium. The tests themselves are the files *.test.js.
package console_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"arrayd/internal/testing/testenv"
)

func TestInChromium(t *testing.T) {
	node, chromium := testenv.Program(t, "node"), testenv.Program(t, "chromium")
	if _, err := os.Stat("node_modules"); err != nil {
		testenv.Missing(t, "this test needs Playwright: run npm ci in tests/console")
	}
	scripts, err := filepath.Glob("*.test.js")
	if err != nil || len(scripts) == 0 {
		t.Fatalf("found no tests (%v)", err)
	}
	for _, script := range scripts {
		t.Run(script, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), node, "--test", "--test-reporter=spec", script)
			cmd.Env = append(os.Environ(), "ARRAYD="+testenv.Binary(t), "CHROMIUM="+chromium)
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	}
}
