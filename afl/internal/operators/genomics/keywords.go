package genomics

import (
	"slices"
	"strings"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

const strandHelp = "Strand is ignored unless the rule is 'same', 'opposite' (both need known strands) or 'compatible' (. matches all)."

// choice returns a keyword argument that must be one of some words, or "" if it is absent.
func choice(c *bind.Call, keyword string, words ...string) (string, error) {
	n := c.Keyword(keyword)
	if n == nil {
		return "", nil
	}
	word, err := c.Text(n)
	if word = strings.ToLower(word); err == nil && !c.Describing() && !slices.Contains(words, word) {
		return "", c.Errorf(n, sqlerr.BadArgument, "%s must be '%s'; got %s", keyword, strings.Join(words, "' or '"), bind.Excerpt(n))
	}
	return word, err
}

var strandRules = map[string]interval.Strands{
	"same": interval.SameStrand, "opposite": interval.OppositeStrand, "compatible": interval.CompatibleStrand,
}

// bindStrands binds strand: for an operator that pairs regions.
func bindStrands(c *bind.Call) (interval.Strands, error) {
	word, err := choice(c, "strand", "same", "opposite", "compatible")
	return strandRules[word], err
}

// bindStrandsApart binds strand: for an operator that fuses regions, where only 'same' has a meaning.
func bindStrandsApart(c *bind.Call) (bool, error) {
	word, err := choice(c, "strand", "same")
	return word != "", err
}

// bindBases binds a number of bases, which is 0 if n is nil. It is cut to the greatest
// distance there is, so that adding it to a coordinate cannot overflow.
func bindBases(c *bind.Call, n syntax.Node, what string) (int64, error) {
	if n == nil {
		return 0, nil
	}
	bases, err := c.AtLeast(n, 0, what)
	return min(bases, array.MaxCoordinate+1), err
}

// bindShare binds a fraction that is above 0 and at most 1. What names it in the error.
func bindShare(c *bind.Call, n syntax.Node, what string) (float64, error) {
	share, err := c.Required(n, array.Double)
	if inRange := 0 < share.Float && share.Float <= 1; err == nil && !inRange {
		return 0, c.Errorf(n, sqlerr.BadArgument, "%s must be above 0 and at most 1; got %s", what, share)
	}
	return share.Float, err
}
