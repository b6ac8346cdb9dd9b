package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

// noticesOf returns the notices of a program that links one package of the module lib, which has the given further files.
func noticesOf(t *testing.T, files map[string]string) (string, error) {
	tree := fstest.MapFS{
		"go.mod":                 {Data: []byte("module program\ngo 1.26\nrequire lib v1.0.0\nreplace lib => ./lib\n")},
		"main.go":                {Data: []byte("package main\nimport (\"embed\"; _ \"lib/used\")\n//go:embed web\nvar web embed.FS\nfunc main() {}\n")},
		"web/vendor/chart.js":    {},
		"web/vendor/LICENSE.txt": {Data: []byte("terms of the chart")},
		"lib/go.mod":             {Data: []byte("module lib\n")},
		"lib/used/license.go":    {Data: []byte("package used // not a licence\n")},
	}
	for name, text := range files {
		tree["lib/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err := writeNotices(&out, dir, ".")
	return out.String(), err
}

func TestNoticesAreThoseOfWhatIsLinked(t *testing.T) {
	text, err := noticesOf(t, map[string]string{
		"License":                  "terms of lib \xa9",
		"NOTICE.txt":               "notice of lib",
		"THIRD_PARTY_LICENSES/Sun": "terms of a translation",
		"used/COPYING":             "terms of the package",
		"unused/LICENSE":           "terms of what is not linked",
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"The Go Authors", "terms of the chart", "lib v1.0.0", "terms of lib ©", "notice of lib", "terms of a translation", "terms of the package"} {
		if !strings.Contains(text, want) {
			t.Errorf("the notices lack %q", want)
		}
	}
	for _, unwanted := range []string{"not linked", "not a licence"} {
		if strings.Contains(text, unwanted) {
			t.Errorf("the notices have %q", unwanted)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"lib has no licence file":          {"NOTICE": "a notice is no licence", "used/LICENSE": "nor is a part's"},
		"names the Mozilla Public License": {"LICENSE": "Mozilla Public License Version 2.0"},
	} {
		if text, err := noticesOf(t, files); err == nil || !strings.Contains(err.Error(), want) || text != "" {
			t.Errorf("got %d bytes and %v, want %q", len(text), err, want)
		}
	}
}

// This finds a dependency that cannot be released when it is added, and not on the day of the release.
func TestArraydCanBeReleased(t *testing.T) {
	t.Setenv("CGO_ENABLED", "0")
	var out strings.Builder
	if err := writeNotices(&out, "../..", "./cmd/arrayd"); err != nil || !strings.Contains(out.String(), "cockroachdb/pebble") {
		t.Errorf("got %d bytes and %v, want notices that name Pebble", out.Len(), err)
	}
}
