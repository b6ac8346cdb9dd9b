package genomics

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

// emptySyntax is the keywords that [bindEmptySamples] binds, as signatures show them.
const emptySyntax = "[, empty:true [, samples:array]]"

// bindEmptySamples binds empty:, and returns the roster of an operand if that is true. Keyword may name the array that lists the samples.
func bindEmptySamples(c *bind.Call, of operand, keyword string) (*roster, error) {
	wanted, err := c.Flag(c.Keyword("empty"))
	switch listed := c.Keyword(keyword); {
	case err != nil:
		return nil, err
	case !wanted && listed != nil && !c.Describing():
		return nil, c.Errorf(listed, sqlerr.BadArgument, "%s: lists the samples for empty:true, and has no meaning without it", keyword)
	case !wanted:
		return nil, nil
	}
	samples, err := of.tree.Samples(bind.Sid)
	if err != nil {
		return nil, err
	}
	node, sid, err := c.RosterUnder(keyword, samples)
	if err != nil {
		return nil, err
	}
	// A task, or a step of a view, that sees only some of the regions cannot tell which samples have none.
	c.Traits.Division, c.Traits.SampleBySample = traits.OnServer{}, traits.None
	withinBounds := roster{node, sid}.where(where.Between(sid, of.resultShape().Columns[region.Sid].Low, array.MaxCoordinate))
	return &withinBounds, nil
}

// narrowedRoster returns a roster less the samples that fail a condition on sid, or nil if it is nil.
func narrowedRoster(ro *roster, c where.Condition) *roster {
	if ro == nil {
		return nil
	}
	return new(ro.where(c))
}
