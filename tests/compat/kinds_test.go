package compat_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"

	"arrayd/internal/testing/testenv"
)

// TestFixturesHoldEveryKind fails when the code can store a kind of thing that no saved archive holds.
func TestFixturesHoldEveryKind(t *testing.T) {
	held := map[string]bool{}
	for _, saved := range glob(t, "format-*/*.zip") {
		root := copyOf(t, saved)
		noteEntries(t, held, dataIn(root))
		for _, object := range glob(t, filepath.Join(root, "bucket", "*")) {
			held["object "+filepath.Base(object)] = true
		}
	}
	// These need a cluster, and say only what it is doing or did.
	for _, kind := range []string{"object queries", "field staged"} {
		held[kind] = true
	}

	for _, kinds := range []struct{ name, under, declaration string }{
		{"encoding", "internal/chunk/codec", `\btag: (\d+)`},
		{"key", "internal/storage/store", `Prefix += '(\w)'`},
		{"object", "internal/storage", `[pP]refix += "(\w+)/"`},
		{"record", "afl/internal", `(?:return|=) "((?:views/)\w+|sid)[/"]`},
		{"field", "afl/internal/views", "`json:\"(\\w+)"},
		{"field", "internal/account", "`json:\"(\\w+)"},
		{"aggregate", "tests/compat/api.txt", `afl aggregate (\w+)`},
	} {
		for _, kind := range declared(t, kinds.under, regexp.MustCompile(kinds.declaration)) {
			if !held[kinds.name+" "+kind] {
				t.Errorf("no fixture holds the %s %s, found in %s: add one as TestSaveFixture explains", kinds.name, kind, kinds.under)
			}
		}
	}
}

// declared returns what a pattern's group matches in the files under a path, other than tests. It must match something.
func declared(t *testing.T, under string, pattern *regexp.Regexp) (found []string) {
	must(t, filepath.WalkDir(filepath.Join(testenv.Root(t), under), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range pattern.FindAllSubmatch(source, -1) {
			found = append(found, string(match[1]))
		}
		return err
	}))
	if len(found) == 0 {
		t.Errorf("nothing in %s matches %s, so this test must learn how such things are declared now", under, pattern)
	}
	return found
}

// pebbleLog fails the test on an error, and drops the rest.
type pebbleLog struct{ *testing.T }

func (pebbleLog) Infof(string, ...any) {}

// noteEntries reads a directory's keys and values as docs/format.md describes them.
func noteEntries(t *testing.T, held map[string]bool, dir string) {
	db, err := pebble.Open(filepath.Join(dir, "pebble"), &pebble.Options{ReadOnly: true, Logger: pebbleLog{t}})
	must(t, err)
	entries, err := db.NewIter(nil)
	must(t, err)
	for ok := entries.First(); ok; ok = entries.Next() {
		key, value := string(entries.Key()), entries.Value()
		held["key "+key[:1]] = true
		const withoutFlags = 0 // so that the encoding's tag comes next
		if (key[0] == 'i' || key[0] == 's') && value[0] == withoutFlags {
			held[fmt.Sprint("encoding ", value[1])] = true
		} else if key[0] == 'f' {
			noteRecord(held, key[1:], string(value))
		}
	}
	must(t, entries.Close())
	must(t, db.Close())
}

var (
	recordKind = regexp.MustCompile(`^(views/)?\w+`)
	jsonField  = regexp.MustCompile(`"(\w+)":`)
	call       = regexp.MustCompile(`(\w+)\(`)
)

func noteRecord(held map[string]bool, key, value string) {
	held["record "+recordKind.FindString(key)] = true
	for name, pattern := range map[string]*regexp.Regexp{"field": jsonField, "aggregate": call} {
		for _, match := range pattern.FindAllStringSubmatch(value, -1) {
			held[name+" "+match[1]] = true
		}
	}
}
