package afl_test

import (
	"fmt"
	"slices"
)

func init() {
	operators["aggregate"] = aggregate
	operators["grouped_aggregate"] = groupedAggregate
	operators["regrid"] = regrid
	operators["cumulate"] = func(g *generator, m model) (model, bool) {
		calls, d := g.aggregates(m), g.IntN(m.rank)
		return calls.alongLines(m, d, len(m.cells), 0, "cumulate(%s, %s, %s)", m.afl, calls.text, m.columns[d].name), len(m.cells) < 500
	}
	operators["variable_window"] = func(g *generator, m model) (model, bool) {
		calls, d, before, after := g.aggregates(m), g.IntN(m.rank), g.IntN(4), 1+g.IntN(4)
		return calls.alongLines(m, d, before, after, "variable_window(%s, %s, %d, %d, %s)", m.afl, m.columns[d].name, before, after, calls.text), true
	}
	operators["window"] = window
	operators["redimension"] = redimension
	operators["redimension, once more"] = redimension
}

// calls is some aggregates.
type calls struct {
	text    string
	columns []column
	of      func([]cell) cell
}

func (g *generator) aggregates(m model) calls {
	var texts []string
	var columns []column
	var parts []func([]cell) any
	for range 1 + g.IntN(3) {
		if text, out, of, ok := g.choosingOrPairedAggregate(m); ok {
			texts, columns, parts = append(texts, text), append(columns, out), append(parts, of)
			continue
		}
		a := g.IntN(len(m.columns))
		input := m.columns[a]
		function := oneOf(g, "count(*)", "count", "count_distinct", "sum", "sum", "min", "max", "avg", "var", "stdev", "median", "strict_sum", "sum_distinct")
		out := column{name: g.name("g"), typ: input.typ, rounded: input.rounded}
		huge := slices.ContainsFunc(m.cells, func(c cell) bool { n, _ := c[a].(int64); return n > 1e6 || n < -1e15 })
		switch function {
		case "strict_sum":
			if input.typ != "int64" && input.typ != "double" || huge { // where it would refuse, and sum wraps
				function = "sum"
			}
		case "avg", "var", "stdev", "median", "sum_distinct":
			out.typ, out.rounded = "double", true
			// The spread of huge or rounded values is mostly rounding.
			if input.typ == "string" || input.rounded || huge {
				function, out.typ, out.rounded = "max", input.typ, input.rounded
			}
		case "count(*)", "count", "count_distinct":
			out.typ, out.rounded = "uint64", false
			if input.rounded {
				function = "count"
			}
		}
		text := fmt.Sprintf("%s(%s) as %s", function, g.nameOrExpression(input), out.name)
		if function == "count(*)" {
			text = "count(*) as " + out.name
		}
		texts, columns = append(texts, text), append(columns, out)
		parts = append(parts, func(cells []cell) any { return aggregateOf(function, cells, a, input.typ) })
	}
	return calls{commas(texts), columns, func(cells []cell) (values cell) {
		for _, part := range parts {
			values = append(values, part(cells))
		}
		return values
	}}
}

// nameOrExpression returns some text that has the values of a column.
func (g *generator) nameOrExpression(c column) string {
	return fmt.Sprintf(oneOf(g, "%s", "%s", "iif(%s is null, %[1]s, %[1]s)"), c.name)
}

// byGroup returns, for each group, its keys and its aggregates.
func (c calls) byGroup(cells []cell, keys []int) (rows []cell) {
	for _, group := range groups(cells, keys) {
		rows = append(rows, append(pick(group[0], keys), c.of(group)...))
	}
	return rows
}

// alongLines aggregates, for each cell, so many cells before and after it along a dimension.
func (c calls) alongLines(m model, d, before, after int, format string, args ...any) model {
	var cells []cell
	for _, line := range groups(m.cells, slices.Delete(span(0, m.rank), d, d+1)) {
		for i := range min(len(line), 500) {
			cells = append(cells, slices.Concat(line[i][:m.rank], c.of(line[max(0, i-before):min(len(line), i+after+1)])))
		}
		if len(line) > 500 {
			return model{cells: make([]cell, mostCells+1)}
		}
	}
	return result(m.dims(), c.columns, cells, format, args...)
}

func aggregate(g *generator, m model) (model, bool) {
	calls, keys := g.aggregates(m), g.some(span(0, m.rank), 0)
	if len(keys) == 0 {
		dim := dimension(g.name("d"), 0, 0)
		return result([]column{dim}, calls.columns, []cell{append(cell{int64(0)}, calls.of(m.cells)...)},
			"cast(aggregate(%s, %s), (i, %s))", m.afl, calls.text, dim.name), true
	}
	dims := pick(m.columns, keys)
	return result(dims, calls.columns, calls.byGroup(m.cells, keys), "aggregate(%s, %s, %s)", m.afl, calls.text, commas(names(dims))), true
}

func groupedAggregate(g *generator, m model) (model, bool) {
	calls, keys := g.aggregates(m), g.some(m.exact(0), 1)
	keys = keys[:min(len(keys), 3)]
	attrs := pick(m.columns, keys)
	nulls, texts := g.IntN(2) == 0, make([]string, len(keys))
	for i, attr := range attrs {
		attrs[i].notNull, attrs[i].low, attrs[i].high = attr.notNull || !nulls, 0, 0
		texts[i] = g.nameOrExpression(attr) + " as " + attr.name
	}
	if g.IntN(5) == 0 {
		calls.columns, calls.of = nil, func([]cell) cell { return nil }
	} else {
		texts = append(texts, calls.text)
	}
	cells := m.where(func(c cell) bool { return nulls || !slices.Contains(pick(c, keys), nil) })
	dim := g.name("d")
	return listed(dim, append(attrs, calls.columns...), calls.byGroup(cells, keys),
		"sort(grouped_aggregate(%s, %s, nulls:%v), %s, dimension:%s)", m.afl, commas(texts), nulls, commas(names(attrs)), dim), true
}

func regrid(g *generator, m model) (model, bool) {
	calls, dims, sizes := g.aggregates(m), m.dims(), make([]int64, m.rank)
	for d := range dims {
		sizes[d] = oneOf[int64](g, 1, 2, 3, 8, 1000)
		if dims[d].high != unbounded {
			dims[d].high = dims[d].low + (dims[d].length()+sizes[d]-1)/sizes[d] - 1
		}
	}
	moved := mapCells(m.cells, func(c cell) cell {
		for d, dim := range dims {
			c = append(c, dim.low+(c.at(d)-dim.low)/sizes[d])
		}
		return c
	})
	return result(dims, calls.columns, calls.byGroup(moved, span(len(m.columns), len(m.columns)+m.rank)), "regrid(%s, %s, %s)", m.afl, commas(sizes), calls.text), true
}

func window(g *generator, m model) (model, bool) {
	if len(m.cells) > 400 {
		return m, false
	}
	calls, sizes := g.aggregates(m), make([]int64, 2*m.rank)
	for i := range sizes {
		sizes[i] = oneOf[int64](g, 0, 1, 1, 2, 5, 1_000_000)
	}
	cells := mapCells(m.cells, func(c cell) cell {
		box := m.dims()
		for d := range box {
			box[d].low, box[d].high = c.at(d)-sizes[2*d], c.at(d)+sizes[2*d+1]
		}
		return append(c[:m.rank], calls.of(m.where(func(other cell) bool { return inside(other, box) }))...)
	})
	windowed := result(m.dims(), calls.columns, cells, "window(%s, %s, %s)", m.afl, commas(sizes), calls.text)
	windowed.fails = slices.Max(sizes) == 0
	return windowed, true
}

func redimension(g *generator, m model) (model, bool) {
	keys := g.some(m.exact(0, "int64"), 1)
	keys = keys[:min(len(keys), 3)]
	placed := m.where(func(c cell) bool { return !slices.Contains(pick(c, keys), nil) })
	dims, outside := g.boundsFor(m, placed, keys)
	carried := slices.DeleteFunc(g.Perm(len(m.columns)), func(c int) bool { return slices.Contains(keys, c) })
	attrs := pick(m.columns, carried)
	for i := range attrs {
		attrs[i].low, attrs[i].high = 0, 0
	}
	mode := oneOf(g, "strict", "last", "synthetic", "aggregates")
	var cells []cell
	var options string
	var collides bool
	switch {
	case mode == "aggregates" || len(attrs) == 0:
		calls := g.aggregates(m)
		attrs, cells, options = calls.columns, calls.byGroup(placed, keys), ", "+calls.text
	case mode == "synthetic":
		at, dim := g.IntN(len(dims)+1), dimension(g.name("d"), g.between(-1, 1), oneOf[int64](g, unbounded, unbounded, 5))
		dims = slices.Insert(dims, at, dim)
		for _, group := range groups(placed, keys) {
			for n, c := range group {
				cells = append(cells, append(slices.Insert(pick(c, keys), at, any(dim.low+int64(n))), pick(c, carried)...))
			}
			outside = outside || int64(len(group)) > dim.length()
		}
	default:
		for _, group := range groups(placed, keys) {
			cells = append(cells, pick(group[len(group)-1], slices.Concat(keys, carried)))
		}
		collides = mode == "strict" && len(cells) < len(placed)
		if mode == "last" {
			options = ", false"
		}
	}
	moved := result(dims, attrs, cells, "redimension(%s, %s%s)", m.afl, g.schema(dims, attrs, true), options)
	moved.fails = outside || collides
	return moved, true
}

// boundsFor returns dimensions for some columns, which now and then leave a cell outside.
func (g *generator) boundsFor(m model, cells []cell, keys []int) (dims []column, outside bool) {
	for _, key := range keys {
		dim := dimension(m.columns[key].name, 0, 0)
		if values := valuesOf(cells, key); len(values) > 0 {
			dim.low, dim.high = slices.MinFunc(values, compareValues).(int64)-g.between(0, 2), slices.MaxFunc(values, compareValues).(int64)
		}
		switch draw := g.IntN(20); {
		case draw < 5:
			dim.high = unbounded
		case draw == 5 && dim.high > dim.low:
			dim.high, outside = dim.high-1, true
		}
		dims = append(dims, dim)
	}
	return dims, outside
}
