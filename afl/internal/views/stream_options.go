package views

import (
	"cmp"
	"maps"
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/array"
	"arrayd/internal/brokers"
	"arrayd/internal/sqlerr"
)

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

// setSinkOptions reads the options of a transform, which make it a sink.
func setSinkOptions(c *bind.Call, o *catalogue.Object, options []syntax.Keyword, allowedBrokers []string) error {
	given, err := setOptions(c, options, map[string]setter{"kafka": text(&o.Kafka), "topic": text(&o.Topic), "key": columnName(&o.Key)})
	if err == nil && o.Key != "" && o.AttrIndex(o.Key) < 0 {
		return c.Errorf(c.Syntax, sqlerr.NoSuchColumn, "%s has no attribute %s", o.Name, o.Key)
	}
	return cmp.Or(err, checkNeeds(c, given, "kafka", "topic", "topic", "kafka", "key", "kafka"), checkBrokers(c, o, allowedBrokers))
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
