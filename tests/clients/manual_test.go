package clients_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"arrayd/internal/testing/testenv"
)

func TestTheManualsExamplesRun(t *testing.T) {
	server := testenv.Serve(t, t.TempDir())
	load := server.Command(testenv.Binary(t), "load", "DS", "-")
	load.Stdin = strings.NewReader("chr1\t10\t20\ta\t0.95\t+\nchr21\t5\t9\tb\t0.5\t-\n")
	testenv.Output(t, load)

	// The block of Go is only a fragment, and cannot be run.
	for _, example := range testenv.Examples(t, "clients.md", "sh", "python", "r", "java", "js") {
		language, code := example.Language, strings.ReplaceAll(example.Code, "1239", server.Port)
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
