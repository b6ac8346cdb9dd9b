package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"arrayd/internal/testing/testenv"
)

// TestBackupUnderWrites restores copies that were taken while writers worked. Every version
// of every array in a copy must be the original's, and a dataset's two arrays must agree.
func TestBackupUnderWrites(t *testing.T) {
	const backups = 3
	files := t.TempDir()
	server := testenv.Serve(t, t.TempDir(), "--files", files)
	original, sample := connect(t, server), writeFile(t, t.TempDir(), "a.bed", bedText(5, 1, "chr1", "chr2"))
	original.must("store(" + noisy(70_000) + ", A); store(" + noisy(10) + ", B)")
	mustRun(t, server, "load", "DS", sample)

	stop := keepWriting(t, server,
		statement("store(project(apply(cast(A, (v, w)), v, w + 1), v), A)"),
		statement("delete(B, v %% 3 = 0); insert(build(B, random()), B)"),
		func(server *testenv.Server, _ *client) error {
			_, err := arrayd(t, server, "load", "--append", "DS", sample)
			return err
		})
	acknowledged := make([][]string, backups)
	for n := range backups {
		acknowledged[n] = allVersions(original)
		mustRun(t, server, "backup", fmt.Sprint("copy", n))
	}
	stop()

	for n := range backups {
		restored := connect(t, testenv.Serve(t, filepath.Join(files, fmt.Sprint("copy", n))))
		versions := allVersions(restored)
		for _, version := range acknowledged[n] {
			if !slices.Contains(versions, version) {
				t.Errorf("copy %d lacks %s", n, version)
			}
		}
		for _, version := range versions {
			restored.want(digestOf(version), original.must(digestOf(version)))
		}
		restored.want("op_count(aggregate(DS_RD, count(*), sid))", restored.must("op_count(filter(DS_MD, name = 'sample'))"))
		restored.want("store(A, WRITABLE); CHECK DATABASE", "")
	}
}

// digestOf returns a query for all the cells of a version, or for a sum over a large one.
func digestOf(version string) string {
	if strings.HasPrefix(version, "A@") {
		return "aggregate(apply(" + version + ", weighted, v % 1000003 * i), count(*), sum(v), sum(weighted))"
	}
	return "sort(unpack(" + version + ", n))"
}

// keepWriting repeats each change on a connection of its own, a bounded number of times, until stop is called.
func keepWriting(t *testing.T, server *testenv.Server, changes ...change) (stop func()) {
	const most = 40
	var stopped atomic.Bool
	var writers sync.WaitGroup
	for _, do := range changes {
		c := connect(t, server)
		writers.Go(func() {
			for n := 0; n < most && !stopped.Load(); n++ {
				if err := do(server, c); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	stop = func() {
		stopped.Store(true)
		writers.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func allVersions(c *client) (versions []string) {
	lastValues := func(query string) (values []string) {
		for row := range strings.SplitSeq(c.must(query), "\n") {
			values = append(values, row[strings.LastIndex(row, "|")+1:])
		}
		return values
	}
	for _, name := range lastValues("project(list(), name)") {
		for _, number := range lastValues("project(versions(" + name + "), version_id)") {
			versions = append(versions, name+"@"+number)
		}
	}
	return versions
}

func TestBackupIsForAdminsAndUnderFiles(t *testing.T) {
	outside := t.TempDir()
	files := filepath.Join(outside, "files")
	testenv.Check(t, os.Mkdir(files, 0o700))
	server := testenv.Serve(t, t.TempDir(), "--files", files)
	t.Setenv("PGPASSWORD", "correct horse")
	for _, account := range [][]string{{"--role", "admin", "tester"}, {"--role", "write", "pipeline"}} {
		add := server.Command(testenv.Binary(t), append([]string{"user", "add"}, account...)...)
		add.Stdin = strings.NewReader("correct horse\n")
		testenv.Output(t, add)
	}
	_, err := arrayd(t, server, "backup", "-U", "pipeline", "copy")
	wantFailure(t, err, "is not an admin")
	for _, path := range []string{"../copy", filepath.Join(outside, "copy")} {
		_, err = arrayd(t, server, "backup", path)
		wantFailure(t, err, "is not a path under the server's --files directory")
	}
	if written := fileSizes(outside); len(written) > 0 {
		t.Errorf("refused backups wrote %v", written)
	}
	mustRun(t, server, "backup", "it's a copy")
	users, err := offline(t, filepath.Join(files, "it's a copy"), "shell", "-c", "SHOW USERS")
	if err != nil || !strings.Contains(users, "pipeline") {
		t.Errorf("the copy's accounts are %q, %v", users, err)
	}
}
