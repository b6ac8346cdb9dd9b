package load

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"arrayd/internal/formats/bbi"
	"arrayd/internal/testing/testenv"
)

func paths(names ...string) Options { return Options{Paths: names} }

func outputOf(t *testing.T, program string, args ...string) string {
	t.Helper()
	return testenv.Output(t, exec.Command(testenv.Program(t, program), args...))
}

// checkSameRegions compares a sample with the one that a text gives, and shows only the first difference.
func checkSameRegions(t *testing.T, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("region %d is\n%s\nwant\n%s", i, got[i], want[i])
		}
	}
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("got %d regions, want %d", len(got), len(want))
	}
}

const printAsText = `import sys, pyBigWig
f = pyBigWig.open(sys.argv[1])
for name, length in f.chroms().items():
    for item in f.entries(name, 0, length) if f.isBigBed() else f.intervals(name): print(name, *item, sep="\t")`

func TestBigWigLoadsAsPyBigWigReadsIt(t *testing.T) {
	folder := testenv.Shared(t, "data", "real", "signal")
	for _, name := range []string{"fixedStep.bw", "variable_step.bw"} {
		path := folder + "/" + name
		inFolder(t, "a.bedGraph", outputOf(t, "/usr/bin/python3", "-c", printAsText, path))
		options := paths("a.bedGraph", path, Stdin)
		options.Stdin = strings.NewReader(read(t, path))
		s := mustSend(t, options, 200<<10)
		checkSameRegions(t, s.lines(1), s.lines(0))
		checkSameRegions(t, s.lines(2), s.lines(0))
		checkLines(t, []string{s.features(1), s.metadata(1)}, s.features(0), "sample="+strings.TrimSuffix(name, ".bw")+"|file="+name)
	}
}

func TestBigBedLoadsAsPyBigWigReadsIt(t *testing.T) {
	genes, transcripts := testenv.Shared(t, "data", "real", "signal", "chr22.bb"), testenv.Shared(t, "data", "real", "signal", "transcripts.bb")
	inFolder(t, "a.bed", outputOf(t, "/usr/bin/python3", "-c", printAsText, genes))
	s := mustSend(t, paths("a.bed", genes, transcripts), 0)
	checkSameRegions(t, s.lines(1), s.lines(0))
	if got := s.features(1); !strings.Contains(got, "itemRgb:string blockCount:int64 blockSizes:string blockStarts:string geneId:string") {
		t.Error(got)
	}
	// Only four of this file's columns are BED's, and the fifth is its strand.
	if got := s.lines(2)[0]; !strings.HasPrefix(got, "1 11868 14409 + 'ENST00000450305.2' null 12009 12009 6 '48,49,85,78,154,218,'") {
		t.Error(got)
	}
}

func TestBigBedColumns(t *testing.T) {
	inFolder(t)
	table := bbi.Table{Standard: 4}
	for declared := range slices.Chunk(strings.Fields("string c uint s uint e string id float pValue int peak string score uint n"), 2) {
		table.Columns = append(table.Columns, bbi.Column{Declared: declared[0], Name: declared[1]})
	}
	file, err := os.Create("a.bb")
	must(t, err)
	defer file.Close()
	w, err := bbi.NewBedWriter(file, []bbi.Chromosome{{Name: "1", Length: 100}}, table)
	must(t, err)
	for i, rest := range []string{"\"a\"\t-1\t-1\thigh\t-1", "b\t1\t2\tlow\tmany", "c\t1", "d\t1\t2\tlow\t3\textra"} {
		must(t, w.Add("1", int64(i), 50, []byte(rest)))
	}
	must(t, w.Close())
	_, err = send(t, paths("a.bb"), 0)
	checkError(t, err, ": 1:1-50: n many is not a number")
	s := mustSend(t, Options{Paths: []string{"a.bb"}, SkipBad: 3}, 0)
	checkLines(t, append(s.lines(0), s.features(0)), `1 0 50 . '"a"' 'high' null null -1`, "name:string score:string pValue:double peak:int64 n:int64")
	if got := strings.Join(s.warnings, "\n"); !strings.Contains(got, "5 columns where the header has 8") || !strings.Contains(got, "9 columns where") {
		t.Error(got)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const someWiggle = `browser position chr1:1-100
track type=wiggle_0 name="a b"
fixedStep chrom=chr1 start=11 step=10 span=5
1.5
# a remark takes no step
-2

nan
variableStep	chrom=chr2
7	.25
 9 1e3
fixedStep chrom=chr1 start=100
4
chr3 0 8 6
5
`

func TestWiggle(t *testing.T) {
	inFolder(t, "a.wig", someWiggle, "b.txt", strings.ReplaceAll(someWiggle, "\n", "\r\n"))
	want := []string{"chr1 10 15 . 1.5", "chr1 20 25 . -2", "chr1 30 35 . null", "chr1 99 100 . 4", "chr1 100 101 . 5", "chr2 6 7 . 0.25", "chr2 8 9 . 1000", "chr3 0 8 . 6"}
	checkLines(t, mustSend(t, paths("b.txt"), 0).lines(0), want...)
	for pieceBytes := 1; pieceBytes < len(someWiggle); pieceBytes += 7 {
		checkLines(t, mustSend(t, paths("a.wig"), pieceBytes).lines(0), want...)
	}
}

func TestWiggleDeclarationIsNeverSkipped(t *testing.T) {
	const first = "variableStep chrom=chr1\n1 1\n"
	inFolder(t, "a.wig", first+"\ufeffvariableStep chrom=chr2\n5 2\n")
	checkLines(t, mustSend(t, paths("a.wig"), 0).lines(0), "chr1 0 1 . 1", "chr2 4 5 . 2")
	for _, misspelt := range []string{"variablestep chrom=chr2", `"variableStep chrom=chr2"`, "VARIABLESTEP CHROM=chr2", "chrom=chr2"} {
		inFolder(t, "a.wig", first+misspelt+"\n5 2\n")
		_, err := send(t, Options{Paths: []string{"a.wig"}, SkipBad: 5}, 0)
		checkError(t, err, "is neither fixedStep nor variableStep")
	}
}

func TestSignalThatIsRefused(t *testing.T) {
	for _, c := range []struct {
		file, text string
		bin        int64
		want       string
	}{
		{"a.wig", "1\n", 0, "a.wig:1: a row above any fixedStep"},
		{"a.wig", "fixedStep chrom=a start=0\n", 0, "a.wig:1: start is 0"},
		{"a.wig", "fixedStep chrom=a\n", 0, "lacks start="},
		{"a.wig", "variableStep chrom=a step=2\n", 0, "has no setting step=2"},
		{"a.wig", "variableStep chrom=a\n0 1\n", 0, "a.wig:2: position 0"},
		{"a.wig", "fixedStep chrom=a start=1\n1\n2 3\n", 0, "a.wig:3: a row of fixedStep has just a value"},
		{"a.wig", "fixedStep chrom=a start=1\n1,5\n", 0, "a.wig:2: value 1,5 is not a number"},
		{"a.wig", "fixedStep chrom=a start=1 step=4611686018427387903\n1\n1\n", 0, "a.wig:3: the position is too large"},
		{"a.bw", "chr1 1 2\n", 0, "does not start as bigWig does"},
		{"a.bam", "", 0, "does not start as bam does"},
		{"a.bw", "\x26\xfc\x8f\x88\x04", 0, "a.bw: at byte 0: the file is damaged or cut short"},
		{"a.cram", "CRAM\x03\x00", 0, "samtools view -u -T GENOME.fa FILE.cram | arrayd load NAME -"},
		{"a.bed", "chr1 1 2\n", 10, "--bin is for signal"},
		{"a.bg", "chr1 1 20 1\nchr1 19 30 1\n", 10, "overlap or are out of order at chr1:19"},
		{"a.bg", "chr1 0 1000000000000 1\n", 10, "more than the limit of 1000000000 bins"},
	} {
		inFolder(t, c.file, c.text)
		_, err := send(t, Options{Paths: []string{c.file}, Bin: c.bin}, 0)
		checkError(t, err, c.want)
	}
}

func TestNamesThatOnlyMentionAFormatOfRecords(t *testing.T) {
	inFolder(t, "a.bam.bed", "chr1 1 2\n", "b.bw.txt", "chr1 1 2\n")
	s := mustSend(t, paths("."), 0)
	checkLines(t, []string{s.metadata(0), s.metadata(1)}, "sample=a.bam|file=a.bam.bed", "sample=b.bw|file=b.bw.txt")
}

func TestBinsAreTheMeansOfTheirBases(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		width := 1 + random.IntN(60)
		var text strings.Builder
		var want []string
		for _, chromosome := range []string{"a", "b"} {
			sums, bases := make([]float64, 10_000), make([]float64, 10_000)
			for end := 0; end < 1000; {
				start, value := end+random.IntN(2)*random.IntN(80), float64(random.IntN(20)-5)/4
				end = start + random.IntN(40)
				if value == 0.25 {
					value = math.NaN()
				}
				fmt.Fprintf(&text, "%s\t%d\t%d\t%v\n", chromosome, start, end, value)
				for base := start; base < end && !math.IsNaN(value); base++ {
					sums[base/width] += value
					bases[base/width]++
				}
			}
			for i := range sums {
				if bases[i] > 0 {
					want = append(want, fmt.Sprintf("%s %d %d . %.6g", chromosome, i*width, (i+1)*width, sums[i]/bases[i]))
				}
			}
		}
		inFolder(t, "a.bg", text.String())
		got := mustSend(t, Options{Paths: []string{"a.bg"}, Bin: int64(width)}, 20+random.IntN(400)).lines(0)
		checkSameRegions(t, withRoundedValues(t, got), want)
	}
}

func withRoundedValues(t *testing.T, lines []string) []string {
	for i, line := range lines {
		at := strings.LastIndexByte(line, ' ')
		value, err := strconv.ParseFloat(line[at+1:], 64)
		must(t, err)
		lines[i] = fmt.Sprintf("%s %.6g", line[:at], value)
	}
	return lines
}

func TestBinsEqualPyBigWigsMeans(t *testing.T) {
	path := testenv.Shared(t, "data", "real", "signal", "cow.bw")
	want := outputOf(t, "/usr/bin/python3", "-c", `import sys, pyBigWig
f = pyBigWig.open(sys.argv[1])
for name, length in f.chroms().items():
    for start in range(0, length, 999999):
        end = min(start + 999999, length)
        print(name, start, end, ". %.6g" % f.stats(name, start, end, exact=True)[0])`, path)
	got := mustSend(t, Options{Paths: []string{path}, Bin: 999_999}, 200<<10).lines(0)
	checkSameRegions(t, withRoundedValues(t, got), strings.Split(strings.TrimSpace(want), "\n"))
}

func TestBinsOfPiecesThatInterleaveAreRefused(t *testing.T) {
	inFolder(t, "a.bg", "a 10 15 1\na 90 95 1\na 50 55 1\na 96 99 1\n")
	_, err := send(t, Options{Paths: []string{"a.bg"}, Bin: 10}, 21)
	checkError(t, err, "out of order at a:50")
}

// FuzzRecords checks that any wiggle, SAM, BAM, chain file or file of fragments gives a stream that is whole, or an error that says where.
func FuzzRecords(f *testing.F) {
	const (
		plain = iota
		split
		pairs
		binned
		byBarcode
		modes
	)
	f.Add([]byte(someWiggle), uint8(plain))
	f.Add([]byte(someWiggle), uint8(binned))
	f.Add([]byte(oddReads), uint8(split))
	f.Add([]byte(oddReads+tabbed("p 99 c 5 9 2M = 20 17 AC II")), uint8(pairs))
	f.Add(plainBAM(oneRecord("r", 0, 4<<4)), uint8(split))
	f.Add([]byte(forwardChain+reverseChain), uint8(plain))
	f.Add([]byte(tabbed("1 5 9 TTAC-1 2", "2 0 3 AAGC-1 7")), uint8(byBarcode))
	f.Fuzz(func(t *testing.T, stored []byte, mode uint8) {
		mode %= modes
		options := Options{Paths: []string{Stdin}, Stdin: bytes.NewReader(stored), SkipBad: 2, ByBarcode: mode == byBarcode}
		options.Reads.Split, options.Reads.Fragments = mode == split, mode == pairs
		if mode == binned {
			options.Bin = 1 << 50 // so that the longest interval makes few bins
		}
		if _, err := send(t, options, 128); err != nil && !strings.HasPrefix(err.Error(), "stdin:") {
			t.Errorf("the error %q does not say where", err)
		}
	})
}
