// Package grids_test checks arrays with coords against a naive evaluator, which keeps a list of cells and loops over it.
package grids_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"arrayd/internal/testing/testdb"
)

// moment is a time in any calendar.
type moment struct{ year, month, day int }

func (m moment) String() string {
	return fmt.Sprintf("%04d-%02d-%02d 00:00:00", m.year, m.month, m.day)
}

type cell struct {
	time     moment
	lat, lon float64
	value    float64
	isNull   bool
}

func (c cell) shownValue() any {
	if c.isNull {
		return "NULL"
	}
	return c.value
}

// grid is the array G, with the attribute v and the dimensions time, lat and lon in some order.
type grid struct {
	times      []moment
	lats, lons []float64
	cells      []cell
	calendar   string
	order      []string
}

func randomGrid(rng *rand.Rand) grid {
	g := grid{lats: randomAxis(rng, 7), lons: randomAxis(rng, []int{9, 9, 9, 300}[rng.IntN(4)]), order: []string{"time", "lat", "lon"}}
	if rng.IntN(3) == 0 {
		rng.Shuffle(len(g.order), func(i, j int) { g.order[i], g.order[j] = g.order[j], g.order[i] })
	}
	if rng.IntN(3) == 0 {
		g.calendar = " calendar '360_day'"
	}
	day := rng.IntN(720)
	for range 1 + rng.IntN(min(20, 600/len(g.lons))) {
		day += 1 + rng.IntN(60)
		t := time.Date(1968, 1, 1+day, 0, 0, 0, 0, time.UTC)
		m := moment{t.Year(), int(t.Month()), t.Day()}
		if g.calendar != "" {
			m = moment{1968 + day/360, day/30%12 + 1, day%30 + 1}
		}
		g.times = append(g.times, m)
	}
	// Land is empty at all times, and a cloud hides one cell.
	land, clouds, nulls := float64(rng.IntN(2))*0.3, float64(rng.IntN(3)/2)*0.4, float64(rng.IntN(2))*0.1
	for _, lat := range g.lats {
		for _, lon := range g.lons {
			isLand := rng.Float64() < land
			for _, t := range g.times {
				if !isLand && rng.Float64() >= clouds {
					g.cells = append(g.cells, cell{t, lat, lon, float64(rng.IntN(4000)) / 8, rng.Float64() < nulls})
				}
			}
		}
	}
	return g
}

// randomAxis returns uneven multiples of a quarter, which rise or fall.
func randomAxis(rng *rand.Rand, longest int) []float64 {
	axis := []float64{float64(rng.IntN(20) - 15)}
	for range longest - 1 - rng.IntN(min(longest, 9)) {
		axis = append(axis, axis[len(axis)-1]+float64(1+rng.IntN(8))/4)
	}
	if rng.IntN(2) == 0 {
		slices.Reverse(axis)
	}
	return axis
}

func list[T any](format string, values []T) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = fmt.Sprintf(format, value)
	}
	return strings.Join(texts, ", ")
}

func (g grid) schema(rng *rand.Rand, times []moment) string {
	declared := map[string]string{
		"time": "datetime(" + list("'%v'", times) + ")" + g.calendar,
		"lat":  "float(" + list("%v", g.lats) + ")",
		"lon":  "double(" + list("%v", g.lons) + ")",
	}
	var dims []string
	for _, name := range g.order {
		dims = append(dims, fmt.Sprintf("%s=%d:*:0:%d coords %s", name, rng.IntN(5)-2, []int{1, 2, 3, 1000}[rng.IntN(4)], declared[name]))
	}
	return "<v:float>[" + strings.Join(dims, "; ") + "]"
}

// load creates G with no times, and appends them in a few slabs. Before each it calls the function.
func (g grid) load(rng *rand.Rand, db *testdb.DB, beforeSlab func(slab int)) {
	db.Must("create array G " + g.schema(rng, nil))
	slab := 0
	for times := range slices.Chunk(g.times, 1+len(g.times)/(1+rng.IntN(3))) {
		beforeSlab(slab)
		slab++
		var rows []string
		for _, c := range g.cells {
			if slices.Contains(times, c.time) {
				rows = append(rows, fmt.Sprintf("('%v',%v,%v,%s)", c.time, c.lat, c.lon, strings.ToLower(fmt.Sprint(c.shownValue()))))
			}
		}
		timeType := "datetime"
		if g.calendar != "" {
			timeType = "string"
		}
		source := fmt.Sprintf(`build(<time:%s, lat:float, lon:double, v:float>[n], '[%s]', true)`, timeType, strings.ReplaceAll(strings.Join(rows, ","), "'", `"`))
		db.Must(fmt.Sprintf("insert(redimension(%s, %s), G)", source, g.schema(rng, times)))
	}
}

// row returns a result's row for a cell of G, with its dimensions in their order.
func (g grid) row(c cell, attributes ...any) []string {
	var fields []any
	for _, name := range g.order {
		fields = append(fields, map[string]any{"time": c.time, "lat": c.lat, "lon": c.lon}[name])
	}
	return row(append(fields, attributes...)...)
}

func row(fields ...any) []string {
	texts := make([]string, len(fields))
	for i, field := range fields {
		texts[i] = fmt.Sprint(field)
	}
	return texts
}

// trial is one random grid in a database with random settings.
type trial struct {
	*testing.T
	*rand.Rand
	grid
	db *testdb.DB
}

// forRandomGrids runs a test on grids that are not loaded yet. One in five is on a cluster.
func forRandomGrids(t *testing.T, seeds int, test func(trial)) {
	for seed := range uint64(seeds) {
		rng := rand.New(rand.NewPCG(seed, 20))
		config := testdb.RandomConfig(rng)
		if seed%5 == 4 {
			config.TaskCells = 50
		}
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Log(config)
			test(trial{t, rng, randomGrid(rng), testdb.Open(t, config)})
		})
	}
}

func (t trial) loadAll() { t.load(t.Rand, t.db, func(int) {}) }

func (t trial) expect(query string, want [][]string) {
	t.Helper()
	if diff := testdb.Diff(t.db.Must(query).Rows, want); diff != "" {
		t.Errorf("%s\n%s", query, diff)
	}
}
