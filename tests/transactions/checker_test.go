package transactions_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// record is what one committed transaction saw and did. Every cell starts at 0, and no value is ever written twice.
// A transaction reads a cell before it writes it, so its record tells which value its own has replaced.
type record struct {
	// read is each cell's value before the transaction's own write to it, if any, and written its last value after.
	read, written map[int]int64
}

// findAnomaly says why no serial order of the transactions explains what they read, or returns "". It knows nothing of
// the server, nor of the order of the commits. It builds Adya's graph of dependencies, and looks for a cycle.
func findAnomaly(history []record) string {
	type version struct {
		cell  int
		value int64
	}
	writer, replacer := map[version]int{}, map[version]int{}
	for i, r := range history {
		for cell, value := range r.written {
			old := version{cell, r.read[cell]}
			if other, taken := replacer[old]; taken {
				return fmt.Sprintf("lost update: %d and %d both replaced %+v", other, i, old)
			}
			writer[version{cell, value}], replacer[old] = i, i
		}
	}
	precedes := make([][]int, len(history))
	for i, r := range history {
		for cell, value := range r.read {
			seen := version{cell, value}
			if source, isCommitted := writer[seen]; isCommitted {
				precedes[source] = append(precedes[source], i)
			} else if value != 0 {
				return fmt.Sprintf("dirty read: %d saw %+v, which nobody committed", i, seen)
			}
			if next, isReplaced := replacer[seen]; isReplaced && next != i {
				precedes[i] = append(precedes[i], next)
			}
		}
	}
	if cycle := findCycle(precedes); cycle != nil {
		return fmt.Sprint("cycle: each of ", cycle, " must come before the next, and the last before the first")
	}
	return ""
}

func findCycle(edges [][]int) []int {
	done := make([]bool, len(edges))
	var visit func(path []int, node int) []int
	visit = func(path []int, node int) []int {
		if done[node] {
			return nil
		}
		if at := slices.Index(path, node); at >= 0 {
			return path[at:]
		}
		for _, next := range edges[node] {
			if cycle := visit(append(path, node), next); cycle != nil {
				return cycle
			}
		}
		done[node] = true
		return nil
	}
	for node := range edges {
		if cycle := visit(nil, node); cycle != nil {
			return cycle
		}
	}
	return nil
}

func TestTheCheckerKnowsTheAnomalies(t *testing.T) {
	type cells = map[int]int64
	const x, y = 0, 1
	for name, c := range map[string]struct {
		want    string
		history []record
	}{
		"serial":      {"", []record{{cells{x: 1, y: 0}, cells{y: 2}}, {cells{x: 0, y: 0}, cells{x: 1}}, {read: cells{x: 1, y: 0}}}},
		"write skew":  {"cycle", []record{{cells{x: 0, y: 0}, cells{x: 1}}, {cells{x: 0, y: 0}, cells{y: 2}}}},
		"read skew":   {"cycle", []record{{cells{x: 0, y: 0}, cells{x: 1, y: 2}}, {read: cells{x: 0, y: 2}}}},
		"read only":   {"cycle", []record{{cells{x: 0, y: 0}, cells{x: 1}}, {cells{y: 0}, cells{y: 2}}, {read: cells{x: 0, y: 2}}}},
		"lost update": {"lost update", []record{{cells{x: 0}, cells{x: 1}}, {cells{x: 0}, cells{x: 2}}}},
		"dirty read":  {"dirty read", []record{{read: cells{x: 9}}}},
	} {
		if got, _, _ := strings.Cut(findAnomaly(c.history), ":"); got != c.want {
			t.Errorf("%s: found %q; want %q", name, got, c.want)
		}
	}
}
