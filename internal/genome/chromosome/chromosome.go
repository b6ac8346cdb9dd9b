// Package chromosome knows how chromosomes are named and ordered.
package chromosome

import (
	"cmp"
	"strings"

	"arrayd/internal/lazyregexp"
)

// MaxName is the most bytes that a chromosome's name may have, as in the BED standard.
const MaxName = 255

// primary matches Ensembl's names for whole chromosomes: 1, 2L, X, IV. Scaffolds have
// names that no rule translates.
var primary = lazyregexp.New(`^([0-9]{1,2}[A-Za-z]?|[IVX]+|[YWZ])$`)

// isPrimary spares the pattern most names of scaffolds, of which there may be a million.
func isPrimary(name string) bool {
	return (len(name) <= len("12A") || strings.Trim(name, "IVX") == "") && primary().MatchString(name)
}

// UCSC returns a name as UCSC writes it: chr1 for 1, chrM for MT. Other names are unchanged.
func UCSC(name string) string {
	switch {
	case name == "MT" || name == "M" || name == "chrMT":
		return "chrM"
	case isPrimary(name):
		return "chr" + name
	}
	return name
}

// Ensembl returns a name as Ensembl writes it: 1 for chr1, MT for chrM. Other names are unchanged.
func Ensembl(name string) string {
	switch bare := strings.TrimPrefix(name, "chr"); {
	case bare == "M" || bare == "MT":
		return "MT"
	case isPrimary(bare):
		return bare
	}
	return name
}

// Compare orders names naturally, with runs of digits as numbers: chr2 before chr10.
func Compare(a, b string) int {
	for restA, restB := a, b; restA != "" && restB != ""; {
		digitsA, digitsB := leadingDigits(restA), leadingDigits(restB)
		order := cmp.Compare(restA[0], restB[0])
		if digitsA == "" || digitsB == "" {
			restA, restB = restA[1:], restB[1:]
		} else {
			restA, restB = restA[len(digitsA):], restB[len(digitsB):]
			digitsA, digitsB = strings.TrimLeft(digitsA, "0"), strings.TrimLeft(digitsB, "0")
			order = cmp.Or(cmp.Compare(len(digitsA), len(digitsB)), strings.Compare(digitsA, digitsB))
		}
		if order == 0 && (restA == "" || restB == "") {
			order = cmp.Compare(len(restA), len(restB))
		}
		if order != 0 {
			return order
		}
	}
	return strings.Compare(a, b)
}

func leadingDigits(s string) string {
	n := 0
	for n < len(s) && '0' <= s[n] && s[n] <= '9' {
		n++
	}
	return s[:n]
}
