package genomics

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"arrayd/afl/internal/algorithms/raster"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/budget"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/reuse"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_raster(regions, 'chr7:55,000,001-56,000,000', width [, attribute])",
		Help: "Cuts a range, written as for locus, into bins of one width, and sums each sample's regions into them: an array of sid by bin, " +
			"with a cell where a region touches the bin. A region of length 0 touches the bin of the base after it. A cell has the count of " +
			"those regions, their mean depth, and the bin's left and right. With a numeric attribute it first has the attribute's mean over " +
			"all the bin's bases, in which a base without a region counts as 0 and regions that overlap add up, and then its min and max. " +
			"Those skip nulls and NaN.",
		Example: "region_raster(example(peaks), '1:1-600', 200, score)",
		Traits: traits.Traits{
			Purity: traits.Pure, SampleBySample: traits.First, Samples: traits.First,
			Division: traits.ByKey{Keys: []int{region.Sid}, Columns: traits.Moved([]int{region.Sid}, []int{rasterSid})},
			Cost:     traits.Cost{Nanos: 8, Cells: rasteredCells},
		},
		Bind: bindRaster,
	})
}

// The dimensions of a raster.
const (
	rasterSid = iota
	rasterBin
	rasterRank
)

// maxRasterBins bounds the work that one region can cause, and the memory of a worker.
const maxRasterBins = 100_000

func rasteredCells(result plan.Shape, operands []traits.Size) float64 {
	return min(operands[0].Distinct(bind.Sid)*float64(result.Columns[rasterBin].Length()), operands[0].Cells)
}

// rastering is the node of region_raster.
type rastering struct {
	// a has only the regions near the grid.
	a    operand
	grid raster.Grid
	// attribute is the column of A that has the values, or -1.
	attribute int
}

func bindRaster(c *bind.Call) (plan.Node, error) {
	a, err := bindFirst(c, 3, 4)
	if err != nil {
		return nil, err
	}
	n := rastering{a: a, grid: raster.Grid{Right: 1, Width: 1}, attribute: -1}
	if name := c.Arg(3); name != nil {
		if n.attribute, err = c.Attribute(a.shape(), name); err != nil {
			return nil, err
		}
		if t := a.column(n.attribute).Type; !t.IsNumeric() {
			return nil, c.Errorf(name, sqlerr.TypeMismatch, "expected a number; %s is a %s", name, t)
		}
	}
	text, err := c.Text(c.Args[1])
	if err != nil {
		return nil, err
	}
	width, err := c.AtLeast(c.Args[2], 1, "the width")
	if err != nil || c.Describing() {
		return n, err
	}
	name, first, last, ok := parseBox(strings.TrimSpace(text))
	if !ok || last > array.MaxCoordinate {
		return nil, errNotABox(c, c.Args[1])
	}
	n.grid = raster.Grid{Left: first - 1, Right: last, Width: min(width, last-first+1)}
	if bins := n.grid.Bins(); bins > maxRasterBins {
		return nil, c.Errorf(c.Args[2], sqlerr.OverLimit, "the box would have %d bins, and the limit is %d", bins, maxRasterBins).WithHint("Give a larger width.")
	}
	onChromosome, err := a.chromosomeCondition(c, name)
	// A region of length 0 at the box's first base ends where the box begins.
	n.a = a.where(onChromosome, where.Between(region.Left, math.MinInt64, last-1), where.Between(region.Right, first-1, math.MaxInt64))
	return n, err
}

// rasterMeasure is one attribute of a raster.
type rasterMeasure struct {
	column plan.Column
	// fill sets a vector that has a cell for each of some bins.
	fill func(dst *chunk.Vector, bins []numberedBin, grid raster.Grid)
}

// numberedBin is a bin of one sample, as it waits to be emitted.
type numberedBin struct {
	raster.Bin
	sid, number int64
}

func wholeMeasure(column plan.Column, of func(*numberedBin, raster.Grid) int64) rasterMeasure {
	return rasterMeasure{column, func(dst *chunk.Vector, bins []numberedBin, grid raster.Grid) {
		for i := range bins {
			dst.Ints[i] = of(&bins[i], grid)
		}
	}}
}

// valueMeasure is null where no region has a value.
func valueMeasure(name string, of func(*numberedBin, raster.Grid) float64) rasterMeasure {
	return rasterMeasure{nullable(name, array.Double), func(dst *chunk.Vector, bins []numberedBin, grid raster.Grid) {
		for i := range bins {
			if b := &bins[i]; b.Min <= b.Max {
				dst.Floats[i] = of(b, grid)
			} else {
				dst.SetNull(i, 0)
			}
		}
	}}
}

func (b *numberedBin) perBase(total float64, grid raster.Grid) float64 {
	left, right := grid.Bounds(b.number)
	return total / float64(right-left)
}

var valueMeasures = []rasterMeasure{
	valueMeasure("mean", func(b *numberedBin, grid raster.Grid) float64 { return b.perBase(b.Sum, grid) }),
	valueMeasure("min", func(b *numberedBin, _ raster.Grid) float64 { return b.Min }),
	valueMeasure("max", func(b *numberedBin, _ raster.Grid) float64 { return b.Max }),
}

var regionMeasures = []rasterMeasure{
	wholeMeasure(intColumn("count"), func(b *numberedBin, _ raster.Grid) int64 { return b.Count }),
	{plan.Column{Name: "depth", Type: array.Double}, func(dst *chunk.Vector, bins []numberedBin, grid raster.Grid) {
		for i := range bins {
			dst.Floats[i] = bins[i].perBase(bins[i].Bases, grid)
		}
	}},
	wholeMeasure(intColumn("left"), func(b *numberedBin, grid raster.Grid) int64 {
		left, _ := grid.Bounds(b.number)
		return left
	}),
	wholeMeasure(intColumn("right"), func(b *numberedBin, grid raster.Grid) int64 {
		_, right := grid.Bounds(b.number)
		return right
	}),
}

// measures returns all the result's columns.
func (n rastering) measures() []rasterMeasure {
	dims := []rasterMeasure{
		wholeMeasure(n.a.resultShape().Columns[region.Sid], func(b *numberedBin, _ raster.Grid) int64 { return b.sid }),
		wholeMeasure(plan.Dimension("bin", 0, n.grid.Bins()-1), func(b *numberedBin, _ raster.Grid) int64 { return b.number }),
	}
	if n.attribute < 0 {
		return slices.Concat(dims, regionMeasures)
	}
	return slices.Concat(dims, valueMeasures, regionMeasures)
}

func (n rastering) Shape() plan.Shape {
	var columns []plan.Column
	for _, measure := range n.measures() {
		columns = append(columns, measure.column)
	}
	return plan.NewShape(columns[:rasterRank], columns[rasterRank:])
}

func (n rastering) CanOrder(order exec.Order) bool { return order.IsRowMajor(rasterRank) }

func (n rastering) Push(c where.Condition) (plan.Node, bool) {
	if c.Column != rasterSid {
		return nil, false
	}
	n.a = n.a.where(c)
	return n, true
}

func (n rastering) Plan(want plan.Request) *plan.Step {
	reads := n.a.shape().Set(region.Sid)
	if n.attribute >= 0 {
		reads.Add(n.attribute)
	}
	input := n.a.input(reads, exec.RowMajor(region.Sid+1).Grouped(1))
	label := fmt.Sprintf("region_raster in %d bins of %d", n.grid.Bins(), n.grid.Width)
	return plan.Over(label, input, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		return in.Wrap(func(read exec.Reader) exec.Reader {
			w := &rasterizer{rastering: n, read: read, columns: n.measures(), wanted: want.Columns.List(), memory: r.Memory.Share()}
			w.out.Cols = make([]chunk.Vector, len(want.Columns))
			return w.readPart
		}), nil
	})
}

// rasterizer sums one sample after another, for one worker.
type rasterizer struct {
	rastering
	read    exec.Reader
	memory  *budget.Budget
	columns []rasterMeasure
	wanted  []int

	// row has the regions so far of the sample sid.
	row      *raster.Row
	sid      int64
	finished []numberedBin

	flat   flattener
	values []float64
	out    chunk.Batch
}

func (w *rasterizer) readPart(part int, emit exec.Emit) (err error) {
	if w.row == nil {
		if err := insistUpTo(w.memory, int(w.grid.Bins())*raster.BinBytes, w.a.operator, "a sample's bins"); err != nil {
			return err
		}
		w.row = raster.NewRow(w.grid)
	}
	defer func() {
		if err != nil { // A consumer that has had enough of one part may go on to another.
			w.row, w.finished = nil, nil
		}
	}()
	if err := w.read(part, func(in *chunk.Batch) error { return w.add(in, emit) }); err != nil {
		return err
	}
	if err := w.finishSample(emit); err != nil {
		return err
	}
	return w.flush(emit)
}

func (w *rasterizer) add(in *chunk.Batch, emit exec.Emit) error {
	regions := w.flat.regions(in, false)
	for from, to := range runsOf(in, region.Sid) {
		if sid := in.Cols[region.Sid].Int(from); sid != w.sid {
			if err := w.finishSample(emit); err != nil {
				return err
			}
			w.sid = sid
		}
		w.row.Add(regions.Lefts[from:to], regions.Rights[from:to], w.valuesOf(in, from, to))
	}
	return nil
}

// valuesOf returns the values of some regions, with NaN for null, or nil if there is no attribute. They are lent until the next call.
func (w *rasterizer) valuesOf(in *chunk.Batch, from, to int) []float64 {
	if w.attribute < 0 {
		return nil
	}
	v := &in.Cols[w.attribute]
	isPlain := !v.Const && len(v.Nulls) == 0
	if isPlain && v.Type.Kind() == array.FloatKind {
		return v.Floats[from:to]
	}
	w.values = reuse.Resized(w.values, to-from)
	if isPlain && v.Type != array.Uint64 {
		for i, value := range v.Ints[from:to] {
			w.values[i] = float64(value)
		}
		return w.values
	}
	for i := range w.values {
		w.values[i] = realAt(v, from+i)
		if v.IsNull(from + i) {
			w.values[i] = math.NaN()
		}
	}
	return w.values
}

func (w *rasterizer) finishSample(emit exec.Emit) error {
	for number, bin := range w.row.Drain() {
		w.finished = append(w.finished, numberedBin{*bin, w.sid, number})
		if len(w.finished) < chunk.BatchSize {
			continue
		}
		if err := w.flush(emit); err != nil {
			return err
		}
	}
	return nil
}

func (w *rasterizer) flush(emit exec.Emit) error {
	if len(w.finished) == 0 {
		return nil
	}
	w.out.Len = len(w.finished)
	for _, c := range w.wanted {
		w.out.Cols[c].Reset(w.columns[c].column.Type, w.out.Len)
		w.columns[c].fill(&w.out.Cols[c], w.finished, w.grid)
	}
	w.finished = w.finished[:0]
	return emit(&w.out)
}
