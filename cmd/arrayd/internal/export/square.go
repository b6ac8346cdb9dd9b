package export

import (
	"context"
	"errors"
	"io"
	"slices"

	"arrayd/cmd/arrayd/internal/samples"
	"arrayd/internal/formats"
)

// writeSquare writes a matrix of samples by samples, such as region_jaccard and correlate give.
func writeSquare(ctx context.Context, j *job, out io.Writer) error {
	if !j.hasColumn("sid") {
		return errors.New("a matrix of samples needs sid for its rows, as well as b_sid for its columns")
	}
	// The other attributes of region_jaccard and correlate only say what these were computed from.
	for _, name := range []string{"jaccard", "correlation"} {
		if j.Value == "" && j.attribute(name) != absent {
			j.Value = name
		}
	}
	value, err := j.valueAttribute("")
	if err != nil {
		return err
	}
	down, err := j.axis(ctx, samples.Own)
	if err != nil {
		return err
	}
	m, err := j.newMatrix(ctx, value, samples.Partners)
	if err != nil {
		return err
	}
	defer m.scratch.Close()
	square, sids := m.table.NewSquare(m.scratch, m.valueType), []string{"export_sid", "export_b_sid"}
	query := "apply(" + j.query + ", export_sid, sid, export_b_sid, b_sid)"
	if err := j.receiveColumns(ctx, query, sids, sids[:1], m.features, func() formats.Sink { return square }); err != nil {
		return err
	}
	rows, columns := square.Arrange(down, m.across)
	m.tellOfAbsent(slices.Concat(rows, columns))
	if err := square.WriteTable(out, rows, columns); err != nil {
		return err
	}
	return m.writeColumnData(m.ColumnData, columns)
}
