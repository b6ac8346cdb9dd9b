package afl_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// model is a query and, worked out cell by cell with none of the engine's code, its result.
type model struct {
	afl string
	// columns is rank dimensions, then the attributes.
	columns []column
	rank    int
	// cells are in row-major order. A value is nil, an int64, a float64 or a string.
	cells []cell
	// fails means that the query must be refused.
	fails bool
}

type column struct {
	name, typ string
	notNull   bool
	// rounded values may differ in their last bits, so nothing may be decided by them.
	rounded   bool
	low, high int64
}

type cell []any

const unbounded = 1<<62 - 1

func dimension(name string, low, high int64) column {
	return column{name: name, typ: "int64", notNull: true, low: low, high: high}
}

func (c column) length() int64 { return c.high - c.low + 1 }

func (m model) dims() []column  { return slices.Clone(m.columns[:m.rank]) }
func (m model) attrs() []column { return slices.Clone(m.columns[m.rank:]) }

func (c cell) at(d int) int64 { return c[d].(int64) }

func pick[S ~[]T, T any](items S, indexes []int) S {
	picked := make(S, len(indexes))
	for i, index := range indexes {
		picked[i] = items[index]
	}
	return picked
}

func span(from, to int) (numbers []int) {
	for i := from; i < to; i++ {
		numbers = append(numbers, i)
	}
	return numbers
}

func names(columns []column) (all []string) {
	for _, c := range columns {
		all = append(all, c.name)
	}
	return all
}

func commas[T any](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, ", ")
}

// result returns a model with the cells in row-major order.
func result(dims, attrs []column, cells []cell, format string, args ...any) model {
	cells = slices.Clone(cells)
	slices.SortStableFunc(cells, func(a, b cell) int { return compareCells(a[:len(dims)], b[:len(dims)]) })
	return model{afl: fmt.Sprintf(format, args...), columns: slices.Concat(dims, attrs), rank: len(dims), cells: cells}
}

// keep returns m with the cells for which f holds.
func (m model) keep(f func(cell) bool, format string, args ...any) model {
	return result(m.dims(), m.attrs(), m.where(f), format, args...)
}

func (m model) where(f func(cell) bool) []cell {
	return slices.DeleteFunc(slices.Clone(m.cells), func(c cell) bool { return !f(c) })
}

func mapCells(cells []cell, f func(cell) cell) (mapped []cell) {
	for _, c := range cells {
		mapped = append(mapped, f(slices.Clone(c)))
	}
	return mapped
}

// listed numbers cells from 0 on a new dimension.
func listed(name string, attrs []column, cells []cell, format string, args ...any) model {
	n := int64(-1)
	numbered := mapCells(cells, func(c cell) cell { n++; return append(cell{n}, c...) })
	return result([]column{dimension(name, 0, unbounded)}, attrs, numbered, format, args...)
}

// groups returns the cells by their values in the given columns, each group in its old order.
func groups(cells []cell, keys []int) (all [][]cell) {
	cells = slices.Clone(cells)
	slices.SortStableFunc(cells, func(a, b cell) int { return compareCells(pick(a, keys), pick(b, keys)) })
	for i, c := range cells {
		if i == 0 || !same(c, cells[i-1], keys) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], c)
	}
	return all
}

func same(a, b cell, keys []int) bool { return compareCells(pick(a, keys), pick(b, keys)) == 0 }

func compareCells(a, b cell) int { return slices.CompareFunc(a, b, compareValues) }

// compareValues puts null first.
func compareValues(a, b any) int {
	switch {
	case a == nil && b == nil:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	}
	switch a := a.(type) {
	case int64:
		return cmp.Compare(a, b.(int64))
	case float64:
		return cmp.Compare(a, b.(float64))
	}
	return strings.Compare(a.(string), b.(string))
}

func toFloat(v any) float64 {
	if n, ok := v.(int64); ok {
		return float64(n)
	}
	return v.(float64)
}

func valuesOf(cells []cell, column int) (values []any) {
	for _, c := range cells {
		if c[column] != nil {
			values = append(values, c[column])
		}
	}
	return values
}

// aggregateOf computes an aggregate of a column over some cells.
func aggregateOf(function string, cells []cell, column int, typ string) any {
	values := valuesOf(cells, column)
	sorted := slices.SortedFunc(slices.Values(values), compareValues)
	n := len(values)
	switch {
	case function == "count(*)":
		return int64(len(cells))
	case function == "count":
		return int64(n)
	case function == "count_distinct":
		return int64(len(slices.Compact(sorted)))
	case function == "sum":
		return sumOf(values, typ)
	case n == 0 || n == 1 && (function == "var" || function == "stdev"):
		return nil
	case function == "strict_sum":
		return sumOf(values, typ)
	case function == "sum_distinct":
		return sumOf(slices.Compact(sorted), "double")
	case function == "min":
		return sorted[0]
	case function == "max":
		return sorted[n-1]
	case function == "median":
		return (toFloat(sorted[(n-1)/2]) + toFloat(sorted[n/2])) / 2
	}
	mean, squares := sumOf(values, "double").(float64)/float64(n), 0.0
	for _, v := range values {
		squares += (toFloat(v) - mean) * (toFloat(v) - mean)
	}
	return map[string]float64{"avg": mean, "var": squares / float64(n-1), "stdev": math.Sqrt(squares / float64(n-1))}[function]
}

func sumOf(values []any, typ string) any {
	whole, fraction, text := int64(0), 0.0, ""
	for _, v := range values {
		switch typ {
		case "double":
			fraction += toFloat(v)
		case "string":
			text += v.(string)
		default:
			whole += v.(int64)
		}
	}
	return map[string]any{"int64": whole, "uint64": whole, "double": fraction, "string": text}[typ]
}

func (m model) rows() (rows [][]string) {
	for _, c := range m.cells {
		row := make([]string, len(c))
		for i, v := range c {
			switch v := v.(type) {
			case nil:
				row[i] = "NULL"
			case float64:
				row[i] = strconv.FormatFloat(v, 'e', -1, 64)
			default:
				row[i] = fmt.Sprint(v)
			}
		}
		rows = append(rows, row)
	}
	return rows
}
