package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// asProgram makes the test binary act as arrayd, for the tests that need a process.
const asProgram = "ARRAYD_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "PG") {
			os.Unsetenv(name)
		}
	}
	os.Exit(m.Run())
}

func program(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = append(os.Environ(), asProgram+"=1")
	return cmd
}

// desk is an empty working directory, and the flags that reach a database from it.
type desk struct {
	*testing.T
	target []string
	stdin  string
}

func newDesk(t *testing.T) desk {
	t.Chdir(t.TempDir())
	return desk{T: t, target: []string{"--data", "db"}}
}

func (d desk) typing(stdin string) desk {
	d.stdin = stdin
	return d
}

func (d desk) try(args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = run(d.Context(), slices.Concat(args, d.target), strings.NewReader(d.stdin), &out, &errs)
	return status, out.String(), errs.String()
}

// do runs a command that must succeed, and returns its output.
func (d desk) do(args ...string) string {
	d.Helper()
	status, stdout, stderr := d.try(args...)
	if status != 0 {
		d.Fatalf("arrayd %q: exit status %d\n%s", args, status, stderr)
	}
	return stdout
}

func (d desk) refuses(wantStatus int, message string, args ...string) {
	d.Helper()
	if status, _, stderr := d.try(args...); status != wantStatus || !strings.Contains(stderr, message) {
		d.Errorf("arrayd %q: got exit status %d and\n%swant %d and\n%s", args, status, stderr, wantStatus, message)
	}
}

func (d desk) csv(afl string) string {
	d.Helper()
	return d.do("shell", "--csv", "-c", afl)
}

func (d desk) equal(got, want string) {
	d.Helper()
	if got != want {
		d.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func (d desk) contains(got string, wants ...string) {
	d.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			d.Errorf("got\n%s\nwhich lacks\n%s", got, want)
		}
	}
}

func (d desk) write(path, text string) {
	d.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		d.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		d.Fatal(err)
	}
}

func (d desk) read(path string) string {
	d.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		d.Fatal(err)
	}
	return string(text)
}

func (d desk) list(folder string) string {
	d.Helper()
	entries, err := os.ReadDir(folder)
	if err != nil {
		d.Fatal(err)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	d := desk{T: t}
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		d.contains(d.do(append(strings.Fields(cmd.CommandPath())[1:], "--help")...), "Examples:\n  arrayd ")
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(newRootCommand())
}

func TestBadUsageExitsWith2(t *testing.T) {
	d := newDesk(t)
	d.refuses(2, "unknown command", "sevre")
	d.refuses(2, "unknown flag: --cvs", "shell", "--cvs")
	d.refuses(2, "[data host]", "shell", "-h", "127.0.0.1")
	d.refuses(2, "accepts 1 arg", "export")
	d.refuses(2, "cannot tell a format", "export", "-o", "a.xyz", "A")
	d.refuses(2, "needs a folder", "export", "--format", "gmql", "A")
	d.refuses(2, "--dims is for a general array", "load", "--dims", "i", "A", "a.bed")
	d.refuses(2, "at least 64 MiB", "serve", "--listen", "127.0.0.1:0", "--memory", "256")
	d.refuses(2, "not read, write or admin", "user", "add", "--role", "boss", "x")
	d.equal(d.list("."), "")
}

func TestVersion(t *testing.T) {
	d := desk{T: t}
	d.contains(d.do("version"), "arrayd ", "\ndata format 3\n")
}

func TestDemo(t *testing.T) {
	d := newDesk(t)
	output := desk{T: t}.do("demo", "--samples", "2", "--keep", "db")
	d.contains(output, "-- Q1.", "-- Q6.", "   2 | 50600 |", "arrayd load --data db")
	d.equal(d.csv("aggregate(samples(DS_RD, DS_MD, cell = 'hela-s3'), count(*))"), "i,count\n0,50600\n")
}

func TestCompletion(t *testing.T) {
	d := desk{T: t}
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		d.contains(d.do("completion", shell), "# "+shell+" completion", "__complete")
	}
	d.refuses(2, `invalid argument "csh"`, "completion", "csh")
	d.contains(d.do("__complete", "lo"), "load\t")
	d.contains(d.do("__complete", "export", "--format", ""), "bedGraph\n")
}
