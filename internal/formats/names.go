package formats

import (
	"cmp"
	"fmt"
	"strings"

	"arrayd/internal/lazyregexp"
	"arrayd/internal/lex"
)

var (
	notInNames        = lazyregexp.New(`[^A-Za-z0-9_]+`)
	chromosomeHeading = lazyregexp.New(`(?i)^(chr|chrom|chromosome|seqnames?|contig)(_name)?$`)
)

// Names turns headings into distinct names that need no quotes in AFL.
func Names(headings []string) []string {
	names, taken := make([]string, len(headings)), map[string]bool{}
	lastSuffix := map[string]int{}
	for i, heading := range headings {
		name := strings.Join(strings.Fields(notInNames().ReplaceAllString(heading, " ")), "_")
		name = cmp.Or(name, fmt.Sprint("column", i+1))
		if lex.QuoteName(name) != name {
			name = "_" + name
		}
		names[i] = name
		for taken[names[i]] {
			lastSuffix[name] = max(lastSuffix[name], 1) + 1
			names[i] = fmt.Sprint(name, "_", lastSuffix[name])
		}
		taken[names[i]] = true
	}
	return names
}

// HeadsChromosomes reports whether a column is named as one of chromosomes. They are text, though
// most of them are numbered.
func HeadsChromosomes(heading string) bool { return chromosomeHeading().MatchString(heading) }
