package tracks

import (
	"context"
	"strings"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/internal/genome/region"
)

// Annotations returns the names of the stored arrays that hold genes. Those are the ones loaded from
// GTF, GFF3 or BED12, and after them any with named regions whose own name says so, as in GENES_RD.
func Annotations(ctx context.Context, conn *connect.Conn) ([]string, error) {
	arrays, err := conn.Arrays(ctx)
	withModels, withNames := []string{}, []string{}
	for _, d := range arrays {
		switch all := attributes(d.Attributes); {
		case !region.HasDimensions(dimensionNames(d)):
		case all.describeGenes():
			withModels = append(withModels, d.Name)
		case strings.Contains(strings.ToLower(d.Name), "gene") && len(all.namingGenes()) > 0:
			withNames = append(withNames, d.Name)
		}
	}
	return append(withModels, withNames...), err
}
