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
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func init() {
	suites["signal"] = suite{"a bigWig of 20 million intervals beside pyBigWig, and a profile over 10 beside computeMatrix (see -fraction)", raceSignal}
}

var peerChromosomes = flag.Int("deeptools-chromosomes", 1, "time computeMatrix on the starts of this `number` of the 20 chromosomes, and scale its time to all")

//go:embed bigwig.py
var pyBigWigScript string

const (
	// systemPython is the one that has Debian's packages.
	systemPython = "/usr/bin/python3"
	// bigwig.py has the same two.
	signalChromosomes, basesPerInterval = 20, 150
)

func signalIntervals() int { return scaled(20_000_000) }

func (b *bench) signalFile() (string, error) {
	return b.input(signalIntervals(), "signal.bw", func(path string) error {
		_, err := output(b.command(systemPython, "-c", pyBigWigScript, "write", path, fmt.Sprint(signalIntervals()), fmt.Sprint(b.seed)))
		return err
	})
}

func raceSignal(b *bench) error {
	path, err := b.signalFile()
	if err != nil {
		return err
	}
	return errors.Join(b.raceBigWig(path, signalIntervals()), b.raceProfile(path, signalIntervals()/signalChromosomes*basesPerInterval))
}

func (b *bench) raceBigWig(path string, intervals int) error {
	const name = "load; pyBigWig reads intervals"
	if !b.only.MatchString(name) {
		return nil
	}
	peer, err := measureInPython(b.command(systemPython, "-c", pyBigWigScript, "read", path))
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
	path, err := filepath.Abs(path)
	var tracks []string
	for i := 0; i < samples && err == nil; i++ {
		tracks = append(tracks, b.path(fmt.Sprintf("sample%d.bw", i)))
		err = os.Symlink(path, tracks[i])
	}
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(b.seed, 0))
	var starts []string
	perChromosome := max(1, scaled(20_000)/signalChromosomes)
	for i := range signalChromosomes * perChromosome {
		left := margin + random.IntN(max(1, chromosomeBases-2*margin))
		starts = append(starts, fmt.Sprintf("chr%d\t%d\t%d\tgene%d\t0\t%c\n", 1+i/perChromosome, left, left+1, i, "+-"[random.IntN(2)]))
	}
	reference := b.path("starts.bed")
	if err := os.WriteFile(reference, []byte(strings.Join(starts, "")), 0o666); err != nil {
		return err
	}
	// Whole chromosomes keep the starts as dense as they are in all, and so computeMatrix's tasks as large.
	peerStarts := perChromosome * min(max(1, *peerChromosomes), signalChromosomes)
	peer, err := b.measureComputeMatrix(starts, peerStarts, tracks)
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
			rows, err := s.ask(fmt.Sprintf("aggregate(filter(%s, region < %d), count(value), avg(value))", of, peerStarts))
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
	printHeading(fmt.Sprintf("%d starts over %d samples", len(starts), samples), "arrayd", "deepTools")
	return errors.Join(
		b.chase(stored, store.inspectedBy(summary("KEPT")), peer),
		b.chase(exported, s.exporting(b.path("profile.npy"), profile).inspectedBy(summary(profile)), peer),
	)
}

// measureComputeMatrix runs computeMatrix once, on the first of the starts, since all of them take minutes. The answer is for
// those, and the time is scaled to all. What a run on one start takes, such as starting Python, is counted only once.
func (b *bench) measureComputeMatrix(starts []string, first int, tracks []string) (measured, error) {
	reference, matrix := b.path("peer.bed"), b.path("matrix.gz")
	runOn := func(count int) (measured, error) {
		return task{
			before: func() error { return os.WriteFile(reference, []byte(strings.Join(starts[:count], "")), 0o666) },
			run: func() (answer, error) {
				_, err := output(b.command("computeMatrix", append([]string{"reference-point", "-p", "max", "-R", reference, "-o", matrix, "-S"}, tracks...)...))
				return nil, err
			},
		}.once()
	}
	version, versionErr := output(b.command("computeMatrix", "--version"))
	fixed, fixedErr := runOn(1)
	peer, err := runOn(first)
	if err := errors.Join(versionErr, fixedErr, err); err != nil {
		return peer, err
	}
	fmt.Printf("\nThe peer is %s, on all cores.", strings.TrimSpace(string(version)))
	if first < len(starts) {
		fmt.Printf(" Its time is SCALED from %s for %d of the starts, of which %s is fixed.", milliseconds(peer.time), first, milliseconds(fixed.time))
		peer.time = fixed.time + (peer.time-fixed.time)*time.Duration(len(starts))/time.Duration(first)
	}
	peer.answer, err = summariseMatrix(matrix)
	return peer, err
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
