package storage_test

import (
	"bytes"
	"os"
	"os/exec"
	"testing"
)

// TestPebbleIsNotCompiledAgain fails if one of the store's types leads to Pebble's generic types, or to those of the record tree.
// Go would compile them again in each of some thirty packages, which adds a fifth to the first build. See pebbleOf in the store.
func TestPebbleIsNotCompiledAgain(t *testing.T) {
	path, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", "{{.Export}}", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	compiled, err := os.ReadFile(string(bytes.TrimSpace(path)))
	if err != nil {
		t.Fatal(err)
	}
	for _, generic := range []string{"pebble/v2/internal/manifest.(*node[", "btreemap.(*node["} {
		if bytes.Contains(compiled, []byte(generic)) {
			t.Errorf("the compiled package storage has %s...]", generic)
		}
	}
}
