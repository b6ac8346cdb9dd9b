package genomics

import (
	"math"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/genome/region"
	"arrayd/internal/reuse"
)

// pairCounter is one worker's share of region_fisher's counting.
//
// A search reads every stored region, so it has only a few cycles for each. Mostly a batch comes from storage in 32 bits,
// with one sample's sorted regions on one chromosome, and one vector loop checks and counts it. Any other batch is
// inspected as every operator's are. Its runs then take the same loop if they can, or else are looked up region by region.
type pairCounter struct {
	pairCounting
	genome sizeTable
	query  *indexedQuery
	page   ledgerPage

	load    func(chr int64) (*loaded, error)
	inspect exec.Stage
	watch   func(*chunk.Batch)
	// doubted is set once it has met a chromosome that has no size.
	doubted bool

	flat      flattener
	placer    placer
	wide, run chunk.Batch
	// These hold lefts and rights that have been converted.
	ends64 [2][]int64
	ends32 [2][]int32
}

// noIntervals stands for the query on a chromosome where it has no region.
var noIntervals = kernel.NewIntervals(nil, nil)

func (n pairCounting) newCounter(genome sizeTable, query *indexedQuery, ledger *sampleLedger) *pairCounter {
	return &pairCounter{
		pairCounting: n, genome: genome, query: query, page: ledgerPage{ledger: ledger},
		load: query.newLoader(), inspect: n.a.newInspector(false), watch: n.a.newNameWatcher(),
	}
}

func (c *pairCounter) add(in *chunk.Batch) error {
	lefts, rights := block.Int32sOf(&in.Cols[region.Left], in.Len), block.Int32sOf(&in.Cols[region.Right], in.Len)
	if lefts != nil && rights != nil && in.Cols[region.Sid].Const && in.Cols[region.Chr].Const {
		at := groupAt(in, 0)
		if _, sized := c.genome.lengths[at.chr]; sized && c.add32(at, lefts, rights) {
			c.watch(in)
			return nil
		}
	}
	c.wide.Len, c.wide.Cols = in.Len, append(c.wide.Cols[:0], in.Cols...)
	for side, ends := range [...][]int32{lefts, rights} {
		if ends != nil {
			c.wide.Cols[region.Left+side] = integers(converted(&c.ends64[side], ends))
		}
	}
	return c.inspect(&c.wide, c.addInspected)
}

// add32 counts some regions with the vector loop, and reports whether it could.
func (c *pairCounter) add32(at group, lefts, rights []int32) bool {
	intervals, inQuery := c.query.intervals[at.chr]
	if !inQuery {
		intervals = noIntervals
	}
	if c.query.intervals == nil || intervals == nil {
		return false
	}
	pairs, bases, ok := intervals.Overlaps(lefts, rights)
	if ok {
		entry := c.page.entry(at.sid)
		entry.total, entry.shared = entry.total+int64(len(lefts)), entry.shared+pairs
		entry.bases.add(baseCount{low: uint64(bases)})
	}
	return ok
}

func (c *pairCounter) addInspected(in *chunk.Batch) error {
	regions := c.flat.regions(in, false)
	var lefts, rights []int32
	if allWithin(regions.Rights, math.MaxInt32-1) {
		lefts, rights = converted(&c.ends32[0], regions.Lefts), converted(&c.ends32[1], regions.Rights)
	}
	for from, to := range runsOf(in, region.Sid, region.Chr) {
		at := groupAt(in, from)
		switch _, sized := c.genome.lengths[at.chr]; {
		case !sized:
			c.leaveOut(at.sid)
		case lefts == nil || !c.add32(at, lefts[from:to], rights[from:to]):
			c.run.View(in, from, to)
			if err := c.lookUp(at, regions.Slice(from, to)); err != nil {
				return err
			}
		}
	}
	return nil
}

// leaveOut is for regions on a chromosome that has no size. Their sample still gets a row.
func (c *pairCounter) leaveOut(sid int64) {
	c.page.entry(sid)
	if !c.doubted {
		c.doubted = true
		c.doubtUnsized(c.a)
	}
}

// lookUp counts the regions of c.run in the query's general index.
func (c *pairCounter) lookUp(at group, regions interval.Regions) error {
	pile, err := c.load(at.chr)
	if err != nil {
		return err
	}
	entry := c.page.entry(at.sid)
	entry.addRegions(regions.Lefts, regions.Rights)
	entry.shared += pile.CountPairs(c.placer.place(&pile.layout, probes{Regions: regions, cells: &c.run}, 0))
	return nil
}

// converted returns some values in another width, in the memory of scratch.
func converted[To, From int32 | int64](scratch *[]To, values []From) []To {
	*scratch = reuse.Resized(*scratch, len(values))
	dst := *scratch
	for i, value := range values {
		dst[i] = To(value)
	}
	return dst
}
