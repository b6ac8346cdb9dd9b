package tracks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"arrayd/internal/description"
	"arrayd/internal/genome/chromosome"
	"arrayd/internal/lex"
)

// Chromosome is one that a track has regions on.
type Chromosome struct {
	Name string `json:"name"`
	// Alias is the same for names that differ only in style, such as 1 and chr1.
	Alias string `json:"alias"`
	// End is where its last region ends.
	End int64 `json:"end"`
}

// MaxChromosomes is how many are listed. An assembly may have a million scaffolds.
const MaxChromosomes = 1000

// Chromosomes returns the track's longest chromosomes, in their natural order.
func (t *Track) Chromosomes(ctx context.Context) ([]Chromosome, error) {
	const query = "limit(sort(grouped_aggregate(%s, max(right) as last_end, chr), last_end desc, chr), %d)"
	records, err := t.conn.Records(ctx, fmt.Sprintf(query, t.regions, MaxChromosomes))
	if err != nil {
		return nil, err
	}
	all := make([]Chromosome, len(records))
	for i, record := range records {
		all[i] = Chromosome{Name: record["chr"], Alias: chromosome.UCSC(record["chr"])}
		if all[i].End, err = strconv.ParseInt(record["last_end"], 10, 64); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(all, func(a, b Chromosome) int { return chromosome.Compare(a.Name, b.Name) })
	return all, nil
}

// Next returns the middle of the nearest region whose middle is after a position, or else before it.
// It returns nil if the chromosome has none.
func (t *Track) Next(ctx context.Context, chr string, position int64, backward bool) (*int64, error) {
	beyond, nearest := ">", "min"
	if backward {
		beyond, nearest = "<", "max"
	}
	const query = "aggregate(filter(apply(locus(%s, %s), region_middle, (left + right) / 2), region_middle %s %d), %s(region_middle) as middle)"
	records, err := t.conn.Records(ctx, fmt.Sprintf(query, t.regions, lex.QuoteString(chr), beyond, position, nearest))
	if err != nil || len(records) == 0 || records[0]["middle"] == "" {
		return nil, err
	}
	middle, err := strconv.ParseInt(records[0]["middle"], 10, 64)
	return &middle, err
}

// Place is where the regions of one name lie on one chromosome.
type Place struct {
	Name string `json:"name"`
	description.Locus
}

// Find returns the first few places whose name begins with a text, in any case. Shorter names come first, so an exact match leads.
func (t *Track) Find(ctx context.Context, text string, most int) ([]Place, error) {
	const query = "limit(sort(apply(grouped_aggregate(filter(%[1]s, starts_with(lower(%[2]s), lower(%[3]s))), min(left) as first_start, max(right) as last_end, %[2]s, chr), " +
		"name_length, strlen(%[2]s)), name_length, %[2]s, chr), %[4]d)"
	places := []Place{}
	for _, attribute := range t.attributes.namingGenes() {
		records, err := t.conn.Records(ctx, fmt.Sprintf(query, t.regions, lex.QuoteName(attribute), lex.QuoteString(text), most))
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			left, leftErr := strconv.ParseInt(record["first_start"], 10, 64)
			right, rightErr := strconv.ParseInt(record["last_end"], 10, 64)
			if err := cmp.Or(leftErr, rightErr); err != nil {
				return nil, err
			}
			place := Place{record[attribute], description.Locus{Chr: record["chr"], Left: left, Right: right}}
			if !slices.ContainsFunc(places, func(p Place) bool { return p.Name == place.Name && p.Chr == place.Chr }) {
				places = append(places, place)
			}
		}
		if slices.ContainsFunc(places, func(p Place) bool { return strings.EqualFold(p.Name, text) }) {
			break // Each further attribute is a pass over the whole annotation.
		}
	}
	slices.SortStableFunc(places, func(a, b Place) int { return cmp.Compare(len(a.Name), len(b.Name)) })
	return places[:min(len(places), most)], nil
}
