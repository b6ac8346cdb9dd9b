package main

import (
	"bufio"
	"compress/gzip"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
)

func init() {
	suites["signal"] = suite{"a bigWig of 20 million intervals beside pyBigWig, and a profile over 10 beside computeMatrix (see -fraction)", raceSignal}
}

var sizeFraction = flag.Float64("fraction", 1, "the `share` of their stated sizes at which to run the suites signal and reads")

func scaled(n int) int { return max(1, int(float64(n)**sizeFraction)) }

//go:embed signal.py
var pyBigWigScript string

const (
	// systemPython is the one that has Debian's packages.
	systemPython = "/usr/bin/python3"
	// signal.py has the same two.
	signalChromosomes, basesPerInterval = 20, 150
)

func raceSignal(b *bench) error {
	intervals, path := scaled(20_000_000), b.path("signal.bw")
	if _, err := output(b.command(systemPython, "-c", pyBigWigScript, "write", path, fmt.Sprint(intervals), fmt.Sprint(b.seed))); err != nil {
		return err
	}
	return errors.Join(b.raceBigWig(path, intervals), b.raceProfile(path, intervals/signalChromosomes*basesPerInterval))
}

func (b *bench) raceBigWig(path string, intervals int) error {
	const name = "load; pyBigWig reads intervals"
	if !b.only.MatchString(name) {
		return nil
	}
	peer, err := measureInPython(b.command(systemPython, "-c", pyBigWigScript, "read", path, fmt.Sprint(b.runs)))
	if err != nil {
		return err
	}
	s, err := b.serveNew()
	if err != nil {
		return err
	}
	printHeading(fmt.Sprintf("a bigWig of %d intervals", intervals), "arrayd", "pyBigWig")
	err = b.chase(name, s.loadingDataset("A", path).inspectedBy(s.query("aggregate(apply(A_RD, area, (right - left) * value), sum(area))")), peer["read"])
	s.stop()
	if err != nil {
		return err
	}

	// The runs have left removed versions behind, so the size is that of a new database.
	if s, err = b.serveNew(); err != nil {
		return err
	}
	err = s.load("A", path)
	s.stop()
	ours, ourErr := bytesIn(s.data)
	theirs, theirErr := bytesIn(path)
	fmt.Printf("  %-34s %9.1f MB %9.1f MB %8.2fx\n", "on disk; the file", ours/1e6, theirs/1e6, theirs/ours)
	return errors.Join(err, ourErr, theirErr)
}

// loadingDataset is [server.loading] for a dataset.
func (s *server) loadingDataset(name string, args ...string) task {
	load := s.loading(name, args...)
	load.before = func() error {
		_, _ = s.ask("remove(" + name + "_RD); remove(" + name + "_MD)") // they are not there the first time
		return nil
	}
	return load
}

// raceProfile takes computeMatrix's usual window: 500 bases before each start and 1,500 after, in bins of 10.
// The ten samples are links to one file, which neither side can tell.
func (b *bench) raceProfile(path string, chromosomeBases int) error {
	const samples, margin = 10, 2000
	const stored, exported = "profile, stored", "profile, exported as .npy"
	if !b.only.MatchString(stored) && !b.only.MatchString(exported) {
		return nil
	}
	var tracks []string
	for i := range samples {
		tracks = append(tracks, b.path(fmt.Sprintf("sample%d.bw", i)))
		if err := os.Link(path, tracks[i]); err != nil {
			return err
		}
	}
	starts, random := scaled(20_000), rand.New(rand.NewPCG(b.seed, 0))
	var bed []byte
	for i := range starts {
		left := margin + random.IntN(max(1, chromosomeBases-2*margin))
		bed = fmt.Appendf(bed, "chr%d\t%d\t%d\tgene%d\t0\t%c\n", 1+random.IntN(signalChromosomes), left, left+1, i, "+-"[random.IntN(2)])
	}
	reference, matrix := b.path("starts.bed"), b.path("matrix.gz")
	if err := os.WriteFile(reference, bed, 0o666); err != nil {
		return err
	}

	version, err := output(b.command("computeMatrix", "--version"))
	if err != nil {
		return err
	}
	peer, err := task{run: func() (answer, error) { // once, since it takes minutes
		_, err := output(b.command("computeMatrix", append([]string{"reference-point", "-p", "max", "-R", reference, "-o", matrix, "-S"}, tracks...)...))
		return nil, err
	}}.once()
	if err == nil {
		peer.answer, err = summariseMatrix(matrix)
	}
	if err != nil {
		return err
	}

	s, err := b.serveNew()
	if err != nil {
		return err
	}
	defer s.stop()
	if err := errors.Join(s.load(append([]string{"A"}, tracks...)...), s.load("REF", reference)); err != nil {
		return err
	}
	const profile = "project(region_profile(REF_RD, A_RD, 500, 1500), value)"
	summary := func(of string) task {
		return task{run: func() (answer, error) {
			rows, err := s.ask("aggregate(" + of + ", count(value), avg(value))")
			if err != nil {
				return nil, err
			}
			return roundedSummary(rows[0][0], rows[0][1]), nil
		}}
	}
	store := s.query("store(" + profile + ", KEPT)")
	store.before = func() error {
		_, _ = s.ask("remove(KEPT)") // it is not there the first time
		return nil
	}
	fmt.Printf("\nThe peer is %s, on all cores.", strings.TrimSpace(string(version)))
	printHeading(fmt.Sprintf("%d starts over %d samples", starts, samples), "arrayd", "deepTools")
	return errors.Join(
		b.chase(stored, store.inspectedBy(summary("KEPT")), peer),
		b.chase(exported, s.exporting(b.path("profile.npy"), profile).inspectedBy(summary(profile)), peer),
	)
}

// roundedSummary allows for computeMatrix, which adds in 32 bits and prints six decimals.
func roundedSummary(values, mean float64) answer { return answer{{values, math.Round(mean * 1e4)}} }

// summariseMatrix returns the number and the mean of the values in computeMatrix's file.
func summariseMatrix(path string) (answer, error) {
	const regionColumns = 6
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	var values, sum float64
	err = eachRow(text, "@", func(fields []string) error {
		for _, field := range fields[regionColumns:] {
			value, err := strconv.ParseFloat(field, 64)
			if err != nil {
				return err
			}
			if !math.IsNaN(value) {
				values, sum = values+1, sum+value
			}
		}
		return nil
	})
	return roundedSummary(values, sum/values), err
}

// eachRow visits the fields of each line that does not start as a comment does.
func eachRow(text io.Reader, comment string, visit func(fields []string) error) error {
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, 1<<24)
	for lines.Scan() {
		if line := lines.Text(); !strings.HasPrefix(line, comment) {
			if err := visit(strings.Fields(line)); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}
