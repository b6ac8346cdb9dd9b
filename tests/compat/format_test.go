package compat_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"arrayd/internal/testing/testenv"
	"arrayd/storage"
)

// A fixture is a folder format-*, which a release wrote once and which never changes. Its answers.csv is what that release gave for
// its read.afl, which reads all the data, writes more, and reads again. The database is in the folder db, or in these archives,
// which all hold the same arrays, views and accounts. Each archive has a folder db, and may have a folder bucket.
const (
	// directoryZip is a data directory whose server was killed.
	directoryZip = "directory.zip"
	backupZip    = "backup.zip"
	// bucketZip has packs and a checkpoint.
	bucketZip = "bucket.zip"
	// logZip has a log that was trimmed and taken over, and whose last commits are in no checkpoint.
	logZip = "log.zip"
)

// longLease keeps a primary on a busy machine from stepping down.
const longLease = "--lease=10m"

// openings lists the ways to get a server from what a fixture holds. Each is given a copy.
var openings = []struct {
	name, saved string
	serve       func(t *testing.T, copied string) *testenv.Server
}{
	{"directory", "db", func(t *testing.T, dir string) *testenv.Server { return testenv.Serve(t, dir) }},
	{"directory", directoryZip, serveDirectory},
	{"backup", backupZip, serveDirectory},
	{"bucket", bucketZip, func(t *testing.T, root string) *testenv.Server {
		return testenv.Serve(t, dataIn(root), bucketIn(root))
	}},
	{"bucket alone", bucketZip, func(t *testing.T, root string) *testenv.Server {
		return testenv.Serve(t, rebuild(t, root))
	}},
	{"bucket that gains a log", bucketZip, func(t *testing.T, root string) *testenv.Server {
		return testenv.Serve(t, dataIn(root), bucketIn(root), "--durable=bucket", longLease)
	}},
	{"log", logZip, func(t *testing.T, root string) *testenv.Server {
		return testenv.Serve(t, dataIn(root), bucketIn(root), longLease)
	}},
	{"log alone", logZip, func(t *testing.T, root string) *testenv.Server {
		return testenv.Serve(t, rebuild(t, root), longLease)
	}},
}

func dataIn(root string) string { return filepath.Join(root, "db") }

// bucketIn returns the flag that names the bucket under root.
func bucketIn(root string) string { return "--bucket=file://" + filepath.Join(root, "bucket") }

func serveDirectory(t *testing.T, root string) *testenv.Server { return testenv.Serve(t, dataIn(root)) }

// rebuild makes a new data directory from nothing but the bucket under root.
func rebuild(t *testing.T, root string) (dir string) {
	dir = t.TempDir()
	testenv.Output(t, exec.Command(testenv.Binary(t), "rebuild", "--data", dir, bucketIn(root)))
	return dir
}

func TestEveryFormatOpensWhole(t *testing.T) {
	for version := 1; version <= storage.FormatVersion; version++ {
		if len(glob(t, fmt.Sprintf("format-%d/answers.csv", version))) == 0 {
			t.Errorf("format %d has no fixture: see TestSaveFixture", version)
		}
	}
	for _, opening := range openings {
		for _, saved := range glob(t, "format-*/"+opening.saved) {
			fixture := filepath.Dir(saved)
			t.Run(fixture+"/"+opening.name, func(t *testing.T) {
				t.Parallel()
				checkWhole(t, fixture, opening.serve(t, copyOf(t, saved)))
			})
		}
	}
}

func TestRemovedSamplesKeepTheirNumbers(t *testing.T) {
	for _, saved := range glob(t, "format-*/"+directoryZip) {
		server := serveDirectory(t, copyOf(t, saved)) // whose dataset has lost the third of three samples
		load := asAdmin(server.Command(testenv.Binary(t), "load", "--append", "--format=bed", "DS", "-"))
		load.Stdin = strings.NewReader("chr1\t1\t2\n")
		testenv.Output(t, load)
		wantLines(t, lines(query(t, server, "aggregate(DS_RD, count(*), sid)")), []string{"sid,count", "1,3000", "2,3000", "4,1"})
	}
}

// checkWhole compares all that a server has with what the release that stored it read back.
func checkWhole(t *testing.T, fixture string, server *testenv.Server) {
	arrayd := testenv.Binary(t)
	for refusal, cmd := range map[string]*exec.Cmd{
		"password authentication failed": as("keeper", "a guess", server.Command(arrayd, "shell", "-c", "list()")),
		"may only read":                  as("visitor", "only looks", server.Command(arrayd, "shell", "-c", "remove(TYPES)")),
	} {
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), refusal) {
			t.Errorf("%s: got %v and %s, want %q", cmd, err, out, refusal)
		}
	}

	testenv.Output(t, asAdmin(server.Command(arrayd, "check")))
	answers, err := os.ReadFile(filepath.Join(fixture, "answers.csv"))
	must(t, err)
	wantLines(t, lines(readAnswers(t, fixture, server)), lines(string(answers)))
	testenv.Output(t, asAdmin(server.Command(arrayd, "check")))
}

func readAnswers(t *testing.T, fixture string, server *testenv.Server) string {
	shell := asAdmin(server.Command(testenv.Binary(t), "shell", "--csv", "-f", "read.afl"))
	shell.Dir = fixture
	return testenv.Output(t, shell)
}

func query(t *testing.T, server *testenv.Server, statement string) string {
	return testenv.Output(t, asAdmin(server.Command(testenv.Binary(t), "shell", "--csv", "-c", statement)))
}

func as(user, password string, cmd *exec.Cmd) *exec.Cmd {
	cmd.Env = append(cmd.Env, "PGUSER="+user, "PGPASSWORD="+password)
	return cmd
}

func asAdmin(cmd *exec.Cmd) *exec.Cmd { return as("keeper", "format one", cmd) }

func wantLines(t *testing.T, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("line %d:\n got %s\nwant %s", i+1, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d lines, want %d", len(got), len(want))
	}
}

// copyOf copies a folder, or unpacks an archive.
func copyOf(t *testing.T, saved string) (dir string) {
	dir = t.TempDir()
	if filepath.Ext(saved) != ".zip" {
		must(t, os.CopyFS(dir, os.DirFS(saved)))
		return dir
	}
	archive, err := zip.OpenReader(saved)
	must(t, err)
	must(t, errors.Join(os.CopyFS(dir, archive), archive.Close()))
	return dir
}

func glob(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(pattern)
	must(t, err)
	return paths
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
