package faults

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testenv"
)

// offline runs a command that opens the directory itself.
func offline(t testing.TB, dir, command string, args ...string) (string, error) {
	return arrayd(t, &testenv.Server{}, append([]string{command, "--data", dir}, args...)...)
}

func TestSecondServerIsRefused(t *testing.T) {
	dir := t.TempDir()
	c := connect(t, testenv.Serve(t, dir))
	_, err := offline(t, dir, "serve", "--listen", "127.0.0.1:0")
	wantFailure(t, err, "is in use by another arrayd")
	_, err = offline(t, dir, "shell", "-c", "list()")
	wantFailure(t, err, "is in use by another arrayd")
	c.want("store("+noisy(100_000)+", A); op_count(A)", "0|100000")
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	testenv.Serve(t, dir).Stop()
	writeFile(t, dir, "FORMAT", []byte("arrayd data format 999\n"))
	before := fileSizes(dir)
	_, err := offline(t, dir, "serve", "--listen", "127.0.0.1:0")
	wantFailure(t, err, "has data format 999, but this arrayd reads only up to")
	if after := fileSizes(dir); !maps.Equal(before, after) {
		t.Errorf("the files changed from %v to %v", before, after)
	}
}

// TestFlippedBit damages each file of a killed server in turn. The result is the right answer,
// or an error that names what is damaged and that arrayd check reports too.
func TestFlippedBit(t *testing.T) {
	original := t.TempDir()
	server := testenv.Serve(t, original)
	connect(t, server).must("store(" + noisy(500_000) + ", LARGE); store(" + noisy(500) + ", SMALL)")
	server.Stop()
	server = testenv.Serve(t, original)
	connect(t, server).must("store(" + noisy(500) + ", RECENT)") // only the log has it
	server.Kill()

	// A plain sum of LARGE would come from the index, and read none of its blocks.
	const query = "op_sum(apply(LARGE, w, -v), w); op_sum(SMALL, v); op_sum(RECENT, v)"
	want, err := offline(t, copyOf(t, original), "shell", "-c", query)
	testenv.Check(t, err)
	sizes, named := fileSizes(original), 0
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		if sizes[name] == 0 {
			continue
		}
		dir := copyOf(t, original)
		flipBit(t, filepath.Join(dir, name))
		got, err := offline(t, dir, "shell", "-c", query)
		if err == nil {
			if got != want {
				t.Errorf("damage to %s gives\n%s\nwant\n%s", name, got, want)
			}
			continue
		}
		if strings.Contains(got, "carrier") {
			t.Errorf("the message has Pebble's inner workings: %s", got)
		}
		damage := "damaged data in"
		if strings.Contains(got, "array LARGE") {
			damage = "array LARGE"
			named++
		}
		wantFailure(t, err, damage)
		_, err = offline(t, dir, "check")
		wantFailure(t, err, damage)
	}
	if named == 0 {
		t.Error("no damage was traced to LARGE")
	}
}

func TestDeletedLogIsNoticed(t *testing.T) {
	dir := t.TempDir()
	server := testenv.Serve(t, dir)
	connect(t, server).must("store(" + noisy(500) + ", RECENT)")
	server.Kill()
	for name := range fileSizes(dir) {
		if filepath.Ext(name) == ".log" {
			testenv.Check(t, os.Remove(filepath.Join(dir, name)))
		}
	}
	_, err := offline(t, dir, "check")
	wantFailure(t, err, ".log is missing")
	_, err = offline(t, dir, "shell", "-c", "list()")
	wantFailure(t, err, filepath.Join(dir, "pebble", "WITNESS"))
}

func TestServerOutlivesDamage(t *testing.T) {
	original := t.TempDir()
	server := testenv.Serve(t, original)
	connect(t, server).must("store(" + noisy(500_000) + ", LARGE); store(" + noisy(500) + ", SMALL)")
	server.Stop()
	for how, damage := range map[string]func(t *testing.T, path string){
		"flipped":   flipBit,
		"truncated": func(t *testing.T, path string) { testenv.Check(t, os.Truncate(path, 100_000)) },
		"deleted":   func(t *testing.T, path string) { testenv.Check(t, os.Remove(path)) },
	} {
		t.Run(how, func(t *testing.T) {
			dir := copyOf(t, original)
			for name, size := range fileSizes(dir) {
				if filepath.Ext(name) == ".sst" && size > 200_000 {
					damage(t, filepath.Join(dir, name))
				}
			}
			wantOnlyLargeDamaged(t, testenv.Serve(t, dir))
		})
	}
}

func wantOnlyLargeDamaged(t *testing.T, server *testenv.Server) {
	c := connect(t, server)
	if _, err := c.try("op_sum(apply(LARGE, w, -v), w)"); testenv.SQLState(err) != sqlerr.Corrupt {
		t.Fatalf("got %v, want damage", err)
	}
	report, err := arrayd(t, server, "check")
	wantFailure(t, err, "array LARGE")
	if strings.Contains(report, "SMALL") {
		t.Errorf("the report blames a sound array:\n%s", report)
	}
	c.want("remove(LARGE); insert(SMALL, SMALL); op_count(SMALL)", "0|500")
	testenv.Eventually(t, func() error { _, err := arrayd(t, server, "check"); return err })
}

func copyOf(t *testing.T, dir string) string {
	copied := t.TempDir()
	testenv.Check(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

func flipBit(t *testing.T, path string) {
	content, err := os.ReadFile(path)
	testenv.Check(t, err)
	content[len(content)/2] ^= 4
	testenv.Check(t, os.WriteFile(path, content, 0o600))
}

func TestSpaceComesBackUnasked(t *testing.T) {
	const cells, versions, slack = 1_000_000, 5, 200_000
	dir := t.TempDir()
	server := testenv.Serve(t, dir)
	c, reader := connect(t, server), connect(t, server)
	c.must("store(" + noisy(cells) + ", A)")
	oneVersion := dataBytes(dir)
	for range versions - 1 {
		c.must("store(" + noisy(cells) + ", A)")
	}
	if size := dataBytes(dir); oneVersion < 10*slack || size < (versions-1)*oneVersion {
		t.Fatalf("one version takes %d bytes and %d take %d, which proves nothing", oneVersion, versions, size)
	}
	c.must("remove_versions(A)")
	waitToShrink(t, dir, oneVersion+slack)
	c.must(fmt.Sprintf("delete(A, i >= %d); remove_versions(A)", cells/10))
	waitToShrink(t, dir, oneVersion/4+slack)

	// A reader keeps what it reads, and no longer.
	c.must("store(" + noisy(cells) + ", A)")
	reader.must("BEGIN; DECLARE paused CURSOR FOR filter(A, v = " + noise + "); FETCH 1 FROM paused")
	c.must("remove(A)")
	if rest := strings.Count(reader.must("FETCH ALL FROM paused; COMMIT"), "|"); rest != cells-1 {
		t.Errorf("the reader got %d more cells, want %d", rest, cells-1)
	}
	waitToShrink(t, dir, slack)
}
