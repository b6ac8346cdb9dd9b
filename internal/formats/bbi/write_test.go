package bbi

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// memory is a file.
type memory []byte

func (m *memory) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(*m).ReadAt(p, offset)
}

func (m *memory) WriteAt(p []byte, offset int64) (int, error) {
	*m = append(*m, make([]byte, max(0, int(offset)+len(p)-len(*m)))...)
	return copy((*m)[offset:], p), nil
}

func (m *memory) save(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, *m, 0o666))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeBed(t testing.TB, chromosomes []Chromosome, entries []Entry) *memory {
	file := new(memory)
	table := Table{Columns: []Column{{"chrom", "string"}, {"chromStart", "uint"}, {"chromEnd", "uint"}, {"name", "string"}}, Standard: 4}
	w, err := NewBedWriter(file, chromosomes, table)
	must(t, err)
	for _, e := range entries {
		must(t, w.Add(e.Chromosome.Name, int64(e.Start), int64(e.End), []byte(e.Rest)))
	}
	must(t, w.Close())
	return file
}

// manyChromosomes are too many for one node of either tree, and not in the order of their names.
func manyChromosomes() (chromosomes []Chromosome) {
	for i := range 300 {
		chromosomes = append(chromosomes, Chromosome{fmt.Sprint("chr", i), 1 << 20})
	}
	return chromosomes
}

// itemsOn gives the first chromosomes many blocks, and the last none.
func itemsOn(chromosome int) int {
	if chromosome < 3 {
		return 10_000
	}
	return min(2, 299-chromosome)
}

func TestPyBigWigReadsOurBigWig(t *testing.T) {
	random, file, chromosomes := rand.New(rand.NewPCG(1, 2)), new(memory), manyChromosomes()
	w, err := NewWigWriter(file, chromosomes)
	must(t, err)
	var want []string
	for c, chromosome := range chromosomes {
		end := uint32(0)
		for range itemsOn(c) {
			gap, width := uint32(3), uint32(20) // each of the first three chromosomes gets one kind of section
			if c%3 > 0 {
				gap = random.Uint32N(30)
			}
			if c%3 > 1 {
				width = 1 + random.Uint32N(90)
			}
			item := Interval{end + gap, end + gap + width, random.Float32()*10 - 1}
			must(t, w.Add(chromosome.Name, int64(item.Start), int64(item.End), item.Value))
			want, end = append(want, intervalLine(chromosome.Name, item)), item.End
		}
	}
	must(t, w.Close())
	path := file.save(t)
	checkLines(t, mustRead(t, path), want)
	checkLines(t, readByPyBigWig(t, path), want)

	// Unless it is told to be exact, pyBigWig answers from the widest level that fits a bin twice.
	got := python(t, `import math
f = pyBigWig.open(sys.argv[1])
for name in ["chr0", "chr1", "chr2", "chr250"]:
    for bins in [1, 4, 16, 64, 256]:
        for kind in ["mean", "min", "max", "coverage", "std"]:
            zoomed, exact = (f.stats(name, type=kind, nBins=bins, exact=e) for e in (False, True))
            assert all(a == b or math.isclose(a, b, rel_tol=1e-4, abs_tol=1e-4) for a, b in zip(zoomed, exact)), (name, bins, kind, zoomed, exact)
all = [i for name in f.chroms() for i in f.intervals(name) or []]
h = f.header()
print(h["nLevels"], h["nBasesCovered"] == sum(e - s for s, e, v in all), h["sumData"] == int(sum((e - s) * v for s, e, v in all)))`, path)
	if got != "2 True True\n" {
		t.Errorf("the levels, and whether the totals are right: %s", got)
	}
}

func TestPyBigWigReadsOurBigBed(t *testing.T) {
	random, chromosomes := rand.New(rand.NewPCG(3, 4)), manyChromosomes()
	var entries []Entry
	var want []string
	for c := range chromosomes {
		start := uint32(1)
		for i := range itemsOn(c) {
			start += random.Uint32N(40)
			e := Entry{&chromosomes[c], start, start + 1 + random.Uint32N(100), fmt.Sprint("peak ", i)}
			if i == 0 && c == 1 {
				e.End = 900_000
			}
			entries, want = append(entries, e), append(want, fmt.Sprintf("%s %d %d %s", e.Chromosome.Name, e.Start, e.End, e.Rest))
		}
	}
	path := writeBed(t, chromosomes, entries).save(t)
	checkLines(t, mustRead(t, path), want)
	checkLines(t, readByPyBigWig(t, path), want)

	// pyBigWig has no summaries of bigBed, so the first level is decoded here, and compared with the depth.
	got := python(t, `import numpy, struct, zlib
f, stored = pyBigWig.open(sys.argv[1]), open(sys.argv[1], "rb").read()
print(f.entries("chr1", 800000, 800001)[0][2], b"uint chromEnd;" in f.SQL())
width, _, at, end = struct.unpack_from("<IIQQ", stored, 64)
rest, records = stored[at + 4:end], []
while rest:
    z = zlib.decompressobj()
    records += struct.iter_unpack("<4I4f", z.decompress(rest))
    rest = z.unused_data
depth = numpy.zeros(1 << 20, int)
for s, e, _ in f.entries("chr1", 0, 1 << 20): depth[s:e] += 1
bins = [d[d > 0] for d in depth.reshape(-1, width) if d.any()]
print([r[3:] for r in records if r[0] == 1] == [(len(d), d.min(), d.max(), d.sum(), (d * d).sum()) for d in bins])
print(len(records) == struct.unpack_from("<I", stored, at)[0], sum(r[3] for r in records) == f.header()["nBasesCovered"])`, path)
	if got != "peak 0 True\nTrue\nTrue True\n" {
		t.Errorf("pyBigWig printed\n%s", got)
	}
}

func TestAFileWithoutItems(t *testing.T) {
	path := writeBed(t, []Chromosome{{"a", 100}}, nil).save(t)
	checkLines(t, mustRead(t, path), nil)
	checkLines(t, readByPyBigWig(t, path), nil)
}

func TestWhatBigWigCannotHold(t *testing.T) {
	for want, last := range map[string]Entry{
		"the sizes have no chromosome c": {&Chromosome{Name: "c"}, 0, 1, ""},
		"do not all come together":       {&Chromosome{Name: "a"}, 50, 60, ""},
		"which has 100 bases":            {&Chromosome{Name: "b"}, 90, 101, ""},
		"must be sorted":                 {&Chromosome{Name: "b"}, 0, 5, ""},
		"overlaps":                       {&Chromosome{Name: "b"}, 19, 30, ""},
		"has no bases":                   {&Chromosome{Name: "b"}, 30, 30, ""},
	} {
		w, err := NewWigWriter(new(memory), []Chromosome{{"a", 100}, {"b", 100}})
		must(t, err)
		must(t, w.Add("a", 10, 20, 1))
		must(t, w.Add("b", 10, 20, 1))
		if err := w.Add(last.Chromosome.Name, int64(last.Start), int64(last.End), 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// FuzzWriteAndRead takes each three bytes as a gap, a width and a value.
func FuzzWriteAndRead(f *testing.F) {
	f.Add([]byte{0, 1, 2, 0, 1, 3, 200, 255, 4})
	f.Fuzz(func(t *testing.T, steps []byte) {
		file := new(memory)
		w, err := NewWigWriter(file, []Chromosome{{"a", 1<<32 - 1}})
		must(t, err)
		var want []string
		for end := int64(0); len(steps) >= 3; steps = steps[3:] {
			start := end + int64(steps[0])<<(steps[2]%24)
			if end = start + 1 + int64(steps[1])<<(steps[2]%24); end >= 1<<32 {
				break
			}
			must(t, w.Add("a", start, end, float32(steps[2])))
			want = append(want, intervalLine("a", Interval{uint32(start), uint32(end), float32(steps[2])}))
		}
		must(t, w.Close())
		got, err := readAll(*file)
		must(t, err)
		checkLines(t, got, want)
	})
}
