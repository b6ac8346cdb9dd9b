package tracks

import (
	"slices"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/plot"
	"arrayd/internal/description"
)

// attributes are those of a query's result.
type attributes []description.Attribute

func (all attributes) names() []string {
	return all.namesOfType(func(array.Type) bool { return true })
}

func (all attributes) namesOfType(isWanted func(array.Type) bool) []string {
	names := []string{}
	for _, a := range all {
		if isWanted(array.Type(a.Type)) {
			names = append(names, a.Name)
		}
	}
	return names
}

// describeGenes reports whether the attributes are those of GTF, GFF3 or BED12.
func (all attributes) describeGenes() bool { return plot.AreGenes(all.names()) }

// namingGenes returns the attributes that may hold a gene's name, the best first.
func (all attributes) namingGenes() []string {
	texts := all.namesOfType(func(t array.Type) bool { return t == array.String })
	usual := []string{"gene_name", "geneName", "name2", "Name", "name", "gene_id", "transcript_id", "ID"}
	return slices.DeleteFunc(usual, func(name string) bool { return !slices.Contains(texts, name) })
}
