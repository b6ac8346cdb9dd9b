package stages

import (
	"math"

	"arrayd/afl/internal/plan"
	"arrayd/afl/internal/syntax"
	"arrayd/internal/region"
)

// estimate guesses the cells and the work of o and of all within it, as if no filter dropped any.
func (o *operand) estimate() {
	for _, inner := range o.operands {
		inner.estimate()
		o.cells = max(o.cells, inner.cells)
	}
	rule, read := ruleOf(o), o.cells
	if scan := o.scan(); scan != nil {
		o.cells = float64(scan.Cells.Count())
	} else if held, ok := o.node.(Scattered); ok {
		o.cells = float64(held.Cells)
	} else if rule.cells != nil {
		o.cells = min(rule.cells(o), math.MaxInt64)
	}
	o.work = max(read, o.cells) * rule.nanos / 1e9
}

// volume is the cells of a build.
func volume(o *operand) float64 {
	if len(syntax.Operands(o.syntax)) != 2 {
		return 0
	}
	return wholeBox(o.shape()).cells
}

func groups(o *operand) float64 {
	cells := 1.0
	for _, dim := range o.shape().Dims() {
		cells *= min(float64(dim.High)-float64(dim.Low)+1, o.valuesOf(dim.Name))
	}
	return min(cells, max(1, o.operands[0].cells))
}

func listedGroups(o *operand) float64 { return math.Sqrt(o.operands[0].cells) }

func pairs(o *operand) float64 {
	if keys, _ := pairedDimensions(o); len(keys) > 0 {
		return o.cells
	}
	return o.operands[0].cells * o.operands[1].cells
}

func mapped(o *operand) float64 {
	regions := o.operands[1]
	return o.operands[0].cells * min(regions.valuesOf(regions.shape().Columns[region.Sid].Name), regions.cells)
}

// valuesOf guesses how many values a dimension has, from a stored array within o that has one of that name.
func (o *operand) valuesOf(name string) float64 {
	values := math.Inf(1)
	o.each(func(inner *operand) {
		if scan := inner.scan(); scan != nil && math.IsInf(values, 1) {
			values = storedValues(scan, name)
		}
	})
	return values
}

func storedValues(scan *plan.Scan, name string) float64 {
	if d := scan.Shape().Index(name); d >= 0 && d < scan.Shape().Rank {
		if low, high, ok := scan.Cells.Bounds(); ok {
			return box{low: low, high: high}.width(d)
		}
	}
	return math.Inf(1)
}
