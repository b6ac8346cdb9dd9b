package plot

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"arrayd/internal/genome/region"
)

// gene is the exons of one transcript, or of several that have one name and strand and that overlap.
type gene struct {
	name, strand string
	extent       span
	// exons is empty for a gene that is known only by its ends.
	exons []span
	// coding is the part that is drawn thick. It is nowhere for a gene that codes for no protein.
	coding span
}

// geneLane is the genes that reach into a track, from left to right.
type geneLane struct{ genes []*gene }

// describesGenes reports whether regions have the attributes of BED12, GTF or GFF3.
func describesGenes(columns []*column) bool {
	return isAnnotation(columns) || find(columns, region.BlockSizes) != nil && find(columns, region.BlockStarts) != nil
}

// isAnnotation reports whether regions are the rows of GTF or GFF3, of which a gene has many.
func isAnnotation(columns []*column) bool {
	return find(columns, "feature") != nil && (find(columns, "gene_id") != nil || find(columns, "ID") != nil)
}

// geneRows gives the columns of regions by their names. A column that they lack is empty, or NaN.
type geneRows []*column

func (rows geneRows) count() int { return len(find(rows, "left").numbers) }

// text returns the first of the named columns that row i has a value in.
func (rows geneRows) text(i int, names ...string) string {
	for _, name := range names {
		if c := find(rows, name); c != nil && !c.isNumeric() && c.labels[i] != "" {
			return c.labels[i]
		}
	}
	return ""
}

func (rows geneRows) span(i int, low, high string) span {
	number := func(name string) float64 {
		if c := find(rows, name); c != nil && c.isNumeric() {
			return c.numbers[i]
		}
		return math.NaN()
	}
	return span{number(low), number(high)}
}

func newGeneLane(columns []*column, extent span) *geneLane {
	transcripts := blockedTranscripts
	if isAnnotation(columns) {
		transcripts = annotatedTranscripts
	}
	genes := mergeTranscripts(transcripts(columns))
	return &geneLane{slices.DeleteFunc(genes, func(g *gene) bool { return !g.extent.overlaps(extent) })}
}

// blockedTranscripts reads BED, in which each region is a transcript.
func blockedTranscripts(rows geneRows) (transcripts []*gene) {
	for i := range rows.count() {
		g := &gene{name: rows.text(i, "gene_name", "geneName", "name2", "name"), strand: rows.text(i, "strand"), extent: rows.span(i, "left", "right")}
		blocks, _ := region.ParseBlocks(rows.text(i, region.BlockSizes), rows.text(i, region.BlockStarts, region.ChromStarts))
		for _, block := range blocks {
			start := g.extent.low + float64(block.Start)
			g.exons = append(g.exons, span{start, start + float64(block.Size)})
		}
		switch g.coding = rows.span(i, region.ThickStart, region.ThickEnd); {
		case math.IsNaN(g.coding.low + g.coding.high):
			g.coding = g.extent
		case g.coding.low >= g.coding.high:
			g.coding = nowhere
		}
		transcripts = append(transcripts, g)
	}
	return transcripts
}

// annotatedTranscripts reads GTF or GFF3. The row of a gene becomes a transcript without exons, which is then merged with its own.
func annotatedTranscripts(rows geneRows) (transcripts []*gene) {
	rowsByID, byKey := map[string]int{}, map[string]*gene{}
	for i := range rows.count() {
		rowsByID[rows.text(i, "ID")] = i
	}
	delete(rowsByID, "")
	for i := range rows.count() {
		feature, place := strings.ToLower(rows.text(i, "feature")), rows.span(i, "left", "right")
		if slices.Contains([]string{"chromosome", "region", "scaffold", "biological_region"}, feature) {
			continue
		}
		isExon := feature == "exon" || feature == "cds" || strings.HasSuffix(feature, "utr")
		key := rows.text(i, "transcript_id", "gene_id")
		if key == "" && isExon {
			key = rows.text(i, "Parent")
		}
		g := byKey[key]
		if g == nil || key == "" {
			g = &gene{name: rows.geneName(i, rowsByID), strand: rows.text(i, "strand"), extent: place, coding: nowhere}
			byKey[key], transcripts = g, append(transcripts, g)
		}
		g.extent = g.extent.joined(place)
		if isExon {
			g.exons = append(g.exons, place)
		}
		if feature == "cds" {
			g.coding = g.coding.joined(place)
		}
	}
	return transcripts
}

// geneName returns the name in row i or, in GFF3, that of its furthest ancestor.
func (rows geneRows) geneName(i int, rowsByID map[string]int) string {
	const mostGenerations = 8 // parents may form a circle
	for range mostGenerations {
		first, _, _ := strings.Cut(rows.text(i, "Parent"), ",")
		parent, isKnown := rowsByID[first]
		if !isKnown {
			break
		}
		i = parent
	}
	return rows.text(i, "gene_name", "gene_id", "Name", "Parent", "ID")
}

// mergeTranscripts returns genes from left to right, each with exons that are in order and apart.
func mergeTranscripts(transcripts []*gene) (genes []*gene) {
	slices.SortStableFunc(transcripts, func(a, b *gene) int { return cmp.Compare(a.extent.low, b.extent.low) })
	latest := map[[2]string]*gene{}
	for _, t := range transcripts {
		key := [2]string{t.name, t.strand}
		if g := latest[key]; g != nil && t.name != "" && g.extent.overlaps(t.extent) {
			g.extent, g.coding, g.exons = g.extent.joined(t.extent), g.coding.joined(t.coding), append(g.exons, t.exons...)
		} else {
			latest[key], genes = t, append(genes, t)
		}
	}
	for _, g := range genes {
		g.exons = mergeSpans(g.exons)
	}
	return genes
}

func mergeSpans(spans []span) (merged []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.low, b.low) })
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.low <= merged[last].high {
			merged[last] = merged[last].joined(s)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// boxes returns the parts of a gene that are drawn as boxes.
func (g *gene) boxes() []span {
	if len(g.exons) == 0 {
		return []span{g.extent}
	}
	return g.exons
}
