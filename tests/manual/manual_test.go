// Package manual_test follows the README and the manual as a reader would. The AFL reference is
// run by afl, the drivers' examples by tests/clients, and the pages with Python by python/tests.
package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"arrayd/internal/testing/testenv"
)

var (
	link      = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug = regexp.MustCompile(`[^\w -]`)
)

// readersFiles are those that the pages expect their reader to have.
var readersFiles = fstest.MapFS{
	"peaks/a.bed": {Data: []byte("chr1\t10\t20\nchr1\t15\t30\n")},
	"peaks/b.bed": {Data: []byte("chr2\t5\t9\n")},
	"samples.tsv": {Data: []byte("file\tcell\na.bed\tK562\nb.bed\tHepG2\n")},
}

func TestCommandsRun(t *testing.T) {
	for _, page := range []string{"README.md", "docs/commands.md", "docs/export.md", "docs/files.md", "docs/shell.md", "docs/streams.md"} {
		t.Run(page, func(t *testing.T) {
			r := newReader(t)
			if err := os.CopyFS(r.dir, readersFiles); err != nil {
				t.Fatal(err)
			}
			r.follow(page)
		})
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		pages, _ := filepath.Glob(filepath.Join(testenv.Root(t), pattern))
		for _, page := range pages {
			for _, parts := range link.FindAllStringSubmatch(goBlock.ReplaceAllString(read(t, page), ""), -1) {
				target, anchor := page, parts[2]
				if parts[1] != "" {
					target = filepath.Join(filepath.Dir(page), parts[1])
				}
				if _, err := os.Stat(target); err != nil || anchor != "" && !hasHeading(read(t, target), anchor) {
					t.Errorf("%s: the link %s leads nowhere", page, parts[0][1:])
				}
			}
		}
	}
}

func hasHeading(page, anchor string) bool {
	for _, parts := range heading.FindAllStringSubmatch(page, -1) {
		if strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(parts[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
