package load

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"arrayd/internal/genome/chromosome"
)

var cleanRegions = []string{
	"chr1 0 150 + 'p1' 10",
	"chr1 100 200 - 'p2' 250",
	"chr1 200 300 . 'p3' 0",
	"chr1 99500 100000 + 'p4' 1000",
	"chr1 99500 100000 + 'p4' 1000",
	"chr1 185995000 186000000 - 'p6' 1659",
	"chr10 5000 5000 + 'ins7' 7",
	`chr10 200000 200750 - '5\'UTR' 33`,
	"chr2 1234567 1234999 . 'p#9' 12.5",
	"chrUn_gl000220 10 90 + 'track10' 48",
	"chrX 3000000 3000400 - 'p11' null",
	"scaf01.1 4300000000 4300000500 + 'p12' 600",
}

// pieceSizes are the usual one, and some that cut a small file at every place.
var pieceSizes = []int{0, 1, 37, 100}

func read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestFilesThatMeanTheSame(t *testing.T) {
	paths, _ := filepath.Glob("testdata/same/*")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			for _, size := range pieceSizes {
				checkLines(t, mustSend(t, Options{Paths: []string{path}}, size).lines(0), cleanRegions...)
			}
		})
	}
}

func TestFilesThatAreRefused(t *testing.T) {
	for _, line := range strings.Split(strings.TrimSpace(read(t, "testdata/refused/expected.tsv")), "\n")[1:] {
		fields := strings.Split(line, "\t")
		path := "testdata/refused/" + fields[0]
		for _, size := range pieceSizes {
			_, err := send(t, Options{Paths: []string{"testdata/same/clean.bed", path, "testdata/refused/negative_start.bed"}}, size)
			checkError(t, err, path+":"+fields[1]+": ")
		}
	}
}

func TestOtherSpellingsOfBED(t *testing.T) {
	clean := read(t, "testdata/same/clean.bed")
	eachLine := func(change func(i int, fields []string) string) string {
		var text string
		for i, line := range strings.Split(strings.TrimSpace(clean), "\n") {
			text += change(i, strings.Split(line, "\t")) + "\n"
		}
		return text
	}
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		return text
	}
	zstdWriter, _ := zstd.NewWriter(nil)
	numbered := eachLine(func(i int, f []string) string { return fmt.Sprint(i, "\t", strings.Join(f, "\t")) })
	for name, text := range map[string]string{
		"Unicode text":      utf16(unicode.LittleEndian),
		"big-endian":        utf16(unicode.BigEndian),
		"zstd":              string(zstdWriter.EncodeAll([]byte(clean), nil)),
		"zstd of UTF-16":    string(zstdWriter.EncodeAll([]byte(utf16(unicode.LittleEndian)), nil)),
		"commas":            "chr,start,end,name,score,strand\n" + strings.ReplaceAll(clean, "\t", ",") + ",,,,,\n",
		"semicolons":        strings.ReplaceAll(clean, "\t", ";"),
		"padded":            strings.ReplaceAll(clean, "\t", " \t "),
		"quoted and spaced": eachLine(func(_ int, f []string) string { return `"` + strings.Join(f, `" "`) + `"` }),
		"joined with marks": "\ufeff" + strings.Replace(clean, "chr2", "\ufeffchr2", 1),
		"Ctrl-Z":            clean + "\x1a",
		"quoted comment":    "\"# made by hand, twice\"\t\t\n" + clean,
		"pandas' 0 1 2":     "0\t1\t2\t3\t4\t5\n" + clean,
		"Excel's sep":       "sep=;\n" + strings.ReplaceAll(clean, "\t", ";"),
		"R's V1":            "V1\tV2\tV3\tV4\tV5\tV6\n" + clean,
		"R's row names":     "chr\tstart\tend\tname\tscore\tstrand\n" + numbered,
		"pandas' index":     "\tchr\tstart\tend\tname\tscore\tstrand\n" + numbered,
		"other order": "Strand\tName\tEnd\tStart\tChromosome\tScore\n" +
			eachLine(func(_ int, f []string) string {
				return strings.Join([]string{f[5], f[3], f[2], f[1], f[0], f[4]}, "\t")
			}),
	} {
		t.Run(name, func(t *testing.T) {
			got := mustSend(t, Options{Paths: []string{Stdin}, Stdin: strings.NewReader(text)}, 0)
			checkLines(t, got.lines(0), cleanRegions...)
		})
	}
}

func TestChromosomesThatAreNumbers(t *testing.T) {
	for text, want := range map[string][]string{
		"chr\tstart\tend\n1\t2\t10\t20\n7\t2\t30\t40\n": {"2 10 20 . null null", "2 30 40 . null null"},
		"chr\tstart\tend\n1\t2\t10\t20\n1\t3\t30\t40\n": {"1 2 10 . '20' null", "1 3 30 . '40' null"},
		"chr\tstart\tend\n1\t2\t10\tgene\n":             {"1 2 10 . 'gene' null"},
		"#name\tChr\tStart\tEnd\nTP53\t17\t100\t200\n":  {"17 100 200 . 'TP53' null"},
		"# columns: chr start end\n17\t100\t200\t300\n": {"17 100 200 . '300' null"},
		"0\t1\t2\n0\t5\t6\n":                            {"0 1 2 . null null", "0 5 6 . null null"},
	} {
		checkLines(t, mustSend(t, Options{Paths: []string{Stdin}, Stdin: strings.NewReader(text)}, 0).lines(0), want...)
	}
}

func TestCausesOfRefusal(t *testing.T) {
	for text, want := range map[string]string{
		"V1\tV2\tV3\n1\t1\t10\t20\n":                                           "stdin:2: the first column numbers the rows",
		"\tV1\tV2\tV3\n0\t1\t10\t20\n":                                         "stdin:2: the first column numbers the rows",
		"Gene\tScaffold\tGene start (bp)\tGene end (bp)\nTP53\t17\t100\t200\n": `stdin:2: the third column is "Gene start (bp)"`,
		"Gene\tScaffold\tstart\tend\nTP53\t17\t100\t200\n":                     "stdin:2: ",
		"chr1\t1,000\t2,000\n":                                                 "stdin:1: start 1,000 is not a number; write it with a decimal point",
		"chr1\t100k\t200k\nchr1\t1\t2\n":                                       "stdin:1: start 100k is not a number",
		"chr1\tNA\tNA\nchr1\t1\t2\n":                                           "stdin:1: start NA is not a number",
		"chr1\t1\t2\nchr\tstart\tend\n":                                        "stdin:2: start start is not a number",
		"chr1\t1\t9007199254740992.5\n":                                        "stdin:1: end 9007199254740992.5 is not a whole number",
		"chr1\t1\t4611686018427387904\n":                                       "stdin:1: end 4611686018427387904 is too large",
		"chr1\t0x10\t20\n":                                                     "stdin:1: start 0x10 is not a number",
		"chr1\t1\t2\ta\t1,5\n":                                                 "stdin:1: score 1,5 is not a number",
		"chr1\t1\t2\tcaf\xe9\n":                                                "stdin:1: the text is not UTF-8",
		"c\x00h\x00r\x001\x00\t\x001\x00\n":                                    "stdin:1: zero bytes",
		"chr1\t1\t2\nTotal\t1\t2\n":                                            "stdin:2: Total is a spreadsheet's row of sums",
		"My peaks\nchr1\t1\t2\n":                                               "stdin:1: 2 columns where earlier rows have 3 (a title",
		"chr1\t\t2\n":                                                          "stdin:1: start is empty",
		"chr1\t1000\n":                                                         "stdin:1: 2 columns where BED needs at least 3",
		"these are my notes\n":                                                 "stdin:1: neither a region nor",
		"chr1\t1\t2\ta\t0\t+\tgene\n":                                          "stdin:1: thickStart gene is not a number (if the file is not plain BED",
		"chr\x1b[2J\t1\t2\n":                                                   `stdin:1: chromosome "chr\x1b[2J" has`,
		"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff":                             "damaged or cut short",
	} {
		_, err := send(t, Options{Paths: []string{Stdin}, Stdin: strings.NewReader(text)}, 0)
		checkError(t, err, want)
	}
}

func TestLateIdentifierIsNotRounded(t *testing.T) {
	rows := strings.Repeat("chr1\t1\t2\t12\n", 2500)
	load := func(text string) error {
		_, err := send(t, Options{Paths: []string{Stdin}, Stdin: strings.NewReader("chrom\tstart\tend\tid\n" + text)}, 0)
		return err
	}
	checkError(t, load(rows+"chr1\t1\t2\t9007199254740993\n"+rows), "stdin:2502: id 9007199254740993 would be rounded")
	if err := load(rows + "chr1\t1\t2\t9007199254740992\nchr1\t1\t2\t0.12345678901234567890\n"); err != nil {
		t.Error(err)
	}
}

func TestSkipBad(t *testing.T) {
	inFolder(t, "a.bed", "chr1\nchr1\t1\t2\nchr1\t9\t3\n", "b.bed", "chr1\t1\t2\n\nchr1\tx\t2\nchr2\t5\t6\n")
	for _, size := range pieceSizes {
		got := mustSend(t, Options{Paths: []string{"."}, SkipBad: 3}, size*100)
		checkLines(t, append(got.lines(0), got.lines(1)...), "chr1 1 2 . null null", "chr1 1 2 . null null", "chr2 5 6 . null null")
		checkLines(t, got.warnings,
			"a.bed:1: 1 column where earlier rows have 3 (a title, a note or a second header must start with #); the row is skipped",
			"a.bed:3: start 9 is greater than end 3; the row is skipped",
			"b.bed:3: start x is not a number; the row is skipped")
		_, err := send(t, Options{Paths: []string{"."}, SkipBad: 2}, size)
		checkError(t, err, "b.bed:3: start x is not a number; that is one bad row more than the 2")
	}
}

func TestRenamedChromosomesKeepFileOrder(t *testing.T) {
	text := "1\t5\t6\ta\nchr1\t5\t6\tb\n1\t5\t6\tc\nMT\t0\t1\td\nGL000205.2\t0\t1\te\n"
	got := mustSend(t, Options{Paths: []string{Stdin}, Stdin: strings.NewReader(text), Rename: chromosome.UCSC}, 0)
	checkLines(t, got.lines(0),
		"GL000205.2 0 1 . 'e' null", "chr1 5 6 . 'a' null", "chr1 5 6 . 'b' null", "chr1 5 6 . 'c' null", "chrM 0 1 . 'd' null")
}

// FuzzFile checks that any bytes, in any format, give a stream that is whole or an error.
func FuzzFile(f *testing.F) {
	cases := slices.Concat(formatCases, toolCases, headerCases, originCases, annotationCases)
	for i, c := range cases {
		f.Add([]byte(c.text), uint8(i))
	}
	f.Fuzz(func(t *testing.T, text []byte, which uint8) {
		options := cases[int(which)%len(cases)].options(t)
		options.Paths, options.Stdin, options.SkipBad = []string{Stdin}, bytes.NewReader(text), 2
		if _, err := send(t, options, 64); err != nil && !strings.HasPrefix(err.Error(), "stdin:") {
			t.Errorf("the error %q does not say where", err)
		}
	})
}
