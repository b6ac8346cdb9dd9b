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
		name := cmp.Or(wordsOf(heading), fmt.Sprint("column", i+1))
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

// wordsOf returns what a name can keep of a heading, which may be nothing.
func wordsOf(heading string) string {
	return strings.Join(strings.Fields(notInNames().ReplaceAllString(heading, " ")), "_")
}

// NamedByPlace returns the columns whose headings tell them apart, but to which [Names] would give other names if they
// came in another order. CD4+ and CD4- are such, and so is a heading without an ASCII letter or digit.
func NamedByPlace(headings []string) (columns []int) {
	lastWith, isShared := map[string]string{}, map[string]bool{"": true}
	for _, heading := range headings {
		words := wordsOf(heading)
		if other, seen := lastWith[words]; seen && other != heading {
			isShared[words] = true
		}
		lastWith[words] = heading
	}
	for column, heading := range headings {
		if strings.TrimSpace(heading) != "" && isShared[wordsOf(heading)] {
			columns = append(columns, column)
		}
	}
	return columns
}

// HeadsChromosomes reports whether a column is named as one of chromosomes. They are text, though
// most of them are numbered.
func HeadsChromosomes(heading string) bool { return chromosomeHeading().MatchString(heading) }
