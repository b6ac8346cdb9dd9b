package plot

import (
	"fmt"
	"image/color"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// placedGene is a gene on a row that is some characters wide.
type placedGene struct {
	*gene
	// first and last are the characters that the gene lies in, and labelStart is the one at which its name starts.
	first, last, labelStart int
}

// pack puts the genes on rows, so that neither they nor the names under them touch. It also counts the
// genes that there are too few rows for.
func (lane *geneLane) pack(extent span, width, mostRows int) (rows [][]placedGene, omitted int) {
	var ends []int // of what each row holds so far
	for _, g := range lane.genes {
		p := placedGene{gene: g}
		p.first, p.last = extent.bins(g.extent, width)
		length := runewidth.StringWidth(g.label())
		p.labelStart = max(min((p.first+p.last+1-length)/2, width-length), 0)
		row := slices.IndexFunc(ends, func(end int) bool { return end < min(p.first, p.labelStart) })
		switch {
		case row < 0 && len(rows) == mostRows:
			omitted++
			continue
		case row < 0:
			row, rows, ends = len(rows), append(rows, nil), append(ends, 0)
		}
		rows[row], ends[row] = append(rows[row], p), max(p.last+1, p.labelStart+length)
	}
	return rows, omitted
}

// label is the gene's name, with its direction.
func (g *gene) label() string {
	name := shortened(g.name)
	switch g.strand {
	case "+":
		return name + " >"
	case "-":
		return "< " + name
	}
	return name
}

func omittedGenes(count int) string {
	return fmt.Sprintf("and %d more, for which there is no room", count)
}

// lines draws the genes with characters: a line of exons, and one of names, for each row.
func (lane *geneLane) lines(extent span, width, mostRows int) (lines []string) {
	rows, omitted := lane.pack(extent, width, mostRows)
	for _, row := range rows {
		models, names := slices.Repeat([]rune{' '}, width), ""
		fill := func(s span, with rune) {
			first, last := extent.bins(s, width)
			for x := first; x <= last && s.overlaps(extent); x++ {
				models[x] = with
			}
		}
		for _, p := range row {
			fill(p.extent, '─')
			for _, box := range p.boxes() {
				fill(box, '█')
			}
			names += strings.Repeat(" ", max(p.labelStart-runewidth.StringWidth(names), 0)) + p.label()
		}
		lines = append(lines, string(models), runewidth.Truncate(names, width, "…"))
	}
	if omitted > 0 {
		lines = append(lines, omittedGenes(omitted))
	}
	if len(lines) == 0 {
		return []string{""}
	}
	return lines
}

// In a picture, a row of genes is this high and has room for about this many characters of their names.
const (
	geneRowHeight     = vg.Length(26)
	geneRowCharacters = 110
	mostPictureRows   = 12
)

var geneInk = color.Gray{Y: 0x30}

// height returns the room that the genes take in a picture.
func (lane *geneLane) height(extent span) vg.Length {
	rows, omitted := lane.pack(extent, geneRowCharacters, mostPictureRows)
	return geneRowHeight * vg.Length(max(len(rows)+min(omitted, 1), 1))
}

// plot draws the genes on c, whose width stands for extent.
func (lane *geneLane) plot(c draw.Canvas, extent span, style draw.TextStyle) {
	rows, omitted := lane.pack(extent, geneRowCharacters, mostPictureRows)
	rowHeight := c.Size().Y / (lane.height(extent) / geneRowHeight)
	style.XAlign, style.YAlign, style.Color = draw.XLeft, draw.YTop, geneInk
	for r, row := range rows {
		middle := c.Max.Y - rowHeight*vg.Length(r) - 8
		for _, p := range row {
			p.plot(c, extent, middle)
			centre := (placeOn(c, extent, p.extent.low) + placeOn(c, extent, p.extent.high)) / 2
			width := style.Width(p.label())
			c.FillText(style, vg.Point{X: max(min(centre-width/2, c.Max.X-width), c.Min.X), Y: middle - 6}, p.label())
		}
	}
	if omitted > 0 {
		c.FillText(style, vg.Point{X: c.Min.X, Y: c.Min.Y + rowHeight/2}, omittedGenes(omitted))
	}
}

// plot draws a line with arrows along the strand, and on it the exons, which are thicker where they code.
func (g *gene) plot(c draw.Canvas, extent span, middle vg.Length) {
	const arrowGap, arrowSize, thin, thick = 18, 2, 2.5, 5
	pen := draw.LineStyle{Color: geneInk, Width: 0.6}
	left, right := placeOn(c, extent, g.extent.low), placeOn(c, extent, g.extent.high)
	c.StrokeLine2(pen, left, middle, right, middle)
	if back := map[string]vg.Length{"+": -arrowSize, "-": arrowSize}[g.strand]; back != 0 {
		for x := left + arrowGap/2; x < right-arrowSize; x += arrowGap {
			c.StrokeLines(pen, []vg.Point{{X: x + back, Y: middle + arrowSize}, {X: x, Y: middle}, {X: x + back, Y: middle - arrowSize}})
		}
	}
	fill := func(s span, half vg.Length) {
		const leastWidth = 0.8
		if s.low <= s.high && s.overlaps(extent) {
			from := placeOn(c, extent, s.low)
			fillBox(c, geneInk, from, max(placeOn(c, extent, s.high), from+leastWidth), middle-half, middle+half)
		}
	}
	for _, box := range g.boxes() {
		fill(box, thin)
		fill(span{max(box.low, g.coding.low), min(box.high, g.coding.high)}, thick)
	}
}
