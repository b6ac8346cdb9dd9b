package bbi

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zlib"

	"arrayd/internal/testing/testenv"
)

// readAll returns a line for each item of a file.
func readAll(stored []byte) (lines []string, err error) {
	f, err := Open(bytes.NewReader(stored), int64(len(stored)))
	if err != nil {
		return nil, err
	}
	blocks, err := f.Blocks()
	if err != nil {
		return nil, err
	}
	var decoder Decoder
	for {
		block, found, err := blocks.Next()
		if !found {
			return lines, err
		}
		if f.Kind == BigBed {
			entries, err := decoder.Entries(f, block)
			if err != nil {
				return nil, err
			}
			for _, e := range entries {
				lines = append(lines, fmt.Sprintf("%s %d %d %s", e.Chromosome.Name, e.Start, e.End, e.Rest))
			}
			continue
		}
		chromosome, intervals, err := decoder.Intervals(f, block)
		if err != nil {
			return nil, err
		}
		for _, i := range intervals {
			lines = append(lines, intervalLine(chromosome.Name, i))
		}
	}
}

func intervalLine(chromosome string, i Interval) string {
	return fmt.Sprintf("%s %d %d %.9g", chromosome, i.Start, i.End, float64(i.Value))
}

func python(t *testing.T, script string, args ...string) string {
	t.Helper()
	program := testenv.Program(t, "/usr/bin/python3")
	output, err := exec.Command(program, append([]string{"-c", "import sys, pyBigWig\n" + script}, args...)...).CombinedOutput()
	if bytes.Contains(output, []byte("ModuleNotFoundError")) {
		testenv.Missing(t, "%s", output)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

// readByPyBigWig is [readAll] by a program that we did not write.
func readByPyBigWig(t *testing.T, path string) []string {
	t.Helper()
	text := python(t, `f = pyBigWig.open(sys.argv[1])
for name, length in f.chroms().items():
    if f.isBigBed(): sys.stdout.write("".join("%s %d %d %s\n" % (name, *e) for e in f.entries(name, 0, length) or []))
    else: sys.stdout.write("".join("%s %d %d %.9g\n" % (name, *i) for i in f.intervals(name) or []))`, path)
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

func checkLines(t *testing.T, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("item %d is %q, want %q", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d items, want %d", len(got), len(want))
	}
}

func mustRead(t *testing.T, path string) []string {
	t.Helper()
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	lines, err := readAll(stored)
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

func TestRealFilesAreReadAsPyBigWigReadsThem(t *testing.T) {
	for _, name := range []string{"cow.bw", "fixedStep.bw", "variable_step.bw", "chr22.bb", "transcripts.bb"} {
		t.Run(name, func(t *testing.T) {
			path := testenv.Shared(t, "data", "real", "signal", name)
			checkLines(t, mustRead(t, path), readByPyBigWig(t, path))
		})
	}
}

func TestFilesThatPyBigWigWrites(t *testing.T) {
	path := t.TempDir() + "/a.bw"
	python(t, `f = pyBigWig.open(sys.argv[1], "w")
names = ["s%d" % i for i in range(300)]
f.addHeader([(name, 100000) for name in names], maxZooms=1)
for name in names:
    f.addEntries([name] * 2, [0, 10], ends=[5, 12], values=[0.1, -2.0])
    f.addEntries(name, [20, 40], values=[1.0, 2.0], span=7)
    f.addEntries(name, 100, values=[3.0, 4.0, 5.0], span=2, step=10)
f.close()`, path)
	checkLines(t, mustRead(t, path), readByPyBigWig(t, path))
}

// assemble builds a file of one chromosome without the writer, which has only one byte order and always compresses.
func assemble(kind Kind, order binary.ByteOrder, compressed bool, blocks ...[]any) []byte {
	encode := func(dst []byte, values ...any) []byte {
		for _, value := range values {
			dst, _ = binary.Append(dst, order, value)
		}
		return dst
	}
	h := header{Magic: uint32(kind), Version: 4, ChromosomeTree: 64, Columns: 4, StandardColumns: 4}
	file := encode(make([]byte, 64), chromosomeTreeHeader{Magic: chromosomeTreeMagic, Fanout: 1, KeyBytes: 4, ValueBytes: 8, Chromosomes: 1},
		nodeHeader{IsLeaf: 1, Items: 1}, []byte("c1\x00\x00"), uint32(7), uint32(1000))
	h.Data = uint64(len(file))
	file = encode(file, uint64(len(blocks)))
	var leaves []indexLeaf
	for _, values := range blocks {
		block := encode(nil, values...)
		if compressed {
			var packed bytes.Buffer
			w := zlib.NewWriter(&packed)
			_, _ = w.Write(block)
			_ = w.Close()
			block, h.LargestBlock = packed.Bytes(), 100
		}
		leaves, file = append(leaves, indexLeaf{Offset: uint64(len(file)), Size: uint64(len(block))}), append(file, block...)
	}
	h.Index = uint64(len(file))
	file = encode(file, indexHeader{Magic: indexMagic, Blocks: uint64(len(blocks))}, nodeHeader{IsLeaf: 1, Items: uint16(len(blocks))}, leaves, h.Magic)
	copy(file, encode(nil, h))
	return file
}

var (
	threeSections = [][]any{
		{sectionHeader{Chromosome: 7, Kind: bedGraphSection, Items: 1}, uint32(1), uint32(4), float32(0.5)},
		{sectionHeader{Chromosome: 7, Kind: variableStepSection, Width: 2, Items: 2}, uint32(10), float32(-1), uint32(15), float32(2)},
		{sectionHeader{Chromosome: 7, Kind: fixedStepSection, Start: 300, Step: 10, Width: 3, Items: 2}, float32(3), float32(4)},
	}
	twoEntries = []any{[]uint32{7, 5, 300}, []byte("a\x00"), []uint32{7, 6, 6}, []byte("b c\x00")}
)

func TestEveryKindOfSectionInEitherByteOrder(t *testing.T) {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		for _, compressed := range []bool{false, true} {
			intervals, wigErr := readAll(assemble(BigWig, order, compressed, threeSections...))
			entries, bedErr := readAll(assemble(BigBed, order, compressed, twoEntries))
			if err := errors.Join(wigErr, bedErr); err != nil {
				t.Fatal(order, compressed, err)
			}
			checkLines(t, intervals, []string{"c1 1 4 0.5", "c1 10 12 -1", "c1 15 17 2", "c1 300 303 3", "c1 310 313 4"})
			checkLines(t, entries, []string{"c1 5 300 a", "c1 6 6 b c"})
		}
	}
}

func TestDamageIsRefusedWithItsPlace(t *testing.T) {
	little := binary.LittleEndian
	sound := assemble(BigWig, little, true, threeSections...)
	root := int(little.Uint64(sound[24:])) + 48
	changed := func(at int, values ...any) []byte {
		file := slices.Clone(sound)
		copy(file[at:], appendFixed(nil, values...))
		return file
	}
	wig := func(values ...any) []byte { return assemble(BigWig, little, true, values) }
	for want, file := range map[string][]byte{
		"at byte 4: the file is bigWig of version 9":                    changed(4, uint16(9)),
		"at byte 200: the file is cut short":                            sound[:200],
		"at byte 64: the file has 1099511627776 chromosomes":            changed(80, uint64(1<<40)),
		"at byte 120: the file is damaged: a block cannot be":           changed(130, uint32(0xdeadbeef)),
		"the index runs in a circle":                                    changed(root, nodeHeader{Items: 1}, indexBranch{Child: uint64(root)}),
		"the index lists 2 blocks, and announces 3":                     changed(root+2, uint16(2)),
		"does not come after the one before":                            changed(root+4+32+16, uint64(120)),
		"a block past the file's end":                                   changed(root+4+24, uint64(1<<63)),
		"more than the 100 bytes that the header allows":                wig(make([]byte, 1<<20)),
		"chromosome number 8":                                           wig(sectionHeader{Chromosome: 8, Kind: fixedStepSection}),
		"0 bytes for 9 items":                                           wig(sectionHeader{Chromosome: 7, Kind: fixedStepSection, Items: 9}),
		"ends before it starts, or past base":                           wig(sectionHeader{Chromosome: 7, Kind: fixedStepSection, Start: 1 << 31, Step: 1 << 31, Items: 2}, uint64(0)),
		"at byte 120: the file is damaged: a block ends within its ent": assemble(BigBed, little, false, []any{[]uint32{7, 1, 2}, []byte("a")}),
	} {
		if _, err := readAll(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for size := range sound {
		if _, err := readAll(sound[:size]); err == nil {
			t.Errorf("the first %d bytes pass for a whole file", size)
		}
	}
}

func TestAutoSQL(t *testing.T) {
	columns, err := parseAutoSQL(`table t "a (b); c" ( string chrom; "x; \"y\"" # note; more
		uint  n primary ; "" char [2] code;"" int[n]sizes; "" enum(a, b) kind; "" double p.adj; "(" )`)
	const want = "[{chrom string} {n uint} {code char[2]} {sizes int[n]} {kind enum(a, b)} {p.adj double}]"
	if got := fmt.Sprint(columns); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := parseAutoSQL("table t ( uint; )"); err == nil {
		t.Error("a column without a name is taken")
	}
}

func FuzzRead(f *testing.F) {
	for _, compressed := range []bool{false, true} {
		f.Add(assemble(BigWig, binary.LittleEndian, compressed, threeSections...))
		f.Add(assemble(BigBed, binary.BigEndian, compressed, twoEntries))
	}
	f.Add([]byte(*writeBed(f, []Chromosome{{"a", 100}}, []Entry{{&Chromosome{Name: "a"}, 1, 2, "x"}})))
	f.Fuzz(func(t *testing.T, stored []byte) {
		_, err := readAll(stored)
		if _, placed := errors.AsType[*Error](err); err != nil && !placed {
			t.Errorf("the error has no place: %v", err)
		}
	})
}
