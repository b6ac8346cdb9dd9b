package regionfile

import (
	"bytes"
	"cmp"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"arrayd/chunk"
)

func layoutOf(t testing.TB, f *Format, text string) *Layout {
	t.Helper()
	layout, _, _, err := NewHead("test", f, Columns{}, Unstated).read([]byte(text), 1)
	if err != nil {
		t.Fatal(err)
	}
	return layout
}

// dump returns the regions in the order they are sent, with the bits of each real.
func dump(rows *Rows) (lines []string) {
	_ = rows.Sorted(new(chunk.Batch), func(chromosome string, b *chunk.Batch) error {
		for i := range b.Len {
			line := chromosome
			for c := range b.Cols {
				line += " " + b.Cols[c].Value(i).String()
			}
			lines = append(lines, line)
		}
		return nil
	})
	return lines
}

// checkPathsAgree compares parseLines with the careful path alone.
func checkPathsAgree(t *testing.T, layout *Layout, text string) {
	t.Helper()
	var both, careful Parser
	var got, want []string
	rows := both.parseLines(layout, []byte(text), 1, func(line int, cause error) bool {
		got = append(got, fmt.Sprint(line, cause))
		return true
	})
	got = append(got, dump(rows)...)

	rows = careful.parseLines(layout, nil, 1, nil)
	for i, line := range strings.Split(text, "\n") {
		if err := careful.takeLine(line); err != nil {
			want = append(want, fmt.Sprint(i+1, err))
		}
	}
	rows.chromosomes = careful.chromosomes.names
	if want = append(want, dump(rows)...); !slices.Equal(got, want) {
		t.Fatalf("%q\nboth paths give   %q\nthe careful one %q", text, got, want)
	}
}

const (
	peakRow = "chr1\t10\t20\tp\t1\t+\t2.5\t-1\t3\t4\n"
	gtfRow  = "chr1\ts\texon\t10\t20\t.\t+\t0\tgene_id \"G\"; \n"
)

func TestAppendedRowIsSplitIntoItsFields(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		var text strings.Builder
		for range 1 + random.IntN(6) {
			text.WriteByte(`"\a`[random.IntN(3)])
		}
		want := []string{"chr1", text.String(), `"b"`}
		line, err := AppendRow(nil, want)
		if got := split(nil, strings.TrimSuffix(string(line), "\n"), 0); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q became %q, which is read as %q (%v)", want, line, got, err)
		}
	}
}

func randomDigits(random *rand.Rand) string {
	text := make([]byte, 1+random.IntN(1+random.IntN(20)))
	for i := range text {
		text[i] = digits[random.IntN(10)]
	}
	return string(text)
}

func TestFastPathAgreesWithCarefulPath(t *testing.T) {
	odd := []string{"", ".", ". ", " ", "-", "-1", "-0", "-0.0", "1.", ".5", "+5", "1e5", "1e999", "NA", "inf", "é", "\xff", "a\x01", `"q"`, "a b ",
		"chr1", "chr1 ", "chr12345", "chr123456", "#", "track", "*", "?", "1\t2", "\u00a0"}
	random := rand.New(rand.NewPCG(1, 2))
	for f, row := range map[*Format]string{narrowPeak: peakRow, gtf: gtfRow} {
		layout := layoutOf(t, f, row)
		for range 2000 {
			text := strings.Repeat(row, 3)
			for range 8 {
				fields := strings.Split(strings.TrimSuffix(row, "\n"), "\t")
				fields[random.IntN(len(fields))] = []string{
					odd[random.IntN(len(odd))], randomDigits(random), randomDigits(random) + "." + randomDigits(random), "-0." + randomDigits(random),
				}[random.IntN(4)]
				text += strings.Join(fields, "\t") + "\n" + strings.Repeat(row, random.IntN(3))
			}
			checkPathsAgree(t, layout, text)
		}
	}
}

func FuzzPathsAgree(f *testing.F) {
	f.Add(peakRow + peakRow)
	f.Add(gtfRow + gtfRow)
	layouts := []*Layout{layoutOf(f, narrowPeak, peakRow), layoutOf(f, gtf, gtfRow), layoutOf(f, bed, "c\t1\t2\tn\t3\n"), layoutOf(f, vcf, "1\t2\n")}
	f.Fuzz(func(t *testing.T, text string) {
		for _, layout := range layouts {
			checkPathsAgree(t, layout, text+"\n")
		}
	})
}

func TestWholeNumbersAreNeverRounded(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		text := []string{"", "-", "+"}[random.IntN(3)] + randomDigits(random) +
			[]string{"", ".", ".0", ".500", "." + randomDigits(random)}[random.IntN(5)] +
			[]string{"", fmt.Sprintf("e%+03d", random.IntN(30)-10)}[random.IntN(2)]
		exact, _ := new(big.Rat).SetString(text)
		fits := exact.IsInt() && exact.Num().IsInt64()
		if got, err := parseWhole(text); (err == nil) != fits || fits && got != exact.Num().Int64() {
			t.Fatalf("%s gave %d, %v", text, got, err)
		}
	}
}

func TestSortedAgreesWithAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var parser Parser
	for _, count := range []int{1, 2, 150, 1000, 15000} {
		for _, span := range []int64{1, 50, 1 << 20, 1 << 33, 1 << 61} {
			var text strings.Builder
			regions := make([][5]int64, count)
			for i := range regions {
				left := random.Int64N(span)
				r := [5]int64{int64(i % 3), left, left + random.Int64N(3), random.Int64N(3), int64(i)}
				fmt.Fprintf(&text, "c%d\t%d\t%d\tn%d\t.\t%c\n", r[0], r[1], r[2], r[4], ".+-"[r[3]])
				regions[i] = r
			}
			slices.SortStableFunc(regions, func(a, b [5]int64) int { return slices.Compare(a[:4], b[:4]) })
			got := dump(parser.parseLines(layoutOf(t, bed, text.String()), []byte(text.String()), 1, nil))
			if !slices.EqualFunc(got, regions, func(line string, r [5]int64) bool {
				return line == fmt.Sprintf("c%d %d %d %d 'n%d' null", r[0], r[1], r[2], r[3], r[4])
			}) {
				t.Fatalf("%d regions below %d are out of order", count, span)
			}
		}
	}
}

func TestSplitName(t *testing.T) {
	for file, want := range map[string]string{
		"K562.CTCF.narrowPeak.gz": "K562.CTCF narrowPeak", "a.BED.GZ": "a none", "hg19.chrom.sizes": "hg19 chrom.sizes",
		"a.bedGraph.txt.zst": "a bedGraph", "a.v1": "a.v1 none", "bed": "bed none", "S_0.gdm": "S_0 none",
		"a.narrowPeak.bed": "a narrowPeak", "a.interval_list.bed": "a.interval_list none", "a.bedpe.bed": "a.bedpe none",
		"a.interval_list": "a interval_list", "a.tagAlign.gz": "a.tagAlign tagAlign",
	} {
		sample, f := SplitName(file)
		if got := sample + " " + cmp.Or(f, &Format{name: "none"}).name; got != want {
			t.Errorf("%s gave %q, want %q", file, got, want)
		}
	}
}

func BenchmarkParseAndSort(b *testing.B) {
	const rows = 50_000
	random := rand.New(rand.NewPCG(7, 8))
	var text bytes.Buffer
	for range rows {
		left := random.IntN(200_000_000)
		fmt.Fprintf(&text, "chr%d\t%d\t%d\t.\t%.4f\t%c\n", 1+random.IntN(23), left, left+random.IntN(1000), random.Float64(), ".+-"[random.IntN(3)])
	}
	layout := layoutOf(b, bed, text.String())
	var parser Parser
	var batch chunk.Batch
	b.ReportAllocs()
	for b.Loop() {
		_ = parser.parseLines(layout, text.Bytes(), 1, nil).Sorted(&batch, func(string, *chunk.Batch) error { return nil })
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/region")
}
