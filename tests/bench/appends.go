package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

func init() {
	suites["appends"] = suite{"2,000 appends of one sample each, beside one bulk load", measureAppends}
}

func measureAppends(b *bench) error {
	// One append's time is mostly that of syncs, which varies, so medians stand for the two.
	const around = 9
	samples := max(2*around, cmp.Or(b.samples, 2000))
	d, err := b.generate("paper", 1, samples)
	if err != nil {
		return err
	}
	files, err := d.files()
	if err != nil {
		return err
	}
	s, err := b.serveNew()
	if err != nil {
		return err
	}
	defer s.stop()
	if err := s.load("BULK", d.folder); err != nil {
		return err
	}
	bulk, err := b.measure(s.query(strings.ReplaceAll(q2.afl, "DS_RD", "BULK_RD")))
	times := make([]time.Duration, len(files))
	for i := 0; i < len(files) && err == nil; i++ {
		start := time.Now()
		err = s.load("--append", "DS", files[i])
		times[i] = time.Since(start)
	}
	if err != nil {
		return err
	}
	printHeading(fmt.Sprintf("paper shape, %d samples", samples), "appended", "bulk")
	err = b.chase(q2.name, s.query(q2.afl), bulk)
	printHeading("one append", "the last", "the tenth")
	printRow(fmt.Sprint("median of the ", around, " around it"), median(times[len(times)-around:]), median(times[9-around/2:][:around]))
	return err
}
