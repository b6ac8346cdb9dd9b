package genomics

import (
	"cmp"
	"slices"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/budget"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
)

// depthSweep finds the runs of equal depth in each row of a reference, from the overlaps that count, for one worker.
type depthSweep struct {
	interval.Depths
	operator string
	memory   *budget.Budget
	ref      *loaded
}

func (s *depthSweep) start(ref *loaded) {
	s.ref = ref
	s.Start(ref.Set)
}

// add takes hits that have a matcher, in the order of their regions' starts.
func (s *depthSweep) add(a probes, h *hits) error {
	lefts := s.ref.regions().Lefts
	for k, row := range h.Rows {
		origin := s.ref.Lefts[row] - lefts[row] // where the row's chromosome starts on the line
		for _, piece := range h.matcher.piecesOf(k) {
			s.Add(a.onLine.Lefts[h.Picks[k]], row, origin+piece.left, origin+piece.right)
		}
	}
	return insistUpTo(s.memory, s.BytesAhead(), s.operator, "the overlaps that pile up at one base")
}

// depthProfile is the node of region_coverage with per:. It gives each region of the reference once for each of its depths or bases.
//
// The runs of equal depth are found in the order of the sweep, in which the rows that overlap each other take
// turns. So they are sorted, and then the runs of one depth are added up, or each run is spelt out base by base.
type depthProfile struct {
	// mapping has the operands and the rules. Its own shape and measure are not used.
	mapping mapping
	shape   plan.Shape
	perBase bool
}

// A run has the reference's columns, and then these.
const (
	runOffset = iota
	runLength
	runDepth
	runWidth
)

func newDepthProfile(m mapping, perBase bool) depthProfile {
	columns := []plan.Column{intColumn("depth"), intColumn("bases"), intColumn("length"), {Name: "fraction", Type: array.Double}}
	if perBase {
		columns = []plan.Column{intColumn("position"), intColumn("depth")}
	}
	return depthProfile{m, mappedShape(m.ref, m.a, columns), perBase}
}

func (n depthProfile) Shape() plan.Shape { return n.shape }

func (n depthProfile) CanOrder(order exec.Order) bool { return isRowMajor(order) }

func (n depthProfile) Push(c where.Condition) (plan.Node, bool) {
	if c.Column >= region.X {
		return nil, false
	}
	pushed, _ := n.mapping.Push(c)
	n.mapping = pushed.(mapping)
	return n, true
}

func (n depthProfile) Plan(want plan.Request) *plan.Step {
	const runBytes = 4 + 8*runWidth
	m, width := n.mapping, n.mapping.ref.width()
	columns := want.Columns[:width].With(plan.Span(0, region.Rank)...)
	work := m.visits(columns)
	work.sortedDims = region.Left + 1
	work.ref.scratch += interval.DepthsRowBytes + runBytes
	work.newVisitor = func(r *exec.Run) visitor { return newRunFinder(r, m) }

	keys, label, finish := plan.Span(0, region.Rank), "add up the bases of each depth", newDepthAdder
	if n.perBase {
		keys, label, finish = append(keys, width+runOffset), "list the bases", newBaseLister
	} else {
		keys = append(keys, width+runDepth)
	}
	order := exec.By(keys...).Grouped(wholeUpTo(want.Order, len(place)))
	sorted := plan.Over("sort the runs of equal depth", work.plan(exec.Order{}), func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		return r.Sort(plan.Only(in, slices.Concat(columns, plan.ColumnSet{runOffset: true, runLength: true, runDepth: true})), order)
	})
	finished := plan.Over(label, sorted, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		return in.Wrap(func(read exec.Reader) exec.Reader { return finish(r, read, width) }), nil
	})
	return arrangement{number: want.Columns[region.X]}.apply(finished)
}

// runFinder is the visitor that gives the runs of equal depth.
type runFinder struct {
	sweep  depthSweep
	hits   hits
	placer placer
	sid    int64
	from   int

	// The runs that have been found and not yet given.
	rows    []int32
	columns [runWidth][]int64
	picked  chunk.Batch
	out     chunk.Batch
}

func newRunFinder(r *exec.Run, m mapping) *runFinder {
	f := &runFinder{sweep: depthSweep{operator: m.ref.operator, memory: r.Memory.Share()}, hits: hits{matcher: m.rule.newMatcher(r)}}
	f.sweep.Give = func(row int32, left, right, depth int64) {
		f.rows = append(f.rows, row)
		for c, value := range [...]int64{runOffset: left - f.sweep.ref.Lefts[row], runLength: right - left, runDepth: depth} {
			f.columns[c] = append(f.columns[c], value)
		}
	}
	return f
}

func (f *runFinder) begin(sid int64, ref *loaded, from int) {
	f.sid, f.from = sid, ref.rows[from]
	f.sweep.start(ref)
	f.forget()
}

func (f *runFinder) add(a probes, emit exec.Emit) error {
	ref, h := f.sweep.ref, &f.hits
	a.onLine = f.placer.place(&ref.layout, a, 0)
	for i := 0; i < len(a.Lefts); {
		h.Reset()
		i = ref.PairOverlapping(&h.Pairs, a.onLine, i)
		if err := h.matcher.sift(a, ref, &h.Pairs, 0); err != nil {
			return err
		}
		if err := cmp.Or(f.sweep.add(a, h), f.flush(emit)); err != nil {
			return err
		}
	}
	return nil
}

func (f *runFinder) end(to int, emit exec.Emit) error {
	f.sweep.Finish(f.from, f.sweep.ref.rows[to])
	return f.flush(emit)
}

func (f *runFinder) flush(emit exec.Emit) error {
	defer f.forget()
	for from := 0; from < len(f.rows); from += chunk.BatchSize {
		to := min(from+chunk.BatchSize, len(f.rows))
		f.picked.Gather(&f.sweep.ref.cells, f.rows[from:to])
		f.out.Len, f.out.Cols = to-from, append(f.out.Cols[:0], f.picked.Cols...)
		f.out.Cols[region.Sid] = constant(f.sid)
		for _, values := range f.columns {
			f.out.Cols = append(f.out.Cols, integers(values[from:to]))
		}
		if err := emit(&f.out); err != nil {
			return err
		}
	}
	return nil
}

func (f *runFinder) forget() {
	f.rows = f.rows[:0]
	for c := range f.columns {
		f.columns[c] = f.columns[c][:0]
	}
}

// newBaseLister returns a reader that gives a cell for each base of the sorted runs. Width is the reference's.
func newBaseLister(r *exec.Run, read exec.Reader, width int) exec.Reader {
	var picks []int32
	var positions []int64
	var picked, out chunk.Batch
	flush := func(runs *chunk.Batch, emit exec.Emit) error {
		picked.Gather(runs, picks)
		out.Len, out.Cols = len(picks), append(append(out.Cols[:0], picked.Cols[:width]...), integers(positions), picked.Cols[width+runDepth])
		picks, positions = picks[:0], positions[:0]
		return cmp.Or(emit(&out), r.Err())
	}
	return func(part int, emit exec.Emit) error {
		return read(part, func(runs *chunk.Batch) error {
			for i := range runs.Len {
				offset := runs.Cols[width+runOffset].Int(i)
				for base := range runs.Cols[width+runLength].Int(i) {
					if len(picks) == chunk.BatchSize {
						if err := flush(runs, emit); err != nil {
							return err
						}
					}
					picks, positions = append(picks, int32(i)), append(positions, offset+base+1)
				}
			}
			return flush(runs, emit)
		})
	}
}

// depthAdder adds up sorted runs that are of one region and depth, for one worker.
type depthAdder struct {
	width int
	// firsts has the first run of each region and depth so far, and bases the length of all its runs. The last may still grow.
	firsts chunk.Batch
	bases  []int64

	lengths   []int64
	fractions []float64
	out       chunk.Batch
}

// newDepthAdder returns a reader that gives a cell for each region and depth of the sorted runs. Width is the reference's.
func newDepthAdder(_ *exec.Run, read exec.Reader, width int) exec.Reader {
	d := &depthAdder{width: width}
	keys := append(plan.Span(0, region.Rank), width+runDepth)
	return func(part int, emit exec.Emit) error {
		d.forget()
		if err := read(part, func(runs *chunk.Batch) error { return d.add(runs, keys, emit) }); err != nil {
			return err
		}
		return d.flush(emit)
	}
}

func (d *depthAdder) forget() {
	d.firsts.Reset(d.width + runWidth)
	d.bases = d.bases[:0]
}

func (d *depthAdder) add(runs *chunk.Batch, keys []int, emit exec.Emit) error {
	for from, to := range runsOf(runs, keys...) {
		differs := func(c int) bool { return runs.Cols[c].Int(from) != d.firsts.Cols[c].Int(d.firsts.Len-1) }
		if d.firsts.Len == 0 || from > 0 || slices.ContainsFunc(keys, differs) {
			if d.firsts.Len == chunk.BatchSize {
				if err := d.flush(emit); err != nil {
					return err
				}
			}
			d.firsts.Append(runs, from, from+1)
			d.bases = append(d.bases, 0)
		}
		for i := from; i < to; i++ {
			d.bases[len(d.bases)-1] += runs.Cols[d.width+runLength].Int(i)
		}
	}
	return nil
}

func (d *depthAdder) flush(emit exec.Emit) error {
	if d.firsts.Len == 0 {
		return nil
	}
	defer d.forget()
	cols := d.firsts.Cols
	d.lengths, d.fractions = d.lengths[:0], d.fractions[:0]
	for i, bases := range d.bases {
		length := cols[region.Right].Int(i) - cols[region.Left].Int(i)
		d.lengths, d.fractions = append(d.lengths, length), append(d.fractions, float64(bases)/float64(length))
	}
	d.out.Len, d.out.Cols = d.firsts.Len, append(d.out.Cols[:0], cols[:d.width]...)
	d.out.Cols = append(d.out.Cols, cols[d.width+runDepth], integers(d.bases), integers(d.lengths), chunk.Vector{Type: array.Double, Floats: d.fractions})
	return emit(&d.out)
}
