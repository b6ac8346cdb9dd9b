package load

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/biogo/hts/bgzf"
	"github.com/biogo/hts/sam"

	"arrayd/internal/formats/alignment"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/notice"
	"arrayd/internal/testing/testenv"
)

// oddReads have every operation of a CIGAR, and every way of not being mapped.
var oddReads = tabbed(
	"@SQ SN:c LN:1000000",
	"r1 0 c 10 5 5M2D5M10N5M * 0 0 * *",
	"r2 0 c 10 5 * * 0 0 * *",
	"r3 193 c 11 255 5S * 0 0 * *",
	"r4 65 c 12 5 2H3S5=1X2I1P3N2N4M3N * 0 0 * *",
	"r5 272 c 13 0 3N4M * 0 0 ACGT IIII NM:i:0",
	"r6 0 * 0 5 4M * 0 0 * *",
	"r7 4 c 14 5 4M * 0 0 * *",
)

// asBamToBed returns a sample of reads without its last feature, mapq, having checked that this is the score.
func asBamToBed(t *testing.T, lines []string) []string {
	for i, line := range lines {
		fields := strings.Fields(line)
		if fields[5] != fields[6] {
			t.Fatalf("the score of %s is not its mapq", line)
		}
		lines[i] = strings.Join(fields[:6], " ")
	}
	return lines
}

func TestReadsEqualBamToBed(t *testing.T) {
	reads := testenv.Shared(t, "data", "real", "reads")
	// The last read has too many operations for a record of BAM, which keeps them in a tag.
	inFolder(t, "odd.sam", oddReads+tabbed("long 0 c 20 1 "+strings.Repeat("1M1D1M2N", 17_000)+"1M * 0 0 "+strings.Repeat("A", 34_001)+" * XA:Z:x XB:B:s,1"))
	outputOf(t, "samtools", "view", "-b", "-o", "odd.bam", "odd.sam")
	for _, c := range []struct {
		path     string
		reads    alignment.Selection
		samtools string
	}{
		{path: reads + "/paired.bam"},
		{path: reads + "/test1.bam"},
		{reads + "/test_filtering.bam", alignment.Selection{MinMapQ: 10, Excluded: sam.Reverse | sam.Duplicate}, "-q 10 -F 1040"},
		{reads + "/paired.bam", alignment.Selection{MinMapQ: 2, Required: sam.ProperPair | sam.Read2}, "-q 2 -f 130"},
		{path: "odd.bam"},
		{path: "odd.bam", reads: alignment.Selection{Split: true}},
	} {
		outputOf(t, "samtools", slices.Concat([]string{"view", "-b", "-o", "chosen.bam"}, strings.Fields(c.samtools), []string{c.path})...)
		outputOf(t, "samtools", "view", "-o", "headless", c.path)
		args := []string{"bamtobed", "-i", "chosen.bam"}
		if c.reads.Split {
			args = append(args, "-split")
		}
		must(t, os.WriteFile("want.bed", []byte(outputOf(t, "bedtools", args...)), 0o666))
		want := mustSend(t, paths("want.bed"), 0).lines(0)
		options := Options{Paths: []string{c.path, "headless"}, Reads: c.reads}
		if c.path == "odd.bam" {
			options.Paths[1] = "odd.sam"
		}
		s := mustSend(t, options, 50_000)
		checkSameRegions(t, asBamToBed(t, s.lines(0)), want)
		checkSameRegions(t, asBamToBed(t, s.lines(1)), want)
	}
}

func TestFragmentsSpanWhatBamToBedPairs(t *testing.T) {
	path := testenv.Shared(t, "data", "real", "reads", "paired.bam")
	inFolder(t)
	outputOf(t, "samtools", "view", "-b", "-f", "2", "-o", "proper.bam", path)
	outputOf(t, "samtools", "sort", "-n", "-o", "named.bam", "proper.bam")
	found := map[string]bool{}
	for _, line := range mustSend(t, Options{Paths: []string{path}, Reads: alignment.Selection{Fragments: true}}, 0).lines(0) {
		found[strings.Join(strings.Fields(line)[:5], " ")] = true
	}
	if want := outputOf(t, "samtools", "view", "-c", "-f", "67", "-F", "2316", path); fmt.Sprintln(len(found)) != want {
		t.Errorf("got %d fragments, want %s", len(found), want)
	}
	pairs := 0
	for line := range strings.Lines(outputOf(t, "sh", "-c", "bedtools bamtobed -bedpe -mate1 -i named.bam 2>/dev/null")) {
		var chromosome, name, strand, unused string
		var start1, end1, start2, end2 int
		_, err := fmt.Sscan(line, &chromosome, &start1, &end1, &unused, &start2, &end2, &name, &unused, &strand)
		must(t, err)
		if want := fmt.Sprintf("%s %d %d %s '%s'", chromosome, min(start1, start2), max(end1, end2), strand, name); !found[want] {
			t.Fatalf("there is no fragment %s for %s", want, line)
		}
		pairs++
	}
	if pairs < len(found)*9/10 { // the file is an excerpt, and lacks some mates
		t.Errorf("bedtools finds only %d pairs", pairs)
	}
}

func TestSpacesAtTheEndsOfSAMsLines(t *testing.T) {
	inFolder(t, "a.txt", "r\t0\tc\t8\t5\t2M\t*\t0\t0\tAC\tII \n  \n")
	checkLines(t, mustSend(t, paths("a.txt"), 0).lines(0), "c 7 9 + 'r' 5 5")
}

func TestFragmentsOfUnpairedReadsDrawADoubt(t *testing.T) {
	inFolder(t, "a.sam", oddReads)
	s := mustSend(t, Options{Paths: []string{"a.sam"}, Reads: alignment.Selection{Fragments: true}}, 0)
	if len(s.warnings) != 1 || !strings.Contains(s.warnings[0], "no proper pair") {
		t.Error(s.warnings)
	}
}

func littleEndian(values ...any) (encoded []byte) {
	for _, value := range values {
		encoded, _ = binary.Append(encoded, binary.LittleEndian, value)
	}
	return encoded
}

// oneRecord returns a read at position 7, without a sequence.
func oneRecord(name string, reference int32, cigar uint32) []byte {
	fields := littleEndian(reference, int32(7), uint8(len(name)+1), uint8(30), []uint16{0, 1, 0}, []int32{0, -1, -1, 0}, []byte(name+"\x00"), cigar)
	return littleEndian(int32(len(fields)), fields)
}

func plainBAM(records ...[]byte) []byte {
	return littleEndian([]byte("BAM\x01"), []int32{0, 1, 2}, []byte("c\x00"), int32(1000), slices.Concat(records...))
}

func bgzipped(t *testing.T, plain []byte) []byte {
	var file bytes.Buffer
	w := bgzf.NewWriter(&file, 1)
	_, err := w.Write(plain)
	must(t, err)
	must(t, w.Close())
	return file.Bytes()
}

func TestDamagedReadsAreRefusedWithTheirPlace(t *testing.T) {
	const endMarkerBytes = 28
	good := oneRecord("r", 0, 4<<4)
	sound := bgzipped(t, plainBAM(slices.Repeat(good, 5000)))
	load := func(stored []byte) (*sent, error) {
		return send(t, Options{Paths: []string{Stdin}, Stdin: bytes.NewReader(stored)}, 100_000)
	}
	if s, err := load(sound); err != nil || len(s.regions[0]) != 5000 || s.lines(0)[0] != "c 7 11 + 'r' 30 30" {
		t.Fatal(err, s.lines(0)[:1])
	}
	flipped := slices.Clone(sound)
	flipped[len(flipped)-endMarkerBytes-6] ^= 1
	for want, stored := range map[string][]byte{
		"stdin: record 5001: the file is cut short at byte":   sound[:len(sound)-endMarkerBytes],
		"is damaged: the checksum is wrong":                   flipped,
		"no compressed block starts at byte":                  slices.Concat(sound, make([]byte, 30)),
		"record 2: the file is cut short within the record":   plainBAM(good, good[:20]),
		"record 2: the file is damaged: a record has from":    plainBAM(good, littleEndian(int32(0)), good),
		"and this claims 2147483647":                          plainBAM(littleEndian(int32(1<<31 - 1))),
		"record 3: the file is damaged: the read is on refe":  plainBAM(good, good, oneRecord("r", 1, 0)),
		"record 1: the CIGAR has the unknown operation 15":    plainBAM(oneRecord("r", 0, 15)),
		"record 1: the read's name is not UTF-8":              plainBAM(oneRecord("\xff", 0, 0)),
		"in the header: 2147483647 bytes of text; the limit":  littleEndian([]byte("BAM\x01"), int32(1<<31-1)),
		`stdin:9: CIGAR "5M3" is not`:                         []byte(oddReads + tabbed("r 0 c 1 0 5M3 * 0 0 * *")),
		`stdin:9: MAPQ "256" is not`:                          []byte(oddReads + tabbed("r 0 c 1 256 5M * 0 0 * *")),
		"stdin:9: the row is damaged or cut short: SEQ has 4": []byte(oddReads + tabbed("r 0 c 1 0 4M * 0 0 ACGT II")),
		"SEQ has 4 bases, and CIGAR has 5":                    []byte(oddReads + tabbed("r 0 c 1 0 1S4M2D * 0 0 ACGT *")),
		"stdin:9: SAM has at least 11 columns":                []byte(oddReads + tabbed("r 0 c 1 0 5M")),
	} {
		_, err := load(stored)
		checkError(t, err, want)
	}
	for size := 1; size < len(sound); size += 5 {
		if _, err := load(sound[:size]); err == nil {
			t.Errorf("the first %d bytes pass for a whole file", size)
		}
	}
}

func TestEachCellIsASample(t *testing.T) {
	inFolder(t,
		"a.tsv", tabbed("# a remark", "1 5 9 TT-1 2", "1 5 9 AA-1 1", "1 5 9 TT-1 1", "1 2 4 TT-1 .", "2 0 3 AA-1 7"), "a.tsv.meta", "donor\tx\n",
		"b.tsv", tabbed("1 1 2 AA-1 1 -"), "c.bed", "1 1 2\n", "d.tsv", tabbed("1 1 2 . 1"))
	s := mustSend(t, Options{Paths: []string{"a.tsv", "b.tsv"}, ByBarcode: true}, 16)
	checkLines(t, []string{s.metadata(0), s.metadata(1), s.metadata(2)},
		"sample=a#AA-1|barcode=AA-1|file=a.tsv|donor=x", "sample=a#TT-1|barcode=TT-1|file=a.tsv|donor=x", "sample=b#AA-1|barcode=AA-1|file=b.tsv")
	checkLines(t, slices.Concat(s.lines(0), s.lines(1), s.lines(2)),
		"1 5 9 . 'AA-1' 1", "2 0 3 . 'AA-1' 7", "1 2 4 . 'TT-1' null", "1 5 9 . 'TT-1' 2", "1 5 9 . 'TT-1' 1", "1 1 2 - 'AA-1' 1")
	for _, path := range []string{"c.bed", "d.tsv"} {
		_, err := send(t, Options{Paths: []string{path}, ByBarcode: true}, 0)
		checkError(t, err, path+": the fragment 1:1-2 has no barcode")
	}
}

func TestCellsThatGoThroughTheDiskLoseNothing(t *testing.T) {
	options := Options{Paths: []string{testenv.Shared(t, "data", "real", "reads", "test.fragments.tsv.gz")}, Notices: new(notice.Log)}
	want := map[string][]string{}
	for _, line := range mustSend(t, options, 0).lines(0) {
		barcode := strings.Trim(strings.Fields(line)[4], "'")
		want[barcode] = append(want[barcode], line)
	}
	options.ByBarcode = true
	l, err := Plan(options)
	must(t, err)
	l.pieceBytes, l.cellBytes = 100_000, 20_000
	var stream bytes.Buffer
	totals, err := l.Send(context.Background(), &stream, io.Discard)
	must(t, err)
	s := &sent{samples: map[int]loadstream.Sample{}, regions: map[int][]sentRegion{}}
	must(t, s.decode(&stream))
	if totals.Samples != len(want) || len(s.samples) != len(want) || totals.Regions != 57_115 {
		t.Fatalf("%+v, for %d cells", totals, len(want))
	}
	for number, sample := range s.samples {
		checkSameRegions(t, s.lines(number), want[sample.Metadata[0].Value])
	}
}
