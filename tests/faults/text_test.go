package faults

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"arrayd/internal/lex"
	"arrayd/internal/testing/testenv"
)

// awkward is text that would do something if it were taken for a query, a path, a log line,
// a terminal's command or a formula.
var awkward = []string{
	`x'); remove(CANARY); --`, `x"); remove(CANARY); --`, `back\'slash\`, "$1 %s $(echo)",
	"../../escaped", `..\escaped`, "..", "-o",
	"line\nlevel=ERROR msg=forged", "over\bwritten", "\x1b[2Jcleared", "\x1b]0;title\a", "\u009b31mred", "\u202edetrevni",
	"=1+1", "@SUM(A1)", "+A1",
}

// loadAwkward loads a sample for each awkward text, which is its metadata and, but for
// slashes, its file's name.
func loadAwkward(t *testing.T, server *testenv.Server) (printed string) {
	dir := t.TempDir()
	sheet, args := [][]string{{"file", "note"}}, []string{"load", "DS"}
	for i, text := range awkward {
		name := strings.NewReplacer("/", "", `\`, "").Replace(text) + ".bed"
		args = append(args, writeFile(t, dir, name, bedText(1, i, "chr1")))
		sheet = append(sheet, []string{name, text})
	}
	var content bytes.Buffer
	testenv.Check(t, csv.NewWriter(&content).WriteAll(append(sheet, []string{"\x1b[2Jmatches nothing", "x"})))
	return mustRun(t, server, append(args, "--meta", writeFile(t, dir, "sheet.csv", content.Bytes()))...)
}

func wantHarmless(t *testing.T, what, printed string) {
	t.Helper()
	controls := func(r rune) bool {
		return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
	}
	if strings.ContainsFunc(printed, controls) || strings.Contains(printed, "\nlevel=ERROR msg=forged") {
		t.Errorf("%s lets text through: %q", what, printed)
	}
}

func TestTextStaysText(t *testing.T) {
	server := testenv.Serve(t, t.TempDir(), "--slow-query", "1ns")
	c := connect(t, server)
	c.must("store(" + noisy(1) + ", CANARY)")
	wantHarmless(t, "load", loadAwkward(t, server))

	for i, text := range awkward {
		quoted := lex.QuoteString(text)
		c.want("op_sum(samples(DS_RD, DS_MD, note = "+quoted+"), score)", fmt.Sprint("0|", i))
		for _, args := range [][]string{
			{"shell", "-U", text, "-c", "filter(DS_RD, chr = " + quoted + ")", "-c", "apply(CANARY, n, int64(" + quoted + "))"},
			{"load", "--", text, text},
		} {
			printed, err := arrayd(t, server, args...)
			wantHarmless(t, args[0]+"'s complaint", printed)
			if err == nil {
				t.Errorf("%q succeeded", args)
			}
		}
	}
	wantHarmless(t, "the shell", mustRun(t, server, "shell", "-c", "scan(DS_MD)", "-c", `\x`, "-c", "scan(DS_MD)"))
	wantHarmless(t, "a plot", mustRun(t, server, "shell", "-c", `\plot with_meta(aggregate(DS_RD, count(*), sid), DS_MD, note)`))

	t.Run("csv", func(t *testing.T) { testAwkwardCSV(t, server) })
	t.Run("folders", func(t *testing.T) { testAwkwardFolders(t, server) })
	c.want("op_count(CANARY)", "0|1")
	wantHarmless(t, "the log", server.Log())
}

func testAwkwardCSV(t *testing.T, server *testenv.Server) {
	export := func(args ...string) []string {
		rows, err := csv.NewReader(strings.NewReader(testenv.Output(t, server.Command(testenv.Binary(t), append([]string{"export"}, args...)...)))).ReadAll()
		testenv.Check(t, err)
		return slices.Concat(rows...)
	}
	cells := export("DS_MD")
	for _, text := range awkward {
		if !slices.Contains(cells, text) {
			t.Errorf("the export lacks %q", text)
		}
	}
	matrix := filepath.Join(t.TempDir(), "matrix.csv")
	mustRun(t, server, "export", "--guard-formulas", "--format", "matrix", "-o", matrix, "region_map(DS_RD, DS_RD)")
	content, err := os.ReadFile(matrix)
	testenv.Check(t, err)
	header, err := csv.NewReader(bytes.NewReader(content)).Read()
	testenv.Check(t, err)
	for _, cell := range append(export("--guard-formulas", "project(unpack(DS_MD, n), value)"), header...) {
		if strings.IndexAny(cell, "=+-@") == 0 {
			t.Errorf("a spreadsheet would run %q", cell)
		}
	}
}

// testAwkwardFolders names the samples by their notes, slashes and all, and exports a file for each.
func testAwkwardFolders(t *testing.T, server *testenv.Server) {
	const notes = "project(unpack(filter(DS_MD, name = 'note'), n), sid, vid_1, vid_2, value)"
	connect(t, server).must("store(redimension(apply(" + notes + ", name, 'sample', nid_1, hash_1('sample'), nid_2, hash_2('sample')), DS_MD), NOTES_MD)")
	for _, format := range [][]string{{"--format", "bed", "--per-sample"}, {"--format", "gmql"}} {
		root := t.TempDir()
		out := filepath.Join(root, "a", "b", "out")
		testenv.Check(t, os.MkdirAll(filepath.Dir(out), 0o700))
		wantHarmless(t, "export", mustRun(t, server, append([]string{"export", "--meta", "NOTES_MD", "-o", out, "DS_RD"}, format...)...))
		samples := 0
		for path := range fileSizes(root) {
			wantHarmless(t, "a file's name", path)
			if filepath.Dir(path) != "a/b/out" || strings.IndexAny(filepath.Base(path), ".-") == 0 {
				t.Errorf("export wrote %q", path)
			}
			if filepath.Ext(path) == ".meta" {
				samples++
			}
		}
		if samples != len(awkward) {
			t.Errorf("export wrote %d samples, want %d", samples, len(awkward))
		}
	}
}
