package genomics

import (
	"math"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

const chromosomeEndsHelp = "Nothing goes below 0, or past the end of its chromosome in sizes."

// moving is what the operators share that give each region other ends within its chromosome, whose size they may be told.
type moving struct {
	node  perRegion
	sizes chromosomeSizes
}

// bindMoving starts such an operator on a. The sizes are the argument with the given number, if the call has so many.
// Growth is how far beyond a region's own ends its new ones can lie, or anyDistance.
func bindMoving(c *bind.Call, a operand, sizesArgument int, growth int64) (m moving, err error) {
	if c.Arg(sizesArgument) != nil {
		if m.sizes, err = bindSizes(c, &a, sizesArgument); err != nil {
			return m, err
		}
		growth = anyDistance // A region that lies beyond its chromosome is drawn back to the end.
	}
	m.node = perRegion{
		label: c.Syntax.Name, shape: a.resultShape(a.shape().Attrs()), a: a, b: m.sizes.operand,
		effect: moves, reads: []int{region.Strand}, margin: anyDistance, growth: growth,
	}.withLandmarks(c)
	return m, nil
}

// A move adds to out what becomes of region i, which lies on the given chromosome.
type move func(out *found, regions *probes, i int, chromosome stretch)

// by returns the operator that makes a move of every region.
func (m moving) by(each move) perRegion {
	n := m.node
	n.find = func(regions probes, _ int, sizes *loaded, out *found) (int, error) {
		return len(regions.Lefts), m.moveAll(out, &regions, sizes, each)
	}
	return n
}

// moveAll makes a move of every region. Sizes is the pile of their chromosomes' sizes, or nil if none were given.
func (m moving) moveAll(out *found, regions *probes, sizes *loaded, each move) error {
	place := 0
	for from, to := range runsOf(regions.cells, region.Chr) {
		chr, size := regions.cells.Cols[region.Chr].Int(from), int64(array.MaxCoordinate)
		if sizes != nil {
			place = sizes.placeOf(chr, place)
			if !sizes.has(chr, place) {
				return m.sizes.errMissing(m.node.a.chromosomeName(chr))
			}
			size = m.sizes.lengthOf(sizes, place)
			m.sizes.checkWithin(regions.Rights[from:to], size)
		}
		for i := from; i < to; i++ {
			each(out, regions, i, stretch{0, size})
		}
	}
	return nil
}

// farthest is the greatest distance that matters. Adding it to a coordinate cannot overflow.
const farthest = array.MaxCoordinate + 1

// amount is a signed number of bases or, under pct:true, a fraction of each region's length.
// At most one of the two is not 0. The fraction has single precision, so that it rounds as in bedtools.
type amount struct {
	bases    int64
	fraction float32
}

// bindAmount binds an argument of a call that takes the keyword pct. What names the argument in errors.
func bindAmount(c *bind.Call, n syntax.Node, what string) (amount, error) {
	isFraction, err := c.Flag(c.Keyword("pct"))
	if err != nil {
		return amount{}, err
	}
	if !isFraction {
		bases, err := c.Int(n)
		return amount{bases: min(max(bases, -farthest), farthest)}, err
	}
	fraction, err := c.Required(n, array.Double)
	if isFinite := math.Abs(fraction.Float) <= math.MaxFloat32; err == nil && !isFinite {
		err = c.Errorf(n, sqlerr.BadArgument, "%s must be a fraction of the length, such as 0.5; got %s", what, fraction)
	}
	return amount{fraction: float32(fraction.Float)}, err
}

func (a amount) isNegative() bool { return a.bases < 0 || a.fraction < 0 }

// growth returns how far from its place the amount can move an end, or anyDistance.
func (a amount) growth() int64 {
	if a.fraction != 0 {
		return anyDistance
	}
	return max(a.bases, -a.bases)
}

// wholeBases drops what follows the point, and cuts the rest to the farthest that matters.
func wholeBases(bases float64) int64 { return int64(min(max(bases, -farthest), farthest)) }
