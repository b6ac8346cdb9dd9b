package clients_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"arrayd/internal/testing/testenv"
)

// example is a block of the manual in a language that can be run as it stands. The block of Go is only a fragment.
var example = regexp.MustCompile("(?s)```(sh|python|r|java|js)\n(.*?)```")

func TestTheManualsExamplesRun(t *testing.T) {
	server := testenv.Serve(t, t.TempDir())
	load := server.Command(testenv.Binary(t), "load", "DS", "-")
	load.Stdin = strings.NewReader("chr1\t10\t20\ta\t0.95\t+\nchr21\t5\t9\tb\t0.5\t-\n")
	testenv.Output(t, load)

	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "clients.md"))
	testenv.Check(t, err)
	examples := example.FindAllStringSubmatch(string(page), -1)
	if len(examples) == 0 {
		t.Fatal("the page has no examples")
	}
	for _, parts := range examples {
		language, code := parts[1], strings.ReplaceAll(parts[2], "1239", server.Port)
		t.Run(language, func(t *testing.T) {
			t.Chdir(t.TempDir()) // the examples write files
			script := "Example." + language
			testenv.Check(t, os.WriteFile(script, []byte(code), 0o644))
			switch env := server.Command("sh").Env; {
			case language == "sh":
				testenv.Program(t, "psql")
				run(t, env, "not found", "sh", "-e", script)
			case strings.Contains(code, "import polars"):
				run(t, env, "ModuleNotFoundError", condaPython, script)
			case language == "python":
				run(t, env, "ModuleNotFoundError", "/usr/bin/python3", script)
			case language == "r":
				run(t, env, "there is no package called", "Rscript", script)
			case language == "java":
				run(t, env, "No suitable driver", "java", "-cp", "/usr/share/java/postgresql.jar", script)
			case language == "js":
				modules := testenv.Output(t, exec.Command(testenv.Program(t, "npm"), "root", "--global"))
				run(t, append(env, "NODE_PATH="+strings.TrimSpace(modules)), "Cannot find module", "node", script)
			}
		})
	}
}
