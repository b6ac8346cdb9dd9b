package genomics

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/budget"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

// summitMethod is region_consensus by iterative overlap of fixed-width peaks, as Corces and others describe it (Science, 2018).
type summitMethod struct {
	width int64
	// rank is the column by which peaks win.
	rank int
}

// bindSummitMethod also returns the operand with its regions resized.
func bindSummitMethod(c *bind.Call, a operand) (*summitMethod, operand, error) {
	const usualWidth = 501
	m := &summitMethod{width: usualWidth}
	var err error
	if width := c.Keyword("width"); width != nil {
		if m.width, err = c.AtLeast(width, 1, "the width"); err != nil {
			return nil, a, err
		}
	}
	if m.rank, err = bindRank(c, a); err != nil {
		return nil, a, err
	}
	if columnNamed(a.shape(), "peak") < 0 {
		return nil, a, c.Errorf(c.Args[0], sqlerr.NoSuchColumn, "%s has no summits, which are in an attribute named peak", a.text).
			WithHint("To use the centers, write apply(A, peak, (right - left) / 2).")
	}
	resized, err := c.Expand(fmt.Sprintf("region_resize(peaks, %d, anchor:'summit')", m.width), map[string]plan.Node{"peaks": a.node})
	if err != nil {
		return nil, a, err
	}
	return m, a.over(resized), nil
}

func bindRank(c *bind.Call, a operand) (column int, err error) {
	at := c.Keyword("rank_by")
	if at != nil {
		if column, err = c.Attribute(a.shape(), at); err != nil {
			return 0, err
		}
	} else {
		at, column = c.Args[0], columnNamed(a.shape(), "signalValue")
		if column < 0 {
			column = columnNamed(a.shape(), "score")
		}
	}
	if column < 0 || !a.column(column).Type.IsNumeric() {
		return 0, c.Errorf(at, sqlerr.TypeMismatch, "peaks are ranked by a number; name such an attribute of %s with rank_by:", a.text)
	}
	return column, nil
}

// columns returns what the method adds: the rank of each peak that is kept, and its summit.
func (m *summitMethod) columns(a operand) []plan.Column {
	return []plan.Column{nullable(a.column(m.rank).Name, array.Double), intColumn("peak")}
}

func (m *summitMethod) newFinder(r *exec.Run, out *supported) consensusFinder {
	return &summitFinder{summitMethod: m, out: out, memory: r.Memory.Share()}
}

// summitFinder settles one cluster of peaks at a time. No peak overlaps one of another cluster, so none can displace it.
type summitFinder struct {
	*summitMethod
	out    *supported
	memory *budget.Budget
	// cluster is in the order of the lefts. All peaks have one width unless cut at base 0, so the rights are in order too.
	cluster []rankedPeak
	byRank  []int32

	keptRanks, keptSummits chunk.Vector
}

type rankedPeak struct {
	sid, left, right int64
	// rank is NaN for a null, which loses to any number.
	rank          float64
	won, excluded bool
}

func (f *summitFinder) add(in *chunk.Batch, lefts, rights []int64, from, to int) error {
	for i := from; i < to; i++ {
		if n := len(f.cluster); n > 0 && lefts[i] >= f.cluster[n-1].right {
			f.endChromosome()
		}
		f.cluster = append(f.cluster, rankedPeak{sid: in.Cols[region.Sid].Int(i), left: lefts[i], right: rights[i], rank: realOrNaN(&in.Cols[f.rank], i)})
	}
	const peakBytes = int(unsafe.Sizeof(rankedPeak{})) + 4
	return insistUpTo(f.memory, cap(f.cluster)*peakBytes, "region_consensus", "one stretch of overlapping peaks")
}

func (f *summitFinder) endChromosome() {
	peaks := f.cluster
	f.byRank = f.byRank[:0]
	for i := range peaks {
		f.byRank = append(f.byRank, int32(i))
	}
	slices.SortFunc(f.byRank, func(a, b int32) int { return cmp.Or(cmp.Compare(peaks[b].rank, peaks[a].rank), cmp.Compare(a, b)) })
	// Winners do not overlap, so at most two overlap any peak, and both passes take linear time.
	for _, i := range f.byRank {
		if !peaks[i].excluded {
			peaks[i].won = true
			rivals := f.overlapping(int(i))
			for r := range rivals {
				rivals[r].excluded = true
			}
		}
	}
	for i, peak := range peaks {
		if peak.won {
			f.offer(i)
		}
	}
	f.cluster = peaks[:0]
}

// overlapping returns the peaks that overlap one of the cluster, and that one.
func (f *summitFinder) overlapping(i int) []rankedPeak {
	from, to := i, i+1
	for from > 0 && f.cluster[from-1].right > f.cluster[i].left {
		from--
	}
	for to < len(f.cluster) && f.cluster[to].left < f.cluster[i].right {
		to++
	}
	return f.cluster[from:to]
}

func (f *summitFinder) offer(i int) {
	f.out.begin()
	for _, peak := range f.overlapping(i) {
		f.out.count(peak.sid)
	}
	peak := f.cluster[i]
	if !f.out.offer(peak.left, peak.right) {
		return
	}
	if len(f.out.lefts) == 1 {
		f.keptRanks.Reset(array.Double, 0)
		f.keptSummits.Reset(array.Int64, 0)
	}
	rank := array.Value{Type: array.Double, Float: peak.rank}
	if math.IsNaN(peak.rank) {
		rank = array.Value{Type: array.Double, Null: 1}
	}
	f.keptRanks.AppendValue(rank)
	f.keptSummits.AppendValue(integer(peak.right - (f.width - f.width/2) - peak.left))
}

func (f *summitFinder) attrs() []chunk.Vector { return []chunk.Vector{f.keptRanks, f.keptSummits} }
