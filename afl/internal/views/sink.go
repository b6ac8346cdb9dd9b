package views

import (
	"cmp"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/internal/sqlerr"
)

// setSinkOptions reads the options of a transform, which make it a sink.
func setSinkOptions(c *bind.Call, o *catalogue.Object, options []syntax.Keyword, allowedBrokers []string) error {
	given, err := setOptions(c, options, map[string]setter{"kafka": text(&o.Kafka), "topic": text(&o.Topic), "key": columnName(&o.Key)})
	if err == nil && o.Key != "" && o.AttrIndex(o.Key) < 0 {
		return c.Errorf(c.Syntax, sqlerr.NoSuchColumn, "%s has no attribute %s", o.Name, o.Key)
	}
	return cmp.Or(err, checkNeeds(c, given, "kafka", "topic", "topic", "kafka", "key", "kafka"), checkBrokers(c, o, allowedBrokers))
}
