package plot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/internal/description"
	"arrayd/internal/genome/region"
	"arrayd/internal/lex"
)

// longestGene is about the length of the longest human gene. An intron may span a whole track, so
// the exons of a GTF or GFF3 are fetched from that far away.
const longestGene = 2_500_000

// geneAttributes are those that [newGeneLane] reads.
var geneAttributes = []string{
	"feature", "gene_id", "transcript_id", "gene_name", "ID", "Parent", "Name", "name", "name2", "geneName",
	region.BlockSizes, region.BlockStarts, region.ChromStarts, region.ThickStart, region.ThickEnd,
}

// Genes is the genes that reach into a stretch of a chromosome.
type Genes struct{ lane *geneLane }

// Gene is one of [Genes], for those who draw it themselves. A stretch is its first base and the base after its last.
type Gene struct {
	Name   string   `json:"name"`
	Strand string   `json:"strand"`
	Extent [2]int64 `json:"extent"`
	// Exons has only those in view.
	Exons [][2]int64 `json:"exons"`
	// Coding is nil for a gene that codes for no protein.
	Coding *[2]int64 `json:"coding"`
}

func columnsNamed(names []string) (columns []*column) {
	for _, name := range names {
		columns = append(columns, &column{name: name})
	}
	return columns
}

// AreGenes reports whether regions with the given attributes are drawn as genes, if they are one sample.
func AreGenes(attributes []string) bool {
	return describesGenes(columnsNamed(attributes)) && Signal(attributes) == ""
}

// Signal returns which of some attributes says how strong a region is, or "".
func Signal(attributes []string) string {
	if signal := findFirst(columnsNamed(attributes), signalNames); signal != nil {
		return signal.name
	}
	return ""
}

// GeneQuery returns the query for what [QueryGenes] needs of some regions, which have the given attributes.
func GeneQuery(regions string, attributes []string, locus description.Locus) string {
	margin := int64(0)
	if isAnnotation(columnsNamed(attributes)) {
		margin = longestGene
	}
	var needed []string
	for _, name := range attributes {
		if slices.Contains(geneAttributes, name) {
			needed = append(needed, lex.QuoteName(name))
		}
	}
	query := regionsAround(regions, locus, margin)
	if needed == nil {
		return query
	}
	return "project(" + query + ", " + strings.Join(needed, ", ") + ")"
}

func regionsAround(regions string, locus description.Locus, margin int64) string {
	box := fmt.Sprintf("%s:%d-%d", locus.Chr, max(locus.Left-margin, 0)+1, locus.Right+margin)
	return "locus(" + regions + ", " + lex.QuoteString(box) + ")"
}

// QueryGenes runs a query of the regions around a locus, and makes genes of them.
func QueryGenes(ctx context.Context, conn *connect.Conn, query string, locus description.Locus) (Genes, error) {
	s, err := describe(ctx, conn, query)
	if err != nil {
		return Genes{}, err
	}
	columns, err := read(s)
	if err != nil {
		return Genes{}, err
	}
	return Genes{newGeneLane(columns, spanOfLocus(locus))}, nil
}

func spanOfLocus(locus description.Locus) span {
	return span{float64(locus.Left), float64(locus.Right)}
}

// Len returns the number of genes.
func (g Genes) Len() int { return len(g.lane.genes) }

// Outlines returns the genes from left to right, with no more detail than shows in a locus
// whose pixels have so many bases: exons that are less than a pixel apart become one.
func (g Genes) Outlines(locus description.Locus, pixel int64) []Gene {
	whole := func(s span) [2]int64 { return [2]int64{int64(s.low), int64(s.high)} }
	outlines := make([]Gene, len(g.lane.genes))
	for i, model := range g.lane.genes {
		outline := Gene{Name: model.name, Strand: model.strand, Extent: whole(model.extent), Exons: [][2]int64{}}
		if model.coding != nowhere {
			outline.Coding = new(whole(model.coding))
		}
		for _, box := range model.boxes() {
			switch last := len(outline.Exons) - 1; {
			case !box.overlaps(spanOfLocus(locus)):
			case last >= 0 && int64(box.low)-outline.Exons[last][1] < pixel:
				outline.Exons[last][1] = int64(box.high)
			default:
				outline.Exons = append(outline.Exons, whole(box))
			}
		}
		outlines[i] = outline
	}
	return outlines
}
