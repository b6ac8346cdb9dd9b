package genomics_test

import (
	"cmp"
	"math"
	"slices"
)

// The naive evaluator's fractions, blocks, sides and depths.

// blockFinder gives a region's blocks, which rise and are disjoint.
type blockFinder func(region) []region

func wholeRegion(r region) []region { return []region{r} }

// overlapRule says which overlaps between a region of the first operand and one of the second count.
type overlapRule struct {
	strands             string
	fraction, bFraction float64
	either              bool
	blocks, bBlocks     blockFinder
}

func basesOf(rows []region) (bases int64) {
	for _, r := range rows {
		bases += r.right - r.left
	}
	return bases
}

// shared returns the stretches that two regions share, or none if their overlap does not count.
func (rule overlapRule) shared(a, b region) (stretches []region) {
	if !mayPair(&a, &b, rule.strands) || !overlap(&a, &b) {
		return nil
	}
	for _, ours := range rule.blocks(a) {
		for _, theirs := range rule.bBlocks(b) {
			if overlap(&ours, &theirs) {
				stretches = append(stretches, a.at(max(ours.left, theirs.left), min(ours.right, theirs.right)))
			}
		}
	}
	suffices := func(of []region, fraction float64) bool {
		return basesOf(of) == 0 || float64(basesOf(stretches))/float64(basesOf(of)) >= fraction
	}
	if first, second := suffices(rule.blocks(a), rule.fraction), suffices(rule.bBlocks(b), rule.bFraction); first && second || rule.either && (first || second) {
		return stretches
	}
	return nil
}

// hits returns the others whose overlap with r counts.
func (rule overlapRule) hits(r region, others []region) []region {
	return slices.DeleteFunc(within(r, others, 0, ""), func(b region) bool { return rule.shared(r, b) == nil })
}

// allShared returns the stretches that r shares with each of the others.
func (rule overlapRule) allShared(r region, others []region) (stretches []region) {
	for _, b := range others {
		stretches = append(stretches, rule.shared(r, b)...)
	}
	return stretches
}

// forSamples gives f each region of the reference, moved to each of some samples, with the regions of that sample.
func forSamples(ref, a regions, sids []int64, added []string, f func(r region, sample []region) []region) regions {
	var rows []region
	for _, sid := range sids {
		sample := a.sample(sid).rows
		for _, r := range ref.rows {
			r.sid = sid
			rows = append(rows, f(r, sample)...)
		}
	}
	return numbered(slices.Concat(ref.names, added), rows)
}

func depthHistogram(r region, covering []region) (rows []region) {
	cut, length := pieces(r.left, r.right, covering), r.right-r.left
	for depth := range int64(len(covering) + 1) {
		var bases int64
		for _, p := range cut {
			if p.depth == depth {
				bases += p.right - p.left
			}
		}
		if bases > 0 {
			rows = append(rows, r.with(text(depth), text(bases), text(length), ratio(bases, length)))
		}
	}
	return rows
}

func depthOfEachBase(r region, covering []region) (rows []region) {
	for _, p := range pieces(r.left, r.right, covering) {
		for base := p.left; base < p.right; base++ {
			rows = append(rows, r.with(text(base-r.left+1), text(p.depth)))
		}
	}
	return rows
}

// nearness is the options of region_closest.
type nearness struct {
	overlapRule
	k                          int
	ties, signed, side, prefer string
	overlaps                   bool
}

// lowerIsUpstream reports whether a partner b would be upstream of r if it lay at lower coordinates.
func (n nearness) lowerIsUpstream(r, b region) bool {
	switch n.signed {
	case "ref":
		return true
	case "b":
		return b.strand != 1
	}
	return r.strand != 2
}

func (n nearness) sideOf(r, b region) string {
	switch {
	case overlap(&r, &b):
		return ""
	case b.right <= r.left && r.right <= b.left && n.side != "": // Two points at one place are on both sides.
		return n.side
	case b.right <= r.left == n.lowerIsUpstream(r, b):
		return "upstream"
	}
	return "downstream"
}

func (n nearness) signedDistance(r, b region) int64 {
	if n.signed != "" && b.right <= r.left == n.lowerIsUpstream(r, b) {
		return -distance(&r, &b)
	}
	return distance(&r, &b)
}

func (n nearness) partners(r region, others []region) []region {
	found := slices.DeleteFunc(within(r, others, math.MaxInt64, n.strands), func(b region) bool {
		if overlap(&r, &b) {
			return !n.overlaps || n.shared(r, b) == nil
		}
		return n.side != "" && n.sideOf(r, b) != n.side
	})
	unless := func(b region, side string) int {
		if side != "" && n.sideOf(r, b) == side {
			return 0
		}
		return 1
	}
	byNearness := func(a, b region) int {
		return cmp.Or(unless(a, n.prefer)-unless(b, n.prefer), cmp.Compare(distance(&r, &a), distance(&r, &b)))
	}
	if n.signed != "" {
		slices.SortStableFunc(found, func(a, b region) int { return unless(a, "upstream") - unless(b, "upstream") })
	}
	if n.ties == "last" {
		slices.Reverse(found)
	}
	slices.SortStableFunc(found, byNearness)
	if n.ties != "" {
		found = slices.CompactFunc(found, func(a, b region) bool { return byNearness(a, b) == 0 })
	}
	taken := min(n.k, len(found))
	for taken < len(found) && byNearness(found[taken], found[taken-1]) == 0 {
		taken++
	}
	return found[:taken]
}

// jaccardUnder is region_jaccard of the given samples, without regard to strands.
func jaccardUnder(rule overlapRule, a, b regions, sids, bSids []int64) (rows [][]string) {
	a, b = naiveMerge(a.each(nil, rule.blocks), 0, false), naiveMerge(b.each(nil, rule.bBlocks), 0, false)
	rule.strands, rule.blocks, rule.bBlocks = "", wholeRegion, wholeRegion
	for _, sid := range sids {
		for _, bSid := range bSids {
			ours, theirs := a.sample(sid).rows, b.sample(bSid).rows
			var shared []region
			for _, r := range ours {
				shared = append(shared, rule.allShared(r, theirs)...)
			}
			shared = slices.DeleteFunc(shared, func(r region) bool { return r.left == r.right })
			union := basesOf(ours) + basesOf(theirs) - basesOf(shared)
			rows = append(rows, []string{text(sid), text(bSid), text(basesOf(shared)), text(union), ratio(basesOf(shared), union), text(int64(len(shared)))})
		}
	}
	return rows
}
