package regionsink

import (
	"fmt"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/genome/region"
)

// This file has what GTF and SAF share. Both count bases from 1, include the last, and name each region's gene.

// bases is the first and the last base of a region, counted from 1.
type bases struct{ first, last int64 }

func (l *Layout) basesOf(regions *chunk.Batch, i int) (bases, error) {
	lefts, rights := &regions.Cols[region.Left], &regions.Cols[region.Right]
	if isPosition(lefts, i) && isPosition(rights, i) && 0 <= lefts.Int(i) && lefts.Int(i) < rights.Int(i) {
		return bases{lefts.Int(i) + 1, rights.Int(i)}, nil
	}
	return bases{}, fmt.Errorf("%s needs integers with 0 <= left < right, and there is a region %s %s %s: leave such regions out with filter",
		l.format.Name, formats.TextOf(&regions.Cols[region.Chr], i), formats.TextOf(lefts, i), formats.TextOf(rights, i))
}

// appendTo appends the two fields, with a tab after each.
func (b bases) appendTo(line []byte) []byte {
	line = append(pgtext.AppendInt(line, b.first), '\t')
	return append(pgtext.AppendInt(line, b.last), '\t')
}

// geneFields returns the features that can name a region's gene, the best first.
func (l *Layout) geneFields() (fields []field) {
	for _, name := range []string{"gene_id", "GeneID", "name", "Parent", "ID"} {
		if f := l.field(name, "."); f.column != absent {
			fields = append(fields, f)
		}
	}
	return fields
}

// geneOf returns the first of the fields that region i has, or else its place as a genome browser writes it.
func geneOf(fields []field, regions *chunk.Batch, i int, b bases) string {
	for _, f := range fields {
		if text := f.text(regions, i); text != "" && (f.kind != array.String || text != ".") {
			return text
		}
	}
	return fmt.Sprintf("%s:%d-%d", formats.TextOf(&regions.Cols[region.Chr], i), b.first, b.last)
}

// doubtNearestGenes warns that regions are about to be written as parts of the genes that region_annotate found for them.
// Had they a gene_id of their own, the operator's would be gene_id_2.
func (l *Layout) doubtNearestGenes() {
	has := func(name string) bool { return l.featureIndex(name) >= 0 }
	// A brief format has no place for both a name and a gene.
	if has("gene_id") && !has("gene_id_2") && (has("tss_distance") || has("name") && l.format.IsBrief) {
		l.notices.Doubt(fmt.Sprintf("%s names each line by its gene_id, so featureCounts would add up the regions that share a gene. "+
			"Export discard(..., gene_id) to count each region apart, or project(..., gene_id) if this is meant.", l.format.Name))
	}
}

// doubtBlocks warns that a transcript is about to be written as one exon, introns and all.
func (l *Layout) doubtBlocks() error {
	if l.featureIndex(region.BlockSizes) >= 0 {
		l.notices.Doubt(fmt.Sprintf("%s has a line for each region, which also covers the gaps between its blocks. "+
			"Export region_blocks(...) for a line for each block, or discard %s.", l.format.Name, region.BlockSizes))
	}
	return l.notices.Err()
}
