package views

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/costs"
	"arrayd/afl/internal/views/panes"
	"arrayd/array"
	"arrayd/internal/brokers"
	"arrayd/internal/sqlerr"
)

// setter reads the value of an option.
type setter func(*bind.Call, syntax.Keyword) error

// setOptions reads options, and returns the names of those given.
func setOptions(c *bind.Call, options []syntax.Keyword, setters map[string]setter) (map[string]bool, error) {
	given := map[string]bool{}
	for _, option := range options {
		set, names := setters[option.Name], slices.Sorted(maps.Keys(setters))
		switch {
		case set == nil:
			return nil, errOption(c, option, "is not an option here").WithHint("The options are " + strings.Join(names, ", ") + ".")
		case given[option.Name]:
			return nil, errOption(c, option, "is given twice")
		}
		if err := set(c, option); err != nil {
			return nil, err
		}
		given[option.Name] = true
	}
	return given, nil
}

func errOption(c *bind.Call, option syntax.Keyword, format string, args ...any) *sqlerr.Error {
	return sqlerr.At(option.At, sqlerr.BadArgument, "%s: %s "+format, append([]any{c.Syntax.Name, option.Name}, args...)...)
}

func errOptions(c *bind.Call, format string, args ...any) *sqlerr.Error {
	return c.Errorf(c.Syntax, sqlerr.BadArgument, format, args...)
}

// bindDuration evaluates an integer of milliseconds, or a string such as '5 min'.
func bindDuration(c *bind.Call, n syntax.Node) (int64, error) {
	e, err := c.Expr(plan.Shape{}, n, array.Int64)
	switch {
	case err != nil || c.Describing():
		return 1, err
	case e.Type().IsInteger():
		return c.Int(n)
	case e.Type() != array.String:
		return 0, c.Errorf(n, sqlerr.BadArgument, "expected a duration, such as '5 min' or 300000; got %s", bind.Excerpt(n))
	}
	text, err := c.Text(n)
	if err != nil {
		return 0, err
	}
	return expr.ParseDuration(text)
}

// duration returns the setter of an option that takes a duration of no less than least, or one of the given words.
func duration(to *int64, least int64, words map[string]int64) setter {
	return func(c *bind.Call, option syntax.Keyword) (err error) {
		if value, ok := words[wordOf(option.Value)]; ok {
			*to = value
			return nil
		}
		if *to, err = bindDuration(c, option.Value); err == nil && (*to < least || *to > panes.Limit) {
			return errOption(c, option, "must be from %d to %d ms; got %d", least, int64(panes.Limit), *to)
		}
		return err
	}
}

var off = map[string]int64{"off": 0}

// wordOf returns a string or a name in lower case, or "".
func wordOf(n syntax.Node) string {
	switch n := n.(type) {
	case *syntax.Literal:
		return strings.ToLower(n.Value.Text)
	case *syntax.Name:
		return strings.ToLower(n.Name)
	}
	return ""
}

func oneOf(to *string, words ...string) setter {
	return func(c *bind.Call, option syntax.Keyword) error {
		if *to = wordOf(option.Value); !slices.Contains(words, *to) {
			return errOption(c, option, "must be one of '%s'; got %s", strings.Join(words, "', '"), bind.Excerpt(option.Value))
		}
		return nil
	}
}

func flag(to *bool) setter {
	return func(c *bind.Call, option syntax.Keyword) (err error) {
		*to, err = c.Flag(option.Value)
		return err
	}
}

func text(to *string) setter {
	return func(c *bind.Call, option syntax.Keyword) error {
		literal, ok := option.Value.(*syntax.Literal)
		if !ok || literal.Value.Text == "" {
			return errOption(c, option, "must be a string; got %s", bind.Excerpt(option.Value))
		}
		*to = literal.Value.Text
		return nil
	}
}

func columnName(to *string) setter {
	return func(c *bind.Call, option syntax.Keyword) error {
		name, ok := option.Value.(*syntax.Name)
		if !ok {
			return errOption(c, option, "must be the name of an attribute, without quotes; got %s", bind.Excerpt(option.Value))
		}
		*to = name.Name
		return nil
	}
}

// keyAttribute returns the setter of an option that names an attribute, which must have one of the given types. The
// attribute becomes NOT NULL.
func keyAttribute(o *catalogue.Object, to *string, types ...array.Type) setter {
	return func(c *bind.Call, option syntax.Keyword) error {
		if err := columnName(to)(c, option); err != nil {
			return err
		}
		i := o.AttrIndex(*to)
		if i < 0 {
			return c.Errorf(option.Value, sqlerr.NoSuchColumn, "%s has no attribute %s", o.Name, *to)
		}
		if !slices.Contains(types, o.Attrs[i].Type) {
			return errOption(c, option, "must have one of the types %v; %s is a %s", types, *to, o.Attrs[i].Type)
		}
		o.Attrs[i].NotNull = true
		return nil
	}
}

// alterableOfStream returns the options of a stream that alter may change.
func alterableOfStream(o *catalogue.Object) map[string]setter {
	return map[string]setter{
		"max_ahead":   duration(&o.MaxAhead, 0, nil),
		"idle":        duration(&o.Idle, 1, off),
		"retain":      duration(&o.Retain, 1, map[string]int64{"off": 0, "forever": catalogue.Forever}),
		"nan_as_null": flag(&o.NaNAsNull),
		"engine":      oneOf(&o.Engine, catalogue.Auto, catalogue.LocalEngine, catalogue.ClusterEngine),
	}
}

func alterStreamOptions(c *bind.Call, o *catalogue.Object, options []syntax.Keyword) error {
	given, err := setOptions(c, options, alterableOfStream(o))
	if err != nil {
		return err
	}
	given["time"], given["kafka"] = o.Time != "", o.Kafka != ""
	return checkNeeds(c, given, "max_ahead", "time", "idle", "time", "engine", "kafka")
}

func setStreamOptions(c *bind.Call, o *catalogue.Object, options []syntax.Keyword, allowedBrokers []string) error {
	const hour = 3_600_000
	o.MaxAhead = hour
	setters := alterableOfStream(o)
	maps.Copy(setters, map[string]setter{
		"time":     keyAttribute(o, &o.Time, array.Int64, array.Datetime),
		"producer": keyAttribute(o, &o.Producer, array.Int64, array.String),
		"sequence": keyAttribute(o, &o.Sequence, array.Int64),
		"kafka":    text(&o.Kafka),
		"topic":    text(&o.Topic),
		"format":   oneOf(&o.Format, "json", "csv", "tsv"),
		"start":    oneOf(&o.Start, "earliest", "latest"),
	})
	given, err := setOptions(c, options, setters)
	return cmp.Or(err, checkNeeds(c, given,
		"producer", "sequence", "sequence", "producer", "max_ahead", "time", "idle", "time",
		"kafka", "topic", "topic", "kafka", "format", "kafka", "start", "kafka", "engine", "kafka"), checkBrokers(c, o, allowedBrokers))
}

// checkNeeds takes the names of options in pairs, and fails if the first of a pair is given without the second.
func checkNeeds(c *bind.Call, given map[string]bool, pairs ...string) error {
	for pair := range slices.Chunk(pairs, 2) {
		if given[pair[0]] && !given[pair[1]] {
			return errOptions(c, "%s needs %s too", pair[0], pair[1])
		}
	}
	return nil
}

// alterable returns the options of a view that alter may change.
func alterable(o *catalogue.Object) map[string]setter {
	return map[string]setter{
		"plan":       oneOf(&o.Plan, catalogue.Auto, string(costs.Incremental), string(costs.Panes), string(costs.Recompute)),
		"engine":     oneOf(&o.Engine, catalogue.Auto, catalogue.LocalEngine, catalogue.ClusterEngine),
		"max_slide":  duration(&o.MaxSlide, 1, off),
		"ttl":        duration(&o.TTL, 1, off),
		"ttl_column": columnName(&o.TTLColumn),
	}
}

func alterViewOptions(c *bind.Call, o *catalogue.Object, options []syntax.Keyword) error {
	given, err := setOptions(c, options, alterable(o))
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
	setters, closedSide := alterable(o), ""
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

func checkBrokers(c *bind.Call, o *catalogue.Object, allowed []string) error {
	if o.Kafka != "" && len(o.Brokers()) == 0 {
		return errOptions(c, "kafka must be host:port, or several with commas between")
	}
	for _, broker := range o.Brokers() {
		if !(brokers.Access{Allowed: allowed}).Allows(broker) {
			return c.Errorf(c.Syntax, sqlerr.NotAllowed, "the server may not connect to the broker %q", broker).
				WithHint("Name it, as host:port, in the flag --kafka-brokers of arrayd serve.")
		}
	}
	return nil
}
