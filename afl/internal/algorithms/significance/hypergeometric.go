package significance

import "math"

// logProbability returns the logarithm of the probability of t among the tables with its margins, none of which may be 0.
//
// That probability is the factorials of the four margins, over those of the four counts and of the total. Their
// logarithms are vast and nearly cancel, so adding them up would lose most digits for a genome's worth of regions.
// So each log n! is split into n·log n - n and a small rest. The large parts together are minus the sum of the counts'
// deviances from their means, which can be computed without cancelling.
func (t Table) logProbability() float64 {
	a, b, c, d := t.floats()
	top, bottom, left, right, total := a+b, c+d, a+c, b+d, a+b+c+d
	excess := t.excess()
	deviances := deviance(a, top*left/total, excess) + deviance(b, top*right/total, -excess) +
		deviance(c, bottom*left/total, -excess) + deviance(d, bottom*right/total, excess)
	rests := factorialRest(top) + factorialRest(bottom) + factorialRest(left) + factorialRest(right) -
		factorialRest(a) - factorialRest(b) - factorialRest(c) - factorialRest(d) - factorialRest(total)
	return rests - deviances
}

// deviance returns count·log(count/mean) - excess, where excess is count - mean.
func deviance(count, mean, excess float64) float64 {
	const near = 0.1
	v := excess / (count + mean)
	switch {
	case count == 0:
		return mean
	case math.Abs(v) >= near:
		return count*math.Log(count/mean) - excess
	}
	// The logarithm is 2(v + v³/3 + v⁵/5 + ...), and its first term all but cancels the excess.
	sum, power := excess*v, 2*count*v
	for odd := 3.0; ; odd += 2 {
		power *= v * v
		next := sum + power/odd
		if next == sum {
			return sum
		}
		sum = next
	}
}

// factorialRest returns log n! - (n·log n - n).
func factorialRest(n float64) float64 {
	const seriesFrom = 16
	switch {
	case n == 0:
		return 0
	case n < seriesFrom:
		logFactorial, _ := math.Lgamma(n + 1)
		return logFactorial - n*math.Log(n) + n
	}
	// This is Stirling's series.
	s := 1 / (n * n)
	return math.Log(2*math.Pi*n)/2 + (1.0/12-s*(1.0/360-s*(1.0/1260-s*(1.0/1680-s/1188))))/n
}
