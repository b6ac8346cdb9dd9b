package expr

import (
	"math"
	"slices"
	"strings"

	"arrayd/afl/internal/algorithms/significance"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

func init() {
	counts := takes(array.Int64, array.Int64, array.Int64, array.Int64)
	register(function{
		name: "fisher",
		overloads: []overload{
			{params: counts, result: array.Double, traits: fallible, body: try(fisher)},
			{params: append(slices.Clone(counts), array.String), result: array.Double, traits: fallible, body: try(fisher)},
		},
		help: "The p-value of Fisher's exact test of the table n11, n12, n21, n22. As in R and SciPy it is two-sided, " +
			"unless a fifth argument says 'greater' (enrichment) or 'less' in place of 'two'.",
		example: "round(fisher(8, 2, 1, 5, 'greater'), 4)", result: "0.0245",
	})
}

func fisher(args []*chunk.Vector, i int) (float64, error) {
	const tailArgument = 4
	table := significance.Table{N11: args[0].Int(i), N12: args[1].Int(i), N21: args[2].Int(i), N22: args[3].Int(i)}
	for _, arg := range args[:tailArgument] {
		if count := arg.Int(i); count < 0 || count > array.MaxCoordinate {
			return 0, sqlerr.New(sqlerr.BadArgument, "fisher: a count must be from 0 to 2^62 - 1; got %d", count)
		}
	}
	if table.LeastMargin() > significance.MaxLeastMargin {
		return 0, sqlerr.New(sqlerr.OverLimit, "fisher: every row and column of the table sums to more than the limit of %d", significance.MaxLeastMargin)
	}
	tail := significance.TwoSided
	if len(args) > tailArgument {
		word := args[tailArgument].Text(i)
		place := slices.Index(significance.TailNames, strings.ToLower(word))
		if place < 0 {
			return 0, sqlerr.New(sqlerr.BadArgument, "fisher: the tail must be '%s'; got %.40q", strings.Join(significance.TailNames, "' or '"), word)
		}
		tail = significance.Tail(place)
	}
	return math.Exp(table.LogP(tail)), nil
}
