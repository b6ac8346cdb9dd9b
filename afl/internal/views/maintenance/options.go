package maintenance

import (
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/costs"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// CheckOptions checks the options of a view that depend on its core, or that alter can change.
func (reader *Reader) CheckOptions(c *bind.Call, o *catalogue.Object) error {
	if o.Gap > 0 {
		if err := reader.checkSessions(c, o); err != nil {
			return err
		}
	}
	v, err := reader.bindView(o)
	if err != nil {
		return err
	}
	switch {
	case o.MaxSlide > 0 && (o.MaxSlide < o.Slide || o.MaxSlide > o.Range):
		return c.Errorf(c.Syntax, sqlerr.BadArgument, "max_slide needs range, and must be from slide to range; got %d ms", o.MaxSlide)
	case o.Engine == catalogue.ClusterEngine && v.whyNotCluster() != "":
		return c.Errorf(c.Syntax, sqlerr.BadArgument, "the engine 'cluster' is impossible: %s", v.whyNotCluster()).WithHint("Leave the engine at 'auto'.")
	case o.Plan != catalogue.Auto && v.whyNotPlan(costs.Plan(o.Plan)) != "":
		return c.Errorf(c.Syntax, sqlerr.BadArgument, "the plan '%s' is impossible: %s", o.Plan, v.whyNotPlan(costs.Plan(o.Plan))).WithHint("Leave the plan at 'auto'.")
	case o.TTL == 0:
		return nil
	}
	column := v.core.Shape().Index(o.TTLColumn)
	switch isKey := column >= 0 && (!o.Core || column < v.core.States.Keys); {
	case !isKey && o.AttrIndex(o.TTLColumn) < 0 && v.rows.Shape().Index(o.TTLColumn) < 0:
		return c.Errorf(c.Syntax, sqlerr.NoSuchColumn, "%s has no attribute %s", o.Name, o.TTLColumn)
	case !isKey:
		return c.Errorf(c.Syntax, sqlerr.BadArgument, "ttl_column must be a key of the groups, and %s is not", o.TTLColumn)
	case !slices.Contains([]array.Type{array.Int64, array.Datetime}, v.core.Shape().Columns[column].Type):
		return c.Errorf(c.Syntax, sqlerr.BadArgument, "ttl_column must be an int64 or a datetime; %s is a %s", o.TTLColumn, v.core.Shape().Columns[column].Type)
	}
	return nil
}
