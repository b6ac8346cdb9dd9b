package export

import (
	"context"
	"errors"
	"io"
	"slices"

	"arrayd/internal/formats"
)

// partnerSid numbers the second sample of a pair.
const partnerSid = "b_sid"

// writeSquare writes a matrix of samples by samples, such as region_jaccard and correlate give.
func writeSquare(ctx context.Context, j *job, out io.Writer) error {
	if !j.hasColumn("sid") {
		return errors.New("a matrix of samples needs sid for its rows, as well as b_sid for its columns")
	}
	value, err := j.valueAttribute("jaccard", "correlation")
	if err != nil {
		return err
	}
	down, err := j.axis(ctx, "sid")
	if err != nil {
		return err
	}
	m, err := j.newMatrix(ctx, value, partnerSid)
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
