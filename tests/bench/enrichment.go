package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"

	"arrayd/internal/genome/synthetic"
)

func init() {
	suites["search"] = suite{"10,000 regions searched against 2,000 samples of the genome shape, beside Q5 on the same data", raceSearch}
	suites["shuffle"] = suite{"1,000 shuffles of 50,000 regions counted against one sample, beside bedtools", raceShuffle}
}

// writeList writes a list of regions from the study that the samples are from, and the chromosomes' sizes.
func (b *bench) writeList(regions int) (list, sizes string, err error) {
	list, sizes = b.path("list.bed"), b.path("genome.sizes")
	study := synthetic.NewStudy(b.seed, sharedSites)
	return list, sizes, errors.Join(os.WriteFile(list, study.BED(0, regions), 0o666), os.WriteFile(sizes, study.Sizes(), 0o666))
}

func raceSearch(b *bench) error {
	const listRegions = 10_000
	samples := cmp.Or(b.samples, 2000)
	s, err := b.serveNew()
	if err != nil {
		return err
	}
	defer s.stop()
	list, sizes, err := b.writeList(listRegions)
	err = errors.Join(err, s.load("LIST", list), s.load("SIZES", sizes),
		b.inBatches("genome", samples, func(d dataset) error { return s.load("--append", "DS", d.folder) }))
	if err != nil {
		return err
	}
	histogram, err := b.measure(s.query(q5.afl))
	if err != nil {
		return err
	}
	// Q5 answers another question, so the overlaps are checked against those that region_map counts.
	if histogram.answer, err = s.ask("aggregate(region_map(LIST_RD, DS_RD), sum(count), sid)"); err != nil {
		return err
	}
	command := task{run: func() (answer, error) {
		printed, err := output(b.command(b.binary, "search", "-h", "127.0.0.1", "-p", s.port, "DS", list, "--sizes", sizes, "--csv"))
		return sidsAndOverlaps(printed), err
	}}
	printHeading(fmt.Sprintf("genome shape, %d samples", samples), "search", "Q5")
	return errors.Join(
		b.chase("region_fisher", s.query("region_fisher(LIST_RD, DS_RD, SIZES_RD)"), histogram),
		b.chase("arrayd search, from files", command, histogram))
}

var searchRow = regexp.MustCompile(`(?m)^\w+,(\d+),(\d+),`)

// sidsAndOverlaps returns the sid and n11 of each sample that arrayd search has printed as CSV.
func sidsAndOverlaps(printed []byte) (rows answer) {
	for _, match := range searchRow.FindAllSubmatch(printed, -1) {
		sid, _ := strconv.ParseFloat(string(match[1]), 64) // the pattern has only digits
		overlaps, _ := strconv.ParseFloat(string(match[2]), 64)
		rows = append(rows, []float64{sid, overlaps})
	}
	return rows
}

func raceShuffle(b *bench) error {
	const listRegions, rounds = 50_000, 1000
	s, err := b.serveNew()
	if err != nil {
		return err
	}
	defer s.stop()
	list, sizes, err := b.writeList(listRegions)
	sample := b.path("sample.bed")
	err = errors.Join(err, os.WriteFile(sample, synthetic.NewStudy(b.seed, sharedSites).BED(1, sampleRegions), 0o666),
		s.load("LIST", list), s.load("SIZES", sizes), s.load("SAMPLE", sample))
	if err != nil {
		return err
	}
	ours, err := b.measure(s.query(fmt.Sprintf("aggregate(region_filter(region_shuffle(LIST_RD, SIZES_RD, n:%d), SAMPLE_RD), count(*), sid)", rounds)))
	if err != nil {
		return err
	}
	peerRounds := 20 * runtime.NumCPU()
	peerTime, peerMean, err := b.shuffleWithBedtools(list, sizes, sample, peerRounds)
	if err != nil {
		return err
	}
	var mean float64
	for _, round := range ours.answer {
		mean += round[1] / rounds
	}
	// The two draw other places, so only their means can agree. The variance of a round's count is at most its mean.
	if tolerance := 5 * math.Sqrt(mean/rounds+mean/float64(peerRounds)); len(ours.answer) != rounds || math.Abs(mean-peerMean) > tolerance {
		return fmt.Errorf("the answers differ: %.1f hits a round in %d rounds, but the peer has %.1f", mean, len(ours.answer), peerMean)
	}
	printHeading(fmt.Sprintf("%d rounds of %d regions", rounds, listRegions), "arrayd", "bedtools")
	printRow("shuffle and count", ours.time, peerTime*rounds/time.Duration(peerRounds))
	fmt.Printf("      bedtools ran %d rounds on all cores in %s, which was scaled up. A round has %.1f hits, and in bedtools %.1f.\n",
		peerRounds, milliseconds(peerTime), mean, peerMean)
	return nil
}

// shuffleWithBedtools returns the time of some rounds, and the mean number of shuffled regions that hit the sample.
func (b *bench) shuffleWithBedtools(list, sizes, sample string, rounds int) (_ time.Duration, mean float64, err error) {
	seeds := make([]string, rounds)
	for i := range seeds {
		seeds[i] = strconv.Itoa(i + 1)
	}
	const round = `bedtools shuffle -i "$1" -g "$2" -seed "$4" | bedtools intersect -u -a - -b "$3"`
	var hits atomic.Int64
	start := time.Now()
	err = onAllCores(seeds, func(seed string) error {
		lines, err := output(b.command("bash", "-o", "pipefail", "-c", round, "bash", list, sizes, sample, seed))
		hits.Add(int64(bytes.Count(lines, []byte{'\n'})))
		return err
	})
	return time.Since(start), float64(hits.Load()) / float64(rounds), err
}
