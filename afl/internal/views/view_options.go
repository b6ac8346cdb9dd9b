package views

import (
	"cmp"
	"maps"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/costs"
	"arrayd/internal/sqlerr"
)

// alterableOfView returns the options of a view that alter may change.
func alterableOfView(o *catalogue.Object) map[string]setter {
	return map[string]setter{
		"plan":       oneOf(&o.Plan, catalogue.Auto, string(costs.Incremental), string(costs.Panes), string(costs.Recompute)),
		"engine":     oneOf(&o.Engine, catalogue.Auto, catalogue.LocalEngine, catalogue.ClusterEngine),
		"max_slide":  duration(&o.MaxSlide, 1, off),
		"ttl":        duration(&o.TTL, 1, off),
		"ttl_column": columnName(&o.TTLColumn),
	}
}

func alterViewOptions(c *bind.Call, o *catalogue.Object, options []syntax.Keyword) error {
	given, err := setOptions(c, options, alterableOfView(o))
	if err != nil {
		return err
	}
	if o.TTL == 0 && !given["ttl_column"] {
		o.TTLColumn = ""
	}
	return checkLife(c, o)
}

// checkLife checks the options that say how long a row counts.
func checkLife(c *bind.Call, o *catalogue.Object) error {
	switch {
	case (o.HasWindows() || o.TTL > 0) && !o.Streamed:
		return errOptions(c, "range, gap and ttl need a stream, and the expression names none")
	case o.Range > 0 && o.Gap > 0, o.HasWindows() && o.TTL > 0:
		return errOptions(c, "range, gap and ttl exclude each other")
	}
	return checkNeeds(c, map[string]bool{"ttl": o.TTL > 0, "ttl_column": o.TTLColumn != ""}, "ttl", "ttl_column", "ttl_column", "ttl")
}

func setViewOptions(c *bind.Call, o *catalogue.Object, options []syntax.Keyword) error {
	const defaultSlides, mostPanes = 20, 100_000
	o.Plan, o.Engine = catalogue.Auto, catalogue.Auto
	setters, closedSide := alterableOfView(o), ""
	maps.Copy(setters, map[string]setter{
		"range":  duration(&o.Range, 1, nil),
		"slide":  duration(&o.Slide, 1, nil),
		"slack":  duration(&o.Slack, 0, nil),
		"gap":    duration(&o.Gap, 1, nil),
		"closed": oneOf(&closedSide, "left", "right"),
	})
	given, err := setOptions(c, options, setters)
	if err = cmp.Or(err, checkNeeds(c, given, "slide", "range", "closed", "range"), checkLife(c, o)); err != nil {
		return err
	}
	o.Slide, o.LeftClosed = cmp.Or(o.Slide, o.Range/defaultSlides), closedSide == "left"
	switch {
	case given["slack"] && !o.HasWindows():
		return errOptions(c, "slack needs range or gap too")
	case o.Gap > 0 && o.Slack/o.Gap > mostPanes:
		return c.Errorf(c.Syntax, sqlerr.OverLimit, "slack is %d times the gap; the limit is %d", o.Slack/o.Gap, mostPanes)
	case o.Range == 0:
	case !given["slide"] && o.Range%defaultSlides != 0:
		return errOptions(c, "a range that is not a multiple of %d ms needs a slide", defaultSlides)
	case o.Slide > o.Range:
		return errOptions(c, "slide must be at most range, %d ms; got %d", o.Range, o.Slide)
	case (o.Range+o.Slack)/o.Pane() > mostPanes:
		return c.Errorf(c.Syntax, sqlerr.OverLimit, "range and slack make %d panes of %d ms; the limit is %d", (o.Range+o.Slack)/o.Pane(), o.Pane(), mostPanes).
			WithHint("Use a longer slide, and one that divides the range.")
	}
	return nil
}
