package plot

import (
	"math"
	"slices"
	"strings"

	gonum "gonum.org/v1/plot"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/printable"
	"arrayd/internal/coords"
	"arrayd/internal/dates"
)

// This file draws dimensions by their coords, and follows the CF conventions for units and for which way is up.

// annotate tells a column what the result's schema says of it. Times are then held as numbers: their seconds.
func (c *column) annotate(schema array.Schema, place int) {
	switch attr := place - len(schema.Dims); {
	case attr < 0:
		c.properties = schema.Dims[place].Properties
		if values := schema.Dims[place].Coords; values != nil && values.Len() > 0 {
			c.coords, c.numbers = values, []float64{}
		}
	case attr < len(schema.Attrs):
		c.properties = schema.Attrs[attr].Properties
	}
}

func (c *column) isTime() bool { return c.coords != nil && c.coords.Type == array.Datetime }

func (c *column) calendar() dates.Calendar { return dates.Calendar(c.coords.Calendar) }

// parse returns the number that a cell's text stands for, or NaN.
func (c *column) parse(text []byte) float64 {
	if !c.isTime() {
		return finiteOrNaN(text)
	}
	seconds, err := c.calendar().Parse(string(text))
	if err != nil {
		return math.NaN()
	}
	return float64(seconds)
}

// format writes one of the column's numbers on an axis.
func (c *column) format(number float64) string {
	if c.isTime() {
		return strings.TrimSuffix(c.calendar().Format(int64(number)), " 00:00:00")
	}
	return formatNumber(number)
}

// caption returns the column's name with its units.
func (c *column) caption() string {
	if units := c.properties.Get("units"); units != "" && !c.isTime() {
		return c.name + " (" + shortened(printable.Line(units)) + ")"
	}
	return c.name
}

// ticker marks an axis that has the column's numbers.
func (c *column) ticker() gonum.Ticker {
	if c.isTime() {
		return dateTicks(c.calendar())
	}
	return roundTicks(0)
}

// risesUpward reports whether a vertical axis has the greatest coords at the top, as for a latitude and not for a depth or a time.
func (c *column) risesUpward() bool {
	return c.coords != nil && !c.isTime() && !strings.EqualFold(c.properties.Get("positive"), "down")
}

func (c *column) isLongitude() bool {
	return c.coords != nil && (c.properties.Get("units") == "degrees_east" || slices.Contains([]string{"lon", "longitude"}, strings.ToLower(c.name)))
}

// newCoordsAxis gives a place to each of a column's coords, from the least that has a cell to the greatest.
func newCoordsAxis(c *column) gridAxis {
	direction := coords.Direction(c.coords)
	axis := gridAxis{name: c.caption(), ticker: c.ticker()}
	for _, number := range c.numbers {
		axis.places = append(axis.places, float64(direction*coords.Nearest(c.coords, array.Value{Type: array.Double, Float: number})))
	}
	occupied := spanOf(axis.places)
	for i := range axis.places {
		axis.places[i] -= occupied.low
	}
	for place := int(occupied.low); place <= int(occupied.high); place++ {
		value := coords.Real(coords.Held(c.coords, direction*place))
		axis.values, axis.labels = append(axis.values, value), append(axis.labels, c.format(value))
	}
	axis.extent = span{0, occupied.high - occupied.low}
	return axis
}

// coordsTicks marks round values at the places where they fall among the axis's coords, which need not be evenly spaced.
func (a gridAxis) coordsTicks() gonum.ConstantTicks {
	rising, extent := slices.Sorted(slices.Values(a.values)), spanOf(a.values)
	ticks := a.ticker.Ticks(extent.low, extent.high)
	for i, tick := range ticks {
		after, found := slices.BinarySearch(rising, tick.Value)
		ticks[i].Value = float64(after)
		if !found {
			ticks[i].Value += span{rising[after-1], rising[after]}.fraction(tick.Value) - 1
		}
		if a.values[0] != rising[0] {
			ticks[i].Value = a.extent.high - ticks[i].Value
		}
	}
	return ticks
}

// dateTicks marks an axis of seconds at the starts of years, months, days or shorter round times.
type dateTicks dates.Calendar

func (t dateTicks) Ticks(low, high float64) (ticks []gonum.Tick) {
	const most, minute, hour, day, month = 8, 60, 60 * 60, 24 * 60 * 60, 31 * 24 * 60 * 60
	const yearOnly, withMonth, withDay = len("2006"), len("2006-01"), len("2006-01-02")
	const withMinute, withSecond = len("2006-01-02 15:04"), len("2006-01-02 15:04:05")
	calendar, rough := dates.Calendar(t), int64(high-low)/most
	mark := func(seconds int64, length int) {
		if low <= float64(seconds) && float64(seconds) <= high {
			ticks = append(ticks, gonum.Tick{Value: float64(seconds), Label: calendar.Format(seconds)[:length]})
		}
	}
	for _, step := range []int64{1, 5, 15, minute, 5 * minute, 15 * minute, hour, 3 * hour, 6 * hour, day, 2 * day, 5 * day, 10 * day} {
		length, room := withDay, step
		switch { // longer labels need more room
		case step < minute:
			length, room = withSecond, step/2
		case step < day:
			length, room = withMinute, step*2/3
		}
		if room < rough {
			continue
		}
		for seconds := int64(math.Floor(low/float64(step))) * step; seconds <= int64(high); seconds += step {
			mark(seconds, length)
		}
		return ticks
	}
	steps := []int64{1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 2400, 6000, 12000, 24000}
	months := steps[slices.IndexFunc(steps, func(months int64) bool { return months*month >= rough || months == steps[len(steps)-1] })]
	length := withMonth
	if months >= 12 {
		length = yearOnly
	}
	for seconds := calendar.FloorMonths(int64(low), months); seconds <= int64(high); seconds = calendar.FloorMonths(seconds+months*month, months) {
		mark(seconds, length)
	}
	return ticks
}
