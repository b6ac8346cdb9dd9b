package export

import (
	"cmp"
	"context"
	"io"
	"strings"

	"arrayd/internal/formats"
	"arrayd/internal/formats/matrixfile"
)

const marketEnding = ".mtx"

func init() {
	register(&Format{Name: "mtx", endings: []string{marketEnding}, write: writeMarket, isBrief: true, hasSampleColumns: true, hasSideFiles: true})
}

// writeMarket writes a sparse matrix. The format has no names, so those of the rows and columns go to files beside it.
func writeMarket(ctx context.Context, j *job, out io.Writer) error {
	m, err := j.newRegionMatrix(ctx)
	if err != nil {
		return err
	}
	defer m.scratch.Close()
	rowsPath := sidePath(j.Path, "rows")
	m.table.Style, m.table.ZeroesAbsent = j.styleOf(rowsPath), true
	return writeFile(rowsPath, func(rowNames io.Writer) error {
		var market *matrixfile.Market
		err := m.receiveRegions(ctx, matrixfile.RegionKey, m.features, func() formats.Sink {
			market = matrixfile.NewMarket(m.scratch, m.valueType, rowNames, m.table)
			return market
		})
		if err != nil {
			return err
		}
		columns := m.across.Arrange(market.Sids, nil)
		m.tellOfAbsent(columns)
		if err := market.WriteMatrix(out, columns); err != nil {
			return err
		}
		return m.writeColumnData(cmp.Or(j.ColumnData, sidePath(j.Path, "columns")), columns)
	})
}

// sidePath returns counts.rows.tsv for counts.mtx and "rows". It is compressed if the matrix is.
func sidePath(path, side string) string {
	stem := strings.TrimSuffix(path, gzipEnding)
	compression := path[len(stem):]
	if hasEnding(stem, marketEnding) {
		stem = stem[:len(stem)-len(marketEnding)]
	}
	return stem + "." + side + ".tsv" + compression
}
