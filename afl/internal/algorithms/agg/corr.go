package agg

import (
	"math"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

func init() {
	register(Function{
		Signature: "corr(attribute, attribute)",
		Help: "Pearson's correlation coefficient, over the cells in which neither is null. " +
			"It is null if there are fewer than two such cells, or if either attribute is the same in all of them.",
		Example:  "aggregate(apply(build(<v:int64>[i=1:4], i), w, 10 - 2 * i), corr(v, w))",
		accepts:  array.Type.IsNumeric,
		takesTwo: true,
		make:     ofComoments(Pearson),
	})
	register(Function{
		Signature: "cov(attribute, attribute)",
		Help:      "The sample covariance, over the cells in which neither is null. It is null if there are fewer than two such cells.",
		Example:   "aggregate(apply(build(<v:int64>[i=1:3], i), w, 10 - 2 * i), cov(v, w))",
		accepts:   array.Type.IsNumeric,
		takesTwo:  true,
		make:      ofComoments(func(count int64, _, _, xy float64) array.Value { return Covariance(count, xy) }),
	})
}

// ofComoments makes an aggregate whose result finish computes from a group's comoments.
func ofComoments(finish func(count int64, xx, yy, xy float64) array.Value) func(arguments) Aggregate {
	return func(arguments) Aggregate {
		return Aggregate{
			Result: plan.Column{Type: array.Double},
			States: []array.Type{array.Uint64, array.Double, array.Double, array.Double, array.Double, array.Double},
			New:    func() Accumulator { return &correlation{finish: finish} },
		}
	}
}

// comoments sums up some pairs of numbers as [moments] does single ones: by their means, and by the
// sums of the products of their deviations from those.
type comoments struct {
	count                    int64
	meanX, meanY, xx, yy, xy float64
}

// correlation keeps each group's comoments, a column for each field.
type correlation struct {
	finish func(count int64, xx, yy, xy float64) array.Value

	counts                     []int64
	meansX, meansY, xx, yy, xy []float64

	pairs         completePairs
	dx, dy, terms []float64
	results       chunk.Vector
}

// sums returns the columns after the counts, in the order of the state.
func (c *correlation) sums() [5]*[]float64 {
	return [...]*[]float64{&c.meansX, &c.meansY, &c.xx, &c.yy, &c.xy}
}

func (c *correlation) Reset(groups int) {
	c.counts = c.counts[:0]
	for _, sums := range c.sums() {
		*sums = (*sums)[:0]
	}
	c.Grow(groups)
}

func (c *correlation) Grow(groups int) {
	c.counts = grown(c.counts, groups)
	for _, sums := range c.sums() {
		*sums = grown(*sums, groups)
	}
}

func (c *correlation) Add(to Groups, inputs []chunk.Vector) {
	to, xs, ys := c.pairs.of(to, inputs)
	if to.isOne() && to.N > 1 {
		c.combine(to.First, c.comomentsOf(xs, ys))
		return
	}
	for i, x := range xs {
		zero := x * 0 * ys[i] // or NaN for an infinity, as any deviation from one is
		c.combine(to.of(i), comoments{1, x, ys[i], zero, zero, zero})
	}
}

func (c *correlation) comomentsOf(xs, ys []float64) comoments {
	c.dx, c.dy, c.terms = reuse.Resized(c.dx, len(xs)), reuse.Resized(c.dy, len(xs)), reuse.Resized(c.terms, len(xs))
	meanX, meanY := Centre(c.dx, xs), Centre(c.dy, ys)
	dot := func(a, b []float64) float64 {
		kernel.MulFloats(c.terms, a, b)
		return kernel.SumFloats(c.terms)
	}
	return comoments{int64(len(xs)), meanX, meanY, dot(c.dx, c.dx), dot(c.dy, c.dy), dot(c.dx, c.dy)}
}

// combine adds the comoments of some pairs to a group's, as [moments.combine] does.
func (c *correlation) combine(g int, m comoments) {
	had := c.counts[g]
	c.counts[g] += m.count
	if had == 0 {
		c.meansX[g], c.meansY[g], c.xx[g], c.yy[g], c.xy[g] = m.meanX, m.meanY, m.xx, m.yy, m.xy
		return
	}
	gapX, gapY := m.meanX-c.meansX[g], m.meanY-c.meansY[g]
	share := float64(m.count) / float64(had+m.count)
	weight := share * float64(had)
	// The conversions forbid a fused multiply-add, so that all processors round alike.
	c.meansX[g] += float64(gapX * share)
	c.meansY[g] += float64(gapY * share)
	c.xx[g] += m.xx + float64(gapX*gapX*weight)
	c.yy[g] += m.yy + float64(gapY*gapY*weight)
	c.xy[g] += m.xy + float64(gapX*gapY*weight)
}

func (c *correlation) Merge(to Groups, states []chunk.Vector) {
	for i := range to.N {
		if count := states[0].Int(i); count > 0 {
			c.combine(to.of(i), comoments{count, states[1].Float(i), states[2].Float(i), states[3].Float(i), states[4].Float(i), states[5].Float(i)})
		}
	}
}

func (c *correlation) States(dst []chunk.Vector) {
	dst[0] = vectorOf(array.Uint64, c.counts)
	for i, sums := range c.sums() {
		dst[1+i] = vectorOf(array.Double, *sums)
	}
}

func (c *correlation) Finish() chunk.Vector {
	c.results.Reset(array.Double, 0)
	for g, count := range c.counts {
		c.results.AppendValue(c.finish(count, c.xx[g], c.yy[g], c.xy[g]))
	}
	return c.results
}

func (c *correlation) Bytes() int { return 8 * (1 + len(c.sums())) * len(c.counts) }

// Covariance returns the sample covariance of count pairs, given the sum of the products of their deviations from their means.
func Covariance(count int64, xy float64) array.Value {
	if count < 2 {
		return array.Value{Type: array.Double, Null: 1}
	}
	return array.Value{Type: array.Double, Float: xy / float64(count-1)}
}

// Pearson returns the correlation of count pairs, given the sums of the products of their deviations from their means.
func Pearson(count int64, xx, yy, xy float64) array.Value {
	if count < 2 || xx == 0 || yy == 0 {
		return array.Value{Type: array.Double, Null: 1}
	}
	// One root is exact for equal columns, but the product may leave the range of doubles.
	const safe = 1e300
	scale := math.Sqrt(xx * yy)
	if xx*yy > safe || xx*yy < 1/safe {
		scale = math.Sqrt(xx) * math.Sqrt(yy)
	}
	return array.Value{Type: array.Double, Float: min(max(xy/scale, -1), 1)}
}
