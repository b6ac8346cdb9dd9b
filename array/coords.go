package array

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"arrayd/internal/dates"
	"arrayd/internal/progression"
)

// Coords gives each position of a dimension a value, such as a latitude or a time. The values rise or fall
// strictly, and the first is that of the dimension's low bound. A Coords never changes, so goroutines share it freely.
type Coords struct {
	// Type is an integer type other than uint64, or float, double or datetime.
	Type Type
	// Calendar is "360_day", "noleap" or "all_leap" for the datetimes of a climate model, which then count
	// the seconds since 1970 of that calendar. It is empty for all other values.
	Calendar string
	// Only the slice that Type.Kind names is in use.
	Ints   []int64
	Floats []float64
}

// Len returns the number of values.
func (c *Coords) Len() int { return len(c.Ints) + len(c.Floats) }

// ShownType returns the type that the values have in results and expressions.
// The times of a calendar are strings there, since no datetime is February 30.
func (c *Coords) ShownType() Type {
	if c.Calendar != "" {
		return String
	}
	return c.Type
}

// Value returns value i, counted from 0, in the [Coords.ShownType].
func (c *Coords) Value(i int) Value {
	switch {
	case c.Calendar != "":
		return Value{Type: String, Text: dates.Calendar(c.Calendar).Format(c.Ints[i])}
	case c.Type.Kind() == FloatKind:
		return Value{Type: c.Type, Float: c.Floats[i]}
	}
	return Value{Type: c.Type, Int: c.Ints[i]}
}

// String returns the values as a schema writes them, such as double(0 to 359.5 by 0.5).
func (c *Coords) String() string {
	var items []string
	if step, isEven := c.step(); isEven {
		items = []string{fmt.Sprint(c.Value(0), " to ", c.Value(c.Len()-1), " by ", step)}
	} else {
		for i := range c.Len() {
			items = append(items, c.Value(i).String())
		}
	}
	text := c.Type.String() + "(" + strings.Join(items, ", ") + ")"
	if c.Calendar != "" {
		text += " calendar " + quote(c.Calendar)
	}
	return text
}

// step returns the step by which the first value gives all the others, if there is one and they are more than a few.
func (c *Coords) step() (_ Value, isEven bool) {
	const fewest = 4
	n := c.Len()
	if n < fewest {
		return Value{}, false
	}
	if c.Type.Kind() == IntKind {
		step := c.Ints[1] - c.Ints[0]
		for i := 2; i < n; i++ {
			if c.Ints[i]-c.Ints[i-1] != step {
				return Value{}, false
			}
		}
		return Value{Type: Int64, Int: step}, true
	}
	// These are the numbers that a reader of the text would get.
	const stepDigits = 6
	first, _ := strconv.ParseFloat(c.Value(0).String(), 64)
	step, _ := strconv.ParseFloat(strconv.FormatFloat((c.Floats[n-1]-first)/float64(n-1), 'g', stepDigits, 64), 64)
	return Value{Type: Double, Float: step}, slices.EqualFunc(progression.Reals(first, step, n), c.Floats, func(made, held float64) bool {
		return made == held || c.Type == Float && float64(float32(made)) == held
	})
}
