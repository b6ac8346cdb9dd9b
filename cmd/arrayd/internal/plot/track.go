package plot

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"arrayd/cmd/arrayd/internal/printable"
	"arrayd/internal/description"
)

const maxLanes = 200

// signalNames are the attributes that say how strong a region is, the best first: those of
// region_histogram, of bedGraph and bigWig, and of the peak formats.
var signalNames = []string{"accumulation", "value", "signalValue"}

// track shows a stretch of one chromosome. It has a lane for each sample, and under those any genes.
type track struct {
	chromosome string
	extent     span
	// isAsked means that the extent is the user's locus.
	isAsked       bool
	lefts, rights []float64
	// laneOf has the lane of each region, and laneNames the name of each lane.
	laneOf    []int
	laneNames []string
	// laneKind is what tells the lanes apart: the samples' names, or else their sids.
	laneKind string
	// heights is nil if all regions are drawn alike.
	heights *column
	// genes may be nil.
	genes *geneLane
}

func newTrack(dims, attrs []*column, locus *description.Locus) (Chart, error) {
	chr, left, right := find(dims, "chr"), find(dims, "left"), find(dims, "right")
	if !left.isNumeric() || !right.isNumeric() {
		return nil, fmt.Errorf("a track needs numbers for %s and %s", left.name, right.name)
	}
	t := &track{lefts: left.numbers, rights: right.numbers}
	if err := t.chooseExtent(chr, locus); err != nil {
		return nil, err
	}
	if err := t.chooseLanes(find(dims, "sid")); err != nil {
		return nil, err
	}
	t.heights = chooseHeights(attrs, len(t.laneNames))
	if len(t.laneNames) == 1 && describesGenes(attrs) && findFirst(attrs, signalNames) == nil {
		return &track{chromosome: t.chromosome, extent: t.extent, isAsked: t.isAsked, genes: newGeneLane(slices.Concat(dims, attrs), t.extent)}, nil
	}
	return t, nil
}

// chooseExtent takes the locus that was asked for, unless the regions have all been moved out of it.
func (t *track) chooseExtent(chr *column, locus *description.Locus) error {
	if len(t.lefts) > 0 {
		if !chr.isConstant() {
			return fmt.Errorf("the regions lie on several chromosomes and a track shows one: use locus, or filter on chr = '%s'", chr.label(0))
		}
		t.chromosome, t.extent = chr.label(0), spanOf(slices.Concat(t.lefts, t.rights))
	}
	if locus == nil {
		return nil
	}
	asked := spanOfLocus(*locus)
	if len(t.lefts) == 0 {
		t.chromosome, t.extent = printable.Line(locus.Chr), asked
	}
	if t.extent.overlaps(asked) {
		t.extent, t.isAsked = asked, true
	}
	return nil
}

// chooseLanes gives a lane to each sample. Those that have no region here get one too, if there is room for all.
func (t *track) chooseLanes(sid *column) error {
	t.laneOf, t.laneNames, t.laneKind = make([]int, len(t.lefts)), []string{""}, "sid"
	if sid == nil {
		return nil
	}
	sids := slices.Clone(sid.numbers)
	if len(sid.samples) <= maxLanes {
		sids = slices.AppendSeq(sids, maps.Keys(sid.samples))
	}
	lanes := newGridAxis(sid)
	if sid.isNumeric() {
		lanes = newRankedAxis(sid, sids)
	}
	if len(lanes.labels) > maxLanes {
		return fmt.Errorf("%d samples are too many to draw, the most is %d: use samples or region_histogram", len(lanes.labels), maxLanes)
	}
	if len(lanes.labels) > 0 {
		t.laneNames, t.laneKind = lanes.labels, lanes.name
	}
	for i, place := range lanes.places {
		t.laneOf[i] = int(place)
	}
	return nil
}

// chooseHeights returns a signal, or else the first numbers if there is only one lane or only one attribute.
func chooseHeights(attrs []*column, lanes int) *column {
	values := withNumbers(attrs)
	if signal := findFirst(values, signalNames); signal != nil {
		return signal
	}
	if len(values) > 0 && (lanes == 1 || len(attrs) == 1) {
		return values[0]
	}
	return nil
}

// bar is what a lane shows in one bin: the span from 0 to the heights of the regions there.
type bar struct {
	span
	hasRegion bool
}

// visible yields the number and the height of each region that reaches into the track.
func (t *track) visible(yield func(region int, height float64) bool) {
	for i, left := range t.lefts {
		height := 1.0
		if t.heights != nil {
			height = t.heights.numbers[i]
		}
		if math.IsNaN(height) {
			height = 0
		}
		if t.extent.overlaps(span{left, t.rights[i]}) && !yield(i, height) {
			return
		}
	}
}

// scale returns the span of heights, which all lanes share. It includes 0.
func (t *track) scale() (scale span) {
	for _, height := range t.visible {
		scale = scale.including(height)
	}
	return scale
}

// profiles cuts each lane into bins.
func (t *track) profiles(bins int) (lanes [][]bar) {
	for range t.laneNames {
		lanes = append(lanes, make([]bar, bins))
	}
	for i, height := range t.visible {
		first, last := t.extent.bins(span{t.lefts[i], t.rights[i]}, bins)
		for bin := first; bin <= last; bin++ {
			b := &lanes[t.laneOf[i]][bin]
			b.span, b.hasRegion = b.including(height), true
		}
	}
	return lanes
}

// isLoneSignal reports whether the title names the only lane, so that its side can show the scale.
func (t *track) isLoneSignal() bool { return t.heights != nil && len(t.laneNames) == 1 }

func (t *track) title() string {
	switch {
	case len(t.laneNames) == 0:
		return "genes"
	case t.heights == nil:
		return "regions by " + t.laneKind
	case len(t.laneNames) > 1:
		scale := t.scale()
		return t.heights.name + " by " + t.laneKind + ", each from " + formatNumber(scale.low) + " to " + formatNumber(scale.high)
	case t.laneKind == "sid":
		return t.heights.name
	}
	return t.heights.name + " of " + t.laneNames[0]
}

func (t *track) Print(out io.Writer, screen Screen) {
	const mostLaneRows, mostGeneRows = 12, 4
	f := frame{title: t.title(), first: formatNumber(t.extent.low), name: t.chromosome, last: formatNumber(t.extent.high)}
	if t.isAsked { // a locus counts bases from 1
		f.first = formatNumber(t.extent.low + 1)
	}
	laneRows, geneRows := 1, screen.rows()/2
	if len(t.laneNames) > 0 {
		geneRows = mostGeneRows
	}
	if t.heights != nil {
		laneRows = min(max(screen.rows()/len(t.laneNames), 1), mostLaneRows)
	}
	// The labels come first, since the width that is left depends on them.
	for _, name := range t.laneNames {
		f.rowLabels = append(append(f.rowLabels, name), make([]string, laneRows-1)...)
	}
	if t.isLoneSignal() {
		f.rowLabels = valueLabels(t.scale(), laneRows)
	}
	if t.genes != nil && len(t.laneNames) > 0 {
		f.rowLabels = append(f.rowLabels, "genes")
	}
	width := f.room(screen)
	rows := t.laneLines(width, laneRows)
	if t.genes != nil {
		rows = append(rows, t.genes.lines(t.extent, width, geneRows)...)
	}
	f.rowLabels = append(f.rowLabels, make([]string, len(rows)-len(f.rowLabels))...)
	f.print(out, rows, width)
}

// laneLines draws each lane with so many rows of characters.
func (t *track) laneLines(width, height int) (lines []string) {
	bins := width
	if t.heights != nil {
		bins *= 2
	}
	lanes, scale := t.profiles(bins), t.scale()
	row := func(v float64) int { return 4*height - 1 - scale.bin(v, 4*height) }
	for _, lane := range lanes {
		canvas := newDots(width, height)
		for x, b := range lane {
			switch {
			case !b.hasRegion:
			case t.heights == nil:
				canvas[0][x] = '▆'
			default:
				canvas.line(dot{x, row(b.low)}, dot{x, row(b.high)})
			}
		}
		lines = append(lines, canvas.rows()...)
	}
	return lines
}
