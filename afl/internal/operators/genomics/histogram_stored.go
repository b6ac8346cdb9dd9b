package genomics

import (
	"fmt"
	"slices"

	"arrayd/afl/internal/algorithms/depth"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
)

// storedHistogram is the histogram of a view, whose changes of depth are in sorted runs. Reading it is a scan of those,
// and conditions on chr, left and right narrow the scan to a locus.
type storedHistogram struct {
	like       histogram
	runs       []plan.PagedRun
	conditions []where.Condition
}

func (n storedHistogram) Shape() plan.Shape { return n.like.Shape() }

func (n storedHistogram) CanOrder(order exec.Order) bool { return n.like.CanOrder(order) }

func (n storedHistogram) Push(c where.Condition) (plan.Node, bool) {
	if c.Column != region.Chr && c.Column != region.Left && c.Column != region.Right {
		return nil, false
	}
	n.conditions = append(slices.Clip(n.conditions), c)
	return n, true
}

// bounds returns the least and greatest value that the conditions leave a column. The least is the greater if they leave none.
func (n storedHistogram) bounds(column int) (low, high int64) {
	low, high = -array.MaxCoordinate, array.MaxCoordinate
	for _, c := range n.conditions {
		switch {
		case c.Column != column:
		case len(c.Ints) == 0:
			return 0, -1
		default:
			low, high = max(low, c.Ints[0].Low), min(high, c.Ints[len(c.Ints)-1].High)
		}
	}
	return low, high
}

// spans returns stretches of the genome of which every cell that meets the conditions has a base.
func (n storedHistogram) spans() (spans []depth.Span) {
	firstChr, lastChr := n.bounds(region.Chr)
	leastLeft, mostLeft := n.bounds(region.Left)
	leastRight, mostRight := n.bounds(region.Right)
	switch {
	case firstChr > lastChr || leastLeft > mostLeft || leastRight > mostRight:
		return nil
	case firstChr < lastChr:
		return []depth.Span{{From: depth.Before(firstChr), To: depth.After(lastChr)}}
	}
	from := max(leastLeft, leastRight-1)
	to := max(from, min(mostLeft, mostRight)) + 1
	strands := []int64{0}
	if n.like.apart {
		strands = []int64{0, 1, 2}
	}
	for _, strand := range strands {
		track := depth.Track{Chr: firstChr, Strand: strand}
		spans = append(spans, depth.Span{From: depth.Point{Track: track, Position: from}, To: depth.Point{Track: track, Position: to}})
	}
	return spans
}

func (n storedHistogram) Plan(want plan.Request) *plan.Step {
	label := "region_histogram from its sorted changes of depth"
	if len(n.conditions) > 0 {
		label += " where " + n.Shape().DescribeConditions(n.conditions...)
	}
	step := &plan.Step{Label: label, Start: func(r *exec.Run) (exec.Stream, error) {
		runs, err := depth.OfLists(r, n.runs, n.spans(), want.Order.Whole == byChromosome)
		for _, c := range n.conditions {
			runs = runs.Through(func() exec.Stage { return plan.Keep(n.Shape().All(), plan.ConditionSelector(c)) })
		}
		return inOnePart(r, runs, want.Order), err
	}}
	for _, run := range n.runs {
		step.Inputs = append(step.Inputs, &plan.Step{Label: fmt.Sprintf("run of %d rows", run.Rows())})
	}
	return step
}
