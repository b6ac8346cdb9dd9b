package afl_test

import (
	"slices"
)

func init() {
	operators["sort"] = sorted
	operators["uniq"] = uniq
	operators["unpack"] = func(g *generator, m model) (model, bool) {
		attrs, dim := slices.Clone(m.columns), g.name("d")
		for i := range attrs {
			attrs[i].low, attrs[i].high = 0, 0
		}
		return listed(dim, attrs, m.cells, oneOf(g, "unpack(%s, %s)", "unpack(flatten(%s), %s)"), m.afl, dim), true
	}
	operators["rank"] = rank
	operators["quantile"] = quantile
	operators["transpose"] = func(_ *generator, m model) (model, bool) {
		dims := m.dims()
		slices.Reverse(dims)
		return result(dims, m.attrs(), mapCells(m.cells, func(c cell) cell { slices.Reverse(c[:m.rank]); return c }), "transpose(%s)", m.afl), true
	}
	operators["repart"] = func(g *generator, m model) (model, bool) {
		return m.keep(func(cell) bool { return true }, "repart(%s, %s)", m.afl, g.schema(m.dims(), m.attrs(), true)), true
	}
	operators["reshape"] = reshape
	operators["xgrid"] = xgrid
}

func sorted(g *generator, m model) (model, bool) {
	if len(m.exact(m.rank)) == 0 {
		return m, false
	}
	keys := g.some(m.exact(m.rank), 1)
	signs, texts := make([]int, len(keys)), make([]string, len(keys))
	for k, key := range keys {
		signs[k] = oneOf(g, 1, -1)
		texts[k] = m.columns[key].name + map[int]string{-1: " desc"}[signs[k]]
	}
	cells := slices.Clone(m.cells)
	slices.SortStableFunc(cells, func(a, b cell) int {
		for k, key := range keys {
			if order := compareValues(a[key], b[key]); order != 0 {
				return order * signs[k]
			}
		}
		return 0
	})
	dim := g.name("d")
	return listed(dim, m.attrs(), mapCells(cells, func(c cell) cell { return c[m.rank:] }), "sort(%s, %s, dimension:%s)", m.afl, commas(texts), dim), true
}

func uniq(g *generator, m model) (model, bool) {
	a, dim := oneOf(g, m.exact(0)...), g.name("d")
	var cells []cell
	for _, v := range slices.Compact(valuesOf(m.cells, a)) {
		cells = append(cells, cell{v})
	}
	attr := column{name: m.columns[a].name, typ: m.columns[a].typ, notNull: true}
	return listed(dim, []column{attr}, cells, "cast(uniq(project(unpack(%s, n), %s)), (i, %s))", m.afl, attr.name, dim), true
}

// ranked draws an attribute and dimensions to group by, and returns their text too.
func (g *generator) ranked(m model) (attr int, keys []int, text string, ok bool) {
	if len(m.exact(m.rank)) == 0 {
		return 0, nil, "", false
	}
	attr, keys = oneOf(g, m.exact(m.rank)...), g.some(span(0, m.rank), 0)
	return attr, keys, commas(names(pick(m.columns, append([]int{attr}, keys...)))), true
}

func rank(g *generator, m model) (model, bool) {
	a, keys, text, ok := g.ranked(m)
	if !ok || len(m.cells) > 600 {
		return m, false
	}
	operator := oneOf(g, "rank", "avg_rank")
	var cells []cell
	for _, group := range groups(m.cells, keys) {
		values := valuesOf(group, a)
		cells = append(cells, mapCells(group, func(c cell) cell {
			counts := map[int]float64{}
			for _, v := range values {
				counts[compareValues(v, c[a])]++
			}
			var place any
			if c[a] != nil {
				place = 1 + counts[-1] + map[string]float64{"avg_rank": (counts[0] - 1) / 2}[operator]
			}
			return append(c[:m.rank:m.rank], c[a], place)
		})...)
	}
	return result(m.dims(), []column{m.columns[a], {name: m.columns[a].name + "_rank", typ: "double"}}, cells, "%s(%s, %s)", operator, m.afl, text), true
}

func volume(dims []column) int64 {
	product := int64(1)
	for _, d := range dims {
		product = min(product*min(d.length(), 1<<30), 1<<30)
	}
	return product
}

func quantile(g *generator, m model) (model, bool) {
	a, keys, text, ok := g.ranked(m)
	dims, q := pick(m.columns, keys), g.between(1, 5)
	if !ok || volume(dims) > 200 {
		return m, false
	}
	var cells []cell
	for _, place := range everyPlace(dims) {
		group := m.where(func(c cell) bool { return compareCells(pick(c, keys), place) == 0 })
		values := slices.SortedFunc(slices.Values(valuesOf(group, a)), compareValues)
		for k := int64(0); k <= q && len(keys)+len(m.cells) > 0; k++ {
			var value any
			if n := int64(len(values)); n > 0 {
				value = values[max(1, (k*n+q-1)/q)-1]
			}
			cells = append(cells, slices.Concat(place, cell{k, float64(k) / float64(q), value}))
		}
	}
	steps, share := dimension(g.name("d"), 0, q), column{name: g.name("p"), typ: "double", notNull: true, rounded: true}
	return result(append(dims, steps), []column{share, {name: m.columns[a].name + "_quantile", typ: m.columns[a].typ}}, cells,
		"cast(quantile(%s, %d, %s), (quantile, %s), (percentage, %s))", m.afl, q, text, steps.name, share.name), true
}

func reshape(g *generator, m model) (model, bool) {
	size, width := volume(m.dims()), g.between(1, 6)
	if size == 1<<30 || size%width != 0 {
		return m, false
	}
	dims := []column{dimension(g.name("d"), -2, size/width-3), dimension(g.name("d"), 1, width)}
	cells := mapCells(m.cells, func(c cell) cell {
		offset := int64(0)
		for d, dim := range m.dims() {
			offset = offset*dim.length() + c.at(d) - dim.low
		}
		return append(cell{offset/width - 2, offset%width + 1}, c[m.rank:]...)
	})
	return result(dims, m.attrs(), cells, "reshape(%s, %s)", m.afl, g.schema(dims, m.attrs(), true)), true
}

func xgrid(g *generator, m model) (model, bool) {
	if !m.bounded() {
		return m, false
	}
	dims, block, scales := m.dims(), m.dims(), make([]int64, m.rank)
	for d := range dims {
		scales[d] = g.between(1, 3)
		dims[d].high, block[d].low, block[d].high = dims[d].low+dims[d].length()*scales[d]-1, 0, scales[d]-1
	}
	var cells []cell
	for _, offset := range everyPlace(block) {
		cells = append(cells, mapCells(m.cells, func(c cell) cell {
			for d, dim := range dims {
				c[d] = dim.low + (c.at(d)-dim.low)*scales[d] + offset.at(d)
			}
			return c
		})...)
	}
	return result(dims, m.attrs(), cells, "xgrid(%s, %s)", m.afl, commas(scales)), true
}
