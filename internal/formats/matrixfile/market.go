package matrixfile

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/genome/region"
)

// Market is a sink for a sparse matrix in Matrix Market's coordinate format, which has a line for each value
// that is neither zero nor null. Its cells come sorted by [RegionKey]. Memory grows only with the samples.
type Market struct {
	// Sids has the samples that have any cell.
	Sids Sids

	valueType array.Type
	starts    rowStarts
	// regions takes each row's region. newRegions has those that start in the batch at hand.
	regions    formats.Sink
	newRegions chunk.Batch
	rowCount   int64

	// met numbers the samples as they come, and lastRows has the latest row of each, counted from 1.
	met      *samplePlaces
	lastRows []int64

	// An entry is a row, a sample's number in met, and a value.
	entries    spool
	newEntries chunk.Batch
	entryCount int64
}

// NewMarket returns a sink for values of the given type, which it keeps in scratch. It writes the regions of
// the rows as a table, to rowNames.
func NewMarket(scratch *os.File, valueType array.Type, rowNames io.Writer, t Table) *Market {
	m := &Market{Sids: Sids{}, valueType: valueType, regions: t.NewRegionSink(rowNames, nil), met: newSamplePlaces(nil), entries: spool{scratch: scratch}}
	m.newRegions.Reset(len(t.RowHeadings()))
	return m
}

// Write takes cells.
func (m *Market) Write(cells *chunk.Batch) error {
	m.newRegions.Reset(len(m.newRegions.Cols))
	m.newEntries.Reset(3)
	rows, samples, kept := &m.newEntries.Cols[0], &m.newEntries.Cols[1], &m.newEntries.Cols[2]
	rows.Reset(array.Int64, 0)
	samples.Reset(array.Int64, 0)
	values := &cells.Cols[valueColumn]
	for i, isStart := range m.starts.mark(cells, RegionKey) {
		if isStart {
			appendRegion(m.newRegions.Cols, cells, i)
			m.newRegions.Len++
			m.rowCount++
		}
		sample := m.met.meet(&cells.Cols[region.Sid], i, m.Sids)
		if sample == len(m.lastRows) {
			m.lastRows = append(m.lastRows, 0)
		}
		if m.lastRows[sample] == m.rowCount {
			return errTwoValues(cells, i)
		}
		m.lastRows[sample] = m.rowCount
		if !isZeroOrNull(values, i) {
			rows.Ints, samples.Ints = append(rows.Ints, m.rowCount), append(samples.Ints, int64(sample))
			kept.Append(values, i, i+1)
			m.newEntries.Len++
		}
	}
	m.entryCount += int64(m.newEntries.Len)
	if err := m.entries.add(&m.newEntries); err != nil || m.newRegions.Len == 0 {
		return err
	}
	return m.regions.Write(&m.newRegions)
}

// isZeroOrNull relies on a null's place holding zero.
func isZeroOrNull(v *chunk.Vector, i int) bool {
	if v.Type.Kind() == array.FloatKind {
		return v.Float(i) == 0
	}
	return v.Int(i) == 0
}

// Close completes the table of the rows. The matrix is written by [Market.WriteMatrix].
func (m *Market) Close() error { return m.regions.Close() }

// WriteMatrix writes the matrix. The columns include all of m.Sids.
func (m *Market) WriteMatrix(out io.Writer, columns []Sample) error {
	columnOf := make([]int64, len(m.lastRows))
	for c, column := range columns {
		if sample, isMet := m.met.ofTexts[column.Sid]; isMet {
			columnOf[sample] = int64(c + 1)
		}
	}
	field := "integer"
	if m.valueType.Kind() == array.FloatKind {
		field = "real"
	}
	header := fmt.Sprintf("%%%%MatrixMarket matrix coordinate %s general\n%d %d %d\n", field, m.rowCount, len(columns), m.entryCount)
	sink := formats.NewLineSink(out, header, func(lines []byte, entries *chunk.Batch) ([]byte, error) {
		for i := range entries.Len {
			lines = append(pgtext.AppendInt(lines, entries.Cols[0].Int(i)), ' ')
			lines = append(pgtext.AppendInt(lines, columnOf[entries.Cols[1].Int(i)]), ' ')
			if m.valueType == array.Bool {
				lines = append(lines, "1\n"...)
			} else {
				lines = append(pgtext.Append(lines, &entries.Cols[2], i), '\n')
			}
		}
		return lines, nil
	})
	return cmp.Or(m.entries.replay(sink.Write), sink.Close())
}
