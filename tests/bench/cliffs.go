package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"arrayd/internal/genome/synthetic"
)

func init() {
	suites["cliffs"] = suite{"region operators on awkward inputs, each beside a query that should cost about as much", measureCliffs}
}

// cliff is a query on an awkward input, and the ordinary one that its cost is given as a multiple of.
type cliff struct{ name, awkward, ordinary string }

// cliffGroup is the cliffs that share their data.
type cliffGroup struct {
	title  string
	load   func(*server) error
	cliffs []cliff
	// loads, if set, names the awkward dataset and the ordinary one, whose times to load are compared too.
	loads [2]string
}

// reduced returns a query that computes all the regions of another, and sends only a checksum.
func reduced(format string, args ...any) string {
	return "aggregate(apply(" + fmt.Sprintf(format, args...) + ", checksum, left + right), count(*), sum(checksum))"
}

func reducedMap(operator, reference, regions, column string) string {
	return fmt.Sprintf("aggregate(%s(%s, %s), sum(%s))", operator, reference, regions, column)
}

func reducedJaccard(first, second string) string {
	return fmt.Sprintf("aggregate(region_jaccard(%s, %s), sum(intersection), sum(pieces))", first, second)
}

// pileUpCliffs compares a million reads on one spot with as many that lie apart.
func pileUpCliffs() cliffGroup {
	const reads = "store(redimension(apply(build(<v:int64>[i=0:999999], i), sid, 1, chr, 0, left, %s, right, %[1]s + 100 + i %% 50, strand, 0, x, i), " +
		"<v:int64>[sid=1:*:0:32; chr=0:*:0:1; left=0:*; right=0:*; strand=0:2; x=0:*]), %s);"
	both := func(name, format string) cliff { return cliff{name, reduced(format, "PILE"), reduced(format, "APART")} }
	return cliffGroup{
		title: "a pile-up, beside regions apart",
		load: func(s *server) error {
			_, err := s.ask(fmt.Sprintf(reads, "(i % 61)", "PILE") + fmt.Sprintf(reads, "(i * 200)", "APART"))
			return err
		},
		cliffs: []cliff{
			both("pile-up: subtract", "region_subtract(%s, %[1]s)"),
			both("pile-up: fraction", "region_filter(%s, %[1]s, fraction:0.9)"),
			both("pile-up: closest, first", "region_closest(%s, %[1]s, ties:'first')"),
			{"pile-up: coverage", reducedMap("region_coverage", "PILE", "PILE", "covered"), reducedMap("region_coverage", "APART", "APART", "covered")},
		},
	}
}

// wholeDatasetCliffs are queries on the benchmark's own dataset.
func wholeDatasetCliffs() cliffGroup {
	const box = "'chr1:5000001-5100000'"
	few := "locus(REF_RD, " + box + ")"
	return cliffGroup{
		title: "jaccard beside Q5; a part beside all",
		load:  (*server).loadUsual,
		cliffs: []cliff{
			{"jaccard of all with all", reducedJaccard("DS_RD", "DS_RD"), q5.afl},
			{"filter of 100 kb", reduced("region_filter(%s, DS_RD)", few), reduced("region_filter(REF_RD, DS_RD)")},
			{"filter of scattered regions", reduced("region_filter(filter(REF_RD, score < 0.001), DS_RD)"), reduced("region_filter(REF_RD, DS_RD)")},
			{"map onto 100 kb", reducedMap("region_map", few, "DS_RD", "count"), reducedMap("region_map", "REF_RD", "DS_RD", "count")},
			{"100 kb of an intersect", reduced("locus(region_intersect(DS_RD, REF_RD), %s)", box), reduced("region_intersect(DS_RD, REF_RD)")},
			{"a condition over a join", reduced("filter(region_join(REF_RD, DS_RD), b_sid = 7)"), reduced("region_join(REF_RD, DS_RD)")},
			{"5 cells of a slop", reduced("limit(region_slop(DS_RD, 9, 9), 5)"), reduced("limit(region_slop(DS_RD, 9, 9), null)")},
		},
	}
}

// spreadCliffs compares two datasets of equally many regions. Each has a reference and sizes, whose names are given after its own.
func spreadCliffs(title string, load func(*server) error, awkward, ordinary [3]string) cliffGroup {
	both := func(name string, query func(regions, reference, sizes string) string) cliff {
		return cliff{title + ": " + name, query(awkward[0], awkward[1], awkward[2]), query(ordinary[0], ordinary[1], ordinary[2])}
	}
	loads := [2]string{strings.TrimSuffix(awkward[0], "_RD"), strings.TrimSuffix(ordinary[0], "_RD")}
	return cliffGroup{title: title + ", beside the usual spread", load: load, loads: loads, cliffs: []cliff{
		both("merge", func(regions, _, _ string) string { return reduced("region_merge(%s)", regions) }),
		both("histogram", func(regions, _, _ string) string { return reduced("region_histogram(%s)", regions) }),
		both("group by sample", func(regions, _, _ string) string {
			return fmt.Sprintf("aggregate(aggregate(%s, avg(score) as mean, sid), sum(mean))", regions)
		}),
		both("map", func(regions, reference, _ string) string {
			return reducedMap("region_map", reference, regions, "count")
		}),
		both("complement", func(regions, _, sizes string) string { return reduced("region_complement(%s, %s)", regions, sizes) }),
		both("jaccard", func(regions, reference, _ string) string { return reducedJaccard(regions, reference) }),
		both("filter", func(regions, reference, _ string) string { return reduced("region_filter(%s, %s)", regions, reference) }),
	}}
}

func measureCliffs(b *bench) error {
	for _, group := range []cliffGroup{
		pileUpCliffs(),
		wholeDatasetCliffs(),
		spreadCliffs("scaffolds", (*server).loadScaffolds, [3]string{"CUT_RD", "CUT_REF_RD", "CUT_SIZES_RD"}, [3]string{"FOUR_RD", "FOUR_REF_RD", "SIZES_RD"}),
		spreadCliffs("tiny samples", (*server).loadTinySamples, [3]string{"TINY_RD", "FEW_RD", "SIZES_RD"}, [3]string{"DS_RD", "FEW_RD", "SIZES_RD"}),
	} {
		if err := b.measureCliffGroup(group); err != nil {
			return fmt.Errorf("%s: %w", group.title, err)
		}
	}
	return nil
}

func (b *bench) measureCliffGroup(group cliffGroup) error {
	var chosen []cliff
	for _, c := range group.cliffs {
		if b.only.MatchString(c.name) {
			chosen = append(chosen, c)
		}
	}
	if len(chosen) == 0 {
		return nil
	}
	s, err := b.serveNew()
	if err != nil {
		return err
	}
	defer s.stop()
	if err := group.load(s); err != nil {
		return err
	}
	printHeading(group.title, "ordinary", "awkward")
	if awkward, ordinary := group.loads[0], group.loads[1]; awkward != "" {
		printRow("load, one run", s.loadTimes[ordinary], s.loadTimes[awkward])
	}
	for _, c := range chosen {
		ordinary, ordinaryErr := b.measure(s.query(c.ordinary))
		awkward, awkwardErr := b.measure(s.query(c.awkward))
		if err := errors.Join(ordinaryErr, awkwardErr); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		printRow(c.name, ordinary.time, awkward.time)
	}
	return nil
}

func (s *server) loadUsual() error {
	d, err := s.dataset("genome")
	if err != nil {
		return err
	}
	return s.loadBoth(d)
}

// loadSamples generates and loads the samples first to last, and notes how long the load took.
func (s *server) loadSamples(name string, shape synthetic.Shape, first, last, regions int) error {
	folder := s.path(name)
	defer os.RemoveAll(folder)
	if err := synthetic.WriteSamples(shape, folder, first, last, regions); err != nil {
		return err
	}
	start := time.Now()
	err := s.load(name, folder)
	s.loadTimes[name] = time.Since(start)
	return err
}

// The generated genome has so many chromosomes, none longer than this. A scaffold is about a 100,000th of it.
const chromosomeCount, chromosomeBases, scaffoldBases = 22, 251_000_000, 28_650

// loadSizes loads the sizes of some chromosomes, all of which are long enough for any generated region.
func (s *server) loadSizes(name string, chromosomes []string) error {
	var text []byte
	for _, chromosome := range chromosomes {
		text = fmt.Appendf(text, "%s\t%d\n", chromosome, chromosomeBases)
	}
	path := s.path(name + ".chrom.sizes")
	return cmp.Or(os.WriteFile(path, text, 0o666), s.load(name, path))
}

func wholeChromosomes() (names []string) {
	for number := range chromosomeCount {
		names = append(names, fmt.Sprint("chr", number+1))
	}
	return names
}

// loadScaffolds loads 800,000 regions in 4 samples twice: on whole chromosomes, and with those cut into scaffolds.
func (s *server) loadScaffolds() error {
	const samples, regions = 4, 200_000
	whole := synthetic.NewStudy(s.seed, sharedSites)
	cut := scaffolded{whole, scaffoldBases}
	scaffolds := map[string]bool{}
	var names []string
	for sample := 1; sample <= samples; sample++ {
		for line := range bytes.Lines(cut.BED(sample, regions)) {
			if name, _, _ := bytes.Cut(line, []byte("\t")); !scaffolds[string(name)] {
				scaffolds[string(name)], names = true, append(names, string(name))
			}
		}
	}
	return errors.Join(
		s.loadSamples("FOUR", whole, 1, samples, regions), s.loadSamples("FOUR_REF", whole, 0, 0, regions), s.loadSizes("SIZES", wholeChromosomes()),
		s.loadSamples("CUT", cut, 1, samples, regions), s.loadSamples("CUT_REF", cut, 0, 0, regions), s.loadSizes("CUT_SIZES", names),
	)
}

// loadTinySamples loads the benchmark's dataset, and as many regions in samples of 200: by default 50,600 of those.
func (s *server) loadTinySamples() error {
	const regions = 200
	shape, samples := synthetic.NewStudy(s.seed, sharedSites), cmp.Or(s.samples, usualSamples)
	return errors.Join(
		s.loadSamples("DS", shape, 1, samples, sampleRegions), s.loadSamples("TINY", shape, 1, samples*sampleRegions/regions, regions),
		s.loadSamples("FEW", shape, 0, 0, regions), s.loadSizes("SIZES", wholeChromosomes()),
	)
}

// scaffolded moves each region of a shape onto the scaffold in which it starts.
type scaffolded struct {
	whole synthetic.Shape
	// bases is the length of a scaffold.
	bases int
}

func (s scaffolded) BED(sample, regions int) (text []byte) {
	for line := range bytes.Lines(s.whole.BED(sample, regions)) {
		fields := bytes.SplitN(line, []byte("\t"), 4)
		left, _ := strconv.Atoi(string(fields[1]))
		right, _ := strconv.Atoi(string(fields[2]))
		start := left / s.bases * s.bases
		text = fmt.Appendf(text, "%s_%d\t%d\t%d\t%s", fields[0], start/s.bases, left-start, right-start, fields[3])
	}
	return text
}
