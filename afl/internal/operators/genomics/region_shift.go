package genomics

import (
	"math"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/internal/genome/region"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_shift(regions, bases [, sizes] [, minus:bases] [, pct:true])",
		Help: "Slides each region to the right, or by a negative number to the left, whatever its strand. With minus, regions on the - strand " +
			"slide by that number instead. With pct the numbers are fractions of each region's length, rounded down. The summit, the thick " +
			"part and the blocks slide along. " +
			chromosomeEndsHelp + " A region that slides off its chromosome keeps the base at that end, as in bedtools.",
		Example:  "region_shift(example(genes), 4, minus:-5)",
		Keywords: []string{"minus", "pct"},
		Traits:   withinSamples(30, region.Sid, region.Chr),
		Bind:     bindShift,
	})
}

// shift is how far the regions on - slide, and all others.
type shift struct{ plus, minus amount }

func bindShift(c *bind.Call) (plan.Node, error) {
	a, err := bindFirst(c, 2, 3)
	if err != nil {
		return nil, err
	}
	var s shift
	if s.plus, err = bindAmount(c, c.Args[1], "the shift"); err != nil {
		return nil, err
	}
	s.minus = s.plus
	if minus := c.Keyword("minus"); minus != nil {
		if s.minus, err = bindAmount(c, minus, "minus"); err != nil {
			return nil, err
		}
	}
	m, err := bindMoving(c, a, 2, max(s.plus.growth(), s.minus.growth()))
	m.node.landmarks.travel = s.of
	return m.by(s.slide), err
}

// of returns how far a region slides. Unlike its slop, bedtools' shift multiplies in double precision.
func (s shift) of(r stretch, strand int64) int64 {
	by := s.plus
	if strand == region.Reverse {
		by = s.minus
	}
	if by.fraction == 0 {
		return by.bases
	}
	return wholeBases(math.Floor(float64(by.fraction) * float64(r.length())))
}

func (s shift) slide(out *found, regions *probes, i int, chromosome stretch) {
	r := stretch{regions.Lefts[i], regions.Rights[i]}
	by := s.of(r, regions.Strands[i])
	left, right := chromosome.clamp(r.left+by), chromosome.clamp(r.right+by)
	if slidOff := left == right && r.length() > 0; slidOff {
		left, right = uncrossed(left, right, chromosome)
	}
	out.moved(i, left, right)
}
