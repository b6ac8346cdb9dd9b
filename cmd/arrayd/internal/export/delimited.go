package export

import (
	"context"
	"io"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/table"
)

func init() {
	register(&Format{Name: "csv", endings: []string{".csv"}, write: delimitedBy(',')})
	register(&Format{Name: "tsv", endings: []string{".tsv", ".tab", ".txt"}, write: delimitedBy('\t')})
}

// boolWords spells out PostgreSQL's t and f, which pandas and R would take for text.
var boolWords = map[string][]byte{"t": []byte("TRUE"), "f": []byte("FALSE")}

func delimitedBy(separator byte) func(context.Context, *job, io.Writer) error {
	return func(ctx context.Context, j *job, out io.Writer) error {
		printer := table.Delimited{Separator: separator, GuardFormulas: j.GuardFormulas}
		return printer.Print(out, j.columns, func(visit func(connect.Row) error) error {
			return j.each(ctx, j.query, func(row connect.Row) error {
				for i, column := range j.columns {
					if column.Type == array.Bool {
						row[i] = boolWords[string(row[i])]
					}
				}
				return visit(row)
			})
		})
	}
}
