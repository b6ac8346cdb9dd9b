package maintenance

import (
	"cmp"
	"math"
	"slices"

	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/panes"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

const mostRowBytes = 1 << 20

// RowError is the fault of one of the rows that a stream was given.
type RowError struct {
	Row int
	err error
}

func (e RowError) Error() string { return e.err.Error() }

func (e RowError) Unwrap() error { return e.err }

// checkedRows returns what a stream makes of the rows that it is given, as [Step.Append] describes them: rows with all
// its attributes, and their times. Arrived is the time for a stream that has none of its own.
func checkedRows(o *catalogue.Object, given *chunk.Batch, arrived int64) (rows *chunk.Batch, times []int64, err error) {
	rows = withAllAttrs(o, given, arrived)
	times = timesOf(o, rows.Cols)
	for c, a := range o.Attrs {
		switch v := &rows.Cols[c]; {
		case a.Type == array.Datetime && v.Type == array.Int64:
			*v = InSeconds(v)
		case o.NaNAsNull && a.Type.Kind() == array.FloatKind && slices.ContainsFunc(v.Floats, math.IsNaN):
			*v = withoutNaN(v)
		}
	}
	return rows, times, cmp.Or(checkValues(o, rows), checkTimes(o, times))
}

func floorSeconds(time int64) int64 { return panes.RoundDown(time, 1000) / 1000 }

// TimeOfSeconds converts a datetime to milliseconds. A value too large to convert gives a time that is still beyond
// [panes.Limit].
func TimeOfSeconds(seconds int64) int64 {
	return min(max(seconds, -panes.Limit/500), panes.Limit/500) * 1000
}

// InMilliseconds converts a vector of datetimes to one of times.
func InMilliseconds(v *chunk.Vector) chunk.Vector { return converted(v, array.Int64, TimeOfSeconds) }

// InSeconds is the inverse of [InMilliseconds]. It rounds down.
func InSeconds(v *chunk.Vector) chunk.Vector { return converted(v, array.Datetime, floorSeconds) }

func converted(v *chunk.Vector, to array.Type, convert func(int64) int64) chunk.Vector {
	result := *v
	result.Type, result.Ints = to, make([]int64, len(v.Ints))
	for i, value := range v.Ints {
		result.Ints[i] = convert(value)
	}
	return result
}

// timesOf returns the time of each of a stream's rows. None of the attributes' vectors may be constant.
func timesOf(o *catalogue.Object, attrs []chunk.Vector) []int64 {
	v := &attrs[o.AttrIndex(cmp.Or(o.Time, catalogue.Arrival))]
	if v.Type == array.Datetime {
		return InMilliseconds(v).Ints
	}
	return v.Ints
}

func withoutNaN(v *chunk.Vector) chunk.Vector {
	result := v.Clone()
	for i, value := range v.Floats {
		if math.IsNaN(value) {
			result.SetNull(i, 0)
		}
	}
	return result
}

// withAllAttrs returns rows with all of a stream's attributes.
func withAllAttrs(o *catalogue.Object, given *chunk.Batch, arrived int64) *chunk.Batch {
	rows, columns := &chunk.Batch{Len: given.Len}, given.Cols
	for _, a := range o.Attrs {
		var v chunk.Vector
		switch {
		case a.Name == catalogue.Arrival:
			v = integers(slices.Repeat([]int64{arrived}, rows.Len))
		case len(columns) > 0:
			v, columns = columns[0], columns[1:]
		default:
			null := NullOf(a.Type)
			v.Append(&null, 0, rows.Len)
		}
		rows.Cols = append(rows.Cols, v)
	}
	return rows
}

// NullOf returns a constant vector that is null.
func NullOf(t array.Type) (v chunk.Vector) {
	v.SetConst(array.Value{Type: t, Null: 1})
	return v
}

func checkValues(o *catalogue.Object, rows *chunk.Batch) error {
	var texts [][]string
	for c, a := range o.Attrs {
		v := &rows.Cols[c]
		if i := slices.IndexFunc(v.Nulls, func(null uint8) bool { return null != 0 }); i >= 0 && a.NotNull {
			return RowError{i, ErrNull(o, a)}
		}
		if len(v.Texts) > 0 {
			texts = append(texts, v.Texts)
		}
	}
	for i := 0; i < rows.Len && texts != nil; i++ {
		bytes := 0
		for _, column := range texts {
			bytes += len(column[i])
		}
		if bytes > mostRowBytes {
			return RowError{i, sqlerr.New(sqlerr.OverLimit, "stream %s: a row has %d bytes; the limit is %d", o.Name, bytes, mostRowBytes)}
		}
	}
	return nil
}

func checkTimes(o *catalogue.Object, times []int64) error {
	if o.Time == "" {
		return nil
	}
	latest := latestTime(o)
	for i, time := range times {
		if time > latest || time < -panes.Limit {
			return RowError{i, errTime(o, time)}
		}
	}
	return nil
}

// CheckTime returns the error that a step would give a row with this time.
func CheckTime(o *catalogue.Object, time int64) error { return checkTimes(o, []int64{time}) }

// ErrNull is the error for a null in an attribute that cannot have one.
func ErrNull(o *catalogue.Object, a catalogue.Attribute) error {
	return sqlerr.New(sqlerr.NullNotAllowed, "stream %s: %s cannot be null", o.Name, a.Name)
}

func latestTime(o *catalogue.Object) int64 { return min(Now()+o.MaxAhead, panes.Limit) }

func errTime(o *catalogue.Object, time int64) error {
	if time < 0 {
		return sqlerr.New(sqlerr.DatetimeOverflow, "stream %s: the time %d is before the earliest, %d", o.Name, time, int64(-panes.Limit))
	}
	return sqlerr.New(sqlerr.DatetimeOverflow, "stream %s: the time %d is more than max_ahead, %d ms, ahead of the wall clock", o.Name, time, o.MaxAhead).
		WithHint("A time is milliseconds since 1970.")
}
