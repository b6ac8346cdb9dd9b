package agg

import (
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
)

func init() {
	register(Function{
		Signature: "collapse(attribute [, separator])",
		Help: "The values that are not null, in row-major order, as one string. Each is written as string() does, " +
			"with a comma or the given separator between them. It is null if there are no values, and its length is limited as for sum.",
		Example:        "aggregate(build(<v:int64>[i=1:4], i * i), collapse(v))",
		accepts:        func(t array.Type) bool { return t != array.Binary },
		needs:          "a value that can be written as text",
		takesSeparator: true,
		make: func(args arguments) Aggregate {
			return Aggregate{
				Result: plan.Column{Type: array.String}, States: []array.Type{array.String, array.Uint64}, Ordered: true, Positional: true, joinsTexts: true,
				New: func() Accumulator {
					return &collapser{counts: newCounter(), separator: args.separator, labels: args.labels}
				},
			}
		},
	})
}

// bindSeparator returns the separator among the arguments that follow an attribute, and that attribute's labels.
func bindSeparator(c *bind.Call, attribute plan.Column, rest []syntax.Node) (separator string, labels *array.Labels, err error) {
	if labels, err = c.LabelsOf(attribute); err != nil || len(rest) == 0 {
		return ",", labels, err
	}
	separator, err = c.Text(rest[0])
	return separator, labels, err
}

// collapser is the accumulator of collapse. A state is the values, each with a separator before it
// so that states merge by concatenation, and their number.
type collapser struct {
	concatenation
	counts    *counter
	separator string
	labels    *array.Labels
	nulls     []uint8
}

func (c *collapser) Reset(groups int) {
	c.concatenation.Reset(groups)
	c.counts.Reset(groups)
}

func (c *collapser) Grow(groups int) {
	c.concatenation.Grow(groups)
	c.counts.Grow(groups)
}

func (c *collapser) Add(to Groups, inputs []chunk.Vector) {
	v := &inputs[0]
	for i := range to.N {
		if v.IsNull(i) {
			continue
		}
		g := to.of(i)
		c.extend(g, c.appendValue(append(c.joined[g], c.separator...), v, i))
	}
	c.counts.Add(to, inputs)
}

func (c *collapser) appendValue(dst []byte, v *chunk.Vector, i int) []byte {
	if c.labels != nil {
		return append(dst, c.labels.Text(v.Int(i))...)
	}
	return expr.AppendText(dst, v, i)
}

func (c *collapser) Merge(to Groups, states []chunk.Vector) {
	c.concatenation.Merge(to, states)
	c.counts.Merge(to, states[1:])
}

func (c *collapser) States(dst []chunk.Vector) {
	c.concatenation.States(dst)
	c.counts.States(dst[1:])
}

func (c *collapser) Finish() chunk.Vector {
	v := c.concatenation.Finish()
	for g, text := range v.Texts {
		v.Texts[g] = strings.TrimPrefix(text, c.separator)
	}
	c.nulls = nullsWhere(c.nulls, c.counts.settled(), 1)
	v.Nulls = c.nulls
	return v
}

func (c *collapser) Bytes() int { return c.concatenation.Bytes() + c.counts.Bytes() }
