package tabular

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/pgtext"
)

// converter serves the formats whose columns have types of their own.
type converter struct {
	stored, wanted []array.Type
	scratch        chunk.Vector
}

func (c *converter) settle(types []array.Type) error { //nolint:unparam // as a source must
	for i, t := range types {
		types[i] = cmp.Or(t, c.stored[i])
	}
	c.wanted = types
	return nil
}

// convert gives a column's value the type that is wanted, unless it does not fit that.
func (c *converter) convert(column int, v array.Value) (array.Value, error) {
	t := c.wanted[column]
	isReal := v.Type.Kind() == array.FloatKind
	switch {
	case v.Type == t:
		return v, nil
	case v.Null != 0 || isReal && t.IsInteger() && math.IsNaN(v.Float): // pandas makes floats of integers with gaps
		return array.Value{Type: t, Null: 1}, nil
	case isReal && t == array.Double:
		return array.Value{Type: t, Float: v.Float}, nil
	case isReal && t.IsInteger():
		return pgtext.Parse(t, strconv.FormatFloat(v.Float, 'f', -1, 64))
	case v.Type == array.Bool && t.IsNumeric():
		v.Type = array.Int64
	}
	c.scratch.SetConst(v)
	return pgtext.Parse(t, string(pgtext.Append(nil, &c.scratch, 0)))
}

// guarded runs a library's reading of a file, and makes an error of its panic on damaged bytes.
func guarded(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the file is damaged: %v", cause)
		}
	}()
	return read()
}
