package genomics

import (
	"slices"
	"sync"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
)

// Comparing many samples with a few needs no sort of the many: each of their regions is looked up among the few.

// fewSamples is the most samples of the second operand for which a search is faster than the sweep.
const fewSamples = 8

// suitsSearch reports whether the second operand is known to have few samples, and to fit in memory with ease.
// A search lets all overlaps count.
func (n jaccard) suitsSearch(memory int64) bool {
	const regionBytes = 128
	scan := storedScan(n.b.node)
	if scan == nil || n.fractions.Any() {
		return false
	}
	low, high, ok := scan.Cells.Portion(where.Pointers(scan.Conditions())).Cells().Bounds()
	return ok && uint64(high[region.Sid]-low[region.Sid]) < fewSamples && cellsToRead(scan)*regionBytes <= memory/4
}

// search pools the second operand, and passes the merged regions of the first by it.
func (n jaccard) search(r *exec.Run, step *plan.Step, samples *census) (exec.Stream, error) {
	b := pooling{operand: n.merged(n.b)}
	b.columns = b.shape().Set(region.Sid, region.Strand)
	if n.apart {
		b.Strands = interval.SameStrand
	}
	counted := plan.Streaming("count bases", b.plan(), func() exec.Stage {
		counter := tagger{census: samples, side: 1}
		return func(in *chunk.Batch, emit exec.Emit) error {
			counter.tag(in)
			return emit(in)
		}
	})
	all, err := b.open(r, step.Replan(1, counted), nil)
	if err != nil {
		return exec.Stream{}, err
	}
	in, err := step.Inputs[0].Open(r)
	if err != nil {
		return exec.Stream{}, err
	}
	var mu sync.Mutex
	var searchers []*searcher
	var others []int64
	for _, other := range samples.ranked()[1] {
		others = append(others, other.sid)
	}
	err = r.Drain(all.serving(in), func(read exec.Reader) func(int) error {
		s := &searcher{run: r, all: all, load: all.newLoader(), others: others, tagger: tagger{census: samples}}
		mu.Lock()
		defer mu.Unlock()
		searchers = append(searchers, s)
		return func(part int) error { return read(part, s.add) }
	})
	if err != nil {
		return exec.Stream{}, err
	}
	samples.addExpected()
	sides := samples.ranked()
	tables := make([][]interval.Shared, len(searchers))
	for i, s := range searchers {
		tables[i] = s.byRank(sides)
	}
	return exec.Stream{Parts: 1, NewReader: func() exec.Reader {
		return func(_ int, emit exec.Emit) error { return emitJaccard(sides[0], sides[1], tables, emit) }
	}}, nil
}

// searcher is one worker's share of the search.
type searcher struct {
	run  *exec.Run
	all  *pooled
	load func(chr int64) (*loaded, error)
	// others is the rising sids in which the second operand has regions, which are less than fewSamples apart.
	others []int64
	// totals has a row for each tag, with an entry for each sid from the first of others on.
	totals [][fewSamples]interval.Shared

	tagger tagger
	placer placer
	pairs  interval.Pairs
	view   chunk.Batch
}

func (s *searcher) add(in *chunk.Batch) error {
	regions, tags := s.tagger.tag(in)
	if missing := int(slices.Max(tags)) + 1 - len(s.totals); missing > 0 {
		s.totals = append(s.totals, make([][fewSamples]interval.Shared, missing)...)
	}
	for from := 0; from < in.Len && len(s.others) > 0; from += s.view.Len {
		s.view.View(in, from, s.all.runEnd(in, from))
		b, err := s.load(s.view.Cols[region.Chr].Int(0))
		if err != nil {
			return err
		}
		if b.cells.Len > 0 {
			a := probes{Regions: regions.Slice(from, from+s.view.Len), cells: &s.view}
			s.compare(s.placer.place(&b.layout, a, 0), tags[from:], b)
		}
	}
	return s.run.Advance(in.Len)
}

func (s *searcher) compare(a interval.Regions, tags []int64, b *loaded) {
	sids, firstSid := b.cells.Cols[region.Sid].Ints, s.others[0]
	for i := 0; i < len(a.Lefts); {
		s.pairs.Reset()
		i = b.PairOverlapping(&s.pairs, a, i)
		for p, row := range s.pairs.Rows {
			pick := s.pairs.Picks[p]
			shared, total := min(a.Rights[pick], b.Rights[row])-max(a.Lefts[pick], b.Lefts[row]), &s.totals[tags[pick]][sids[row]-firstSid]
			total.Bases, total.Pieces = total.Bases+shared, total.Pieces+min(shared, 1)
		}
	}
}

// byRank returns the totals as a table with the samples of both sides in the order of their sids.
func (s *searcher) byRank(sides [2][]*comparedSample) []interval.Shared {
	census, columns := s.tagger.census, len(sides[1])
	table := make([]interval.Shared, len(sides[0])*columns)
	for _, other := range s.others {
		column := census.samples[census.tags[sampleKey{1, other}]].rank
		for tag := range s.totals {
			if sample := census.samples[tag]; sample.side == 0 {
				table[sample.rank*columns+column] = s.totals[tag][other-s.others[0]]
			}
		}
	}
	return table
}
