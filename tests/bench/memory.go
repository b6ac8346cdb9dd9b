package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"arrayd/internal/genome/synthetic"
	"arrayd/internal/sqlerr"
)

func init() {
	suites["memory"] = suite{"the peak of memory with --memory 256MiB, at 200 samples, for one file of 50 million regions and for 500,000 scaffolds", func(b *bench) error {
		return errors.Join(b.eachShape(b.measureTightQueries), b.measureOneFile(), b.measureManyScaffolds())
	}}
}

var tightFlags = []string{"--memory", "256MiB"}

func (b *bench) measureTightQueries(shape string) error {
	if !b.only.MatchString("queries") {
		return nil
	}
	d, err := b.dataset(shape)
	if err != nil {
		return err
	}
	queries := []query{q5, q6, {name: "Q5-plain", afl: plainHistogram}}
	roomy := make([]measured, len(queries))
	s, err := b.serveNew()
	if err != nil {
		return err
	}
	defer func() { s.stop() }()
	err = s.loadBoth(d)
	for i := 0; i < len(queries) && err == nil; i++ {
		roomy[i], err = b.measure(s.query(queries[i].afl))
	}
	s.stop()
	if err != nil {
		return err
	}

	if s, err = b.serveNew(tightFlags...); err != nil {
		return err
	}
	loader := s.loader("DS", d.folder)
	_, err = output(loader)
	err = errors.Join(err, s.load("REF", d.reference))
	printHeading(fmt.Sprintf("%s shape, %d samples", shape, d.samples), "256 MiB", "default")
	for i := 0; i < len(queries) && err == nil; i++ {
		err = b.chase(queries[i].name, s.query(queries[i].afl), roomy[i])
	}
	s.stop()
	if err == nil {
		fmt.Printf("  peaks: the server %.0f MiB, the loader %.0f MiB\n", peakMiB(s.process), peakMiB(loader))
	}
	return err
}

func (b *bench) measureOneFile() error {
	const pieces, pieceRegions = 1000, 50_000
	if !b.only.MatchString("one file") {
		return nil
	}
	shape, err := b.shape("genome")
	if err != nil {
		return err
	}
	file, err := os.Create(b.path("huge.bed"))
	for piece := 0; piece < pieces && err == nil; piece++ {
		_, err = file.Write(shape.BED(piece, pieceRegions))
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	s, err := b.serveNew(tightFlags...)
	if err != nil {
		return err
	}
	defer s.stop()
	loader, start := s.loader("HUGE", file.Name()), time.Now()
	if _, err := output(loader); err != nil {
		return err
	}
	took := time.Since(start)
	count, err := s.ask("op_count(HUGE_RD)")
	s.stop()
	fmt.Printf("\none file of 50 million unsorted regions: %s; peaks: the server %.0f MiB, the loader %.0f MiB\n",
		milliseconds(took), peakMiB(s.process), peakMiB(loader))
	return errors.Join(err, count.check(answer{{pieces * pieceRegions}}))
}

// measureManyScaffolds cuts the chromosomes so finely that the regions lie on over 500,000 scaffolds.
func (b *bench) measureManyScaffolds() error {
	const samples, regions, bases = 4, 500_000, 5200
	if !b.only.MatchString("scaffolds") {
		return nil
	}
	s, err := b.serveNew(tightFlags...)
	if err != nil {
		return err
	}
	defer s.stop()
	// Nearly every region is alone on its scaffold, and so little memory has room to list only one such sample at a time.
	shape := scaffolded{synthetic.NewStudy(b.seed, 4*sharedSites), bases}
	for sample := 1; sample <= samples; sample++ {
		folder := b.path(fmt.Sprint("cut", sample))
		if err := errors.Join(synthetic.WriteSamples(shape, folder, sample, sample, regions), s.load("--append", "CUT", folder)); err != nil {
			return err
		}
	}
	scaffolds, err := s.ask("op_count(aggregate(CUT_RD, count(*), chr))")
	if err != nil {
		return err
	}
	fmt.Printf("\n%.0f scaffolds\n", scaffolds[0][0])
	for _, q := range []query{
		{name: "a locus", afl: "op_count(locus(CUT_RD, 'chr1_1000'))"},
		{name: "merge", afl: reduced("region_merge(CUT_RD)")},
		{name: "map", afl: reducedMap("region_map", "filter(CUT_RD, sid = 1)", "CUT_RD", "count")},
		{name: "histogram", afl: reduced("region_histogram(CUT_RD)")},
	} {
		start := time.Now()
		_, err := s.ask(q.afl)
		outcome := milliseconds(time.Since(start))
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == sqlerr.OutOfMemory {
			outcome = "refused for want of memory"
		} else if err != nil {
			return err
		}
		fmt.Printf("  %-34s %s\n", q.name, outcome)
	}
	s.stop()
	fmt.Printf("  the server's peak: %.0f MiB\n", peakMiB(s.process))
	return nil
}
