package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/samples"
	"arrayd/internal/formats"
	"arrayd/internal/formats/delimited"
	"arrayd/internal/formats/matrixfile"
	"arrayd/internal/notice"
)

var matrixFormat = &Format{Name: "matrix", isBrief: true, hasSampleColumns: true}

func init() {
	matrixFormat.write = writeMatrix
	register(matrixFormat)
}

// matrix is the export of one attribute with a column for each sample.
type matrix struct {
	*job
	table matrixfile.Table
	// features has the place of the value among the attributes, and then that of any name of the regions.
	features  []int
	valueType array.Type
	across    matrixfile.Axis
	// scratch holds the values until the columns are known.
	scratch *os.File
}

func writeMatrix(ctx context.Context, j *job, out io.Writer) error {
	if j.hasColumn(samples.Partners) && !j.hasColumn("chr") {
		return writeSquare(ctx, j, out)
	}
	m, err := j.newRegionMatrix(ctx)
	if err != nil {
		return err
	}
	defer m.scratch.Close()
	// First the cells are taken as they come. If the samples differ in their regions, the server sorts them.
	aligned := matrixfile.NewAligned(m.scratch, m.valueType)
	if err := m.receiveRegions(ctx, nil, m.features, func() formats.Sink { return aligned }); err != nil {
		return err
	}
	columns := m.across.Arrange(aligned.Sids, m.table.RowHeadings())
	m.tellOfAbsent(columns)
	if aligned.HasGivenUp {
		defer m.conn.Mute()() // the query has given its notices
		err = m.receiveRegions(ctx, matrixfile.RegionKey, m.features, func() formats.Sink { return m.table.NewPivot(out, columns) })
	} else {
		sink := m.table.NewRegionSink(out, columns)
		err = cmp.Or(aligned.WriteRows(sink, columns), sink.Close())
	}
	if err != nil {
		return err
	}
	return m.writeColumnData(m.ColumnData, columns)
}

// newRegionMatrix prepares a matrix that has a row for each region.
func (j *job) newRegionMatrix(ctx context.Context) (*matrix, error) {
	if err := j.relocate(ctx); err != nil {
		return nil, err
	}
	value, err := j.valueAttribute("count")
	if err != nil {
		return nil, err
	}
	if j.dimension("sid") == absent {
		return nil, errors.New(j.Format.Name + " needs regions with the dimension sid, as region_map gives" + j.sortAdvice())
	}
	if err := j.checkRegions(); err != nil {
		return nil, err
	}
	m, err := j.newMatrix(ctx, value, samples.Own)
	if name := j.attribute("name"); err == nil && name != absent {
		m.features, m.table.HasNames = append(m.features, name), true
	}
	return m, err
}

// newMatrix prepares a matrix of the attribute at a place. Its columns are the samples that the named column numbers.
func (j *job) newMatrix(ctx context.Context, value int, sid string) (_ *matrix, err error) {
	attribute := j.schema.Attrs[value]
	m := &matrix{job: j, features: []int{value}, valueType: attribute.Type}
	// What is never null, such as a count, is 0 where nothing was found, and so is the Jaccard index.
	// A mean, a score or a correlation is unknown there.
	isZeroForNone := attribute.NotNull || j.description.Attributes[value].DefaultName == "jaccard"
	m.table = matrixfile.Table{Style: j.styleOf(j.Path), Fill: j.Fill, ZeroesAbsent: isZeroForNone && j.Fill == ""}
	if m.across, err = j.axis(ctx, sid); err != nil {
		return nil, err
	}
	m.scratch, err = j.newScratchFile()
	return m, err
}

// styleOf returns the style of a matrix, or of a table that goes with one.
func (j *job) styleOf(path string) delimited.Style {
	style := delimited.Style{Separator: '\t', GuardFormulas: j.GuardFormulas, HasShortBools: true}
	if hasEnding(strings.TrimSuffix(path, gzipEnding), ".csv") {
		style.Separator = ','
	}
	return style
}

// tellOfAbsent names the samples whose values are not the result's own.
func (m *matrix) tellOfAbsent(written []matrixfile.Sample) {
	values := "left empty"
	if m.table.ZeroesAbsent || m.Fill != "" {
		values = cmp.Or(m.Fill, "0")
	}
	var texts []string
	for _, sample := range written {
		if sample.IsAbsent {
			texts = append(texts, fmt.Sprintf("the result has no cell of the sample %q, so its values are %s", sample.Name, values))
		}
	}
	notice.TellFirst(m.Notices.Inform, texts)
}

// writeColumnData writes the metadata of a matrix's columns, if it is given a path. It is called before
// the matrix has its name, so that no matrix is left if this fails.
func (m *matrix) writeColumnData(path string, columns []matrixfile.Sample) error {
	if path == "" {
		return nil
	}
	return writeFile(path, func(out io.Writer) error { return matrixfile.WriteSamples(out, columns, m.styleOf(path)) })
}
