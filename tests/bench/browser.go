package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"
)

func init() {
	suites["browser"] = suite{"pans and zooms of the console's genome browser at 2,000 samples, until Chromium has drawn them", func(b *bench) error {
		return b.eachShape(b.timeBrowser)
	}}
}

// browserMove is one kind of move at one scale, as tests/console/time-moves.js reports it.
type browserMove struct {
	Name string
	// Span is the bases in view afterwards.
	Span         int64
	Milliseconds []float64
	// The rest is of the last move: the bytes of its replies, the box that was drawn, and the greatest depth that the page showed.
	Bytes int
	Box   string
	Depth float64
}

// limit is how long the move may take.
func (m browserMove) limit() time.Duration {
	if m.Span <= 1_000_000 {
		return 200 * time.Millisecond
	}
	return time.Second
}

func (b *bench) timeBrowser(shape string) error {
	samples := cmp.Or(b.samples, 2000)
	s, err := b.serveNew("--http", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer s.stop()
	if err := b.inBatches(shape, samples, func(d dataset) error { return s.load("--append", "DS", d.folder) }); err != nil {
		return err
	}
	moves, err := s.timeMoves()
	if err != nil {
		return err
	}
	fmt.Printf("\n%-36s %12s %12s %12s %10s\n", fmt.Sprintf("%s shape, %d samples", shape, samples), "median", "slowest", "limit", "sent")
	for _, m := range moves {
		deepest, err := s.ask("aggregate(region_histogram(locus(DS_RD, '" + m.Box + "')), max(accumulation))")
		if err := cmp.Or(err, answer{{m.Depth}}.check(deepest)); err != nil {
			return fmt.Errorf("the depth after %s: %w", m.Name, err)
		}
		var times []time.Duration
		for _, ms := range m.Milliseconds {
			times = append(times, time.Duration(ms*float64(time.Millisecond)))
		}
		fmt.Printf("  %-34s %12s %12s %12s %7d kB\n", m.Name, milliseconds(median(times)), milliseconds(slices.Max(times)), milliseconds(m.limit()), m.Bytes/1000)
	}
	return nil
}

func (s *server) timeMoves() (moves []browserMove, err error) {
	log, err := os.ReadFile(s.logPath())
	if err != nil {
		return nil, err
	}
	address := regexp.MustCompile(`http://\S+token=\w+`).Find(log)
	report, err := output(s.command("node", "../console/time-moves.js", string(address), strconv.Itoa(max(s.runs, 9))))
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(report, &moves)
	return moves, err
}
