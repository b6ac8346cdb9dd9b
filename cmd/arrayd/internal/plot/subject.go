package plot

import (
	"context"
	"errors"
	"fmt"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/samples"
	"arrayd/cmd/arrayd/internal/table"
	"arrayd/internal/description"
	"arrayd/internal/formats"
	"arrayd/internal/lex"
)

// subject is a result to draw, and what the server knows about it.
type subject struct {
	// columns starts with rank dimensions.
	columns []connect.Column
	rank    int
	rows    table.Source
	// schema has the columns' coords and properties.
	schema array.Schema
	// samples has the samples that a column numbers, by the column's name.
	samples map[string]formats.Samples
	// locus is the stretch of a chromosome that the query asked for, or nil.
	locus *description.Locus
}

// Query runs a query and chooses its chart. Genes, unless it is empty, is an array of regions to draw under a track.
func Query(ctx context.Context, conn *connect.Conn, query, genes string) (Chart, error) {
	s, err := describeWithSamples(ctx, conn, query)
	if err != nil {
		return nil, err
	}
	if isProfile(s) && genes == "" {
		return queryProfile(ctx, conn, query, s)
	}
	chart, err := newChart(s)
	if err != nil || genes == "" {
		return chart, err
	}
	t, isTrack := chart.(*track)
	if !isTrack {
		return nil, errors.New("genes go under a track, and the result is not regions")
	}
	if err := addGenes(ctx, conn, t, genes); err != nil {
		return nil, fmt.Errorf("genes:%s: %s", genes, connect.Describe(err)) // its position is not in what the user typed
	}
	return t, nil
}

// describeWithSamples is describe for a chart that names its samples.
func describeWithSamples(ctx context.Context, conn *connect.Conn, query string) (subject, error) {
	s, err := describe(ctx, conn, query)
	for _, column := range []string{samples.Own, samples.Partners} {
		if place := connect.Find(s.columns, column); err == nil && place >= 0 && place < s.rank {
			s.samples[column], err = samples.Of(ctx, conn, query, column)
		}
	}
	return s, err
}

// describe returns a subject whose rows run the query.
func describe(ctx context.Context, conn *connect.Conn, query string) (s subject, err error) {
	// Asking for the columns comes first: its errors point into the query as it was typed.
	if s.columns, err = conn.Columns(ctx, query); err != nil {
		return s, err
	}
	if len(s.columns) == 0 {
		return s, errors.New("there is nothing to draw: the statement returns no cells")
	}
	d, err := conn.Describe(ctx, query)
	s.rank, s.locus, s.samples = len(s.columns)-len(d.Attributes), d.Locus, map[string]formats.Samples{}
	s.schema = d.Schema()
	s.rows = func(visit func(connect.Row) error) error {
		rows, err := conn.Query(ctx, query)
		if err != nil {
			return err
		}
		return rows.Each(visit)
	}
	return s, err
}

func addGenes(ctx context.Context, conn *connect.Conn, t *track, genes string) error {
	locus := description.Locus{Chr: t.chromosome, Left: int64(t.extent.low), Right: int64(t.extent.high)}
	found, err := QueryGenes(ctx, conn, regionsAround(lex.QuoteName(genes), locus, longestGene), locus)
	t.genes = found.lane
	return err
}
