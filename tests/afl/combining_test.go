package afl_test

import (
	"fmt"
	"slices"
)

func init() {
	operators["cross_join"] = crossJoin
	operators["join"] = func(g *generator, m model) (model, bool) {
		left, right := g.eitherWay(m, g.array(m.dims(), nil))
		keys := span(0, m.rank)
		cells := mapCells(pairs(left, right, keys, keys), func(c cell) cell { return slices.Delete(c, len(left.columns), len(left.columns)+m.rank) })
		return result(left.dims(), slices.Concat(left.attrs(), right.attrs()), cells, "join(%s, %s)", left.afl, right.afl), m.rank < 6
	}
	operators["merge"] = func(g *generator, m model) (model, bool) {
		first, second := g.eitherWay(m, g.array(m.dims(), m.attrs()))
		third := g.array(m.dims(), m.attrs())
		return result(first.dims(), first.attrs(), firstOfEach(m.rank, first.cells, second.cells, third.cells),
			"merge(%s, %s, %s)", first.afl, second.afl, third.afl), true
	}
	operators["equi_join"] = equiJoin
	operators["index_lookup"] = indexLookup
	operators["gemm"] = gemm
	operators["spgemm"] = spgemm
}

func (g *generator) eitherWay(a, b model) (model, model) {
	if g.IntN(2) == 0 {
		return b, a
	}
	return a, b
}

func matches(l, r cell, leftKeys, rightKeys []int) bool {
	for k := range leftKeys {
		if l[leftKeys[k]] == nil || l[leftKeys[k]] != r[rightKeys[k]] {
			return false
		}
	}
	return true
}

// pairs returns matching cells side by side, and gives up once there are too many.
func pairs(left, right model, leftKeys, rightKeys []int) (cells []cell) {
	for _, l := range left.cells {
		for _, r := range right.cells {
			if len(cells) <= mostCells && matches(l, r, leftKeys, rightKeys) {
				cells = append(cells, slices.Concat(l, r))
			}
		}
	}
	return cells
}

func crossJoin(g *generator, m model) (model, bool) {
	if m.rank > 3 {
		return m, false
	}
	leftKeys := g.some(span(0, m.rank), 0)
	dims := pick(m.columns, leftKeys)
	rightKeys := span(0, len(dims))
	if len(dims) == 0 || g.IntN(2) == 0 {
		at := g.IntN(len(dims) + 1)
		dims, rightKeys = slices.Insert(dims, at, dimension("", 1, g.between(1, 4))), slices.Delete(span(0, len(dims)+1), at, at+1)
	}
	left, right := m, g.array(dims, nil)
	if g.IntN(3) == 0 {
		left, right, leftKeys, rightKeys = right, left, rightKeys, leftKeys
	}
	var text string
	for k := range leftKeys {
		text += fmt.Sprintf(", %s, %s", left.columns[leftKeys[k]].name, right.columns[rightKeys[k]].name)
	}
	width := len(left.columns)
	places := span(0, left.rank)
	for d := range right.rank {
		if !slices.Contains(rightKeys, d) {
			places = append(places, width+d)
		}
	}
	values, both := slices.Concat(span(left.rank, width), span(width+right.rank, width+len(right.columns))), slices.Concat(left.columns, right.columns)
	cells := mapCells(pairs(left, right, leftKeys, rightKeys), func(c cell) cell { return pick(c, slices.Concat(places, values)) })
	return result(pick(both, places), pick(both, values), cells, "cross_join(%s, %s%s)", left.afl, right.afl, text), true
}

func equiJoin(g *generator, m model) (model, bool) {
	if len(m.exact(0)) < len(m.columns) {
		return m, false
	}
	leftKeys := g.some(span(0, len(m.columns)), 1)
	leftKeys = leftKeys[:min(len(leftKeys), 1+g.IntN(2))]
	keyColumns := pick(m.columns, leftKeys)
	for k := range keyColumns {
		keyColumns[k].notNull = false
	}
	right := g.array([]column{dimension("", 0, 25)}, append(keyColumns, column{}))
	rightKeys, width := span(1, 1+len(leftKeys)), len(m.columns)
	cells := pairs(m, right, leftKeys, rightKeys)
	leftOuter, rightOuter := g.IntN(2) == 0, g.IntN(2) == 0
	for _, l := range m.cells {
		if leftOuter && !slices.ContainsFunc(right.cells, func(r cell) bool { return matches(l, r, leftKeys, rightKeys) }) {
			cells = append(cells, slices.Concat(l, make(cell, len(right.columns))))
		}
	}
	for _, r := range right.cells {
		if rightOuter && !slices.ContainsFunc(m.cells, func(l cell) bool { return matches(l, r, leftKeys, rightKeys) }) {
			padded := slices.Concat(make(cell, width), r)
			for k, key := range leftKeys {
				padded[key] = r[rightKeys[k]]
			}
			cells = append(cells, padded)
		}
	}
	others := slices.DeleteFunc(slices.Concat(span(m.rank, width), span(0, m.rank)), func(c int) bool { return slices.Contains(leftKeys, c) })
	sources := slices.Concat(leftKeys, others, []int{width + len(right.columns) - 1, width})
	attrs := pick(slices.Concat(m.columns, right.columns), sources)
	for i, source := range sources {
		attrs[i].low, attrs[i].high = 0, 0
		attrs[i].notNull = attrs[i].notNull && (source < width && !rightOuter || source >= width && !leftOuter)
	}
	cells = mapCells(cells, func(c cell) cell { return pick(c, sources) })
	slices.SortFunc(cells, compareCells)
	dim := g.name("d")
	return listed(dim, attrs, cells, "sort(equi_join(%s, %s, left_names:(%s), right_ids:(%s), keep_dimensions:true, left_outer:%v, right_outer:%v), %s, dimension:%s)",
		m.afl, right.afl, commas(names(pick(m.columns, leftKeys))), commas(span(0, len(leftKeys))), leftOuter, rightOuter, commas(names(attrs)), dim), true
}

func indexLookup(g *generator, m model) (model, bool) {
	candidates := m.exact(m.rank)
	if len(candidates) == 0 {
		return m, false
	}
	a := oneOf(g, candidates...)
	index, added := g.array([]column{dimension("", 3, 12)}, m.columns[a:a+1]), column{name: g.name("x"), typ: "int64"}
	cells := mapCells(m.cells, func(c cell) cell {
		if i := slices.IndexFunc(index.cells, func(entry cell) bool { return matches(c, entry, []int{a}, []int{1}) }); i >= 0 {
			return append(c, index.cells[i][0])
		}
		return append(c, nil)
	})
	return result(m.dims(), append(m.attrs(), added), cells, "index_lookup(%s, %s, %s, %s)", m.afl, index.afl, m.columns[a].name, added.name), true
}

func (g *generator) matrix(rows, columns int64) model {
	return g.array([]column{dimension("", 0, rows-1), dimension("", 0, columns-1)}, []column{{typ: "double", notNull: true}})
}

// products returns the terms of a matrix product, as row, column and value.
func products(a, b model) []cell {
	return mapCells(pairs(a, b, []int{1}, []int{0}), func(c cell) cell { return cell{c[0], c[4], c[2].(float64) * c[5].(float64)} })
}

func sums(terms []cell) (cells []cell) {
	for _, group := range groups(terms, []int{0, 1}) {
		cells = append(cells, cell{group[0][0], group[0][1], aggregateOf("sum", group, 2, "double")})
	}
	return cells
}

func gemm(g *generator, _ model) (model, bool) {
	rows, inner, columns := g.between(1, 14), g.between(1, 14), g.between(1, 14)
	a, b, c := g.matrix(rows, inner), g.matrix(inner, columns), g.matrix(rows, columns)
	dims, attr := c.dims(), column{name: g.name("v"), typ: "double", notNull: true}
	zeros := mapCells(everyPlace(dims), func(c cell) cell { return append(c, 0.0) })
	return result(dims, []column{attr}, sums(slices.Concat(zeros, products(a, b), c.cells, c.cells)),
		"cast(gemm(transpose(%s), %s, %s, transa:true, beta:2), (gemm, %s))", a.afl, b.afl, c.afl, attr.name), true
}

func spgemm(g *generator, _ model) (model, bool) {
	inner := g.between(1, 14)
	a, b := g.matrix(g.between(1, 14), inner), g.matrix(inner, g.between(1, 14))
	attr := column{name: g.name("v"), typ: "double", notNull: true}
	isZero := func(c cell) bool { return c[2] == 0.0 }
	a.cells, b.cells = slices.DeleteFunc(a.cells, isZero), slices.DeleteFunc(b.cells, isZero)
	return result([]column{a.columns[0], b.columns[1]}, []column{attr}, sums(products(a, b)), "cast(spgemm(%s, %s), (multiply, %s))", a.afl, b.afl, attr.name), true
}
