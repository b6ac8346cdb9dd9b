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
	attributes []description.Attribute
}

// Open checks that a query gives regions. The server must have parsed it as one whole query, since it is put inside others.
func Open(ctx context.Context, conn *connect.Conn, query string) (*Track, error) {
	d, err := conn.Describe(ctx, query)
	if err != nil {
		return nil, err
	}
	if dims := dimensionNames(d); !region.HasDimensions(dims) {
		return nil, sqlerr.New(sqlerr.TypeMismatch, "a track needs regions, with the dimensions [sid; chr; left; right; strand; x]; this query has [%s]", strings.Join(dims, "; ")).
			WithHint("A dataset's regions are in NAME_RD, and region operators give regions. redimension gives other cells that shape.")
	}
	return &Track{conn: conn, regions: query, attributes: d.Attributes}, nil
}

func dimensionNames(d description.Description) (names []string) {
	for _, dim := range d.Dimensions {
		names = append(names, dim.Name)
	}
	return names
}

// Regions returns the track's query.
func (t *Track) Regions() string { return t.regions }

// names returns the names of the attributes whose type is wanted.
func (t *Track) names(isWanted func(array.Type) bool) []string {
	names := []string{}
	for _, a := range t.attributes {
		if isWanted(array.Type(a.Type)) {
			names = append(names, a.Name)
		}
	}
	return names
}

func (t *Track) allNames() []string { return t.names(func(array.Type) bool { return true }) }

// Numbers returns the attributes that can give regions a height.
func (t *Track) Numbers() []string { return t.names(array.Type.IsNumeric) }

// Signal returns the attribute that does so unless the user chooses another, or "".
func (t *Track) Signal() string {
	numbers := t.Numbers()
	switch signal := plot.Signal(numbers); {
	case signal != "":
		return signal
	case slices.Contains(numbers, "count"):
		return "count"
	case len(t.attributes) == 1 && len(numbers) == 1:
		return numbers[0]
	}
	return ""
}

// HasGenes reports whether the regions look like genes.
func (t *Track) HasGenes() bool { return plot.AreGenes(t.allNames()) }

// At returns the query for the regions that some samples have in a locus. With no sids, those are all samples.
func (t *Track) At(locus description.Locus, sids []int64) string {
	return fmt.Sprintf("locus(%s, %s)", t.ofSamples(sids), box(locus))
}

func (t *Track) ofSamples(sids []int64) string {
	if len(sids) == 0 {
		return t.regions
	}
	texts := make([]string, len(sids))
	for i, sid := range sids {
		texts[i] = strconv.FormatInt(sid, 10)
	}
	return fmt.Sprintf("filter(%s, sid in (%s))", t.regions, strings.Join(texts, ", "))
}

// box returns a locus as AFL takes it, in which bases count from 1.
func box(locus description.Locus) string {
	return lex.QuoteString(fmt.Sprintf("%s:%d-%d", locus.Chr, locus.Left+1, locus.Right))
}
