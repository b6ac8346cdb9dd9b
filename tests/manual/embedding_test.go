package manual_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"arrayd/internal/testing/testenv"
)

var (
	goBlock     = regexp.MustCompile("(?s)```go\n(.*?)```")
	indentation = regexp.MustCompile(`(?m)^\t+`)
	// asExample turns the page's whole program into the example that it was made from.
	asExample = strings.NewReplacer("package main\n", "package afl_test\n", "func main() {", "func Example() {")
)

// TestEmbeddingShowsTheExamples checks that all the Go on the page comes from the public packages' examples,
// which go test compiles, runs and compares with their output.
func TestEmbeddingShowsTheExamples(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testenv.Root(t), "*", "example*_test.go"))
	var examples strings.Builder
	for _, file := range files {
		examples.WriteString(indentation.ReplaceAllString(read(t, file), ""))
	}
	blocks := goBlock.FindAllStringSubmatch(read(t, filepath.Join(testenv.Root(t), "docs/embedding.md")), -1)
	if len(blocks) == 0 {
		t.Fatal("the page has no Go")
	}
	for _, block := range blocks {
		if !strings.Contains(examples.String(), asExample.Replace(indentation.ReplaceAllString(block[1], ""))) {
			t.Errorf("no example has this code:\n%s", block[1])
		}
	}
}
