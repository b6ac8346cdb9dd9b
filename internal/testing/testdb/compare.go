package testdb

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Diff says how two sets of rows differ, or returns "". Order does not count, and
// numbers that are not integers agree to six digits.
func Diff(got, want [][]string) string {
	got, want = slices.Clone(got), slices.Clone(want)
	for _, rows := range [][][]string{got, want} {
		slices.SortFunc(rows, func(a, b []string) int { return slices.CompareFunc(a, b, compareFields) })
	}
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || slices.CompareFunc(got[i], want[i], compareFields) != 0 {
			return fmt.Sprintf("got %d rows, want %d; sorted, they differ from row %d:\ngot:\n%swant:\n%s",
				len(got), len(want), i, excerpt(got, i), excerpt(want, i))
		}
	}
	return ""
}

func compareFields(a, b string) int {
	if a == b {
		return 0
	}
	x, errA := strconv.ParseFloat(a, 64)
	y, errB := strconv.ParseFloat(b, 64)
	switch {
	case errA != nil && errB != nil:
		return strings.Compare(a, b)
	case errA != nil:
		return 1
	case errB != nil:
		return -1
	case !strings.ContainsAny(a+b, ".eNI"):
		return cmp.Or(cmp.Compare(x, y), strings.Compare(strings.TrimPrefix(a, "-"), strings.TrimPrefix(b, "-")))
	case !math.IsInf(x, 0) && math.Abs(x-y) <= 1e-6*min(math.Abs(x), math.Abs(y))+1e-12:
		return 0
	}
	return cmp.Compare(x, y)
}

func excerpt(rows [][]string, from int) string {
	const most = 8
	var text strings.Builder
	for _, row := range rows[min(from, len(rows)):min(from+most, len(rows))] {
		text.WriteString("  " + strings.Join(row, "|") + "\n")
	}
	return text.String()
}
