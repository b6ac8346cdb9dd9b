package afl_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// choosingOrPairedAggregate now and then draws an aggregate that chooses or lists values, or that reads two attributes.
func (g *generator) choosingOrPairedAggregate(m model) (text string, out column, of func([]cell) any, ok bool) {
	function, candidates := oneOf(g, "first", "last", "mode", "collapse", "arg_min", "arg_max", "weighted_avg", "corr"), m.exact(m.rank)
	numeric := function == "weighted_avg" || function == "corr"
	if numeric {
		candidates = m.smallNumbers()
	}
	if len(candidates) == 0 || g.IntN(3) > 0 {
		return "", out, nil, false
	}
	a, b := oneOf(g, candidates...), oneOf(g, candidates...)
	out, arguments := column{name: g.name("g"), typ: m.columns[a].typ}, m.columns[a].name
	switch function {
	case "collapse":
		out.typ, arguments, b = "string", arguments+", '/'", a
	case "weighted_avg", "corr":
		out.typ, out.rounded, arguments = "double", true, arguments+", "+m.columns[b].name
	case "arg_min", "arg_max":
		arguments += ", " + m.columns[b].name
	default:
		b = a
	}
	of = func(cells []cell) any {
		cells = slices.DeleteFunc(slices.Clone(cells), func(c cell) bool { return c[b] == nil || numeric && c[a] == nil })
		if len(cells) == 0 {
			return nil
		}
		return naiveAggregates[function](cells, a, b)
	}
	return fmt.Sprintf("%s(%s) as %s", function, arguments, out.name), out, of, true
}

// naiveAggregates each take some cells that are not skipped, in row-major order, and the columns to read.
var naiveAggregates = map[string]func(cells []cell, a, b int) any{
	"first": func(cells []cell, a, _ int) any { return cells[0][a] },
	"last":  func(cells []cell, a, _ int) any { return cells[len(cells)-1][a] },
	"mode": func(cells []cell, a, _ int) any {
		return slices.MaxFunc(groups(cells, []int{a}), func(x, y []cell) int { return len(x) - len(y) })[0][a]
	},
	"collapse": func(cells []cell, a, _ int) any {
		var texts []string
		for _, c := range cells {
			if f, isFloat := c[a].(float64); isFloat {
				texts = append(texts, fmt.Sprintf("%.15g", f))
			} else {
				texts = append(texts, fmt.Sprint(c[a]))
			}
		}
		return strings.Join(texts, "/")
	},
	"arg_min": func(cells []cell, a, b int) any {
		return slices.MinFunc(cells, func(x, y cell) int { return compareValues(x[b], y[b]) })[a]
	},
	"arg_max": func(cells []cell, a, b int) any {
		return slices.MaxFunc(cells, func(x, y cell) int { return compareValues(x[b], y[b]) })[a]
	},
	"weighted_avg": func(cells []cell, a, b int) any {
		var products, weights float64
		for _, c := range cells {
			products, weights = products+toFloat(c[a])*toFloat(c[b]), weights+toFloat(c[b])
		}
		if weights == 0 {
			return nil
		}
		return products / weights
	},
	"corr": func(cells []cell, a, b int) any { return pearson(valuesOf(cells, a), valuesOf(cells, b)) },
}

// pearson is the textbook's formula, whose sums are exact for the small values that the generator draws.
func pearson(xs, ys []any) any {
	var x, y, xx, yy, xy float64
	for i := range xs {
		a, b := toFloat(xs[i]), toFloat(ys[i])
		x, y, xx, yy, xy = x+a, y+b, xx+a*a, yy+b*b, xy+a*b
	}
	n := float64(len(xs))
	if spreads := (n*xx - x*x) * (n*yy - y*y); spreads > 0 {
		return (n*xy - x*y) / math.Sqrt(spreads)
	}
	return nil
}
