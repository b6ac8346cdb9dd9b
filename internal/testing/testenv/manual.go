package testenv

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Example is a block of code in the manual.
type Example struct {
	Language, Code string
	// Output is the block of text that follows the code, without its last line break. It is empty if none follows.
	Output string
}

// Examples returns the blocks in some languages from a page in docs, in order. It fails the test if there are none.
func Examples(t testing.TB, page string, languages ...string) (examples []Example) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(Root(t), "docs", page))
	Check(t, err)
	block := regexp.MustCompile("(?s)```(" + strings.Join(languages, "|") + ")\n(.*?)```(?:\n+```text\n(.*?)\n```)?")
	for _, parts := range block.FindAllStringSubmatch(string(text), -1) {
		examples = append(examples, Example{Language: parts[1], Code: parts[2], Output: parts[3]})
	}
	if len(examples) == 0 {
		t.Fatalf("%s has no examples in %s", page, strings.Join(languages, " or "))
	}
	return examples
}

// Table reads the output as a table with | between its columns, whose first line has their names.
func (e Example) Table() (names []string, rows [][]string) {
	for line := range strings.SplitSeq(e.Output, "\n") {
		cells := strings.Split(line, "|")
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		rows = append(rows, cells)
	}
	return rows[0], rows[1:]
}
