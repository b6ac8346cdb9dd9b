package plot

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	gonum "gonum.org/v1/plot"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/internal/dates"
)

func withUnits(units string) array.Properties {
	return array.NewProperties(map[string]string{"units": units})
}

func printed(t *testing.T, s subject, screen Screen) (Chart, string) {
	t.Helper()
	chart, err := newChart(s)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	chart.Print(&out, screen)
	return chart, "\n" + strings.TrimSuffix(out.String(), "\n")
}

func TestMapHasNorthAtTheTop(t *testing.T) {
	const want = `
      v (K) by lat and lon (degrees_east)
 0.3 ┤@@@@####
 0.1 ┤
-0.1 ┤....    ----
     └────────────
      10 lon (degrees_east) 40
      0 ..::--==++**##%%@@ 8`
	lon := array.Dimension{Name: "lon", Coords: &array.Coords{Type: array.Int32, Ints: []int64{0, 10, 20, 40}}, Properties: withUnits("degrees_east")}
	for _, lats := range [][]float64{{-0.1, 0.1, 0.3, 5}, {5, 0.3, 0.1, -0.1}} {
		for i, lat := range lats {
			lats[i] = float64(float32(lat))
		}
		lat := array.Dimension{Name: "lat", Coords: &array.Coords{Type: array.Float, Floats: lats}}
		for rows, dims := range map[string][]array.Dimension{
			"lat lon v\n-0.1 10 0\n-0.1 40 2\n0.3 10 8\n0.3 20 6": {lat, lon},
			"lon lat v\n10 -0.1 0\n40 -0.1 2\n10 0.3 8\n20 0.3 6": {lon, lat},
		} {
			s := subjectOf(2, rows)
			s.schema = array.Schema{Dims: dims, Attrs: []array.Attribute{{Name: "v", Properties: withUnits("K")}}}
			chart, got := printed(t, s, Screen{Width: 30, Height: 11})
			if got != want {
				t.Errorf("got%s\nwant%s", got, want)
			}
			checkPictures(t, chart, "lat")
			h := chart.(*heatMap)
			for label, place := range map[string]float64{"10": 0, "15": 0.5, "30": 1.5} {
				ticks := h.across.coordsTicks()
				if i := slices.IndexFunc(ticks, func(tick gonum.Tick) bool { return tick.Label == label }); i < 0 || ticks[i].Value != place {
					t.Errorf("the longitude %s is not at %v: %v", label, place, ticks)
				}
			}
			ticks := h.down.coordsTicks()
			if i := slices.IndexFunc(ticks, func(tick gonum.Tick) bool { return tick.Label == "0" }); i < 0 || math.Abs(ticks[i].Value-1.5) > 1e-6 {
				t.Errorf("the equator is not between the last two rows: %v", ticks)
			}
		}
	}
}

func TestLineHasDatesOfItsCalendar(t *testing.T) {
	const calendar = dates.Calendar("360_day")
	times := &array.Coords{Type: array.Datetime, Calendar: string(calendar)}
	for day := range int64(720) {
		times.Ints = append(times.Ints, calendar.Join(dates.Date{Year: 1860, Month: 2, Day: 30 + day}))
	}
	s := subjectOf(1, "time' v")
	s.schema = array.Schema{Dims: []array.Dimension{{Name: "time", Coords: times}}}
	s.rows = func(visit func(connect.Row) error) (err error) {
		for i := 0; i < times.Len() && err == nil; i++ {
			err = visit(connect.Row{[]byte(times.Value(i).Text), fmt.Append(nil, i)})
		}
		return err
	}
	chart, got := printed(t, s, Screen{Width: 40, Height: 11})
	if !strings.HasSuffix(got, "1860-02-30     time     1862-02-29") {
		t.Errorf("got%s", got)
	}
	checkPictures(t, chart, "1861-01")
}

func TestDateTicks(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"1969-12-31 22:10", "1970-01-01 01:00", "1969-12-31 23:00,1970-01-01 00:00,1970-01-01 01:00"},
		{"2000-01-01 00:00:03", "2000-01-01 00:00:14", "2000-01-01 00:00:05,2000-01-01 00:00:10"},
		{"2000-02-27", "2000-03-02", "2000-02-27,2000-02-28,2000-02-29,2000-03-01,2000-03-02"},
		{"2006-04-16", "2007-09-16", "2006-07,2006-10,2007-01,2007-04,2007-07"},
		{"1860-06-01", "2099-06-01", "1900,1950,2000,2050"},
		{"0001-01-01", "9999-01-01", "2000,4000,6000,8000"},
	} {
		low, _ := dates.Gregorian.Parse(c.from)
		high, _ := dates.Gregorian.Parse(c.to)
		var labels []string
		for _, tick := range dateTicks(dates.Gregorian).Ticks(float64(low), float64(high)) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, ","); got != c.want {
			t.Errorf("from %s to %s the ticks are %s", c.from, c.to, got)
		}
	}
}

func TestColoursDivergeFromZero(t *testing.T) {
	scale := newColourScale(span{-1, 4})
	tint := func(value float64) int {
		r, _, b, _ := scale.at(value).RGBA()
		return int(r>>8) - int(b>>8)
	}
	if tint(-1) > -20 || tint(1) < 20 || tint(4) < tint(1) || tint(0) < -5 || tint(0) > 5 {
		t.Errorf("-1, 0, 1 and 4 have %d, %d, %d and %d more red than blue", tint(-1), tint(0), tint(1), tint(4))
	}
	if got := newColourScale(span{0, 4}); got.at(0) != heatColours[0] {
		t.Errorf("values that are never negative have the scale %v", got.span)
	}
}
