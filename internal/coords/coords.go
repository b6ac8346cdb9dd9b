// Package coords checks, searches and combines the values that dimensions carry, the [array.Coords].
//
// An index counts those values from 0. A cell's position is its index plus the dimension's low bound.
package coords

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/dates"
	"arrayd/internal/sqlerr"
)

// Max is the most values of one dimension, which are held in memory.
const Max = 1 << 20

// ErrTooMany returns the error for more than [Max] values.
func ErrTooMany(dimension string) error {
	return sqlerr.New(sqlerr.OverLimit, "%s would have more than the limit of %d coords", dimension, Max)
}

// CanHold reports whether coords may be of a type.
func CanHold(t array.Type) bool { return t.IsNumeric() && t != array.Uint64 || t == array.Datetime }

// Check says why c cannot be the coords of the named dimension, or returns nil.
func Check(dimension string, c *array.Coords) error {
	calendar, err := dates.Named(c.Calendar)
	switch {
	case err != nil:
		return err
	case !CanHold(c.Type):
		return sqlerr.New(sqlerr.TypeMismatch, "the coords of %s must be datetimes, or numbers other than uint64; got %s", dimension, c.Type)
	case calendar != dates.Gregorian && c.Type != array.Datetime:
		return sqlerr.New(sqlerr.TypeMismatch, "the coords of %s are of type %s, so they cannot have a calendar", dimension, c.Type)
	case c.Len() > Max:
		return ErrTooMany(dimension)
	case slices.ContainsFunc(c.Floats, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }):
		return sqlerr.New(sqlerr.BadArgument, "the coords of %s cannot be NaN or infinite", dimension)
	}
	for i := 1; i < c.Len(); i++ {
		if compare(c, i, Held(c, i-1)) != Direction(c) {
			return sqlerr.New(sqlerr.BadArgument, "the coords of %s must all rise or all fall, but %s follows %s", dimension, c.Value(i), c.Value(i-1))
		}
	}
	if c.Type == array.Datetime && c.Len() > 0 && (!calendar.Holds(c.Ints[0]) || !calendar.Holds(c.Ints[c.Len()-1])) {
		return sqlerr.New(sqlerr.OutOfRange, "the coords of %s must lie in the years 0 to 9999", dimension)
	}
	return nil
}

// Direction returns -1 if the values fall, and otherwise 1.
func Direction(c *array.Coords) int {
	if c.Len() > 1 && compare(c, 1, Held(c, 0)) < 0 {
		return -1
	}
	return 1
}

// Held returns a value as it is held, which for the time of a calendar is as seconds.
// The searches take values in that form, or any number for coords that are numbers.
func Held(c *array.Coords, i int) array.Value {
	if c.Type.Kind() == array.FloatKind {
		return array.Value{Type: c.Type, Float: c.Floats[i]}
	}
	return array.Value{Type: c.Type, Int: c.Ints[i]}
}

// Hold turns a value of the [array.Coords.ShownType] into the form of [Held].
func Hold(c *array.Coords, shown array.Value) (array.Value, error) {
	if c.Calendar == "" {
		return shown, nil
	}
	seconds, err := dates.Calendar(c.Calendar).Parse(shown.Text)
	return array.Value{Type: c.Type, Int: seconds}, err
}

// Append adds a value in the form of [Held] to coords that are still being made.
func Append(c *array.Coords, held array.Value) {
	if c.Type.Kind() == array.FloatKind {
		c.Floats = append(c.Floats, held.Float)
	} else {
		c.Ints = append(c.Ints, held.Int)
	}
}

// Like returns coords of c's type and calendar that have no values yet.
func Like(c *array.Coords) *array.Coords { return &array.Coords{Type: c.Type, Calendar: c.Calendar} }

// Describe returns c's type with its calendar, for a message.
func Describe(c *array.Coords) string {
	if c.Calendar != "" {
		return fmt.Sprintf("%s of the calendar %s", c.Type, c.Calendar)
	}
	return c.Type.String()
}

// Real returns a number or a time as a double.
func Real(held array.Value) float64 {
	if held.Type.Kind() == array.FloatKind {
		return held.Float
	}
	return float64(held.Int)
}

func compare(c *array.Coords, i int, held array.Value) int {
	if c.Type.Kind() == array.IntKind && held.Type.Kind() == array.IntKind {
		return cmp.Compare(c.Ints[i], held.Int)
	}
	return cmp.Compare(Real(Held(c, i)), Real(held))
}

// Search returns the index that a value has, or else the index before which it would belong.
func Search(c *array.Coords, held array.Value) (index int, found bool) {
	direction := Direction(c)
	return sort.Find(c.Len(), func(i int) int { return -direction * compare(c, i, held) })
}

// Match is [Search] for a value of other coords. A float and a double match if they are the same as floats.
func Match(c *array.Coords, held array.Value) (index int, found bool) {
	if c.Len() == 0 || (c.Type == array.Float) == (held.Type == array.Float) {
		return Search(c, held)
	}
	index = Nearest(c, held)
	return index, float32(Real(Held(c, index))) == float32(Real(held))
}

// Nearest returns the index of the value nearest to another. Of two that are as near it takes the greater, as pandas does.
// The coords must not be empty.
func Nearest(c *array.Coords, held array.Value) int {
	after, _ := Search(c, held)
	lesser, greater := max(after-1, 0), min(after, c.Len()-1)
	if Direction(c) < 0 {
		lesser, greater = greater, lesser
	}
	if Real(held)-Real(Held(c, lesser)) < Real(Held(c, greater))-Real(held) {
		return lesser
	}
	return greater
}

// Slice returns the values from index from up to index to.
func Slice(c *array.Coords, from, to int) *array.Coords {
	part := Like(c)
	if c.Type.Kind() == array.FloatKind {
		part.Floats = c.Floats[from:to:to]
	} else {
		part.Ints = c.Ints[from:to:to]
	}
	return part
}

// Agree reports whether a and b have the same value at every index that both have.
func Agree(a, b *array.Coords) bool {
	if !Comparable(a, b) {
		return false
	}
	for i := range min(a.Len(), b.Len()) {
		if compare(a, i, Held(b, i)) != 0 {
			return false
		}
	}
	return true
}

// Comparable reports whether both are numbers, or both times of one calendar.
func Comparable(a, b *array.Coords) bool {
	return a.Calendar == b.Calendar && (a.Type == array.Datetime) == (b.Type == array.Datetime)
}

// Equal reports whether a and b are the same in every way. Either may be nil.
func Equal(a, b *array.Coords) bool {
	return a == b || a != nil && b != nil && a.Type == b.Type && a.Len() == b.Len() && Agree(a, b)
}

// Shown returns all the values in the [array.Coords.ShownType]. The vector may share c's memory.
func Shown(c *array.Coords) *chunk.Vector {
	if c.Calendar == "" {
		return &chunk.Vector{Type: c.Type, Ints: c.Ints, Floats: c.Floats}
	}
	texts := make([]string, c.Len())
	for i := range texts {
		texts[i] = c.Value(i).Text
	}
	return &chunk.Vector{Type: array.String, Texts: texts}
}

// Means returns the mean of each run of so many values, of which the last may be shorter. Those of integers are doubles.
func Means(c *array.Coords, size int64) *array.Coords {
	means := Like(c)
	if c.Type.IsInteger() {
		means.Type = array.Double
	}
	length := int(min(size, Max))
	for from := 0; from < c.Len(); from += length {
		run, first, offsets := min(length, c.Len()-from), Real(Held(c, from)), 0.0
		for i := range run {
			offsets += Real(Held(c, from+i)) - first
		}
		mean := first + offsets/float64(run)
		if c.Type == array.Float {
			mean = float64(float32(mean))
		}
		Append(means, array.Value{Float: mean, Int: int64(math.Floor(mean))})
	}
	return means
}

// Extend finds where incoming values belong among those of the named dimension. It returns the dimension's
// coords with the values that lie past their end, and the index there of each incoming value.
// Any other new value is an error, since the cells after it would have to move.
func Extend(dimension string, own, incoming *array.Coords) (extended *array.Coords, indexes []int, err error) {
	if own.Type != incoming.Type || own.Calendar != incoming.Calendar {
		return nil, nil, sqlerr.New(sqlerr.TypeMismatch, "the coords of %s are of type %s; got %s", dimension, Describe(own), Describe(incoming))
	}
	extended, indexes = Slice(own, 0, own.Len()), make([]int, incoming.Len())
	for n := range indexes {
		i := n
		if own.Len() > 0 && Direction(own) != Direction(incoming) {
			i = len(indexes) - 1 - n
		}
		index, found := Search(own, Held(incoming, i))
		switch {
		case found:
		case index == own.Len():
			index = extended.Len()
			Append(extended, Held(incoming, i))
		default:
			return nil, nil, sqlerr.New(sqlerr.OutOfBounds, "%s has no coordinate %s, and can gain only those past its last, %s", dimension, incoming.Value(i), own.Value(own.Len()-1)).
				WithHint("interpolate brings cells to an array's coords. To give the array other coords, remove it first.")
		}
		indexes[i] = index
	}
	if extended.Len() == own.Len() {
		return own, indexes, nil
	}
	return extended, indexes, Check(dimension, extended)
}
