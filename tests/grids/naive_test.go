package grids_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
)

const climatology = "aggregate(G, avg(v) as normal, month(time) as month, lat, lon)"

type mean struct{ sum, weight float64 }

func (m mean) shown() any {
	if m.weight == 0 {
		return "NULL"
	}
	return m.sum / m.weight
}

func meansBy[K comparable](cells []cell, key func(cell) K, weight func(cell) float64) map[K]mean {
	means := map[K]mean{}
	for _, c := range cells {
		m := means[key(c)]
		if !c.isNull {
			m = mean{m.sum + weight(c)*c.value, m.weight + weight(c)}
		}
		means[key(c)] = m
	}
	return means
}

func unweighted(cell) float64 { return 1 }

type monthAndPlace struct {
	month    int
	lat, lon float64
}

func byMonthAndPlace(c cell) monthAndPlace { return monthAndPlace{c.time.month, c.lat, c.lon} }

func (g grid) climatology() (rows [][]string) {
	for key, m := range meansBy(g.cells, byMonthAndPlace, unweighted) {
		rows = append(rows, row(key.month, key.lat, key.lon, m.shown()))
	}
	return rows
}

func (g grid) yearlyMeans() (rows [][]string) {
	for start, m := range meansBy(g.cells, func(c cell) moment { return moment{c.time.year, 1, 1} }, unweighted) {
		rows = append(rows, row(start, m.shown()))
	}
	return rows
}

func (g grid) where(keep func(cell) bool) (rows [][]string) {
	for _, c := range g.cells {
		if keep(c) {
			rows = append(rows, g.row(c, c.shownValue()))
		}
	}
	return rows
}

func TestClimatologyAndAnomaly(t *testing.T) {
	tiled := 0
	forRandomGrids(t, 40, func(t trial) {
		t.loadAll()
		t.expect(climatology, t.climatology())
		if strings.Contains(t.db.Explain(climatology), "tiles") {
			tiled++
		}
		// A write checks that its cells come in row-major order.
		t.db.Must("store(" + climatology + ", NORMAL); store(aggregate(G, avg(v), lon, month(time), lat), TURNED)")
		t.expect("columns(TURNED, month, lat, lon, v_avg)", t.climatology())

		normals, day := meansBy(t.cells, byMonthAndPlace, unweighted), t.times[t.IntN(len(t.times))]
		var anomalies, ofDay [][]string
		for _, c := range t.cells {
			anomaly := c.shownValue()
			if m := normals[byMonthAndPlace(c)]; !c.isNull {
				anomaly = c.value - m.sum/m.weight
			}
			if anomalies = append(anomalies, t.row(c, anomaly)); c.time == day {
				ofDay = append(ofDay, t.row(c, anomaly))
			}
		}
		for _, normal := range []string{climatology, "NORMAL", "cast(TURNED, (v_avg, normal))"} {
			anomaly := "project(apply(broadcast(G, " + normal + ", month(time) as month), anomaly, v - normal), anomaly)"
			t.expect(anomaly, anomalies)
			t.expect(fmt.Sprintf("filter(%s, time = '%v')", anomaly, day), ofDay)
			t.expect("store("+anomaly+", ANOMALY); scan(ANOMALY)", anomalies)
		}
	})
	if tiled < 10 {
		t.Errorf("only %d grids were grouped in tiles", tiled)
	}
}

func TestMeansOverTimeAndSpace(t *testing.T) {
	forRandomGrids(t, 15, func(t trial) {
		t.loadAll()
		t.expect("aggregate(G, avg(v), time_floor(time, 'year') as year)", t.yearlyMeans())

		var byArea, byBand [][]string
		for time, m := range meansBy(t.cells, func(c cell) moment { return c.time }, func(c cell) float64 { return math.Cos(c.lat * math.Pi / 180) }) {
			byArea = append(byArea, row(time, m.shown()))
		}
		t.expect("aggregate(G, weighted_avg(v, cos(radians(lat))), time)", byArea)
		t.expect("aggregate(broadcast(G, build(<w:double>[lat coords float("+list("%v", t.lats)+")], cos(radians(lat)))), weighted_avg(v, w), time)", byArea)

		for key, m := range meansBy(t.cells, func(c cell) [2]float64 { return [2]float64{math.Abs(c.lat), c.lon} }, unweighted) {
			byBand = append(byBand, row(key[0], key[1], m.shown()))
		}
		t.expect("aggregate(G, avg(v), abs(lat) as band, lon)", byBand)
	})
}

func TestChoosingByCoords(t *testing.T) {
	forRandomGrids(t, 25, func(t trial) {
		t.loadAll()
		south, month, day := t.lats[t.IntN(len(t.lats))]-float64(t.IntN(2))/8, 1+t.IntN(12), t.times[t.IntN(len(t.times))]
		t.expect(fmt.Sprintf("filter(G, lat >= %v and (month(time) < %d or time = '%v'))", south, month, day),
			t.where(func(c cell) bool { return c.lat >= south && (c.time.month < month || c.time == day) }))

		low, high := map[string]any{"time": fmt.Sprintf("'%v'", day), "lat": south, "lon": "null"}, map[string]any{"time": "null", "lat": south + 3, "lon": 2.1}
		inBox := t.where(func(c cell) bool {
			return c.time.String() >= day.String() && south <= c.lat && c.lat <= south+3 && c.lon <= 2.1
		})
		for _, operator := range []string{"between", "subarray"} {
			o := t.order
			t.expect(fmt.Sprintf("%s(G, %v, %v, %v, %v, %v, %v)", operator, low[o[0]], low[o[1]], low[o[2]], high[o[0]], high[o[1]], high[o[2]]), inBox)
		}

		lat, lon := t.Float64()*40-20, t.Float64()*40-20
		var series [][]string
		for _, c := range t.cells {
			if c.lat == nearest(t.lats, lat) && c.lon == nearest(t.lons, lon) {
				series = append(series, row(c.time, c.shownValue()))
			}
		}
		t.expect(fmt.Sprintf("slice(G, lat, nearest(%v), lon, nearest(%v))", lat, lon), series)

		// The mask's coords fall or rise as they like, and are only partly G's.
		lats, lons := randomAxis(t.Rand, 9), slices.Concat(slices.Sorted(slices.Values(t.lons))[t.IntN(len(t.lons)):], []float64{1000})
		t.expect(fmt.Sprintf("project(broadcast(G, filter(build(<m:double>[lon coords float(%s); lat coords double(%s)], lat + lon), m < 3)), v)", list("%v", lons), list("%v", lats)),
			t.where(func(c cell) bool {
				return slices.Contains(lats, c.lat) && slices.Contains(lons, c.lon) && c.lat+c.lon < 3
			}))
	})
}

// nearest returns the lesser of two that are as near.
func nearest(axis []float64, to float64) float64 {
	return slices.MinFunc(slices.Sorted(slices.Values(axis)), func(a, b float64) int { return cmp.Compare(math.Abs(a-to), math.Abs(b-to)) })
}

// weights returns the values of an axis that a point needs, with their weights.
func weights(axis []float64, point float64, method string) map[float64]float64 {
	axis = slices.Sorted(slices.Values(axis))
	switch i, found := slices.BinarySearch(axis, point); {
	case !found && (i == 0 || i == len(axis)):
		return nil
	case found || method == "nearest":
		return map[float64]float64{nearest(axis, point): 1}
	default:
		return map[float64]float64{axis[i-1]: (axis[i] - point) / (axis[i] - axis[i-1]), axis[i]: (point - axis[i-1]) / (axis[i] - axis[i-1])}
	}
}

func (g grid) interpolated(lats, lons []float64, method string) (rows [][]string) {
	cells := map[cell]cell{}
	for _, c := range g.cells {
		cells[cell{time: c.time, lat: c.lat, lon: c.lon}] = c
	}
	for _, time := range g.times {
		for _, lat := range lats {
			for _, lon := range lons {
				point, needed, found := cell{time: time, lat: lat, lon: lon}, 0, 0
				for y, latWeight := range weights(g.lats, lat, method) {
					for x, lonWeight := range weights(g.lons, lon, method) {
						needed++
						if c, ok := cells[cell{time: time, lat: y, lon: x}]; ok {
							point.value, point.isNull, found = point.value+latWeight*lonWeight*c.value, point.isNull || c.isNull, found+1
						}
					}
				}
				if needed > 0 && found == needed {
					rows = append(rows, g.row(point, point.shownValue()))
				}
			}
		}
	}
	return rows
}

func TestInterpolate(t *testing.T) {
	points := 0
	forRandomGrids(t, 25, func(t trial) {
		t.loadAll()
		around := func(axis []float64) []float64 {
			own := randomAxis(t.Rand, 9)
			shift := axis[len(axis)/2] - own[len(own)/2]
			for i := range own {
				own[i] += shift
			}
			return own
		}
		lats, lons := around(t.lats), around(t.lons)
		target := fmt.Sprintf("<any:bool>[lon=3:* coords float(%s); lat coords double(%s)]", list("%v", lons), list("%v", lats))
		for _, method := range []string{"linear", "nearest"} {
			want := t.interpolated(lats, lons, method)
			points += len(want)
			t.expect(fmt.Sprintf("interpolate(G, %s, method:'%s')", target, method), want)
			t.expect(fmt.Sprintf("store(interpolate(G, build(%s, true), method:'%s'), %[2]s); scan(%[2]s)", target, method), want)
		}
	})
	if points < 1000 {
		t.Errorf("only %d points had a value", points)
	}
}

func TestViewsFollowAppends(t *testing.T) {
	forRandomGrids(t, 20, func(t trial) {
		definedAt, isDefined := t.IntN(2), false
		define := func() {
			isDefined = true
			t.db.Must("create continuous view NORMAL as " + climatology)
			t.db.Must("create continuous view YEARLY as aggregate(G, avg(v), time_floor(time, 'year') as year)")
			t.db.Must("create continuous view SPRING as filter(G, month(time) between 3 and 5)")
			t.db.Must("create continuous view LATEST as aggregate(slice(G, time, nearest('2020-01-01')), count(*))")
		}
		t.load(t.Rand, t.db, func(slab int) {
			if slab == definedAt {
				define()
			}
		})
		if !isDefined {
			define()
		}
		t.expect("scan(NORMAL)", t.climatology())
		t.expect("scan(YEARLY)", t.yearlyMeans())
		t.expect("scan(SPRING)", t.where(func(c cell) bool { return 3 <= c.time.month && c.time.month <= 5 }))
		t.expect("scan(LATEST)", [][]string{row(0, len(t.where(func(c cell) bool { return c.time == t.times[len(t.times)-1] })))})
	})
}

func TestSchemaTextGivesTheSameCoords(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	for i, declared := range []string{
		"float(-89.95 to 89.95 by 0.1)", "double(359.9 to 0 by -0.1)", "float(0 to 359.2 by 0.8333333)", "double(1e-20 to 9e-20 by 1e-20)", "float(1e7 to 1.1e7 by 1e4)",
		"int64(-9223372036854775807, 0, 9223372036854775807)", "int64(-9000000000000000000 to 9000000000000000000 by 3000000000000000000)", "uint8(255 to 0 by -5)",
		"datetime('0001-01-01' to '9999-01-01' by 31536000)", "datetime('2000-02-28' to '2000-03-02' by 43200) calendar 'all_leap'",
	} {
		first := db.Must(fmt.Sprintf("store(build(<v:int64>[x coords %s], position(x)), A%d); scan(A%[2]d)", declared, i))
		_, schema, _ := strings.Cut(db.Must(fmt.Sprintf("show(A%d)", i)).Rows[0][1], "<")
		if again := db.Must("build(<" + schema + ", position(x))"); len(first.Rows) < 3 || !slices.EqualFunc(first.Rows, again.Rows, slices.Equal) {
			t.Errorf("%s has %d coords and is shown as %.200s, which has others", declared, len(first.Rows), schema)
		}
	}
}
