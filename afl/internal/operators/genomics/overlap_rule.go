package genomics

import (
	"fmt"
	"slices"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/internal/sqlerr"
)

// The keywords of an [overlapRule], as signatures and help show them.
const (
	fractionSyntax = "[, fraction:f] [, b_fraction:f] [, reciprocal:true] [, either:true]"
	overlapSyntax  = fractionSyntax + " [, split:true]"
	overlapHelp    = "The fractions and split say which overlaps count, as in region_filter."
)

// withFractionKeywords returns an operator's own keywords, and those of the fractions.
func withFractionKeywords(own ...string) []string {
	return append(own, "fraction", "b_fraction", "reciprocal", "either")
}

// withOverlapKeywords returns an operator's own keywords, and all those of an [overlapRule].
func withOverlapKeywords(own ...string) []string {
	return append(withFractionKeywords(own...), "split")
}

// overlapRule says which of the overlaps between the regions that stream and those that are pooled count.
// It judges each pair by itself. The zero value lets all count.
type overlapRule struct {
	// Own is the fraction of the region that streams.
	interval.Fractions
	// With split, only the bases in blocks count. These are the lists of the operand that streams, and of the pooled one.
	split                    bool
	ownBlocks, partnerBlocks blockLists
}

// bindOverlapRule binds the rule of an operator whose first operand streams.
func bindOverlapRule(c *bind.Call, first, second operand) (rule overlapRule, err error) {
	if rule.Fractions, err = bindFractions(c); err != nil {
		return rule, err
	}
	if rule.split, err = bindSplit(c, first, second); rule.split {
		rule.ownBlocks, rule.partnerBlocks = findBlockLists(first), findBlockLists(second)
	}
	return rule, err
}

// swapped returns the rule for an operator that pools its first operand.
func (r overlapRule) swapped() overlapRule {
	return overlapRule{r.Swapped(), r.split, r.partnerBlocks, r.ownBlocks}
}

// judges reports whether any overlap may fail to count.
func (r overlapRule) judges() bool { return r.Any() || r.split }

// bindSplit binds split:. It gives false, and a doubt, if none of the operands has blocks.
func bindSplit(c *bind.Call, operands ...operand) (bool, error) {
	split, err := c.Flag(c.Keyword("split"))
	if split && !slices.ContainsFunc(operands, func(o operand) bool { return len(findBlockLists(o).columns) > 0 }) {
		c.Notices.Doubt(fmt.Sprintf("%s: split:true changes nothing, since no operand has both blockSizes and blockStarts. "+
			"Keep both until after %[1]s, or leave split out.", c.Syntax.Name))
		return false, nil
	}
	return split, err
}

// bindFractions binds the fractions, with the first operand's as Own.
func bindFractions(c *bind.Call) (f interval.Fractions, err error) {
	if f.Own, err = bindOverlapFraction(c, "fraction"); err != nil {
		return f, err
	}
	if f.Partner, err = bindOverlapFraction(c, "b_fraction"); err != nil {
		return f, err
	}
	reciprocal, err := c.Flag(c.Keyword("reciprocal"))
	if err != nil {
		return f, err
	}
	if reciprocal {
		if f.Own == 0 || f.Partner > 0 {
			return f, c.Errorf(c.Keyword("reciprocal"), sqlerr.BadArgument, "reciprocal:true demands fraction: of both regions, so it needs that keyword and no b_fraction:")
		}
		f.Partner = f.Own
	}
	if f.Either, err = c.Flag(c.Keyword("either")); f.Either && (f.Own == 0 || f.Partner == 0) {
		return f, c.Errorf(c.Keyword("either"), sqlerr.BadArgument, "either:true is content with one of two fractions, so it needs both fraction: and b_fraction:")
	}
	return f, err
}

// bindOverlapFraction binds a keyword that gives a share of a region. It is 0 if the keyword is absent.
func bindOverlapFraction(c *bind.Call, keyword string) (float64, error) {
	arg := c.Keyword(keyword)
	if arg == nil {
		return 0, nil
	}
	return bindShare(c, arg, "the "+keyword)
}
