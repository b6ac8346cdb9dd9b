package genomics

import (
	"slices"
	"sync"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/genome/region"
)

// The columns of the regions that are swept. Both operands' are sorted together, and a tag says whose each is.
const (
	sweptChr = iota
	sweptStrand
	sweptLeft
	sweptRight
	sweptTag
	sweptWidth
)

// sweep sorts the merged regions of both operands together, and compares them in one pass.
func (n jaccard) sweep(r *exec.Run, step *plan.Step, samples *census) (_ exec.Stream, err error) {
	c := &comparison{run: r, census: samples, fractions: n.fractions}
	var sides [2]exec.Stream
	for side, input := range step.Inputs[:len(sides)] {
		in, err := input.Open(r)
		if err != nil {
			return exec.Stream{}, err
		}
		sides[side] = in.Through(func() exec.Stage { return sweptColumns(&tagger{census: c.census, side: side}) })
	}
	if c.sorted, err = r.Sort(exec.Concat(sides[1], sides[0]), exec.By(sweptChr, sweptStrand, sweptLeft).Grouped(sweptStrand+1)); err != nil {
		return exec.Stream{}, err
	}
	return c.stream(n.a.operator)
}

func sweptColumns(t *tagger) exec.Stage {
	out := chunk.Batch{Cols: make([]chunk.Vector, sweptWidth)}
	return func(in *chunk.Batch, emit exec.Emit) error {
		regions, tags := t.tag(in)
		out.Len, out.Cols[sweptChr], out.Cols[sweptStrand] = in.Len, in.Cols[region.Chr], in.Cols[region.Strand]
		out.Cols[sweptLeft], out.Cols[sweptRight], out.Cols[sweptTag] = integers(regions.Lefts), integers(regions.Rights), integers(tags)
		return emit(&out)
	}
}

// comparison sweeps the sorted regions of both sides. Workers share the chromosomes, and each adds to a table
// of its own that has a row for each sample of the first side. If those tables would be too large,
// the sweep is repeated for one band of rows after another.
type comparison struct {
	*census
	run       *exec.Run
	sorted    exec.Stream
	fractions interval.Fractions
	// rows is the samples of the first side, and columns those of the second.
	rows, columns []*comparedSample
}

func (c *comparison) stream(operator string) (exec.Stream, error) {
	c.addExpected()
	sides := c.ranked()
	c.rows, c.columns = sides[0], sides[1]
	memory := c.run.Memory.Share()
	rowBytes := int64(max(len(c.columns)*min(c.run.Threads, c.sorted.Parts)*interval.SharedBytes, 1))
	band := max(min(max(memory.Limit()/4, int64(c.run.Allowance))/rowBytes, int64(len(c.rows))), 1)
	if len(c.columns) == 0 {
		c.rows = nil
	}
	release := func() {
		c.sorted.Close()
		memory.GiveAll()
	}
	return exec.Stream{Parts: 1, Release: release, NewReader: func() exec.Reader {
		return func(_ int, emit exec.Emit) error {
			for rows := range slices.Chunk(c.rows, int(band)) {
				tables, err := c.sweep(rows)
				if err == nil {
					err = emitJaccard(rows, c.columns, tables, emit)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}
	}}, insist(memory, band*rowBytes, operator, "the totals of its pairs of samples")
}

// sweep returns each worker's table for a band of rows.
func (c *comparison) sweep(band []*comparedSample) (tables [][]interval.Shared, err error) {
	var mu sync.Mutex
	err = c.run.Parallel(c.sorted.Parts, func() func(int) error {
		s := &bandSweeper{comparison: c, first: band[0].rank, count: len(band)}
		s.agreement = interval.Agreement{Table: make([]interval.Shared, len(band)*len(c.columns)), Fractions: c.fractions}
		mu.Lock()
		defer mu.Unlock()
		tables = append(tables, s.agreement.Table)
		read := c.sorted.NewReader()
		return func(part int) error { return read(part, s.add) }
	})
	return tables, err
}

// bandSweeper is one worker's share of the sweep for count rows, from the one of rank first.
type bandSweeper struct {
	*comparison
	first, count int
	chr, strand  int64
	agreement    interval.Agreement
}

func (s *bandSweeper) add(in *chunk.Batch) error {
	const pairsBetweenChecks = 1 << 22
	lefts, rights, tags := &in.Cols[sweptLeft], in.Cols[sweptRight].Ints, in.Cols[sweptTag].Ints
	work := in.Len
	for from, to := range runsOf(in, sweptChr, sweptStrand) {
		if chr, strand := in.Cols[sweptChr].Int(from), in.Cols[sweptStrand].Int(from); chr != s.chr || strand != s.strand {
			s.chr, s.strand = chr, strand
			s.agreement.NewTrack()
		}
		if s.apart && s.strand == region.Unstranded {
			continue
		}
		for i := from; i < to; i++ {
			sample, left := &s.samples[tags[i]], lefts.Int(i)
			switch row := sample.rank - s.first; {
			case left == rights[i]:
			case sample.side == 1:
				work += s.agreement.Add(1, sample.rank, left, rights[i])
			case 0 <= row && row < s.count:
				work += s.agreement.Add(0, row*len(s.columns), left, rights[i])
			}
			if work >= pairsBetweenChecks {
				if err := s.run.Advance(work); err != nil {
					return err
				}
				work = 0
			}
		}
	}
	return s.run.Advance(work)
}
