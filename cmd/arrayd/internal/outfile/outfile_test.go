package outfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

var errFill = errors.New("the query failed")

func TestFailureLeavesWhatWasThere(t *testing.T) {
	dir := t.TempDir()
	old := filepath.Join(dir, "old.bed")
	if err := os.WriteFile(old, []byte("kept"), 0o600); err != nil {
		t.Fatal(err)
	}
	half := func(out io.Writer) error {
		_, _ = out.Write(make([]byte, 1<<20))
		return errFill
	}
	for _, err := range []error{
		Write(old, half),
		Write(filepath.Join(dir, "new.bed"), half),
		Folder(filepath.Join(dir, "samples"), func(folder string) error { return Write(filepath.Join(folder, "a"), half) }),
	} {
		if !errors.Is(err, errFill) {
			t.Errorf("got %v, want %v", err, errFill)
		}
	}
	if err := Folder(dir, func(string) error { return nil }); err == nil {
		t.Error("a folder that holds a file was replaced")
	}
	entries, _ := os.ReadDir(dir)
	if text, _ := os.ReadFile(old); len(entries) != 1 || string(text) != "kept" {
		t.Errorf("the folder holds %v, and the old file %q", entries, text)
	}
}
