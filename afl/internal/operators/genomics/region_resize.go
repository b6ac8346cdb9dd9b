package genomics

import (
	"fmt"
	"sync"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_resize(regions, width [, sizes] [, anchor:'center', 'summit', 'start' or 'end'])",
		Help: "Gives every region one width. Around the center, which is the default, or the summit, left is that base less half the width; " +
			"halves are rounded down. The summit is left + peak, or the center where peak is null or negative. With 'start' or 'end' that end " +
			"stays where it is; they follow the strand, with . read as +. " +
			chromosomeEndsHelp + " A region that is cut there is narrower.",
		Example:  "region_resize(example(peaks), 100, anchor:'summit')",
		Keywords: []string{"anchor"},
		Traits:   withinSamples(30, region.Sid, region.Chr),
		Bind:     bindResize,
	})
}

func bindResize(c *bind.Call) (plan.Node, error) {
	a, err := bindFirst(c, 2, 3)
	if err != nil {
		return nil, err
	}
	width, err := c.AtLeast(c.Args[1], 1, "the width")
	if err != nil {
		return nil, err
	}
	width = min(width, farthest)
	anchor, err := choice(c, "anchor", "center", "summit", "start", "end")
	if err != nil {
		return nil, err
	}
	m, err := bindMoving(c, a, 2, width)
	if err != nil {
		return nil, err
	}
	newLeft := func(regions *probes, i int) int64 { return centerOf(regions, i) - width/2 }
	switch anchor {
	case "summit":
		summitOf, err := bindSummits(c, &m.node)
		if err != nil {
			return nil, err
		}
		newLeft = func(regions *probes, i int) int64 { return summitOf(regions, i) - width/2 }
	case "start", "end":
		newLeft = func(regions *probes, i int) int64 {
			if keepsLeft := (anchor == "start") == (regions.Strands[i] != region.Reverse); keepsLeft {
				return regions.Lefts[i]
			}
			return regions.Rights[i] - width
		}
	}
	return m.by(func(out *found, regions *probes, i int, chromosome stretch) {
		left := newLeft(regions, i)
		out.moved(i, chromosome.clamp(left), chromosome.clamp(left+width))
	}), nil
}

func centerOf(regions *probes, i int) int64 { return (regions.Lefts[i] + regions.Rights[i]) / 2 }

// bindSummits has n read its operand's peak, and returns the function that gives a region's summit.
func bindSummits(c *bind.Call, n *perRegion) (func(regions *probes, i int) int64, error) {
	if len(n.landmarks.peak) == 0 {
		return nil, c.Errorf(c.Keyword("anchor"), sqlerr.NoSuchColumn, "%s has no summits, which are in a whole number named peak", n.a.text).
			WithHint("Use anchor:'center', or apply an attribute peak that counts from each region's left.")
	}
	peak, notices := n.landmarks.peak[0], c.Notices
	n.reads = append(n.reads, peak)
	n.growth = anyDistance // Nothing keeps a summit within its region.
	note := sync.OnceFunc(func() {
		notices.Inform(fmt.Sprintf("region_resize: some regions of %s have no summit, and were resized around their centers.", n.a.text))
	})
	return func(regions *probes, i int) int64 {
		offset, known := basesIn(regions.cells.Cols[peak].Value(i))
		if !known || offset < 0 {
			note()
			return centerOf(regions, i)
		}
		return regions.Lefts[i] + min(offset, farthest-1-regions.Lefts[i])
	}, nil
}
