// Package search is the client's side of ranking a dataset's samples against a file of regions.
//
// The regions travel as a parameter of one query, so the server stores nothing and any account may search.
package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/table"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/genome/region"
	"arrayd/internal/lex"
)

// Options says what to search, and what to print.
type Options struct {
	// Dataset and BackgroundDataset may also name any array or view of regions.
	Dataset string
	// Part, if set, is AFL for those of the dataset's samples that are to be searched.
	Part string
	// Query is regions as [Read] gives them, and so is Background, unless BackgroundDataset names stored ones.
	Query, Background []byte
	BackgroundDataset string
	// InUniverse means that the background is a universe, and not the chromosomes' sizes.
	InUniverse bool
	Tail       string
	// Top is how many samples to give, or 0 for all.
	Top int
	// Metadata is the names that get a column, after the sample's own name.
	Metadata []string
}

// testColumns is how many attributes region_fisher and region_enrich give.
const testColumns = 8

// Run returns the samples from the most significant down: the name and metadata of each, its sid, and its test.
func Run(ctx context.Context, conn *connect.Conn, o Options) ([]connect.Column, table.Source, error) {
	statement, parameters := o.Statement(ctx, conn)
	columns, rows, err := conn.QueryWith(ctx, statement, parameters)
	if err != nil {
		return nil, nil, err
	}
	for i, row := range rows {
		rows[i] = inPrintedOrder(row)
	}
	return inPrintedOrder(columns), table.SourceOf(rows), nil
}

// inPrintedOrder takes a row of the statement, which is its number, the test, the sid and the metadata.
func inPrintedOrder[T any](row []T) []T {
	const sid = 1 + testColumns
	return slices.Concat(row[sid+1:], row[sid:sid+1], row[1:sid])
}

// Statement returns the AFL that [Run] sends, and its parameters.
func (o Options) Statement(ctx context.Context, conn *connect.Conn) (statement string, parameters [][]byte) {
	// A parameter that is nil would be null, and a file may have no regions.
	operator, background, parameters := "region_fisher", "$2", [][]byte{append(o.Query, '\n')}
	if o.InUniverse {
		operator = "region_enrich"
	}
	if o.BackgroundDataset != "" {
		background, _ = arraysOf(ctx, conn, o.BackgroundDataset)
	} else {
		parameters = append(parameters, append(o.Background, '\n'))
	}
	names := []string{lex.QuoteName(loadstream.SampleKey)}
	for _, name := range o.Metadata {
		if quoted := lex.QuoteName(name); !slices.Contains(names, quoted) {
			names = append(names, quoted)
		}
	}
	regions, metadata := arraysOf(ctx, conn, o.Dataset)
	statement = fmt.Sprintf("%s($1, %s, %s, tail:%s)", operator, cmp.Or(o.Part, regions), background, lex.QuoteString(o.Tail))
	statement = fmt.Sprintf("with_meta(apply(%s, sid, sid), %s, %s)", statement, metadata, strings.Join(names, ", "))
	statement = fmt.Sprintf("sort(%s, log10_p, sid)", statement)
	if o.Top > 0 {
		statement = fmt.Sprintf("limit(%s, %d)", statement, o.Top)
	}
	return statement, parameters
}

// arraysOf returns, as AFL, the regions and the metadata of the dataset that has a name, or else of the array or view that has it.
func arraysOf(ctx context.Context, conn *connect.Conn, name string) (regions, metadata string) {
	// Any other cause of an error is met again by the search itself.
	exists := func(array string) bool {
		_, err := conn.Columns(ctx, "scan("+array+")")
		return err == nil
	}
	regions, metadata = lex.QuoteName(region.RegionsOf(name)), lex.QuoteName(region.MetadataOf(name))
	if itself := lex.QuoteName(name); !exists(regions) && (exists(itself) || strings.HasSuffix(name, region.RegionsOf(""))) {
		return itself, "metadata(" + itself + ")"
	}
	return regions, metadata
}
