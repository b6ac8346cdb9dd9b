package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

func init() {
	suites["views"] = suite{"appending a sample under a live histogram, at 20, 200 and 2,000 samples, and reading that, beside computing it afresh", measureViews}
}

func measureViews(b *bench) error {
	// One append's time varies with its syncs, so the median of several stands for it.
	const appends = 9
	most := max(cmp.Or(b.samples, 2000), 20)
	s, err := b.serveNew()
	if err != nil {
		return err
	}
	defer s.stop()
	var times []time.Duration
	stored := 0
	for _, size := range []int{20, min(200, most), most} {
		if stored >= size {
			times = append(times, times[len(times)-1])
			continue
		}
		if err := s.growUnderView(stored+1, size); err != nil {
			return err
		}
		took, err := s.timeAppends(size+1, size+appends)
		if err != nil {
			return err
		}
		times, stored = append(times, took), size+appends
	}
	printHeading("genome shape, one append", fmt.Sprint("at ", min(200, most)), "at 20")
	printRow("under a live histogram", times[1], times[0])

	afresh, err := s.query("store(region_histogram(DS_RD), KEPT)").once()
	want, wantErr := s.ask(fmt.Sprintf(reduceHistogramAFL, "KEPT"))
	computed, computedErr := b.measure(s.query(fmt.Sprintf(reduceHistogramAFL, "region_histogram(DS_RD)")))
	read, readErr := b.measure(s.query(fmt.Sprintf(reduceHistogramAFL, "LIVE")))
	if err := errors.Join(err, wantErr, readErr, computedErr, read.answer.check(want)); err != nil {
		return err
	}
	printHeading(fmt.Sprintf("genome shape, %d samples", most), "the view", "afresh")
	printRow("append one, or store the histogram", times[2], afresh.time)
	printRow("read the histogram", read.time, computed.time)
	const locus = "filter(%s, chr = 'chr2' and right > 50000000 and left < 50100000)"
	atLocus := func(histogram string) task {
		return s.query(fmt.Sprintf(reduceHistogramAFL, fmt.Sprintf(locus, histogram)))
	}
	return b.race("read 100 kb of it", atLocus("LIVE"), atLocus("region_histogram(DS_RD)"))
}

// growUnderView loads samples in bulk, with the view deactivated meanwhile.
func (s *server) growUnderView(first, last int) error {
	before, after := "deactivate(LIVE)", "activate(LIVE)"
	if first == 1 {
		before, after = "", "create continuous view LIVE as region_histogram(DS_RD)"
	}
	_, err := s.ask(before)
	for from := first; from <= last && err == nil; from += usualSamples {
		var d dataset
		if d, err = s.generate("genome", from, min(last, from+usualSamples-1)); err == nil {
			err = s.load("--append", "DS", d.folder)
		}
	}
	if err == nil {
		_, err = s.ask(after)
	}
	// The background then merges the view's state into one run. The appends that follow are timed and read as they lie.
	for runs := (answer{{2}}); err == nil && runs[0][0] > 1; time.Sleep(100 * time.Millisecond) {
		runs, err = s.ask("op_count(filter(explain(LIVE), regex(plan, '.*run of.*')))")
	}
	return err
}

// timeAppends returns the median time of arrayd load --append, for one sample at a time.
func (s *server) timeAppends(first, last int) (time.Duration, error) {
	d, err := s.generate("genome", first, last)
	if err != nil {
		return 0, err
	}
	files, err := d.files()
	times := make([]time.Duration, len(files))
	for i := 0; i < len(files) && err == nil; i++ {
		start := time.Now()
		err = s.load("--append", "DS", files[i])
		times[i] = time.Since(start)
	}
	if err != nil {
		return 0, err
	}
	return median(times), nil
}
