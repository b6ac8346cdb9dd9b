// Package search is the client's side of ranking a dataset's samples against a file of regions.
//
// The regions travel as a parameter of one query, so the server stores nothing and any account may search.
package search

import (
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
	Dataset string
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
	statement, parameters := o.statement()
	columns, rows, err := conn.QueryWith(ctx, statement, parameters)
	if err != nil {
		return nil, nil, err
	}
	return inPrintedOrder(columns), func(visit func(connect.Row) error) error {
		for _, row := range rows {
			if err := visit(inPrintedOrder(row)); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// inPrintedOrder takes a row of the statement, which is its number, the test, the sid and the metadata.
func inPrintedOrder[T any](row []T) []T {
	const sid = 1 + testColumns
	return slices.Concat(row[sid+1:], row[sid:sid+1], row[1:sid])
}

func (o Options) statement() (statement string, parameters [][]byte) {
	// A parameter that is nil would be null, and a file may have no regions.
	operator, background, parameters := "region_fisher", "$2", [][]byte{append(o.Query, '\n')}
	if o.InUniverse {
		operator = "region_enrich"
	}
	if o.BackgroundDataset != "" {
		background = lex.QuoteName(region.RegionsOf(o.BackgroundDataset))
	} else {
		parameters = append(parameters, append(o.Background, '\n'))
	}
	names := []string{lex.QuoteName(loadstream.SampleKey)}
	for _, name := range o.Metadata {
		if quoted := lex.QuoteName(name); !slices.Contains(names, quoted) {
			names = append(names, quoted)
		}
	}
	statement = fmt.Sprintf("%s($1, %s, %s, tail:%s)", operator, lex.QuoteName(region.RegionsOf(o.Dataset)), background, lex.QuoteString(o.Tail))
	statement = fmt.Sprintf("with_meta(apply(%s, sid, sid), %s, %s)", statement, lex.QuoteName(region.MetadataOf(o.Dataset)), strings.Join(names, ", "))
	statement = fmt.Sprintf("sort(%s, log10_p, sid)", statement)
	if o.Top > 0 {
		statement = fmt.Sprintf("limit(%s, %d)", statement, o.Top)
	}
	return statement, parameters
}
