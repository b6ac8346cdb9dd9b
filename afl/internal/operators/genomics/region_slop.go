package genomics

import (
	"fmt"
	"sync"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/internal/genome/region"
)

const sidesHelp = "Before and after follow the strand, with . read as +. With pct they are fractions of each region's length, such as 0.5, " +
	"rounded towards 0. " + chromosomeEndsHelp

func init() {
	bind.Register(bind.Operator{
		Signature: "region_slop(regions, before, after [, sizes] [, pct:true])",
		Help: "Widens each region by some bases on either side, or narrows it by a negative number. " + sidesHelp +
			" As in bedtools, ends that cross are swapped, and a region that is narrowed to nothing keeps one base; both give a notice.",
		Example:  "region_slop(example(genes), 200, 50, example(sizes))",
		Keywords: []string{"pct"},
		Traits:   withinSamples(30, region.Sid, region.Chr),
		Bind:     bindSlop,
	})
}

func bindSlop(c *bind.Call) (plan.Node, error) {
	m, s, err := bindSides(c)
	if err != nil {
		return nil, err
	}
	notices := c.Notices
	doubt := sync.OnceFunc(func() {
		notices.Doubt(fmt.Sprintf("region_slop: nothing is left of some regions of %s. As in bedtools, their ends were swapped, or they kept one base. "+
			"Leave out the short ones first, with filter(..., right - left > n).", m.node.a.text))
	})
	return m.by(func(out *found, regions *probes, i int, chromosome stretch) {
		below, above := s.around(regions, i)
		left, right := chromosome.clamp(regions.Lefts[i]-below), chromosome.clamp(regions.Rights[i]+above)
		if left >= right && min(below, above) < 0 {
			doubt()
			left, right = uncrossed(left, right, chromosome)
		}
		out.moved(i, left, right)
	}), nil
}

// uncrossed returns the region that bedtools makes of ends that have met or crossed.
func uncrossed(left, right int64, chromosome stretch) (int64, int64) {
	switch {
	case right < left:
		return right, left
	case right == chromosome.right:
		return chromosome.clamp(left - 1), right
	}
	return left, right + 1
}

// sides is how much an operator takes in before and after each region.
type sides struct{ before, after amount }

// bindSides binds an operator whose arguments are regions, before, after and perhaps sizes.
func bindSides(c *bind.Call) (m moving, s sides, err error) {
	a, err := bindFirst(c, 3, 4)
	if err != nil {
		return m, s, err
	}
	if s.before, err = bindAmount(c, c.Args[1], "before"); err != nil {
		return m, s, err
	}
	if s.after, err = bindAmount(c, c.Args[2], "after"); err != nil {
		return m, s, err
	}
	growth := max(s.before.growth(), s.after.growth())
	if growth != anyDistance && (s.before.isNegative() || s.after.isNegative()) {
		growth++ // for the base that a region keeps
	}
	m, err = bindMoving(c, a, 3, growth)
	return m, s, err
}

// around returns the bases to take in below region i's left and above its right.
func (s *sides) around(regions *probes, i int) (below, above int64) {
	below, above = s.before.bases, s.after.bases
	if s.before.fraction != 0 || s.after.fraction != 0 {
		length := float32(regions.Rights[i] - regions.Lefts[i])
		below, above = wholeBases(float64(s.before.fraction*length)), wholeBases(float64(s.after.fraction*length))
	}
	if regions.Strands[i] == region.Reverse {
		return above, below
	}
	return below, above
}
