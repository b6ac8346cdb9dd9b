package regionsink

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"arrayd/internal/genome/region"
	"arrayd/internal/lazyregexp"
)

// conformer makes the lines of BED and its kin keep to the BED specification (GA4GH's BEDv1) and
// to the 32-bit positions of UCSC's tools. It fills in what has a neutral value and brings scores
// into range. It refuses a line that it could only mend by changing which bases the line means.
type conformer struct {
	*Layout
	out       io.Writer
	conformed []byte
	// texts has the fields of the line at hand, whose region has the ends left and right.
	texts       []string
	left, right int64
	// The line before ended at lastRight, on lastChr.
	lastChr   string
	lastRight int64
}

// The places of the fields that every line starts with.
const (
	chrColumn = iota
	leftColumn
	rightColumn
	firstField
)

// makeStrict has the layout's sinks pass their lines through a conformer.
func (l *Layout) makeStrict() error {
	l.strictPlaces = map[string]int{}
	for i, f := range l.fields {
		if !f.isExtra {
			l.strictPlaces[f.name] = firstField + i
		}
	}
	_, hasCount := l.strictPlaces[region.BlockCount]
	_, hasStarts := l.strictPlaces[region.BlockStarts]
	if hasCount && !hasStarts {
		return errors.New("--strict: BED has all or none of blockCount, blockSizes and blockStarts: keep all three, or discard them")
	}
	if extras := len(l.fields) - len(l.strictPlaces); extras > 0 && l.format.Name == "bed" {
		l.notices.Inform(fmt.Sprintf("the last %d columns are not BED's own, so bedToBigBed needs -type=bed%d+%[1]d", extras, firstField+len(l.strictPlaces)))
	}
	return nil
}

// Write takes whole lines of one file, in their order.
func (c *conformer) Write(lines []byte) (int, error) {
	c.conformed = c.conformed[:0]
	for line := range bytes.Lines(lines) {
		if string(line) == c.header {
			c.conformed = append(c.conformed, line...)
		} else if err := c.conform(line); err != nil {
			return 0, err
		}
	}
	_, err := c.out.Write(c.conformed)
	return len(lines), err
}

// conform adds a line to c.conformed, as the specification wants it.
func (c *conformer) conform(line []byte) error {
	c.texts = strings.Split(strings.TrimSuffix(string(line), "\n"), "\t")
	steps := []func() error{c.checkPlace, c.checkNameAndStrand, c.mendScore, c.mendThick, c.mendColour, c.mendBlocks, c.mendPeak}
	if c.format.IsSignal {
		steps = []func() error{c.checkPlace, c.checkSignal}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return fmt.Errorf("--strict: the region %s %s %s %w", c.texts[chrColumn], c.texts[leftColumn], c.texts[rightColumn], err)
		}
	}
	c.conformed = append(append(c.conformed, strings.Join(c.texts, "\t")...), '\n')
	return nil
}

// get returns a field's text, or "" if the format lacks the field.
func (c *conformer) get(name string) string {
	if place, ok := c.strictPlaces[name]; ok {
		return c.texts[place]
	}
	return ""
}

func (c *conformer) set(name string, n int64) {
	c.texts[c.strictPlaces[name]] = strconv.FormatInt(n, 10)
}

// fill gives a field that is null its neutral value.
func (c *conformer) fill(name string, neutral int64) {
	if c.get(name) == "." {
		c.set(name, neutral)
	}
}

// whole reads a whole number, which a double may have printed with an exponent.
func whole(text string) (int64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	return int64(n), err == nil && n == math.Trunc(n) && math.Abs(n) <= math.MaxUint32
}

const longestName = 255

// isName reports whether a text is short enough for a name, and all printable ASCII.
func isName(text string) bool {
	return len(text) <= longestName && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}

func (c *conformer) checkPlace() error {
	if chr := c.texts[chrColumn]; !isName(chr) || strings.Contains(chr, " ") {
		return fmt.Errorf("is on a chromosome whose name is not up to %d ASCII characters without spaces", longestName)
	}
	left, leftOK := whole(c.texts[leftColumn])
	right, rightOK := whole(c.texts[rightColumn])
	if !leftOK || !rightOK || left < 0 || right < left {
		return fmt.Errorf("does not have whole numbers with 0 <= left <= right <= %d as its ends", uint32(math.MaxUint32))
	}
	c.left, c.right = left, right
	c.texts[leftColumn], c.texts[rightColumn] = strconv.FormatInt(left, 10), strconv.FormatInt(right, 10)
	return nil
}

func (c *conformer) checkNameAndStrand() error {
	if name := c.get("name"); !isName(name) {
		return fmt.Errorf("has the name %q; BED allows up to %d printable ASCII characters", name, longestName)
	}
	if strings.Contains(c.get("name"), " ") && !c.format.IsIndexed() {
		c.notices.Inform("some names have spaces, so bedToBigBed needs -tab")
	}
	if strand := c.get("strand"); !slices.Contains([]string{"", ".", "+", "-"}, strand) {
		return fmt.Errorf("has the strand %q; expected +, - or a dot", strand)
	}
	return nil
}

func (c *conformer) mendScore() error {
	const highest = 1000
	c.fill("score", 0)
	if c.get("score") == "" {
		return nil
	}
	score, err := strconv.ParseFloat(c.get("score"), 64)
	if err != nil {
		return fmt.Errorf("has the score %q, which is not a number", c.get("score"))
	}
	var mended int64
	if !math.IsNaN(score) {
		mended = int64(math.Round(min(max(score, 0), highest)))
	}
	if float64(mended) != score {
		c.notices.Inform("BED's score is a whole number from 0 to 1000, so other scores are written as the nearest such")
	}
	c.set("score", mended)
	return nil
}

func (c *conformer) mendThick() error {
	if c.get(region.ThickStart) == "" {
		return nil
	}
	c.fill(region.ThickStart, c.left)
	c.fill(region.ThickEnd, c.right)
	start, startOK := whole(c.get(region.ThickStart))
	end, endOK := whole(cmp.Or(c.get(region.ThickEnd), c.texts[rightColumn]))
	if start == 0 && end == 0 { // as gappedPeak says that nothing is thick
		start, end = c.left, c.left
	}
	if !startOK || !endOK || !slices.IsSorted([]int64{c.left, start, end, c.right}) {
		return errors.New("does not have left <= thickStart <= thickEnd <= right: export as bed6")
	}
	c.set(region.ThickStart, start)
	if c.get(region.ThickEnd) != "" {
		c.set(region.ThickEnd, end)
	}
	return nil
}

var colour = lazyregexp.New(`^(0|((25[0-5]|2[0-4]\d|[01]?\d?\d),){2}(25[0-5]|2[0-4]\d|[01]?\d?\d))$`)

func (c *conformer) mendColour() error {
	c.fill("itemRgb", 0)
	if text := c.get("itemRgb"); text != "" && !colour().MatchString(text) {
		return fmt.Errorf("has the itemRgb %q; expected 0, or three numbers up to 255 such as 255,0,0", text)
	}
	return nil
}

func (c *conformer) mendBlocks() error {
	count, sizes, starts := c.get(region.BlockCount), c.get(region.BlockSizes), c.get(region.BlockStarts)
	if count == "" {
		return nil
	}
	if count == "." && sizes == "." && starts == "." { // a region that was never divided is one block
		c.set(region.BlockCount, 1)
		c.set(region.BlockSizes, c.right-c.left)
		c.set(region.BlockStarts, 0)
		return nil
	}
	blocks, ok := region.ParseBlocks(sizes, starts)
	ok = ok && count == strconv.Itoa(len(blocks)) && blocks[0].Start == 0
	var end int64
	for _, block := range blocks {
		ok = ok && block.Start >= end
		end = block.Start + block.Size
	}
	if !ok || end != c.right-c.left {
		return errors.New("needs blockCount blocks in order, from its first base to its last, which a region that was widened or cut may lack: export as bed6, or discard the blocks")
	}
	return nil
}

func (c *conformer) mendPeak() error {
	c.fill("signalValue", 0)
	if text := c.get(region.Peak); text != "" {
		if peak, ok := whole(text); !ok || peak < -1 || peak >= c.right-c.left {
			return fmt.Errorf("has the peak %s, which is not within it", text)
		}
	}
	return nil
}

// checkSignal checks a line of bedGraph, which gives each base at most one number.
func (c *conformer) checkSignal() error {
	value, err := strconv.ParseFloat(c.texts[firstField], 64)
	switch {
	case err != nil || math.IsNaN(value) || math.IsInf(value, 0):
		return errors.New("has no finite number as its value: leave such regions out with filter")
	case c.texts[chrColumn] == c.lastChr && c.left < c.lastRight:
		return errors.New("overlaps the one before it, which bedGraph forbids: export with --per-sample, or use region_histogram or region_merge")
	}
	c.lastChr, c.lastRight = c.texts[chrColumn], c.right
	return nil
}
