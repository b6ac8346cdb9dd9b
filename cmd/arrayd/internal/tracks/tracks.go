// Package tracks asks the server what a genome browser shows of a query whose result is regions.
//
// The browser says which bases it shows, how many of them make a pixel, and which samples belong in each row. The server sums
// each sample's regions into those pixels with region_raster, and this package adds up the samples of a row as their cells
// arrive. So a [Picture] has a size that follows its rows and pixels, however many regions lie beneath them.
package tracks

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/plot"
	"arrayd/internal/description"
	"arrayd/internal/genome/region"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

// Track is a query whose result is regions.
type Track struct {
	conn *connect.Conn
	// regions is the query as it can stand before a comma.
	regions    string
	attributes attributes
	// table is set if the user's query had to be given the shape of regions.
	table *table
}

// Open checks that a query gives regions. The server must have parsed it as one whole query, since it is put inside others.
func Open(ctx context.Context, conn *connect.Conn, query string) (*Track, error) {
	d, err := conn.Describe(ctx, query)
	if err != nil {
		return nil, err
	}
	if region.HasDimensions(dimensionNames(d)) {
		return &Track{conn: conn, regions: query, attributes: d.Attributes}, nil
	}
	if t := tableOf(query, d); t != nil {
		return &Track{conn: conn, regions: t.regions(t.rows), attributes: description.New(t.schema).Attributes, table: t}, nil
	}
	columns := append(dimensionNames(d), attributes(d.Attributes).names()...)
	return nil, sqlerr.New(sqlerr.TypeMismatch, "a track needs regions, with a dataset's chr and the integers left and right; this query has %s", strings.Join(columns, ", ")).
		WithHint("A dataset's regions are in NAME_RD, and region operators give regions. Load a file of regions as a dataset, not as a table.")
}

func dimensionNames(d description.Description) (names []string) {
	for _, dim := range d.Dimensions {
		names = append(names, dim.Name)
	}
	return names
}

// Regions returns the track's query.
func (t *Track) Regions() string { return t.regions }

// Numbers returns the attributes that can give regions a height.
func (t *Track) Numbers() []string { return t.attributes.namesOfType(array.Type.IsNumeric) }

// Signal returns the attribute that gives regions their height unless the user chooses another, or "".
func (t *Track) Signal() string {
	numbers := t.Numbers()
	switch signal := plot.Signal(numbers); {
	case signal != "":
		return signal
	case slices.Contains(numbers, "signal"): // as GMQL calls it
		return "signal"
	case slices.Contains(numbers, "count"):
		return "count"
	case len(t.attributes) == 1 && len(numbers) == 1:
		return numbers[0]
	}
	return ""
}

// HasGenes reports whether the regions look like genes.
func (t *Track) HasGenes() bool { return t.attributes.describeGenes() }

// At returns the query for the regions that some samples have in a locus. With no sids, those are all samples.
func (t *Track) At(locus description.Locus, sids []int64) string {
	return fmt.Sprintf("locus(%s, %s)", ofSamples(t.near(locus), sids), box(locus))
}

// near returns a query that has at least the regions that touch a locus.
func (t *Track) near(locus description.Locus) string {
	if t.table != nil {
		return t.table.near(locus)
	}
	return t.regions
}

func ofSamples(regions string, sids []int64) string {
	if len(sids) == 0 {
		return regions
	}
	texts := make([]string, len(sids))
	for i, sid := range sids {
		texts[i] = strconv.FormatInt(sid, 10)
	}
	return fmt.Sprintf("filter(%s, sid in (%s))", regions, strings.Join(texts, ", "))
}

// box returns a locus as AFL takes it, in which bases count from 1.
func box(locus description.Locus) string {
	return lex.QuoteString(fmt.Sprintf("%s:%d-%d", locus.Chr, locus.Left+1, locus.Right))
}
