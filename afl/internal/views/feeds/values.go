package feeds

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/views/maintenance"
	"arrayd/array"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

// valueFor evaluates a constant for a column. A string is read as COPY would read it.
func valueFor(c *bind.Call, n syntax.Node, to plan.Column) (array.Value, error) {
	e, err := c.Expr(plan.Shape{}, n, to.Type)
	if err != nil || c.Describing() {
		return array.Value{}, err
	}
	value, err := c.Constant(n, e.Type())
	switch {
	case err != nil || value.Type == to.Type || value.Null != 0:
		return value, err
	case value.Type == array.String && to.Labels != "":
		label, found, err := c.Coordinate(n, to)
		if err == nil && !found {
			err = c.Errorf(n, sqlerr.BadText, "%s has no label %s", to.Name, value)
		}
		return label, err
	case value.Type == array.String:
		value, err = c.Zone.Parse(to.Type, value.Text)
	case value.Type == array.DatetimeTZ && to.Type == array.Datetime:
		value, err = inZone(c.Zone, value)
	case value.Type == array.Datetime && to.Type == array.DatetimeTZ:
		value.Type = to.Type
		value.Int, err = c.Zone.Place(value.Int)
	case value.Type.IsNumeric() && to.Type.IsNumeric(): // by way of text, so that nothing is cut off or wraps round
		value, err = pgtext.Parse(to.Type, value.String())
	default:
		if value, err = expr.ConvertValue(value, to.Type, false); err != nil {
			return value, c.Errorf(n, sqlerr.BadText, "%s needs a %s; %s is a %s", to.Name, to.Type, bind.Excerpt(n), e.Type())
		}
	}
	if err != nil {
		return value, c.Errorf(n, sqlerr.Code(err), "%s: %w", to.Name, err)
	}
	return value, nil
}

// inZone returns what a zone's clocks show at a datetimetz, which is how PostgreSQL makes a timestamp of a timestamptz.
func inZone(zone pgtext.Zone, instant array.Value) (array.Value, error) {
	utc, _ := array.UnpackTZ(instant.Int)
	offset, err := zone.Offset(utc)
	return array.Value{Type: array.Datetime, Int: utc + int64(offset)}, err
}

// BindTimestamp evaluates a constant for a datetime, and returns it as milliseconds. Those include the fraction of a
// second in a string or a parameter, which a datetime itself would lose.
func BindTimestamp(c *bind.Call, n syntax.Node, to plan.Column) (array.Value, error) {
	value, err := valueFor(c, n, to)
	value.Type = array.Int64
	if err != nil || value.Null != 0 || c.Describing() {
		return value, err
	}
	value.Int = maintenance.TimeOfSeconds(value.Int) + fractionOf(c, n)
	return value, nil
}

// fractionOf returns the milliseconds past the second in a timestamp that is written out, or is a parameter.
func fractionOf(c *bind.Call, n syntax.Node) int64 {
	switch n := n.(type) {
	case *syntax.Literal:
		return pgtext.Milliseconds(n.Value.Text)
	case *syntax.Param:
		return c.MillisecondsOf(n)
	case *syntax.Cast:
		if n.Type != "date" {
			return fractionOf(c, n.X)
		}
	case *syntax.Call:
		if n.Name == "datetime" && len(n.Args) == 1 {
			return fractionOf(c, n.Args[0])
		}
	}
	return 0
}
