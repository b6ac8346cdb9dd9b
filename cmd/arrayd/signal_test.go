package main

import (
	"fmt"
	"image/png"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"arrayd/internal/testing/testenv"
)

func TestProfilesEqualThoseOfDeepTools(t *testing.T) {
	folder := testenv.Shared(t, "data", "real", "profiles")
	d := newDesk(t)
	d.do("load", "REF", folder+"/test2.bed")
	d.do("load", "SIGNAL", folder+"/test.bw")
	for file, keyword := range map[string]string{"master.mat": "anchor:'start'", "master_center.mat": "anchor:'center'", "master_scale_reg.mat": "body:100"} {
		got := map[string][]string{}
		for cell := range strings.SplitSeq(d.columnsOf("region_profile(REF_RD, SIGNAL_RD, 100, 100, bin:1, "+keyword+")", "name,value"), ";") {
			name, text, _ := strings.Cut(cell, "|")
			shown := "nan"
			if value, err := strconv.ParseFloat(text, 64); err == nil {
				shown = fmt.Sprintf("%f", value)
			}
			got[name] = append(got[name], shown)
		}
		recorded := strings.Split(strings.TrimSpace(d.read(folder+"/"+file)), "\n")[1:]
		for _, line := range recorded {
			if fields := strings.Fields(line); !slices.Equal(got[fields[3]], fields[6:]) || len(got) != len(recorded) {
				t.Errorf("%s: got\n%v\nfor\n%s", file, got[fields[3]], line)
			}
		}
	}
}

// The recorded matrices have bins of one base, so they say nothing of how a bin is averaged.
func TestWideBinsEqualComputeMatrix(t *testing.T) {
	folder := testenv.Shared(t, "data", "real")
	d := newDesk(t)
	d.do("load", "SIGNAL", folder+"/formats/hela_h3k4_chr22.bedGraph.gz")
	d.do("load", "GENES", folder+"/reference/genes_chr22.bed.gz")
	d.write("chr22.sizes", "chr22\t51304566\n")
	d.do("export", "--sizes", "chr22.sizes", "-o", "signal.bw", "SIGNAL_RD")
	const genes = "limit(filter(GENES_RD, left > 38000000 and right - left > 1000), 100)"
	d.do("export", "-o", "genes.bed", genes)
	for keywords, flags := range map[string]string{
		"anchor:'end'":                    "reference-point --referencePoint TES",
		"anchor:'center', missing:'zero'": "reference-point --referencePoint center --missingDataAsZero",
		"body:2500":                       "scale-regions -m 2500",
	} {
		d.outside("computeMatrix", strings.Fields(flags+" -b 4000 -a 12000 -bs 500 -R genes.bed -S signal.bw -o theirs.gz")...)
		d.do("export", "--value", "value", "-o", "ours.npy", "region_profile("+genes+", SIGNAL_RD, 4000, 12000, bin:500, "+keywords+")")
		d.outside("/usr/bin/python3", "-c", `import numpy
ours, theirs = numpy.load("ours.npy")[0], numpy.genfromtxt("theirs.gz", skip_header=1, comments=None)[:, 6:]
assert (theirs > 0).sum() > 100
numpy.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6, err_msg="`+keywords+`")`)
	}
}

func TestCountsInPeaksEqualMulticov(t *testing.T) {
	reads := testenv.Shared(t, "data", "real", "reads", "paired.bam")
	d := newDesk(t)
	d.write("a.bam", d.read(reads))
	d.outside(testenv.Program(t, "samtools"), "index", "a.bam")
	var peaks strings.Builder
	for left := 0; left < 11_000; left += 37 {
		fmt.Fprintf(&peaks, "chr2L\t%d\t%d\n", left, left+1+left%1100)
	}
	d.write("peaks.bed", peaks.String())
	d.do("load", "PEAKS", "peaks.bed")
	d.do("load", "--min-mapq", "2", "--exclude-flags", "dup,QCFAIL", "READS", "a.bam", "a.bam.bai")
	want := d.outside(testenv.Program(t, "bedtools"), "multicov", "-q", "2", "-bams", "a.bam", "-bed", "peaks.bed")
	d.equal(d.do("export", "--format", "bedGraph", "--value", "count", "region_map(PEAKS_RD, READS_RD)"), want)
}

func TestFeatureCountsReadsOurSAFAndGTF(t *testing.T) {
	reads := testenv.Shared(t, "data", "real", "reads", "paired.bam")
	d := newDesk(t)
	var peaks strings.Builder
	for left := 0; left < 11_000; left += 370 {
		fmt.Fprintf(&peaks, "chr2L\t%d\t%d\tpeak%d\n", left, left+1+left%300, left)
	}
	d.write("peaks.bed", peaks.String())
	d.do("load", "PEAKS", "peaks.bed")
	d.do("load", "READS", reads)
	want := d.columnsOf("region_map(PEAKS_RD, READS_RD)", "name,count")
	for _, format := range []string{"SAF", "GTF"} {
		d.write("peaks.txt", d.do("export", "--format", strings.ToLower(format), "PEAKS_RD"))
		// These flags have it count every read in every peak that the read overlaps.
		d.outside("featureCounts", "-p", "-O", "-M", "-F", format, "-a", "peaks.txt", "-o", "counts.txt", reads)
		var got []string
		for _, line := range strings.Split(strings.TrimSpace(d.read("counts.txt")), "\n")[2:] {
			fields := strings.Fields(line)
			got = append(got, fields[0]+"|"+fields[len(fields)-1])
		}
		d.equal(strings.Join(got, ";"), want)
	}
}

func TestDamagedFilesStoreNothing(t *testing.T) {
	folder := testenv.Shared(t, "data", "real")
	for file, place := range map[string]string{"signal/fixedStep.bw": "at byte", "signal/chr22.bb": "at byte", "reads/paired.bam": "record"} {
		d := newDesk(t)
		sound := d.read(folder + "/" + file)
		half := len(sound) / 2
		d.put("cut", sound[:half], "overwritten", sound[:half]+strings.Repeat("?", 100)+sound[half+100:])
		d.do("load", "A", folder+"/"+file)
		const state = "list('arrays'); versions(A_RD); aggregate(A_RD, count(*))"
		before := d.do("shell", "-c", state)
		for _, damaged := range []string{"cut", "overwritten"} {
			for _, target := range []string{"B", "--append A", "--replace A"} {
				d.refuses(1, damaged+": "+place, slices.Concat([]string{"load", "--skip-bad", "9"}, strings.Fields(target), []string{damaged})...)
			}
		}
		d.equal(d.do("shell", "-c", state), before)
	}
}

func TestFlagsForSignalAndReadsAreChecked(t *testing.T) {
	d := newDesk(t)
	d.write("a.bed", "chr1\t1\t2\n")
	for flags, message := range map[string]string{
		"--bin 0": "not a number of bases", "--min-mapq 256": "from 0 to 255", "--exclude-flags DUPS": "nor one of PAIRED",
		"--require-flags 3 --exclude-flags 0x2": "share a flag", "--sample-by cell": "not file or barcode",
	} {
		d.refuses(2, message, append([]string{"load", "A", "a.bed"}, strings.Fields(flags)...)...)
	}
	d.refuses(1, "a.bed: --fragments, --split, --min-mapq", "load", "--split", "A", "a.bed")
}

const printBigFile = `import sys, pyBigWig
f = pyBigWig.open(sys.argv[1])
for name, length in f.chroms().items():
    for item in (f.entries(name, 0, length) if f.isBigBed() else f.intervals(name)) or []: print(name, *item, sep="\t")`

func TestPyBigWigReadsOurExports(t *testing.T) {
	folder := testenv.Shared(t, "data", "real")
	d := newDesk(t)
	printed := func(path string) string {
		return d.outside(testenv.Program(t, "/usr/bin/python3"), "-c", printBigFile, path)
	}
	sizes := folder + "/reference/hg19.chrom.sizes"
	d.do("load", "SIZES", sizes)

	d.do("load", "SIGNAL", folder+"/signal/fixedStep.bw")
	d.do("export", "--sizes", sizes, "-o", "a.bw", "SIGNAL_RD")
	if printed("a.bw") != printed(folder+"/signal/fixedStep.bw") {
		t.Error("the bigWig differs from the one that was loaded")
	}
	for name, file := range map[string]string{"GENES": "signal/chr22.bb", "PEAKS": "formats/macs_ctcf_chr22.narrowPeak"} {
		d.do("load", name, folder+"/"+file)
		d.write("a.bb", d.do("export", "--sizes", "SIZES_RD", "--format", "bigBed", name+"_RD"))
		d.do("load", "--replace", "AGAIN", "a.bb")
		if printed("a.bb") != d.do("export", "--format", "bed", name+"_RD") || d.csv("scan(AGAIN_RD)") != d.csv("scan("+name+"_RD)") {
			t.Errorf("the bigBed of %s differs from it", file)
		}
	}
}

func TestBigWigAndBigBedOfSmallSamples(t *testing.T) {
	d := newDesk(t)
	d.put("a.bg", "chr2\t0\t5\t1.5\nchr1\t3\t9\t.\nchr1\t9\t12\t-2\n", "b.bg", "chr2\t4\t6\t7\n", "c.bg", "",
		"g.sizes", "chr1\t12\nchr2\t10\nchrM\t5\n", "short.sizes", "chr1\t11\nchr2\t10\n", "bad.sizes", "chr1\t12\nchr2\tx\n")
	d.do("load", "A", "a.bg", "b.bg", "c.bg")
	d.do("export", "--sizes", "g.sizes", "--format", "bigWig", "--per-sample", "-o", "tracks", "A_RD")
	d.equal(d.list("tracks"), "a.bw a.bw.meta b.bw b.bw.meta c.bw c.bw.meta")
	d.do("load", "B", "tracks")
	d.equal(d.csv("scan(B_RD)"), d.csv("filter(A_RD, value is not null)"))

	d.do("export", "--sizes", "g.sizes", "-o", "a.bb", `apply(filter(A_RD, sid = 2), "2 x", 3, peak, int64(null))`)
	d.do("load", "C", "a.bb")
	d.equal(d.csv("scan(C_RD)"), "sid,chr,left,right,strand,x,name,score,value,_2_x,peak\n1,chr2,4,6,.,0,,0,7,3,\n")

	const first = "filter(A_RD, sid = 1)"
	d.refuses(2, "give --sizes", "export", "-o", "x.bw", first)
	d.refuses(2, "--sizes is for bigWig", "export", "--sizes", "g.sizes", first)
	for _, c := range [][3]string{
		{"g.sizes", "A_RD", "chr2:4-6 overlaps the region before it"},
		{"short.sizes", first, "chr1:9-12 does not lie within the chromosome, which has 11 bases"},
		{"bad.sizes", first, "--sizes: bad.sizes:2: length x"},
		{"no.sizes", first, "no such file"},
		{"A_RD", first, "a size is from 0"},
		{"g.sizes", "project(apply(" + first + ", huge, 1e300), huge)", "32 bits cannot hold"},
	} {
		d.refuses(1, c[2], "export", "--sizes", c[0], "-o", "x.bw", c[1])
	}
	d.refuses(1, "does not lie within", "export", "--sizes", "short.sizes", "-o", "x.bb", first)
	if left := d.list("."); strings.Contains(left, "x.b") {
		t.Errorf("a failed export has left a file: %s", left)
	}
}

func TestPlotOfAProfile(t *testing.T) {
	d := newDesk(t)
	d.put("ref.bed", "c\t100\t110\tweak\t0\t+\nc\t300\t310\tstrong\t0\t-\n", "wt.bg", "c\t80\t100\t0\nc\t100\t120\t4\nc\t290\t310\t8\nc\t310\t330\t0\n")
	d.do("load", "REF", "ref.bed")
	d.do("load", "A", "wt.bg")
	const query = "region_profile(REF_RD, A_RD, 20, 20)"
	d.contains(d.do("shell", "-c", `\plot `+query), "wt\n6 ┤", "-20", "offset", "1 ┤........@@@@@@@@\n2 ┤........++++++++\n")
	d.do("shell", "-c", `\plot a.png `+query)
	file, err := os.Open("a.png")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := png.DecodeConfig(file); err != nil {
		t.Error(err)
	}
	d.refuses(1, "no bin of the profile has a value", "shell", "-c", `\plot filter(`+query+`, false)`)
}
